//! The references that lead from a key to what it waits for.

use std::collections::HashSet;

use super::causes::Cause;
use super::path_index::PathIndex;
use crate::code::{Use, Variable};
use crate::source::Location;
use crate::value::Path;

/// One reference on the way from a key to what it waits for.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Link {
    /// The key that has the reference. It is empty for an expression outside the document.
    pub key: Path,
    /// What is referred to, up to the first bracket.
    pub reads: Path,
    /// Where the reference stands, if it came from a file.
    pub location: Option<Location>,
}

/// The uses of `variables`, each key's in the order of its text.
pub(super) fn links_of(variables: &[Variable]) -> Vec<Link> {
    let mut uses: Vec<_> = variables
        .iter()
        .flat_map(|variable| variable.uses().iter().map(move |use_| (variable, use_)))
        .collect();
    uses.sort_by_key(|(_, use_)| use_.span().range().start);
    let link = |(variable, use_): (&Variable, &Use)| Link {
        key: use_.key().clone(),
        reads: variable.path().clone(),
        location: use_.location().cloned(),
    };
    uses.into_iter().map(link).collect()
}

/// The links that lead from `start` to `causes`, nearest first.
///
/// The `needed` keys count as ends too: one may wait for a call, which no link shows.
pub(super) fn chain(
    start: Start<'_>,
    links: &[Link],
    causes: &[Cause],
    needed: &[&Path],
) -> Vec<Link> {
    let (own, start): (&[Link], Vec<&Path>) = match start {
        Start::Key(key) => (&[], vec![key]),
        Start::Links(own) => (own, own.iter().map(|link| &link.reads).collect()),
    };
    let all: Vec<&Link> = own.iter().chain(links).collect();
    let by = |path_of: fn(&Link) -> &Path, skipped: usize| {
        PathIndex::new(all.iter().enumerate().skip(skipped).map(|(n, link)| (path_of(link), n)))
    };

    let paths = causes.iter().filter_map(|cause| match cause {
        Cause::Value(path) => Some(path),
        Cause::Call(_) => None,
    });
    let ends = paths.chain(needed.iter().copied());
    let leads_back = |n: usize| all.get(n).filter(|_| n >= own.len()).map(|link| &link.key);
    let useful: HashSet<usize> =
        by(|link| &link.reads, 0).search(ends, leads_back).into_iter().collect();

    let leads_on = |n: usize| all.get(n).filter(|_| useful.contains(&n)).map(|link| &link.reads);
    let reached = (0..own.len()).chain(by(|link| &link.key, own.len()).search(start, leads_on));
    let mut shown = HashSet::new();
    let found = reached.filter(|n| useful.contains(n)).filter_map(|n| all.get(n).copied());
    found.filter(|link| shown.insert((&link.key, &link.reads))).cloned().collect()
}

pub(super) enum Start<'a> {
    Key(&'a Path),
    /// The references of an expression.
    Links(&'a [Link]),
}
