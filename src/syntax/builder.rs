//! The grammar's actions, which emit code from a stack of finished operations.
//!
//! Each knows its depth, so code deeper than the limit is never built.

use std::iter::Peekable;

use smallvec::SmallVec;

use super::piece::{LoopNames, Piece};
use crate::code::ast::{Operator, UnaryOperator, names_in};
use crate::code::{Assembler, Children, Code, ForShape, Kind, Op};
use crate::error::{Error, Result};
use crate::limits::Limits;
use crate::source::Span;
use crate::value::{Number, Text, Value};

/// A finished expression, or a step, that waits to become part of a larger one.
pub(super) struct Operand {
    pub op: Op,
    /// With the parentheses or quotes around it.
    pub outer: Span,
    pub depth: u16,
}

impl Operand {
    #[inline]
    pub fn new(op: Op, depth: u16) -> Self {
        Self { outer: op.span, op, depth }
    }

    fn is_grouped(&self) -> bool {
        self.outer != self.op.span
    }
}

pub(crate) struct Builder<'s> {
    pub(super) text: &'s str,
    limits: &'s Limits,
    pub(super) code: Assembler,
    pub(super) operands: SmallVec<[Operand; 10]>,
    pub(super) pieces: SmallVec<[Piece<'s>; 10]>,
    #[cfg(feature = "hcl")]
    pub(super) members: Vec<super::member::Member>,
    /// A body's expressions become trees, so their constants are not folded. Its heredocs read
    /// `\r\n` as `\n`, so that a file means the same on every system.
    pub(super) is_in_body: bool,
}

impl<'s> Builder<'s> {
    #[inline]
    pub(super) fn new(text: &'s str, limits: &'s Limits) -> Self {
        Self {
            text,
            limits,
            code: Assembler::for_text(text.len()),
            operands: SmallVec::new(),
            pieces: SmallVec::new(),
            #[cfg(feature = "hcl")]
            members: Vec::new(),
            is_in_body: false,
        }
    }

    /// The code of the last expression. `text` is what was parsed.
    #[inline]
    pub(super) fn finish(&mut self, text: &Text) -> Result<Code> {
        let root = self.pop()?;
        Ok(Code::new(text.clone(), std::mem::take(&mut self.code), root.op, root.depth))
    }

    /// The grammar puts an operand on the stack for each that an action takes.
    #[inline]
    pub(super) fn pop(&mut self) -> Result<Operand> {
        self.operands
            .pop()
            .ok_or_else(|| Error::internal("an action of the grammar lacks an operand"))
    }

    fn last(&mut self, count: usize) -> &mut [Operand] {
        let first = self.operands.len() - count;
        &mut self.operands[first..]
    }

    /// From the start of the last `count` operands to their end.
    fn span_of(&mut self, count: usize) -> Span {
        let last = self.last(count);
        last.first().zip(last.last()).map(|(a, b)| a.outer.to(b.outer)).unwrap_or_default()
    }

    /// Moves the last `count` operands into the code, after `earlier`, and gives the depth of the deepest.
    #[inline]
    pub(super) fn take(&mut self, earlier: Option<Children>, count: usize) -> (Children, u16) {
        let first = self.operands.len() - count;
        let taken = &self.operands[first..];
        let depth = taken.iter().map(|it| it.depth).max().unwrap_or(0);
        let ops = taken.iter().map(|it| it.op.clone());
        let children = match earlier {
            Some(earlier) => self.code.extended(earlier, ops),
            None => self.code.children(ops),
        };
        self.operands.truncate(first);
        (children, depth)
    }

    #[inline]
    pub(super) fn leaf(&mut self, kind: Kind, span: Span) {
        self.operands.push(Operand::new(Op::new(kind, span), 0));
    }

    /// Pushes an expression whose deepest child has the depth `below`.
    #[inline]
    pub(super) fn branch(&mut self, kind: Kind, span: Span, below: u16) -> Result<()> {
        let depth = one_deeper(below, self.limits, span)?;
        self.operands.push(Operand::new(Op::new(kind, span), depth));
        Ok(())
    }

    #[inline]
    pub(super) fn literal(&mut self, value: impl Into<Value>, span: Span) {
        let constant = self.code.constant(value.into());
        self.leaf(Kind::Constant(constant), span);
    }

    pub fn reference(&mut self, span: Span) -> Result<()> {
        let run = span.of(self.text);
        let (value, length) = match run.as_bytes() {
            [b't', b'r', b'u', b'e'] | [b't', b'r', b'u', b'e', b'.', ..] => (true.into(), 4),
            [b'f', b'a', b'l', b's', b'e'] | [b'f', b'a', b'l', b's', b'e', b'.', ..] => {
                (false.into(), 5)
            }
            [b'n', b'u', b'l', b'l'] | [b'n', b'u', b'l', b'l', b'.', ..] => (Value::NULL, 4),
            _ => {
                let names = names_in(run, span.start).map(|(_, name)| Op::name(name, name, true));
                let steps = self.code.children(names);
                self.leaf(Kind::Reference(steps), span);
                return Ok(());
            }
        };
        let end = span.start + length;
        self.literal(value, Span { end, ..span });
        match self.attributes(Span { start: span.end.min(end + 1), ..span }) {
            0 => Ok(()),
            steps => self.access(steps),
        }
    }

    /// The start of a reference such as `..size`.
    pub fn relative(&mut self, dots: Span, names: Option<Span>) -> Result<()> {
        let whole = dots.to(names.unwrap_or(dots));
        let before_names = Span { end: names.map_or(dots.end, |it| it.start), ..dots };
        if !before_names.of(self.text).bytes().all(|byte| byte == b'.') {
            return Err(Error::syntax("a relative reference cannot hold a space", whole));
        }
        self.reference(whole)
    }

    /// `.0` is the first item of the enclosing list.
    pub fn relative_index(&mut self, dots: Option<Span>, index: Span) -> Result<()> {
        self.relative(Span { start: dots.unwrap_or(index).start, end: index.start + 1 }, None)?;
        let digits = Span { start: index.start + 1, ..index };
        self.number(digits)?;
        self.index(digits).and_then(|steps| self.access(steps))
    }

    pub fn number(&mut self, span: Span) -> Result<()> {
        let number = Number::parse(span.of(self.text), self.limits.number_bits);
        self.literal(number.map_err(|error| Error::new(error).at(span))?, span);
        Ok(())
    }

    pub fn plain_string(&mut self, span: Span) {
        self.literal(Span { start: span.start + 1, end: span.end - 1 }.of(self.text), span);
    }

    pub fn group(&mut self, outer: Span) {
        if let Some(inner) = self.operands.last_mut() {
            inner.outer = outer;
        }
    }

    pub fn unary(&mut self, operator: UnaryOperator, sign: Span) -> Result<()> {
        let (span, (operand, below)) = (sign.to(self.span_of(1)), self.take(None, 1));
        self.branch(Kind::Unary(operator, operand), span, below)
    }

    pub fn operator(&mut self, operator: Operator) {
        if let Some(right) = self.operands.last_mut() {
            right.op.operator = operator;
        }
    }

    pub fn chain(&mut self, count: usize) -> Result<()> {
        if self
            .last(count - 1)
            .is_sorted_by(|a, b| a.op.operator.precedence() >= b.op.operator.precedence())
        {
            let (span, (operands, below)) = (self.span_of(count), self.take(None, count));
            return self.branch(self.code.chain(operands), span, below);
        }
        let mut operands = self.operands.drain(self.operands.len() - count..).peekable();
        let folded = operands
            .next()
            .map(|first| fold(first, &mut operands, 0, &mut self.code, self.limits))
            .transpose()?;
        drop(operands);
        self.operands.extend(folded);
        Ok(())
    }

    pub fn conditional(&mut self) -> Result<()> {
        let (span, (parts, below)) = (self.span_of(3), self.take(None, 3));
        self.branch(Kind::Conditional(parts), span, below)
    }

    pub fn call(
        &mut self,
        name_span: Span,
        count: usize,
        expands_last: bool,
        close: Span,
    ) -> Result<()> {
        let name = match name_span.of(self.text) {
            spaced if spaced.contains(':') => {
                let name = String::from_iter(spaced.split_whitespace());
                self.code.note_call(&name);
                Op::new(Kind::Constant(self.code.constant(name.into())), name_span)
            }
            plain => {
                self.code.note_call(plain);
                Op::name(name_span, name_span, false)
            }
        };
        self.named_call(name, count, expands_last, name_span.to(close))
    }

    #[inline]
    pub(super) fn named_call(
        &mut self,
        name: Op,
        count: usize,
        expands_last: bool,
        span: Span,
    ) -> Result<()> {
        let name = self.code.children([name]);
        let (parts, below) = self.take(Some(name), count);
        self.branch(Kind::Call { parts, expands_last }, span, below)
    }

    pub fn tuple(&mut self, count: usize, span: Span) -> Result<()> {
        let (items, below) = self.take(None, count);
        self.container(Kind::Tuple(items), span, below)
    }

    /// `count` counts keys and values alike.
    pub fn object(&mut self, count: usize, span: Span) -> Result<()> {
        let first = self.operands.len() - count;
        for key in self.operands[first..].iter_mut().step_by(2).filter(|key| !key.is_grouped()) {
            let code = self.code.view(self.text);
            let is_name = match (&key.op.kind, code.all(key.op.children())) {
                (Kind::Reference(_), [_]) => true,
                (Kind::Reference(_), [.., last]) => {
                    key.op.is_ambiguous_key = last.is_in_run();
                    false
                }
                (Kind::Constant(at), _) => {
                    matches!(code.constant(*at), Value::Null(_) | Value::Bool(_))
                }
                _ => false,
            };
            if is_name {
                key.op.kind = Kind::Constant(self.code.constant(key.outer.of(self.text).into()));
            }
        }
        let (members, below) = self.take(None, count);
        self.container(Kind::Object(members), span, below)
    }

    fn container(&mut self, kind: Kind, span: Span, below: u16) -> Result<()> {
        let (depth, op) = (one_deeper(below, self.limits, span)?, Op::new(kind, span));
        let op = if self.is_in_body { op } else { self.code.folded(op) };
        self.operands.push(Operand::new(op, depth));
        Ok(())
    }

    pub fn for_loop(
        &mut self,
        names: LoopNames,
        shape: ForShape,
        has_filter: bool,
        span: Span,
    ) -> Result<()> {
        let has_key = matches!(shape, ForShape::Object | ForShape::Groups);
        let ops =
            names.key.into_iter().chain([names.value]).map(|name| Op::name(name, name, false));
        let ops = self.code.children(ops);
        let (parts, below) =
            self.take(Some(ops), 2 + usize::from(has_key) + usize::from(has_filter));
        let kind = self.code.for_loop(self.text, parts, shape, names.key.is_some(), has_filter);
        self.branch(kind, span, below)
    }

    /// Each of these four pushes steps, and tells how many.
    pub fn attributes(&mut self, run: Span) -> usize {
        let (before, names) = (self.operands.len(), names_in(run.of(self.text), run.start));
        self.operands.extend(names.map(|(_, name)| Operand::new(Op::name(name, name, false), 0)));
        self.operands.len() - before
    }

    pub fn dotted_index(&mut self, span: Span) -> Result<usize> {
        let index = span.of(self.text).trim_start_matches('.').parse::<usize>();
        let index = index.map_err(|_| {
            Error::syntax("an index after a dot must be a small whole number", span)
        })?;
        let constant = self.code.constant(index.into());
        self.leaf(Kind::DottedIndex(constant), span);
        Ok(1)
    }

    pub fn index(&mut self, span: Span) -> Result<usize> {
        let key = self.pop()?;
        self.operands.push(Operand::new(Op::new(self.code.index(key.op), span), key.depth));
        Ok(1)
    }

    pub fn splat(&mut self, kind: Kind, span: Span) -> Result<usize> {
        let mut run =
            self.operands.iter().rev().map(|it| &it.op).take_while(|step| step.is_dotted());
        if matches!(kind, Kind::DottedSplat) && run.any(Op::is_splat) {
            return Err(Error::syntax("a `.*` cannot follow another in one dotted run", span)
                .with_help("write `[*]` instead"));
        }
        self.leaf(kind, span);
        Ok(1)
    }

    /// Joins the last `count` operands, which are steps, to the one before them.
    pub fn access(&mut self, count: usize) -> Result<()> {
        let (span, first) = (self.span_of(count + 1), self.operands.len() - count);
        let base = &self.operands[first - 1];
        let ends_in_run =
            |steps| self.code.view(self.text).all(steps).last().is_some_and(Op::is_in_run);
        let (start, mut below) = match base.op.kind {
            Kind::Reference(steps) if ends_in_run(steps) => (Some(steps), 0),
            Kind::Access { parts, .. } if !base.is_grouped() => (Some(parts), base.depth - 1),
            _ => (None, base.depth),
        };
        let is_reference = start.is_some() && matches!(base.op.kind, Kind::Reference(_));
        // Evaluation recurses at each splat, so what follows one lies a level deeper.
        let mut splats = 0;
        for step in &self.operands[first..] {
            splats += u16::from(step.op.is_splat());
            below = below.max(step.depth.saturating_add(splats));
            one_deeper(below, self.limits, span.to(step.outer))?;
        }
        let (parts, _) = self.take(start, count + usize::from(start.is_none()));
        self.operands.truncate(first - 1);
        self.branch(
            if is_reference {
                Kind::Reference(parts)
            } else {
                Kind::Access { parts, is_split: false }
            },
            span,
            below,
        )
    }
}

#[inline]
fn one_deeper(below: u16, limits: &Limits, span: Span) -> Result<u16> {
    limits.check_nesting(usize::from(below) + 1).map_err(|limit| Error::new(limit).at(span))?;
    Ok(below + 1)
}

/// Precedence climbing, with at least one operand to follow `first`. What binds tighter on the left
/// stays in the same flat chain.
fn fold(
    first: Operand,
    operands: &mut Peekable<impl Iterator<Item = Operand>>,
    looser: u8,
    code: &mut Assembler,
    limits: &Limits,
) -> Result<Operand> {
    let (mut span, mut below, before) = (first.outer, first.depth, first.op.operator);
    let mut chain = SmallVec::<[Op; 4]>::from_iter([first.op]);
    while let Some(mut right) = operands.next_if(|next| next.op.operator.precedence() > looser) {
        let precedence = right.op.operator.precedence();
        if operands.peek().is_some_and(|next| next.op.operator.precedence() > precedence) {
            right = fold(right, operands, precedence, code, limits)?;
        }
        (span, below) = (span.to(right.outer), below.max(right.depth));
        chain.push(right.op);
    }
    let chain = code.children(chain);
    let op = Op { operator: before, ..Op::new(code.chain(chain), span) };
    Ok(Operand::new(op, one_deeper(below, limits, span)?))
}
