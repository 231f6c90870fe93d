//! Putting the marks of the options on a tree.

use crate::document::{Kind, NodeId, Tree};
use crate::value::{Mark, Path, PathStep};

/// Marks what `pattern` matches under the node `top`, and in the layers below it. What lies inside
/// a computed value is marked once that is computed.
pub(super) fn mark_at(tree: &mut Tree, top: NodeId, pattern: &[PathStep], mark: Mark) {
    for id in Vec::from_iter(tree.layers(top)) {
        mark_node(tree, id, pattern, mark);
        tree.notes(id)
            .unmerged
            .clone()
            .into_iter()
            .for_each(|map| mark_node(tree, map, pattern, mark));
    }
}

fn mark_node(tree: &mut Tree, id: NodeId, pattern: &[PathStep], mark: Mark) {
    match (&mut tree[id].kind, pattern.split_first()) {
        (_, None) if mark == Mark::Sensitive => tree[id] = tree[id].clone().secret_if(true),
        (Kind::Sequence(items), None) => items.is_set = true,
        (&mut Kind::Sequence(items), Some((step, rest))) => {
            let matching =
                items.ids().enumerate().filter(|(index, _)| step.matches(&(*index).into()));
            matching.for_each(|(_, item)| mark_at(tree, item, rest, mark));
        }
        (&mut Kind::Mapping(members), Some((step, rest))) => {
            for (key, value) in members.entries() {
                if tree[key].is_code() && *step != PathStep::Wildcard {
                    defer(tree, value, pattern, mark);
                } else if step.matches(&tree.key(key).into()) {
                    mark_entry(tree, key, value, rest, mark);
                }
            }
        }
        (Kind::Value(value), Some(_)) if value.exposed().members().next().is_none() => {}
        _ => defer(tree, id, pattern, mark),
    }
}

/// Marks inside the value of an entry whose key has matched.
fn mark_entry(tree: &mut Tree, key: NodeId, value: NodeId, pattern: &[PathStep], mark: Mark) {
    if !tree[key].is_code() || pattern.is_empty() && mark == Mark::Sensitive {
        return mark_at(tree, value, pattern, mark);
    }
    let with_key: Path = [&PathStep::Wildcard].into_iter().chain(pattern).cloned().collect();
    defer(tree, value, &with_key, mark);
}

fn defer(tree: &mut Tree, id: NodeId, pattern: &[PathStep], mark: Mark) {
    let (marks, new) = (&mut tree.notes_mut(id).marks, (mark, pattern.into()));
    if !marks.contains(&new) {
        marks.push(new);
    }
}
