//! A plan as data: the change of each top-level key, and the edits by path.

use super::diff::{Diff, Side};
use super::path::{EditPath, EditStep};
use crate::limits::Limit;
use crate::value::{Extent, Text, Value};

/// What happens to a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Action {
    /// It is new. Terraform says `create`.
    Add,
    /// It goes away. Terraform says `delete`.
    Remove,
    /// It changes, or may change once it is known.
    Update,
}

/// One of the smallest changes that lead from the earlier data to the new.
///
/// To apply edits, make the removals first, last one first, and then the others in order.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Edit {
    /// What happens.
    pub action: Action,
    /// Where: in the earlier data for a removal, and else in the new.
    pub path: EditPath,
    /// The earlier value, unless this is an addition. It is marked where it must stay hidden.
    pub before: Option<Value>,
    /// The new value, with its unknowns and marks, unless this is a removal.
    pub after: Option<Value>,
}

/// What becomes of one top-level key. Sets are tuples in canonical order on both sides.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Change {
    /// The key.
    pub key: Text,
    /// What happens, if anything does.
    pub action: Option<Action>,
    /// The earlier value, if there is one. It is marked where it must stay hidden.
    pub before: Option<Value>,
    /// The new value, if there is one, with the earlier values at ignored paths.
    pub after: Option<Value>,
}

impl Diff {
    pub(super) fn action(&self) -> Option<Action> {
        match self {
            Self::Same(_) => None,
            Self::Added(_) => Some(Action::Add),
            Self::Removed(_) => Some(Action::Remove),
            _ => Some(Action::Update),
        }
    }
}

impl Change {
    pub(super) fn new(key: &Text, diff: &Diff) -> Self {
        let (before, after) = (diff.side(Side::Before), diff.side(Side::After));
        Self { key: key.clone(), action: diff.action(), before, after }
    }
}

/// Walks the changed parts of a diff, depth first.
pub(super) struct EditCollector {
    edits: Vec<Edit>,
    /// The way to the current part, in the earlier data and in the new.
    trail: Vec<(EditStep, EditStep)>,
    /// Each edit has its own copy of the way to it, so many deep ones outgrow their input.
    bytes_left: u64,
}

impl EditCollector {
    pub fn collect(entries: &[(Text, Diff)], max_bytes: u64) -> Result<Vec<Edit>, Limit> {
        let mut collector = Self { edits: Vec::new(), trail: Vec::new(), bytes_left: max_bytes };
        collector.entries(entries).ok_or(Limit::Bytes(max_bytes))?;
        Ok(collector.edits)
    }

    /// `None` once the bytes have run out.
    fn entries(&mut self, entries: &[(Text, Diff)]) -> Option<()> {
        for (key, diff) in entries.iter().filter(|(_, diff)| !diff.is_same()) {
            self.visit((EditStep::Key(key.clone()), EditStep::Key(key.clone())), diff)?;
        }
        Some(())
    }

    fn visit(&mut self, steps: (EditStep, EditStep), diff: &Diff) -> Option<()> {
        self.trail.push(steps);
        match diff {
            Diff::Mapping(entries) => self.entries(entries)?,
            Diff::List(items) => {
                let (mut earlier, mut new) = (0, 0);
                for item in items {
                    if !item.is_same() {
                        self.visit((EditStep::Index(earlier), EditStep::Index(new)), item)?;
                    }
                    earlier += usize::from(!matches!(item, Diff::Added(_)));
                    new += usize::from(!matches!(item, Diff::Removed(_)));
                }
            }
            Diff::Set(set) => {
                for (step, element) in &set.changed {
                    self.visit((step.clone(), step.clone()), element)?;
                }
            }
            leaf => self.record(leaf)?,
        }
        self.trail.pop();
        Some(())
    }

    fn record(&mut self, leaf: &Diff) -> Option<()> {
        let Some(action) = leaf.action() else { return Some(()) };
        self.bytes_left = self.bytes_left.checked_sub(Extent::of_members(self.trail.len()))?;
        let step = |(earlier, new): &(EditStep, EditStep)| {
            if action == Action::Remove { earlier.clone() } else { new.clone() }
        };
        self.edits.push(Edit {
            action,
            path: EditPath(self.trail.iter().map(step).collect()),
            before: leaf.side(Side::Before),
            after: leaf.side(Side::After),
        });
        Some(())
    }
}
