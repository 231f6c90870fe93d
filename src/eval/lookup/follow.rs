//! Following a reference through the list of resolvers.

use std::borrow::Cow;

use super::keys::Keys;
use super::missing::Miss;
use super::resolvers::{Environment, LazySources, Marking, Variable};
use crate::code::Reference;
use crate::error::{Error, Propagation, Result};
use crate::eval::access::within;
use crate::eval::evaluator::{Evaluated, Evaluator, Locals};
use crate::eval::resolver::{Lookup, Need, Resolver};
use crate::value::{Dotted, Value};

/// A longer run of names takes the slow way, where its length is paid for.
const FREE_RUN_BYTES_MAX: usize = 256;

/// What the resolvers have said so far.
#[derive(Default)]
struct Search {
    found: Option<Value>,
    /// That of the one that got furthest.
    miss: Miss,
    cycle: Option<Error>,
}

impl Evaluator<'_> {
    /// The common case: names through plain maps, in a loop variable or in the scope.
    #[inline(never)]
    pub(in crate::eval) fn peek<'v>(&'v self, run: &str, locals: Locals<'v>) -> Option<&'v Value> {
        if run.len() > FREE_RUN_BYTES_MAX {
            return None;
        }
        let names = Dotted::new(run);
        let local = std::iter::successors(locals, |local| local.outer)
            .find_map(|local| Some((local.value, names.after(local.name)?)));
        let (value, rest) = match local {
            Some(found) => found,
            None if self.only_variables.is_some() || self.module.is_some() => return None,
            None => self.scope.descend(names)?,
        };
        rest.follow(value)
    }

    /// The value of `reference`. With a `need`, the rest of that value may be left out.
    #[inline(never)]
    pub(in crate::eval) fn reference<'v>(
        &'v self,
        reference: Reference<'v>,
        need: Option<Need>,
        locals: Locals<'v>,
    ) -> Evaluated<'v> {
        let root = reference.root();
        let is_only_in_scope = || {
            !self.document.is_some_and(|document| document.has_root(root))
                && self.scope.flat_keys().is_empty()
                && !self.scope.has_source(root)
        };
        match self.peek(reference.run, locals) {
            Some(value) if find_local(root, locals).is_some() || is_only_in_scope() => {
                self.steps(Cow::Borrowed(value), reference.steps, locals)
            }
            _ => self.follow(reference, need, locals),
        }
    }

    /// Gives every reference its meaning. The peeks only get to the same answer sooner.
    fn follow<'v>(
        &'v self,
        reference: Reference<'v>,
        need: Option<Need>,
        locals: Locals<'v>,
    ) -> Evaluated<'v> {
        self.budget.spend_steps((reference.run.len() / 4 + reference.steps.len()) as u64)?;
        let (root, scope) = (reference.root(), self.scope);
        let variable = find_local(root, locals)
            .map(Variable::OfLoop)
            .or(self.only_variables.map(Variable::Among));
        if variable.is_none() && !self.module.is_some_and(|module| module.declared.has_root(root)) {
            if let Some((value, rest, is_splat)) = self.flat_key(reference) {
                return self.after_flat_key(value, rest, is_splat, locals);
            }
            if reference.steps.is_empty()
                && !scope.has_root(root)
                && !scope.has_source(root)
                && let Some(answer) =
                    self.document.and_then(|document| document.peek(reference.run))
            {
                return answer.map(Cow::Owned);
            }
        }
        let keys = self.keys(reference, locals)?;
        let (mut search, needs) = (Search::default(), keys.needs(need));
        let ask = |search: &mut Search, resolver: Option<&dyn Resolver>| match resolver {
            Some(resolver) if resolver.has_root(root) => self.ask(resolver, &keys, &needs, search),
            _ => Ok(()),
        };
        if let Some(variable) = &variable {
            ask(&mut search, Some(variable))?;
        } else {
            let declared = self.module.map(|module| Marking(module.declared, scope));
            let is_covered = declared.as_ref().is_some_and(|it| it.covers_scope(&keys.path));
            ask(&mut search, declared.as_ref().map(|it| it as _))?;
            ask(&mut search, (!is_covered).then_some(scope))?;
            ask(&mut search, Some(&Marking(&LazySources(scope, self.budget), scope)))?;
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
                    ask(&mut search, Some(&Environment(scope)))?;
                }
            }
        }
        let mut value = match search {
            Search { found: Some(value), .. } => Cow::Owned(value),
            Search { cycle: Some(cycle), .. } => return Err(self.reads_itself(cycle, &keys)),
            Search { miss, .. } => return Err(self.not_found(miss, &keys)),
        };
        if let Some((key, span)) = &keys.odd_index {
            value =
                within(value, |value| self.index(value, key)).map_err(|error| error.at(*span))?;
        }
        self.steps(value, keys.rest, locals)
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
            let next = within(value, |value| match index {
                Some(key) => self.index(value, key),
                None => self.attribute(value, &step.key().unwrap_or_default()),
            });
            match next.map_err(|error| error.at(*span)) {
                Ok(next) => value = next,
                Err(error) if error.propagation() >= Propagation::Fatal => return Err(error),
                Err(error) => return Ok(Err(Miss { matched, error: Some(error), names: None })),
            }
        }
        Ok(Ok(value.into_owned()))
    }
}

#[inline]
fn find_local<'v>(name: &str, locals: Locals<'v>) -> Option<&'v Value> {
    std::iter::successors(locals, |local| local.outer)
        .find(|local| local.name == name)
        .map(|local| local.value)
}
