//! A tree of data that remembers its file.

use std::fmt;
use std::sync::Arc;

use serde::{Serialize, Serializer};

use super::{Format, Kind, Node, Reader, Shape, Sources, View, json, text};
use crate::error::{Error, ErrorKind, Location, Result};
use crate::limits::Limits;
use crate::value::{Capture, Path, Value};

/// A tree of data with what a [`Value`] lacks: positions, the order of keys, and scalars as spelled.
///
/// Reading one interpolates nothing. It is cheap to clone. `Debug` redacts sensitive parts, while
/// [`Document::to_text`] and `Serialize` write them.
///
/// ```
/// use hil_eval::{Document, Format};
///
/// let document = Document::parse(r#"{"z": 1.10, "a": [true]}"#, Format::Json)?;
/// assert_eq!(document.get(&"a[0]".parse()?), Some(true.into()));
/// assert!(document.to_text(Format::Json)?.starts_with("{\n  \"z\": 1.10,"));
/// # Ok::<(), hil_eval::Error>(())
/// ```
#[derive(Clone)]
pub struct Document {
    pub(crate) root: Node,
    pub(crate) sources: Sources,
    /// The values of the slots. Interpolating shares the tree and adds these, instead of copying it,
    /// if all is known, no key is computed, and JSON can hold every literal.
    pub(crate) fills: Option<Arc<Vec<Value>>>,
    /// Whether each string stands in the sources at its span. A computed one has its template's.
    pub(crate) is_as_read: bool,
}

impl Document {
    pub(crate) fn new(root: Node, sources: Sources) -> Self {
        Self { root, sources, fills: None, is_as_read: false }
    }

    /// A document of any `Serialize` data, with its keys in the order that they are given.
    pub fn from_serialize(data: impl Serialize) -> Result<Self> {
        Self::capture(data, &Limits::DEFAULT)
    }

    pub(crate) fn capture(data: impl Serialize, limits: &Limits) -> Result<Self> {
        Ok(Self::new(Capture::run(&data, limits)?, Sources::default()))
    }

    /// Reads text that holds one document. For a name in errors, or other limits, use a [`Reader`].
    pub fn parse(text: &str, format: Format) -> Result<Self> {
        Reader::new().format(format).text("<input>", text).and_then(Self::only)
    }

    /// Reads a file that holds one document, in the format of its extension.
    pub fn from_file(path: impl AsRef<std::path::Path>) -> Result<Self> {
        Reader::new().file(path).and_then(Self::only)
    }

    /// The one document among those of a file.
    pub fn only(documents: Vec<Document>) -> Result<Self> {
        let mut documents = documents.into_iter();
        match (documents.next(), documents.next()) {
            (Some(only), None) => Ok(only),
            (_, second) => Err(Error::format("expected one document, found several")
                .located(second.and_then(|second| second.sources.locate(second.root.span)))
                .without_excerpts()),
        }
    }

    /// The format of the first file that went into it.
    pub fn format(&self) -> Option<Format> {
        self.sources.first().map(|input| input.format)
    }

    /// All the data.
    pub fn to_value(&self) -> Value {
        self.view().to_value()
    }

    /// The data at `path`.
    pub fn get(&self, path: &Path) -> Option<Value> {
        self.view_at(path).map(View::to_value)
    }

    /// Where the value at `path` is written. For a computed value, that is its template.
    pub fn location(&self, path: &Path) -> Option<Location> {
        self.sources.locate(self.view_at(path)?.span)
    }

    /// The document as the text of a file. It fails on an unknown, and on what the format cannot hold.
    pub fn to_text(&self, format: Format) -> Result<String> {
        let written = match format {
            Format::Json => json::write(self.view()),
            #[cfg(feature = "yaml")]
            Format::Yaml => crate::formats::yaml::write(self.view()),
            #[cfg(feature = "toml")]
            Format::Toml => crate::formats::toml::write(self.view()),
            Format::Text => text::write(self.view()),
            other => Err(unsupported(other)),
        };
        // A line of the source could show a secret beside the value that cannot be written.
        written.map_err(|error| {
            error
                .edit(|diagnostic| {
                    diagnostic.location =
                        diagnostic.span.take().and_then(|span| self.sources.locate(span))
                })
                .without_excerpts()
        })
    }

    /// Writes [`Document::to_text`] to a stream; for JSON, without holding all of it in memory.
    /// If the format cannot hold the document, nothing is written.
    pub fn write(&self, format: Format, mut out: impl std::io::Write) -> Result<()> {
        let mut outcome = Ok(());
        let mut sink = |text: &str| {
            if outcome.is_ok() {
                outcome = out.write_all(text.as_bytes());
            }
        };
        let fits_json = || match &self.fills {
            Some(fills) => fills.iter().all(json::can_hold),
            None => json::can_hold_all(self.view()),
        };
        if format == Format::Json && fits_json() {
            json::stream(self.view(), &mut sink)?;
        } else {
            sink(&self.to_text(format)?);
        }
        outcome.and_then(|()| out.flush()).map_err(|error| {
            ErrorKind::Io(format!("cannot write the result: {error}").into()).into()
        })
    }

    pub(crate) fn view(&self) -> View<'_> {
        View::of_root(&self.root, self.fills.as_deref().map_or(&[], Vec::as_slice))
    }

    pub(crate) fn view_at(&self, path: &Path) -> Option<View<'_>> {
        path.iter().try_fold(self.view(), View::member)
    }

    /// Takes over the sources of `other`, and gives its tree with positions to match.
    pub(crate) fn adopt(&mut self, other: Document) -> Result<Node> {
        self.is_as_read &= other.is_as_read;
        let (offset, mut root) = (self.sources.append(&other.sources)?, other.root);
        if offset > 0 {
            root.shift(offset);
        }
        Ok(root)
    }

    /// Whether the file had no data in it.
    pub(crate) fn is_blank(&self) -> bool {
        matches!(&self.root.kind, Kind::Mapping(entries) if entries.is_empty())
            && self.root.span.range().is_empty()
    }
}

pub(crate) fn unsupported(format: Format) -> Error {
    ErrorKind::Usage(format!("this build of hil-eval does not support {format} here").into()).into()
}

impl From<Value> for Document {
    fn from(value: Value) -> Self {
        Self::new(Node::scalar(value, Default::default()), Sources::default())
    }
}

impl fmt::Debug for Document {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_value().fmt(f)
    }
}

impl Serialize for Document {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.view().serialize(serializer)
    }
}

impl Serialize for View<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        use serde::ser::{Error, SerializeMap, SerializeSeq};
        match self.shape() {
            Shape::Scalar(_) => self.to_value().serialize(serializer),
            Shape::Sequence(length) => {
                let mut sequence = serializer.serialize_seq(Some(length))?;
                self.items().try_for_each(|item| sequence.serialize_element(&item))?;
                sequence.end()
            }
            Shape::Mapping(_) if self.entries().any(|(key, _)| key.is_unknown) => {
                Err(S::Error::custom("an unknown key cannot be serialised"))
            }
            Shape::Mapping(length) => {
                let mut mapping = serializer.serialize_map(Some(length))?;
                self.entries()
                    .try_for_each(|(key, value)| mapping.serialize_entry(key.text, &value))?;
                mapping.end()
            }
        }
    }
}
