//! Following a reference through the list of resolvers.

use std::borrow::Cow;

use super::keys::Keys;
use super::missing::Miss;
use super::resolvers::{Environment, LazySources, Marking, Variable};
use crate::code::{Kind, Op, Reference};
use crate::error::{Error, Propagation, Result};
use crate::eval::access::enter;
use crate::eval::evaluator::{Evaluated, Evaluator, Rounds, round_at};
use crate::eval::resolver::{Lookup, Need, Resolver};
use crate::value::{LastPosition, Path, Value};

/// What the resolvers have said so far.
#[derive(Default)]
struct Search {
    found: Option<Value>,
    /// That of the one that got furthest.
    miss: Miss,
    cycle: Option<Error>,
}

impl Evaluator<'_> {
    /// Gives every reference its meaning. Reading in place only gets to the same answer sooner.
    #[inline(never)]
    pub(super) fn follow<'v>(
        &'v self,
        op: &'v Op,
        need: Option<&Need>,
        rounds: Rounds<'v>,
    ) -> Evaluated<'v> {
        let reference = Reference { code: self.ops, steps: self.ops.all(op.children()) };
        let root = reference.root();
        let own = match op.kind {
            Kind::Variable { up, is_key, .. } => {
                round_at(rounds, up).map(|it| if is_key { it.key } else { it.value })
            }
            _ => self.locals.and_then(|locals| locals.find(root)),
        };
        let variable = own.map(Variable::OfLoop).or(self.only_variables.map(Variable::Among));
        if variable.is_none() && !self.module.is_some_and(|module| module.declared.has_root(root)) {
            if let Some((value, rest, is_splat)) = self.flat_key(reference) {
                return self.after_flat_key(value, rest, is_splat, rounds);
            }
            if let Some(answer) = self.sole_answer(reference) {
                return answer.map(Cow::Owned);
            }
        }
        self.budget.spend_steps(2 * reference.steps.len() as u64)?;
        let keys = self.keys(reference, rounds)?;
        let mut value = Cow::Owned(self.search(root, variable, &keys, need)?);
        if let Some((key, span)) = &keys.odd_index {
            enter(&mut value, |value| self.index(value, key)).map_err(|error| error.at(*span))?;
        }
        self.steps(value, keys.rest, rounds)
    }

    /// Fails if nothing has the name that `reference` starts with. What it reads from that is not judged.
    pub fn check_name(&self, reference: Reference<'_>) -> Result<()> {
        let (root, (run, _)) = (reference.root(), reference.split_run());
        let flat = self.scope.flat_keys().range(Path::from_iter([root])..).next();
        let length = match root {
            _ if self.scope.has_source(root)
                || flat.is_some_and(|(key, _)| key.first() == Some(&root.into())) =>
            {
                0
            }
            _ if self.module.is_some_and(|module| module.declared.has_root(root)) => {
                2 + usize::from(root == "data")
            }
            _ if root == "self" || reference.levels_up() > 0 => {
                if run.len() <= 2 {
                    2
                } else {
                    0
                }
            }
            _ if self.scope.has_root(root) || self.document.is_some_and(|it| it.has_root(root)) => {
                0
            }
            _ => run.len(),
        };
        let steps @ [_, ..] = &run[..length.min(run.len())] else { return Ok(()) };
        let keys = self.keys(Reference { steps, ..reference }, None)?;
        match self.search(root, None, &keys, Some(&Need::Shape)) {
            Err(error) if error.propagation() >= Propagation::Fatal || error.is_undefined() => {
                Err(error)
            }
            _ => Ok(()),
        }
    }

    /// Asks each resolver in turn for the path of `keys`.
    #[inline(never)]
    fn search(
        &self,
        root: &str,
        variable: Option<Variable<'_>>,
        keys: &Keys<'_>,
        need: Option<&Need>,
    ) -> Result<Value> {
        let scope = self.scope;
        let (mut search, needs) =
            (Search::default(), keys.needs(self.ops, need, scope.host().is_checking));
        let ask = |search: &mut Search, resolver: Option<&dyn Resolver>| match resolver {
            Some(resolver) if resolver.has_root(root) => self.ask(resolver, keys, &needs, search),
            _ => Ok(()),
        };
        if let Some(variable) = &variable {
            ask(&mut search, Some(variable))?;
        } else {
            let declared = self.module.map(|module| Marking(module.declared, scope));
            let is_covered = declared.as_ref().is_some_and(|it| it.covers_scope(&keys.path));
            ask(&mut search, declared.as_ref().map(|it| it as _))?;
            ask(&mut search, (!is_covered).then_some(scope))?;
            if scope.host().is_checking && scope.has_source(root) {
                // A check asks no source, which may have anything that is not given.
                let is_given = search.found.is_some() || search.miss.matched > 1;
                if !is_given || keys.path.len() == 1 {
                    return Ok(Value::unknown());
                }
            } else {
                ask(&mut search, Some(&Marking(&LazySources(scope, self.budget), scope)))?;
            }
            ask(&mut search, self.document)?;
            // These two have names that a config may well use for keys of its own.
            if search.found.is_none() {
                let built_in = self.module.map(|module| Marking(module.built_in, scope));
                ask(&mut search, built_in.as_ref().map(|it| it as _))?;
                if root == "env"
                    && keys.path.len() > 1
                    && search.miss.leaves_room_for_variable(scope)
                {
                    search.cycle = None;
                    ask(&mut search, Some(&Environment(scope, self.budget)))?;
                }
            }
        }
        match search {
            Search { found: Some(value), .. } => Ok(value),
            Search { cycle: Some(cycle), .. } => Err(self.reads_itself(cycle, keys)),
            Search { miss, .. } => Err(self.not_found(miss, keys)),
        }
    }

    /// The answer to a run of names that only the document, or only the environment, can have.
    fn sole_answer(&self, reference: Reference<'_>) -> Option<Result<Value>> {
        let (root, names) = (reference.root(), reference.steps);
        if !names.last()?.is_in_run() || self.scope.has_root(root) || self.scope.has_source(root) {
            return None;
        }
        match (self.document.filter(|document| document.has_root(root)), names) {
            (Some(document), _) => document.peek(reference),
            (None, [_, name]) if root == "env" => {
                self.budget.effects.variable(self.scope.host(), self.ops.name(name)).ok()?.map(Ok)
            }
            (None, _) => None,
        }
    }

    /// The first resolver that has the path wins. If it has a map there, later ones add their keys.
    fn ask(
        &self,
        resolver: &dyn Resolver,
        keys: &Keys<'_>,
        needs: &[Need],
        search: &mut Search,
    ) -> Result<()> {
        let is_map = |value: &Value| value.exposed().as_mapping().is_some();
        if search.found.as_ref().is_some_and(|found| !is_map(found)) {
            return Ok(());
        }
        let outcome =
            match resolver.resolve(&keys.path, needs).map_err(|error| error.at(keys.span()))? {
                Lookup::Found { value, used } => self.take_keys(value, used, keys)?,
                Lookup::Missing { matched, names } => Err(Miss { matched, error: None, names }),
                Lookup::Itself(cycle) => {
                    search.cycle = Some(cycle);
                    return Ok(());
                }
            };
        match (outcome, &search.found) {
            (Ok(value), None) => search.found = Some(value),
            (Ok(lower), Some(upper)) if is_map(&lower) => {
                self.budget.spend_walk(&lower)?;
                search.found = Some(self.budget.admit_built(lower.overlaid_with(upper))?);
            }
            (Ok(_), Some(_)) => {}
            (Err(miss), _) => search.miss.keep_further(miss),
        }
        Ok(())
    }

    /// Takes the steps of `keys` from `used` on. The outer error ends the evaluation.
    fn take_keys(&self, start: Value, used: usize, keys: &Keys<'_>) -> Result<Result<Value, Miss>> {
        let mut value = Cow::Borrowed(&start);
        for (matched, ((step, span), index)) in
            keys.path.iter().zip(&keys.spans).zip(&keys.indexes).enumerate().skip(used)
        {
            let next = enter(&mut value, |value| match index {
                Some(key) => self.index(value, key),
                None => {
                    self.attribute(value, &step.key().unwrap_or_default(), &LastPosition::default())
                }
            });
            match next.map_err(|error| error.at(*span)) {
                Ok(()) => {}
                Err(error) if error.propagation() >= Propagation::Fatal => return Err(error),
                Err(error) => return Ok(Err(Miss { matched, error: Some(error), names: None })),
            }
        }
        Ok(Ok(value.into_owned()))
    }
}
