//! `<<` with a template: the map that it gives lies under the map's own keys.

use std::collections::HashSet;

use super::merger::barrier;
use crate::document::{Directive, Document, Kind, Loose, Node, NodeId, Tag, Tree};
use crate::error::{Error, Result};
use crate::value::{Text, Value};

/// `document`, with the template of each `<<` moved under its map.
pub(super) fn with_templates_below(document: Document) -> Document {
    if !document.tree().codes().iter().any(|code| code.tag == Some(Tag::Merge)) {
        return document;
    }
    let (mut tree, root, sources) = document.into_parts();
    for map in tree.ids() {
        let Kind::Mapping(members) = tree[map].kind else { continue };
        let Some((_, template)) = members.entries().find(|(_, value)| tree.is_merged_in(*value))
        else {
            continue;
        };
        for (_, value) in members.entries() {
            if matches!(tree[value].kind, Kind::Mapping(_)) {
                // `<<` merges one level only.
                let (lowest, barrier) =
                    (tree.layers(value).last().unwrap_or(value), barrier(&mut tree));
                tree.notes_mut(barrier).directive = Some(Directive::OwnKey);
                tree.notes_mut(lowest).below = Some(barrier);
            }
        }
        replace_entry(&mut tree, map, template, Vec::new());
        tree.notes_mut(map).below = Some(template);
    }
    Document::at_root(tree, root, sources)
}

/// Puts those of `entries` that `map` lacks in place of its entry with the value `replaced`.
pub(super) fn replace_entry(
    tree: &mut Tree,
    map: NodeId,
    replaced: NodeId,
    entries: Vec<(NodeId, NodeId)>,
) {
    let own = tree[map].members().entries();
    let taken: HashSet<Text> = own.clone().map(|(key, _)| tree.key(key)).collect();
    let added = entries.iter().filter(|(key, _)| !taken.contains(&tree.key(*key)));
    let all = own.flat_map(|entry| {
        if entry.1 == replaced { added.clone().copied().collect() } else { vec![entry] }
    });
    let all: Vec<Loose> =
        all.flat_map(|(key, value)| [tree.loose(key), tree.loose(value)]).collect();
    let (old, tag) = (tree[map].clone(), tree.tag(&tree[map]).cloned());
    let new = Node::new(Kind::Mapping(tree.members_with_notes(all)), old.span);
    tree[map] = tree.tagged(new, tag.as_ref()).secret_if(old.is_secret());
}

/// Fails unless `value`, which follows a `<<`, is a map or may turn out to be one.
pub(super) fn check_merged(value: Value) -> Result<Value> {
    let is_map =
        !value.is_null() && (value.outer_type().is_mapping() || value.is_untyped_unknown());
    if is_map { Ok(value) } else { Err(no_map()) }
}

pub(super) fn no_map() -> Error {
    Error::invalid("`<<` merges a map, and this is none")
        .with_help("to merge several, write `<<: ${merge(one, two)}`")
}
