//! The text of a template, which only errors and the raw form need once it is parsed.

use std::sync::{Arc, OnceLock};

use super::{Format, Sources, json};
use crate::error::{Source, Span};
use crate::limits::Limits;
use crate::value::{Text, Value};

pub(crate) enum TemplateText {
    Kept(Value),
    /// A string of a JSON file, which is decoded again on demand instead of being held twice.
    InJson(Arc<Source>, Span, OnceLock<Box<Value>>),
}

impl TemplateText {
    /// For the string `text`, which is written at `span` of `sources`, if they are given.
    pub fn new(text: &Text, span: Span, sources: Option<&Sources>) -> Self {
        match sources.and_then(|sources| sources.input_at(span)) {
            Some(input) if input.format == Format::Json && text.len() > Text::INLINE_BYTES => {
                Self::InJson(input.source.clone(), input.own(span), OnceLock::new())
            }
            _ => Self::Kept(text.clone().into()),
        }
    }

    pub fn value(&self) -> &Value {
        match self {
            Self::Kept(text) => text,
            Self::InJson(source, span, decoded) => decoded.get_or_init(|| {
                Box::new(
                    json::read_value(span.of(&source.text), &Limits::DEFAULT)
                        .unwrap_or(Value::NULL),
                )
            }),
        }
    }
}

impl From<&str> for TemplateText {
    fn from(text: &str) -> Self {
        Self::Kept(text.into())
    }
}
