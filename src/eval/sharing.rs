//! Evaluating once what is the same in every round of a loop.

use std::borrow::Cow;

use super::effects::Purpose;
use super::evaluator::{Evaluated, Evaluator, Rounds, SharedPart, round_at};
use crate::code::Op;

impl Evaluator<'_> {
    /// A part that fails, or that calls a function whose result may vary, runs again each time.
    #[inline(never)]
    pub(super) fn shared<'v>(
        &'v self,
        part: &'v Op,
        slot: u32,
        up: u16,
        rounds: Rounds<'v>,
    ) -> Evaluated<'v> {
        let effects = &self.budget.effects;
        let cell = round_at(rounds, up).and_then(|round| round.shared.get(slot as usize));
        let Some(SharedPart(cell)) = cell else { return self.eval(part, rounds) };
        match cell.get() {
            Some((value, false)) => Ok(Cow::Borrowed(value)),
            Some((value, true)) if effects.purpose() == Purpose::Needed => {
                effects.permit().map(|()| Cow::Borrowed(value))
            }
            // Code that may have no effect must fare as it would without sharing.
            Some(_) => self.eval(part, rounds),
            None => {
                let before = effects.counts();
                let (value, after) = (self.eval(part, rounds)?, effects.counts());
                if after.varying_calls != before.varying_calls {
                    return Ok(value);
                }
                let (value, _) =
                    cell.get_or_init(|| (value.into_owned(), after.permits != before.permits));
                Ok(Cow::Borrowed(value))
            }
        }
    }
}
