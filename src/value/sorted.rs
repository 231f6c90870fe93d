//! Entries that are sorted by key, as mappings and object types keep them.

use std::cmp::Ordering as Order;
use std::sync::atomic::{AtomicU32, Ordering};

use super::scan;
use super::text::Text;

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

    /// The value of the entry `key`, if the guess is plainly right.
    #[inline(always)]
    pub fn guess<'a, T>(&self, entries: &'a [(Text, T)], key: &[u8]) -> Option<&'a T> {
        let (guessed, value) = entries.get(self.get())?;
        if guessed.plainly_has_bytes(key) { Some(value) } else { None }
    }

    /// The same for sorted entries, where it also looks beside the guess: a row that lacks an optional
    /// key has the later ones moved by one.
    #[inline(always)]
    pub fn guess_in_sorted<'a, T>(&self, sorted: &'a [(Text, T)], key: &[u8]) -> Option<&'a T> {
        let guess = self.get();
        let is_beyond = match sorted.get(guess) {
            Some((guessed, value)) if guessed.plainly_has_bytes(key) => return Some(value),
            Some((guessed, _)) => guessed.as_unnoted()?.as_bytes().first() > key.first(),
            None => true,
        };
        let (beside, value) =
            sorted.get(if is_beyond { guess.wrapping_sub(1) } else { guess + 1 })?;
        if beside.plainly_has_bytes(key) { Some(value) } else { None }
    }

    /// The value of the entry `key`. If the guess is wrong, `search` is given it, and finds the
    /// position of the entry or else the next guess.
    #[inline(always)]
    pub fn find<'a, T>(
        &self,
        entries: &'a [(Text, T)],
        key: &[u8],
        search: impl FnOnce(usize) -> Result<usize, usize>,
    ) -> Option<&'a T> {
        let guess = self.get();
        match self.guess(entries, key) {
            Some(value) => Some(value),
            None => {
                let found = search(guess);
                let (Ok(next) | Err(next)) = found;
                // Threads that share the code would fight over its memory if each miss wrote to it.
                if next != guess {
                    self.set(next);
                }
                entries.get(found.ok()?).map(|(_, value)| value)
            }
        }
    }
}

impl Clone for LastPosition {
    #[inline]
    fn clone(&self) -> Self {
        Self(AtomicU32::new(self.get() as u32))
    }
}

/// Where `key` is, or else where it would be. The search starts at `guess` and beside it, which shows
/// at once that a key is missing again.
#[inline(never)]
pub(super) fn search<T>(sorted: &[(Text, T)], key: &[u8], guess: usize) -> Result<usize, usize> {
    let (mut start, mut end, word) = (0, sorted.len(), scan::first_word(key));
    let (mut next, mut is_guess) = (guess.min(end.saturating_sub(1)), guess > 0);
    if !is_guess {
        next = end / 2;
    }
    while start < end {
        let candidate = sorted[next].0.as_bytes();
        let order = scan::first_word(candidate).cmp(&word);
        let beside = match order.then_with(|| {
            if candidate.len().min(key.len()) <= 8 {
                candidate.len().cmp(&key.len())
            } else {
                candidate.cmp(key)
            }
        }) {
            Order::Equal => return Ok(next),
            Order::Less => {
                start = next + 1;
                start
            }
            Order::Greater => {
                end = next;
                end.wrapping_sub(1)
            }
        };
        next = if std::mem::take(&mut is_guess) { beside } else { start.midpoint(end) };
    }
    Err(start)
}

pub(super) fn position<T>(sorted: &[(Text, T)], key: &[u8]) -> Option<usize> {
    search(sorted, key, 0).ok()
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_search_from_any_guess_agrees_with_a_plain_one() {
        let keys =
            ["", "\0", "a", "a\0", "ab", "abcdefgh", "abcdefgh\0", "abcdefghi", "abcdefghj", "é"];
        for kept in 0..1_usize << keys.len() {
            let entries = keys.iter().enumerate().filter(|(at, _)| kept >> at & 1 == 1);
            let entries = Vec::from_iter(entries.map(|(_, key)| (Text::from(*key), ())));
            for (key, guess) in keys.iter().flat_map(|key| (0..12).map(move |guess| (key, guess))) {
                let plain = entries.binary_search_by(|(it, _)| it.as_str().cmp(key));
                assert_eq!(search(&entries, key.as_bytes(), guess), plain);
            }
        }
    }
}
