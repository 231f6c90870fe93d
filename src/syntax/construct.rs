//! Making expressions that were never parsed.

use crate::code::ast::{Access, Expr, ExprKind, Step, StepKind};
use crate::source::Span;
use crate::value::{PathStep, Value, is_identifier};

impl Expr {
    /// An expression that stands in no text.
    pub(crate) fn new(kind: ExprKind) -> Self {
        Self { kind, span: Span::default() }
    }

    /// Any value evaluates, but only an untyped null, a bool, a string and a decimal from zero up
    /// print as code.
    pub(crate) fn literal(value: impl Into<Value>) -> Self {
        Self::new(ExprKind::Literal(value.into()))
    }

    /// The reference that reads `path`. A first key that is no name is read from `self`.
    pub(crate) fn reference_to(path: &[PathStep]) -> Self {
        if let Some((PathStep::Key(dots), rest)) = path.split_first()
            && crate::code::levels_up(dots) > 0
            && !rest.is_empty()
        {
            return Self::new(ExprKind::Reference(dots.clone())).with_path(rest);
        }
        let mut names: Vec<&str> = path.iter().map_while(name_of).collect();
        let rest = path.get(names.len()..).unwrap_or_default();
        if matches!(names.first(), None | Some(&("true" | "false" | "null"))) {
            names.insert(0, "self");
        }
        Self::new(ExprKind::Reference(names.join(".").into())).with_path(rest)
    }

    /// What `path` reads from this expression.
    pub(crate) fn with_path(self, path: &[PathStep]) -> Self {
        self.with_steps(path.iter().map(|step| match (name_of(step), step) {
            (Some(name), _) => StepKind::Attribute(name.into()),
            (_, PathStep::Key(key)) => StepKind::Index(Self::literal(key.clone())),
            (_, PathStep::Index(index)) => StepKind::Index(Self::literal(*index)),
            (_, PathStep::Wildcard | PathStep::Sensitive) => StepKind::Splat,
        }))
    }

    /// What `steps` read from this expression, without parentheses where they change nothing.
    pub(crate) fn with_steps(mut self, steps: impl IntoIterator<Item = StepKind>) -> Self {
        let mut steps = steps.into_iter().peekable();
        if let ExprKind::Reference(run) = &mut self.kind {
            let mut names = run.to_string();
            while let Some(StepKind::Attribute(name)) =
                steps.next_if(|step| matches!(step, StepKind::Attribute(_)))
            {
                crate::code::push_name(&mut names, &name);
            }
            *run = names.into();
        }
        let steps: Vec<Step> = steps.map(|kind| Step { kind, span: Span::default() }).collect();
        let is_splat = |step: &Step| matches!(step.kind, StepKind::Splat | StepKind::DottedSplat);
        match &mut self.kind {
            _ if steps.is_empty() => {}
            ExprKind::Access(access) if !access.steps.iter().any(is_splat) => {
                access.steps.extend(steps)
            }
            _ => return Self::new(ExprKind::Access(Box::new(Access { base: self, steps }))),
        }
        self
    }
}

fn name_of(step: &PathStep) -> Option<&str> {
    if let PathStep::Key(key) = step { is_identifier(key).then_some(key) } else { None }
}
