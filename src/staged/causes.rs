//! Flattening the graph of origins into what a value waits for.

use std::fmt;

use foldhash::HashSet;

use crate::value::{Origin, Path, Text, Value};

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
/// ```
/// use hil_eval::{Expression, Scope, Value, staged};
///
/// let mut scope = Scope::new();
/// scope.insert("late", Value::unknown())?;
/// let value = Expression::parse("false ? late.a : late.b[0]")?.evaluate(&scope)?;
/// assert_eq!(staged::waits_for(&value), [staged::Cause::Value("late.b[0]".parse()?)]);
/// # Ok::<(), hil_eval::Error>(())
/// ```
pub fn waits_for(value: &Value) -> Vec<Cause> {
    let mut causes: Vec<Cause> = flattened(&origins_in(value)).0.into_iter().collect();
    causes.sort_by_cached_key(Cause::to_string);
    causes
}

pub(super) fn origins_in(value: &Value) -> Vec<Origin> {
    let mut origins = Vec::new();
    value.collect_origins(&mut origins);
    origins
}

/// The causes behind `origins`, and the number of steps that finding them took.
pub(super) fn flattened(origins: &[Origin]) -> (HashSet<Cause>, u64) {
    let (mut causes, mut seen, mut steps) = (HashSet::default(), HashSet::default(), 0);
    let mut pending: Vec<_> = origins.iter().map(|origin| (origin, false)).collect();
    while let Some((origin, is_veiled)) = pending.pop() {
        steps += 1;
        if !seen.insert((origin.id(), is_veiled)) {
            continue;
        }
        if let Some(name) = origin.function() {
            causes.insert(Cause::Call(name.clone()));
        } else if let Some(path) = origin.path() {
            steps += path.len() as u64;
            let shown = if is_veiled { path.iter().take(1).cloned().collect() } else { path };
            causes.insert(Cause::Value(shown));
        } else {
            let is_veiled = is_veiled || origin.is_veiled();
            pending.extend(origin.parents().iter().map(|parent| (parent, is_veiled)));
        }
    }
    (causes, steps)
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
