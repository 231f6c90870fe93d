//! Reading a reference in place, where only one value can answer it.

use std::borrow::Cow;

use crate::code::{Kind, Op, Reference, WrittenKey};
use crate::error::{Error, Result};
use crate::eval::access::steps_for;
use crate::eval::evaluator::{Evaluator, Rounds, Slot, round_at};
use crate::eval::resolver::Need;
use crate::value::Value;

/// A value on the way of a reference, and the steps that are left.
type Reached<'v> = (&'v Value, &'v [Op]);

impl Evaluator<'_> {
    /// The value of the reference `op`. With a `need`, the rest of that value may be left out.
    #[inline(never)]
    pub(in crate::eval) fn reference<'v>(
        &'v self,
        op: &'v Op,
        need: Option<&Need>,
        rounds: Rounds<'v>,
        out: &mut Slot<'v>,
    ) -> Result<()> {
        match self.reach(op, rounds) {
            Some((value, [])) if self.budget.take_steps(steps_for(op.span)).is_some() => {
                *out = Cow::Borrowed(value);
                Ok(())
            }
            Some(reached) => self.go_on(op, reached, rounds, out),
            None => self.look_up(op, need, rounds, out),
        }
    }

    /// Evaluates `op` quietly, unless it is a reference to something that is plainly not there.
    #[inline(always)]
    pub(in crate::eval) fn put_unless_missing<'v>(
        &'v self,
        op: &'v Op,
        rounds: Rounds<'v>,
        out: &mut Slot<'v>,
    ) -> Result<bool> {
        let is_reference = matches!(op.kind, Kind::Reference(_) | Kind::Variable { .. });
        let has_paid = || self.budget.take_steps(steps_for(op.span)).is_some();
        match if is_reference { self.reach(op, rounds) } else { None } {
            Some((value, [])) if has_paid() => *out = Cow::Borrowed(value),
            Some((value, [next, ..]))
                if self.is_missing(value, next) && !self.has_fallback(op) && has_paid() =>
            {
                return Ok(false);
            }
            _ => self.quietly(|| self.put(op, rounds, out))?,
        }
        Ok(true)
    }

    /// Whether another resolver is asked for a name that the scope lacks under this one's root.
    #[inline]
    fn has_fallback(&self, op: &Op) -> bool {
        matches!(op.kind, Kind::Reference(steps) if matches!(self.ops.written_key(self.ops.first(steps)), Some(WrittenKey::Name(b"env" | b"self", _))))
    }

    /// As far as written keys lead. `None` if it takes the list of resolvers to tell.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn reach<'v>(&'v self, op: &'v Op, rounds: Rounds<'v>) -> Option<Reached<'v>> {
        let (value, steps) = match op.kind {
            Kind::Variable { steps, up, is_key } => {
                let round = round_at(rounds, up)?;
                (if is_key { round.key } else { round.value }, self.ops.all(steps).get(1..)?)
            }
            Kind::Reference(steps) if self.reads_only_scope => {
                self.scope.descend(&self.ops, self.ops.all(steps))?
            }
            _ => self.start_among_others(op)?,
        };
        Some(self.members(value, steps))
    }

    #[inline(never)]
    fn start_among_others<'v>(&'v self, op: &'v Op) -> Option<Reached<'v>> {
        let steps = self.ops.all(op.children());
        let root = Reference { code: self.ops, steps }.root();
        if let Some(value) = self.locals.and_then(|locals| locals.find(root)) {
            return Some((value, &steps[1..]));
        }
        if let Some(variables) = self.only_variables {
            return Some((variables.get(root)?, &steps[1..]));
        }
        let (value, rest) =
            self.scope.descend(&self.ops, steps).filter(|_| self.module.is_none())?;
        if self.scope.is_all_in_tree() && !self.document.is_some_and(|it| it.has_root(root)) {
            return Some((value, rest));
        }
        // The scope comes first, but others may add to a map, and a flat key may stand for an index.
        let (value, rest) = self.members(value, rest);
        let is_final =
            rest.is_empty() && steps.last()?.is_in_run() && value.exposed().as_mapping().is_none();
        is_final.then_some((value, rest))
    }

    #[inline(never)]
    fn go_on<'v>(
        &'v self,
        op: &'v Op,
        (value, rest): Reached<'v>,
        rounds: Rounds<'v>,
        out: &mut Slot<'v>,
    ) -> Result<()> {
        let Some(next) = rest.first().filter(|next| next.is_in_run()) else {
            *out = Cow::Borrowed(value);
            let outcome = self
                .budget
                .spend_steps(steps_for(op.span))
                .and_then(|()| self.take_steps(rest, rounds, out));
            return outcome.map_err(|error| error.at(op.span));
        };
        if self.is_quiet.get() && self.is_missing(value, next) && !self.has_fallback(op) {
            return self.budget.spend_steps(steps_for(op.span)).and(Err(Error::unworded()));
        }
        self.look_up(op, None, rounds, out)
    }

    #[inline(never)]
    fn look_up<'v>(
        &'v self,
        op: &'v Op,
        need: Option<&Need>,
        rounds: Rounds<'v>,
        out: &mut Slot<'v>,
    ) -> Result<()> {
        self.budget.spend_steps(steps_for(op.span)).map_err(|limit| limit.at(op.span))?;
        *out = self.follow(op, need, rounds).map_err(|error| error.at(op.span))?;
        Ok(())
    }
}
