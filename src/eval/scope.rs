//! The values that references read.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Bound;
use std::sync::Arc;

use serde::Serialize;

use super::bindings::{Binding, Branch};
use super::budget::Budget;
use super::function::Functions;
use super::host::Host;
use super::resolver::{Lookup, ModuleNames};
use crate::code::{Op, Ops};
use crate::error::{Error, ErrorKind, Result};
use crate::limits::Limit;
use crate::value::{Mark, Origin, Path, PathStep, Text, UNKNOWN_SENTINEL, Value, Values, capture};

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
    flat: Arc<BTreeMap<Path, Value>>,
    input_bytes: u64,
    has_sensitive: bool,
    host: Arc<Host>,
    /// The host's own.
    pub(crate) functions: Arc<Functions>,
    pub(crate) lazy: Lazy,
}

/// The parts of a scope that have no value until an expression reads them.
#[derive(Clone, Default)]
pub(crate) struct Lazy {
    pub(super) sources: Vec<(Text, Source)>,
    pub module: Option<Arc<dyn LazyModule>>,
    /// The marks that reach into them.
    marks: Vec<(Mark, Path)>,
    /// What becomes of a secret among them, given its path.
    pub conceal: Option<fn(&Value, &mut Path) -> Value>,
}

pub(super) type Source = Arc<dyn Fn(&Path) -> Result<Option<Value>> + Send + Sync>;

/// A Terraform module, as a scope holds it.
pub(crate) trait LazyModule: Send + Sync {
    fn input_bytes(&self) -> u64;

    /// The first names of all that it declares.
    fn roots(&self) -> Option<&Arc<[Text]>>;

    /// Whether `pattern` may match something that it declares.
    fn reaches(&self, pattern: &Path) -> bool;

    /// Calls `work` with the module's names, whose values are computed at most once meanwhile.
    fn open(
        &self,
        scope: &Scope,
        budget: &Budget<'_>,
        work: &mut dyn FnMut(&ModuleNames<'_>),
    ) -> Result<()>;
}

/// All that the expressions of one call share.
#[derive(Clone, Copy)]
pub(crate) struct Evaluation<'a> {
    pub scope: &'a Scope,
    pub budget: &'a Budget<'a>,
    pub module: Option<&'a ModuleNames<'a>>,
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
        let value = self.admitted(path, value)?;
        self.put(path, value);
        Ok(())
    }

    /// Like [`Scope::insert`], but nothing of the old value stays. Inserting merges a map into a
    /// map, and into an unknown.
    ///
    /// ```
    /// use hil_eval::{Expression, Scope, Value};
    ///
    /// let mut scope = Scope::new();
    /// scope.insert("lb", Value::unknown())?;
    /// scope.replace("lb", serde_json::json!({"port": 443}))?;
    /// assert!(Expression::parse("lb")?.evaluate(&scope)?.is_wholly_known());
    /// # Ok::<(), hil_eval::Error>(())
    /// ```
    pub fn replace(&mut self, key: &str, value: impl Serialize) -> Result<()> {
        let path = key.parse()?;
        let value = self.admitted(&path, value)?;
        self.put(&path, Value::NULL);
        self.put(&path, value);
        Ok(())
    }

    /// Takes `key` out, with all that lies under it, and tells whether it was there. An element of
    /// a list stays, since the others would move.
    pub fn remove(&mut self, key: &str) -> Result<bool> {
        let path = key.parse()?;
        Ok(self.remove_flat_keys(&path, |_| true) | self.root.remove(&path))
    }

    /// A scope with all that this one has, such as one for each instance. Changing either leaves
    /// the other as it is. No value is copied, only the list of first names.
    #[must_use]
    pub fn child(&self) -> Self {
        self.clone()
    }

    fn admitted(&mut self, path: &Path, value: impl Serialize) -> Result<Value> {
        let value = self.captured_at(path, value)?;
        self.input_bytes = self.input_bytes.saturating_add(value.unshared_bytes());
        self.has_sensitive |= value.contains_sensitive();
        Ok(value)
    }

    /// `data` as the value at `path`, with each unknown in it named.
    pub(crate) fn captured_at(&self, path: &Path, data: impl Serialize) -> Result<Value> {
        let value = self.capture(data).map_err(|error| error.under_key(path))?;
        self.limits()
            .check_nesting(path.len().saturating_sub(1) + usize::from(value.extent().depth))?;
        Ok(with_origins(&value, &mut path.clone()).unwrap_or(value))
    }

    fn put(&mut self, path: &Path, value: Value) {
        self.remove_flat_keys(path, |rest| answers(&value, rest));
        if self.root.has_indexes_of(path) {
            self.root.insert(path, value);
        } else {
            Arc::make_mut(&mut self.flat).insert(path.clone(), value);
        }
    }

    /// Removes the flat keys that go on from `start` with steps that `is_outdated`.
    fn remove_flat_keys(
        &mut self,
        start: &Path,
        is_outdated: impl Fn(&[PathStep]) -> bool,
    ) -> bool {
        let from = self.flat.range::<Path, _>((Bound::Included(start), Bound::Unbounded));
        let within = from.map_while(|(key, _)| Some((key, key.strip_prefix(&**start)?)));
        let outdated: Vec<Path> =
            within.filter(|(_, rest)| is_outdated(rest)).map(|(key, _)| key.clone()).collect();
        outdated.iter().for_each(|key| _ = Arc::make_mut(&mut self.flat).remove(key));
        !outdated.is_empty()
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
    /// A module is asked, but no [source](Scope::source).
    pub fn get(&self, path: &Path) -> Option<Value> {
        self.in_module(path).or_else(|| self.inserted(path)).map(Value::for_host)
    }

    pub(crate) fn inserted(&self, path: &Path) -> Option<Value> {
        let in_tree = || {
            let (root, rest) = path.split_at_checked(1)?;
            member_at(self.root.get(root)?, rest)
        };
        match path.is_empty() {
            true => Some(self.whole().clone()),
            false => self.flat.get(path).cloned().or_else(in_tree),
        }
    }

    fn in_module(&self, path: &Path) -> Option<Value> {
        self.lazy.module.as_ref().filter(|module| !path.is_empty() && module.reaches(path))?;
        let found = self.evaluation(0, |Evaluation { module, .. }| {
            Ok(match module.map(|module| module.declared.resolve(path, &[])).transpose()? {
                Some(Lookup::Found { value, used }) => {
                    member_at(&self.marked(&path[..used], value)?, &path[used..])
                }
                _ => None,
            })
        });
        found.ok()?
    }

    /// The first names of all the keys, sorted.
    pub fn names(&self) -> Vec<&str> {
        let flat = self.flat.keys().filter_map(|path| {
            if let PathStep::Key(name) = path.first()? { Some(name) } else { None }
        });
        let mut names: Vec<&str> = self
            .root
            .names()
            .chain(flat)
            .chain(self.module_roots().into_iter().flat_map(|it| it.iter()))
            .map(|name| name.as_str())
            .collect();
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
    /// Values inserted later are not marked. What a source may come to answer matches, and
    /// so does `env.NAME` once the environment is allowed.
    pub fn mark_sensitive(&mut self, pattern: &Path) -> Result<bool> {
        let has_matched =
            self.mark(pattern, Mark::Sensitive)? | self.host_mut().mark_variables(pattern);
        self.has_sensitive |= has_matched;
        Ok(has_matched)
    }

    /// Turns the lists that `pattern` matches into sets, and tells whether it matched anything.
    pub fn mark_set(&mut self, pattern: &Path) -> Result<bool> {
        self.mark(pattern, Mark::Set)
    }

    fn mark(&mut self, pattern: &Path, mark: Mark) -> Result<bool> {
        let Lazy { sources, module, marks, .. } = &mut self.lazy;
        let mut has_matched =
            sources.iter().any(|(root, _)| pattern.overlaps(&[root.clone().into()]))
                || module.as_ref().is_some_and(|module| module.reaches(pattern));
        marks.extend(has_matched.then(|| (mark, pattern.clone())));
        let mut marked = |value: &Value, path: &[PathStep]| {
            let marked = if pattern.overlaps(path) {
                mark.put_on(value, pattern, path.len())
            } else {
                Ok(None)
            };
            has_matched |= matches!(marked, Ok(Some(_)));
            marked.map_err(|error| Error::new(error).under_key(pattern))
        };
        for (path, value) in Arc::make_mut(&mut self.flat) {
            marked(value, path)?.into_iter().for_each(|marked| *value = marked);
        }
        let everything = (mark == Mark::Sensitive).then_some((&PathStep::Wildcard, &[][..]));
        let Some((first, rest)) = pattern.split_first().or(everything) else {
            return Ok(has_matched);
        };
        for binding in self.root.matching_mut(first) {
            has_matched |= binding
                .mark_at(rest, mark)
                .map_err(|error| Error::new(error).under_key(pattern))?;
        }
        Ok(has_matched)
    }

    /// Replaces each top-level or flat value for which `change`, given its path, has another.
    pub(crate) fn change_values(&mut self, change: impl Fn(&Value, &mut Path) -> Option<Value>) {
        for (path, value) in Arc::make_mut(&mut self.flat) {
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

    /// Takes the functions, permissions and limits of `other`.
    #[cfg(feature = "terraform")]
    pub(crate) fn take_host_of(&mut self, other: &Scope) {
        (self.host, self.functions) = (other.host.clone(), other.functions.clone());
    }

    pub(crate) fn host_mut(&mut self) -> &mut Host {
        Arc::make_mut(&mut self.host)
    }

    /// The budget for `input_bytes` of documents or expressions, beside the scope's own.
    #[inline]
    pub(crate) fn budget(&self, input_bytes: u64) -> Budget<'_> {
        let Host { limits, interrupt, .. } = &*self.host;
        Budget::new(limits, interrupt.as_deref(), input_bytes.saturating_add(self.input_bytes))
    }

    /// Calls `work` with all that it takes to evaluate `input_bytes` of documents or expressions.
    #[inline(never)]
    pub(crate) fn evaluation<T>(
        &self,
        input_bytes: u64,
        work: impl FnOnce(Evaluation<'_>) -> Result<T>,
    ) -> Result<T> {
        let Some(module) = &self.lazy.module else {
            return work(Evaluation {
                scope: self,
                budget: &self.budget(input_bytes),
                module: None,
            });
        };
        let budget = self.budget(input_bytes.saturating_add(module.input_bytes()));
        let (mut work, mut outcome) = (Some(work), None);
        module.open(self, &budget, &mut |names| {
            outcome = work
                .take()
                .map(|work| work(Evaluation { scope: self, budget: &budget, module: Some(names) }));
        })?;
        outcome.unwrap_or_else(|| Err(Error::internal("a module was not opened")))
    }

    /// A lazy `value` at `path`, with the marks that lie at, around or inside it.
    pub(super) fn marked(&self, path: &[PathStep], mut value: Value) -> Result<Value> {
        for (mark, pattern) in self.lazy.marks.iter().filter(|(_, pattern)| pattern.overlaps(path))
        {
            value = mark.put_on(&value, pattern, path.len())?.unwrap_or(value);
        }
        Ok(self.lazy.conceal.map_or(value.clone(), |conceal| conceal(&value, &mut path.into())))
    }

    #[inline]
    #[cfg(feature = "files")]
    pub(crate) fn has_function(&self, name: &str) -> bool {
        self.functions.get(name).is_some()
    }

    pub(super) fn has_source(&self, root: &str) -> bool {
        self.lazy.sources.iter().any(|(name, _)| name == root)
    }

    #[inline]
    pub(super) fn has_effects(&self) -> bool {
        !self.lazy.sources.is_empty() || self.functions.has_impure
    }

    /// Whether evaluating may run code of the host, or a module.
    pub(crate) fn has_host_code(&self) -> bool {
        !self.functions.is_empty() || !self.lazy.sources.is_empty() || self.lazy.module.is_some()
    }

    pub(super) fn module_roots(&self) -> Option<&Arc<[Text]>> {
        self.lazy.module.as_ref()?.roots()
    }

    /// Whether a reference that starts with `name` is surely meant for the scope.
    pub(crate) fn is_root(&self, name: &str) -> bool {
        matches!(name, "env" | "var")
            || self.binding(name).is_some()
            || self.has_source(name)
            || self.module_roots().is_some_and(|roots| roots.iter().any(|root| root == name))
    }

    #[inline]
    pub(super) fn binding(&self, name: &str) -> Option<&Binding> {
        self.root.child(name)
    }

    #[inline(always)]
    pub(super) fn descend<'v, const SEARCHES: bool>(
        &'v self,
        code: &Ops<'v>,
        steps: &'v [Op],
    ) -> Option<(&'v Value, &'v [Op])> {
        self.root.descend::<SEARCHES>(code, steps)
    }

    /// Whether it has no flat keys and no sources.
    #[inline]
    pub(super) fn is_all_in_tree(&self) -> bool {
        self.flat.is_empty() && self.lazy.sources.is_empty()
    }

    /// Whether a value in its tree, or a function of the host, may be or give a secret.
    #[inline]
    pub(super) fn may_give_secrets(&self) -> bool {
        self.has_sensitive || !self.functions.is_empty()
    }

    pub(super) fn whole(&self) -> &Value {
        self.root.value()
    }

    pub(crate) fn flat_keys(&self) -> &BTreeMap<Path, Value> {
        &self.flat
    }

    /// A value that shares its parts may be too large to walk, however little memory it takes.
    fn capture(&self, data: impl Serialize) -> Result<Value> {
        let value: Value = capture(&mut Values, &data, self.limits())?;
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

fn member_at(value: &Value, path: &[PathStep]) -> Option<Value> {
    let step = |value: Value, step| {
        Some(value.exposed().member(step)?.clone().sensitive_if(value.is_sensitive()))
    };
    path.iter().try_fold(value.clone(), step)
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
