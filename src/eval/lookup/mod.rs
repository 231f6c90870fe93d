//! Finding what a reference names: a loop variable, the scope, the document, or the environment.

mod flat;
mod missing;

use std::borrow::Cow;
use std::sync::Arc;

use super::access::within;
use super::evaluator::{Evaluated, Evaluator, Locals};
use super::host::Environment;
use crate::code::{Reference, step_for_key};
use crate::error::{Error, ErrorKind, Propagation, Result, Span};
use crate::syntax::ast::{Step, StepKind, names_in};
use crate::value::{Dotted, Path, PathStep, Text, Value, is_identifier};

/// A longer run of names takes the slow way, where its length is paid for.
const FREE_RUN_BYTES_MAX: usize = 256;

/// A second source of values, behind the scope: the document itself, or a module.
pub(crate) trait Resolver {
    /// Whether `root` may be the first name of a path that it has.
    fn has_root(&self, root: &str) -> bool;

    /// The answer to a run of names, where that is quick to find and the whole of it is used.
    fn peek(&self, _run: &str) -> Option<Result<Value>> {
        None
    }

    /// Reads as little as it must to answer `path`.
    fn resolve(&self, path: &[PathStep]) -> Result<Lookup>;
}

pub(crate) enum Lookup {
    /// The value at the first `used` steps. The evaluator takes the others.
    Found { value: Value, used: usize },
    /// Only the first `matched` steps exist. `names` are the keys there, to suggest one.
    Missing { matched: usize, names: Arc<[Text]> },
}

/// The start of a reference, with its indexes evaluated.
#[derive(Default)]
struct Keys<'v> {
    path: Path,
    spans: Vec<Span>,
    /// For each step, the key if it was written in brackets.
    indexes: Vec<Option<Cow<'v, Value>>>,
    /// A last index that is no step of a path, being unknown, sensitive or invalid.
    odd_index: Option<(Cow<'v, Value>, Span)>,
    /// The steps from the first splat or after the odd index.
    rest: &'v [Step],
}

/// How far one source got, and why no further.
struct Miss {
    matched: usize,
    error: Option<Error>,
}

/// With the keys that the resolver has where it stopped, to suggest one.
type MissWithNames = (Miss, Option<Arc<[Text]>>);

impl Evaluator<'_> {
    /// The common case: names through plain maps, in a loop variable or in the scope.
    #[inline(never)]
    pub(super) fn peek<'v>(&'v self, run: &str, locals: Locals<'v>) -> Option<&'v Value> {
        if run.len() > FREE_RUN_BYTES_MAX {
            return None;
        }
        let names = Dotted::new(run);
        let local = std::iter::successors(locals, |local| local.outer)
            .find_map(|local| Some((local.value, names.after(local.name)?)));
        let (value, rest) = match local {
            Some(found) => found,
            None if self.only_variables.is_some() => return None,
            None => self.scope.descend(names)?,
        };
        rest.follow(value)
    }

    #[inline(never)]
    pub(super) fn reference<'v>(
        &'v self,
        reference: Reference<'v>,
        locals: Locals<'v>,
    ) -> Evaluated<'v> {
        let root = reference.root();
        let has_one_source = || {
            let is_elsewhere =
                root == "env" || self.resolver.is_some_and(|resolver| resolver.has_root(root));
            !is_elsewhere
                && self.scope.flat_keys().is_empty()
                && self.scope.host().supplier.is_none()
        };
        match self.peek(reference.run, locals) {
            Some(value) if find_local(root, locals).is_some() || has_one_source() => {
                self.steps(Cow::Borrowed(value), reference.steps, locals)
            }
            _ => self.search(reference, locals),
        }
    }

    fn search<'v>(&'v self, reference: Reference<'v>, locals: Locals<'v>) -> Evaluated<'v> {
        self.budget.spend_steps((reference.run.len() / 4 + reference.steps.len()) as u64)?;
        let local = find_local(reference.root(), locals);
        if local.is_none() && self.only_variables.is_none() {
            if let Some(error) =
                self.scope.host().supplier.as_ref().and_then(|it| it.failure(reference))
            {
                return Err(error);
            }
            if let Some((value, rest, is_splat)) = self.flat_key(reference) {
                return self.after_flat_key(value, rest, is_splat, locals);
            }
            if let Some(answer) = self.only_in_resolver(reference) {
                return answer.map(Cow::Owned);
            }
        }
        let keys = self.keys(reference, locals)?;
        for step in keys.path.iter() {
            if let PathStep::Key(key) = step {
                self.budget.spend_text(key)?;
            }
        }
        let value = match (local, self.only_variables) {
            (None, None) => self.search_sources(reference.root(), &keys)?,
            (local, variables) => {
                let start = local.or_else(|| variables?.get(reference.root()));
                self.follow(start.map(Cow::Borrowed), 1, &keys)?
                    .map_err(|miss| self.not_found(miss, None, &keys))?
            }
        };
        let value = match &keys.odd_index {
            Some((key, span)) => {
                within(value, |value| self.index(value, key)).map_err(|error| error.at(*span))?
            }
            None => value,
        };
        self.steps(value, keys.rest, locals)
    }

    /// The common case of a document that refers to itself: names that the scope has no part of.
    fn only_in_resolver(&self, reference: Reference<'_>) -> Option<Result<Value>> {
        let root = reference.root();
        if !reference.steps.is_empty() || root == "self" || self.scope.binding(root).is_some() {
            return None;
        }
        self.resolver?.peek(reference.run)
    }

    fn keys<'v>(&'v self, reference: Reference<'v>, locals: Locals<'v>) -> Result<Keys<'v>> {
        let mut keys = Keys { rest: reference.steps, ..Keys::default() };
        for (name, span) in names_in(reference.run, reference.run_span.start) {
            keys.push(name.into(), span, None);
        }
        while let (Some((step, rest)), None) = (keys.rest.split_first(), &keys.odd_index) {
            let key = match &step.kind {
                StepKind::Splat | StepKind::DottedSplat => break,
                StepKind::Attribute(name) => {
                    keys.push(name.clone().into(), step.span, None);
                    None
                }
                StepKind::DottedIndex(index) => Some(Cow::Owned(Value::from(*index))),
                StepKind::Index(key) => Some(self.eval(key, locals)?),
            };
            if let Some(key) = key {
                match step_for_key(&key) {
                    Some(path_step) => keys.push(path_step, step.span, Some(key)),
                    None => keys.odd_index = Some((key, step.span)),
                }
            }
            keys.rest = rest;
        }
        Ok(keys)
    }

    /// Takes the steps of `keys` from `used` on. The outer error ends the evaluation.
    fn follow<'v>(
        &self,
        start: Option<Cow<'v, Value>>,
        used: usize,
        keys: &Keys<'_>,
    ) -> Result<Result<Cow<'v, Value>, Miss>> {
        let Some(mut value) = start else { return Ok(Err(Miss { matched: 0, error: None })) };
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
                Err(error) => return Ok(Err(Miss { matched, error: Some(error) })),
            }
        }
        Ok(Ok(value))
    }

    /// The scope, then the resolver where the scope lacks the path; both where both hold a map.
    #[inline(never)]
    fn search_sources<'v>(&'v self, root: &str, keys: &Keys<'_>) -> Evaluated<'v> {
        let (mut binding, mut used) = (self.scope.binding(root), 1);
        // `self["a b"]` is the only way to write a first key that is no name, also the scope's.
        if let [_, PathStep::Key(first), ..] = &*keys.path
            && root == "self"
            && (!is_identifier(first) || matches!(first.as_str(), "true" | "false" | "null"))
            && let Some(quoted) = self.scope.binding(first)
        {
            (binding, used) = (Some(quoted), 2);
        }
        while let Some(child) = keys.path.get(used).and_then(|step| binding?.child(&step.key()?)) {
            (binding, used) = (Some(child), used + 1);
        }
        let in_scope =
            self.follow(binding.map(|binding| Cow::Borrowed(binding.value())), used, keys)?;
        let is_map = |value: &Value| value.exposed().as_mapping().is_some();
        let mut miss = match in_scope {
            Ok(value) if !is_map(&value) => return Ok(value),
            Ok(upper) => {
                return match self.ask_resolver(keys) {
                    Ok(Ok(lower)) if is_map(&lower) => {
                        self.budget.spend_walk(&lower)?;
                        self.budget.admit_built(lower.overlaid_with(&upper)).map(Cow::Owned)
                    }
                    // `tags: ${tags}` can only mean the scope's.
                    Err(error) if error.propagation() != Propagation::Uncatchable => Err(error),
                    _ => Ok(upper),
                };
            }
            Err(miss) => miss,
        };
        let mut names = None;
        match self.ask_resolver(keys)? {
            Ok(value) => return Ok(value),
            Err((other, _)) if other.matched < miss.matched => {}
            Err((other, keys_there)) if other.matched == miss.matched && miss.error.is_some() => {
                names = keys_there
            }
            Err((other, keys_there)) => (miss, names) = (other, keys_there),
        }
        match self.environment_variable(root, &miss, keys)? {
            Some(text) => self
                .follow(Some(Cow::Owned(text)), 2, keys)?
                .map_err(|miss| self.not_found(miss, None, keys)),
            None => Err(self.not_found(miss, names, keys)),
        }
    }

    fn ask_resolver<'v>(&self, keys: &Keys<'_>) -> Result<Result<Cow<'v, Value>, MissWithNames>> {
        let lookup = self.resolver.map(|resolver| resolver.resolve(&keys.path)).transpose();
        Ok(match lookup.map_err(|error| error.at(keys.span()))? {
            Some(Lookup::Found { value, used }) => {
                self.follow(Some(Cow::Owned(value)), used, keys)?.map_err(|miss| (miss, None))
            }
            Some(Lookup::Missing { matched, names }) => {
                Err((Miss { matched, error: None }, Some(names)))
            }
            None => Err((Miss { matched: 0, error: None }, None)),
        })
    }

    fn environment_variable(
        &self,
        root: &str,
        miss: &Miss,
        keys: &Keys<'_>,
    ) -> Result<Option<Value>> {
        let environment = &self.scope.host().environment;
        // Where `env` is the user's own map, a key that it lacks is no attempt on the environment.
        let is_own_map = miss.matched > 0
            && miss
                .error
                .as_ref()
                .is_none_or(|error| matches!(error.kind(), ErrorKind::NoSuchMember { .. }));
        match keys.path.get(1) {
            Some(PathStep::Key(name))
                if root == "env"
                    && miss.matched < 2
                    && !(is_own_map && matches!(environment, Environment::Closed)) =>
            {
                self.scope.host().variable(name).map_err(|error| error.at(keys.span()))
            }
            _ => Ok(None),
        }
    }
}

impl<'v> Keys<'v> {
    fn push(&mut self, step: PathStep, span: Span, index: Option<Cow<'v, Value>>) {
        self.path.push(step);
        self.spans.push(span);
        self.indexes.push(index);
    }

    fn span(&self) -> Span {
        let (first, last) = (self.spans.first(), self.spans.last());
        first.zip(last).map(|(first, last)| first.to(*last)).unwrap_or_default()
    }
}

#[inline]
fn find_local<'v>(name: &str, locals: Locals<'v>) -> Option<&'v Value> {
    std::iter::successors(locals, |local| local.outer)
        .find(|local| local.name == name)
        .map(|local| local.value)
}
