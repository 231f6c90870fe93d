//! Excerpts of templates that hold a secret themselves, as in `sensitive("hunter2")`.

use super::lexer::Lexer;
use super::token::Token;
use super::{Delimiters, Entry};
use crate::error::{Diagnostic, Excerpt, Span};
use crate::limits::Limits;

const CALL: &str = "sensitive";
const MASK: &str = "…";

/// Whether `text` may call `sensitive`.
pub(crate) fn may_mark_secrets(text: &str) -> bool {
    text.match_indices(CALL).any(|(at, _)| {
        let (before, after) =
            (Span::new(0, at).of(text), Span::new(at + CALL.len(), text.len()).of(text));
        !before.ends_with(char::is_alphanumeric) && after.trim_start().starts_with(['(', '/', '#'])
    })
}

/// Limits the excerpt to the failing part of `text`, with the arguments of `sensitive` masked. It works on tokens, so
/// that it can serve syntax errors too.
pub(crate) fn guard_excerpt(
    diagnostic: &mut Diagnostic,
    text: &str,
    entry: Entry,
    delimiters: Delimiters,
) {
    let span = diagnostic.span.unwrap_or_default();
    let mut shown = String::new();
    let mut position = span.start;
    for secret in secret_spans(text, entry, delimiters) {
        if secret.end > position && secret.start < span.end {
            shown
                .extend([Span { start: position, end: secret.start.max(position) }.of(text), MASK]);
            position = secret.end.min(span.end);
            // What stands inside the call is not marked yet, but is meant to be.
            diagnostic.redact();
        }
    }
    shown.push_str(Span { start: position, end: span.end }.of(text));
    diagnostic.excerpt = match shown.as_str() {
        "" | MASK => Excerpt::None,
        _ => Excerpt::Only(shown.clone(), Span::new(0, shown.len())),
    };
}

fn secret_spans(text: &str, entry: Entry, delimiters: Delimiters) -> Vec<Span> {
    let mut spans = Vec::new();
    if !may_mark_secrets(text) {
        return spans;
    }
    let (mut is_after_name, mut open_parens) = (false, 0);
    let mut position = 0;
    let to_the_end = |start: u32| Span::new(start as usize, text.len());
    for token in Lexer::new(text, entry, delimiters, &Limits::DEFAULT) {
        let Ok((start, token, end)) = token else {
            spans.push(to_the_end(position));
            break;
        };
        match token {
            Token::OpenParen if open_parens > 0 => open_parens += 1,
            Token::OpenParen if is_after_name => {
                open_parens = 1;
                spans.push(to_the_end(end));
            }
            Token::CloseParen if open_parens > 0 => {
                open_parens -= 1;
                spans
                    .last_mut()
                    .filter(|_| open_parens == 0)
                    .into_iter()
                    .for_each(|secret| secret.end = start);
            }
            _ => {}
        }
        (is_after_name, position) =
            (token == Token::Name && Span { start, end }.of(text) == CALL, end);
    }
    spans
}
