//! The resolvers that every scope has.

use crate::error::Result;
use crate::eval::budget::Budget;
use crate::eval::resolver::{Lookup, Need, Resolver};
use crate::eval::scope::Scope;
use crate::value::{Mapping, PathStep, Value, is_identifier};

/// The values that were inserted.
impl Resolver for Scope {
    fn has_root(&self, root: &str) -> bool {
        root == "self" || self.binding(root).is_some()
    }

    fn resolve(&self, path: &[PathStep], _: &[Need]) -> Result<Lookup> {
        // `self["a b"]` is the only way to write a first key that is no name, also the scope's.
        let needs_self =
            |key: &str| !is_identifier(key) || matches!(key, "true" | "false" | "null");
        let (mut binding, mut used) = match path {
            [PathStep::Key(root), PathStep::Key(first), ..]
                if root == "self"
                    && needs_self(first)
                    && let Some(quoted) = self.binding(first) =>
            {
                (quoted, 2)
            }
            [PathStep::Key(root), ..] if let Some(binding) = self.binding(root) => (binding, 1),
            _ => return Ok(Lookup::NOTHING),
        };
        while let Some(child) = path.get(used).and_then(|step| binding.child(&step.key()?)) {
            (binding, used) = (child, used + 1);
        }
        Ok(Lookup::Found { value: binding.value().clone(), used })
    }
}

/// A loop's variable, or one of a template that a function renders.
pub(super) enum Variable<'a> {
    OfLoop(&'a Value),
    Among(&'a Mapping),
}

impl Resolver for Variable<'_> {
    fn has_root(&self, _: &str) -> bool {
        true
    }

    fn resolve(&self, path: &[PathStep], _: &[Need]) -> Result<Lookup> {
        let value = match self {
            Self::OfLoop(value) => Some(*value),
            Self::Among(variables) => path.first().and_then(|root| variables.get(&root.key()?)),
        };
        Ok(value.map_or(Lookup::NOTHING, |value| Lookup::Found { value: value.clone(), used: 1 }))
    }
}

pub(super) struct LazySources<'a>(pub &'a Scope, pub &'a Budget<'a>);

impl Resolver for LazySources<'_> {
    fn has_root(&self, root: &str) -> bool {
        self.0.has_source(root)
    }

    fn resolve(&self, path: &[PathStep], _: &[Need]) -> Result<Lookup> {
        let Self(scope, budget) = self;
        let ask = |path: &_| scope.ask_source(path)?.map(|value| budget.admit(value)).transpose();
        Ok(match budget.effects.answer(path.into(), ask)? {
            Some(value) => Lookup::Found { value, used: path.len() },
            None => Lookup::NOTHING,
        })
    }
}

/// `env.NAME`.
pub(super) struct Environment<'a>(pub &'a Scope, pub &'a Budget<'a>);

impl Resolver for Environment<'_> {
    fn has_root(&self, root: &str) -> bool {
        root == "env"
    }

    fn resolve(&self, path: &[PathStep], _: &[Need]) -> Result<Lookup> {
        let Some(PathStep::Key(name)) = path.get(1) else { return Ok(Lookup::NOTHING) };
        Ok(self
            .1
            .effects
            .variable(self.0.host(), name)?
            .map_or(Lookup::NOTHING, |value| Lookup::Found { value, used: 2 }))
    }
}

/// A resolver whose values the scope never held, so that its marks are still to be put on them.
pub(super) struct Marking<'a>(pub &'a dyn Resolver, pub &'a Scope);

impl Resolver for Marking<'_> {
    fn has_root(&self, root: &str) -> bool {
        self.0.has_root(root)
    }

    fn resolve(&self, path: &[PathStep], needs: &[Need]) -> Result<Lookup> {
        Ok(match self.0.resolve(path, needs)? {
            Lookup::Found { value, used } => {
                Lookup::Found { value: self.1.marked(&path[..used], value)?, used }
            }
            other => other,
        })
    }

    fn covers_scope(&self, path: &[PathStep]) -> bool {
        self.0.covers_scope(path)
    }
}
