//! Flattening the graph of origins into what a value waits for.

use std::fmt;

use foldhash::HashSet;

use crate::error::Result;
use crate::eval::{Budget, Scope};
use crate::value::{Origin, Path, PathStep, Text, Value};

/// Something that an unknown waits for. It prints, and serialises, as `lb.address` or `uuid()`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Cause {
    /// An unknown in the scope, with the steps that are read from it.
    Value(Path),
    /// A function whose result is left for later, by name.
    Call(Text),
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Value(path) => path.fmt(f),
            Self::Call(name) => write!(f, "{name}()"),
        }
    }
}

impl serde::Serialize for Cause {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// What the unknowns in `value` wait for, once each, sorted as they print.
///
/// All that can still matter is listed, undecided branches and the bodies of loops included.
///
/// `scope` is the one that the value came from. It gives the limits, and a path stops at a map
/// that is sensitive there, since the keys are part of the secret.
///
/// ```
/// use hil_eval::{Expression, Scope, Value, staged};
///
/// let mut scope = Scope::new();
/// scope.insert("late", Value::unknown())?;
/// let value = Expression::parse("false ? late.a : late.b[0]")?.evaluate(&scope)?;
/// assert_eq!(staged::waits_for(&value, &scope)?, [staged::Cause::Value("late.b[0]".parse()?)]);
/// # Ok::<(), hil_eval::Error>(())
/// ```
pub fn waits_for(value: &Value, scope: &Scope) -> Result<Vec<Cause>> {
    let mut causes = Vec::from_iter(flattened(&origins_in(value), scope, &scope.budget(0))?);
    causes.sort_by_cached_key(Cause::to_string);
    Ok(causes)
}

pub(super) fn origins_in(value: &Value) -> Vec<Origin> {
    let mut origins = Vec::new();
    value.collect_origins(&mut origins);
    origins
}

/// The causes behind `origins`.
pub(super) fn flattened(
    origins: &[Origin],
    scope: &Scope,
    budget: &Budget<'_>,
) -> Result<HashSet<Cause>> {
    let (mut causes, mut seen) = (HashSet::default(), HashSet::default());
    let mut pending: Vec<_> = origins.iter().map(|origin| (origin, false)).collect();
    while let Some((origin, is_chosen_by_secret)) = pending.pop() {
        budget.spend_steps(1)?;
        if !seen.insert((origin.id(), is_chosen_by_secret)) {
            continue;
        }
        if let Some(name) = origin.function() {
            causes.insert(Cause::Call(name.clone()));
        } else if let Some(path) = origin.path() {
            let key_bytes = path.iter().filter_map(PathStep::key).map(|key| key.len());
            budget.spend_bytes((size_of_val(&*path) + key_bytes.sum::<usize>()) as u64)?;
            let shown = if is_chosen_by_secret { 1 } else { steps_before_secret_key(&path, scope) };
            causes.insert(Cause::Value(path.iter().take(shown).cloned().collect()));
        } else {
            let is_chosen_by_secret = is_chosen_by_secret || origin.is_chosen_by_secret();
            pending.extend(origin.parents().iter().map(|parent| (parent, is_chosen_by_secret)));
        }
    }
    Ok(causes)
}

/// How much of `path` can be shown without a key that a sensitive map in the scope holds.
fn steps_before_secret_key(path: &Path, scope: &Scope) -> usize {
    if !scope.has_sensitive() {
        return path.len();
    }
    let (mut start, mut value, mut is_secret) = (Path::default(), None::<Value>, false);
    // Nothing in a scope lies deeper.
    for step in path.iter().take(usize::from(scope.limits().nesting) + 1) {
        let member = value.as_ref().and_then(|value| value.exposed().member(step)).cloned();
        let is_in_list =
            value.as_ref().is_some_and(|value| value.exposed().as_sequence().is_some());
        if is_secret && member.is_some() && !is_in_list {
            return start.len();
        }
        start.push(step.clone());
        value = match start.len() {
            1 => scope.inserted(&start),
            _ => scope.flat_keys().get(&start).cloned().or(member),
        };
        is_secret |= value.as_ref().is_some_and(Value::is_sensitive);
    }
    path.len()
}

/// The ids of `origins`, and of all that they were made from.
pub(super) fn ancestry(origins: &[Origin]) -> HashSet<usize> {
    let (mut seen, mut pending) = (HashSet::default(), Vec::from_iter(origins));
    while let Some(origin) = pending.pop() {
        if seen.insert(origin.id()) {
            pending.extend(origin.parents());
        }
    }
    seen
}
