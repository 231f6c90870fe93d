//! Turning a template's pieces into an expression.
//!
//! White space is stripped and heredocs are unindented across directives, so the pieces stay flat
//! until their template ends. The grammar has already checked that the directives pair up.

use std::borrow::Cow;

use smallvec::SmallVec;

use super::builder::{Builder, Operand};
use super::piece::{Piece, PieceKind};
use super::token::Escape;
use crate::code::{Assembler, ForShape, Kind, Op};
use crate::error::Result;
use crate::source::Span;

/// How a template treats its white space.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Layout {
    /// `~` strips all the white space beside it.
    Quoted,
    /// `~` strips no further than one line.
    Lines,
    /// Like `Lines`, and the common indentation goes: `<<-EOT`.
    Unindented,
}

/// A directive whose end is still to come.
struct Open {
    kind: PieceKind,
    span: Span,
    /// Where the parts of the text around it start on the stack.
    outer_parts: usize,
    has_else: bool,
}

impl<'s> Builder<'s> {
    pub fn next_piece(&self) -> usize {
        self.pieces.len()
    }

    pub fn whole_text(&self) -> Span {
        Span::new(0, self.text.len())
    }

    pub fn heredoc_layout(&self, opener: Span) -> Layout {
        if opener.of(self.text).starts_with("<<-") { Layout::Unindented } else { Layout::Lines }
    }

    pub fn text(&mut self, span: Span) {
        match span.of(self.text) {
            text if self.is_in_body && text.contains('\r') => {
                self.push_text(text.replace("\r\n", "\n").into(), span)
            }
            text => self.push_text(text.into(), span),
        }
    }

    pub fn escape(&mut self, span: Span) {
        let after_backslash = Span { start: span.start + 1, ..span }.of(self.text);
        let character = Escape::at_start_of(after_backslash).map(|(character, _)| character);
        self.push_text(character.into_iter().collect(), span);
    }

    fn push_text(&mut self, text: Cow<'s, str>, span: Span) {
        match self.pieces.last_mut() {
            // An escaped marker skips one byte; another template's text is further off.
            Some(last @ Piece { kind: PieceKind::Text, .. }) if last.span.end + 1 >= span.start => {
                last.text.to_mut().push_str(&text);
                last.span.end = span.end;
            }
            _ => self.pieces.push(Piece {
                kind: PieceKind::Text,
                span,
                text,
                strips_before: false,
                strips_after: false,
            }),
        }
    }

    /// The marker's expression, if it has one, stays on the stack of operands.
    #[inline]
    pub fn marker(&mut self, kind: PieceKind, open: Span, close: Span) {
        let is_tilde = |at: u32| self.text.as_bytes().get(at as usize) == Some(&b'~');
        let strips_before = open.end > open.start + 2 && is_tilde(open.start + 2);
        let strips_after = is_tilde(close.start);
        self.pieces.push(Piece {
            kind,
            span: open.to(close),
            text: "".into(),
            strips_before,
            strips_after,
        });
    }

    pub fn marked_names(&mut self, marker: Span) -> Result<()> {
        let names = Span { start: marker.start + 2, end: marker.end - 1 };
        self.marker(
            PieceKind::Value,
            Span { end: names.start, ..marker },
            Span { start: names.end, ..marker },
        );
        self.reference(names)
    }

    /// Replaces the pieces from `first` on, and their expressions, with one expression.
    pub fn template(&mut self, first: usize, layout: Layout, span: Span) -> Result<()> {
        let pieces = self.pieces.get_mut(first..).unwrap_or_default();
        if let [Piece { kind: PieceKind::Value, .. }] = pieces {
            self.pieces.pop();
            self.group(span);
            return Ok(());
        }
        strip(pieces, layout);
        if layout == Layout::Unindented {
            unindent(pieces);
        }
        let has_expr = |piece: &&Piece<'_>| {
            matches!(piece.kind, PieceKind::Value | PieceKind::If | PieceKind::For(_))
        };
        let base = self.operands.len() - pieces.iter().filter(has_expr).count();
        if pieces.iter().all(|piece| matches!(piece.kind, PieceKind::Text | PieceKind::Value)) {
            self.without_directives(first, base, span)
        } else {
            self.with_directives(first, base, span)
        }
    }

    /// The expressions of the pieces are the operands from `base` on.
    fn without_directives(&mut self, first: usize, base: usize, span: Span) -> Result<()> {
        let operands = &self.operands[base..];
        if operands.iter().all(|it| self.code.view(self.text).text_of(&it.op).is_some()) {
            return self.with_directives(first, base, span);
        }
        let (below, mut operands) = (operands.iter().map(|it| it.depth).max(), operands.iter());
        let mut parts = SmallVec::<[Op; 10]>::new();
        for piece in &self.pieces[first..] {
            match piece.kind {
                PieceKind::Text => parts.push(text_part(piece, &mut self.code)),
                _ => parts.extend(operands.next().map(|it| it.op.clone())),
            }
        }
        let parts = self.code.children(parts);
        self.operands.truncate(base);
        self.pieces.truncate(first);
        self.branch(Kind::Template(parts), span, below.unwrap_or(0))
    }

    fn with_directives(&mut self, first: usize, base: usize, span: Span) -> Result<()> {
        let mut exprs = self.operands.drain(base..).rev().collect::<Vec<Operand>>();
        let mut parts = base;
        let mut open: Vec<Open> = Vec::new();
        for index in first..self.pieces.len() {
            let Some(piece) = self.pieces.get(index) else { break };
            let (kind, span) = (piece.kind, piece.span);
            match kind {
                PieceKind::Text => {
                    self.operands.push(Operand::new(text_part(piece, &mut self.code), 0))
                }
                PieceKind::Value => self.operands.extend(exprs.pop()),
                PieceKind::If | PieceKind::For(_) => {
                    self.operands.extend(exprs.pop());
                    open.push(Open { kind, span, outer_parts: parts, has_else: false });
                    parts = self.operands.len();
                }
                PieceKind::Else => {
                    self.join(parts, span)?;
                    open.last_mut().into_iter().for_each(|directive| directive.has_else = true);
                    parts = self.operands.len();
                }
                PieceKind::End => {
                    self.join(parts, span)?;
                    parts = open
                        .pop()
                        .map_or(Ok(base), |directive| self.end_directive(&directive, span))?;
                }
            }
        }
        self.pieces.truncate(first);
        self.join(base, span)
    }

    fn end_directive(&mut self, directive: &Open, end: Span) -> Result<usize> {
        if let PieceKind::For(names) = directive.kind {
            self.for_loop(names, ForShape::Text, false, directive.span.to(end))?;
        } else {
            if !directive.has_else {
                self.literal("", end);
            }
            self.conditional()?;
        }
        Ok(directive.outer_parts)
    }

    /// Replaces the operands from `first` on with one that joins them as text.
    fn join(&mut self, first: usize, span: Span) -> Result<()> {
        let code = self.code.view(self.text);
        let texts = self.operands[first..].iter().map(|it| code.text_of(&it.op));
        if texts.clone().all(|text| text.is_some()) {
            let text = String::from_iter(texts.flatten());
            self.operands.truncate(first);
            self.literal(text, span);
            return Ok(());
        }
        let (parts, below) = self.take(None, self.operands.len() - first);
        self.branch(Kind::Template(parts), span, below)
    }
}

/// Text that is as it was written needs no copy.
#[inline]
fn text_part(piece: &Piece<'_>, code: &mut Assembler) -> Op {
    let kind = match &piece.text {
        Cow::Borrowed(_) => Kind::Verbatim,
        Cow::Owned(text) => Kind::Constant(code.constant(text.as_str().into())),
    };
    Op::new(kind, piece.span)
}

fn strip(pieces: &mut [Piece<'_>], layout: Layout) {
    for index in 1..pieces.len() {
        let Some([before, after]) = pieces.get_mut(index - 1..=index) else { continue };
        if before.strips_after {
            let line = after
                .text
                .split_inclusive('\n')
                .next()
                .filter(|_| layout != Layout::Quoted)
                .unwrap_or(&after.text);
            let stripped = line.len() - line.trim_start().len();
            after.text.to_mut().drain(..stripped);
        }
        if after.strips_before {
            let line = before
                .text
                .split_inclusive('\n')
                .next_back()
                .filter(|_| layout != Layout::Quoted)
                .unwrap_or(&before.text);
            let kept = before.text.len() - (line.len() - line.trim_end().len());
            before.text.to_mut().truncate(kept);
        }
    }
}

/// Removes the indentation that all lines share. Blank lines have no say, and stay as they are.
fn unindent(pieces: &mut [Piece<'_>]) {
    let indentation = |line: &str| {
        let is_blank = line.trim_start().is_empty() && line.ends_with('\n');
        (!is_blank).then(|| line.chars().take_while(|character| character.is_whitespace()).count())
    };
    let mut common = usize::MAX;
    let mut is_line_start = true;
    for piece in pieces.iter() {
        let lines = piece.text.split_inclusive('\n').skip(usize::from(!is_line_start));
        let marker = (is_line_start && piece.text.is_empty()).then_some(0);
        common = lines.filter_map(indentation).chain(marker).fold(common, usize::min);
        is_line_start = piece.text.ends_with('\n');
    }
    is_line_start = true;
    for piece in pieces {
        let mut kept = String::with_capacity(piece.text.len());
        for line in piece.text.split_inclusive('\n') {
            let removed = if is_line_start && indentation(line).is_some() { common } else { 0 };
            kept.extend(line.chars().skip(removed));
            is_line_start = true;
        }
        is_line_start = piece.text.ends_with('\n');
        piece.text = kept.into();
    }
}
