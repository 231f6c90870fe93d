//! Evaluating a module's expressions, and placing their errors in its files.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;

use super::content::Code;
use super::declarations::{Calls, Item};
use super::load::Folders;
use super::names::Names;
use super::session::{Frame, Session};
use crate::code::for_each_reference;
use crate::error::{Error, Propagation, Result};
use crate::eval::{Evaluator, Function, Locals, Need, Param, Resolver, Scope};
use crate::expression::Expression;
use crate::functions::BUILTINS;
use crate::source::{Location, Span};
use crate::syntax::ast::Expr;
use crate::syntax::{CodeText, Delimiters, Entry};
use crate::value::{Type, Value};

/// Setting out to evaluate an expression takes about as long as this many steps.
const SETUP_STEPS: u64 = 8;

/// The host's functions, permissions and limits, without its values: those mean something only
/// at their own addresses, while `var.x` is another thing in each module.
pub(super) struct Sandbox {
    pub scope: Scope,
    /// For each module outside the root's folder, a scope that may read its folder too.
    wider_scopes: HashMap<PathBuf, Scope>,
    /// Whether anything is marked, so that a whole line could show a secret.
    pub holds_secrets: bool,
}

impl Sandbox {
    pub fn new(
        folders: &Folders,
        host: &Scope,
        query: Option<&Expression>,
        holds_secrets: bool,
    ) -> Result<Self> {
        let mut scope = Scope::new();
        *scope.host_mut() = host.host().clone();

        scope.defer_impure_functions().allow_read(&folders.root.path)?;
        let mut of_query = Calls::default();
        query.into_iter().for_each(|query| of_query.find_in(query.ast()));
        let calls = folders.all().map(|folder| &folder.declarations.calls).chain([&of_query]);
        for name in calls
            .flat_map(|calls| &calls.of_providers)
            .filter(|name| host.host().functions.get(name).is_none())
        {
            let function = Function::new(name, |_| Ok(Value::unknown())).may_return_null();
            scope.register(function.variadic(Param::any("arguments").allow_null()));
        }
        let mut wider_scopes = HashMap::new();
        for folder in folders.all().filter(|folder| !folder.path.starts_with(&folders.root.path)) {
            let mut wider = scope.clone();
            wider.allow_read(&folder.path)?;
            wider_scopes.insert(folder.path.clone(), wider);
        }
        Ok(Self { scope, wider_scopes, holds_secrets: holds_secrets || host.has_sensitive() })
    }

    /// An environment variable, with its mark, if it is set and the host lets it be read.
    pub fn environment_variable(&self, name: &str) -> Option<Value> {
        self.scope.host().variable(name).ok().flatten()
    }

    /// Turns the spans of an error in `code` into locations.
    #[cold]
    pub fn place(&self, error: Error, code: &Code) -> Error {
        let Location { source, span: whole, .. } = &code.location;
        let inside = |at: u32| at.saturating_sub(whole.start);
        let error = error.edit(|it| {
            it.span = it.span.map(|span| Span { start: inside(span.start), end: inside(span.end) })
        });
        let locate = |span: Span| {
            Some(Location::new(
                source,
                Span { start: whole.start + span.start, end: whole.start + span.end },
            ))
        };
        let text = CodeText {
            text: whole.of(&source.text),
            entry: Entry::Expression,
            delimiters: Delimiters::Brace,
        };
        text.place(error, self.holds_secrets, locate)
    }

    /// Gives a place to the errors that have none.
    #[cold]
    pub fn place_at(&self, error: Error, location: &Location) -> Error {
        error.located(Some(location.clone().near_secret_if(self.holds_secrets)))
    }
}

impl<'a> Session<'a> {
    pub fn evaluate(
        &self,
        frame: &Rc<Frame<'a>>,
        code: &Code,
        locals: Locals<'_>,
    ) -> Result<Value> {
        let names =
            Names { session: self, frame, sees_inside_calls: false, doubts_empty_blocks: false };
        let scope =
            self.sandbox.wider_scopes.get(&frame.folder.path).unwrap_or(&self.sandbox.scope);
        let outcome = self.with_doubts(|doubts_empty_blocks| {
            let names = Names { doubts_empty_blocks, ..names };
            let evaluator = Evaluator::new(&code.ast, scope, &BUILTINS, self.budget)
                .in_document(&names)
                .in_folder(Some(&self.folders.root.path));
            evaluator.eval(&code.ast, locals).map(Cow::into_owned)
        });
        if outcome.as_ref().is_err_and(|error| error.propagation() == Propagation::Suspended) {
            // Starting over for each reference in turn would take quadratic time.
            for_each_reference(&code.ast, &mut |it| {
                _ = names.resolve(&it.literal_path(), &Need::after_literal_path(it))
            });
        }
        outcome.map_err(|error| self.sandbox.place(error, code))
    }

    /// Runs code again if it fails, in case it counts on a block that its provider adds.
    pub fn with_doubts(&self, run: impl Fn(bool) -> Result<Value>) -> Result<Value> {
        self.budget.spend_steps(SETUP_STEPS)?;
        run(false).or_else(|error| {
            if error.propagation() == Propagation::Ordinary { run(true) } else { Err(error) }
        })
    }

    /// Evaluates what can refer to nothing, such as a variable's default.
    pub fn constant(&self, ast: &Expr) -> Result<Value> {
        Evaluator::new(ast, &self.sandbox.scope, &BUILTINS, self.budget).run()
    }

    /// A setting such as `sensitive`, if it is there.
    pub fn flag(&self, item: &Item, name: &str) -> Result<Option<bool>> {
        let Some(code) = item.settings.code(name) else { return Ok(None) };
        let flag = self.constant(&code.ast).and_then(|flag| Ok(flag.convert(&Type::Bool)?));
        Ok(flag.map_err(|error| self.sandbox.place(error, code))?.exposed().as_bool())
    }
}
