//! A search along references, in which a path reaches all that lies around or inside it.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Bound;

use crate::limits::Limits;
use crate::value::{Path, PathStep, Text};

/// A path in the one spelling that is compared: without `self`, all keys, and no wildcard.
type KeyPath = Vec<Text>;

/// Each start of a place is looked up, so a very long one is cut short, and reaches more.
fn key_path(path: &Path) -> KeyPath {
    let path = path.strip_prefix(&[PathStep::from("self")]).unwrap_or(path);
    path.iter().map_while(PathStep::key).take(Limits::DEFAULT.nesting.into()).collect()
}

/// Numbered things, filed under a path of each.
pub(super) struct PathIndex(BTreeMap<KeyPath, Vec<usize>>);

impl PathIndex {
    pub fn new<'a>(things: impl Iterator<Item = (&'a Path, usize)>) -> Self {
        let mut places = BTreeMap::<KeyPath, Vec<usize>>::new();
        things.for_each(|(path, number)| places.entry(key_path(path)).or_default().push(number));
        Self(places)
    }

    /// Breadth first: the things around or inside each path, and then those of where they lead.
    pub fn search<'a, Next: IntoIterator<Item = &'a Path>>(
        mut self,
        start: impl IntoIterator<Item = &'a Path>,
        next: impl Fn(usize) -> Next,
    ) -> Vec<usize> {
        let (mut found, mut pending) = (Vec::new(), VecDeque::from_iter(start));
        while let Some(place) = pending.pop_front().map(key_path) {
            let from = self.0.range::<KeyPath, _>((Bound::Included(&place), Bound::Unbounded));
            let inside = from.map(|(other, _)| other).take_while(|other| other.starts_with(&place));
            let inside: Vec<KeyPath> = inside.cloned().collect();
            let around = (0..place.len()).filter_map(|length| place.get(..length));
            let overlapping = around.chain(inside.iter().map(Vec::as_slice));
            for number in overlapping.filter_map(|other| self.0.remove(other)).flatten() {
                found.push(number);
                pending.extend(next(number));
            }
        }
        found
    }
}
