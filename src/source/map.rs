//! The texts behind a tree, and the way from a span back to its file.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use super::alignment::Alignment;
use super::location::Location;
use super::span::Span;
use super::text::Source;
use crate::format::Format;
use crate::limits::Limit;

/// The texts behind a tree, laid end to end so that one offset names both a file and a place in it.
#[derive(Clone, Default)]
pub(crate) struct SourceMap {
    inputs: Vec<Input>,
    /// Whether anything in the tree is sensitive, even in a part that a later layer replaces.
    pub holds_secrets: bool,
    /// Whether the tree holds values that are spelt as in some other file.
    pub holds_moved_spellings: bool,
}

#[derive(Clone)]
pub(crate) struct Input {
    start: u32,
    pub source: Arc<Source>,
    pub format: Format,
    /// Where the file lies, if it came from one. File functions start from here.
    pub folder: Option<PathBuf>,
    /// A long template may have thousands of references to place, and is aligned once for them all.
    latest_string: Arc<Mutex<Option<AlignedString>>>,
}

struct AlignedString {
    span: Span,
    /// The length of the decoded text.
    bytes: usize,
    alignment: Alignment,
}

impl Input {
    /// `span`, counted from the start of this text.
    fn own(&self, span: Span) -> Span {
        Span { start: span.start - self.start, end: span.end - self.start }
    }
}

impl SourceMap {
    pub fn one(source: Arc<Source>, format: Format, folder: Option<PathBuf>) -> Self {
        let input = Input { start: 0, source, format, folder, latest_string: Arc::default() };
        Self { inputs: vec![input], ..Self::default() }
    }

    pub fn first(&self) -> Option<&Input> {
        self.inputs.first()
    }

    pub fn has_format(&self, format: Format) -> bool {
        self.inputs.iter().any(|input| input.format == format)
    }

    pub fn format_at(&self, span: Span) -> Option<Format> {
        self.input_at(span).map(|input| input.format)
    }

    /// The first offset that is free.
    pub fn end(&self) -> u64 {
        self.inputs
            .last()
            .map_or(0, |last| u64::from(last.start) + last.source.text.len() as u64 + 1)
    }

    /// Adds `other`, and gives the amount that its positions must move by.
    pub(crate) fn append(&mut self, other: &SourceMap) -> Result<u32, Limit> {
        if self.end() + other.end() > Span::MAX_TEXT_BYTES {
            return Err(Limit::FileBytes(Span::MAX_TEXT_BYTES));
        }
        let offset = self.end() as u32;
        self.inputs.extend(
            other.inputs.iter().map(|input| Input { start: input.start + offset, ..input.clone() }),
        );
        self.holds_secrets |= other.holds_secrets;
        self.holds_moved_spellings |= other.holds_moved_spellings;
        Ok(offset)
    }

    pub fn input_at(&self, span: Span) -> Option<&Input> {
        let position =
            self.inputs.partition_point(|input| input.start <= span.start).checked_sub(1)?;
        self.inputs.get(position).filter(|_| span != Span::default())
    }

    pub fn folder_at(&self, span: Span) -> Option<&Path> {
        self.input_at(span)?.folder.as_deref()
    }

    pub fn locate(&self, span: Span) -> Option<Location> {
        let input = self.input_at(span)?;
        Some(Location::new(&input.source, input.own(span)).near_secret_if(self.holds_secrets))
    }

    /// Where the part `inner` of a string is, given that the string at `span` decodes to `text`.
    pub fn locate_in_string(&self, span: Span, text: &str, inner: Span) -> Option<Location> {
        let (whole, input) = (self.locate(span)?, self.input_at(span)?);
        let mut latest = input.latest_string.lock().unwrap_or_else(PoisonError::into_inner);
        latest.take_if(|latest| (latest.span, latest.bytes) != (whole.span, text.len()));
        let string = latest.get_or_insert_with(|| AlignedString {
            span: whole.span,
            bytes: text.len(),
            alignment: Alignment::new(whole.span.of(&whole.source.text), text, input.format),
        });
        let found = string.alignment.written(inner);
        let span =
            Span { start: whole.span.start + found.start, end: whole.span.start + found.end };
        Some(Location::new(&whole.source, span).near_secret_if(self.holds_secrets))
    }
}
