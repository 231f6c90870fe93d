//! The scope's flat keys, such as `aws_instance.web.*.id`, which have no place in its tree.

use std::borrow::Cow;

use crate::code::{Reference, literal_step};
use crate::eval::evaluator::{Evaluated, Evaluator, Locals};
use crate::syntax::ast::{Step, StepKind, names_in};
use crate::value::{Path, Value};

impl Evaluator<'_> {
    /// The longest flat key that the reference begins with, the steps after it, and whether they
    /// are still within reach of a `.*` in the key.
    pub(super) fn flat_key<'v>(
        &'v self,
        reference: Reference<'v>,
    ) -> Option<(&'v Value, &'v [Step], bool)> {
        let flat_keys = Some(self.scope.flat_keys()).filter(|keys| !keys.is_empty())?;
        let mut path: Path = names_in(reference.run, 0).map(|(name, _)| name).collect();
        let mut found = None;
        let (mut is_in_dotted_splat, mut is_in_full_splat) = (false, false);
        for (position, step) in
            reference.steps.iter().enumerate().take(self.budget.limits.nesting.into())
        {
            let Some(next) =
                literal_step(&step.kind).filter(|_| step.kind.is_dotted() || !is_in_dotted_splat)
            else {
                break;
            };
            path.push(next);
            is_in_dotted_splat |= step.kind == StepKind::DottedSplat;
            is_in_full_splat |= step.kind == StepKind::Splat;
            let rest = reference.steps.get(position + 1..).unwrap_or_default();
            if let Some(value) =
                flat_keys.get(&path).filter(|_| !is_in_full_splat || rest.is_empty())
            {
                found = Some((value, rest, is_in_dotted_splat));
            }
        }
        found
    }

    pub(super) fn after_flat_key<'v>(
        &'v self,
        value: &'v Value,
        rest: &'v [Step],
        is_splat: bool,
        locals: Locals<'v>,
    ) -> Evaluated<'v> {
        let reach = rest.iter().take_while(|step| is_splat && step.kind.is_dotted()).count();
        let (each, rest) = rest.split_at(reach);
        let value = if each.is_empty() {
            Cow::Borrowed(value)
        } else {
            Cow::Owned(self.splat(value, each, locals)?)
        };
        self.steps(value, rest, locals)
    }
}
