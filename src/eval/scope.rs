//! The values that references read.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Bound;

use serde::Serialize;

use super::bindings::{Binding, Branch};
use super::host::Host;
use crate::error::{Error, ErrorKind, Result};
use crate::limits::Limit;
use crate::value::{Capture, Dotted, Mark, Origin, Path, PathStep, UNKNOWN_SENTINEL, Value};

/// All that an expression can see: values, the host's functions, permissions and limits.
///
/// Flat and nested keys give the same results. Overlapping inserts merge, and the later wins.
///
/// ```
/// use hil_eval::{Expression, Scope, UNKNOWN_SENTINEL};
///
/// let mut scope = Scope::new();
/// scope.insert("var.env", "prod")?;
/// scope.insert("lb", serde_json::json!({"port": 443, "address": UNKNOWN_SENTINEL}))?;
/// assert_eq!(Expression::parse("lb.port + 1")?.evaluate(&scope)?, 444.into());
/// assert!(Expression::parse("upper(lb.address)")?.evaluate(&scope)?.is_unknown());
/// # Ok::<(), hil_eval::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Scope {
    root: Branch,
    /// Keys with `*`, or with a number where there is no list, which have no place in the tree.
    flat: BTreeMap<Path, Value>,
    input_bytes: u64,
    has_sensitive: bool,
    host: Host,
}

impl Scope {
    /// A scope with no values, the default limits, and no access to the environment or to files.
    pub fn new() -> Self {
        Self::default()
    }

    /// A scope with each entry of a map or struct inserted under its key.
    pub fn from_serialize(entries: impl Serialize) -> Result<Self> {
        let mut scope = Self::new();
        scope.insert_all(entries)?;
        Ok(scope)
    }

    /// Gives `key` a value: any `Serialize`, a [`Value`] included.
    ///
    /// The key is a [`Path`], such as `var.zones` or whatever
    /// [`Variable::full_key`](crate::Variable::full_key) returns. One with `*`, or with a number
    /// where the scope has no list, answers only references that begin with it.
    pub fn insert(&mut self, key: &str, value: impl Serialize) -> Result<()> {
        self.insert_at(&key.parse()?, value)
    }

    /// Like [`Scope::insert`], for a path that is already parsed.
    pub fn insert_at(&mut self, path: &Path, value: impl Serialize) -> Result<()> {
        let value = self.capture(value).map_err(|error| error.under_key(path))?;
        let extent = value.extent();
        self.limits().check_nesting(path.len().saturating_sub(1) + usize::from(extent.depth))?;
        self.input_bytes = self.input_bytes.saturating_add(value.unshared_bytes());
        self.has_sensitive |= extent.has_sensitive;

        let value = with_origins(&value, &mut path.clone()).unwrap_or(value);
        let within = self.flat.range::<Path, _>((Bound::Included(path), Bound::Unbounded));
        let within = within.map(|(key, _)| key).take_while(|key| key.starts_with(path));
        let outdated: Vec<Path> = within
            .filter(|key| answers(&value, key.get(path.len()..).unwrap_or_default()))
            .cloned()
            .collect();
        outdated.iter().for_each(|key| _ = self.flat.remove(key));
        if self.root.has_indexes_of(path) {
            self.root.insert(path, value);
        } else {
            self.flat.insert(path.clone(), value);
        }
        Ok(())
    }

    /// Inserts each entry of a map or struct under its key, which may be flat and dotted.
    pub fn insert_all(&mut self, entries: impl Serialize) -> Result<()> {
        let whole = self.capture(entries)?;
        let Some(entries) = whole.exposed().as_mapping() else {
            return Err(Error::invalid(format!(
                "a scope must be a map of names, not {}",
                whole.noun()
            )));
        };
        self.input_bytes = self.input_bytes.saturating_add(whole.unshared_bytes());
        let is_sensitive = whole.is_sensitive();
        entries
            .iter()
            .try_for_each(|(key, value)| self.insert(key, value.clone().sensitive_if(is_sensitive)))
    }

    /// The value at `path`, if the scope has it. Marks on the maps around it are carried down.
    pub fn get(&self, path: &Path) -> Option<Value> {
        let step = |value: Value, step| {
            Some(value.exposed().member(step)?.clone().sensitive_if(value.is_sensitive()))
        };
        self.flat
            .get(path)
            .cloned()
            .or_else(|| path.iter().try_fold(self.root.value().clone(), step))
    }

    /// The first names of all the keys, sorted.
    pub fn names(&self) -> Vec<&str> {
        let flat = self.flat.keys().filter_map(|path| {
            if let PathStep::Key(name) = path.first()? { Some(name) } else { None }
        });
        let mut names: Vec<&str> =
            self.root.names().chain(flat).map(|name| name.as_str()).collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    /// Makes `path` unknown, whether or not the scope has it. A wildcard over a list or map that
    /// the scope has reaches each member.
    pub fn mark_unknown(&mut self, path: &Path) -> Result<()> {
        let wildcard = path.iter().position(|step| *step == PathStep::Wildcard);
        let (before, after) = path.split_at(wildcard.unwrap_or(path.len()));
        let container =
            wildcard.and_then(|_| self.root.get(before)).filter(|value| !value.is_unknown());
        let changed =
            container.map(|value| value.changed_at(after, &|_| Ok::<_, Error>(Value::unknown())));
        match changed.transpose()?.flatten() {
            Some(changed) => self.insert_at(&before.into(), changed),
            None => self.insert_at(path, Value::unknown()),
        }
    }

    /// Marks whatever `pattern` matches as sensitive, and tells whether it matched anything.
    /// Values inserted later are not marked. Once the environment is allowed, `env.NAME` matches.
    pub fn mark_sensitive(&mut self, pattern: &Path) -> Result<bool> {
        let has_matched = self.mark(pattern, Mark::Sensitive)? | self.host.mark_variables(pattern);
        self.has_sensitive |= has_matched;
        Ok(has_matched)
    }

    /// Turns the lists that `pattern` matches into sets, and tells whether it matched anything.
    pub fn mark_set(&mut self, pattern: &Path) -> Result<bool> {
        self.mark(pattern, Mark::Set)
    }

    fn mark(&mut self, pattern: &Path, mark: Mark) -> Result<bool> {
        let mut has_matched = false;
        let mut marked = |value: &Value, path: &[PathStep]| {
            let rest = pattern.overlaps(path).then(|| pattern.get(path.len()..));
            let marked = match rest {
                Some(Some(rest)) => value.marked_at(rest, mark),
                Some(None) if mark == Mark::Sensitive => value.marked_at(&[], mark),
                _ => Ok(None),
            };
            has_matched |= matches!(marked, Ok(Some(_)));
            marked.map_err(|error| Error::new(error).under_key(pattern))
        };
        for (path, value) in &mut self.flat {
            marked(value, path)?.into_iter().for_each(|marked| *value = marked);
        }
        for (name, binding) in self.root.children_mut() {
            let marked = marked(binding.value(), &[name.clone().into()])?;
            marked.into_iter().for_each(|marked| *binding = Binding::Value(marked));
        }
        Ok(has_matched)
    }

    /// Replaces each top-level or flat value for which `change`, given its path, has another.
    pub(crate) fn change_values(&mut self, change: impl Fn(&Value, &mut Path) -> Option<Value>) {
        for (path, value) in &mut self.flat {
            change(value, &mut path.clone()).into_iter().for_each(|changed| *value = changed);
        }
        for (name, binding) in self.root.children_mut() {
            let changed = change(binding.value(), &mut Path::from_iter([name.clone()]));
            changed.into_iter().for_each(|changed| *binding = Binding::Value(changed));
        }
    }

    /// Whether any value in the scope is marked sensitive.
    pub(crate) fn has_sensitive(&self) -> bool {
        self.has_sensitive
    }

    pub(crate) fn host(&self) -> &Host {
        &self.host
    }

    pub(crate) fn host_mut(&mut self) -> &mut Host {
        &mut self.host
    }

    pub(super) fn input_bytes(&self) -> u64 {
        self.input_bytes
    }

    #[inline]
    pub(super) fn binding(&self, name: &str) -> Option<&Binding> {
        self.root.child(name)
    }

    #[inline]
    pub(super) fn descend<'n>(&self, names: Dotted<'n>) -> Option<(&Value, Dotted<'n>)> {
        self.root.descend(names)
    }

    pub(super) fn whole(&self) -> &Value {
        self.root.value()
    }

    pub(crate) fn flat_keys(&self) -> &BTreeMap<Path, Value> {
        &self.flat
    }

    /// A value that shares its parts may be too large to walk, however little memory it takes.
    fn capture(&self, data: impl Serialize) -> Result<Value> {
        let value: Value = Capture::run(&data, self.limits())?;
        let allowed = self.limits().bytes_for(self.input_bytes.max(self.limits().file_bytes));
        if value.extent().bytes > allowed {
            Err(ErrorKind::from(Limit::Bytes(allowed)).into())
        } else {
            Ok(value)
        }
    }
}

/// Shows the names only.
impl fmt::Debug for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Scope").field(&self.names()).finish()
    }
}

/// Whether inserting `value` overrides a flat key that goes on with `rest`.
fn answers(value: &Value, rest: &[PathStep]) -> bool {
    match (value.exposed().as_mapping(), rest.split_first()) {
        (Some(_), Some((step, rest))) => {
            value.exposed().member(step).is_some_and(|member| answers(member, rest))
        }
        _ => true,
    }
}

/// `value` with each sentinel made unknown and each unknown given its path; `None` if it has neither.
fn with_origins(value: &Value, path: &mut Path) -> Option<Value> {
    match value {
        Value::String(text) if text == UNKNOWN_SENTINEL => with_origins(&Value::unknown(), path),
        Value::Sensitive(marked) => with_origins(marked.exposed(), path).map(Value::sensitive),
        Value::Unknown(unknown) => {
            let known = unknown
                .known_attributes()
                .and_then(|known| with_origins(&Value::Mapping(known.clone()), path));
            let origin = Some(unknown.origin().clone()).filter(|origin| !origin.is_empty());
            let unknown =
                unknown.clone().with_origin(origin.unwrap_or_else(|| Origin::input(path.clone())));
            Some(
                if let Some(Value::Mapping(known)) = known {
                    unknown.with_attributes(known)
                } else {
                    unknown
                }
                .into(),
            )
        }
        _ if !needs_origins(value) => None,
        container => {
            let element = container.outer_type().element().cloned();
            Some(container.map_members(|step, member| {
                path.push(step);
                let changed = with_origins(member, path);
                path.pop();
                // In a list or map, a sentinel stands for an element of the same type.
                let typed = changed.map(|changed| {
                    element.as_ref().and_then(|ty| changed.convert(ty).ok()).unwrap_or(changed)
                });
                typed.unwrap_or_else(|| member.clone())
            }))
        }
    }
}

fn needs_origins(value: &Value) -> bool {
    !value.is_wholly_known()
        || value.exposed().as_str() == Some(UNKNOWN_SENTINEL)
        || value.exposed().members().any(needs_origins)
}
