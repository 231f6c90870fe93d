//! Comparing sets: equal elements are matched first, and the rest by their identities.
//!
//! Only the elements that are left over are sorted, so a few changes in a large set cost one pass
//! over each side.

use std::borrow::Cow;
use std::collections::hash_map::Entry;

use super::comparer::Comparer;
use crate::plan::canonical::{canonical, sorted};
use crate::plan::diff::{Diff, SetDiff, Side};
use crate::plan::digest::{Digest, DigestMap, Ignored};
use crate::plan::outline::Outline;
use crate::plan::path::EditStep;
use crate::plan::rules::{Guide, Identity};
use crate::value::Value;

/// An element without an equal on the other side.
struct Leftover {
    value: Value,
    step: EditStep,
    /// What it has in common with its counterpart, if it can have one.
    likeness: Option<Digest>,
}

/// The elements of both sides, by what became of them.
#[derive(Default)]
struct Matching {
    unchanged: Vec<Value>,
    /// Each goes by its new element, or else by its earlier one.
    changed: Vec<(Value, (EditStep, Diff))>,
    /// Of one identity, and still to be compared.
    pairs: Vec<(Leftover, Leftover)>,
}

impl Comparer {
    pub(super) fn sets(
        &mut self,
        before: &[Value],
        after: &[Value],
        identity: &Identity,
        guide: &Guide<'_>,
    ) -> Diff {
        let typed_sets = guide.sets_in(after);
        let guide = guide.element().with_typed_sets(typed_sets.as_ref());
        let mut matching = self.match_elements(before, after, identity, &guide);
        for (old, new) in std::mem::take(&mut matching.pairs) {
            match self.compare(&old.value, &new.value, &guide) {
                Diff::Same(value) => matching.unchanged.push(value),
                diff => matching
                    .changed
                    .push((diff.side(Side::After).unwrap_or(new.value), (new.step, diff))),
            }
        }
        in_canonical_order(matching)
    }

    fn match_elements(
        &mut self,
        before: &[Value],
        after: &[Value],
        identity: &Identity,
        guide: &Guide<'_>,
    ) -> Matching {
        let secrets = Outline::of_secrets(before.iter().chain(after));
        let [before, after] = [before, after].map(|elements| match &secrets {
            Some(secrets) => elements.iter().map(|element| secrets.hide(element)).collect(),
            None => Cow::Borrowed(elements),
        });
        let mut matching = Matching::default();
        let [removed, added] = self
            .match_equals(&before, &after, guide, &mut matching.unchanged)
            .map(|elements| self.leftovers(elements, identity, guide));

        let mut waiting: DigestMap<Vec<Leftover>> = DigestMap::default();
        let mut unmatched = Vec::new();
        for old in removed.into_iter().rev() {
            match old.likeness {
                Some(likeness) => waiting.entry(likeness).or_default().push(old),
                None => unmatched.push(old),
            }
        }
        for new in added {
            match new.likeness.and_then(|likeness| waiting.get_mut(&likeness)?.pop()) {
                Some(old) if new.step == EditStep::Element => {
                    matching.unchanged.push(canonical(&old.value, guide))
                }
                Some(old) => matching.pairs.push((old, new)),
                None => {
                    let added = canonical(&new.value, guide);
                    matching.changed.push((added.clone(), (new.step, Diff::Added(added))))
                }
            }
        }
        for old in unmatched.into_iter().chain(waiting.into_values().flatten()) {
            let shown = self.earlier(&old.value, guide);
            let step = EditStep::to_element(&shown, identity, guide).unwrap_or(old.step);
            matching.changed.push((shown.clone(), (step, Diff::Removed(shown))));
        }
        matching
    }

    /// Gives the distinct elements that only the earlier side has, and those that only the new has.
    fn match_equals<'v>(
        &mut self,
        before: &'v [Value],
        after: &'v [Value],
        guide: &Guide<'_>,
        unchanged: &mut Vec<Value>,
    ) -> [Vec<&'v Value>; 2] {
        // Digests come first, apart from the table, so that its lookups can overlap in the processor.
        let [old_digests, new_digests] = [before, after].map(|elements| -> Vec<Digest> {
            let digest = |element| self.digester.of_value(element, guide, Ignored::Included);
            elements.iter().map(digest).collect()
        });
        // An earlier element, until a new one has the digest.
        let mut unclaimed = DigestMap::with_capacity_and_hasher(before.len(), Default::default());
        unclaimed.extend(old_digests.into_iter().zip(before.iter().map(Some)));
        let mut added = Vec::new();
        unchanged.reserve(before.len().min(after.len()));
        for (digest, element) in new_digests.into_iter().zip(after) {
            match unclaimed.entry(digest) {
                Entry::Occupied(mut seen) => match seen.insert(None) {
                    Some(_) => unchanged.push(canonical(element, guide)),
                    // Two elements that hold unknowns may yet differ.
                    None => added.extend((!element.is_wholly_known()).then_some(element)),
                },
                Entry::Vacant(unseen) => {
                    unseen.insert(None);
                    added.push(element);
                }
            }
        }
        [unclaimed.into_values().flatten().collect(), added]
    }

    fn leftovers(
        &mut self,
        mut elements: Vec<&Value>,
        identity: &Identity,
        guide: &Guide<'_>,
    ) -> Vec<Leftover> {
        let matches_loosely = matches!(identity, Identity::Whole) && guide.ignores_anything();
        if matches_loosely {
            // Several may be alike, and which of them are matched must not depend on their order.
            let keyed = elements.into_iter().map(|element| (canonical(element, guide), element));
            let keyed = sorted(keyed.collect(), |(key, _)| key);
            elements = keyed.into_iter().map(|(_, element)| element).collect();
        }
        let leftover = |value: &Value| {
            let step = EditStep::to_element(value, identity, guide).unwrap_or(EditStep::Element);
            let likeness = match matches_loosely {
                true => Some(self.digester.of_value(value, guide, Ignored::LeftOut)),
                false => step.digest(&mut self.digester),
            };
            Leftover { value: value.clone(), step, likeness }
        };
        elements.into_iter().map(leftover).collect()
    }
}

fn in_canonical_order(Matching { unchanged, changed, .. }: Matching) -> Diff {
    let changed = sorted(changed, |(element, _)| element);
    let changed = changed.into_iter().map(|(_, change)| change).collect();
    Diff::Set(Box::new(SetDiff { unchanged, changed }))
}
