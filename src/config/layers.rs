//! Laying one tree over another.

use std::collections::HashMap;
use std::sync::Arc;

use crate::code::for_each_reference;
use crate::document::{Document, Entry, Kind, Node};
use crate::error::{Diagnostic, Error, ErrorKind, Help, Result};
use crate::value::{Path, PathStep, Text};

/// Maps merge at every depth, and all else is replaced. A blank document adds nothing.
pub(super) fn merge_deeply(mut lower: Document, upper: Document) -> Result<Document> {
    let (is_lower_blank, is_upper_blank) = (lower.is_blank(), upper.is_blank());
    let upper = lower.adopt(upper)?;
    match (is_lower_blank, is_upper_blank) {
        (_, true) => {}
        (true, _) => lower.root = upper,
        _ => overlay(&mut lower.root, upper, &mut Path::default()),
    }
    Ok(lower)
}

/// Each top-level key of `upper` replaces that of `lower` whole.
pub(super) fn merge_top_level(mut lower: Document, upper: Document) -> Result<Document> {
    let upper = lower.adopt(upper)?;
    let (Some(below), Some(above)) = (entries_of(&lower.root), entries_of(&upper)) else {
        return Err(Error::invalid("only two maps can be merged"));
    };
    lower.root.kind = merge_entries(below, above, |old, new, _| *old = new);
    Ok(lower)
}

/// The entries of a map, with a mark on the whole map moved onto each value.
fn entries_of(node: &Node) -> Option<Vec<Entry>> {
    match &node.kind {
        Kind::Mapping(entries) => Some(entries.to_vec()),
        Kind::Secret(inner) => Some(
            entries_of(inner)?
                .into_iter()
                .map(|entry| Entry { value: entry.value.secret(), ..entry })
                .collect(),
        ),
        Kind::Value(value) => entries_of(&Node::opened(value, node.span)?),
        _ => None,
    }
}

fn merge_entries(
    mut entries: Vec<Entry>,
    upper: Vec<Entry>,
    mut merge: impl FnMut(&mut Node, Node, Text),
) -> Kind {
    let positions: HashMap<Text, usize> =
        entries.iter().enumerate().map(|(position, entry)| (entry.key.key(), position)).collect();
    for entry in upper {
        match positions.get(entry.key.key_text()).and_then(|position| entries.get_mut(*position)) {
            Some(old) => {
                merge(&mut old.value, entry.value, entry.key.key());
                old.key = entry.key;
            }
            None => entries.push(entry),
        }
    }
    Kind::Mapping(entries.into())
}

fn overlay(lower: &mut Node, upper: Node, path: &mut Path) {
    if let Some((below, above)) =
        entries_of(&upper).and_then(|above| Some((entries_of(lower)?, above)))
    {
        lower.kind = merge_entries(below, above, |old, new, key| {
            path.push(key);
            overlay(old, new, path);
            path.pop();
        });
    } else if refers_to(&upper, path) {
        let span = upper.span;
        *lower = Node::new(Kind::Layered(0..0, Arc::new([upper, lower.clone()])), span);
    } else {
        *lower = upper;
    }
}

/// Adds to the error of a key that reads itself why no layer below answered.
pub(super) fn explain_self_reference(diagnostic: &mut Diagnostic) {
    if let (ErrorKind::Cycle, [_]) = (&diagnostic.kind, &*diagnostic.notes) {
        diagnostic.help = Some(Help::Fixed(
            "a key sees its earlier value only if a layer below writes that key out; \
             to extend a computed map or a list, replace it whole, with `merge` or `concat`"
                .into(),
        ));
    }
}

/// Whether `node` is a template that may read `path`.
fn refers_to(node: &Node, path: &Path) -> bool {
    let Kind::Template(_, template) = &node.kind else { return false };
    let mut does = false;
    for_each_reference(&template.ast, &mut |reference| {
        let read = reference.literal_path();
        does |= path.overlaps(&read)
            || path.overlaps(read.strip_prefix(&[PathStep::from("self")]).unwrap_or(&read));
    });
    does
}
