//! The walk over both values, and the comparison of maps and scalars.

use std::cmp::Ordering;
use std::collections::HashSet;

use crate::plan::canonical::canonical;
use crate::plan::diff::Diff;
use crate::plan::digest::Digester;
use crate::plan::outline::Outline;
use crate::plan::rules::{Guide, Identity};
use crate::value::{Text, Value};

/// Values up to this deep are first tested for equality. To test at every level would read the
/// innermost parts once for each.
const TESTED_DEPTH_MAX: u16 = 8;

/// The earlier side must be wholly known, and both must have passed the checks.
pub(in crate::plan) struct Comparer {
    pub(super) digester: Digester,
    /// The sensitive strings of the new side. An earlier copy of one is a secret that has moved.
    secret_texts: HashSet<Text>,
}

impl Comparer {
    pub fn new(after: &Value) -> Self {
        let mut secret_texts = HashSet::new();
        collect_secret_texts(after, false, &mut secret_texts);
        Self { digester: Digester::default(), secret_texts }
    }

    pub(super) fn compare(&mut self, before: &Value, after: &Value, guide: &Guide<'_>) -> Diff {
        let extent = before.extent();
        let is_tested =
            guide.is_empty() && !extent.has_sensitive() && extent.depth <= TESTED_DEPTH_MAX;
        if is_tested && before.total_cmp(after).is_eq() {
            return Diff::Same(after.clone());
        }
        let diff = match (before.exposed(), after.exposed()) {
            _ if guide.is_ignored() => self.kept(before, after, guide),
            (Value::Sequence(_), Value::Sequence(_)) if guide.ignoring_all_members().is_some() => {
                self.kept(before, after, guide)
            }
            (Value::Sequence(old), Value::Sequence(new)) => {
                match guide.identity().or(new.is_set().then_some(const { &Identity::Whole })) {
                    Some(identity) => self.sets(old, new, identity, guide),
                    None => self.lists(old, new, guide),
                }
            }
            (Value::Mapping(old), Value::Mapping(new)) => {
                Diff::Mapping(self.entries(old, new, guide))
            }
            _ => self.leaves(before, after, guide),
        };
        finished(diff, before, after)
    }

    /// The entries of both sides, which are sorted by key.
    pub fn entries(
        &mut self,
        before: &[(Text, Value)],
        after: &[(Text, Value)],
        guide: &Guide<'_>,
    ) -> Vec<(Text, Diff)> {
        let mut diffs = Vec::with_capacity(before.len().max(after.len()));
        for (key, old, new) in by_key(before, after) {
            let guide = guide.member(&key.clone().into());
            let diff = match (old, new) {
                (Some(old), Some(new)) => self.compare(old, new, &guide),
                (Some(old), None) if guide.is_ignored() => Diff::Same(self.earlier(old, &guide)),
                (Some(old), None) => Diff::Removed(self.earlier(old, &guide)),
                (None, Some(new)) if !guide.is_ignored() => Diff::Added(canonical(new, &guide)),
                (None, _) => continue,
            };
            diffs.push((key.clone(), diff));
        }
        diffs
    }

    fn leaves(&self, before: &Value, after: &Value, guide: &Guide<'_>) -> Diff {
        if before.total_cmp(after).is_eq() {
            return Diff::Same(after.clone());
        }
        let hides_earlier = after.contains_sensitive() && !before.is_null();
        Diff::Replaced(
            self.earlier(before, guide).sensitive_if(hides_earlier),
            canonical(after, guide),
        )
    }

    /// The earlier value in place of the new one, and hidden where that is.
    fn kept(&self, before: &Value, after: &Value, guide: &Guide<'_>) -> Diff {
        let typed_sets = Outline::of_sets(std::slice::from_ref(after));
        let value = self.earlier(before, &guide.clone().with_typed_sets(typed_sets.as_ref()));
        Diff::Same(
            Outline::of_secrets([after]).map(|secrets| secrets.hide(&value)).unwrap_or(value),
        )
    }

    /// An earlier value as it is to be shown.
    pub(super) fn earlier(&self, value: &Value, guide: &Guide<'_>) -> Value {
        match self.secret_texts.is_empty() {
            true => canonical(value, guide),
            false => canonical(&self.with_moved_secrets(value), guide),
        }
    }

    fn with_moved_secrets(&self, value: &Value) -> Value {
        match value {
            Value::String(text) => value.clone().sensitive_if(self.secret_texts.contains(text)),
            other => other.map_members(|_, member| self.with_moved_secrets(member)),
        }
    }
}

fn finished(diff: Diff, before: &Value, after: &Value) -> Diff {
    match before.is_sensitive() || after.is_sensitive() {
        true => diff.folded().sealed(after.is_sensitive()),
        false => diff.folded(),
    }
}

fn by_key<'v>(
    before: &'v [(Text, Value)],
    after: &'v [(Text, Value)],
) -> impl Iterator<Item = (&'v Text, Option<&'v Value>, Option<&'v Value>)> {
    let (mut before, mut after) = (before.iter().peekable(), after.iter().peekable());
    std::iter::from_fn(move || {
        let order = match (before.peek(), after.peek()) {
            (Some(old), Some(new)) => old.0.cmp(&new.0),
            _ => Ordering::Equal,
        };
        let (old, new) = (before.next_if(|_| order.is_le()), after.next_if(|_| order.is_ge()));
        Some((&old.or(new)?.0, old.map(|entry| &entry.1), new.map(|entry| &entry.1)))
    })
}

fn collect_secret_texts(value: &Value, is_inside_secret: bool, texts: &mut HashSet<Text>) {
    let is_secret = is_inside_secret || value.is_sensitive();
    match value.exposed() {
        Value::String(text) if is_secret && !text.is_empty() => _ = texts.insert(text.clone()),
        container if is_secret || container.contains_sensitive() => {
            for member in container.members() {
                collect_secret_texts(member, is_secret, texts);
            }
        }
        _ => {}
    }
}
