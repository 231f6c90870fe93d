//! The questions of an editor, each in an evaluation of its own.

use super::module::Module;
use super::session::Session;
use crate::code::Reference;
use crate::code::ast::Expr;
use crate::editor::{Answer, Cursor, Link};
use crate::eval::Scope;
use crate::source::Location;
use crate::value::{PathStep, Text};

impl Module {
    fn ask<T: Default>(&self, scope: &Scope, question: impl FnOnce(&Session<'_>) -> T) -> T {
        self.in_session(scope, &scope.budget(self.inputs.bytes), None, |session| {
            Ok(question(session))
        })
        .unwrap_or_default()
    }

    pub(crate) fn answer_at(
        &self,
        scope: &Scope,
        cursor: Cursor<'_>,
        instead: Option<&Expr>,
    ) -> Option<Answer> {
        self.ask(scope, |session| {
            session.answer_at(cursor, instead).or_else(|| session.assignment_at(cursor))
        })
    }

    pub(crate) fn computed_in(&self, scope: &Scope, file: &str) -> Vec<Answer> {
        self.ask(scope, |session| session.computed_in(file))
    }

    pub(crate) fn names_after(&self, scope: &Scope, path: &[PathStep]) -> Vec<Text> {
        self.ask(scope, |session| session.names_under(path))
    }

    /// Its own links, and those that `others` makes with a way to link a reference from outside.
    pub(crate) fn links(
        &self,
        scope: &Scope,
        others: impl FnOnce(&dyn Fn(Reference<'_>, Location) -> Option<Link>) -> Vec<Link>,
    ) -> Vec<Link> {
        self.ask(scope, |session| {
            let mut links = others(&|reference, at| session.link_in(&session.root, reference, at));
            links.append(&mut session.links());
            links
        })
    }
}
