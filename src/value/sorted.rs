//! Entries that are sorted by key, as mappings and object types keep them.

use super::text::Text;

/// Up to this many keys, trying them one by one beats a search.
pub(crate) const LINEAR_SEARCH_MAX: usize = 12;

#[inline]
pub(super) fn find<'a, T>(sorted: &'a [(Text, T)], key: &str) -> Option<&'a T> {
    let entry = if sorted.len() <= LINEAR_SEARCH_MAX {
        sorted.iter().find(|(candidate, _)| candidate == key)
    } else {
        sorted.get(sorted.binary_search_by(|(candidate, _)| candidate.as_str().cmp(key)).ok()?)
    };
    entry.map(|(_, value)| value)
}

pub(super) fn sort_by_key_keeping_last<T>(entries: &mut Vec<(Text, T)>) {
    if !entries.is_sorted_by(|a, b| a.0 < b.0) {
        entries.reverse();
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        entries.dedup_by(|a, b| a.0 == b.0);
    }
}
