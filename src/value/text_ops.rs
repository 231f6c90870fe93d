//! Building, reading and comparing immutable text.

use std::borrow::Borrow;
use std::cell::RefCell;
use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;

use smol_str::SmolStr;

use super::scan;
use super::text::{Note, Rare, Repr, Spelling, Text};

/// Up to this length, texts are compared without a call to `memcmp`.
const NAME_BYTES: usize = 32;

const KEPT_BUFFER_BYTES: usize = 4096;

/// From this length on, a text takes over its buffer.
const LARGE_BYTES: usize = 1 << 16;

/// A template may call a function that builds text of its own, and so on.
const KEPT_BUFFERS: usize = 4;

thread_local! {
    static BUFFERS: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

impl Text {
    /// Text up to this long takes no memory of its own.
    pub(crate) const INLINE_BYTES: usize = 23;

    /// The text that `write` appends to an empty buffer. The buffer is the thread's own, so the
    /// result is the only allocation, and a short one needs none.
    #[inline]
    pub(crate) fn build<E>(write: impl FnOnce(&mut String) -> Result<(), E>) -> Result<Self, E> {
        let mut buffer =
            BUFFERS.try_with(|kept| kept.borrow_mut().pop()).ok().flatten().unwrap_or_default();
        let text = write(&mut buffer).map(|()| match buffer.len() {
            ..LARGE_BYTES => buffer.as_str().into(),
            _ => std::mem::take(&mut buffer).into(),
        });
        buffer.clear();
        _ = BUFFERS.try_with(|kept| {
            let mut kept = kept.borrow_mut();
            if buffer.capacity() <= KEPT_BUFFER_BYTES && kept.len() < KEPT_BUFFERS {
                kept.push(buffer);
            }
        });
        text
    }

    #[inline(always)]
    pub(crate) fn has_bytes(&self, other: &[u8]) -> bool {
        let own = self.as_bytes();
        if other.len() <= NAME_BYTES { is_same_name(own, other) } else { own == other }
    }

    /// Like [`Text::has_bytes`], but with no call, so that a long or a noted text is never found equal.
    #[inline(always)]
    pub(crate) fn plainly_has_bytes(&self, other: &[u8]) -> bool {
        matches!(self.as_unnoted(), Some(own) if is_same_name(own.as_bytes(), other))
    }

    /// The text, unless it takes a call to get at: one with a note, or a very large one.
    #[inline(always)]
    pub(crate) fn as_unnoted(&self) -> Option<&str> {
        if let Repr::Plain(text) = &self.0 { Some(text) } else { None }
    }

    /// Most names differ in their first eight bytes, which are compared as one word.
    #[inline(always)]
    pub(crate) fn cmp_bytes(&self, other: &[u8]) -> Ordering {
        let own = self.as_bytes();
        let (a, b) = (scan::first_word(own), scan::first_word(other));
        if a == b { own.cmp(other) } else { a.cmp(&b) }
    }

    /// The text as a string slice.
    #[inline(always)]
    pub fn as_str(&self) -> &str {
        #[inline(never)]
        fn rare_text(rare: &Rare) -> &str {
            match rare {
                Rare::Noted(text, _) => text,
                Rare::Large(text) => text,
            }
        }
        match &self.0 {
            Repr::Plain(text) => text,
            Repr::Rare(rare) => rare_text(rare),
        }
    }

    #[inline]
    fn note(&self) -> Option<&Note> {
        let Repr::Rare(rare) = &self.0 else { return None };
        if let Rare::Noted(_, note) = &**rare { Some(note) } else { None }
    }

    fn noted(&self, note: Note) -> Self {
        Self(Repr::Rare(Arc::new(Rare::Noted(self.plain(), note))))
    }

    /// The characters alone.
    pub(crate) fn plain(&self) -> Self {
        match &self.0 {
            Repr::Rare(rare) if let Rare::Noted(text, _) = &**rare => text.clone(),
            _ => self.clone(),
        }
    }

    pub(crate) fn spelled(&self, spelling: Spelling) -> Self {
        self.noted(Note::Spelling(spelling))
    }

    #[inline]
    pub(crate) fn spelling(&self) -> Option<&Spelling> {
        if let Note::Spelling(spelling) = self.note()? { Some(spelling) } else { None }
    }

    pub(super) fn as_secret_name(&self) -> Self {
        self.noted(Note::SecretName)
    }

    pub(crate) fn is_secret_name(&self) -> bool {
        matches!(self.note(), Some(Note::SecretName))
    }
}

/// Compares up to [`NAME_BYTES`] as two words that may overlap.
#[inline(always)]
fn is_same_name(a: &[u8], b: &[u8]) -> bool {
    fn ends_match<const N: usize>(a: &[u8], b: &[u8]) -> bool {
        a.first_chunk::<N>() == b.first_chunk() && a.last_chunk::<N>() == b.last_chunk()
    }
    if a.len() != b.len() {
        false
    } else if a.len() < 4 {
        a.first() == b.first() && a.last_chunk::<2>() == b.last_chunk()
    } else if a.len() <= 8 {
        ends_match::<4>(a, b)
    } else if a.len() <= 16 {
        ends_match::<8>(a, b)
    } else {
        a.len() <= NAME_BYTES && ends_match::<16>(a, b)
    }
}

impl Default for Text {
    fn default() -> Self {
        Self(Repr::Plain(SmolStr::default()))
    }
}

impl PartialEq for Text {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.has_bytes(other.as_bytes())
    }
}

impl Eq for Text {}

impl Ord for Text {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        self.cmp_bytes(other.as_bytes())
    }
}

impl PartialOrd for Text {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for Text {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.as_str().hash(state);
    }
}

impl Deref for Text {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl Borrow<str> for Text {
    fn borrow(&self) -> &str {
        self
    }
}

impl AsRef<str> for Text {
    fn as_ref(&self) -> &str {
        self
    }
}

impl From<&str> for Text {
    #[inline]
    fn from(text: &str) -> Self {
        // Built where it is needed, a short text is not copied again on its way out of a call.
        if text.len() <= Self::INLINE_BYTES {
            Self(Repr::Plain(SmolStr::new_inline(text)))
        } else {
            Self(Repr::Plain(SmolStr::new(text)))
        }
    }
}

impl From<String> for Text {
    fn from(mut text: String) -> Self {
        if text.len() < LARGE_BYTES {
            return text.as_str().into();
        }
        text.shrink_to_fit();
        Self(Repr::Rare(Arc::new(Rare::Large(text))))
    }
}

impl PartialEq<str> for Text {
    fn eq(&self, other: &str) -> bool {
        self.as_str() == other
    }
}

impl PartialEq<&str> for Text {
    fn eq(&self, other: &&str) -> bool {
        self.as_str() == *other
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comparing_by_words_sees_each_byte_and_the_length() {
        for length in 0..40 {
            let text = Text::from("a".repeat(length));
            assert!(text.has_bytes(text.as_bytes()) && !text.has_bytes(&vec![b'a'; length + 1]));
            for position in 0..length {
                let mut other = vec![b'a'; length];
                other[position] = b'b';
                assert!(!text.has_bytes(&other), "{length} {position}");
                for other in [&other[..], &other[..position], &vec![0; position]] {
                    assert_eq!(text.cmp_bytes(other), text.as_bytes().cmp(other));
                }
            }
        }
    }
}
