//! A module as code outside it sees it: an expression, or a config beside it.

use super::names::Names;
use super::session::Session;
use crate::error::{Error, Note, Propagation, Result};
use crate::eval::{Evaluation, Evaluator, Lookup, ModuleNames, Need, Resolver, Scope};
use crate::expression::Expression;
use crate::functions::BUILTINS;
use crate::value::{PathStep, Value};

/// Who reads the module.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Caller {
    Expression,
    /// Each of its keys that reads a failing value gets an error under its own name.
    Config,
}

struct Outside<'s, 'a>(Names<'s, 'a>, Caller);

struct BuiltIn<'s, 'a>(Names<'s, 'a>);

impl Session<'_> {
    pub fn with_names<T>(&self, caller: Caller, work: impl FnOnce(&ModuleNames<'_>) -> T) -> T {
        let names = Names {
            session: self,
            frame: &self.root,
            sees_inside_calls: true,
            doubts_empty_blocks: false,
        };
        let (built_in, doubting) = (&BuiltIn(names), Names { doubts_empty_blocks: true, ..names });
        let second =
            ModuleNames { declared: &Outside(doubting, caller), built_in, second_reading: None };
        let second_reading = Some((&self.has_met_empty_blocks, &second));
        work(&ModuleNames { declared: &Outside(names, caller), built_in, second_reading })
    }

    /// Evaluates `query` with the values of `scope`, and the functions and permissions of the module.
    pub fn answer(&self, query: &Expression, mut scope: Scope) -> Result<Value> {
        scope.take_host_of(&self.sandbox.scope);
        let run = |names: &ModuleNames<'_>| {
            let evaluation = Evaluation { scope: &scope, budget: self.budget, module: Some(names) };
            Evaluator::within(query.code(), evaluation, &BUILTINS)
                .in_folder(Some(&self.folders.root.path))
                .run()
        };
        self.with_names(Caller::Expression, run).map_err(|error| query.place(error))
    }
}

impl Resolver for Outside<'_, '_> {
    fn has_root(&self, root: &str) -> bool {
        root == "resource" || self.0.frame.folder.declarations.names_under(&[root.into()]).is_some()
    }

    fn resolve(&self, path: &[PathStep], needs: &[Need]) -> Result<Lookup> {
        let Self(names, caller) = self;
        let found = names.session.drive(|| {
            names.session.reader.set(None);
            names.resolve(path, needs)
        });
        names.session.pass_on_warnings();
        found.map_err(|error| match caller {
            _ if error.propagation() >= Propagation::Fatal => error,
            Caller::Expression => error,
            Caller::Config => for_config(error),
        })
    }

    fn covers_scope(&self, path: &[PathStep]) -> bool {
        self.0.frame.folder.declarations.position_on(path).is_some()
    }
}

fn for_config(error: Error) -> Error {
    // A cycle inside the module is none among the config's keys.
    let propagation = error.propagation().min(Propagation::Uncatchable);
    error.first_alone().with_propagation(propagation).edit(|diagnostic| {
        let note = |address| Note { text: format!("in the module's {address}"), location: None };
        diagnostic.notes.extend(diagnostic.key.take().map(note));
    })
}

impl Resolver for BuiltIn<'_, '_> {
    fn has_root(&self, root: &str) -> bool {
        matches!(root, "path" | "terraform" | "tofu")
    }

    fn resolve(&self, path: &[PathStep], needs: &[Need]) -> Result<Lookup> {
        self.0.resolve(path, needs)
    }
}
