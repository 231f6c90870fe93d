//! A line typed at a prompt: how it is meant, and whether it needs another to finish it.

use super::delimiters::Delimiters;
use super::lexer::{Entry, Lexer, Mode};
use crate::limits::Limits;
use crate::source::Span;

/// How a line typed at a prompt is meant: as a template if it has a marker outside quotes.
pub(crate) fn entry_for_prompt(text: &str, delimiters: Delimiters) -> Entry {
    let first_marker = (0..text.len())
        .find(|at| text.get(*at..at + 2).is_some_and(|pair| delimiters.occur_in(pair)));
    let before_marker = first_marker.map(|at| Span::new(0, at).of(text));
    match before_marker {
        Some(before) if !is_inside_text(before, delimiters) => Entry::Template,
        _ => Entry::Expression,
    }
}

/// Whether the code `before` ends inside a quoted string or a heredoc.
fn is_inside_text(before: &str, delimiters: Delimiters) -> bool {
    let mut lexer = Lexer::new(before, Entry::Expression, delimiters, &Limits::DEFAULT);
    lexer.by_ref().for_each(drop);
    matches!(lexer.unclosed(), Some((Mode::Quoted | Mode::Heredoc(_), _)))
}

/// The tokens that open each bracket, marker, heredoc and comment still open after the line `text`.
pub(crate) fn openers(text: &str, delimiters: Delimiters, limits: &Limits) -> String {
    let text = format!("{text}\n");
    let mut lexer = Lexer::new(&text, entry_for_prompt(&text, delimiters), delimiters, limits);
    let mut open: Vec<Span> = Vec::new();
    let mut comment = "";
    while let Some(token) = lexer.next() {
        let (start, end) = match token {
            Ok((start, _, end)) => (start, end),
            Err(error) => {
                let diagnostic = error.diagnostics().first().and_then(|diagnostic| diagnostic.span);
                comment = diagnostic.unwrap_or_default().of(&text);
                if comment == "/*" {
                    break;
                }
                // No further line mends it.
                return String::new();
            }
        };
        match lexer.unclosed() {
            Some((_, opener)) if opener.start == start => open.push(Span { start, end }),
            Some((_, opener)) => _ = open.pop_if(|last| last.start != opener.start),
            None => open.clear(),
        }
    }
    open.iter().map(|opener| opener.of(&text)).chain([comment]).collect()
}
