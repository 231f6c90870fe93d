//! Comparing lists: equal elements are aligned, and those between them are paired by likeness.

use super::comparer::Comparer;
use crate::plan::align::{Gap, Match, align, gaps, heaviest_pairs};
use crate::plan::canonical::canonical;
use crate::plan::diff::Diff;
use crate::plan::digest::{Digest, DigestMap, Ignored};
use crate::plan::outline::Outline;
use crate::plan::rules::{Guide, members};
use crate::value::Value;

/// The most possible pairs in a gap for each of them to be weighed.
const WEIGHED_PAIRS_MAX: usize = 1024;

/// The members of an element. The digest of a map's member includes its key.
type Members = Vec<Digest>;

struct Elements<'a> {
    before: &'a [Value],
    after: &'a [Value],
    list_guide: &'a Guide<'a>,
    typed_sets: Option<Outline>,
}

impl Elements<'_> {
    fn guide(&self, index: usize) -> Guide<'_> {
        self.list_guide.member(&index.into()).with_typed_sets(self.typed_sets.as_ref())
    }
}

impl Comparer {
    pub(super) fn lists(&mut self, before: &[Value], after: &[Value], guide: &Guide<'_>) -> Diff {
        let elements =
            Elements { before, after, list_guide: guide, typed_sets: guide.sets_in(after) };
        let pairs = self.pairs(&elements);
        let mut diffs = Vec::with_capacity(before.len() + after.len() - pairs.len());
        for gap in gaps(pairs, (before.len(), after.len())) {
            self.add_unpaired(&elements, &gap, &mut diffs);
            if let Some((i, j)) = gap.next {
                diffs.push(self.compare(&before[i], &after[j], &elements.guide(j)));
            }
        }
        hide_earlier_secrets(&mut diffs, after);
        Diff::List(diffs)
    }

    fn add_unpaired(&self, elements: &Elements<'_>, gap: &Gap, diffs: &mut Vec<Diff>) {
        let removed = |i| Diff::Removed(self.earlier(&elements.before[i], &elements.guide(i)));
        let added = |j| Diff::Added(canonical(&elements.after[j], &elements.guide(j)));
        diffs.extend(gap.before.clone().map(removed).chain(gap.after.clone().map(added)));
    }

    /// The elements to compare with each other, in order.
    fn pairs(&mut self, elements: &Elements<'_>) -> Vec<Match> {
        if let ([_], [_]) = (elements.before, elements.after) {
            return vec![(0, 0)];
        }
        let [before, after] = [elements.before, elements.after].map(|items| -> Vec<Digest> {
            let digest =
                |(at, item)| self.digester.of_value(item, &elements.guide(at), Ignored::LeftOut);
            items.iter().enumerate().map(digest).collect()
        });
        let mut pairs = Vec::with_capacity(before.len().min(after.len()));
        for gap in align(&before, &after) {
            let within = self.pairs_in_gap(elements, &gap).into_iter();
            pairs.extend(within.map(|(i, j)| (gap.before.start + i, gap.after.start + j)));
            pairs.extend(gap.next);
        }
        pairs
    }

    /// Counted from the start of the gap.
    fn pairs_in_gap(&mut self, elements: &Elements<'_>, gap: &Gap) -> Vec<Match> {
        let lengths = (gap.before.len(), gap.after.len());
        let is_small = lengths.0.saturating_mul(lengths.1) <= WEIGHED_PAIRS_MAX;
        let has_choice = lengths.0.saturating_mul(lengths.1) > 1;
        if !has_choice || !is_small && lengths.0 == lengths.1 {
            return (0..lengths.0).zip(0..lengths.1).collect();
        }
        let sides = [(elements.before, gap.before.clone()), (elements.after, gap.after.clone())];
        let sides = sides.map(|(items, range)| -> Vec<Members> {
            range.map(|at| self.member_digests(&items[at], &elements.guide(at))).collect()
        });
        if is_small { most_alike(sides) } else { self.by_telling_members(&sides) }
    }

    fn member_digests(&mut self, value: &Value, guide: &Guide<'_>) -> Members {
        let digests = members(value.exposed()).map(|(step, member)| {
            let digest = self.digester.of_value(member, &guide.member(&step), Ignored::LeftOut);
            self.digester.of((value.exposed().as_mapping().map(|_| step), digest))
        });
        digests.collect()
    }

    /// Aligns elements by a member, such as a name, that just one of each side has, and pairs the
    /// others by position.
    fn by_telling_members(&mut self, sides: &[Vec<Members>; 2]) -> Vec<Match> {
        let mut counts: DigestMap<[usize; 2]> = DigestMap::default();
        for (side, elements) in sides.iter().enumerate() {
            elements
                .iter()
                .flatten()
                .for_each(|member| counts.entry(*member).or_default()[side] += 1);
        }
        let [before, after] = [0, 1].map(|side| -> Vec<Digest> {
            let unlike_the_other_side = self.digester.of(side);
            let telling = |members: &Members| {
                let found = members.iter().find(|member| counts.get(member) == Some(&[1, 1]));
                found.copied().unwrap_or(unlike_the_other_side)
            };
            sides[side].iter().map(telling).collect()
        });
        align(&before, &after).flat_map(|gap| gap.before.zip(gap.after).chain(gap.next)).collect()
    }
}

/// The pairs with the most members in common, and then as many pairs as possible.
fn most_alike([mut before, mut after]: [Vec<Members>; 2]) -> Vec<Match> {
    before.iter_mut().chain(&mut after).for_each(|members| members.sort_unstable());
    heaviest_pairs((before.len(), after.len()), |i, j| {
        let mut both = [&before[i], &after[j]];
        both.sort_by_key(|members| members.len());
        1 + 2 * both[0].iter().filter(|member| both[1].binary_search(member).is_ok()).count()
    })
}

/// Which new element an earlier one became is a guess, so one that goes away is hidden wherever
/// another may have taken its place with a secret.
fn hide_earlier_secrets(diffs: &mut [Diff], after: &[Value]) {
    let Some(of_all) = Outline::of_secrets(after) else { return };
    let remaining = diffs.iter().filter(|diff| !matches!(diff, Diff::Removed(_)));
    let changed = remaining.zip(after).filter(|(diff, _)| !diff.is_same());
    let of_changed = Outline::of_secrets(changed.map(|(_, item)| item));
    for diff in diffs {
        let secrets = match diff {
            Diff::Removed(_) => Some(&of_all),
            Diff::Mapping(entries) if is_sure_pair(entries.iter().map(|(_, diff)| diff)) => None,
            _ => of_changed.as_ref(),
        };
        secrets.into_iter().for_each(|secrets| diff.hide_earlier(secrets));
    }
}

/// Whether two maps agree in all but one of several entries.
fn is_sure_pair<'d>(entries: impl ExactSizeIterator<Item = &'d Diff>) -> bool {
    entries.len() > 1 && entries.filter(|diff| !diff.is_same()).count() == 1
}
