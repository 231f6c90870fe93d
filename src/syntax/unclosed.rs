//! What a text leaves open, so that a prompt knows when to ask for another line.

use super::lexer::Lexer;
use super::{Delimiters, entry_for_prompt};
use crate::limits::Limits;
use crate::source::Span;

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
