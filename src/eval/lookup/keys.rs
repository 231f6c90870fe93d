//! The start of a reference as a path.

use std::borrow::Cow;

use crate::code::{Kind, Op, Ops, Reference, step_for_key};
use crate::error::Result;
use crate::eval::evaluator::{Evaluator, Rounds};
use crate::eval::resolver::Need;
use crate::source::Span;

use crate::value::{Path, PathStep, Value};

/// The start of a reference, with its indexes evaluated.
#[derive(Default)]
pub(super) struct Keys<'v> {
    pub path: Path,
    pub spans: Vec<Span>,
    /// For each step, the key if it was written in brackets.
    pub indexes: Vec<Option<Cow<'v, Value>>>,
    /// A last index that is no step of a path, being unknown, sensitive or invalid.
    pub odd_index: Option<(Cow<'v, Value>, Span)>,
    /// The steps from the first splat or after the odd index.
    pub rest: &'v [Op],
}

impl<'v> Keys<'v> {
    fn push(&mut self, step: PathStep, span: Span, index: Option<Cow<'v, Value>>) {
        self.path.push(step);
        self.spans.push(span);
        self.indexes.push(index);
    }

    pub fn span(&self) -> Span {
        let (first, last) = (self.spans.first(), self.spans.last());
        first.zip(last).map(|(first, last)| first.to(*last)).unwrap_or_default()
    }

    /// What is read from the value at the path, if `result` is what is read from the reference.
    pub fn needs(&self, code: Ops<'v>, result: Option<&Need>, is_checking: bool) -> Vec<Need> {
        let odd = self.odd_index.as_ref().map(|_| Need::AnyMember);
        let needs: Vec<Need> = odd.into_iter().chain(Need::of_steps(code, self.rest)).collect();
        if needs.is_empty() {
            Vec::from_iter(result.cloned())
        } else if is_checking && self.odd_index.is_some() {
            // That the index is unknown matters then, even as the last step.
            needs[..Need::trimmed(&needs).len().max(1)].into()
        } else {
            Need::trimmed(&needs).into()
        }
    }
}

impl Evaluator<'_> {
    pub(super) fn keys<'v>(
        &'v self,
        reference: Reference<'v>,
        rounds: Rounds<'v>,
    ) -> Result<Keys<'v>> {
        let mut keys = Keys { rest: reference.steps, ..Keys::default() };

        while let (Some((step, rest)), None) = (keys.rest.split_first(), &keys.odd_index) {
            let key = match step.kind {
                Kind::Name { .. } => {
                    keys.push(self.ops.name(step).into(), step.span, None);
                    None
                }
                Kind::DottedIndex(index) => Some(Cow::Borrowed(self.ops.constant(index))),
                Kind::Index { key, .. } => Some(self.eval(self.ops.first(key), rounds)?),
                _ => break,
            };
            if let Some(key) = key {
                match step_for_key(&key) {
                    Some(path_step) => keys.push(path_step, step.span, Some(key)),
                    None => keys.odd_index = Some((key, step.span)),
                }
            }
            keys.rest = rest;
        }
        for step in keys.path.iter() {
            if let PathStep::Key(key) = step {
                self.budget.spend_text(key)?;
            }
        }
        Ok(keys)
    }
}
