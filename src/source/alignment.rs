//! Where the characters of a decoded string stand in the text that writes it.

use super::span::Span;
use crate::format::Format;

/// Formats fold, indent and escape white space in many ways, but the other characters of a string
/// stand in the file one for one and in order. So those are paired.
pub(super) struct Alignment(Vec<Run>);

/// Characters that are written as they are, or one escape.
struct Run {
    decoded: Span,
    written: Span,
}

impl Run {
    fn is_verbatim(&self) -> bool {
        self.decoded.range().len() == self.written.range().len()
    }

    fn written_offset(&self, decoded: u32) -> u32 {
        match decoded.checked_sub(self.decoded.start) {
            _ if decoded >= self.decoded.end => self.written.end,
            Some(distance) if self.is_verbatim() => self.written.start + distance,
            _ => self.written.start,
        }
    }
}

impl Alignment {
    /// `raw`, quotes included, decodes to `text`.
    pub fn new(raw: &str, text: &str, format: Format) -> Self {
        let quote = usize::from(raw.len() != text.len());
        let written = Span::new(quote, quote + text.len());
        if raw.len() == text.len() + 2 * quote && written.of(raw) == text {
            return Self(vec![Run { decoded: Span::new(0, text.len()), written }]);
        }
        let decoded = text.char_indices().filter(|(_, character)| !character.is_whitespace());
        let written =
            written_characters(raw, format).filter(|(_, character)| !character.is_whitespace());
        let mut runs: Vec<Run> = Vec::new();
        for ((at, character), (written, _)) in decoded.zip(written) {
            let next = Run { decoded: Span::new(at, at + character.len_utf8()), written };
            let longer =
                runs.last().filter(|last| last.is_verbatim() && next.is_verbatim()).map(|last| {
                    Run {
                        decoded: last.decoded.to(next.decoded),
                        written: last.written.to(written),
                    }
                });
            match (longer.filter(Run::is_verbatim), runs.last_mut()) {
                (Some(longer), Some(last)) => *last = longer,
                _ => runs.push(next),
            }
        }
        Self(runs)
    }

    /// The part of the raw text that writes the part `inner` of the decoded text.
    pub fn written(&self, inner: Span) -> Span {
        let first = self.0.partition_point(|run| run.decoded.end <= inner.start);
        let start =
            self.0.get(first).or(self.0.last()).map_or(0, |run| run.written_offset(inner.start));
        let last = self.0.partition_point(|run| run.decoded.start < inner.end).checked_sub(1);
        let end =
            last.and_then(|last| self.0.get(last)).map_or(0, |run| run.written_offset(inner.end));
        Span { start, end: end.max(start) }
    }
}

/// The characters that a string in a file stands for, each with the bytes that write it.
fn written_characters(raw: &str, format: Format) -> impl Iterator<Item = (Span, char)> {
    let quote = raw.chars().next().filter(|first| matches!(first, '"' | '\''));
    let mut position = match (quote, format) {
        (Some(_), Format::Toml) if raw.starts_with("\"\"\"") || raw.starts_with("'''") => 3,
        (Some(_), _) => 1,
        (None, Format::Yaml) if raw.starts_with(['|', '>']) => {
            raw.find(['\n', '\r']).unwrap_or(raw.len())
        }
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
