//! From a tree with its slots filled to the part of it that is known.

use super::failures::failed_parts;
use crate::document::{Kind, Members, Node, NodeId, Tree, View};
use crate::error::{Error, Result};
use crate::format::Format;
use crate::limits::Limit;
use crate::value::{Path, PathStep, Value};

/// What is left of a node without its unknowns.
pub(super) enum Left {
    All,
    Part(Node),
    /// With whether that is because something in it failed.
    Nothing {
        has_failed: bool,
    },
}

/// Removes each unknown with the nearest map entry around it. It only adds nodes to the tree.
pub(super) struct Pruner<'t> {
    tree: &'t mut Tree,
    format: Option<Format>,
    path: Path,
    /// The entries, each with whether it failed. Each path repeats the keys above it, so together
    /// they can be far larger than the tree.
    removed: Vec<(Path, bool)>,
    bytes: u64,
    max_bytes: u64,
}

impl<'t> Pruner<'t> {
    pub fn new(tree: &'t mut Tree, format: Option<Format>, max_bytes: u64) -> Self {
        Self { tree, format, path: Path::default(), removed: Vec::new(), bytes: 0, max_bytes }
    }

    pub fn into_removed(self) -> Result<Vec<(Path, bool)>> {
        match self.bytes > self.max_bytes {
            true => {
                Err(Error::new(Limit::Bytes(self.max_bytes))
                    .with_detail("the list of unknown keys"))
            }
            false => Ok(self.removed),
        }
    }

    pub fn node(&mut self, id: NodeId, is_secret: bool) -> Left {
        let node = match &self.tree[id].kind {
            Kind::Value(value) if !value.is_wholly_known() => {
                let value = value.clone();
                let Some(opened) = self.tree.open(&value, self.tree[id].span, self.format) else {
                    return nothing(&value);
                };
                opened
            }
            Kind::UnknownKey(key) => return nothing(&key.value),
            Kind::Sequence(_) | Kind::Mapping(_) => self.tree[id].clone(),
            _ => return Left::All,
        };
        let is_secret = is_secret || node.is_secret();
        let kept = match node.kind {
            Kind::Sequence(items) => {
                self.items(items, is_secret).map(|kept| kept.map(Kind::Sequence))
            }
            _ => Ok(self.entries(node.members(), is_secret).map(Kind::Mapping)),
        };
        match kept {
            Ok(Some(kind)) => {
                let tag = self.tree.tag(&node).cloned();
                let part = self.tree.tagged(Node::new(kind, node.span), tag.as_ref());
                Left::Part(part.secret_if(node.is_secret()))
            }
            Ok(None) => Left::All,
            Err(has_failed) => Left::Nothing { has_failed },
        }
    }

    /// The new items, if any changes. A list that loses one goes whole.
    fn items(&mut self, items: Members, is_secret: bool) -> Result<Option<Members>, bool> {
        let (listed, mut changes, mut loss) = (self.removed.len(), Vec::new(), None);
        for (index, item) in items.ids().enumerate() {
            self.path.push(index);
            match self.node(item, is_secret) {
                Left::All => {}
                Left::Part(part) => changes.push((item, Some(part))),
                Left::Nothing { has_failed } => loss = loss.max(Some(has_failed)),
            }
            self.path.pop();
        }
        match loss {
            Some(has_failed) => {
                Err(self.removed.drain(listed..).any(|(_, has_failed)| has_failed) || has_failed)
            }
            None => Ok(self.changed(items, changes)),
        }
    }

    fn entries(&mut self, members: Members, is_secret: bool) -> Option<Members> {
        let mut changes = Vec::new();
        for (key, value) in members.entries() {
            self.path.push(self.tree.step_of(key, is_secret));
            let left = match self.node(key, is_secret) {
                Left::All => self.node(value, is_secret),
                lost => lost,
            };
            match left {
                Left::All => {}
                Left::Part(part) => changes.push((value, Some(part))),
                Left::Nothing { has_failed } => {
                    changes.extend([(key, None), (value, None)]);
                    self.bytes = self.bytes.saturating_add(self.path.bytes());
                    self.removed.extend(
                        (self.bytes <= self.max_bytes).then(|| (self.path.clone(), has_failed)),
                    );
                }
            }
            self.path.pop();
        }
        self.changed(members, changes)
    }

    /// A copy of `members` in which some are replaced or left out, unless none is.
    fn changed(
        &mut self,
        members: Members,
        changes: Vec<(NodeId, Option<Node>)>,
    ) -> Option<Members> {
        let mut changes = changes.into_iter().peekable();
        changes.peek()?;
        let kept =
            members.ids().filter_map(|id| match changes.next_if(|(changed, _)| *changed == id) {
                Some((_, node)) => node,
                None => Some(self.tree[id].clone()),
            });
        let kept: Vec<Node> = kept.collect();
        Some(self.tree.members(kept))
    }
}

fn nothing(unknown: &Value) -> Left {
    Left::Nothing { has_failed: failed_parts(unknown).next().is_some() }
}

/// Lists the path of each unknown, and of each entry whose key is unknown.
pub(super) fn collect_unknown_paths(view: View<'_>, path: &mut Path, paths: &mut Vec<Path>) {
    let is_unknown = |value: &Value| value.is_unknown() && failed_parts(value).next().is_none();
    paths.extend(view.as_value().is_some_and(is_unknown).then(|| path.clone()));
    let items = view.items().enumerate().map(|(index, item)| (PathStep::Index(index), Some(item)));
    for (step, member) in items.chain(
        view.entries().map(|(key, value)| (key.step(), Some(value).filter(|_| !key.is_unknown()))),
    ) {
        path.push(step);
        match member {
            Some(member) => collect_unknown_paths(member, path, paths),
            None => paths.push(path.clone()),
        }
        path.pop();
    }
}
