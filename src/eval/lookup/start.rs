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

/// The same with only the number of the steps, so that it fits two registers.
type Guessed<'v> = (Option<&'v Value>, usize);

/// In place of that number: no step is left, and all are paid for.
const DONE: usize = usize::MAX;

impl Evaluator<'_> {
    /// Evaluates the reference `op`. With a `need`, the rest of its value may be left out.
    #[inline(always)]
    pub(in crate::eval) fn reference<'v>(
        &'v self,
        op: &'v Op,
        need: Option<&Need>,
        rounds: Rounds<'v>,
        out: &mut Slot<'v>,
    ) -> Result<()> {
        match self.guess(op, rounds) {
            (Some(value), DONE) => {
                *out = Cow::Borrowed(value);
                Ok(())
            }
            guessed => self.go_on(op, guessed, need, rounds, out),
        }
    }

    /// Follows `op` for as long as each key is where it last was. It calls nothing, which makes it
    /// several times quicker to enter and leave.
    #[inline(never)]
    fn guess<'v>(&'v self, op: &'v Op, rounds: Rounds<'v>) -> Guessed<'v> {
        let start = match op.kind {
            Kind::Variable { steps, up, is_key } if let Some(round) = round_at(rounds, up) => self
                .ops
                .all(steps)
                .get(1..)
                .map(|steps| (if is_key { round.key } else { round.value }, steps)),
            Kind::Reference(steps) if self.reads_only_scope => {
                self.scope.descend::<false>(&self.ops, self.ops.all(steps))
            }
            _ => None,
        };
        let Some((value, steps)) = start else { return (None, 0) };
        match self.members::<false>(value, steps) {
            (value, []) if self.budget.take_steps(steps_for(op.span)).is_some() => {
                (Some(value), DONE)
            }
            (value, rest) => (Some(value), rest.len()),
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
        let (Kind::Reference(_) | Kind::Variable { .. }) = op.kind else {
            return self.quietly(|| self.put(op, rounds, out)).map(|()| true);
        };
        let reached = match self.guess(op, rounds) {
            (Some(value), DONE) => {
                *out = Cow::Borrowed(value);
                return Ok(true);
            }
            guessed => self.reach(op, guessed),
        };
        match reached {
            Some((value, [next, ..])) if self.is_missing(value, next) && !self.has_fallback(op) => {
                self.budget.spend_steps(steps_for(op.span)).map(|()| false)
            }
            _ => self.quietly(|| self.finish(op, reached, None, rounds, out)).map(|()| true),
        }
    }

    /// Whether another resolver is asked for a name that the scope lacks under this one's root.
    #[inline]
    fn has_fallback(&self, op: &Op) -> bool {
        matches!(op.kind, Kind::Reference(steps) if matches!(self.ops.written_key(self.ops.first(steps)), Some(WrittenKey::Name(b"env" | b"self", _))))
    }

    /// As far as written keys lead. `None` if it takes the list of resolvers to tell.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn reach<'v>(&'v self, op: &'v Op, (value, left): Guessed<'v>) -> Option<Reached<'v>> {
        let steps = self.ops.all(op.children());
        let (value, rest) = match value {
            Some(value) => (value, &steps[steps.len() - left..]),
            None if self.reads_only_scope => self.scope.descend::<true>(&self.ops, steps)?,
            None => self.start_among_others(steps)?,
        };
        Some(self.members::<true>(value, rest))
    }

    #[inline(never)]
    fn start_among_others<'v>(&'v self, steps: &'v [Op]) -> Option<Reached<'v>> {
        let root = Reference { code: self.ops, steps }.root();
        if let Some(value) = self.locals.and_then(|locals| locals.find(root)) {
            return Some((value, &steps[1..]));
        }
        if let Some(variables) = self.only_variables {
            return Some((variables.get(root)?, &steps[1..]));
        }
        let (value, rest) =
            self.scope.descend::<true>(&self.ops, steps).filter(|_| self.module.is_none())?;
        if self.scope.is_all_in_tree() && !self.document.is_some_and(|it| it.has_root(root)) {
            return Some((value, rest));
        }
        // The scope comes first, but others may add to a map, and a flat key may stand for an index.
        let (value, rest) = self.members::<true>(value, rest);
        let is_final =
            rest.is_empty() && steps.last()?.is_in_run() && value.exposed().as_mapping().is_none();
        is_final.then_some((value, rest))
    }

    #[inline(never)]
    fn go_on<'v>(
        &'v self,
        op: &'v Op,
        guessed: Guessed<'v>,
        need: Option<&Need>,
        rounds: Rounds<'v>,
        out: &mut Slot<'v>,
    ) -> Result<()> {
        let outcome = self.finish(op, self.reach(op, guessed), need, rounds, out);
        match self.findings {
            None => outcome,
            Some(findings) => self.check_reference(findings, op, outcome, out),
        }
    }

    #[inline]
    fn finish<'v>(
        &'v self,
        op: &'v Op,
        reached: Option<Reached<'v>>,
        need: Option<&Need>,
        rounds: Rounds<'v>,
        out: &mut Slot<'v>,
    ) -> Result<()> {
        let outcome = match reached {
            _ if let Err(limit) = self.budget.spend_steps(steps_for(op.span)) => Err(limit),
            // A name that the first run lacks is undefined, and the resolvers word that.
            Some((value, rest)) if !rest.first().is_some_and(Op::is_in_run) => {
                *out = Cow::Borrowed(value);
                if rest.is_empty() { Ok(()) } else { self.take_steps(rest, rounds, out) }
            }
            Some((value, [next, ..]))
                if self.is_quiet.get()
                    && self.is_missing(value, next)
                    && !self.has_fallback(op) =>
            {
                Err(Error::unworded())
            }
            _ => self.follow(op, need, rounds).map(|value| *out = value),
        };
        outcome.map_err(|error| error.at(op.span))
    }
}
