//! From positions in a tree, and in its decoded strings, back to the files.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Format;
use crate::error::{Error, ErrorKind, Location, Result, Source, Span};
use crate::limits::Limit;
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
}

impl Sources {
    pub fn one(source: Arc<Source>, format: Format, folder: Option<PathBuf>) -> Self {
        Self(vec![Input { start: 0, source, format, folder }])
    }

    pub fn first(&self) -> Option<&Input> {
        self.0.first()
    }

    /// The first offset that is free.
    pub fn end(&self) -> u64 {
        self.0.last().map_or(0, |last| u64::from(last.start) + last.source.text.len() as u64 + 1)
    }

    /// Adds `other`, and gives the amount that its positions must move by.
    pub(super) fn append(&mut self, other: &Sources) -> Result<u32> {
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
        Some(Location::new(
            &input.source,
            Span { start: span.start - input.start, end: span.end - input.start },
        ))
    }

    /// Where the part `inner` of a string is, given that the string at `span` decodes to `text`.
    pub fn locate_in_string(&self, span: Span, text: &str, inner: Span) -> Option<Location> {
        let (whole, format) = (self.locate(span)?, self.input_at(span)?.format);
        let raw = whole.span.of(&whole.source.text);
        let quote = usize::from(raw.len() != text.len());
        let is_verbatim = raw.len() == text.len() + 2 * quote
            && Span::new(quote, quote + text.len()).of(raw) == text;
        let found = if is_verbatim {
            Span::new(quote + inner.start as usize, quote + inner.end as usize)
        } else {
            align(raw, text, inner, format)
        };
        Some(Location::new(
            &whole.source,
            Span { start: whole.span.start + found.start, end: whole.span.start + found.end },
        ))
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

/// Formats fold, indent and escape white space in many ways, but the other characters of a string
/// stand in the file one for one and in order. So those are counted.
fn align(raw: &str, text: &str, inner: Span, format: Format) -> Span {
    let visible = |part: &str| part.chars().filter(|character| !character.is_whitespace()).count();
    let (before, within) =
        (visible(Span { start: 0, end: inner.start }.of(text)), visible(inner.of(text)));
    let mut characters = written_characters(raw, format)
        .filter(|(_, character)| !character.is_whitespace())
        .map(|(span, _)| span)
        .skip(before);
    let first = characters.next().unwrap_or(Span::new(raw.len(), raw.len()));
    first.to(characters.take(within.saturating_sub(1)).last().unwrap_or(first))
}

/// The characters that a string in a file stands for, each with the bytes that write it.
fn written_characters(raw: &str, format: Format) -> impl Iterator<Item = (Span, char)> {
    let quote = raw.chars().next().filter(|first| matches!(first, '"' | '\''));
    let mut position = match (quote, format) {
        (Some(_), Format::Toml) if raw.starts_with("\"\"\"") || raw.starts_with("'''") => 3,
        (Some(_), _) => 1,
        (None, Format::Yaml) if raw.starts_with(['|', '>']) => raw.find('\n').unwrap_or(raw.len()),
        (None, _) => 0,
    };
    std::iter::from_fn(move || {
        let rest = raw.get(position..)?;
        let (length, character) = match (rest.chars().next()?, quote) {
            ('\\', Some('"')) => escape(rest),
            ('\'', Some('\'')) if format == Format::Yaml => (2, '\''),
            (plain, _) => (plain.len_utf8(), plain),
        };
        position += length;
        Some((Span::new(position - length, position), character))
    })
}

/// The length of the escape that `text` starts with, and its character if that is white space.
fn escape(text: &str) -> (usize, char) {
    let code = |length: usize| {
        text.get(2..length).and_then(|digits| u32::from_str_radix(digits, 16).ok()).unwrap_or(0)
    };
    let numeric = |length: usize| (length, char::from_u32(code(length)).unwrap_or('?'));
    match text.chars().nth(1).unwrap_or('?') {
        'u' if (0xD800..0xDC00).contains(&code(6)) => (12, '?'),
        'x' => numeric(4),
        'u' => numeric(6),
        'U' => numeric(10),
        'n' | 'r' | 't' | 'v' | 'f' | 'N' | 'L' | 'P' | '_' => (2, ' '),
        other => (1 + other.len_utf8(), other),
    }
}
