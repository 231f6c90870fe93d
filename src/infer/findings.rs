//! What was turned into a reference, and what was not.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fmt;
use std::sync::Arc;

use crate::document::Node;
use crate::error::{Result, Span};
use crate::eval::Budget;
use crate::value::{Path, Tree};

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
    pub fn report(&self, config: &Node, budget: &Budget<'_>) -> Result<Node> {
        let references = self.references.iter().map(|Reference { at, to }| {
            Ok(map([("at", printed(at, budget)?), ("to", printed(to, budget)?)]))
        });
        let references = Node::from_items(references.collect::<Result<_>>()?);
        // Many entries share one list of candidates. It is printed once, and paid for each time.
        let mut lists: HashMap<*const [Path], (Node, u64)> = HashMap::new();
        let skipped = self.skipped.iter().map(|Skipped { at, reason, candidates }| {
            let (list, bytes) = match lists.entry(Arc::as_ptr(candidates)) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => {
                    let texts: Vec<String> = candidates.iter().map(Path::to_string).collect();
                    let bytes = texts.iter().map(|text| text.len() as u64).sum();
                    let items = texts.into_iter().map(|text| Node::scalar(text, Span::default()));
                    new.insert((Node::from_items(items.collect()), bytes))
                }
            };
            budget.spend_bytes(*bytes)?;
            Ok(map([
                ("at", printed(at, budget)?),
                ("reason", printed(reason, budget)?),
                ("candidates", list.clone()),
            ]))
        });
        let skipped = Node::from_items(skipped.collect::<Result<_>>()?);
        Ok(map([("config", config.clone()), ("references", references), ("skipped", skipped)]))
    }
}

fn printed(item: &impl fmt::Display, budget: &Budget<'_>) -> Result<Node> {
    let text = item.to_string();
    budget.spend_bytes(text.len() as u64)?;
    Ok(Node::scalar(text, Span::default()))
}

fn map<const N: usize>(entries: [(&str, Node); N]) -> Node {
    Node::from_entries(entries.into_iter().map(|(key, value)| (key.into(), value)).collect())
}
