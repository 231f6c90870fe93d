//! Writing dotenv that Docker Compose and `sh` both read back as the same text.

use std::borrow::Cow;

use crate::document::{Key, Shape, View};
use crate::error::{Error, Result};
use crate::format::Format;
use crate::formats::{scalar, text};
use crate::value::{Path, Value};

pub(crate) fn write(view: View<'_>) -> Result<String> {
    check_map(view)?;
    Ok(Error::gather(view.entries().map(line))?.concat())
}

pub(crate) fn check_map(view: View<'_>) -> Result<()> {
    match view.shape() {
        Shape::Mapping(_) => Ok(()),
        Shape::Tagged(_) => Err(scalar::unwritable_tag(Format::Env, view.span)),
        _ => Err(Error::format("dotenv holds a map of names, and this is none").at(view.span)),
    }
}

/// One entry, with its line break.
pub(crate) fn line((key, view): (Key<'_>, View<'_>)) -> Result<String> {
    let is_name = key.text.starts_with(|it: char| !it.is_ascii_digit())
        && key.text.chars().all(|it| it.is_ascii_alphanumeric() || it == '_');
    let text = key.require_known().and_then(|()| match is_name {
        true => value(view),
        false => Err(Error::format("a shell cannot read this name")
            .with_help("a variable's name has letters, digits and `_`, and starts with no digit")
            .at(key.span)),
    });
    Ok(format!(
        "{}={}\n",
        key.text,
        text.map_err(|error| error.under_key(&Path::from_iter([key.step()])))?
    ))
}

pub(crate) fn value(view: View<'_>) -> Result<Cow<'_, str>> {
    let (found, help) = match view.shape() {
        Shape::Tagged(_) => return Err(scalar::unwritable_tag(Format::Env, view.span)),
        Shape::Scalar(Value::Null(_)) => ("null", "make it `\"\"`, or leave it out with `omit()`"),
        Shape::Scalar(_) => return quoted(text::write(view)?).map_err(|error| error.at(view.span)),
        Shape::Sequence(_) => ("a list", "make it a string with `join` or `jsonencode`"),
        Shape::Mapping(_) => ("a map", "make it a string with `jsonencode`"),
    };
    Err(Error::format(format!("dotenv can hold a string, a number or a bool, but this is {found}"))
        .with_help(help)
        .at(view.span))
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
