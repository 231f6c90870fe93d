//! From a file's bytes to its text.

use std::io::Read;

use crate::error::{Error, ErrorKind, Location, Result, Source, Span};
use crate::limits::{Limit, Limits};

/// Reads no more than the limit allows.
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
    String::from_utf8(bytes).map_err(|error| {
        let at = error.utf8_error().valid_up_to();
        let source = Source::new(name, String::from_utf8_lossy(error.as_bytes()));
        Error::format("the file is not UTF-8")
            .located(Some(Location::new(&source, Span::new(at, at + 3))))
    })
}

pub(crate) fn unreadable(name: &str, error: &std::io::Error) -> Error {
    Error::new(ErrorKind::Io(format!("cannot read {name}: {error}").into()))
}
