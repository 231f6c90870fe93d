//! Evaluating a module's expressions.

use std::borrow::Cow;
use std::rc::Rc;

use super::content::Code;
use super::declarations::Item;
use super::names::Names;
use super::session::{Frame, Session};
use crate::code::for_each_reference;
use crate::error::{Propagation, Result};
use crate::eval::{Evaluator, Locals, Need, Resolver};
use crate::functions::BUILTINS;
use crate::syntax::ast::Expr;
use crate::value::{Type, Value};

/// Setting out to evaluate an expression takes about as long as this many steps.
const SETUP_STEPS: u64 = 8;

impl<'a> Session<'a> {
    pub fn evaluate(
        &self,
        frame: &Rc<Frame<'a>>,
        code: &Code,
        locals: Locals<'_>,
    ) -> Result<Value> {
        let names =
            Names { session: self, frame, sees_inside_calls: false, doubts_empty_blocks: false };
        let scope = self.sandbox.scope_in(&frame.folder.path);
        self.budget.spend_steps(SETUP_STEPS)?;
        let run = |doubts_empty_blocks| {
            let names = Names { doubts_empty_blocks, ..names };
            let evaluator = Evaluator::new(&code.ast, scope, &BUILTINS, self.budget)
                .in_document(&names)
                .in_folder(Some(&self.folders.root.path));
            evaluator.eval(&code.ast, locals).map(Cow::into_owned)
        };
        // Code that fails may count on a block that its provider adds.
        let outcome = run(false).or_else(|error| {
            let has_doubts =
                self.has_met_empty_blocks.get() && error.propagation() == Propagation::Ordinary;
            if has_doubts { run(true) } else { Err(error) }
        });
        if outcome.as_ref().is_err_and(|error| error.propagation() == Propagation::Suspended) {
            // Starting over for each reference in turn would take quadratic time.
            for_each_reference(&code.ast, &mut |it| {
                _ = names.resolve(&it.literal_path(), &Need::after_literal_path(it))
            });
        }
        outcome.map_err(|error| self.sandbox.place(error, code))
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
