//! From a file's bytes to its text.

use std::borrow::Cow;
use std::io::Read;

use crate::error::{Error, ErrorKind, Result};
use crate::limits::{Limit, Limits};
use crate::source::{Location, Source, Span};

/// The byte-order mark, which is no part of a file's text.
pub(crate) const BOM: char = '\u{FEFF}';

/// Reads UTF-8, or UTF-16 with a byte-order mark, and no more than the limit allows. It also
/// tells whether the bytes start with the mark of UTF-8.
pub(crate) fn read_text(
    input: impl Read,
    name: &str,
    size_hint: u64,
    limits: &Limits,
) -> Result<(String, bool)> {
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
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    if is_malformed {
        return Err(malformed(name, &text));
    }
    if text.len() as u64 > max_bytes {
        return Err(too_large());
    }
    match text {
        // The text is the bytes themselves, and a copy of a large file would double the memory.
        Cow::Borrowed(all) if all.len() == bytes.len() => {
            Ok((String::from_utf8(bytes).unwrap_or_default(), false))
        }
        text => {
            Ok((text.trim_start_matches(BOM).into(), bytes.starts_with(BOM.to_string().as_bytes())))
        }
    }
}

/// Points at the first replacement character. Nothing is quoted, as the file may hold secrets.
fn malformed(name: &str, text: &str) -> Error {
    let before = text.split(char::REPLACEMENT_CHARACTER).next().unwrap_or_default();
    let place = Location::new(&Source::new(name, before), Span::new(before.len(), before.len()));
    Error::format("the file is neither UTF-8, nor UTF-16 with a byte-order mark")
        .with_help("save it as UTF-8")
        .located(Some(place))
        .without_excerpts()
}

pub(crate) fn unreadable(name: &str, error: &std::io::Error) -> Error {
    Error::new(ErrorKind::Io(format!("cannot read {name}: {error}").into()))
}
