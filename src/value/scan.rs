//! Finding a few kinds of byte, eight at a time. The texts are mostly short, where this beats both
//! a plain loop and the set-up of a vector search.

/// Past this many bytes, a vector search pays.
const SHORT_BYTES: usize = 64;
const ONES: u64 = u64::from_le_bytes([1; 8]);
const HIGH_BITS: u64 = ONES << 7;

/// Sets the high bit of the first byte of `word` that is below `bound`, and of no earlier one.
#[inline]
fn below(word: u64, bound: u8) -> u64 {
    word.wrapping_sub(ONES * u64::from(bound)) & !word & HIGH_BITS
}

#[inline]
fn equal(word: u64, byte: u8) -> u64 {
    below(word ^ (ONES * u64::from(byte)), 1)
}

/// The position of the first byte in which `flag` sets a bit.
#[inline(always)]
fn first(bytes: &[u8], flag: impl Fn(u64) -> u64) -> Option<usize> {
    let find = |start: usize, word: u64| {
        let flags = flag(word);
        (flags != 0).then(|| start + flags.trailing_zeros() as usize / 8)
    };
    let Some(last) = bytes.last_chunk() else {
        return find(0, padded(bytes)).filter(|position| *position < bytes.len());
    };
    let mut rest = bytes;
    while let Some((word, after)) = rest.split_first_chunk() {
        if let found @ Some(_) = find(bytes.len() - rest.len(), u64::from_le_bytes(*word)) {
            return found;
        }
        rest = after;
    }
    find(bytes.len() - 8, u64::from_le_bytes(*last))
}

/// Fewer than eight bytes as a word, with zeros after them. The parts overlap, which saves a loop.
#[inline(always)]
fn padded(bytes: &[u8]) -> u64 {
    if let (Some(head), Some(tail)) = (bytes.first_chunk(), bytes.last_chunk()) {
        let [head, tail] = [head, tail].map(|part| u64::from(u32::from_le_bytes(*part)));
        return head | tail << (8 * (bytes.len() - 4));
    }
    let byte = |at: usize| bytes.get(at).map_or(0, |byte| u64::from(*byte) << (8 * at));
    byte(0) | byte(1) | byte(2)
}

/// The first eight bytes, with zeros for any that lack, as a word that sorts as they do.
#[inline(always)]
pub(super) fn first_word(bytes: &[u8]) -> u64 {
    bytes.first_chunk().map_or_else(|| padded(bytes), |word| u64::from_le_bytes(*word)).swap_bytes()
}

/// The first byte that a JSON string cannot hold as it is.
#[inline]
pub(crate) fn first_json_special(bytes: &[u8]) -> Option<usize> {
    first(bytes, |word| equal(word, b'"') | equal(word, b'\\') | below(word, 0x20))
}

/// The first `$` or `%`, which differ only in their lowest bit.
#[inline]
pub(crate) fn first_marker_sign(bytes: &[u8]) -> Option<usize> {
    let (near, far) = bytes.split_at(bytes.len().min(SHORT_BYTES));
    first(near, |word| equal(word | ONES, b'%')).or_else(|| {
        Some(near.len() + memchr::memchr2(b'$', b'%', Some(far).filter(|it| !it.is_empty())?)?)
    })
}

#[inline]
pub(crate) fn first_dot(bytes: &[u8]) -> Option<usize> {
    first(bytes, |word| equal(word, b'.'))
}

#[inline]
pub(crate) fn first_non_space(bytes: &[u8]) -> Option<usize> {
    first(bytes, |word| word ^ (ONES * u64::from(b' ')))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_search_agrees_with_a_plain_loop() {
        for (length, position, byte) in (0..20).flat_map(|n| {
            (0..n.max(1)).flat_map(move |at| (0..=255u8).map(move |byte| (n, at, byte)))
        }) {
            let text = |filler: u8| {
                (0..length).map(|at| if at == position { byte } else { filler }).collect::<Vec<_>>()
            };
            let (letters, spaces) = (text(b'#'), text(b' '));
            assert_eq!(
                first_json_special(&letters),
                letters.iter().position(|byte| matches!(byte, b'"' | b'\\' | ..0x20))
            );
            assert_eq!(
                first_marker_sign(&letters),
                letters.iter().position(|byte| matches!(byte, b'$' | b'%'))
            );
            assert_eq!(first_dot(&letters), letters.iter().position(|byte| *byte == b'.'));
            assert_eq!(first_non_space(&spaces), spaces.iter().position(|byte| *byte != b' '));
        }
    }
}
