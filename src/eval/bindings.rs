//! The tree of a scope's values, which stays cheap to insert into however wide it grows.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use crate::value::{Mapping, MappingKind, PathStep, Text, Type, Unknown, Value};

#[derive(Clone)]
pub(super) enum Binding {
    Value(Value),
    /// A map that flat keys have added to.
    Branch(Box<Branch>),
}

#[derive(Clone, Default)]
pub(super) struct Branch {
    pub children: BTreeMap<Text, Binding>,
    /// The unknown that the children were inserted under. It answers for every other key.
    rest: Option<Unknown>,
    is_sensitive: bool,
    whole: OnceLock<Value>,
}

impl Binding {
    pub fn value(&self) -> &Value {
        match self {
            Self::Value(value) => value,
            Self::Branch(branch) => branch.value(),
        }
    }

    /// The child `name`, if it can be had without building the whole map.
    #[inline]
    pub fn child(&self, name: &str) -> Option<&Binding> {
        match self {
            Self::Branch(branch) if !branch.is_sensitive => branch.children.get(name),
            _ => None,
        }
    }

    /// This binding as a branch. Anything but a map or an unknown gives way to an empty one.
    fn open(&mut self) -> Option<&mut Branch> {
        if let Self::Value(value) = self {
            let rest = value.exposed().as_unknown();
            let entries = rest.map_or(value.exposed().as_mapping(), Unknown::known_attributes);
            let children = entries.map_or(&[][..], |entries| entries).iter();
            *self = Self::Branch(Box::new(Branch {
                children: children
                    .map(|(key, value)| (key.clone(), Self::Value(value.clone())))
                    .collect(),
                rest: rest.cloned(),
                is_sensitive: value.is_sensitive(),
                whole: OnceLock::new(),
            }));
        }
        if let Self::Branch(branch) = self { Some(branch) } else { None }
    }

    fn is_mapping(&self) -> bool {
        match self {
            Self::Value(value) => value.exposed().as_mapping().is_some() || value.is_unknown(),
            Self::Branch(_) => true,
        }
    }

    /// Puts `value` at `path` below this binding, merging maps. Indexes must be ones that exist.
    fn insert(&mut self, path: &[PathStep], value: Value) {
        let Some((step, rest)) = path.split_first() else {
            return self.merge(value);
        };
        if let (Self::Value(list), PathStep::Index(_)) = (&*self, step)
            && list.exposed().as_sequence().is_some()
        {
            let items = list.exposed().members().enumerate().map(|(index, item)| {
                let mut item = Self::Value(item.clone());
                if step.index() == Some(index) {
                    item.insert(rest, value.clone());
                }
                item.value().clone()
            });
            *self = Self::Value(Value::tuple(items).sensitive_if(list.is_sensitive()));
        } else if let Some(branch) = self.open() {
            branch.insert(path, value);
        }
    }

    fn merge(&mut self, value: Value) {
        let Some(entries) = value.exposed().as_mapping().filter(|_| self.is_mapping()) else {
            return *self = Self::Value(value);
        };
        if let Some(branch) = self.open() {
            branch.is_sensitive |= value.is_sensitive();
            branch.whole.take();
            entries
                .iter()
                .for_each(|(key, member)| branch.insert(&[key.clone().into()], member.clone()));
        }
    }
}

impl Branch {
    pub fn insert(&mut self, path: &[PathStep], value: Value) {
        let Some((key, rest)) =
            path.split_first().and_then(|(step, rest)| Some((step.key()?, rest)))
        else {
            return;
        };
        self.whole.take();
        let unknown = self.rest.as_ref().map(|unknown| unknown.origin().member(key.clone().into()));
        let absent = || match (unknown, rest) {
            (Some(origin), [_, ..]) => Unknown::new(Type::Dynamic).with_origin(origin).into(),
            _ => Value::NULL,
        };
        self.children.entry(key).or_insert_with(|| Binding::Value(absent())).insert(rest, value);
    }

    pub fn value(&self) -> &Value {
        self.whole.get_or_init(|| {
            let entries =
                self.children.iter().map(|(key, child)| (key.clone(), child.value().clone()));
            let known = Mapping::new(MappingKind::Object, entries.collect());
            let whole = match &self.rest {
                Some(rest) => Unknown::new(Type::Dynamic)
                    .not_null()
                    .with_origin(rest.origin().clone())
                    .with_attributes(known)
                    .into(),
                None => Value::Mapping(known),
            };
            whole.sensitive_if(self.is_sensitive)
        })
    }

    /// Whether each index in `path` names an element or key that is there already.
    pub fn has_indexes_of(&self, path: &[PathStep]) -> bool {
        let Some(last) = path.iter().rposition(|step| !matches!(step, PathStep::Key(_))) else {
            return true;
        };
        self.get(path.get(..=last).unwrap_or_default()).is_some()
    }

    pub fn get(&self, path: &[PathStep]) -> Option<&Value> {
        let (step, rest) = path.split_first()?;
        match self.children.get(&step.key()?)? {
            Binding::Branch(branch) if !rest.is_empty() => branch.get(rest),
            binding => {
                rest.iter().try_fold(binding.value(), |value, step| value.exposed().member(step))
            }
        }
    }
}
