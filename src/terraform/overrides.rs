//! What is said of a module's values from outside it: by the scope, by a state, and by marks.

use std::sync::Arc;

use foldhash::HashMap;

use super::mocks::Mocks;
use super::schema::Schemas;
use super::stored::State;

use crate::error::Result;
use crate::eval::{Budget, Scope};
use crate::source::Location;
use crate::value::{Mark, Origin, Path, PathStep, Text, Type, Unknown, Value};

/// All that a module is told, apart from the scope.
#[derive(Clone, Default)]
pub(super) struct Inputs {
    pub variables: HashMap<Text, Input>,
    /// Whether a variable file could not be read, so that no default is sure to hold.
    pub has_lost_variables: bool,
    pub state: Option<Arc<State>>,
    pub schemas: Arc<Schemas>,
    pub mocks: Mocks,
    pub workspace: Option<String>,
    pub marks: Vec<(Mark, Path)>,
    /// The size of the files that all this came from.
    pub bytes: u64,
}

#[derive(Clone)]
pub(super) enum Input {
    Value(Value, Option<Location>),
    /// Its meaning depends on the variable's type.
    Text(Text),
}

pub(super) struct ModuleOverrides<'a> {
    pub inputs: &'a Inputs,
    /// With each index of a flat key made a key, so that all its values lie in one tree.
    scope: Scope,
    is_scope_empty: bool,
}

impl<'a> ModuleOverrides<'a> {
    pub fn new(inputs: &'a Inputs, given: &Scope) -> Result<Self> {
        let mut scope = given.clone();
        for (path, value) in given.flat_keys() {
            if let Some(keys) = path.iter().map(PathStep::key).collect::<Option<Path>>() {
                scope.insert_at(&keys, value)?;
            }
        }
        Ok(Self { inputs, is_scope_empty: scope.names().is_empty(), scope })
    }

    /// What the scope has at `address`, as OpenTofu would read it. All that is inside an unknown is unknown.
    pub fn given(&self, address: &[PathStep]) -> Option<Value> {
        let (root, steps) = address.split_at_checked(1).filter(|_| !self.is_scope_empty)?;
        let given = steps.iter().try_fold(self.scope.inserted(&root.into())?, |value, step| {
            let member = value.exposed().member(step).cloned();
            let unknown = || value.is_unknown().then(|| awaited(address.into()).into());
            Some(member.or_else(unknown)?.sensitive_if(value.is_sensitive()))
        });
        given.map(|value| value.without_spellings())
    }

    /// The scope's value at `address` in place of the computed one, or, if it is a map, laid over it.
    pub fn or_computed(
        &self,
        address: &Path,
        compute: impl FnOnce() -> Result<Value>,
    ) -> Result<Value> {
        match self.given(address) {
            None => compute(),
            Some(given) if given.exposed().as_mapping().is_none() => Ok(given),
            Some(given) => Ok(overlaid(&compute()?, &given)),
        }
    }

    /// The attributes that an instance has without being written, with those of the scope over them.
    pub fn attributes(&self, instance: &Path, unwritten: Vec<(Text, Value)>) -> Vec<(Text, Value)> {
        if self.is_scope_empty {
            return unwritten;
        }
        let recorded = Value::object(unwritten);
        let both =
            self.given(instance).map_or(recorded.clone(), |given| overlaid(&recorded, &given));
        let entries = both.known_entries().map_or(&[][..], |entries| entries).iter();
        entries
            .map(|(name, value)| (name.clone(), value.clone().sensitive_if(both.is_sensitive())))
            .collect()
    }

    /// The attributes that the state has for an instance. A tainted one has none.
    pub fn recorded(&self, instance: &Path) -> Option<&'a Value> {
        self.inputs
            .state
            .as_ref()?
            .get(instance)
            .filter(|it| !it.is_tainted)
            .map(|it| &it.attributes)
    }

    /// Puts the marks that lie at, around or inside `address` on its value.
    ///
    /// `module` is the instance of the module that reads the value. A mark on that, or on its
    /// outputs, leaves its insides alone, where `for_each` would refuse them.
    pub fn marked(
        &self,
        module: &Path,
        address: &Path,
        mut value: Value,
        budget: &Budget<'_>,
    ) -> Result<Value> {
        let reaches = |pattern: &Path| {
            pattern.overlaps(address) && (module.is_empty() || pattern.len() > module.len() + 1)
        };
        for (mark, pattern) in self.inputs.marks.iter().filter(|(_, pattern)| reaches(pattern)) {
            if pattern.len() >= address.len() {
                budget.spend_walk(&value)?;
            }
            value = mark.put_on(&value, pattern, address.len())?.unwrap_or(value);
        }
        Ok(value)
    }

    /// Whether all of the value at `address` is marked sensitive.
    pub fn hides_all(&self, address: &Path) -> bool {
        self.secrets_on(address).any(|pattern| pattern.len() <= address.len())
    }

    /// Whether any part of the value at `address` is marked sensitive.
    pub fn hides(&self, address: &Path) -> bool {
        self.secrets_on(address).next().is_some()
    }

    fn secrets_on(&self, address: &Path) -> impl Iterator<Item = &Path> {
        let secrets = self.inputs.marks.iter().filter(|(mark, _)| *mark == Mark::Sensitive);
        secrets.map(|(_, pattern)| pattern).filter(|pattern| pattern.overlaps(address))
    }
}

/// The value at `address`, which only a provider or a download could tell.
pub(super) fn awaited(address: Path) -> Unknown {
    Unknown::new(Type::Dynamic).with_origin(Origin::input(address))
}

/// The object at `address`, of which only some attributes are known.
pub(super) fn open_object(address: Path, known: Vec<(Text, Value)>) -> Value {
    Unknown::open_object(known).with_origin(Origin::input(address)).into()
}

/// An unknown inside the input at `address` goes by its path, which must not spell the keys of a
/// sensitive map.
pub(super) fn with_secret_keys_unnamed(value: &Value, address: &mut Path) -> Value {
    match value {
        _ if value.is_wholly_known() || !value.contains_sensitive() => value.clone(),
        Value::Sensitive(_) => {
            let whole = Origin::input(address.clone()).derived();
            let is_inside = |path: Path| path.len() > address.len() && path.starts_with(address);
            value.with_each_origin(&|origin| match origin.path().is_some_and(is_inside) {
                true => whole.clone(),
                false => origin.clone(),
            })
        }
        container => container.map_members(|step, member| {
            address.push(step);
            let changed = with_secret_keys_unnamed(member, address);
            address.pop();
            changed
        }),
    }
}

/// Unlike a merge of maps, this reaches into lists and leaves an unknown open-ended.
fn overlaid(lower: &Value, upper: &Value) -> Value {
    let Some(above) = upper.exposed().as_mapping() else { return upper.clone() };
    let merged = || {
        let below = lower.known_entries();
        let changed = above.iter().map(move |(key, new)| {
            let old = below.and_then(|below| below.get(key));
            (key.clone(), old.map_or_else(|| new.clone(), |old| overlaid(old, new)))
        });
        below.into_iter().flat_map(|below| below.iter().cloned()).chain(changed)
    };
    let is_index = |key: &Text, length| key.parse().is_ok_and(|index: usize| index < length);
    let value = match lower.exposed() {
        Value::Mapping(_) => Value::object(merged()),
        Value::Unknown(open) if open.known_attributes().is_some() => {
            Unknown::open_object(merged()).with_origin(open.origin().clone()).into()
        }
        Value::Sequence(items)
            if !above.is_empty() && above.iter().all(|(key, _)| is_index(key, items.len())) =>
        {
            Value::tuple(items.iter().enumerate().map(|(index, old)| {
                let new = upper.exposed().member(&index.into());
                new.map_or_else(|| old.clone(), |new| overlaid(old, new))
            }))
        }
        _ => return upper.clone(),
    };
    value.sensitive_if(lower.is_sensitive() || upper.is_sensitive())
}
