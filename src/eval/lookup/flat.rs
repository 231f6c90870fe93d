//! The scope's flat keys, such as `aws_instance.web.*.id`, which have no place in its tree.

use std::borrow::Cow;

use crate::code::{Kind, Op, Reference};
use crate::eval::evaluator::{Evaluated, Evaluator, Rounds};

use crate::value::{Path, Value};

impl Evaluator<'_> {
    /// The longest flat key that the reference begins with, the steps after it, and whether they
    /// are still within reach of a `.*` in the key.
    pub(super) fn flat_key<'v>(
        &'v self,
        reference: Reference<'v>,
    ) -> Option<(&'v Value, &'v [Op], bool)> {
        let flat_keys = Some(self.scope.flat_keys()).filter(|keys| !keys.is_empty())?;
        let (mut path, (_, steps)) = (Path::from_iter(reference.names()), reference.split_run());
        let mut found = None;
        let (mut is_in_dotted_splat, mut is_in_full_splat) = (false, false);
        for (position, step) in steps.iter().enumerate().take(self.budget.limits.nesting.into()) {
            let Some(next) =
                self.ops.literal_step(step).filter(|_| step.is_dotted() || !is_in_dotted_splat)
            else {
                break;
            };
            path.push(next);
            is_in_dotted_splat |= matches!(step.kind, Kind::DottedSplat);
            is_in_full_splat |= matches!(step.kind, Kind::Splat);
            let rest = steps.get(position + 1..).unwrap_or_default();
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
        rest: &'v [Op],
        is_splat: bool,
        rounds: Rounds<'v>,
    ) -> Evaluated<'v> {
        let reach = rest.iter().take_while(|step| is_splat && step.is_dotted()).count();
        let (each, rest) = rest.split_at(reach);
        let value = if each.is_empty() {
            Cow::Borrowed(value)
        } else {
            Cow::Owned(self.splat(value, each, rounds)?)
        };
        self.steps(value, rest, rounds)
    }
}
