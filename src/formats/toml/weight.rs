//! Refuses a file that the toml crate could not hold, before the memory is spent.
//!
//! That crate keeps every token and a tree at once, and a table takes over a kilobyte. So a file
//! needs from 10 to 600 times its size, depending on its shape.

use toml_parser::Source;
use toml_parser::lexer::{Token, TokenKind};
use toml_parser::parser::{Event, EventKind, RecursionGuard, parse_document};

use crate::error::{Error, Result};
use crate::limits::{Limit, Limits};
use crate::source::Span;

/// Weights are in bytes of text, each of which takes up to 12 of memory.
const TOKEN_WEIGHT: u64 = 12;
const TABLE_WEIGHT: u64 = 128;
/// The toml crate's limit.
const BRACKETS_MAX: u32 = 80;

pub(super) fn check(text: &str, limits: &Limits) -> Result<()> {
    // A lower limit is meant for what is produced, and must not refuse an ordinary file.
    let tokens = weighed_tokens(text, limits.bytes.max(Limits::DEFAULT.bytes))?;
    check_depth(&tokens, limits)
}

fn weighed_tokens(text: &str, max_weight: u64) -> Result<Vec<Token>> {
    let (mut tokens, mut weight) = (Vec::new(), 0);
    for token in Source::new(text).lex() {
        weight += token.span().len() as u64
            + match token.kind() {
                TokenKind::Dot | TokenKind::LeftCurlyBracket | TokenKind::LeftSquareBracket => {
                    TABLE_WEIGHT
                }
                _ => TOKEN_WEIGHT,
            };
        if weight > max_weight {
            return Err(refusal(Limit::Bytes(max_weight), token.span())
                .with_note("TOML takes much memory to read; JSON takes far less", None));
        }
        tokens.push(token);
    }
    Ok(tokens)
}

/// The crate bounds brackets and dotted keys apart, so together they nest thousands deep, and
/// dropping such a tree would overflow the stack.
fn check_depth(tokens: &[Token], limits: &Limits) -> Result<()> {
    let (mut open, mut dots, mut refused) = (Vec::new(), 0, None);
    let mut receiver = |event: Event| match event.kind() {
        EventKind::KeySep => dots += 1,
        EventKind::ValueSep => dots = 0,
        EventKind::Newline if open.is_empty() => dots = 0,
        EventKind::ArrayOpen | EventKind::InlineTableOpen => {
            let depth = open.last().unwrap_or(&0) + std::mem::take(&mut dots) + 1;
            if let Err(limit) = limits.check_nesting(depth) {
                refused.get_or_insert_with(|| refusal(limit, event.span()));
            }
            open.push(depth);
        }
        EventKind::ArrayClose | EventKind::InlineTableClose => _ = open.pop(),
        _ => {}
    };
    parse_document(tokens, &mut RecursionGuard::new(&mut receiver, BRACKETS_MAX), &mut ());
    refused.map_or(Ok(()), Err)
}

fn refusal(limit: Limit, at: toml_parser::Span) -> Error {
    Error::new(limit).at(Span::new(at.start(), at.end()))
}
