//! The outcome of comparing two values, from which the text, the edits and both sides are read.

use super::canonical::set_of;
use super::outline::Outline;
use super::path::EditStep;
use crate::value::{PathStep, Text, Value};

/// Its values are canonical, and marked wherever they must be hidden. A container that is not
/// `Same` has a change inside, unless it is the root.
#[derive(Clone)]
pub(super) enum Diff {
    Same(Value),
    Added(Value),
    Removed(Value),
    Replaced(Value, Value),
    Mapping(Vec<(Text, Diff)>),
    List(Vec<Diff>),
    Set(Box<SetDiff>),
}

#[derive(Clone, Default)]
pub(super) struct SetDiff {
    /// In no order: most readers only count them.
    pub unchanged: Vec<Value>,
    /// In canonical order.
    pub changed: Vec<(EditStep, Diff)>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Side {
    Before,
    After,
}

impl Diff {
    pub fn is_same(&self) -> bool {
        matches!(self, Self::Same(_))
    }

    /// The value on one side, if there is one.
    pub fn side(&self, side: Side) -> Option<Value> {
        match (self, side) {
            (Self::Added(_), Side::Before) | (Self::Removed(_), Side::After) => None,
            (Self::Same(value) | Self::Added(value) | Self::Removed(value), _)
            | (Self::Replaced(value, _), Side::Before)
            | (Self::Replaced(_, value), Side::After) => Some(value.clone()),
            (Self::Mapping(entries), _) => {
                let mut present = Vec::with_capacity(entries.len());
                for (key, diff) in entries {
                    present.extend(diff.side(side).map(|value| (key.clone(), value)));
                }
                Some(Value::object(present))
            }
            (Self::List(items), _) => Some(Value::tuple(sides(items.iter(), side))),
            (Self::Set(set), _) => {
                let mut elements = sides(set.changed.iter().map(|(_, diff)| diff), side);
                elements.extend(set.unchanged.iter().cloned());
                Some(set_of(elements))
            }
        }
    }

    /// `Same` if nothing inside has changed.
    pub fn folded(self) -> Self {
        let is_same = match &self {
            Self::Mapping(entries) => entries.iter().all(|(_, diff)| diff.is_same()),
            Self::List(items) => items.iter().all(Self::is_same),
            Self::Set(set) => set.changed.is_empty(),
            _ => false,
        };
        is_same.then(|| self.side(Side::After)).flatten().map_or(self, Self::Same)
    }

    /// A change inside a secret is a change of the whole, as its path would give away the keys.
    pub fn sealed(self, is_after_sensitive: bool) -> Self {
        let side = |side| self.side(side).unwrap_or(Value::NULL);
        match &self {
            Self::Same(value) => Self::Same(value.clone().sensitive()),
            _ => Self::Replaced(
                side(Side::Before).sensitive(),
                side(Side::After).sensitive_if(is_after_sensitive),
            ),
        }
    }

    /// Marks `secrets` in the earlier values that go away.
    pub fn hide_earlier(&mut self, secrets: &Outline) {
        let hide_member = |step: PathStep, diff: &mut Self| {
            if let Some(inner) = secrets.secrets_at(&step) {
                diff.hide_earlier(inner);
            }
        };
        match self {
            Self::Same(_) | Self::Added(_) => {}
            Self::Removed(value) | Self::Replaced(value, _) => *value = secrets.hide(value),
            _ if secrets.is_find() => *self = self.clone().sealed(false),
            Self::Mapping(entries) => {
                for (key, diff) in entries {
                    hide_member(key.clone().into(), diff);
                }
            }
            Self::List(items) => {
                for diff in items {
                    hide_member(PathStep::Wildcard, diff);
                }
            }
            Self::Set(set) => {
                let Some(secrets) = secrets.member(&PathStep::Wildcard) else { return };
                for (step, diff) in &mut set.changed {
                    if let Self::Removed(_) = diff {
                        step.hide(secrets);
                    }
                    diff.hide_earlier(secrets);
                }
            }
        }
    }
}

fn sides<'d>(diffs: impl Iterator<Item = &'d Diff>, side: Side) -> Vec<Value> {
    let mut values = Vec::new();
    for diff in diffs {
        values.extend(diff.side(side));
    }
    values
}
