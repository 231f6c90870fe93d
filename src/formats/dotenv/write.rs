//! Writing dotenv that Docker Compose and `sh` both read back as the same text.

use std::borrow::Cow;

use crate::document::{Shape, View};
use crate::error::{Error, Result};
use crate::format::Format;
use crate::formats::{scalar, text};
use crate::value::{Path, Value};

pub(crate) fn write(view: View<'_>) -> Result<String> {
    match view.shape() {
        Shape::Mapping(_) => {}
        Shape::Tagged(_) => return Err(scalar::unwritable_tag(Format::Env, view.span)),
        _ => {
            return Err(
                Error::format("dotenv holds a map of names, and this is none").at(view.span)
            );
        }
    }
    let lines = view.entries().map(|(key, value)| {
        let line = key.require_known().and_then(|()| line(key.text, value));
        line.map_err(|error| error.at(value.span).under_key(&Path::from_iter([key.step()])))
    });
    Error::gather(lines).map(|lines| lines.join(""))
}

/// One entry, with its line break.
pub(crate) fn line(name: &str, view: View<'_>) -> Result<String> {
    let is_name = name.starts_with(|it: char| !it.is_ascii_digit())
        && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_');
    if !is_name {
        return Err(Error::format("a shell cannot read this name")
            .with_help("a variable's name has letters, digits and `_`, and starts with no digit"));
    }
    Ok(format!("{name}={}\n", value(view)?))
}

pub(crate) fn value(view: View<'_>) -> Result<Cow<'_, str>> {
    let (found, help) = match view.shape() {
        Shape::Tagged(_) => return Err(scalar::unwritable_tag(Format::Env, view.span)),
        Shape::Scalar(Value::Null(_)) => ("null", "make it `\"\"`, or leave it out with `omit()`"),
        Shape::Scalar(_) => return quoted(text::write(view)?),
        Shape::Sequence(_) => ("a list", "make it a string with `join` or `jsonencode`"),
        Shape::Mapping(_) => ("a map", "make it a string with `jsonencode`"),
    };
    Err(Error::format(format!("dotenv can hold a string, a number or a bool, but this is {found}"))
        .with_help(help))
}

fn quoted(text: Cow<'_, str>) -> Result<Cow<'_, str>> {
    let unwritable = |what: &str| {
        Err(Error::format(format!("Compose and `sh` would not both read back a text with {what}"))
            .with_help("encode it, as with `base64encode`"))
    };
    // Between single quotes too, Compose takes `\'` for a quote.
    let escapes_closer = (text.len() - text.trim_end_matches('\\').len()) % 2 == 1;
    if text.chars().all(|it| it.is_ascii_alphanumeric() || "_./:@%+,=-".contains(it)) {
        Ok(text)
    } else if text.contains('\0') || text.contains("\r\n") {
        unwritable("a NUL or a CRLF")
    } else if !text.contains('\'') && !escapes_closer {
        Ok(format!("'{text}'").into())
    } else if text.contains('`') {
        unwritable("a backtick and either a single quote or a last backslash")
    } else {
        Ok(format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\"").replace('$', r"\$"))
            .into())
    }
}
