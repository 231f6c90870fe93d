//! What was turned into a reference, and what was not.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fmt;
use std::sync::Arc;

use crate::document::{Document, Node, Tree};
use crate::error::Result;
use crate::eval::Budget;
use crate::source::Span;
use crate::value::{Builder, Path, Value};

/// A string that became a reference. Its paths hide the keys of secret maps.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reference {
    /// The input.
    pub at: Path,
    /// The output that it now reads.
    pub to: Path,
}

/// A string that stays literal although another resource has it. Its paths hide the keys of secret
/// maps.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Skipped {
    /// The input.
    pub at: Path,
    /// Why it is no reference.
    pub reason: Reason,
    /// The outputs that it could read: the first ten, sorted. The resource's own may be among them.
    pub candidates: Arc<[Path]>,
}

/// Why a string is [`Skipped`]. It prints as its name in lower case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Reason {
    /// Several resources have an equal claim to it.
    Ambiguous,
    /// The reference would be part of a cycle of resources.
    Cycle,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Ambiguous => "ambiguous",
            Self::Cycle => "cycle",
        })
    }
}

#[derive(Clone, Default)]
pub(super) struct Findings {
    pub references: Vec<Reference>,
    pub skipped: Vec<Skipped>,
}

impl Findings {
    pub fn report(&self, config: &Document, budget: &Budget<'_>) -> Result<Document> {
        let (mut tree, config, sources) = config.clone().into_parts();
        let references = self.references.iter().map(|Reference { at, to }| {
            Ok(map(&mut tree, [("at", printed(at, budget)?), ("to", printed(to, budget)?)]))
        });
        let references = references.collect::<Result<_>>()?;
        // Many entries share one list of candidates. It is printed once, and paid for each time.
        let mut lists: HashMap<*const [Path], (Node, u64)> = HashMap::new();
        let skipped = self.skipped.iter().map(|Skipped { at, reason, candidates }| {
            let (list, bytes) = match lists.entry(Arc::as_ptr(candidates)) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => {
                    let texts: Vec<String> = candidates.iter().map(Path::to_string).collect();
                    let bytes = texts.iter().map(|text| text.len() as u64).sum();
                    new.insert((Node::scalar(Value::tuple(texts), Span::default()), bytes))
                }
            };
            budget.spend_bytes(*bytes)?;
            Ok(map(
                &mut tree,
                [
                    ("at", printed(at, budget)?),
                    ("reason", printed(reason, budget)?),
                    ("candidates", list.clone()),
                ],
            ))
        });
        let skipped = skipped.collect::<Result<_>>()?;
        let (config, references, skipped) =
            (tree[config].clone(), tree.items(references), tree.items(skipped));
        let root =
            map(&mut tree, [("config", config), ("references", references), ("skipped", skipped)]);
        Ok(Document::new(tree, root, sources))
    }
}

fn printed(item: &impl fmt::Display, budget: &Budget<'_>) -> Result<Node> {
    let text = item.to_string();
    budget.spend_bytes(text.len() as u64)?;
    Ok(Node::scalar(text, Span::default()))
}

fn map<const N: usize>(tree: &mut Tree, entries: [(&str, Node); N]) -> Node {
    tree.entries(entries.into_iter().map(|(key, value)| (key.into(), value)).collect())
}
