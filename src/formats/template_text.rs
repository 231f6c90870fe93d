//! The text of a template, which only errors and the raw form need once it is parsed.

use std::sync::{Arc, OnceLock};

use super::{Format, Sources, json};
use crate::error::{Location, Source, Span};
use crate::limits::Limits;
use crate::value::{Text, Value};

/// Text up to this long takes no memory of its own.
const INLINE_BYTES: usize = 23;

pub(crate) enum TemplateText {
    Kept(Value),
    /// A string of a JSON file, which is decoded again on demand instead of being held twice.
    InJson(Arc<Source>, Span, OnceLock<Box<Value>>),
}

impl TemplateText {
    /// For the string `text`, which stands at `span` of `sources`.
    pub fn new(text: Text, span: Span, sources: &Sources) -> Self {
        let is_json = sources.input_at(span).is_some_and(|input| input.format == Format::Json);
        // A computed string has the span of its template, so the file must really spell this one.
        let spells_it = |place: &Location| json::spells(place.span.of(&place.source.text), &text);
        match (is_json && text.len() > INLINE_BYTES)
            .then(|| sources.locate(span))
            .flatten()
            .filter(spells_it)
        {
            Some(Location { source, span }) => Self::InJson(source, span, OnceLock::new()),
            None => Self::Kept(text.into()),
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
