//! Likely causes of a syntax error that a file's own parser knows nothing of.

use crate::error::Error;
use crate::format::Format;
use crate::source::{SourceMap, Span};

pub(crate) const NO_BREAK_SPACE: char = '\u{A0}';

/// The line that holds `offset`, as the parts before it and from it on.
fn line_at(text: &str, offset: usize) -> (&str, &str) {
    let (before, after) = text.split_at(text.floor_char_boundary(offset));
    (
        before.rsplit(['\n', '\r']).next().unwrap_or_default(),
        after.split(['\n', '\r']).next().unwrap_or_default(),
    )
}

/// Replaces the help of a syntax error at `offset`, if its line shows a likelier cause.
#[cold]
pub(crate) fn with_likely_cause(error: Error, text: &str, offset: usize) -> Error {
    let (before, after) = line_at(text, offset);
    let line = [before, after].concat();
    let unquoted = unquoted(&line, before.len());
    let has = |wanted: &[&str]| wanted.iter().any(|wanted| unquoted.contains(wanted));
    let help = if line.starts_with("```") {
        "this line is a Markdown fence; remove it, and the one that closes it"
    } else if ["<<<<<<<", "=======", ">>>>>>>"].iter().any(|marker| line.starts_with(marker)) {
        "this line is left from a merge conflict"
    } else if unquoted.contains(NO_BREAK_SPACE) {
        "this line has a no-break space (U+00A0), which only looks like a space; retype it"
    } else if has(&["${", "$<", "%{"]) {
        "put the whole value in quotes; a lone marker keeps its value's type even so"
    } else if has(&["“", "”", "‘", "’"]) {
        "this line has curly quotes; retype them as straight ones"
    } else {
        return error;
    };
    error.with_help(help)
}

/// What is outside quotes and comments, up to the two characters at `offset`.
fn unquoted(line: &str, offset: usize) -> String {
    let mut kept = String::new();
    let mut characters = line.char_indices().take_while(|(at, _)| *at <= offset + 1);
    while let Some((_, character)) = characters.next() {
        match character {
            '#' if kept.is_empty() || kept.ends_with(' ') => break,
            // An apostrophe inside a word opens nothing.
            '"' | '\'' if !kept.ends_with(char::is_alphanumeric) => {
                while let Some((_, inner)) =
                    characters.next().filter(|(_, inner)| *inner != character)
                {
                    if (inner, character) == ('\\', '"') {
                        characters.next();
                    }
                }
            }
            _ => kept.push(character),
        }
    }
    kept
}

/// The fix for a syntax error in the string at `span`, if YAML has cut its marker in two.
pub(crate) fn help_for_cut_marker(sources: &SourceMap, span: Span) -> Option<&'static str> {
    let string = sources.locate(span).filter(|_| sources.format_at(span) == Some(Format::Yaml))?;
    let text = &string.source.text;
    is_cut_by_yaml(string.span.of(text), text.get(string.span.range().end..)?).then_some(
        "YAML ends an unquoted value at `: `, at ` #` and, in brackets, at `,`; put the whole value in quotes",
    )
}

/// Whether YAML ended the unquoted string `raw` inside a marker, given the text that follows.
/// `- ${a ? b : c}` is valid YAML, but holds a map.
fn is_cut_by_yaml(raw: &str, following: &str) -> bool {
    const LOOKAHEAD_BYTES: usize = 1000;
    let nearby = following.get(..following.floor_char_boundary(LOOKAHEAD_BYTES));
    let (_, rest) = line_at(nearby.unwrap_or_default(), 0);
    let seems_whole =
        raw.ends_with(['}', '>']) && raw.matches('{').count() == raw.matches('}').count();
    !seems_whole
        && !raw.starts_with(['"', '\'', '|', '>'])
        && rest.trim_start().starts_with([':', ',', '#'])
        && rest.contains(['}', '>'])
}
