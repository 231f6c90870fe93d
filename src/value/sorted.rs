//! Entries that are sorted by key, as mappings and object types keep them.

use std::sync::atomic::{AtomicU32, Ordering};

use super::text::Text;

/// A search halves its range down to this many keys, and then tries each.
const LAST_KEYS: usize = 8;

/// Where a name was last found. The rows of a list mostly have the same keys, and a scope keeps its
/// own, so that is the place to look first. It is only a guess, which any thread may replace.
#[derive(Default)]
pub(crate) struct LastPosition(AtomicU32);

impl LastPosition {
    #[inline(always)]
    pub fn get(&self) -> usize {
        self.0.load(Ordering::Relaxed) as usize
    }

    #[inline]
    pub fn set(&self, position: usize) {
        self.0.store(position as u32, Ordering::Relaxed);
    }

    /// The value of the entry `key`, which `search` finds if the guess is wrong.
    #[inline(always)]
    pub fn find<'a, T>(
        &self,
        entries: &'a [(Text, T)],
        key: &[u8],
        search: impl FnOnce() -> Option<usize>,
    ) -> Option<&'a T> {
        match entries.get(self.get()) {
            Some((guess, value)) if guess.has_bytes(key) => Some(value),
            _ => entries.get(search().inspect(|at| self.set(*at))?).map(|(_, value)| value),
        }
    }
}

impl Clone for LastPosition {
    #[inline]
    fn clone(&self) -> Self {
        Self(AtomicU32::new(self.get() as u32))
    }
}

#[inline(never)]
pub(super) fn position<T>(sorted: &[(Text, T)], key: &[u8]) -> Option<usize> {
    let (mut start, mut end) = (0, sorted.len());
    while end - start > LAST_KEYS {
        let middle = start.midpoint(end);
        if sorted[middle].0.cmp_bytes(key).is_gt() { end = middle } else { start = middle }
    }
    Some(start + sorted[start..end].iter().position(|(candidate, _)| candidate.has_bytes(key))?)
}

#[inline]
pub(super) fn find<'a, T>(sorted: &'a [(Text, T)], key: &str) -> Option<&'a T> {
    sorted.get(position(sorted, key.as_bytes())?).map(|(_, value)| value)
}

pub(super) fn sort_by_key_keeping_last<T>(entries: &mut Vec<(Text, T)>) {
    if !entries.is_sorted_by(|a, b| a.0 < b.0) {
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        entries.dedup_by(|later, kept| {
            let is_repeat = later.0 == kept.0;
            if is_repeat {
                std::mem::swap(later, kept);
            }
            is_repeat
        });
    }
}
