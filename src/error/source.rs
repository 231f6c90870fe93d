//! Source text, and positions in it.

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

/// A range of bytes in some text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub(crate) start: u32,
    pub(crate) end: u32,
}

impl Span {
    /// No text that we read is longer than this, so every offset fits.
    pub(crate) const MAX_TEXT_BYTES: u64 = u32::MAX as u64;

    #[inline]
    pub(crate) fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    /// The byte offsets.
    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// From the start of this span to the end of `last`.
    pub(crate) fn to(self, last: Span) -> Self {
        Self { start: self.start, end: last.end }
    }

    /// The part of `text` that the span covers.
    #[inline]
    pub(crate) fn of(self, text: &str) -> &str {
        text.get(self.range()).unwrap_or_default()
    }
}

/// A named text that positions refer to.
pub(crate) struct Source {
    pub name: String,
    pub text: String,
    line_starts: OnceLock<Vec<u32>>,
}

impl Source {
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Arc<Self> {
        Arc::new(Self { name: name.into(), text: text.into(), line_starts: OnceLock::new() })
    }

    /// The number, from 1, and the start of the line that holds `offset`.
    fn line_of(&self, offset: u32) -> (usize, usize) {
        let starts = self.line_starts.get_or_init(|| {
            // A carriage return ends a line too, unless a line feed follows to do so.
            let bytes = self.text.as_bytes();
            let ends = self
                .text
                .match_indices(['\n', '\r'])
                .filter(|(at, end)| *end == "\n" || bytes.get(at + 1) != Some(&b'\n'));
            [0].into_iter().chain(ends.map(|(at, _)| at as u32 + 1)).collect()
        });
        let number = starts.partition_point(|start| *start <= offset);
        (number, starts.get(number - 1).map_or(0, |start| *start as usize))
    }
}

/// A place in a file. It prints as `file:line:column`.
#[derive(Clone)]
pub struct Location {
    pub(crate) source: Arc<Source>,
    pub(crate) span: Span,
}

impl Location {
    pub(crate) fn new(source: &Arc<Source>, span: Span) -> Self {
        let clamp = |offset: u32| source.text.floor_char_boundary(offset as usize);
        Self {
            source: source.clone(),
            span: Span::new(clamp(span.start), clamp(span.end.max(span.start))),
        }
    }

    /// The name that the text was read under.
    pub fn file(&self) -> &str {
        &self.source.name
    }

    /// The line, from 1.
    pub fn line(&self) -> usize {
        self.source.line_of(self.span.start).0
    }

    /// The column, in characters from 1.
    pub fn column(&self) -> usize {
        self.line_so_far().chars().count() + 1
    }

    /// The bytes of the decoded file that are meant.
    pub fn span(&self) -> Span {
        self.span
    }

    pub(super) fn contains(&self, inner: &Location) -> bool {
        Arc::ptr_eq(&self.source, &inner.source)
            && self.span.start <= inner.span.start
            && inner.span.end <= self.span.end
    }

    /// The text of the line up to this place.
    pub(crate) fn line_so_far(&self) -> &str {
        Span::new(self.source.line_of(self.span.start).1, self.span.start as usize)
            .of(&self.source.text)
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file(), self.line(), self.column())
    }
}

impl fmt::Debug for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
