//! From a tree with its slots filled to the part of it that is known.

use std::sync::Arc;

use crate::document::{Document, Entry, Kind, Node, Shape, Sources, Spelled, View, first_repeat};
use crate::error::{Error, Result};
use crate::limits::Limit;
use crate::value::{Path, PathStep, Value};

/// The document with each slot replaced by its value. Keys that come out the same are an error.
pub(super) fn inlined(document: &Document) -> Result<Document> {
    let mut root = document.root.clone();
    if let Some(fills) = &document.fills {
        let mut failures = None;
        inline(&mut root, fills, &document.sources, &mut failures);
        failures.map_or(Ok(()), Err)?;
    }
    Ok(Document::new(root, document.sources.clone()))
}

fn inline(node: &mut Node, fills: &[Value], sources: &Sources, failures: &mut Option<Error>) {
    let fill = |slot: u32| fills.get(slot as usize).cloned().unwrap_or(Value::NULL);
    match &mut node.kind {
        Kind::Template(slot, _) | Kind::Marked(slot, _) => node.kind = Kind::Value(fill(*slot)),
        Kind::Layered(_, layers) => {
            *node = layers[0].clone();
            inline(node, fills, sources, failures);
        }
        Kind::Mapping(entries) => {
            let (mut has_computed_key, mut has_secret_key) = (false, false);
            for Entry { key, value } in Arc::make_mut(entries) {
                if let Kind::Template(slot, template) = &key.kind {
                    let computed = fill(*slot);
                    has_computed_key = true;
                    has_secret_key |= computed.is_sensitive();
                    key.kind = match computed.exposed().clone() {
                        value @ Value::Unknown(_) => Kind::Spelled(Arc::new(Spelled {
                            value,
                            text: template.text().into(),
                            format: None,
                        })),
                        text => Kind::Value(text),
                    };
                }
                inline(value, fills, sources, failures);
            }
            if let Some((first, second)) = has_computed_key.then(|| first_repeat(entries)).flatten()
            {
                sources
                    .duplicate_key(first.key_text(), first.span, second.span)
                    .redacted_if(has_secret_key)
                    .add_to(failures);
            }
            if has_secret_key {
                *node = node.clone().secret();
            }
        }
        _ => node.for_each_child_mut(|child| inline(child, fills, sources, failures)),
    }
}

/// What is left of a node, or of an entry, without its unknowns.
pub(super) enum Left<T> {
    All,
    Part(T),
    Nothing,
}

impl<T> Left<T> {
    fn map<U>(self, change: impl FnOnce(T) -> U) -> Left<U> {
        match self {
            Self::All => Left::All,
            Self::Part(part) => Left::Part(change(part)),
            Self::Nothing => Left::Nothing,
        }
    }
}

/// The paths of the removed entries. Each repeats the keys above it, so together they can be far
/// larger than the tree.
pub(super) struct Removed {
    paths: Vec<Path>,
    bytes: u64,
    max_bytes: u64,
}

impl Removed {
    pub fn within(max_bytes: u64) -> Self {
        Self { paths: Vec::new(), bytes: 0, max_bytes }
    }

    fn add(&mut self, path: &Path) {
        if self.bytes <= self.max_bytes {
            self.bytes = self.bytes.saturating_add(path.bytes());
            self.paths.push(path.clone());
        }
    }

    pub fn into_paths(self) -> Result<Vec<Path>> {
        match self.bytes > self.max_bytes {
            true => {
                Err(Error::new(Limit::Bytes(self.max_bytes))
                    .with_detail("the list of unknown keys"))
            }
            false => Ok(self.paths),
        }
    }
}

/// Removes each unknown with the nearest map entry around it, and lists those entries. Nothing is
/// left if there is an unknown with no entry around it.
pub(super) fn pruned(
    node: &Node,
    path: &mut Path,
    is_secret: bool,
    removed: &mut Removed,
) -> Left<Node> {
    let kind = match &node.kind {
        Kind::Value(value) if !value.is_wholly_known() => {
            let opened = Node::opened(value, node.span);
            return opened.map_or(Left::Nothing, |node| pruned(&node, path, is_secret, removed));
        }
        Kind::Secret(inner) => return pruned(inner, path, true, removed).map(Node::secret),
        Kind::Sequence(items) => {
            let (listed, mut is_lost) = (removed.paths.len(), false);
            let kept = rebuilt(items, |index, item| {
                path.push(index);
                let left = pruned(item, path, is_secret, removed);
                path.pop();
                is_lost |= matches!(left, Left::Nothing);
                left
            });
            if is_lost {
                removed.paths.truncate(listed);
                return Left::Nothing;
            }
            kept.map(Kind::Sequence)
        }
        Kind::Mapping(entries) => rebuilt(entries, |_, Entry { key, value }| {
            path.push(if is_secret { PathStep::Sensitive } else { key.key().into() });
            let left = match &key.kind {
                Kind::Spelled(spelled) if spelled.value.is_unknown() => Left::Nothing,
                _ => pruned(value, path, is_secret, removed),
            };
            if matches!(left, Left::Nothing) {
                removed.add(path);
            }
            path.pop();
            left.map(|value| Entry { key: key.clone(), value })
        })
        .map(Kind::Mapping),
        _ => Left::All,
    };
    kind.map(|kind| Node::new(kind, node.span))
}

/// What is left of each member. They are copied only if one of them changes.
fn rebuilt<T: Clone>(
    members: &[T],
    mut left_of: impl FnMut(usize, &T) -> Left<T>,
) -> Left<Arc<[T]>> {
    let mut kept: Option<Vec<T>> = None;
    for (index, member) in members.iter().enumerate() {
        let before = || members.iter().take(index).cloned().collect();
        match left_of(index, member) {
            Left::All => kept.iter_mut().for_each(|kept| kept.push(member.clone())),
            Left::Part(part) => kept.get_or_insert_with(before).push(part),
            Left::Nothing => _ = kept.get_or_insert_with(before),
        }
    }
    kept.map_or(Left::All, |kept| Left::Part(kept.into()))
}

/// Lists the path of each unknown, and of each entry whose key is unknown.
pub(super) fn collect_unknown_paths(view: View<'_>, path: &mut Path, paths: &mut Vec<Path>) {
    if let Shape::Scalar(Value::Unknown(_)) = view.shape() {
        paths.push(path.clone());
    }
    let items = view.items().enumerate().map(|(index, item)| (PathStep::Index(index), Some(item)));
    for (step, member) in items.chain(
        view.entries().map(|(key, value)| (key.step(), Some(value).filter(|_| !key.is_unknown))),
    ) {
        path.push(step);
        match member {
            Some(member) => collect_unknown_paths(member, path, paths),
            None => paths.push(path.clone()),
        }
        path.pop();
    }
}
