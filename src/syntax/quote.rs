//! Putting an error into its code, and finding the secrets that code spells, as in `sensitive("pw")`.
//!
//! It works on tokens, so that it serves syntax errors too.

use std::sync::Arc;

use super::delimiters::Delimiters;
use super::lexer::{Entry, Lexer};
use super::token::Token;
use crate::error::{Error, FailingCode};
use crate::limits::Limits;
use crate::source::{Location, Span};

const MARKING_FUNCTION: &str = "sensitive";

/// The text of a template or an expression, and how it is read.
#[derive(Clone, Copy)]
pub(crate) struct CodeText<'a> {
    pub text: &'a str,
    pub entry: Entry,
    pub delimiters: Delimiters,
}

/// The parts of some code, each list in order.
#[derive(Default)]
struct Outline {
    /// The outermost markers of a template.
    markers: Vec<Span>,
    /// The arguments of `sensitive`.
    secrets: Vec<Span>,
}

impl CodeText<'_> {
    /// Whether it calls `sensitive`, or may do so past a point where it cannot be read.
    pub fn calls_sensitive(self) -> bool {
        !self.secrets().is_empty()
    }

    /// The arguments of its calls of `sensitive`.
    pub fn secrets(self) -> Vec<Span> {
        if self.text.contains(MARKING_FUNCTION) { self.outline().secrets } else { Vec::new() }
    }

    /// Places the diagnostics that come from this code. `locate` finds a part of it in its file.
    #[cold]
    pub fn place(
        self,
        error: Error,
        is_near_secret: bool,
        locate: impl Fn(Span) -> Option<Location>,
    ) -> Error {
        let Outline { markers, secrets } = self.outline();
        let (text, secrets): (Arc<str>, Arc<[Span]>) = (self.text.into(), secrets.into());
        let whole = Span::new(0, text.len());
        error.edit(|diagnostic| {
            let error = diagnostic.span.take().unwrap_or(whole);
            if diagnostic.location.is_some() || diagnostic.exposure.code.is_some() {
                return;
            }
            let first = markers.partition_point(|marker| marker.end <= error.start);
            let around = markers.iter().skip(first).take_while(|marker| marker.start < error.end);
            let expression = match self.entry {
                Entry::Expression => whole,
                Entry::Template => around.fold(error, |span, marker| span.around(*marker)),
            };
            let (text, secrets) = (text.clone(), secrets.clone());
            diagnostic.location = locate(error);
            diagnostic.exposure.code =
                Some(FailingCode { text, secrets, expression, error, is_near_secret });
        })
    }

    fn outline(self) -> Outline {
        let Self { text, entry, delimiters } = self;
        let mut outline = Outline::default();
        let (mut is_after_name, mut open_parens, mut position) = (false, 0, 0);
        let to_the_end = |start: u32| Span::new(start as usize, text.len());
        let mut lexer = Lexer::new(text, entry, delimiters, &Limits::DEFAULT);
        let mut marker_start = None;
        while let Some(token) = lexer.next() {
            let Ok((start, token, end)) = token else {
                let may_call =
                    is_after_name || to_the_end(position).of(text).contains(MARKING_FUNCTION);
                outline
                    .secrets
                    .extend((may_call && open_parens == 0).then(|| to_the_end(position)));
                break;
            };
            match token {
                Token::OpenParen if open_parens > 0 => open_parens += 1,
                Token::OpenParen if is_after_name => {
                    open_parens = 1;
                    outline.secrets.push(to_the_end(end));
                }
                Token::CloseParen if open_parens > 0 => {
                    open_parens -= 1;
                    if let (0, Some(secret)) = (open_parens, outline.secrets.last_mut()) {
                        secret.end = start;
                    }
                }
                _ => {}
            }
            match (lexer.is_in_marker(), marker_start) {
                (true, None) => marker_start = Some(start),
                (false, Some(start)) => {
                    outline.markers.push(Span { start, end });
                    marker_start = None;
                }
                _ => {}
            }
            is_after_name =
                token == Token::Name && Span { start, end }.of(text) == MARKING_FUNCTION;
            position = end;
        }
        outline
    }
}

/// Whether a file that cannot be parsed may mark a secret: outside a comment, it has the word
/// `sensitive` before `(`, or as a setting of its own.
pub(crate) fn may_mark_secrets(file: &str) -> bool {
    let is_name = |character: char| character.is_alphanumeric() || "_-./".contains(character);
    if memchr::memmem::find(file.as_bytes(), MARKING_FUNCTION.as_bytes()).is_none() {
        return false;
    }
    let mut lines =
        file.split_inclusive(['\n', '\r']).filter(|line| line.contains(MARKING_FUNCTION));
    lines.any(|line| {
        let comment = ["#", "//"].into_iter().filter_map(|opener| line.find(opener)).min();
        // After a quote or a marker, there is no telling whether a comment starts.
        let code = comment
            .and_then(|at| line.get(..at))
            .filter(|code| !code.contains(['"', '\'', '$', '%']));
        let code = code.unwrap_or(line);
        code.match_indices(MARKING_FUNCTION).any(|(at, word)| {
            let (before, after) =
                (Span::new(0, at).of(code), Span::new(at + word.len(), code.len()).of(code));
            !before.ends_with(is_name)
                && !after.starts_with(is_name)
                && !after.trim_start().starts_with(char::is_alphanumeric)
        })
    })
}
