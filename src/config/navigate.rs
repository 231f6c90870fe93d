//! Following a path through the written part of a tree.

use std::sync::Arc;

use super::index::Index;
use super::program::Program;
use super::roots::SELF;
use super::slots::{Beneath, SlotId};
use crate::code::Reference;
use crate::document::{Kind, Members, NodeId};
use crate::error::Result;
use crate::value::{PathStep, Text};

/// Up to this many entries, a map is searched without an index.
const UNINDEXED_MAX: usize = 8;

pub(crate) struct Navigator<'a> {
    program: &'a Program,
}

pub(crate) enum Reached {
    /// The node at the first `used` steps. It is a written container only if all were used.
    Node { node: NodeId, used: usize, is_secret: bool },
    /// The container at the first `matched` steps lacks the next.
    Missing { container: NodeId, matched: usize, is_secret: bool },
}

/// Tells whether the computed key in a slot is the one wanted.
pub(crate) type KeyTest<'t> = &'t dyn Fn(SlotId, &str) -> Result<bool>;

impl<'a> Navigator<'a> {
    pub fn new(program: &'a Program) -> Self {
        Self { program }
    }

    /// The scalar or template that the first names of a reference lead to through written maps and keys alone.
    /// That is most references, and needs no path.
    pub fn leaf_at(&self, reference: Reference<'_>) -> Option<NodeId> {
        let tree = self.program.tree();
        let is_plain = |id| {
            !tree.has_notes()
                || self.program.beneath(id).is_none() && tree.notes(id).marks.is_empty()
        };
        let mut node = self.program.document.root;
        for name in reference.names() {
            match tree[node].kind {
                Kind::Mapping(members) if !members.is_secret && is_plain(node) => {
                    node = self.written(node, name)?
                }
                _ => return None,
            }
        }
        (matches!(tree[node].kind, Kind::Value(_) | Kind::Code { .. }) && is_plain(node))
            .then_some(node)
    }

    /// Follows `path` as the template in the slot `from` sees it, past written keys only.
    pub fn follow_written(&self, path: &[PathStep], from: Option<SlotId>) -> Option<Reached> {
        self.follow(path, from, &|_, _| Ok(false)).ok()
    }

    pub fn follow(
        &self,
        path: &[PathStep],
        from: Option<SlotId>,
        is_key: KeyTest<'_>,
    ) -> Result<Reached> {
        let (tree, mut node, mut is_secret) =
            (self.program.tree(), self.program.document.root, false);
        let is_self = matches!(path.first(), Some(PathStep::Key(root)) if root == SELF);
        let mut used = usize::from(is_self && self.written(node, SELF).is_none());
        loop {
            is_secret |= tree[node].is_secret();
            if let Some(below) = from.and_then(|from| self.seen_below(node, from, path.get(used))) {
                node = below;
                continue;
            }
            let member = match (&tree[node].kind, path.get(used)) {
                // A document that is one scalar or template has no names.
                (Kind::Value(_) | Kind::Code { .. }, Some(_)) if used == 0 => None,
                _ if self.program.slot_of(node).is_some() => {
                    return Ok(Reached::Node { node, used, is_secret });
                }
                (Kind::Mapping(_), Some(step)) => {
                    self.entry(node, &step.key().unwrap_or_default(), is_key)?
                }
                (Kind::Sequence(items), Some(step)) => {
                    step.index().and_then(|index| items.get(index))
                }
                _ => return Ok(Reached::Node { node, used, is_secret }),
            };
            let Some(member) = member else {
                return Ok(Reached::Missing { container: node, matched: used, is_secret });
            };
            (node, used) = (member, used + 1);
        }
    }

    /// The layer that the slot `from` sees in place of `node`, on its way to the step `next`.
    fn seen_below(&self, node: NodeId, from: SlotId, next: Option<&PathStep>) -> Option<NodeId> {
        let Beneath::Layer { node: below, slots } = self.program.beneath(node)? else {
            return None;
        };
        // A marker under a map can read the keys of that map, unless it has a layer of its own to read.
        let reads_map = || {
            self.program.beneath(*below).is_none()
                && next
                    .and_then(PathStep::key)
                    .is_some_and(|key| self.written(node, &key).is_some())
        };
        (slots.contains(&from) && !reads_map()).then_some(*below)
    }

    /// The written keys of a container.
    pub fn names(&self, container: NodeId) -> Arc<[Text]> {
        let (tree, entries) = (self.program.tree(), self.entries_of(container).entries());
        let written =
            entries.filter(|(key, _)| !tree[*key].is_code()).map(|(key, _)| tree.key(key));
        self.index(container).names.get_or_init(|| written.collect()).clone()
    }

    /// The computed keys of a container, and their values.
    pub fn computed_entries(&self, container: NodeId) -> Vec<NodeId> {
        self.index(container).computed.iter().flat_map(|(key, value)| [*key, *value]).collect()
    }

    pub fn has_computed_key(&self, container: NodeId) -> bool {
        !self.index(container).computed.is_empty()
    }

    fn entries_of(&self, node: NodeId) -> Members {
        if let Kind::Mapping(members) = self.program.tree()[node].kind {
            members
        } else {
            Members::default()
        }
    }

    #[inline]
    pub(super) fn written(&self, map: NodeId, name: &str) -> Option<NodeId> {
        let (tree, mut entries) = (self.program.tree(), self.entries_of(map).entries());
        if entries.len() > UNINDEXED_MAX {
            return self.index(map).written.get(name).copied();
        }
        entries
            .find(|(key, _)| tree.key_text(&tree[*key]) == name && !tree[*key].is_code())
            .map(|(_, value)| value)
    }

    fn entry(&self, map: NodeId, key: &str, is_key: KeyTest<'_>) -> Result<Option<NodeId>> {
        if let Some(value) = self.written(map, key) {
            return Ok(Some(value));
        }
        for (computed, value) in &self.index(map).computed {
            if let Some(slot) = self.program.slot_of(*computed)
                && is_key(slot, key)?
            {
                return Ok(Some(*value));
            }
        }
        Ok(None)
    }

    fn index(&self, map: NodeId) -> Arc<Index> {
        self.program.indexes.of(self.program.tree(), map, self.entries_of(map))
    }
}
