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

/// The function whose call is the innermost that `before` leaves open, and the position of the
/// argument that it has come to. `before` is a template, or else the start of an HCL file.
#[cfg(feature = "lsp")]
pub(crate) fn open_call(
    before: &str,
    is_template: bool,
    delimiters: Delimiters,
) -> Option<(&str, usize)> {
    use super::token::Token;
    let mode = if is_template { Mode::Document } else { Mode::Body };
    let mut lexer = Lexer::in_mode(before, mode, delimiters, &Limits::DEFAULT);
    let (mut open, mut name) = (Vec::new(), None);
    while let Some(token) = lexer.next() {
        let Ok((start, token, end)) = token else {
            // A string that is not closed ends with its line.
            if lexer.mode.0 == Mode::Quoted {
                let position = lexer.position;
                (lexer, open) =
                    (Lexer::in_mode(before, mode, delimiters, &Limits::DEFAULT), Vec::new());
                lexer.position = position;
            }
            continue;
        };
        match token {
            Token::OpenParen => open.push((name, 0)),
            Token::OpenBracket | Token::OpenBrace => open.push((None, 0)),
            Token::CloseParen | Token::CloseBracket | Token::CloseBrace => _ = open.pop(),
            Token::Comma => open.last_mut().into_iter().for_each(|(_, commas)| *commas += 1),
            _ => {}
        }
        name = (token == Token::Name).then(|| Span { start, end }.of(before));
    }
    open.into_iter().rev().find_map(|(name, commas)| Some((name?, commas)))
}
