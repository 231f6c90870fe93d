//! Taking a data file apart field by field, with errors that quote none of it.

use std::borrow::Cow;

use crate::document::{Document, Shape, View};
use crate::error::{Error, Result};
use crate::source::{Location, SourceMap, Span};
use crate::value::{Text, Value};

/// A part of a document whose layout is fixed by a format.
#[derive(Clone, Copy)]
pub(crate) struct Part<'a> {
    pub view: View<'a>,
    sources: &'a SourceMap,
}

impl<'a> Part<'a> {
    pub fn root(document: &'a Document) -> Self {
        Self { view: document.view(), sources: document.sources() }
    }

    /// Another part of the same document.
    pub fn with_view(self, view: View<'a>) -> Self {
        Self { view, ..self }
    }

    /// Points `error` at this part.
    pub fn blame(self, error: impl Into<Error>) -> Error {
        // An empty file has no text for its root to point at.
        let start = || Some(Location::new(&self.sources.first()?.source, Span::default()));
        error.into().located(self.sources.locate(self.view.span).or_else(start)).without_excerpts()
    }

    pub fn error(self, message: impl Into<Cow<'static, str>>) -> Error {
        self.blame(Error::format(message))
    }

    pub fn expected(self, wanted: &str) -> Error {
        let found = match self.view.shape() {
            Shape::Scalar(value) => value.noun(),
            Shape::Tagged(_) => "a value with a YAML tag",
            Shape::Sequence(_) => "a list",
            Shape::Mapping(_) => "a map",
        };
        self.error(format!("expected {wanted}, found {found}"))
    }

    pub fn scalar(self) -> Option<&'a Value> {
        if let Shape::Scalar(value) = self.view.shape() { Some(value) } else { None }
    }

    pub fn text(self) -> Result<&'a Text> {
        match self.scalar() {
            Some(Value::String(text)) => Ok(text),
            _ => Err(self.expected("a string")),
        }
    }

    pub fn map(self) -> Result<Self> {
        match self.view.shape() {
            Shape::Mapping(_) => Ok(self),
            _ => Err(self.expected("a map")),
        }
    }

    /// The field `name`, if this is a map that has it and it is not null.
    pub fn get(self, name: &str) -> Option<Self> {
        let (_, view) = self.view.entries().find(|(key, _)| key.text == name)?;
        Some(self.with_view(view)).filter(|field| !field.scalar().is_some_and(Value::is_null))
    }

    /// Reads the field `name` of a map, if it is there.
    pub fn optional<T>(
        self,
        name: &str,
        read: impl FnOnce(Self) -> Result<T>,
    ) -> Result<Option<T>> {
        self.map()?.get(name).map(read).transpose().map_err(|error| error.prepend_key(name))
    }

    pub fn required<T>(self, name: &str, read: impl FnOnce(Self) -> Result<T>) -> Result<T> {
        self.optional(name, read)?.ok_or_else(|| self.error(format!("`{name}` is missing")))
    }

    /// Reads each item of a list, and gathers the errors of all.
    pub fn for_each(self, mut read: impl FnMut(Self) -> Result<()>) -> Result<()> {
        if !matches!(self.view.shape(), Shape::Sequence(_)) {
            return Err(self.expected("a list"));
        }
        let failures = self.view.items().enumerate().filter_map(|(index, item)| {
            read(self.with_view(item)).err().map(|error| error.prepend_key(index))
        });
        failures.reduce(Error::and).map_or(Ok(()), Err)
    }

    /// Reads each entry of a map.
    #[cfg(feature = "terraform")]
    pub fn entries<T>(self, read: impl Fn(Self) -> Result<T>) -> Result<Vec<(Text, T)>> {
        let entry = |(key, view): (crate::document::Key<'a>, _)| {
            Ok((
                key.text.into(),
                read(self.with_view(view)).map_err(|error| error.prepend_key(key.step()))?,
            ))
        };
        self.map()?.view.entries().map(entry).collect()
    }

    /// Reads each item of the list in the field `name`, if it is there.
    pub fn for_each_in(self, name: &str, read: impl FnMut(Self) -> Result<()>) -> Result<()> {
        self.optional(name, |list| list.for_each(read)).map(drop)
    }
}
