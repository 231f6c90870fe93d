//! The walk over an expression, and what it knows of each part.

use std::cell::Cell;

use super::stage::{Stage, is_settled};
use crate::code::Code;

use crate::code::ast::{Expr, ExprKind, StepKind, UnaryOperator};
use crate::error::{Error, Propagation, Result};
use crate::eval::{Evaluator, Locals};
use crate::value::{Path, Text, Value};

/// Folding a node takes about as long as this many steps of evaluation.
pub(super) const FOLD_STEPS: u64 = 8;
/// The memory of one node of code and of its outcome, beside its names.
pub(super) const CODE_BYTES: u64 = 128;

/// What can be said of an expression at this stage.
#[derive(Clone)]
pub(super) enum Outcome {
    /// It may hold unknowns.
    Value(Value),
    /// It fails in a way that `try` catches.
    Fails,
    /// It depends on the variable of a loop that stays a loop, or may or may not fail. That is no
    /// unknown, whose errors and types the evaluator may disregard, so nothing around it is
    /// evaluated.
    Varies,
}

/// An expression, evaluated as far as it can be. It is boxed to keep the frames of the walk small.
pub(super) struct Partial(pub Box<Parts>);

pub(super) struct Parts {
    pub outcome: Outcome,
    /// What is left to evaluate. A settled value has none, since most are folded further.
    pub code: Option<Expr>,
    /// Where the value can be read at the later stage, if the expression was a reference.
    pub path: Option<Path>,
    /// For a large settled value, the key of the document that has it. Code refers to that key,
    /// since many others may read it too.
    pub key: Option<Path>,
}

impl Outcome {
    pub fn value(&self) -> Option<&Value> {
        if let Self::Value(value) = self { Some(value) } else { None }
    }

    pub fn settled(&self) -> Option<&Value> {
        self.value().filter(|value| is_settled(value))
    }

    /// An expression that the evaluator treats as it would the real one.
    pub fn stand_in(&self) -> Expr {
        match self {
            Self::Value(value) => Expr::literal(value.clone()),
            Self::Fails => {
                Expr::new(ExprKind::Unary(UnaryOperator::Not, Box::new(Expr::literal(Value::NULL))))
            }
            Self::Varies => Expr::literal(Value::unknown()),
        }
    }
}

impl Partial {
    pub fn known(value: Value) -> Self {
        Self(Box::new(Parts { outcome: Outcome::Value(value), code: None, path: None, key: None }))
    }

    pub fn left(outcome: Outcome, code: Expr) -> Self {
        Self(Box::new(Parts { outcome, code: Some(code), path: None, key: None }))
    }

    pub fn outcome(&self) -> &Outcome {
        &self.0.outcome
    }

    pub fn settled(&self) -> Option<&Value> {
        self.outcome().settled()
    }

    pub fn fails(&self) -> bool {
        matches!(self.outcome(), Outcome::Fails)
    }

    pub fn varies(&self) -> bool {
        matches!(self.outcome(), Outcome::Varies)
    }
}

/// The loop variables in reach: their values for the evaluator, and how to write them.
#[derive(Clone, Copy, Default)]
pub(super) struct Loops<'l> {
    pub locals: Locals<'l>,
    pub variables: Option<&'l LoopVariable<'l>>,
}

pub(super) struct LoopVariable<'l> {
    pub name: &'l str,
    pub binding: Binding,
    pub outer: Option<&'l LoopVariable<'l>>,
}

pub(super) enum Binding {
    /// The loop is unrolled. An element that is not settled can be read at this path.
    Element(Option<Path>),
    /// The loop stays, and calls its variable this.
    Kept(Text),
}

impl<'l> Loops<'l> {
    pub fn each(self) -> impl Iterator<Item = &'l LoopVariable<'l>> {
        std::iter::successors(self.variables, |variable| variable.outer)
    }

    pub fn binding(self, name: &str) -> Option<&'l Binding> {
        self.each().find(|variable| variable.name == name).map(|variable| &variable.binding)
    }
}

/// Partially evaluates the template of one slot.
pub(super) struct PartialEvaluator<'f, 'a> {
    pub stage: &'f Stage<'f, 'a>,
    pub slot: u32,
    pub evaluator: Evaluator<'f>,
    /// For the body of a loop that stays, where `uuid()` must give each element its own.
    pub deferring: Evaluator<'f>,
    pub is_in_kept_loop: Cell<bool>,
    /// An evaluator that does not see the document.
    pub scope_only: Evaluator<'f>,
    /// The first names of the template's references.
    pub roots: foldhash::HashSet<&'a str>,
}

impl PartialEvaluator<'_, '_> {
    pub fn fold(&self, expr: &Expr, loops: Loops<'_>) -> Result<Partial> {
        self.pay_for(expr)?;
        match &expr.kind {
            ExprKind::Literal(value) => Ok(Partial::known(value.clone())),
            ExprKind::Reference(_) | ExprKind::Access(_) => self.access(expr, loops),
            ExprKind::Unary(operator, operand) => self.unary(*operator, operand, loops),
            ExprKind::Chain(first, rest) => self.chain(first, rest, loops),
            ExprKind::Conditional(parts) => self.conditional(parts, loops),
            ExprKind::Call(call) => self.call(call, loops),
            ExprKind::Tuple(items) => self.tuple(self.fold_all(items.iter(), loops)?),
            ExprKind::Object(items) => self.object(items, loops),
            ExprKind::For(for_) => self.for_loop(expr, for_, loops),
            ExprKind::Template(parts) => self.template(self.fold_all(parts.iter(), loops)?),
        }
    }

    /// An unrolled loop may write the names in `expr` again for each element.
    #[inline(never)]
    pub fn pay_for(&self, expr: &Expr) -> Result<()> {
        let attribute =
            |kind: &StepKind| if let StepKind::Attribute(name) = kind { name.len() } else { 1 };
        let run =
            |expr: &Expr| if let ExprKind::Reference(run) = &expr.kind { run.len() } else { 0 };
        let name_bytes = match &expr.kind {
            ExprKind::Access(access) => {
                run(&access.base)
                    + access.steps.iter().map(|step| attribute(&step.kind)).sum::<usize>()
            }
            ExprKind::Call(call) => call.name.len(),
            ExprKind::Object(items) => items.iter().map(|item| run(&item.key)).sum(),
            ExprKind::For(for_) => {
                for_.value_name.len() + for_.key_name.as_deref().map_or(0, str::len)
            }
            _ => run(expr),
        };
        self.stage.session.budget.spend_steps(FOLD_STEPS)?;
        self.stage.session.budget.spend_bytes(name_bytes as u64)
    }

    pub fn fold_all<'e>(
        &self,
        exprs: impl Iterator<Item = &'e Expr>,
        loops: Loops<'_>,
    ) -> Result<Vec<Partial>> {
        let mut parts = Vec::new();
        for expr in exprs {
            parts.push(self.fold(expr, loops)?);
        }
        Ok(parts)
    }

    /// A failure that `try` lets through, such as a file that may not be read, could be none at
    /// the later stage.
    pub fn evaluate(&self, expr: &Expr, loops: Loops<'_>) -> Result<Outcome> {
        let evaluator = if self.is_in_kept_loop.get() { &self.deferring } else { &self.evaluator };
        Ok(
            match evaluator.for_code(&Code::of(expr)).with_locals(loops.locals).run_as_attempt()? {
                Ok(value) => Outcome::Value(value),
                Err(error) if error.waits_for().is_some() => Outcome::Varies,
                Err(error) if error.propagation() == Propagation::Ordinary => Outcome::Fails,
                Err(_) => Outcome::Value(Value::unknown()),
            },
        )
    }

    /// Whether `expr`, which the result does not need, has no say in it at all.
    pub fn is_blocked(&self, expr: &Expr, loops: Loops<'_>) -> Result<bool> {
        self.evaluator.for_code(&Code::of(expr)).with_locals(loops.locals).is_blocked_if_untaken()
    }

    /// The outcome of the node that `build` makes of its children.
    pub fn outcome_of<'o>(
        &self,
        children: impl Iterator<Item = &'o Outcome> + Clone,
        build: impl Fn(Vec<Expr>) -> Result<Expr>,
    ) -> Result<Outcome> {
        if children.clone().any(|child| matches!(child, Outcome::Varies)) {
            return Ok(Outcome::Varies);
        }
        self.evaluate(&build(children.map(Outcome::stand_in).collect())?, Loops::default())
    }

    /// The value of the node that `build` makes of `parts`, or else that node made of their code.
    #[inline(never)]
    pub fn combine(
        &self,
        parts: Vec<Partial>,
        build: impl Fn(Vec<Expr>) -> Result<Expr>,
    ) -> Result<Partial> {
        let outcome = self.outcome_of(parts.iter().map(Partial::outcome), &build)?;
        self.or_code(outcome, || build(self.codes(parts)?))
    }

    pub fn or_code(
        &self,
        outcome: Outcome,
        code: impl FnOnce() -> Result<Expr>,
    ) -> Result<Partial> {
        match outcome.settled() {
            Some(value) => Ok(Partial::known(value.clone())),
            None => Ok(Partial::left(outcome, code()?)),
        }
    }

    pub fn code(&self, partial: Partial) -> Result<Expr> {
        self.stage.session.budget.spend_bytes(CODE_BYTES)?;
        let Parts { outcome, code, key, .. } = *partial.0;
        match (code, outcome) {
            (Some(code), _) => Ok(code),
            (None, _) if let Some(key) = key => {
                self.stage.note_read(&key, self.slot).map(|()| Expr::reference_to(&key))
            }
            (None, Outcome::Value(value)) => self.stage.quote(&value),
            (None, _) => Err(Error::internal("an expression has neither code nor a value")),
        }
    }

    pub fn codes(&self, parts: Vec<Partial>) -> Result<Vec<Expr>> {
        parts.into_iter().map(|part| self.code(part)).collect()
    }
}

/// Hands out the children that a node is built from.
pub(super) fn in_turn(children: Vec<Expr>) -> impl FnMut() -> Result<Expr> {
    let mut children = children.into_iter();
    move || children.next().ok_or_else(|| Error::internal("an expression has too few parts"))
}
