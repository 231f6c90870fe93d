//! One tree out of many addresses.

use crate::document::Node;
use crate::error::{Result, Span};
use crate::eval::Budget;
use crate::value::{Path, PathStep, Text, Tree, Value};

/// How to write a key, given the number of levels above it.
type Spelling<'a> = &'a dyn Fn(&str, usize) -> Text;

/// The tree with each node at its address. Those are sorted and do not clash. An index that no
/// address has holds null, so that the later ones keep their places.
pub(super) fn tree(
    leaves: &[(&Path, Node)],
    spell: Spelling<'_>,
    budget: &Budget<'_>,
) -> Result<Node> {
    level(leaves, 0, spell, budget)
}

fn level(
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
        let member = level(run, depth + 1, spell, budget)?;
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
    Ok(if items.is_empty() { Node::from_entries(entries) } else { Node::from_items(items) })
}
