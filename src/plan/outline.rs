//! Where sets or secrets lie in some values, with all the elements of a sequence taken as one.
//!
//! Earlier data has neither types nor marks, and is read by the outline of the new values.

use std::collections::BTreeMap;

use crate::value::{PathStep, Text, Value};

/// Holds only the branches that lead to a find.
#[derive(Default)]
pub(super) struct Outline {
    is_find: bool,
    elements: Option<Box<Outline>>,
    entries: BTreeMap<Text, Outline>,
}

impl Outline {
    /// The places that are sensitive in any of the values.
    pub fn of_secrets<'v>(values: impl IntoIterator<Item = &'v Value>) -> Option<Self> {
        // The attributes of an open-ended unknown are never shown apart from it.
        let is_secret = |value: &Value| value.is_sensitive() || value.is_unknown();
        let mut outline = None;
        for value in values {
            outline = Self::extended(outline, value, &Value::contains_sensitive, &is_secret);
        }
        outline
    }

    /// The places where the values have sets and no lists, whose order would matter.
    pub fn of_sets(values: &[Value]) -> Option<Self> {
        let is_container = |value: &Value| value.extent().depth > 0;
        let mut outline = None;
        for value in values {
            outline = Self::extended(outline, value, &is_container, &is_set);
        }
        let mut outline = outline?;
        values.iter().for_each(|value| outline.forget_lists_of(value));
        Some(outline)
    }

    fn extended(
        mut outline: Option<Self>,
        value: &Value,
        may_hold_find: &impl Fn(&Value) -> bool,
        is_find: &impl Fn(&Value) -> bool,
    ) -> Option<Self> {
        if !may_hold_find(value) {
            return outline;
        }
        if is_find(value) {
            outline.get_or_insert_default().is_find = true;
        }
        match value.exposed() {
            Value::Sequence(items) => {
                let mut inner = outline.as_mut().and_then(|own| Some(*own.elements.take()?));
                for item in items.iter() {
                    inner = Self::extended(inner, item, may_hold_find, is_find);
                }
                if let Some(inner) = inner {
                    outline.get_or_insert_default().elements = Some(inner.into());
                }
            }
            Value::Mapping(entries) => {
                for (key, member) in entries.iter().filter(|(_, member)| may_hold_find(member)) {
                    let inner = outline.as_mut().and_then(|own| own.entries.remove(key));
                    if let Some(inner) = Self::extended(inner, member, may_hold_find, is_find) {
                        outline.get_or_insert_default().entries.insert(key.clone(), inner);
                    }
                }
            }
            _ => {}
        }
        outline
    }

    fn forget_lists_of(&mut self, value: &Value) {
        match value.exposed() {
            Value::Sequence(items) => {
                self.is_find &= items.is_set();
                if let Some(inner) = &mut self.elements {
                    items.iter().for_each(|item| inner.forget_lists_of(item));
                }
            }
            Value::Mapping(entries) => {
                for (key, member) in entries.iter() {
                    if let Some(inner) = self.entries.get_mut(key) {
                        inner.forget_lists_of(member);
                    }
                }
            }
            _ => {}
        }
    }

    pub fn is_find(&self) -> bool {
        self.is_find
    }

    pub fn member(&self, step: &PathStep) -> Option<&Self> {
        match step {
            PathStep::Key(key) => self.entries.get(key),
            _ => self.elements.as_deref(),
        }
    }

    /// The secrets of a member: all that is inside a secret is one too.
    pub fn secrets_at(&self, step: &PathStep) -> Option<&Self> {
        if self.is_find { Some(self) } else { self.member(step) }
    }

    /// `value` with a mark on each of these secrets. One of another shape could hold them anywhere,
    /// so it is marked whole.
    pub fn hide(&self, value: &Value) -> Value {
        let has_same_shape = match value {
            Value::Sequence(_) => self.elements.is_some(),
            Value::Mapping(_) => !self.entries.is_empty(),
            _ => value.is_null() || value.is_unknown(),
        };
        if self.is_find || !has_same_shape {
            return value.clone().sensitive();
        }
        value.map_members(|step, member| match self.member(&step) {
            Some(inner) => inner.hide(member),
            None => member.clone(),
        })
    }
}

/// The most sequences around any set or secret in `value`, if it has one. Each of them takes an
/// outline of its own, and so reads its elements again.
pub(super) fn sequences_around_finds(value: &Value) -> Option<u64> {
    let plain = value.exposed();
    let inner = plain.members().filter_map(sequences_around_finds).max();
    let is_find = is_set(value) || value.contains_sensitive();
    inner.map(|count| count + u64::from(plain.as_sequence().is_some())).or(is_find.then_some(0))
}

/// Whether the value is a set by its type.
pub(super) fn is_set(value: &Value) -> bool {
    value.exposed().as_sequence().is_some_and(|items| items.is_set())
}
