//! One tree out of many addresses.

use crate::document::{Document, Node, Tree};
use crate::error::Result;
use crate::eval::Budget;
use crate::source::{SourceMap, Span};
use crate::value::{Builder, Path, PathStep, Text, Value};

/// How to write a key, given the number of levels above it.
type Spelling<'a> = &'a dyn Fn(&str, usize) -> Text;

/// The tree with each node at its address. Those are sorted and do not clash. An index that no
/// address has holds null, so that the later ones keep their places.
pub(super) fn document(
    mut tree: Tree,
    leaves: &[(&Path, Node)],
    spell: Spelling<'_>,
    budget: &Budget<'_>,
) -> Result<Document> {
    let root = level(&mut tree, leaves, 0, spell, budget)?;
    Ok(Document::new(tree, root, SourceMap::default()))
}

fn level(
    tree: &mut Tree,
    leaves: &[(&Path, Node)],
    depth: usize,
    spell: Spelling<'_>,
    budget: &Budget<'_>,
) -> Result<Node> {
    if let [(address, only)] = leaves
        && address.len() == depth
    {
        return Ok(only.clone());
    }
    let (mut items, mut entries) = (Vec::new(), Vec::new());
    for run in leaves.chunk_by(|(a, _), (b, _)| a.get(depth) == b.get(depth)) {
        let member = level(tree, run, depth + 1, spell, budget)?;
        match run.first().and_then(|(address, _)| address.get(depth)) {
            Some(PathStep::Index(index)) => {
                budget.spend_members(index.saturating_sub(items.len()))?;
                items.resize(*index, Node::scalar(Value::NULL, Span::default()));
                items.push(member);
            }
            Some(PathStep::Key(key)) => entries.push((spell(key, depth), member)),
            _ => {}
        }
    }
    Ok(if items.is_empty() { tree.entries(entries) } else { tree.items(items) })
}
