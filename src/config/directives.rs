//! Finding how the nodes of a later layer merge: by their tags, and by the merge keys.

use std::sync::Arc;

use crate::document::{Directive, Document, Kind, NodeId, Tree};
use crate::format::Format;
use crate::value::{Path, PathStep, Text};

/// The lists at `pattern` merge item by item, by these `fields`.
#[derive(Clone)]
pub(crate) struct MergeKey {
    pub pattern: Path,
    pub fields: Arc<[Text]>,
}

/// `layer`, with a directive in place of each merging tag and on each list that has a merge key.
pub(super) fn with_directives(layer: Document, merge_keys: &[MergeKey]) -> Document {
    if merge_keys.is_empty() && !layer.sources().has_format(Format::Yaml) {
        return layer;
    }
    let (mut tree, root, sources) = layer.into_parts();
    note(&mut tree, root, &Vec::from_iter(merge_keys.iter().map(|key| (&*key.pattern, key))));
    Document::at_root(tree, root, sources)
}

/// Tells whether the node has a directive now. Each of `keys` comes with what is left of its pattern.
fn note(tree: &mut Tree, id: NodeId, keys: &[(&[PathStep], &MergeKey)]) -> bool {
    let tagged = match tree.tag(&tree[id]).map(Text::as_str) {
        Some("!reset") => Some(Directive::Reset),
        Some("!override") => Some(Directive::Override),
        Some("!append") => Some(Directive::Append),
        _ => None,
    };
    if tagged.is_some() {
        tree.take_tag(id);
    }
    let (members, is_list) = (tree[id].members(), matches!(tree[id].kind, Kind::Sequence(_)));
    let mut is_nested = false;
    for (position, member) in members.ids().enumerate().filter(|(at, _)| is_list || at % 2 == 1) {
        let step = || {
            members
                .get(position.wrapping_sub(1))
                .filter(|_| !is_list)
                .map_or(position.into(), |key| PathStep::from(tree.key(key)))
        };
        let inner = keys.iter().filter_map(|(pattern, key)| {
            pattern
                .split_first()
                .filter(|(first, _)| first.matches(&step()))
                .map(|(_, rest)| (rest, *key))
        });
        let inner = Vec::from_iter(inner);
        is_nested |= note(tree, member, &inner);
    }
    let key = keys.iter().rfind(|(rest, _)| is_list && rest.is_empty());
    let keyed = key.map(|(_, key)| Directive::MergeBy(key.fields.clone()));
    let Some(directive) = tagged.or(keyed).or(is_nested.then_some(Directive::Nested)) else {
        return false;
    };
    tree.notes_mut(id).directive = Some(directive);
    true
}
