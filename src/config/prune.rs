//! From a tree with its slots filled to the part of it that is known.

use std::sync::Arc;

use crate::error::{Error, Result};
use crate::formats::{Document, Entry, Kind, Node, Shape, Sources, Spelled, View, first_repeat};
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

/// Removes each unknown with the nearest map entry around it, and lists those entries. `None` if
/// there is an unknown with no entry around it.
pub(super) fn pruned(
    node: &Node,
    path: &mut Path,
    is_secret: bool,
    removed: &mut Vec<Path>,
) -> Option<Node> {
    let kind = match &node.kind {
        Kind::Value(value) if !value.is_wholly_known() => {
            return pruned(&Node::opened(value, node.span)?, path, is_secret, removed);
        }
        Kind::Secret(inner) => return pruned(inner, path, true, removed).map(Node::secret),
        Kind::Sequence(items) => {
            let listed = removed.len();
            let kept = items.iter().enumerate().map(|(index, item)| {
                path.push(index);
                let kept = pruned(item, path, is_secret, removed);
                path.pop();
                kept
            });
            let Some(kept) = kept.collect() else {
                removed.truncate(listed);
                return None;
            };
            Kind::Sequence(kept)
        }
        Kind::Mapping(entries) => {
            let kept = entries.iter().filter_map(|Entry { key, value }| {
                path.push(if is_secret { PathStep::Sensitive } else { key.key().into() });
                let is_key_known =
                    !matches!(&key.kind, Kind::Spelled(spelled) if spelled.value.is_unknown());
                let kept = is_key_known.then(|| pruned(value, path, is_secret, removed)).flatten();
                removed.extend(kept.is_none().then(|| path.clone()));
                path.pop();
                kept.map(|value| Entry { key: key.clone(), value })
            });
            Kind::Mapping(kept.collect())
        }
        other => other.clone(),
    };
    Some(Node::new(kind, node.span))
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
