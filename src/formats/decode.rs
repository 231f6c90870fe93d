//! From a file's bytes to its text.

use std::io::Read;

use crate::error::{Error, ErrorKind, Location, Result, Source, Span};
use crate::limits::{Limit, Limits};
use crate::syntax::may_mark_secrets;

/// The byte-order mark, which is no part of a file's text.
pub(super) const BOM: char = '\u{FEFF}';

/// Reads UTF-8, or UTF-16 with a byte-order mark, and no more than the limit allows.
pub(crate) fn read_text(
    input: impl Read,
    name: &str,
    size_hint: u64,
    limits: &Limits,
) -> Result<String> {
    let max_bytes = limits.file_bytes.min(Span::MAX_TEXT_BYTES - 1);
    let too_large = || Error::new(Limit::FileBytes(max_bytes)).with_detail(name);
    if size_hint > max_bytes {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(size_hint as usize);
    input.take(max_bytes + 1).read_to_end(&mut bytes).map_err(|error| unreadable(name, &error))?;
    if bytes.len() as u64 > max_bytes {
        return Err(too_large());
    }
    let mut text = decoded(bytes, name)?;
    if text.len() as u64 > max_bytes {
        return Err(too_large());
    }
    text.drain(..text.len() - text.trim_start_matches(BOM).len());
    Ok(text)
}

fn decoded(bytes: Vec<u8>, name: &str) -> Result<String> {
    match bytes.as_slice() {
        [0xFF, 0xFE, 0, 0, ..] | [0, 0, 0xFE, 0xFF, ..] => {
            Err(misencoded("the file is UTF-32, which is not supported", name, "", 0))
        }
        [0xFF, 0xFE, units @ ..] => from_utf16(units, u16::from_le_bytes, name),
        [0xFE, 0xFF, units @ ..] => from_utf16(units, u16::from_be_bytes, name),
        [0, ..] | [_, 0, ..] => {
            Err(misencoded("the file is binary, or UTF-16 without a byte-order mark", name, "", 0))
        }
        _ => String::from_utf8(bytes).map_err(|error| {
            let text = String::from_utf8_lossy(error.as_bytes());
            let shown = text.trim_start_matches(BOM);
            let at = error.utf8_error().valid_up_to().saturating_sub(text.len() - shown.len());
            misencoded("the file is not UTF-8; it may be Latin-1 or Windows-1252", name, shown, at)
        }),
    }
}

fn from_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16, name: &str) -> Result<String> {
    let (pairs, odd_byte) = bytes.as_chunks();
    let mut characters = char::decode_utf16(pairs.iter().copied().map(unit));
    let mut text = String::with_capacity(pairs.len());
    let outcome = characters.try_for_each(|character| character.map(|valid| text.push(valid)));
    if outcome.is_err() || !odd_byte.is_empty() {
        let problem = "the file starts as UTF-16, but has half a character here";
        return Err(misencoded(problem, name, &text, text.len()));
    }
    Ok(text)
}

fn misencoded(problem: &'static str, name: &str, text: &str, at: usize) -> Error {
    let span = Span::new(at, text.ceil_char_boundary(at + 1));
    let error = Error::format(problem)
        .with_help("save it as UTF-8")
        .located(Some(Location::new(&Source::new(name, text), span)));
    if text.is_empty() || may_mark_secrets(text) { error.without_excerpts() } else { error }
}

pub(crate) fn unreadable(name: &str, error: &std::io::Error) -> Error {
    Error::new(ErrorKind::Io(format!("cannot read {name}: {error}").into()))
}
