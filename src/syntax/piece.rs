//! The flat pieces of a template that is still being read.

use std::borrow::Cow;

use crate::source::Span;

pub(super) struct Piece<'s> {
    pub kind: PieceKind,
    pub span: Span,
    /// Empty for a marker.
    pub text: Cow<'s, str>,
    pub strips_before: bool,
    pub strips_after: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum PieceKind {
    Text,
    Value,
    If,
    Else,
    For(LoopNames),
    End,
}

#[derive(Clone, Copy)]
pub(crate) struct LoopNames {
    pub key: Option<Span>,
    pub value: Span,
}
