//! Evaluating a module's expressions, and placing their errors in its files.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::rc::Rc;

use super::content::Code;
use super::declarations::{Item, find_provider_functions};
use super::load::Folders;
use super::names::Names;
use super::session::{Frame, Session};
use crate::code::for_each_reference;
use crate::error::{Error, Excerpt, Location, Propagation, Result, Span};
use crate::eval::{Evaluator, Function, Locals, Param, Resolver, Scope};
use crate::expression::Expression;
use crate::functions::BUILTINS;
use crate::syntax::ast::Expr;
use crate::syntax::{self, Delimiters, Entry};
use crate::value::{Type, Value};

/// Setting out to evaluate an expression takes about as long as this many steps.
const SETUP_STEPS: u64 = 8;

/// The host's functions, permissions and limits, without its values: those mean something only
/// at their own addresses, while `var.x` is another thing in each module.
pub(super) struct Sandbox {
    scope: Scope,
    /// For each module outside the root's folder, a scope that may read its folder too.
    wider_scopes: HashMap<PathBuf, Scope>,
    /// Whether anything is marked, so that a whole line could show a secret.
    is_guarded: bool,
}

impl Sandbox {
    pub fn new(
        folders: &Folders,
        host: &Scope,
        query: Option<&Expression>,
        is_guarded: bool,
    ) -> Result<Self> {
        let mut scope = Scope::new();
        *scope.host_mut() = host.host().clone();
        scope.host_mut().supplier = None;
        scope.defer_impure_functions().allow_read(&folders.root.path)?;
        let mut names: BTreeSet<_> = folders
            .all()
            .flat_map(|folder| folder.declarations.provider_functions.clone())
            .collect();
        query.into_iter().for_each(|query| find_provider_functions(query.ast(), &mut names));
        for name in names.iter().filter(|name| host.host().functions.get(name).is_none()) {
            let function = Function::new(name, |_| Ok(Value::unknown())).may_return_null();
            scope.register(function.variadic(Param::any("arguments").allow_null()));
        }
        let mut wider_scopes = HashMap::new();
        for folder in folders.all().filter(|folder| !folder.path.starts_with(&folders.root.path)) {
            let mut wider = scope.clone();
            wider.allow_read(&folder.path)?;
            wider_scopes.insert(folder.path.clone(), wider);
        }
        Ok(Self { scope, wider_scopes, is_guarded: is_guarded || host.has_sensitive() })
    }

    /// An environment variable, with its mark, if it is set and the host lets it be read.
    pub fn environment_variable(&self, name: &str) -> Option<Value> {
        self.scope.host().variable(name).ok().flatten()
    }

    /// Turns the spans of an error in `code` into locations.
    #[cold]
    pub fn place(&self, error: Error, code: &Code) -> Error {
        let Location { source, span: whole } = &code.location;
        error.edit(|diagnostic| {
            let span = diagnostic.span.take().unwrap_or(*whole);
            if diagnostic.location.is_some() {
                return;
            }
            diagnostic.location = Some(Location::new(source, span));
            if self.is_guarded {
                let relative = |at: u32| at.saturating_sub(whole.start);
                diagnostic.span =
                    Some(Span { start: relative(span.start), end: relative(span.end) });
                syntax::guard_excerpt(
                    diagnostic,
                    whole.of(&source.text),
                    Entry::Expression,
                    Delimiters::Brace,
                );
                diagnostic.span = None;
            }
        })
    }

    /// Gives a place to the errors that have none.
    #[cold]
    pub fn place_at(&self, error: Error, location: &Location) -> Error {
        error.edit(|diagnostic| {
            if diagnostic.location.is_none() && self.is_guarded {
                diagnostic.excerpt = Excerpt::None;
            }
            diagnostic.location.get_or_insert_with(|| location.clone());
        })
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
        self.run_in(&names, &code.ast, locals).map_err(|error| self.sandbox.place(error, code))
    }

    pub fn answer(&self, query: &Expression) -> Result<Value> {
        let names = Names {
            session: self,
            frame: &self.root,
            sees_inside_calls: true,
            doubts_empty_blocks: false,
        };
        self.run_in(&names, query.ast(), None).map_err(|error| query.place(error))
    }

    fn run_in(&self, names: &Names<'_, 'a>, ast: &Expr, locals: Locals<'_>) -> Result<Value> {
        self.budget.spend_steps(SETUP_STEPS)?;
        let scope =
            self.sandbox.wider_scopes.get(&names.frame.folder.path).unwrap_or(&self.sandbox.scope);
        let run = |names: &Names<'_, 'a>| {
            let evaluator = Evaluator::new(ast, scope, &BUILTINS, self.budget)
                .with_resolver(names)
                .in_folder(Some(&self.folders.root.path));
            evaluator.eval(ast, locals).map(Cow::into_owned)
        };
        let outcome = run(names).or_else(|error| match error.propagation() {
            // It may count on a block that its provider adds.
            Propagation::Ordinary => run(&Names { doubts_empty_blocks: true, ..*names }),
            _ => Err(error),
        });
        if outcome.as_ref().is_err_and(|error| error.propagation() == Propagation::Suspended) {
            // Starting over for each reference in turn would take quadratic time.
            for_each_reference(ast, &mut |reference| _ = names.resolve(&reference.literal_path()));
        }
        outcome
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
