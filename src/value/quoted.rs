//! Text in double quotes, escaped as JSON or as Terraform's console has it.

use std::fmt::{self, Write};

use unicode_general_category::{GeneralCategory, get_general_category};

use super::scan;

/// Appends `text` as a JSON string, which the language reads too.
#[inline]
pub(crate) fn append_json_string(out: &mut String, text: &str) {
    out.push('"');
    match scan::first_json_special(text.as_bytes()) {
        None => out.push_str(text),
        Some(_) => append_escaped(out, text),
    }
    out.push('"');
}

#[inline(never)]
fn append_escaped(out: &mut String, text: &str) {
    let mut rest = text;
    while let Some(at) = scan::first_json_special(rest.as_bytes()) {
        let (plain, tail) = rest.split_at(at);
        out.push_str(plain);
        let mut tail = tail.chars();
        match tail.next() {
            Some(named @ ('"' | '\\' | '\n' | '\r' | '\t')) => out.extend(named.escape_default()),
            control => _ = write!(out, "\\u{:04x}", control.map_or(0, u32::from)),
        }
        rest = tail.as_str();
    }
    out.push_str(rest);
}

/// Text in double quotes, with what cannot be seen escaped as Go's `%q` does.
pub(crate) struct Quoted<'a>(pub &'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        for run in self.0.split_inclusive(needs_escape) {
            let Some(plain) = run.strip_suffix(needs_escape) else {
                f.write_str(run)?;
                break;
            };
            f.write_str(plain)?;
            run.chars().next_back().map_or(Ok(()), |last| write_escape(f, last))?;
        }
        f.write_char('"')
    }
}

fn needs_escape(character: char) -> bool {
    use GeneralCategory::*;
    if character.is_ascii() {
        return matches!(character, '"' | '\\') || character.is_ascii_control();
    }
    matches!(
        get_general_category(character),
        Control
            | Format
            | Surrogate
            | PrivateUse
            | Unassigned
            | SpaceSeparator
            | LineSeparator
            | ParagraphSeparator
    )
}

fn write_escape(f: &mut fmt::Formatter<'_>, character: char) -> fmt::Result {
    match (character, u32::from(character)) {
        ('"' | '\\' | '\n' | '\r' | '\t', _) => write!(f, "{}", character.escape_default()),
        (_, 7) => f.write_str("\\a"),
        (_, 8) => f.write_str("\\b"),
        (_, 11) => f.write_str("\\v"),
        (_, 12) => f.write_str("\\f"),
        (_, code @ ..0x80) => write!(f, "\\x{code:02x}"),
        (_, code @ ..0x1_0000) => write!(f, "\\u{code:04x}"),
        (_, code) => write!(f, "\\U{code:08x}"),
    }
}
