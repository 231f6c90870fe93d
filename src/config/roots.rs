//! The names that a reference to the document can start with.

use std::collections::HashSet;

use crate::code::Reference;
use crate::document::{Kind, Node};
use crate::syntax::Delimiters;
use crate::value::Text;

/// The name of the document's root in a reference.
pub(super) const SELF: &str = "self";

pub(crate) struct Roots {
    /// `None` where they are computed, so that any name may be one.
    names: Option<HashSet<Text>>,
    /// A bit for the first byte of each, which turns most other names away without hashing.
    initials: u64,
}

impl Roots {
    /// For a tree whose templates may or may not be parsed yet.
    pub(super) fn of(root: &Node) -> Self {
        const ANY: Roots = Roots { names: None, initials: u64::MAX };
        let is_computed = |key: &Node| {
            matches!(key.kind, Kind::Template(..)) || Delimiters::Both.occur_in(key.key_text())
        };
        let entries = match &root.kind {
            Kind::Mapping(entries) if entries.iter().any(|entry| is_computed(&entry.key)) => {
                return ANY;
            }
            Kind::Secret(_) | Kind::Marked(..) => return ANY,
            Kind::Mapping(entries) => &**entries,
            _ => &[],
        };
        let keys = entries.iter().map(|entry| entry.key.key());
        let names: HashSet<Text> = keys.chain([SELF.into()]).collect();
        let initials = names.iter().fold(0, |bits, name| bits | initial(name));
        Self { names: Some(names), initials }
    }

    #[inline]
    pub fn contains(&self, name: &str) -> bool {
        self.initials & initial(name) != 0
            && self.names.as_ref().is_none_or(|names| names.contains(name))
    }

    /// Whether `reference` may read the document.
    #[inline]
    pub(super) fn may_answer(&self, reference: Reference<'_>) -> bool {
        self.initials & initial(reference.run) != 0 && self.contains(reference.root())
    }
}

#[inline]
fn initial(name: &str) -> u64 {
    1 << (name.bytes().next().unwrap_or_default() % 64)
}
