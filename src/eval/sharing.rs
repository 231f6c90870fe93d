//! Evaluating once what is the same in every round of a loop.

use std::borrow::Cow;

use super::effects::Purpose;
use super::evaluator::{Evaluator, Rounds, SharedPart, Slot, round_at};
use crate::code::Op;
use crate::error::Result;

impl Evaluator<'_> {
    /// A part that fails, or that calls a function whose result may vary, runs again each time.
    #[inline(never)]
    pub(super) fn shared<'v>(
        &'v self,
        part: &'v Op,
        slot: u32,
        up: u16,
        rounds: Rounds<'v>,
        out: &mut Slot<'v>,
    ) -> Result<()> {
        let effects = &self.budget.effects;
        let cell = round_at(rounds, up).and_then(|round| round.shared.get(slot as usize));
        let Some(SharedPart(cell)) = cell else { return self.put(part, rounds, out) };
        let value = match cell.get() {
            Some((value, false)) => value,
            Some((value, true)) if effects.purpose() == Purpose::Needed => {
                effects.permit().map(|()| value)?
            }
            // Code that may have no effect must fare as it would without sharing.
            Some(_) => return self.put(part, rounds, out),
            None => {
                let before = effects.counts();
                self.put(part, rounds, out)?;
                let after = effects.counts();
                if after.varying_calls != before.varying_calls {
                    return Ok(());
                }
                &cell.get_or_init(|| (out.as_ref().clone(), after.permits != before.permits)).0
            }
        };
        *out = Cow::Borrowed(value);
        Ok(())
    }
}
