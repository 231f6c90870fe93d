//! Conversions whose need does not show as a failure.
//!
//! A flattened `Option` turns any failure into `None`, and an untagged enum moves on to its next
//! variant. A read can thus succeed without a `"80"` that it wanted as a `u16`. Such a scalar is
//! converted if nothing took it as it is, and if it is then accepted.

use std::collections::{HashMap, HashSet};

use serde::Deserialize;

use super::buffered::{Clue, Refusal};
use super::part::{Data, Part, PartId};
use super::pass::{Outcome, Plan, converted};

/// The most scalars that are tried in vain. Each costs a pass or two, and in a large map of
/// untagged enums most are refused by one variant and rightly taken by the next.
const FALSE_ALARMS_MAX: usize = 32;

/// The last key before a scalar, and the type that refused it. Scalars that share both are read
/// by the same code, so one stands for all.
type Role<'de> = (&'de str, String);

#[derive(Default)]
pub(super) struct Search<'de> {
    /// The roles in which the scalar is taken as it is, or not read.
    taken: HashSet<Role<'de>>,
    /// The scalars that no conversion mends.
    cleared: HashSet<PartId>,
    false_alarms: usize,
}

enum Verdict {
    Dropped,
    Taken,
    Cleared,
}

impl<'de> Search<'de> {
    /// A scalar that the successful pass `last` did without, but would take once converted.
    pub fn next<T: Deserialize<'de>>(
        &mut self,
        plan: &mut Plan,
        root: &Part<'de>,
        last: &Outcome<T>,
    ) -> Option<PartId> {
        for (place, key, refusal) in suspects(root, last) {
            if self.false_alarms >= FALSE_ALARMS_MAX {
                return None;
            }
            let role = (key, refusal.expected.clone());
            let is_settled = self.cleared.contains(&place) || plan.converted.contains(&place);
            if is_settled || self.taken.contains(&role) {
                continue;
            }
            match verdict::<T>(plan, root, place, &last.refusals) {
                Verdict::Dropped => return Some(place),
                Verdict::Taken => _ = self.taken.insert(role),
                Verdict::Cleared => _ = self.cleared.insert(place),
            }
            self.false_alarms += 1;
        }
        None
    }
}

/// The buffered scalars that look like one that was refused, and that have another reading. Each
/// comes with the last key before it.
fn suspects<'de, 'o, T>(
    root: &Part<'de>,
    last: &'o Outcome<T>,
) -> Vec<(PartId, &'de str, &'o Refusal)> {
    let wrong_types = last.refusals.iter().filter(|refusal| refusal.is_wrong_type);
    let by_clue: HashMap<Clue, &Refusal> = wrong_types.map(|it| (it.clue, it)).collect();
    let (mut suspects, mut key) = (Vec::new(), "");
    if by_clue.is_empty() {
        return suspects;
    }
    root.find(|part| {
        if let (Data::Text(text), true) = (part.data, part.is_key) {
            key = text;
        } else if let Some(refusal) = last.buffered.get(&part.place).and_then(|it| by_clue.get(it))
            && converted(part).is_some()
        {
            suspects.push((part.place, key, *refusal));
        }
        false
    });
    suspects
}

/// Every type refuses a stand-in. If one in the scalar's place makes no difference to the
/// `refusals`, every type refused the scalar too.
fn verdict<'de, T: Deserialize<'de>>(
    plan: &mut Plan,
    root: &Part<'de>,
    place: PartId,
    refusals: &[Refusal],
) -> Verdict {
    plan.probed = Some(place);
    let probed = plan.run::<T>(root).refusals;
    plan.probed = None;
    if !probed.iter().map(|it| &it.expected).eq(refusals.iter().map(|it| &it.expected)) {
        return Verdict::Taken;
    }
    let Some(first) = probed.iter().position(|refusal| refusal.clue == Clue::Label(place)) else {
        return Verdict::Taken;
    };

    plan.converted.insert(place);
    let tried = plan.run::<T>(root);
    plan.converted.remove(&place);
    let is_refused_again =
        tried.refusals.get(first).zip(refusals.get(first)).is_some_and(|(again, before)| {
            again.expected == before.expected && tried.buffered.get(&place) == Some(&again.clue)
        });
    if is_refused_again { Verdict::Cleared } else { Verdict::Dropped }
}
