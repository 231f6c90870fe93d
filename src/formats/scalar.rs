//! Scalars that remember how their file writes them.

use crate::error::{self, Error};
use crate::format::Format;
use crate::source::Span;
use crate::value::{Number, NumberError, Spelling, Unwritable, Value};

/// A number, bool or null, which keeps `text` if that is not its usual form.
pub(super) fn spelled(value: Value, text: &str, format: Format) -> Value {
    let is_usual = match value.as_number().and_then(Number::to_i64) {
        Some(whole) => itoa::Buffer::new().format(whole) == text,
        None => value.to_string() == text,
    };
    if is_usual { value } else { value.spelled(Spelling::of_value(text, format)) }
}

/// The number that was `parsed` from `text`. One past the limit may well be a commit id, so it is
/// an error only where its value is needed.
pub(super) fn number(
    parsed: Result<Number, NumberError>,
    text: &str,
    format: Format,
) -> Result<Value, NumberError> {
    match parsed {
        Err(NumberError::Limit(limit)) => {
            Ok(Number::spelled(Err(limit), Spelling::of_value(text, format)).into())
        }
        other => Ok(spelled(other?.into(), text, format)),
    }
}

/// Appends a finite number as a file of `format` writes it.
#[inline]
pub(super) fn append_number(
    out: &mut String,
    number: &Number,
    format: Format,
) -> error::Result<()> {
    match number.spelling_for(format) {
        Ok(Some(text)) => out.push_str(&text),
        Ok(None) => number.append_to(out),
        Err(Unwritable) => return Err(unwritable(format)),
    }
    Ok(())
}

/// The tag is not named, as it may be a password that starts with `!`.
#[cold]
pub(super) fn unwritable_tag(format: Format, span: Span) -> Error {
    Error::format(format!("this value has a YAML tag, which {format} cannot hold"))
        .with_help("write YAML; if the `!` is part of the text, put the value in quotes")
        .at(span)
}

#[cold]
fn unwritable(format: Format) -> Error {
    Error::format(format!("the spelling of this number matters, and {format} cannot write it"))
        .with_help("if it is meant as text, put it in quotes")
}
