//! Plain text: the whole file is one template.

use crate::document::{Node, Shape, View};
use crate::error::{Error, ErrorKind, Result, Span};
use crate::value::Value;

pub(crate) fn read(text: &str) -> Node {
    Node::scalar(text, Span::new(0, text.len()))
}

/// A string, number or bool as it is, with nothing added.
pub(crate) fn write(view: View<'_>) -> Result<String> {
    let found = match view.shape() {
        Shape::Scalar(Value::String(text)) => return Ok(text.to_string()),
        Shape::Scalar(Value::Number(number)) => return Ok(number.to_string()),
        Shape::Scalar(Value::Bool(flag)) => return Ok(flag.to_string()),
        Shape::Scalar(Value::Null(_)) => "null",
        Shape::Scalar(_) => return Err(Error::new(ErrorKind::Unknown).at(view.span)),
        Shape::Sequence(_) => "a list",
        Shape::Mapping(_) => "a map",
    };
    Err(Error::format(format!("text can hold a string, a number or a bool, but this is {found}"))
        .with_help("write it as JSON or YAML, or make it a string with `jsonencode` or `join`")
        .at(view.span))
}
