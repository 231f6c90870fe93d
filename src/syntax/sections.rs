//! Where the top-level blocks and attributes of a broken file start, so that each is parsed alone.

use super::delimiters::Delimiters;
use super::lexer::{Lexer, Mode};
use super::token::Token;
use crate::limits::Limits;
use crate::source::Span;

/// The parts of `text`, in order. Braces cannot be trusted here, so indentation has a say too.
pub(super) fn sections(text: &str, delimiters: Delimiters, limits: &Limits) -> Vec<Span> {
    let lexer_at = |position| {
        let mut lexer = Lexer::in_mode(text, Mode::Body, delimiters, limits);
        lexer.position = position;
        lexer
    };
    let (mut lexer, mut starts) = (lexer_at(0), vec![0]);
    let (mut open_braces, mut indentation, mut is_flat) = (0_i32, None, false);
    let mut previous_end = 0;
    while let Some(token) = lexer.next() {
        let Ok((start, token, end)) = token else {
            let from = text.floor_char_boundary(lexer.position.saturating_sub(1)).max(previous_end);
            previous_end = Span::new(from, text.len())
                .of(text)
                .find('\n')
                .map_or(text.len(), |at| from + at + 1);
            lexer = lexer_at(previous_end);
            continue;
        };
        let start = start as usize;
        match token {
            Token::OpenBrace => open_braces += 1,
            Token::CloseBrace => open_braces -= 1,
            Token::Name
                if let Some(own) = indentation_at(text, start)
                    && indentation.is_none_or(|outer| own <= outer) =>
            {
                match member_at(text, end as usize) {
                    Some(is_block) if open_braces <= 0 || is_block && !is_flat => {
                        starts.extend(indentation.is_some().then_some(start));
                        (open_braces, indentation, is_flat) = (0, Some(own), false);
                        lexer = lexer_at(start);
                        lexer.next();
                    }
                    Some(_) => is_flat = true,
                    None => {}
                }
            }
            _ => {}
        }
        previous_end = end as usize;
    }
    starts.push(text.len());
    starts.array_windows().map(|[start, end]| Span::new(*start, *end)).collect()
}

/// The width of the white space before `start`, if nothing else is on its line.
fn indentation_at(text: &str, start: usize) -> Option<usize> {
    let before = Span::new(0, start).of(text).trim_end_matches([' ', '\t']);
    (before.is_empty() || before.ends_with('\n')).then_some(start - before.len())
}

/// Whether the name that ends at `end` starts a block, if it starts a block or an attribute.
fn member_at(text: &str, end: usize) -> Option<bool> {
    let rest = Span::new(end, text.len()).of(text).trim_start_matches([' ', '\t']);
    let is_in_label = |it: char| it.is_alphanumeric() || "_-.\" \t".contains(it);
    match rest.strip_prefix('=') {
        Some(value) => (!value.starts_with(['=', '>'])).then_some(false),
        None => (rest.starts_with('"') || rest.trim_start_matches(is_in_label).starts_with('{'))
            .then_some(true),
    }
}
