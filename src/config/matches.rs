//! Whether a pattern matches anything, since one that does not is likely a misspelling.

use super::navigate::Navigator;
use super::program::Program;
use super::session::Session;
use crate::document::{Kind, NodeId, View};
use crate::value::{Mark, PathStep};

/// Whether `pattern` matches in a result. What is unknown or has failed counts as a match.
pub(crate) fn view_matches(view: View<'_>, pattern: &[PathStep]) -> bool {
    let Some((step, rest)) = pattern.split_first() else { return true };
    if let Some(value) = view.as_value() {
        return !matches!(value.marked_at(pattern, Mark::Sensitive), Ok(None));
    }
    let members = || view.unmarked().members();
    *step == PathStep::Wildcard && members().next().is_none()
        || view.entries().any(|(key, _)| key.is_unknown())
        || members().any(|(at, member)| step.matches(&at) && view_matches(member, rest))
}

impl Program {
    /// Whether `pattern` matches what is written, or leads into something computed.
    pub fn may_match(&self, pattern: &[PathStep]) -> bool {
        self.matches_under(self.document.root, pattern, &|_, _| true)
    }

    /// Whether `pattern` matches what is written, whatever is computed.
    pub fn surely_matches(&self, pattern: &[PathStep]) -> bool {
        self.matches_under(self.document.root, pattern, &|_, _| false)
    }

    fn matches_under(
        &self,
        id: NodeId,
        pattern: &[PathStep],
        in_computed: &dyn Fn(NodeId, &[PathStep]) -> bool,
    ) -> bool {
        let (tree, Some((step, rest))) = (self.tree(), pattern.split_first()) else { return true };
        let matches = |at: PathStep, member| {
            step.matches(&at) && self.matches_under(member, rest, in_computed)
        };
        let navigator = Navigator::new(self);
        match &tree[id].kind {
            Kind::Value(value) => view_matches(View::of_value(value), pattern),
            Kind::Sequence(members) | Kind::Mapping(members)
                if members.count() == 0 && *step == PathStep::Wildcard =>
            {
                true
            }
            Kind::Sequence(items) => {
                items.ids().enumerate().any(|(index, item)| matches(index.into(), item))
            }
            Kind::Mapping(members)
                if !navigator.has_computed_key(id) && self.beneath(id).is_none() =>
            {
                match step.key() {
                    Some(key) => {
                        navigator.written(id, &key).is_some_and(|value| matches(key.into(), value))
                    }
                    None => {
                        members.entries().any(|(key, value)| matches(tree.key(key).into(), value))
                    }
                }
            }
            _ => in_computed(id, pattern),
        }
    }
}

impl Session<'_> {
    pub(super) fn matches(&self, pattern: &[PathStep]) -> bool {
        let in_computed = |id, pattern: &[PathStep]| {
            self.compute(id).ok().is_none_or(|value| view_matches(View::of_value(&value), pattern))
        };
        let root = self.program.document.root;
        self.budget.effects.untaken(|| self.program.matches_under(root, pattern, &in_computed))
    }
}
