//! What each unknown key of a config waits for.
//!
//! Keys share most of their graph, so the causes of each shared node are worked out once.

use foldhash::{HashMap, HashSet};

use super::causes::{Cause, flattened};
use crate::config::Interpolated;
use crate::document::View;
use crate::error::Result;
use crate::eval::{Budget, Scope};
use crate::value::{Origin, Path, Value};

/// Each of the [`Interpolated::unknown_keys`], with what it [waits for](super::waits_for).
///
/// `scope` is the one that `done` came from. The answer can be far larger than the config, so it
/// is held to its limits.
///
/// ```
/// use hil_eval::{RawConfig, Scope, Value, staged};
///
/// let raw = RawConfig::new(serde_json::json!({"host": "$<lb.name>", "url": "//$<host>"}))?;
/// let mut scope = Scope::new();
/// scope.insert("lb", Value::unknown())?;
/// let keys = staged::waits_for_keys(&raw.interpolate(&scope)?, &scope)?;
/// assert_eq!(serde_json::json!(keys[1]), serde_json::json!(["url", ["lb.name"]]));
/// # Ok::<(), hil_eval::Error>(())
/// ```
pub fn waits_for_keys(done: &Interpolated, scope: &Scope) -> Result<Vec<(Path, Vec<Cause>)>> {
    let keys = done.unknown_keys();
    if keys.is_empty() {
        return Ok(Vec::new());
    }
    let mut gatherer = Gatherer {
        positions: keys.iter().zip(0..).collect(),
        origins: vec![Vec::new(); keys.len()],
        path: Path::default(),
    };
    gatherer.part(done.tree().view(), None);

    let budget = scope.budget(done.tree().sources().end());
    let mut graph = Graph {
        scope,
        budget: &budget,
        causes: Vec::new(),
        numbers: HashMap::default(),
        known: HashMap::default(),
    };
    for origin in shared_nodes(gatherer.origins.iter().flatten()) {
        let numbers = graph.numbers_behind(std::slice::from_ref(origin))?;
        graph.known.insert(origin.id(), numbers);
    }
    let listed = keys.iter().zip(&gatherer.origins);
    listed.map(|(key, origins)| Ok((key.clone(), graph.causes_behind(origins)?))).collect()
}

/// Sorts the unknowns of a tree under the keys that they removed.
struct Gatherer<'a> {
    positions: HashMap<&'a Path, usize>,
    origins: Vec<Vec<Origin>>,
    path: Path,
}

impl Gatherer<'_> {
    /// `view` stands at the current path, within the unknown key at the position `owner`.
    fn part(&mut self, view: View<'_>, owner: Option<usize>) {
        let owner = self.positions.get(&self.path).copied().or(owner);
        match (view.as_value(), owner.and_then(|owner| self.origins.get_mut(owner))) {
            (Some(value), _) if value.is_wholly_known() => {}
            (Some(value), Some(origins)) => value.collect_origins(origins),
            _ => {
                let keys = view.entries().map(|(key, _)| key.is_unknown().then(|| key.to_value()));
                for ((step, member), key) in
                    view.members().zip(keys.chain(std::iter::repeat(None::<Value>)))
                {
                    self.path.push(step);
                    key.iter().for_each(|key| self.part(View::of_value(key), owner));
                    self.part(member, owner);
                    self.path.pop();
                }
            }
        }
    }
}

/// The nodes that are reached more than once from `roots`, each after those that it is made from.
fn shared_nodes<'a>(roots: impl Iterator<Item = &'a Origin>) -> Vec<&'a Origin> {
    let (mut seen, mut shared, mut order) = (HashSet::default(), HashSet::default(), Vec::new());
    let mut pending: Vec<_> = roots.map(|root| (root, false)).collect();
    while let Some((origin, is_expanded)) = pending.pop() {
        if is_expanded {
            order.push(origin);
        } else if seen.insert(origin.id()) {
            pending.push((origin, true));
            let parents = if origin.is_union() { origin.parents() } else { &[] };
            pending.extend(parents.iter().map(|parent| (parent, false)));
        } else {
            shared.insert(origin.id());
        }
    }
    order.retain(|origin| shared.contains(&origin.id()));
    order
}

/// Causes go by number, so that sets of them are cheap to merge.
struct Graph<'a> {
    scope: &'a Scope,
    budget: &'a Budget<'a>,
    /// Each with its printed form.
    causes: Vec<(String, Cause)>,
    numbers: HashMap<Cause, usize>,
    /// By the id of a shared node.
    known: HashMap<usize, Vec<usize>>,
}

impl Graph<'_> {
    fn numbers_behind(&mut self, origins: &[Origin]) -> Result<Vec<usize>> {
        let (mut numbers, mut pending) = (Vec::new(), Vec::from_iter(origins));
        let mut merged = HashSet::default();
        while let Some(origin) = pending.pop() {
            match self.known.get(&origin.id()) {
                Some(known) if merged.insert(origin.id()) => {
                    self.budget.spend_steps(known.len() as u64)?;
                    numbers.extend(known);
                }
                Some(_) => {}
                None if origin.is_union() => pending.extend(origin.parents()),
                None => {
                    let causes = flattened(std::slice::from_ref(origin), self.scope, self.budget)?;
                    numbers.extend(causes.into_iter().map(|cause| self.number_of(cause)));
                }
            }
        }
        numbers.sort_unstable();
        numbers.dedup();
        self.budget.spend_bytes(size_of_val(numbers.as_slice()) as u64)?;
        Ok(numbers)
    }

    fn number_of(&mut self, cause: Cause) -> usize {
        *self.numbers.entry(cause).or_insert_with_key(|cause| {
            self.causes.push((cause.to_string(), cause.clone()));
            self.causes.len() - 1
        })
    }

    fn causes_behind(&mut self, origins: &[Origin]) -> Result<Vec<Cause>> {
        let numbers = self.numbers_behind(origins)?;
        let mut causes: Vec<_> = numbers.iter().filter_map(|n| self.causes.get(*n)).collect();
        self.budget.spend_members(causes.len())?;
        self.budget.spend_bytes(causes.iter().map(|(printed, _)| printed.len() as u64).sum())?;
        causes.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        Ok(causes.into_iter().map(|(_, cause)| cause.clone()).collect())
    }
}
