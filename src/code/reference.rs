//! One reference, and the path that it spells.

use super::ast::{Expr, ExprKind, Step, StepKind};
use super::op::{Kind, Op, Ops};
use crate::source::Span;
use crate::value::{Path, PathStep, Value};

/// A name, with the steps that are read from it.
#[derive(Clone, Copy)]
pub(crate) struct Reference<'c> {
    pub code: Ops<'c>,
    /// The first is the name.
    pub steps: &'c [Op],
}

/// The number of dots in the first name of a relative reference, such as `..size`, and else 0.
#[inline]
pub(crate) fn levels_up(root: &str) -> usize {
    if root.bytes().all(|byte| byte == b'.') { root.len() } else { 0 }
}

/// Names as a reference spells them.
pub(crate) fn push_name(run: &mut String, name: &str) {
    run.extend([if levels_up(run) == run.len() { "" } else { "." }, name]);
}

impl<'c> Reference<'c> {
    pub fn levels_up(&self) -> usize {
        levels_up(self.root())
    }

    /// One of its paths, from the root of the document if it is relative to `key`.
    pub fn anchored(&self, path: Path, key: &Path) -> Path {
        anchored(path, self.levels_up(), key)
    }
    #[inline]
    pub fn root(&self) -> &'c str {
        self.steps.first().map_or("", |root| self.code.name(root))
    }

    /// The leading names that are joined by dots, and the steps after them.
    #[inline]
    pub fn split_run(&self) -> (&'c [Op], &'c [Op]) {
        self.steps.split_at(self.steps.iter().take_while(|step| step.is_in_run()).count())
    }

    pub fn names(&self) -> impl Iterator<Item = &'c str> + use<'c> {
        let code = self.code;
        self.split_run().0.iter().map(move |name| code.name(name))
    }

    fn dotted_steps(&self) -> impl Iterator<Item = &'c Op> + use<'c> {
        self.steps.iter().take_while(|step| step.is_dotted())
    }

    /// The parts of the dotted run, up to the first bracket.
    pub fn dotted_path(&self) -> Path {
        self.dotted_steps().filter_map(|step| self.code.literal_step(step)).collect()
    }

    pub fn dotted_span(&self) -> Span {
        self.dotted_steps().map(|step| step.span).reduce(Span::to).unwrap_or_default()
    }

    /// As much of the path as is written out, up to the first splat or computed index.
    pub fn literal_path(&self) -> Path {
        let steps = self.steps.iter().take_while(|step| !step.is_splat());
        steps.map_while(|step| self.code.literal_step(step)).collect()
    }
}

impl<'c> Ops<'c> {
    /// The step of a path that `step` stands for, unless it has to be computed.
    pub fn literal_step(&self, step: &Op) -> Option<PathStep> {
        match step.kind {
            Kind::Name { .. } => Some(self.name(step).into()),
            Kind::DottedIndex(key) | Kind::Constant(key) => step_for_key(self.constant(key)),
            Kind::Index { key, .. } => self.literal_step(self.first(key)),
            _ => step.is_splat().then_some(PathStep::Wildcard),
        }
    }

    pub(super) fn for_each_reference(&self, op: &'c Op, visit: &mut impl FnMut(Reference<'c>)) {
        let children = self.all(op.children());
        if let Kind::Reference(_) = op.kind {
            visit(Reference { code: *self, steps: children });
        }
        for child in children {
            if !matches!(child.kind, Kind::Name { .. } | Kind::Constant(_) | Kind::Verbatim) {
                self.for_each_reference(child, visit);
            }
        }
    }
}

impl Expr {
    /// If this is a reference, its leading names and the steps after them. Loop variables count.
    pub(crate) fn as_reference(&self) -> Option<(&str, &[Step])> {
        let (base, steps) = match &self.kind {
            ExprKind::Access(access) => (&access.base, access.steps.as_slice()),
            _ => (self, &[][..]),
        };
        if let ExprKind::Reference(run) = &base.kind { Some((run, steps)) } else { None }
    }
}

impl StepKind {
    /// The step of a path that this stands for, unless it has to be computed.
    pub(crate) fn literal(&self) -> Option<PathStep> {
        match self {
            Self::Attribute(name) => Some(name.clone().into()),
            Self::DottedIndex(index) => Some(PathStep::Index(*index)),
            Self::DottedSplat | Self::Splat => Some(PathStep::Wildcard),
            Self::Index(Expr { kind: ExprKind::Literal(key), .. }) => step_for_key(key),
            Self::Index(_) => None,
        }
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

/// `path` from the root, if its first name stands for `levels` steps up from `key`.
pub(crate) fn anchored(path: Path, levels: usize, key: &[PathStep]) -> Path {
    match key.len().checked_sub(levels).filter(|kept| *kept < key.len()) {
        Some(kept) => key.iter().take(kept).chain(path.iter().skip(1)).cloned().collect(),
        None => path,
    }
}
