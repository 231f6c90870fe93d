//! Going on after a syntax error in a template: each of its markers is parsed alone.

use super::delimiters::Delimiters;
use super::lexer::{Entry, Lexer};
use super::parser::compile;
use super::token::Token;
use crate::error::{Diagnostic, Error};
use crate::limits::Limits;
use crate::source::Span;

/// The `first` error of the template `text`, and the first one of each other marker.
pub(crate) fn with_later_errors(
    first: Error,
    text: &str,
    delimiters: Delimiters,
    limits: &Limits,
) -> Error {
    let reported = first.diagnostics().first().and_then(|it| it.span).unwrap_or_default();
    let mut position = 0;
    let markers = std::iter::from_fn(|| next_marker(text, &mut position, delimiters, limits));
    let others = markers.filter(|(_, span)| !span.range().contains(&(reported.start as usize)));
    let errors = others.filter_map(|(opener, span)| {
        let end = match opener {
            Token::OpenIf => "%{endif}",
            Token::OpenFor => "%{endfor}",
            Token::OpenElse | Token::OpenEndIf | Token::OpenEndFor => return None,
            _ => "",
        };
        let error =
            compile(&[span.of(text), end].concat().into(), Entry::Template, delimiters, limits)
                .err()?;
        let moved = |at: u32| (span.start + at).min(span.end);
        Some(error.edit(|it| {
            it.span = it.span.map(|own| Span { start: moved(own.start), end: moved(own.end) })
        }))
    });
    errors.take(Diagnostic::SYNTAX_ERRORS_MAX - 1).fold(first, Error::and)
}

/// The first token of the next marker, and as much of the marker as can be read.
fn next_marker(
    text: &str,
    position: &mut usize,
    delimiters: Delimiters,
    limits: &Limits,
) -> Option<(Token, Span)> {
    let mut lexer = Lexer::new(text, Entry::Template, delimiters, limits);
    lexer.position = *position;
    let (mut open, mut end) = (None, *position);
    while let Some(token) = lexer.next() {
        let Ok((start, token, token_end)) = token else {
            // What could not be read may be the start of the next marker.
            let stop = text.ceil_char_boundary(lexer.position.max(end + 1));
            *position = if open.is_some() { end } else { stop };
            let (opener, start) = open.unwrap_or((Token::OpenMarker, end));
            return Some((opener, Span::new(start, stop)));
        };
        end = token_end as usize;
        match (lexer.is_in_marker(), open) {
            (true, None) => open = Some((token, start as usize)),
            (false, Some(_)) => break,
            _ => {}
        }
    }
    *position = end;
    open.map(|(opener, start)| (opener, Span::new(start, end)))
}
