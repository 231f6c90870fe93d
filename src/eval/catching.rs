//! `try` and `can`.

use std::borrow::Cow;

use super::evaluator::{Evaluated, Evaluator, Rounds};
use super::function::{Body, Function};
use crate::code::Op;
use crate::error::Propagation;
use crate::value::{Type, Value};

impl Evaluator<'_> {
    /// Only the error of the last argument of `try` is ever shown, so the others need no words.
    #[inline(never)]
    pub(super) fn first_of<'v>(
        &'v self,
        function: &Function,
        arguments: &'v [Op],
        rounds: Rounds<'v>,
    ) -> Evaluated<'v> {
        let quiet_count = arguments.len() - usize::from(matches!(function.body, Body::Try));
        let outcomes =
            arguments.iter().enumerate().filter_map(|(position, argument)| {
                match position < quiet_count {
                    true => self.quietly(|| self.unless_missing(argument, rounds)),
                    false => Some(self.eval(argument, rounds)),
                }
            });
        self.first_success(function, outcomes)
    }

    /// A success that holds an unknown may still turn into a failure, and a
    /// failure that waits for one into a success.
    #[inline]
    pub(super) fn first_success<'v>(
        &self,
        function: &Function,
        outcomes: impl Iterator<Item = Evaluated<'v>>,
    ) -> Evaluated<'v> {
        let is_can = matches!(function.body, Body::Can);
        let (mut last_failure, mut has_success) = (None, false);
        let mut undecided: Vec<Value> = Vec::new();
        for outcome in outcomes {
            has_success |= outcome.is_ok();
            match outcome {
                Ok(value) if !value.is_wholly_known() => undecided.push(value.into_owned()),
                Ok(value) if undecided.is_empty() => {
                    return Ok(if is_can { Cow::Owned(true.into()) } else { value });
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
        let result = match last_failure {
            Some(error) if !is_can && !has_success => Err(error
                .with_note("no argument of try() succeeds; this is the last", None)
                .waiting_for(&undecided)),
            _ if undecided.is_empty() => Ok(false.into()),
            _ if is_can => {
                undecided.iter().try_for_each(|value| self.budget.spend_walk(value))?;
                self.budget.admit_unknown(Value::unknown_from(Type::Bool, &undecided).not_null())
            }
            _ => self.unknown_from(Type::Dynamic, &undecided),
        };
        result.map(Cow::Owned)
    }
}
