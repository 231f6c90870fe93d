//! The values of written lists and maps, and what a map inherits from a marker below it.

use std::collections::HashMap;

use super::omit::is_omitted;
use super::session::Session;
use super::slots::Beneath;
use crate::document::{Kind, Members, NodeId};
use crate::error::{Error, Propagation, Result};
use crate::eval::Need;
use crate::value::{Origin, PathStep, Text, Type, Unknown, Value};

/// What stands for a member that is not needed.
const UNREAD: Value = Value::NULL;

/// One entry of a map that lies over a marker.
pub(crate) enum Member {
    Inherited(Text, Value),
    /// The written entry at this position.
    Written(usize),
}

impl Session<'_> {
    /// The value of a node that is no code, or as much of it as `needs` read. Every member is read
    /// before giving up, so that one suspension asks for them all.
    pub(super) fn assemble(&self, id: NodeId, needs: &[Need]) -> Result<Value> {
        let node = &self.program.tree()[id];
        let value = match (&node.kind, needs) {
            (Kind::Value(value), _) => return Ok(value.clone()),
            (Kind::UnknownKey(key), _) => return Ok(key.value.clone()),
            (Kind::Code { .. }, _) => {
                return Err(Error::internal("code was read that has no slot"));
            }
            (Kind::Mapping(_), [Need::Splat, rest @ ..]) => return self.member(id, rest),
            (Kind::Mapping(members), _) => self.mapping(id, *members, needs)?,
            (Kind::Sequence(items), _) if self.program.tables.with_omits.contains(&id) => {
                self.kept_items(*items)?
            }
            (Kind::Sequence(items), _) => {
                self.budget.spend_steps(items.count() as u64)?;
                let wanted = if let [Need::Member(step), ..] = needs { step.index() } else { None };
                let item = |(index, item)| self.needed(item, needs, |_| wanted == Some(index));
                Value::tuple(Error::gather(items.ids().enumerate().map(item))?)
            }
        };
        Ok(self
            .budget
            .admit(value.tagged(self.program.tree().tag(node)))?
            .sensitive_if(node.is_secret()))
    }

    /// The items that are not omitted. While that is open for one, the whole list is unknown.
    fn kept_items(&self, items: Members) -> Result<Value> {
        self.budget.spend_steps(items.count() as u64)?;
        let mut values = Error::gather(items.ids().map(|item| self.read(item)))?;
        let is_open = items
            .ids()
            .zip(&values)
            .any(|(item, value)| value.is_unknown() && self.program.may_omit(item));
        values.retain(|value| !is_omitted(value));
        let is_secret = values.iter().any(Value::contains_sensitive);
        Ok(if is_open {
            Value::from(Value::unknown_from(Type::Dynamic, &values)).sensitive_if(is_secret)
        } else {
            Value::tuple(values)
        })
    }

    /// The value of `member`, if the first of `needs` reads it.
    fn needed(
        &self,
        member: NodeId,
        needs: &[Need],
        is_at: impl Fn(&PathStep) -> bool,
    ) -> Result<Value> {
        match needs {
            [] => self.read(member),
            _ if self.program.may_omit(member) => self.read(member),
            [Need::Shape, ..] => Ok(UNREAD),
            // Some input may pick another member, so a cycle through this one is not certain.
            [Need::AnyMember, ..] if self.scope.host().is_checking => Ok(Value::unknown()),
            [Need::Member(step), ..] if !is_at(step) => Ok(UNREAD),
            [_, rest @ ..] => self.member(member, rest),
        }
    }

    fn member(&self, id: NodeId, needs: &[Need]) -> Result<Value> {
        if needs.is_empty() || self.program.slot_of(id).is_some() {
            self.read(id)
        } else {
            self.assemble(id, needs)
        }
    }

    fn mapping(&self, id: NodeId, members: Members, needs: &[Need]) -> Result<Value> {
        self.budget.spend_steps(members.count() as u64 / 2)?;
        let entry = |(key, value)| {
            let key = self.read(key);
            let name = key.as_ref().ok().and_then(|key| key.exposed().as_str());
            let value =
                self.needed(value, needs, |step| name.is_some() && step.key().as_deref() == name);
            Error::both(key, value)
        };
        let (mut entries, base) =
            Error::both(Error::gather(members.entries().map(entry)), self.base(id))?;
        let keys = entries.iter().map(|(key, _)| key);
        if self.program.tables.summary.has_computed_keys {
            self.check_keys(members, keys.clone())?;
        }
        let format = self.program.document.sources().format_at(self.program.tree()[id].span);
        let may_go = members
            .entries()
            .zip(&entries)
            .filter(|((_, id), (_, value))| value.is_unknown() && self.program.may_omit(*id));
        let open = Vec::from_iter(may_go.map(|(_, (_, value))| value.clone()));
        let finished = |mut entries: Vec<(Value, Value)>| {
            entries.retain(|(_, value)| !is_omitted(value));
            // While it is open whether an entry stays, the keys are not known.
            entries.extend(
                (!open.is_empty())
                    .then(|| (Value::unknown_from(Type::Dynamic, &open).into(), UNREAD)),
            );
            Value::from_computed_entries(entries, format)
        };
        let Some(base) = base else { return Ok(finished(entries)) };
        self.budget.spend_members(base.exposed().members().count())?;
        let merged =
            self.merged_entries(&base, keys).into_iter().filter_map(|member| match member {
                Member::Inherited(key, value) => Some((key.into(), value)),
                Member::Written(position) => entries.get(position).cloned(),
            });
        entries = merged.collect();
        // An unknown may bring any further keys.
        entries.extend(
            base.is_unknown().then(|| (Value::unknown_from(Type::Dynamic, [&base]).into(), UNREAD)),
        );
        Ok(finished(entries).sensitive_if(base.is_sensitive()))
    }

    /// Fails if two `keys`, which are the values of those of a map, are the same.
    pub(super) fn check_keys<'v>(
        &self,
        members: Members,
        keys: impl Iterator<Item = &'v Value> + Clone,
    ) -> Result<()> {
        let (tree, mut seen) = (self.program.tree(), HashMap::new());
        for ((id, _), key) in members.entries().zip(keys.clone()) {
            if let Some(text) = key.exposed().as_str()
                && let Some(first) = seen.insert(text, tree[id].span)
            {
                let has_secrets = self.scope.has_sensitive() || self.program.holds_secrets();
                let error = Error::duplicate_key(
                    self.program.document.sources(),
                    text,
                    first,
                    tree[id].span,
                );
                return Err(error
                    .involving_secret(has_secrets || keys.clone().any(Value::is_sensitive))
                    .near_secret(has_secrets));
            }
        }
        Ok(())
    }

    /// The entries of `base` in their order, with written `keys` in place of equal ones, or after them.
    pub fn merged_entries<'v>(
        &self,
        base: &Value,
        keys: impl Iterator<Item = &'v Value> + Clone,
    ) -> Vec<Member> {
        let texts = keys.map(|key| key.exposed().as_str());
        let positions: HashMap<&str, usize> =
            texts.clone().zip(0..).filter_map(|(text, at)| Some((text?, at))).collect();
        let known = base.known_entries();
        let below =
            known.into_iter().flat_map(|entries| entries.iter_in(self.program.document.format()));
        let below = below.map(|(key, value)| match positions.get(key.as_str()) {
            Some(position) => Member::Written(*position),
            None => Member::Inherited(key.clone(), value.clone()),
        });
        let is_new = |text: Option<&str>| text.and_then(|text| known?.get(text)).is_none();
        below
            .chain(
                texts.zip(0..).filter(|(text, _)| is_new(*text)).map(|(_, at)| Member::Written(at)),
            )
            .collect()
    }

    /// What lies under the written map `id`, if that is a map or may turn out to be one.
    pub fn base(&self, id: NodeId) -> Result<Option<Value>> {
        let may_be_map = |value: &Value| {
            !value.is_null() && (value.outer_type().is_mapping() || value.is_untyped_unknown())
        };
        Ok(self.beneath(id)?.filter(may_be_map))
    }

    /// What lies under the node `id`, if it reads that and it does not fail.
    pub fn beneath(&self, id: NodeId) -> Result<Option<Value>> {
        let (parent, key) = match self.program.beneath(id) {
            None => return Ok(None),
            Some(Beneath::Inherited { parent, key }) => (*parent, *key),
            Some(Beneath::Layer { node, .. }) => {
                return match self.read(*node) {
                    // A failure that an unknown may yet mend leaves it open.
                    Err(error)
                        if error.propagation() < Propagation::Cyclic
                            && !self.program.tree().is_merged_in(*node) =>
                    {
                        Ok(error.waits_for().cloned())
                    }
                    outcome => outcome.map(|value| Some(value).filter(|value| !is_omitted(value))),
                };
            }
        };
        let Some(base) = self.base(parent)? else { return Ok(None) };
        let key = self.read(key)?;
        let unknown = |origin| Some(Unknown::new(Type::Dynamic).with_origin(origin).into());
        let member = match (key.exposed().as_str(), base.exposed()) {
            (None, _) => unknown(Origin::of_all([&base, &key])),
            (Some(name), known) if let Some(member) = known.member(&name.into()) => {
                Some(member.clone())
            }
            (Some(name), Value::Unknown(open)) => unknown(open.origin().member(name.into())),
            _ => None,
        };
        Ok(member.map(|member: Value| member.sensitive_if(base.is_sensitive())))
    }
}
