//! How big a value is when written out, with shared parts counted each time they occur.

use super::types::Type;

/// What one member of a container counts for in the byte budget, apart from its text.
pub(super) const NODE_BYTES: u64 = 16;

/// The measure of a value. Containers, nulls and unknowns store theirs, so asking is never a walk.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Extent {
    /// About the size of the indented output.
    pub bytes: u64,
    pub nodes: u32,
    /// Zero for a scalar.
    pub depth: u16,
    /// What it holds at any depth, as the bits below.
    pub(super) holds: u8,
}

pub(super) const UNKNOWN: u8 = 1;
pub(super) const SENSITIVE: u8 = 2;
pub(super) const SPELLING: u8 = 4;
pub(super) const SPELLED_BOOL: u8 = 8;
pub(super) const OVERSIZED_NUMBER: u8 = 16;
pub(super) const TAG: u8 = 32;

impl Extent {
    pub(super) const SCALAR: Self = Self { bytes: NODE_BYTES, nodes: 1, depth: 0, holds: 0 };
    pub(super) const EMPTY_CONTAINER: Self = Self { depth: 1, ..Self::SCALAR };

    #[inline]
    pub fn has_unknown(self) -> bool {
        self.holds & UNKNOWN != 0
    }

    #[inline]
    pub fn has_sensitive(self) -> bool {
        self.holds & SENSITIVE != 0
    }

    /// Whether a scalar, or the order of some keys, is as a file wrote it.
    #[inline]
    pub fn has_spelling(self) -> bool {
        self.holds & SPELLING != 0
    }

    #[inline]
    pub fn has_spelled_bool(self) -> bool {
        self.holds & SPELLED_BOOL != 0
    }

    #[inline]
    pub fn has_oversized_number(self) -> bool {
        self.holds & OVERSIZED_NUMBER != 0
    }

    #[inline]
    pub fn has_tag(self) -> bool {
        self.holds & TAG != 0
    }

    #[inline]
    pub(super) fn holding(self, bits: u8) -> Self {
        Self { holds: self.holds | bits, ..self }
    }

    #[inline]
    pub(super) fn of_scalar(text_bytes: usize) -> Self {
        Self { bytes: NODE_BYTES + text_bytes as u64, ..Self::SCALAR }
    }

    /// The bytes that `count` members take up, apart from their text.
    pub fn of_members(count: usize) -> u64 {
        NODE_BYTES.saturating_mul(count as u64)
    }

    /// The evaluation steps that one walk over the value costs.
    pub fn steps(self) -> u64 {
        u64::from(self.nodes).max(self.bytes / 64)
    }

    #[inline]
    pub(super) fn add_member(&mut self, key_bytes: usize, member: Self) {
        let indentation = u64::from(member.nodes) * 2;
        let bytes = member.bytes.saturating_add(indentation + key_bytes as u64);
        self.bytes = self.bytes.saturating_add(bytes);
        self.nodes = self.nodes.saturating_add(member.nodes);
        self.depth = self.depth.max(member.depth.saturating_add(1));
        self.holds |= member.holds;
    }

    /// Types share parts too, so a value with nothing in it but a type is as big as that type.
    pub(super) fn of_type(ty: &Type) -> Self {
        let mut extent = Self::SCALAR;
        let mut names = ty.attributes().unwrap_or_default().iter();
        for member in ty.members() {
            extent
                .add_member(names.next().map_or(0, |(name, _)| name.len()), Self::of_type(member));
        }
        extent
    }
}
