//! The parser's errors, with what it leaves out: a key's first place, and a likely fix.

use std::ops::Range;

use toml::de::{DeTable, DeValue};

use crate::error::{Error, ErrorKind};
use crate::formats::hint::with_likely_cause;
use crate::source::{SourceMap, Span};

pub(super) fn span_of(bytes: Range<usize>) -> Span {
    Span::new(bytes.start, bytes.end)
}

#[cold]
pub(super) fn to_error(problem: &toml::de::Error, text: &str, sources: &SourceMap) -> Error {
    let span = problem.span().map(span_of).unwrap_or_default();
    let error = match problem.message() {
        "duplicate key" => match first_definition(text, span) {
            Some((key, first)) => Error::duplicate_key(sources, &key, first, span),
            None => Error::new(ErrorKind::DuplicateKey),
        },
        message if message.contains("recurs") => {
            Error::format("this is deeper than TOML's nesting limit of 80 brackets or dots")
        }
        message => with_likely_cause(restated(message), text, span.range().start),
    };
    error.at(span)
}

fn restated(message: &str) -> Error {
    let error = Error::format(format!(
        "this is not valid TOML: {}",
        message.trim_end_matches(", expected nothing")
    ));
    if message.contains("escape") || message.contains("unicode") {
        error.with_help(r"write a backslash as `\\`, or use single quotes")
    } else {
        error
    }
}

/// The name of the key at `repeat`, and where it is first defined. The parser does not tell, so the
/// file is read again with that key renamed, which leaves the two side by side in one table.
fn first_definition(text: &str, repeat: Span) -> Option<(String, Span)> {
    const STAND_IN: &str = r#""\u0000repeat""#;
    // Enough to finish the entry or the header. The rest may hold an error in every byte.
    const FOLLOWING_BYTES: usize = 1024;
    let alone = format!("{} = 0", repeat.of(text));
    let name = DeTable::parse(&alone).ok()?.get_ref().keys().next()?.get_ref().to_string();
    let (before, after) = (text.get(..repeat.range().start)?, text.get(repeat.range().end..)?);
    let after = after.get(..after.floor_char_boundary(FOLLOWING_BYTES))?;
    let renamed = [before, STAND_IN, after].concat();
    let (root, _) = DeTable::parse_recoverable(&renamed);

    let (mut table, mut pending) = (Some(root.get_ref()), Vec::new());
    loop {
        if let Some(table) = table {
            if table.keys().any(|key| key.span().start == before.len()) {
                let first = table.get_key_value(name.as_str())?.0.span();
                return (first.start < before.len()).then(|| (name, span_of(first)));
            }
            pending.extend(table.values());
        }
        let value = pending.pop()?.get_ref();
        if let DeValue::Array(items) = value {
            pending.extend(items.iter());
        }
        table = value.as_table();
    }
}
