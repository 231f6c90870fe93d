//! The grammar's actions, which build the tree on a stack of finished expressions.
//!
//! Each knows its depth, so a tree deeper than the limit is never built.

use std::iter::Peekable;

use smallvec::SmallVec;

use super::ast::{
    Access, Call, Expr, ExprKind, For, ForOutput, ObjectItem, Operator, Step, StepKind,
    UnaryOperator, names_in,
};
use super::piece::{LoopNames, Piece};
use crate::error::{Error, Result};
use crate::limits::Limits;
use crate::source::Span;
use crate::value::{Dotted, Number, Text, Value};

/// A finished expression that waits to become part of a larger one.
pub(super) struct Operand {
    pub expr: Expr,
    /// With the parentheses or quotes around it.
    pub outer: Span,
    pub depth: u16,
    /// The splats so far, in an access that is still being read.
    splats: u16,
    /// The operator before it, in a chain that is still being read.
    operator: Operator,
}

impl Operand {
    pub fn new(kind: ExprKind, span: Span, depth: u16) -> Self {
        Self { expr: Expr { kind, span }, outer: span, depth, splats: 0, operator: Operator::Add }
    }

    fn is_grouped(&self) -> bool {
        self.outer != self.expr.span
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ForShape {
    Tuple,
    Object,
    Groups,
    Text,
}

pub(crate) struct Builder<'s> {
    pub(super) text: &'s str,
    limits: &'s Limits,
    pub(super) operands: SmallVec<[Operand; 10]>,
    pub(super) pieces: SmallVec<[Piece<'s>; 10]>,
    #[cfg(feature = "hcl")]
    pub(super) members: Vec<super::member::Member>,
    /// Whether a heredoc's `\r\n` is read as `\n`, so that a file means the same on every system.
    pub(super) unifies_line_ends: bool,
}

impl<'s> Builder<'s> {
    pub(super) fn new(text: &'s str, limits: &'s Limits) -> Self {
        Self {
            text,
            limits,
            operands: SmallVec::new(),
            pieces: SmallVec::new(),
            #[cfg(feature = "hcl")]
            members: Vec::new(),
            unifies_line_ends: false,
        }
    }

    /// The grammar puts an operand on the stack for each that an action takes.
    #[inline]
    pub(super) fn pop(&mut self) -> Result<Operand> {
        self.operands
            .pop()
            .ok_or_else(|| Error::internal("an action of the grammar lacks an operand"))
    }

    /// The last `count` expressions, and the depth of the deepest.
    pub(super) fn take(&mut self, count: usize) -> (Box<[Expr]>, u16) {
        let mut depth = 0;
        let taken = self.operands.drain(self.operands.len() - count..).map(|operand| {
            depth = depth.max(operand.depth);
            operand.expr
        });
        (taken.collect(), depth)
    }

    #[inline]
    fn leaf(&mut self, kind: ExprKind, span: Span) {
        self.operands.push(Operand::new(kind, span, 0));
    }

    /// Pushes an expression whose deepest child has the depth `below`.
    #[inline]
    pub(super) fn branch(&mut self, kind: ExprKind, span: Span, below: u16) -> Result<()> {
        self.operands.push(Operand::new(kind, span, one_deeper(below, self.limits, span)?));
        Ok(())
    }

    pub(super) fn literal(&mut self, value: impl Into<Value>, span: Span) {
        self.leaf(ExprKind::Literal(value.into()), span);
    }

    pub fn reference(&mut self, span: Span) -> Result<()> {
        let run = span.of(self.text);
        let starts_with = |word: &str| Dotted::new(run).after(word).is_some();
        let (keyword, value) = match run.as_bytes().first() {
            Some(b't') if starts_with("true") => ("true", true.into()),
            Some(b'f') if starts_with("false") => ("false", false.into()),
            Some(b'n') if starts_with("null") => ("null", Value::NULL),
            _ => {
                self.leaf(ExprKind::Reference(run.into()), span);
                return Ok(());
            }
        };
        let end = span.start + keyword.len() as u32;
        self.leaf(ExprKind::Literal(value), Span { end, ..span });
        self.attributes(Span { start: span.end.min(end + 1), ..span })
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
        let operand = self.pop()?;
        self.branch(
            ExprKind::Unary(operator, Box::new(operand.expr)),
            sign.to(operand.outer),
            operand.depth,
        )
    }

    pub fn operator(&mut self, operator: Operator) {
        if let Some(right) = self.operands.last_mut() {
            right.operator = operator;
        }
    }

    pub fn chain(&mut self, count: usize) -> Result<()> {
        if count == 2 {
            let (right, left) = (self.pop()?, self.pop()?);
            let (span, below) = (left.outer.to(right.outer), left.depth.max(right.depth));
            let rest = Box::new([(right.operator, right.expr)]);
            return self.branch(ExprKind::Chain(Box::new(left.expr), rest), span, below);
        }
        let mut operands = self.operands.drain(self.operands.len() - count..).peekable();
        let folded =
            operands.next().map(|first| fold(first, &mut operands, 0, self.limits)).transpose()?;
        drop(operands);
        self.operands.extend(folded);
        Ok(())
    }

    pub fn conditional(&mut self) -> Result<()> {
        let (no, yes, condition) = (self.pop()?, self.pop()?, self.pop()?);
        let (span, below) =
            (condition.outer.to(no.outer), condition.depth.max(yes.depth).max(no.depth));
        self.branch(
            ExprKind::Conditional(Box::new([condition.expr, yes.expr, no.expr])),
            span,
            below,
        )
    }

    pub fn call(
        &mut self,
        name_span: Span,
        count: usize,
        expands_last: bool,
        close: Span,
    ) -> Result<()> {
        let name = match name_span.of(self.text) {
            plain if !plain.contains(':') => plain.into(),
            namespaced => namespaced.split_whitespace().collect::<String>().into(),
        };
        let (arguments, below) = self.take(count);
        self.branch(
            ExprKind::Call(Box::new(Call { name, arguments, expands_last })),
            name_span.to(close),
            below,
        )
    }

    pub fn tuple(&mut self, count: usize, span: Span) -> Result<()> {
        let (items, below) = self.take(count);
        self.branch(ExprKind::Tuple(items), span, below)
    }

    /// `count` counts keys and values alike.
    pub fn object(&mut self, count: usize, span: Span) -> Result<()> {
        let mut items = Vec::with_capacity(count / 2);
        let mut below = 0;
        let mut operands = self.operands.drain(self.operands.len() - count..);
        while let (Some(mut key), Some(value)) = (operands.next(), operands.next()) {
            below = below.max(key.depth).max(value.depth);
            let mut is_ambiguous = false;
            match &key.expr.kind {
                _ if key.is_grouped() => {}
                ExprKind::Reference(run) if run.contains('.') => is_ambiguous = true,
                ExprKind::Reference(_) | ExprKind::Literal(Value::Null(_) | Value::Bool(_)) => {
                    key.expr.kind = ExprKind::Literal(key.outer.of(self.text).into());
                }
                _ => {}
            }
            items.push(ObjectItem { key: key.expr, value: value.expr, is_ambiguous });
        }
        drop(operands);
        self.branch(ExprKind::Object(items.into()), span, below)
    }

    pub fn for_loop(
        &mut self,
        names: LoopNames,
        shape: ForShape,
        has_filter: bool,
        span: Span,
    ) -> Result<()> {
        let mut below = 0;
        let mut next = |builder: &mut Self| {
            let operand = builder.pop()?;
            below = below.max(operand.depth);
            Ok::<_, Error>(operand.expr)
        };
        let condition = has_filter.then(|| next(self)).transpose()?;
        let value = next(self)?;
        let output = match shape {
            ForShape::Tuple => ForOutput::Tuple,
            ForShape::Text => ForOutput::Text,
            ForShape::Object => ForOutput::Object(next(self)?),
            ForShape::Groups => ForOutput::Groups(next(self)?),
        };
        let collection = next(self)?;
        let name = |span: Span| Text::from(span.of(self.text));
        let for_ = For {
            key_name: names.key.map(name),
            value_name: name(names.value),
            collection,
            output,
            value,
            condition,
        };
        self.branch(ExprKind::For(Box::new(for_)), span, below)
    }

    pub fn attributes(&mut self, run: Span) -> Result<()> {
        names_in(run.of(self.text), run.start)
            .try_for_each(|(name, span)| self.step(StepKind::Attribute(name.into()), span, 0))
    }

    pub fn dotted_index(&mut self, span: Span) -> Result<()> {
        let index = span.of(self.text).trim_start_matches('.').parse();
        let index = index.map_err(|_| {
            Error::syntax("an index after a dot must be a small whole number", span)
        })?;
        self.step(StepKind::DottedIndex(index), span, 0)
    }

    pub fn index(&mut self, span: Span) -> Result<()> {
        let key = self.pop()?;
        self.step(StepKind::Index(key.expr), span, key.depth)
    }

    pub fn splat(&mut self, kind: StepKind, span: Span) -> Result<()> {
        if kind == StepKind::DottedSplat
            && let Some(ExprKind::Access(access)) =
                self.operands.last().filter(|base| !base.is_grouped()).map(|base| &base.expr.kind)
            && access
                .steps
                .iter()
                .rev()
                .take_while(|step| step.kind.is_dotted())
                .any(|step| step.kind == kind)
        {
            return Err(Error::syntax("a `.*` cannot follow another in one dotted run", span)
                .with_help("write `[*]` instead"));
        }
        self.step(kind, span, 0)
    }

    /// Evaluation recurses at each splat, so what follows one lies a level deeper.
    fn step(&mut self, kind: StepKind, span: Span, below: u16) -> Result<()> {
        let is_splat = matches!(kind, StepKind::Splat | StepKind::DottedSplat);
        let (step, base) = (Step { kind, span }, self.pop()?);
        let (is_grouped, whole) = (base.is_grouped(), base.outer.to(span));
        let (access, base_depth, splats) = match base.expr.kind {
            ExprKind::Access(mut access) if !is_grouped => {
                access.steps.push(step);
                (access, base.depth - 1, base.splats)
            }
            _ => (Box::new(Access { base: base.expr, steps: vec![step] }), base.depth, 0),
        };
        let splats = splats + u16::from(is_splat);
        let depth = one_deeper(below.saturating_add(splats).max(base_depth), self.limits, whole)?;
        self.operands
            .push(Operand { splats, ..Operand::new(ExprKind::Access(access), whole, depth) });
        Ok(())
    }
}

fn one_deeper(below: u16, limits: &Limits, span: Span) -> Result<u16> {
    limits.check_nesting(usize::from(below) + 1).map_err(|limit| Error::new(limit).at(span))?;
    Ok(below + 1)
}

/// Precedence climbing, with at least one operand to follow `first`. What binds tighter on the left stays in the same flat chain.
fn fold(
    first: Operand,
    operands: &mut Peekable<impl Iterator<Item = Operand>>,
    looser: u8,
    limits: &Limits,
) -> Result<Operand> {
    let mut rest = SmallVec::<[(Operator, Expr); 4]>::new();
    let (mut span, mut below) = (first.outer, first.depth);
    while let Some(mut right) = operands.next_if(|next| next.operator.precedence() > looser) {
        let operator = right.operator;
        if operands.peek().is_some_and(|next| next.operator.precedence() > operator.precedence()) {
            right = fold(right, operands, operator.precedence(), limits)?;
        }
        (span, below) = (span.to(right.outer), below.max(right.depth));
        rest.push((operator, right.expr));
    }
    Ok(Operand::new(
        ExprKind::Chain(Box::new(first.expr), rest.into_boxed_slice()),
        span,
        one_deeper(below, limits, span)?,
    ))
}
