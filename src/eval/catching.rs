//! `try` and `can`.

use std::borrow::Cow;

use super::evaluator::{EMPTY, Evaluated, Evaluator, Rounds, Slot, flag};
use super::function::{Body, Function};
use crate::code::Op;
use crate::error::{Propagation, Result};
use crate::value::{Type, Value};

impl Evaluator<'_> {
    /// Takes arguments while they plainly fail or plainly succeed. Only the error of the last
    /// argument of `try` is ever shown, so the others need no words.
    #[inline(never)]
    pub(super) fn first_of<'v>(
        &'v self,
        function: &Function,
        arguments: &'v [Op],
        rounds: Rounds<'v>,
        out: &mut Slot<'v>,
    ) -> Result<()> {
        let is_can = matches!(function.body, Body::Can);
        for (position, argument) in arguments.iter().enumerate() {
            let rest = &arguments[position + 1..];
            match self.put_argument(argument, is_can || !rest.is_empty(), rounds, out) {
                Ok(false) => {}
                Ok(true) if out.is_wholly_known() && !is_can => return Ok(()),
                Ok(true) if out.is_wholly_known() => {
                    *out = flag(true);
                    return Ok(());
                }
                outcome => return self.first_from(function, outcome, rest, rounds, out),
            }
        }
        *out = flag(false);
        Ok(())
    }

    /// Tells whether the argument has a value.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn put_argument<'v>(
        &'v self,
        op: &'v Op,
        is_quiet: bool,
        rounds: Rounds<'v>,
        out: &mut Slot<'v>,
    ) -> Result<bool> {
        if is_quiet {
            self.put_unless_missing(op, rounds, out)
        } else {
            self.put(op, rounds, out).map(|()| true)
        }
    }

    /// Goes on after an argument with this `outcome`, whose value is in `out`.
    #[inline(never)]
    fn first_from<'v>(
        &'v self,
        function: &Function,
        outcome: Result<bool>,
        rest: &'v [Op],
        rounds: Rounds<'v>,
        out: &mut Slot<'v>,
    ) -> Result<()> {
        let later = rest.iter().enumerate().filter_map(|(position, argument)| {
            let mut value = EMPTY;
            let outcome =
                self.put_argument(argument, position + 1 < rest.len(), rounds, &mut value);
            outcome.map(|has_value| has_value.then_some(value)).transpose()
        });
        let first = outcome.map(|_| std::mem::replace(out, EMPTY));
        *out = Cow::Owned(self.first_success(function, [first].into_iter().chain(later))?);
        Ok(())
    }

    /// A success that holds an unknown may still turn into a failure, and a
    /// failure that waits for one into a success.
    pub(super) fn first_success<'v>(
        &self,
        function: &Function,
        outcomes: impl Iterator<Item = Evaluated<'v>>,
    ) -> Result<Value> {
        let is_can = matches!(function.body, Body::Can);
        let (mut last_failure, mut has_success) = (None, false);
        let mut undecided: Vec<Value> = Vec::new();
        for outcome in outcomes {
            has_success |= outcome.is_ok();
            match outcome {
                Ok(value) if !value.is_wholly_known() => undecided.push(value.into_owned()),
                Ok(value) if undecided.is_empty() => {
                    return Ok(if is_can { true.into() } else { value.into_owned() });
                }
                Ok(value) => {
                    undecided.push(value.into_owned());
                    break;
                }
                Err(error) if error.propagation() >= Propagation::Fatal => return Err(error),
                Err(error) if error.propagation() > Propagation::Ordinary && !has_success => {
                    return Err(error);
                }
                Err(error) => {
                    undecided.extend(error.waits_for().cloned());
                    last_failure = Some(error);
                }
            }
        }
        match last_failure {
            Some(error) if !is_can && !has_success => Err(error
                .with_note("no argument of try() succeeds; this is the last", None)
                .waiting_for(&undecided)),
            _ if undecided.is_empty() => Ok(false.into()),
            _ if is_can => {
                undecided.iter().try_for_each(|value| self.budget.spend_walk(value))?;
                self.budget.admit_unknown(Value::unknown_from(Type::Bool, &undecided).not_null())
            }
            _ => self.unknown_from(Type::Dynamic, &undecided),
        }
    }
}
