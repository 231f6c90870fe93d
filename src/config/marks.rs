//! Putting the marks of the options on a tree.

use std::collections::HashMap;

use crate::document::{Kind, Members, NodeId, Tree};
use crate::value::{Mark, Path, PathStep, Text};

/// The nodes of the key and the value, by key.
type Entries = HashMap<Text, (NodeId, NodeId)>;

pub(super) struct Marker<'t> {
    tree: &'t mut Tree,
    /// The entries of each map that a pattern has named a key of, so that no other has to search
    /// it. `None` for a map with computed keys.
    entries: foldhash::HashMap<NodeId, Option<Entries>>,
}

impl<'t> Marker<'t> {
    pub fn new(tree: &'t mut Tree) -> Self {
        Self { tree, entries: Default::default() }
    }

    /// Marks what `pattern` matches under the node `top`, and in the layers below it. What lies
    /// inside a computed value is marked once that is computed.
    pub fn mark_at(&mut self, top: NodeId, pattern: &[PathStep], mark: Mark) {
        for id in Vec::from_iter(self.tree.layers(top)) {
            self.mark_node(id, pattern, mark);
            for map in self.tree.notes(id).unmerged.clone() {
                self.mark_node(map, pattern, mark);
            }
        }
    }

    fn mark_node(&mut self, id: NodeId, pattern: &[PathStep], mark: Mark) {
        let tree = &mut *self.tree;
        match (&mut tree[id].kind, pattern.split_first()) {
            (_, None) if mark == Mark::Sensitive => tree[id] = tree[id].clone().secret_if(true),
            (Kind::Sequence(items), None) => items.is_set = true,
            (&mut Kind::Sequence(items), Some((step, rest))) => {
                let matching =
                    items.ids().enumerate().filter(|(index, _)| step.matches(&(*index).into()));
                matching.for_each(|(_, item)| self.mark_at(item, rest, mark));
            }
            (&mut Kind::Mapping(members), Some((step, rest))) => {
                for (key, value) in self.candidates(id, members, step) {
                    if self.tree[key].is_code() && *step != PathStep::Wildcard {
                        self.defer(value, pattern, mark);
                    } else if step.matches(&self.tree.key(key).into()) {
                        self.mark_entry(key, value, rest, mark);
                    }
                }
            }
            (Kind::Value(value), Some(_))
                if value.exposed().under_tag().members().next().is_none() => {}
            _ => self.defer(id, pattern, mark),
        }
    }

    /// The entries of the map `id` that `step` may name.
    fn candidates(
        &mut self,
        id: NodeId,
        members: Members,
        step: &PathStep,
    ) -> Vec<(NodeId, NodeId)> {
        let tree = &*self.tree;
        let by_key = || members.entries().map(|entry| (tree.key(entry.0), entry)).collect();
        let index = || (!tree.has_computed_key(members)).then(by_key);
        match step.key() {
            Some(key) if let Some(entries) = self.entries.entry(id).or_insert_with(index) => {
                Vec::from_iter(entries.get(&key).copied())
            }
            _ => members.entries().collect(),
        }
    }

    /// Marks inside the value of an entry whose key has matched.
    fn mark_entry(&mut self, key: NodeId, value: NodeId, pattern: &[PathStep], mark: Mark) {
        if !self.tree[key].is_code() || pattern.is_empty() && mark == Mark::Sensitive {
            return self.mark_at(value, pattern, mark);
        }
        let with_key: Path = [&PathStep::Wildcard].into_iter().chain(pattern).cloned().collect();
        self.defer(value, &with_key, mark);
    }

    fn defer(&mut self, id: NodeId, pattern: &[PathStep], mark: Mark) {
        let (marks, new) = (&mut self.tree.notes_mut(id).marks, (mark, pattern.into()));
        if !marks.contains(&new) {
            marks.push(new);
        }
    }
}
