//! Reading and changing the parts of a value that a path selects.

use std::sync::Arc;

use super::convert::ConversionError;
use super::extent::SENSITIVE;
use super::model::{Container, MappingKind, SequenceKind, Value};
use super::path::PathStep;
use super::sorted::position;
use super::types::Type;

/// Something to be done at a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mark {
    Sensitive,
    Set,
}

impl Mark {
    /// Marks what `pattern` matches in `value`, which lies at its first `depth` steps, or deeper
    /// than it reaches. `None` if nothing matches.
    pub fn put_on(
        self,
        value: &Value,
        pattern: &[PathStep],
        depth: usize,
    ) -> Result<Option<Value>, ConversionError> {
        let around = (self == Self::Sensitive).then_some(&[][..]);
        pattern.get(depth..).or(around).map_or(Ok(None), |inside| value.marked_at(inside, self))
    }

    /// Null stays as it is where a set is expected, since it stands for a missing one.
    pub fn apply(self, value: &Value) -> Result<Value, ConversionError> {
        match self {
            Self::Sensitive => Ok(value.clone().sensitive()),
            Self::Set if value.is_null() || value.is_untyped_unknown() => Ok(value.clone()),
            Self::Set => value.convert(&Type::set(Type::Dynamic)),
        }
    }
}

impl Value {
    /// The element or entry at `step`, if this is an unmarked container that has it.
    pub(crate) fn member(&self, step: &PathStep) -> Option<&Value> {
        match self {
            Self::Sequence(items) => items.get(step.index()?),
            Self::Mapping(entries) => entries.get(&step.key()?),
            Self::Unknown(open) => open.known_attributes()?.get(&step.key()?),
            Self::Tagged(tagged) => tagged.content().member(step),
            _ => None,
        }
    }

    /// The value with `change` applied wherever `pattern` matches, or `None` if it matches nowhere.
    ///
    /// An unknown on the way may come to hold the path, so it counts as a match.
    pub(crate) fn changed_at<E>(
        &self,
        pattern: &[PathStep],
        change: &impl Fn(&Value) -> Result<Value, E>,
    ) -> Result<Option<Value>, E> {
        let Some((wanted, rest)) = pattern.split_first() else { return change(self).map(Some) };
        let container = self.exposed();
        if let Self::Tagged(tagged) = container {
            let changed = tagged.content().changed_at(pattern, change)?;
            return Ok(changed.map(|it| it.tagged(self.tag()).sensitive_if(self.is_sensitive())));
        }
        if let Self::Unknown(open) = container {
            let known = open.known_attributes().map(|known| Self::Mapping(known.clone()));
            return Ok(Some(
                match known.map(|known| known.changed_at(pattern, change)).transpose()?.flatten() {
                    Some(Self::Mapping(known)) => Self::from(open.clone().with_attributes(known))
                        .sensitive_if(self.is_sensitive()),
                    _ => self.clone(),
                },
            ));
        }
        let keys =
            container.as_mapping().map_or(&[][..], |entries| entries).iter().map(|(key, _)| key);
        let steps =
            keys.clone().map(|key| PathStep::Key(key.clone())).chain((0..).map(PathStep::Index));
        // A wildcard over nothing is no mistake in the pattern.
        let is_container = matches!(container, Self::Sequence(_) | Self::Mapping(_));
        let mut has_matched =
            is_container && *wanted == PathStep::Wildcard && container.members().next().is_none();
        let mut keeps_types = true;
        let mut members = Vec::new();
        for (step, member) in steps.zip(container.members()) {
            let changed =
                if wanted.matches(&step) { member.changed_at(rest, change)? } else { None };
            has_matched |= changed.is_some();
            keeps_types &= changed.as_ref().is_none_or(|changed| changed.has_type(&member.ty()));
            members.push(changed.unwrap_or_else(|| member.clone()));
        }
        let rebuilt = has_matched.then(|| match container {
            Self::Mapping(old) => {
                let kind = if keeps_types { old.kind().clone() } else { MappingKind::Object };
                Self::Mapping(old.with_same_keys(kind, keys.cloned().zip(members).collect()))
            }
            Self::Sequence(old) if keeps_types => Self::sequence(old.kind().clone(), members),
            _ => {
                let tuple = Self::sequence(SequenceKind::Tuple, members);
                let was_set = container.as_sequence().is_some_and(|old| old.is_set());
                was_set.then(|| Mark::Set.apply(&tuple).ok()).flatten().unwrap_or(tuple)
            }
        });
        Ok(rebuilt.map(|value| value.sensitive_if(self.is_sensitive())))
    }

    /// Like [`Value::marked_at`], and tells whether it matched. A secret at a written-out path
    /// copies only the containers on the way that are shared, so many such marks take little time.
    pub(crate) fn mark_at(
        &mut self,
        pattern: &[PathStep],
        mark: Mark,
    ) -> Result<bool, ConversionError> {
        fn mark_member<Kind: Clone, Member: Clone>(
            container: &mut Arc<Container<Kind, Member>>,
            member: impl FnOnce(&mut [Member]) -> &mut Value,
            rest: &[PathStep],
        ) -> Result<bool, ConversionError> {
            let Container { members, extent, derived, .. } = Arc::make_mut(container);
            let member = member(members);
            let has_matched = member.mark_at(rest, Mark::Sensitive)?;
            *extent = extent.holding(member.extent().holds & SENSITIVE);
            derived.take();
            Ok(has_matched)
        }
        let written = pattern.split_first().filter(|_| mark == Mark::Sensitive);
        match (&mut *self, written) {
            (Self::Mapping(entries), Some((step, rest))) if let Some(key) = step.key() => {
                let Some(at) = position(entries, key.as_bytes()) else { return Ok(false) };
                mark_member(&mut entries.0, |entries| &mut entries[at].1, rest)
            }
            (Self::Sequence(items), Some((PathStep::Index(at), rest)))
                if !items.is_set() && *at < items.len() =>
            {
                mark_member(&mut items.0, |items| &mut items[*at], rest)
            }
            _ => Ok(self.marked_at(pattern, mark)?.map(|marked| *self = marked).is_some()),
        }
    }

    /// The value with `mark` applied wherever `pattern` matches, or `None` if it matches nowhere.
    pub(crate) fn marked_at(
        &self,
        pattern: &[PathStep],
        mark: Mark,
    ) -> Result<Option<Value>, ConversionError> {
        self.changed_at(pattern, &|value| mark.apply(value))
    }
}
