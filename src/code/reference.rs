//! One reference, and the path that it spells.

use crate::source::Span;
use crate::syntax::ast::{Expr, ExprKind, Step, StepKind, names_in};
use crate::value::{Path, PathStep, Value};

/// A reference to something outside the expression, with the steps that are read from it.
#[derive(Clone, Copy)]
pub(crate) struct Reference<'a> {
    /// The leading names, joined by dots.
    pub run: &'a str,
    pub run_span: Span,
    pub steps: &'a [Step],
}

impl<'a> Reference<'a> {
    /// The reference that `expr` is, if it is one. Loop variables count.
    #[inline]
    pub fn of(expr: &'a Expr) -> Option<Self> {
        let (base, steps) = match &expr.kind {
            ExprKind::Access(access) => (&access.base, access.steps.as_slice()),
            _ => (expr, &[][..]),
        };
        let ExprKind::Reference(run) = &base.kind else { return None };
        Some(Self { run, run_span: base.span, steps })
    }

    #[inline]
    pub fn root(&self) -> &'a str {
        self.names().next().unwrap_or_default()
    }

    fn names(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        names_in(self.run, 0).map(|(name, _)| name)
    }

    fn dotted_steps(&self) -> impl Iterator<Item = &'a Step> + use<'a> {
        self.steps.iter().take_while(|step| step.kind.is_dotted())
    }

    /// The parts of the dotted run, up to the first bracket.
    pub fn dotted_path(&self) -> Path {
        self.names()
            .map(PathStep::from)
            .chain(self.dotted_steps().filter_map(|step| literal_step(&step.kind)))
            .collect()
    }

    pub fn dotted_span(&self) -> Span {
        self.run_span.to(self.dotted_steps().last().map_or(self.run_span, |step| step.span))
    }

    /// As much of the path as is written out, up to the first splat or computed index.
    pub fn literal_path(&self) -> Path {
        let steps = self
            .steps
            .iter()
            .map_while(|step| literal_step(&step.kind).filter(|step| *step != PathStep::Wildcard));
        self.names().map(PathStep::from).chain(steps).collect()
    }
}

/// The step of a path that `step` stands for, unless it has to be computed.
pub(crate) fn literal_step(step: &StepKind) -> Option<PathStep> {
    match step {
        StepKind::Attribute(name) => Some(name.clone().into()),
        StepKind::DottedIndex(index) => Some(PathStep::Index(*index)),
        StepKind::DottedSplat | StepKind::Splat => Some(PathStep::Wildcard),
        StepKind::Index(Expr { kind: ExprKind::Literal(key), .. }) => step_for_key(key),
        StepKind::Index(_) => None,
    }
}

/// The step that indexing with a known, unmarked `key` takes.
pub(crate) fn step_for_key(key: &Value) -> Option<PathStep> {
    match key {
        Value::String(key) => Some(key.clone().into()),
        // As the key of a map, `010` is not `10`.
        Value::Number(index) if index.spelling().is_none() => {
            Some(PathStep::Index(index.to_i64()?.try_into().ok()?))
        }
        _ => None,
    }
}
