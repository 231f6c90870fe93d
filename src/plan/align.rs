//! Aligning two lists, in time that no input makes worse than n log n.
//!
//! The result is a longest common subsequence if the lists are up to [`EDITS_MAX`] edits apart, not
//! counting elements that only one of them has, or if no element is repeated. Beyond that it is
//! still a common subsequence. The diff crates bound their effort by a clock or not at all, and a
//! plan must come out the same on every run.

use std::ops::Range;

use super::digest::{Digest, DigestMap};

/// The most edits that one search looks ahead. Its cost is the square of this.
const EDITS_MAX: usize = 256;

/// The positions of an element that is in both lists.
pub(super) type Match = (usize, usize);

/// The elements of both lists between two matches, and the match after them.
pub(super) struct Gap {
    pub before: Range<usize>,
    pub after: Range<usize>,
    pub next: Option<Match>,
}

/// An element that both lists have.
#[derive(Clone, Copy)]
struct Shared {
    position: usize,
    /// The same for equal elements: where the first of them is in the earlier list.
    class: usize,
}

/// Every position of both lists once, in order.
pub(super) fn align(before: &[Digest], after: &[Digest]) -> impl Iterator<Item = Gap> + use<> {
    let prefix = before.iter().zip(after).take_while(|(a, b)| a == b).count();
    let (old, new) = (before.split_at(prefix).1, after.split_at(prefix).1);
    let suffix = old.iter().rev().zip(new.iter().rev()).take_while(|(a, b)| a == b).count();
    let (old, new) = (old.split_at(old.len() - suffix).0, new.split_at(new.len() - suffix).0);

    let ends = (prefix + old.len(), prefix + new.len());
    let matches = (0..prefix)
        .map(|at| (at, at))
        .chain(fewest_edits(old, new).into_iter().map(move |(i, j)| (prefix + i, prefix + j)))
        .chain((0..suffix).map(move |at| (ends.0 + at, ends.1 + at)));
    gaps(matches, (before.len(), after.len()))
}

/// The gaps around rising `matches` between lists of these `lengths`.
pub(super) fn gaps(
    matches: impl IntoIterator<Item = Match>,
    lengths: (usize, usize),
) -> impl Iterator<Item = Gap> {
    let mut start = (0, 0);
    matches.into_iter().map(Some).chain([None]).map(move |next| {
        let end = next.unwrap_or(lengths);
        let gap = Gap { before: start.0..end.0, after: start.1..end.1, next };
        start = (end.0 + 1, end.1 + 1);
        gap
    })
}

/// An update is one edit, so changing elements in place can beat the longest subsequence.
fn fewest_edits(before: &[Digest], after: &[Digest]) -> Vec<Match> {
    let edits = |matches: &mut dyn Iterator<Item = Match>| -> usize {
        let all = gaps(matches, (before.len(), after.len()));
        all.map(|gap| gap.before.len().max(gap.after.len())).sum()
    };
    let common = common_subsequence(before, after);
    let in_place = || {
        before.iter().zip(after).enumerate().filter(|(_, (a, b))| a == b).map(|(at, _)| (at, at))
    };
    if edits(&mut in_place()) < edits(&mut common.iter().copied()) {
        in_place().collect()
    } else {
        common
    }
}

fn common_subsequence(before: &[Digest], after: &[Digest]) -> Vec<Match> {
    if before.is_empty() || after.is_empty() {
        return Vec::new();
    }
    // Lists that are close need no table, whose random access is what large ones pay most for.
    let mut matches = Vec::with_capacity(before.len().min(after.len()));
    if search(before, after, Digest::eq, &mut matches) == (before.len(), after.len()) {
        return matches;
    }
    matches.clear();

    let mut classes = DigestMap::with_capacity_and_hasher(before.len(), Default::default());
    let classify = |(position, digest): (usize, &Digest)| Shared {
        position,
        class: *classes.entry(*digest).or_insert(position),
    };
    let mut old: Vec<Shared> = before.iter().enumerate().map(classify).collect();
    let find = |(position, digest)| Some(Shared { position, class: *classes.get(digest)? });
    let new: Vec<Shared> = after.iter().enumerate().filter_map(find).collect();

    let mut counts = vec![(0u8, 0u8); before.len()];
    old.iter().for_each(|item| counts[item.class].0 = counts[item.class].0.saturating_add(1));
    new.iter().for_each(|item| counts[item.class].1 = counts[item.class].1.saturating_add(1));
    old.retain(|item| counts[item.class].1 > 0);

    if search_shared(&old, &new, &mut matches) == (old.len(), new.len()) {
        return matches;
    }
    around_unique(old, new, |item| counts[item.class] == (1, 1))
}

/// Matches as many unique elements as stay in order, and then the repeated ones between them.
fn around_unique(
    mut old: Vec<Shared>,
    new: Vec<Shared>,
    is_unique: impl Fn(&Shared) -> bool,
) -> Vec<Match> {
    old.retain(|item| !is_unique(item));
    let (unique, new): (Vec<Shared>, Vec<Shared>) = new.into_iter().partition(is_unique);
    let within = |items: &[Shared], range: &Range<usize>| {
        let first_from = |position| items.partition_point(|item| item.position < position);
        first_from(range.start)..first_from(range.end)
    };
    let mut matches = Vec::new();
    for gap in gaps(longest_rising(&unique), (usize::MAX - 1, usize::MAX - 1)) {
        let mut rest = (&old[within(&old, &gap.before)], &new[within(&new, &gap.after)]);
        while !rest.0.is_empty() && !rest.1.is_empty() {
            let reached = search_shared(rest.0, rest.1, &mut matches);
            rest = (&rest.0[reached.0..], &rest.1[reached.1..]);
        }
        matches.extend(gap.next);
    }
    matches
}

/// The longest run of unique elements of the new list whose earlier positions rise too.
fn longest_rising(unique: &[Shared]) -> Vec<Match> {
    // For each length, the lowest earlier position that a run of it ends on, and that element.
    let mut ends: Vec<(usize, usize)> = Vec::new();
    let mut previous = Vec::with_capacity(unique.len());
    for (at, item) in unique.iter().enumerate() {
        let length = ends.partition_point(|(class, _)| *class < item.class);
        previous.push(length.checked_sub(1).map(|shorter| ends[shorter].1));
        match ends.get_mut(length) {
            Some(end) => *end = (item.class, at),
            None => ends.push((item.class, at)),
        }
    }
    let run = std::iter::successors(ends.last().map(|end| end.1), |at| previous[*at]);
    let mut matches: Vec<Match> = run.map(|at| (unique[at].class, unique[at].position)).collect();
    matches.reverse();
    matches
}

/// Where a path of edits gets to, by following equal elements after its last edit.
#[derive(Clone, Copy)]
struct Reach {
    end: (usize, usize),
    equal_run: usize,
    /// Among the paths with one edit fewer.
    parent: usize,
}

/// [`search`], with the matches as positions in the whole lists.
fn search_shared(old: &[Shared], new: &[Shared], matches: &mut Vec<Match>) -> (usize, usize) {
    let first = matches.len();
    let covered = search(old, new, |a, b| a.class == b.class, matches);
    matches[first..].iter_mut().for_each(|(i, j)| (*i, *j) = (old[*i].position, new[*j].position));
    covered
}

/// Myers' search for the shortest path of edits. Adds the matches on the path that gets furthest
/// within [`EDITS_MAX`], and gives how much of each list that covers.
fn search<T>(
    old: &[T],
    new: &[T],
    is_equal: impl Fn(&T, &T) -> bool,
    matches: &mut Vec<Match>,
) -> (usize, usize) {
    let follow = |(i, j): (usize, usize), parent| {
        let pairs = old.get(i..)?.iter().zip(new.get(j..)?);
        let equal_run = pairs.take_while(|(a, b)| is_equal(a, b)).count();
        Some(Reach { end: (i + equal_run, j + equal_run), equal_run, parent })
    };
    // Row `n` has the best path of `n` edits for each number of removals among them.
    let mut rows = vec![vec![follow((0, 0), 0)]];
    let is_done = |reach: &Reach| reach.end == (old.len(), new.len());
    while let Some(row) = rows.last()
        && rows.len() <= EDITS_MAX
        && !row.iter().flatten().any(is_done)
    {
        let step = |parent: usize, (removed, added): (usize, usize)| {
            let (i, j) = row.get(parent)?.as_ref()?.end;
            let start = (i + removed, j + added);
            (start.0 <= old.len() && start.1 <= new.len()).then_some((start, parent))
        };
        let next = (0..=row.len()).map(|removals| {
            let by_removal = removals.checked_sub(1).and_then(|fewer| step(fewer, (1, 0)));
            let (start, parent) = by_removal.max(step(removals, (0, 1)))?;
            follow(start, parent)
        });
        rows.push(next.collect());
    }

    let paths = rows.last().into_iter().flatten().flatten();
    let mut reach = paths.max_by_key(|reach| reach.end.0 + reach.end.1).copied();
    let covered = reach.map_or((old.len(), new.len()), |reach| reach.end);
    let first = matches.len();
    while let Some(Reach { end, equal_run, parent }) = reach {
        matches.extend((1..=equal_run).map(|back| (end.0 - back, end.1 - back)));
        rows.pop();
        reach = rows.last().and_then(|row| *row.get(parent)?);
    }
    matches[first..].reverse();
    covered
}

/// The pairing of a gap's elements, in order, whose `weight`s add up to the most.
pub(super) fn heaviest_pairs(
    lengths: (usize, usize),
    weight: impl Fn(usize, usize) -> usize,
) -> Vec<Match> {
    // The best total for the elements from `i` and from `j` on.
    let mut best = vec![vec![0; lengths.1 + 1]; lengths.0 + 1];
    for i in (0..lengths.0).rev() {
        for j in (0..lengths.1).rev() {
            best[i][j] =
                (weight(i, j) + best[i + 1][j + 1]).max(best[i + 1][j]).max(best[i][j + 1]);
        }
    }
    let (mut pairs, mut i, mut j) = (Vec::new(), 0, 0);
    while i < lengths.0 && j < lengths.1 {
        if best[i][j] == weight(i, j) + best[i + 1][j + 1] {
            pairs.push((i, j));
            (i, j) = (i + 1, j + 1);
        } else if best[i][j] == best[i + 1][j] {
            i += 1;
        } else {
            j += 1;
        }
    }
    pairs
}
