//! From positions in a tree, and in its decoded strings, back to the files.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use super::alignment::Alignment;
use super::hint::is_cut_by_yaml;
use crate::error::{Error, ErrorKind, Location, Result, Source, Span};
use crate::format::Format;
use crate::limits::Limit;
use crate::syntax::may_mark_secrets;
use crate::value::Quoted;

/// The texts behind a tree, laid end to end so that one offset names both a file and a place in it.
#[derive(Clone, Default)]
pub(crate) struct Sources(Vec<Input>);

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
    pub fn own(&self, span: Span) -> Span {
        Span { start: span.start - self.start, end: span.end - self.start }
    }
}

impl Sources {
    pub fn one(source: Arc<Source>, format: Format, folder: Option<PathBuf>) -> Self {
        Self(vec![Input { start: 0, source, format, folder, latest_string: Arc::default() }])
    }

    pub fn first(&self) -> Option<&Input> {
        self.0.first()
    }

    /// Whether any text may call `sensitive`, even in a part that a later layer has replaced.
    pub fn may_mark_secrets(&self) -> bool {
        self.0.iter().any(|input| may_mark_secrets(&input.source.text))
    }

    /// The first offset that is free.
    pub fn end(&self) -> u64 {
        self.0.last().map_or(0, |last| u64::from(last.start) + last.source.text.len() as u64 + 1)
    }

    /// Adds `other`, and gives the amount that its positions must move by.
    pub(crate) fn append(&mut self, other: &Sources) -> Result<u32> {
        if self.end() + other.end() > Span::MAX_TEXT_BYTES {
            return Err(Limit::FileBytes(Span::MAX_TEXT_BYTES).into());
        }
        let offset = self.end() as u32;
        self.0.extend(
            other.0.iter().map(|input| Input { start: input.start + offset, ..input.clone() }),
        );
        Ok(offset)
    }

    pub fn input_at(&self, span: Span) -> Option<&Input> {
        let position = self.0.partition_point(|input| input.start <= span.start).checked_sub(1)?;
        self.0.get(position).filter(|_| span != Span::default())
    }

    pub fn folder_at(&self, span: Span) -> Option<&Path> {
        self.input_at(span)?.folder.as_deref()
    }

    pub fn locate(&self, span: Span) -> Option<Location> {
        let input = self.input_at(span)?;
        Some(Location::new(&input.source, input.own(span)))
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
        Some(Location::new(
            &whole.source,
            Span { start: whole.span.start + found.start, end: whole.span.start + found.end },
        ))
    }

    /// The fix for a syntax error in the string at `span`, if YAML has cut its marker in two.
    pub fn help_for_cut_marker(&self, span: Span) -> Option<&'static str> {
        let (whole, input) = (self.locate(span)?, self.input_at(span)?);
        let text = &whole.source.text;
        (input.format == Format::Yaml
            && is_cut_by_yaml(whole.span.of(text), text.get(whole.span.range().end..)?))
        .then_some("YAML ends an unquoted value at `: `, at ` #` and, in brackets, at `,`; put the whole value in quotes")
    }

    /// The error for two keys that are the same, which shows both.
    pub fn duplicate_key(&self, key: &str, first: Span, second: Span) -> Error {
        let error = Error::new(ErrorKind::DuplicateKey)
            .with_detail(Quoted(key))
            .located(self.locate(second));
        self.locate(first)
            .map_or(error.clone(), |first| error.with_note("it is first defined", Some(first)))
    }
}
