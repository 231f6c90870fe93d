//! The names that a reference to the document can start with.

use std::collections::HashSet;

use crate::code::{Code, Reference, levels_up};
use crate::document::{Kind, NodeId, Tree};

use crate::value::{Path, PathStep, Text};

/// The name of the document's root in a reference.
pub(super) const SELF: &str = "self";

/// Whether `reference` reads something at, around or inside the document's key `path`.
pub(crate) fn reads_key(reference: Reference<'_>, path: &Path) -> bool {
    let read = reference.anchored(reference.literal_path(), path);
    let parts = |step: &PathStep| match step {
        PathStep::Key(key) => key.split('.').map(PathStep::from).collect(),
        other => vec![other.clone()],
    };
    let [path, read] = [path, &read].map(|path| Path::from_iter(path.iter().flat_map(parts)));
    path.overlaps(&read) || path.overlaps(read.strip_prefix(&[SELF.into()]).unwrap_or(&read))
}

pub(crate) struct Roots {
    /// `None` where they are computed, so that any name may be one.
    names: Option<HashSet<Text>>,
    /// A bit for the first byte of each, which turns most other names away without hashing.
    initials: u64,
}

impl Roots {
    /// For the tree at `root`.
    pub(super) fn of(tree: &Tree, root: NodeId) -> Self {
        let members =
            if let Kind::Mapping(members) = tree[root].kind { members } else { Default::default() };
        if tree.has_computed_key(members) || tree.notes(root).below.is_some() {
            return Self { names: None, initials: u64::MAX };
        }
        let keys = members.entries().map(|(key, _)| tree.key(key));
        let mut names = HashSet::with_capacity(members.count() / 2 + 1);
        for key in keys.chain([SELF.into()]) {
            // A reference may spell `server.port` as two names.
            names.extend(key.split_once('.').map(|(first, _)| Text::from(first)));
            names.insert(key);
        }
        let initials = names.iter().fold(initial("."), |bits, name| bits | initial(name));
        Self { names: Some(names), initials }
    }

    #[inline]
    pub fn contains(&self, name: &str) -> bool {
        self.initials & initial(name) != 0
            && self.names.as_ref().is_none_or(|names| names.contains(name) || levels_up(name) > 0)
    }

    /// Whether `reference` may read the document.
    #[inline]
    pub(super) fn may_answer(&self, reference: Reference<'_>) -> bool {
        self.contains(reference.root())
    }

    pub(super) fn are_read_by(&self, code: &Code) -> bool {
        let mut are = false;
        code.for_each_reference(|reference| are |= self.may_answer(reference));
        are
    }
}

#[inline]
fn initial(name: &str) -> u64 {
    1 << (name.bytes().next().unwrap_or_default() % 64)
}
