//! Putting the marks of the options on a tree.

use std::sync::Arc;

use crate::document::{Kind, Marked, Node};
use crate::value::{Mark, PathStep};

/// Marks what `pattern` matches under `node`. What lies inside a computed value is marked later.
pub(crate) fn mark_at(node: &mut Node, pattern: &[PathStep], mark: Mark) {
    match (&mut node.kind, pattern.split_first()) {
        (Kind::Layered(..), _) => node.for_each_child_mut(|layer| mark_at(layer, pattern, mark)),
        (_, None) if mark == Mark::Sensitive => *node = node.clone().secret(),
        (Kind::Secret(inner), _) => mark_at(Arc::make_mut(inner), pattern, mark),
        (Kind::Sequence(items), Some((step, rest))) => {
            let matching = Arc::make_mut(items)
                .iter_mut()
                .enumerate()
                .filter(|(index, _)| step.matches(&PathStep::Index(*index)));
            matching.for_each(|(_, item)| mark_at(item, rest, mark));
        }
        (Kind::Mapping(entries), Some((step, rest))) => {
            for entry in Arc::make_mut(entries) {
                if matches!(entry.key.kind, Kind::Template(..)) {
                    // Under a computed key, the pattern keeps the step that the key must match.
                    defer(&mut entry.value, pattern, mark);
                } else if step.matches(&entry.key.key().into()) {
                    mark_at(&mut entry.value, rest, mark);
                }
            }
        }
        (Kind::Value(_) | Kind::Spelled(_), Some(_)) => {}
        // The elements of a written set are still where the pattern expects them.
        (Kind::Marked(_, marked), Some(_)) if marked.pattern.is_empty() => {
            mark_at(&mut Arc::make_mut(marked).inner, pattern, mark)
        }
        _ => defer(node, pattern, mark),
    }
}

fn defer(node: &mut Node, pattern: &[PathStep], mark: Mark) {
    node.kind =
        Kind::Marked(0, Arc::new(Marked { mark, pattern: pattern.into(), inner: node.clone() }));
}
