//! Finding the extent of a value.

use std::sync::Arc;

use super::extent::{Extent, NODE_BYTES, OVERSIZED_NUMBER, SENSITIVE, SPELLED_BOOL, SPELLING, TAG};
use super::model::Value;

impl Extent {
    /// Adds the members of a container, each with the length of its key. Most are plain scalars,
    /// which cannot overflow a count and are added all at once.
    #[inline(always)]
    pub(super) fn add_members<'v>(&mut self, members: impl Iterator<Item = (usize, &'v Value)>) {
        let (mut count, mut text_bytes) = (0_usize, 0_u64);
        for (key_bytes, member) in members {
            let own_bytes = match member {
                Value::String(text) if text.spelling().is_none() => text.len(),
                Value::Number(number) if number.is_inline() => 0,
                Value::Bool(_) => 0,
                other => {
                    self.add_member(key_bytes, other.extent());
                    continue;
                }
            };
            (count, text_bytes) = (count + 1, text_bytes + (key_bytes + own_bytes) as u64);
        }
        let nodes = count.try_into().unwrap_or(u32::MAX);
        self.add_member(
            0,
            Extent { bytes: text_bytes + Extent::of_members(count), nodes, ..Extent::SCALAR },
        );
    }
}

impl Value {
    #[inline(always)]
    pub(crate) fn extent(&self) -> Extent {
        match self {
            Self::Bool(_) => Extent::SCALAR,
            Self::Number(number) if number.is_inline() => Extent::SCALAR,
            Self::String(text) if text.spelling().is_none() => Extent::of_scalar(text.len()),
            Self::Sequence(sequence) => sequence.0.extent,
            Self::Mapping(mapping) => mapping.0.extent,
            rare => rare.rare_extent(),
        }
    }

    #[inline(never)]
    fn rare_extent(&self) -> Extent {
        match self {
            Self::Null(null) => null.extent(),
            Self::Unknown(unknown) => unknown.extent(),
            Self::Sensitive(marked) => marked.exposed().extent().holding(SENSITIVE),
            Self::String(text) => Extent::of_scalar(text.len()).holding(SPELLING),
            Self::SpelledBool(_) => Extent::SCALAR.holding(SPELLING | SPELLED_BOOL),
            Self::Tagged(tagged) => {
                let content = tagged.content().extent();
                let bytes = content.bytes.saturating_add(tagged.tag().len() as u64);
                Extent { bytes, holds: TAG, ..content }
            }
            Self::Number(number) if number.spelling().is_none() => {
                Extent::of_scalar(number.heap_digits())
            }
            Self::Number(number) => {
                let digits = number.spelling().map_or(0, |spelling| spelling.text.len());
                Extent::of_scalar(digits.max(number.heap_digits()))
                    .holding(SPELLING | if number.value().is_err() { OVERSIZED_NUMBER } else { 0 })
            }
            common => common.extent(),
        }
    }

    /// The bytes in the parts that no other value shares: what building this one allocated.
    pub(crate) fn unshared_bytes(&self) -> u64 {
        let is_shared = match self.exposed() {
            Self::Sequence(sequence) => Arc::strong_count(&sequence.0) > 1,
            Self::Mapping(mapping) => Arc::strong_count(&mapping.0) > 1,
            Self::Unknown(unknown) => {
                return unknown.extent().bytes.saturating_add(unknown.origin_bytes());
            }
            scalar => return scalar.extent().bytes,
        };
        if is_shared {
            return NODE_BYTES;
        }
        let Extent { bytes, depth, nodes, .. } = self.extent();
        if depth == 1 && self.is_wholly_known() && self.exposed().as_sequence().is_some() {
            // Scalars share nothing, so only their indentation is to be taken off.
            return bytes.saturating_sub(2 * u64::from(nodes - 1));
        }
        self.exposed().members().map(Self::unshared_bytes).fold(NODE_BYTES, u64::saturating_add)
    }
}
