//! Laying documents over each other.

use super::merger::{Blanks, Merger, last_tag};
use crate::document::{Document, Kind, Loose, Node, NodeId, Template, Tree};
use crate::error::{Error, Result};
use crate::source::SourceMap;

/// Maps merge at every depth, and all else is replaced. A layer that is blank or null adds nothing.
pub(super) fn merge_deeply(mut layers: Vec<Document>) -> Result<(Document, Blanks)> {
    let is_alone = layers.len() == 1;
    if let Some(only) =
        layers.pop_if(|only| is_alone && only.tree().notes(only.root).directive.is_none())
    {
        return Ok((only, Blanks::new()));
    }
    let is_blank: Vec<bool> = layers.iter().map(Document::is_blank).collect();
    let (mut tree, roots, sources) = side_by_side(layers)?;
    let roots =
        roots.into_iter().zip(is_blank).filter_map(|(root, is_blank)| (!is_blank).then_some(root));
    let (nulls, others): (Vec<_>, Vec<_>) = roots.partition(|root| {
        matches!(&tree[*root].kind, Kind::Value(it) if it.is_null())
            && tree.notes(*root).directive.is_none()
    });
    let mut merger = Merger::new(&mut tree);
    let root = merger.stack(if others.is_empty() { &nulls } else { &others }, false);
    let blanks = merger.finish(&sources)?;
    let root = root.unwrap_or_else(|| match others.last() {
        Some(reset) => tree.code(Template::omitting(), tree[*reset].span).into(),
        None => Node::blank().into(),
    });
    Ok((Document::new(tree, root, sources), blanks))
}

/// Each top-level key of `upper` replaces that of `lower` whole.
pub(super) fn merge_top_level(lower: Document, upper: Document) -> Result<Document> {
    let (mut tree, roots, sources) = side_by_side(vec![lower, upper])?;
    let mut merger = Merger::new(&mut tree);
    if !roots.iter().all(|root| merger.is_map(*root)) {
        return Err(Error::invalid("only two maps can be merged"));
    }
    let entries = merger.entries_by_key(&roots);
    let tops = entries.iter().filter_map(|(key, values)| Some([*key, *values.last()?]));
    let members: Vec<Loose> = tops.flatten().map(|id| tree.loose(id)).collect();
    let span = roots.first().map(|root| tree[*root].span).unwrap_or_default();
    let root = Node::new(Kind::Mapping(tree.members_with_notes(members)), span);
    let root = tree.tagged(root, last_tag(&tree, &roots).as_ref());
    Ok(Document::new(tree, root, sources))
}

/// One tree that holds all the `documents`, and the root of each.
fn side_by_side(documents: Vec<Document>) -> Result<(Tree, Vec<NodeId>, SourceMap)> {
    let (mut all, mut roots, mut all_sources) = (Tree::default(), Vec::new(), SourceMap::default());
    for (tree, root, sources) in documents.into_iter().map(Document::into_parts) {
        roots.push(all.append(tree, root, all_sources.append(&sources)?));
    }
    Ok((all, roots, all_sources))
}
