//! Which text needs quotes, so that readers of YAML 1.1 and 1.2 agree on what it is.

use std::fmt::Write;

use crate::formats::hint::NO_BREAK_SPACE;

/// Whether a character may be written as itself on one line, in every version of YAML.
pub(crate) fn is_printable(character: char) -> bool {
    !character.is_control()
        && !matches!(character, '\u{2028}' | '\u{2029}' | '\u{FEFF}' | '\u{FFFE}' | '\u{FFFF}')
}

/// Whether some reader would take this unquoted text for a null, a bool, a number or a date.
pub(super) fn looks_typed(text: &str) -> bool {
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    let word = if unsigned.starts_with('.') { unsigned } else { text };
    if is_typed_word(word) {
        return true;
    }
    let is_numeric = |byte: &u8| byte.is_ascii_digit() || b"_.,:+-eE".contains(byte);
    match unsigned.as_bytes() {
        [b'0', b'x' | b'X' | b'o' | b'O' | b'b' | b'B', digits @ ..] => {
            digits.iter().all(|digit| digit.is_ascii_hexdigit() || is_numeric(digit))
        }
        [b'0'..=b'9', b'0'..=b'9', b'0'..=b'9', b'0'..=b'9', b'-', rest @ ..] => {
            rest.iter().all(|byte| is_numeric(byte) || b"TtZz ".contains(byte))
        }
        [b'0'..=b'9' | b'_', rest @ ..] | [b'.', b'0'..=b'9' | b'_', rest @ ..] => {
            rest.iter().all(is_numeric)
        }
        _ => false,
    }
}

fn is_typed_word(word: &str) -> bool {
    let mut lower = [0; "false".len()];
    lower.iter_mut().zip(word.bytes()).for_each(|(to, from)| *to = from.to_ascii_lowercase());
    matches!(
        lower.get(..word.len()),
        Some(b"y" | b"n" | b"yes" | b"no" | b"on" | b"off" | b"true" | b"false")
            | Some(b"null" | b"~" | b"<<" | b"=" | b".inf" | b".nan")
    )
}

fn can_be_plain(text: &str) -> bool {
    let starts_well = match text.as_bytes() {
        [] | [b'-'] | [b'-', b' ', ..] | [b'-', b'-', b'-', ..] | [b'.', b'.', b'.', ..] => false,
        [first, ..] => !b" ?:,[]{}#&*!|>'\"%@`".contains(first),
    };
    starts_well
        && !text.ends_with([' ', ':'])
        && !text.as_bytes().windows(2).any(|pair| matches!(pair, b": " | b" #"))
        && !text.contains(NO_BREAK_SPACE)
        && !looks_typed(text)
}

/// Whether a `|` block would hold this text exactly, with no line that only seems to be empty.
pub(crate) fn suits_a_block(text: &str) -> bool {
    text.contains('\n')
        && !text.trim_ascii().is_empty()
        && text.chars().all(|character| matches!(character, '\n' | '\t') || is_printable(character))
        && text.lines().all(|line| line.is_empty() || !line.trim_ascii().is_empty())
}

/// Appends text on one line, with the lightest quotes that do.
pub(super) fn append_string(out: &mut String, text: &str) {
    let is_word_byte = |byte: u8| byte.is_ascii_alphanumeric() | matches!(byte, b'-'..=b'/' | b'_');
    // Most text is one word, which a single pass without branches can tell.
    let is_word = text.starts_with(|first: char| first.is_ascii_alphabetic())
        && text.bytes().fold(true, |is_word, byte| is_word & is_word_byte(byte));
    if is_word && !looks_typed(text) {
        return out.push_str(text);
    }
    let needs_escapes = !text.chars().all(is_printable);
    if !needs_escapes && can_be_plain(text) {
        out.push_str(text);
    } else if !needs_escapes && text.contains(['"', '\\']) {
        out.extend(["'", &text.replace('\'', "''"), "'"]);
    } else {
        out.push('"');
        for character in text.chars() {
            if is_printable(character) && !matches!(character, '"' | '\\') {
                out.push(character);
            } else {
                append_escape(out, character);
            }
        }
        out.push('"');
    }
}

/// Appends the escape that stands for `character` inside double quotes.
pub(crate) fn append_escape(out: &mut String, character: char) {
    let letter = match character {
        '"' | '\\' => character,
        '\0' => '0',
        '\x07' => 'a',
        '\x08' => 'b',
        '\t' => 't',
        '\n' => 'n',
        '\x0B' => 'v',
        '\x0C' => 'f',
        '\r' => 'r',
        '\x1B' => 'e',
        '\u{85}' => 'N',
        '\u{2028}' => 'L',
        '\u{2029}' => 'P',
        _ => {
            _ = match u32::from(character) {
                code @ ..=0xFF => write!(out, "\\x{code:02X}"),
                code @ ..=0xFFFF => write!(out, "\\u{code:04X}"),
                code => write!(out, "\\U{code:08X}"),
            };
            return;
        }
    };
    out.extend(['\\', letter]);
}
