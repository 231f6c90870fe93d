//! Plain text: the whole file is one template.

use std::borrow::Cow;

use crate::document::{Node, Shape, View};
use crate::error::{Error, ErrorKind, Result};
use crate::source::{Source, Span};
use crate::value::{Text, Value};

pub(crate) fn read(text: &Text) -> Node {
    Node::scalar(text.clone(), Span::new(0, text.len()))
}

/// Refuses a file with a NUL between its letters, in which no marker would be found or filled in.
pub(crate) fn check_file(name: &str, text: &str) -> Result<()> {
    let Some(at) = text.bytes().take(2).position(|byte| byte == 0) else { return Ok(()) };
    Err(Error::format("text cannot start with a NUL character")
        .with_help("if the file is UTF-16 without a byte-order mark, or UTF-32, save it as UTF-8")
        .at(Span::new(at, at + 1))
        .in_source(&Source::new(name, text))
        .without_excerpts())
}

/// A string, number or bool as it is, with nothing added.
pub(crate) fn write(view: View<'_>) -> Result<Cow<'_, str>> {
    let found = match view.shape() {
        Shape::Scalar(Value::String(text)) => return Ok(text.as_str().into()),
        Shape::Scalar(Value::Number(number)) => {
            return Ok(number
                .spelling_as_text()
                .map_or_else(|| number.to_string(), String::from)
                .into());
        }
        Shape::Scalar(other) if let Some(flag) = other.as_bool() => {
            return Ok(flag.to_string().into());
        }
        Shape::Scalar(Value::Null(_)) => "null",
        Shape::Scalar(_) => return Err(Error::new(ErrorKind::Unknown).at(view.span)),
        Shape::Tagged(_) => "a value with a YAML tag",
        Shape::Sequence(_) => "a list",
        Shape::Mapping(_) => "a map",
    };
    Err(Error::format(format!("text can hold a string, a number or a bool, but this is {found}"))
        .with_help("write it as JSON or YAML, or make it a string with `jsonencode` or `join`")
        .at(view.span))
}
