//! Evaluating a module's expressions.

use std::rc::Rc;

use super::content::ModuleExpr;
use super::declarations::Item;
use super::names::Names;
use super::session::{Frame, Session};

use crate::code::Code;
use crate::error::{Propagation, Result};
use crate::eval::{Evaluator, Locals, Need, Resolver, SharedPart};
use crate::functions::BUILTINS;
use crate::value::{Type, Value};

/// Setting out to evaluate an expression takes about as long as this many steps.
const SETUP_STEPS: u64 = 8;

impl<'a> Session<'a> {
    pub fn evaluate(
        &self,
        frame: &Rc<Frame<'a>>,
        code: &ModuleExpr,
        locals: Locals<'_>,
    ) -> Result<Value> {
        let names =
            Names { session: self, frame, sees_inside_calls: false, doubts_empty_blocks: false };

        self.budget.spend_steps(SETUP_STEPS)?;
        let (compiled, shared) = match locals.map(|locals| code.shared_code(locals)) {
            Some((compiled, count @ 1..)) => {
                (compiled, Some(self.shared_parts(frame, compiled, *count)))
            }
            _ => (code.code(), None),
        };
        let run = |doubts_empty_blocks: bool| {
            let names = Names { doubts_empty_blocks, ..names };
            let evaluator = self.evaluator(compiled, frame).in_document(&names).with_locals(locals);
            let shared = shared.as_deref().filter(|_| !doubts_empty_blocks).unwrap_or_default();
            if !self.is_checking {
                return evaluator.run_sharing(shared);
            }
            let (outcome, found) = evaluator.check(shared);
            self.passed
                .borrow_mut()
                .extend(found.into_iter().map(|error| self.sandbox.place(error, code)));
            outcome
        };
        // Code that fails may count on a block that its provider adds.
        let outcome = run(false).or_else(|error| {
            let has_doubts =
                self.has_met_empty_blocks.get() && error.propagation() == Propagation::Ordinary;
            if has_doubts { run(true) } else { Err(error) }
        });
        if outcome.as_ref().is_err_and(|error| error.propagation() == Propagation::Suspended) {
            // Starting over for each reference in turn would take quadratic time.
            code.code().for_each_reference(|it| {
                _ = names.resolve(&it.literal_path(), &Need::after_literal_path(it))
            });
        }
        outcome.map_err(|error| self.sandbox.place(error, code))
    }

    /// An evaluator for code of the module `frame`. It does not see the module's names yet.
    pub fn evaluator<'e>(&'e self, code: &'e Code, frame: &Frame<'a>) -> Evaluator<'e> {
        Evaluator::new(code, self.sandbox.scope_in(&frame.folder.path), &BUILTINS, self.budget)
            .in_folder(Some(&self.folders.root.path))
    }

    /// What the instances of a resource or call share of `code`, in one instance of their module.
    fn shared_parts(&self, frame: &Rc<Frame<'a>>, code: &Code, count: u32) -> Rc<[SharedPart]> {
        let identity = (Rc::as_ptr(frame).addr(), std::ptr::from_ref(code).addr());
        let fresh = || vec![SharedPart::default(); count as usize].into();
        self.shared.borrow_mut().entry(identity).or_insert_with(fresh).clone()
    }

    /// Evaluates what can refer to nothing, such as a variable's default.
    pub fn constant(&self, code: &Code) -> Result<Value> {
        Evaluator::new(code, &self.sandbox.scope, &BUILTINS, self.budget).run()
    }

    /// A setting such as `sensitive`, if it is there.
    pub fn flag(&self, item: &Item, name: &str) -> Result<Option<bool>> {
        let Some(code) = item.settings.code(name) else { return Ok(None) };
        let flag = self.constant(code.code()).and_then(|flag| Ok(flag.convert(&Type::Bool)?));
        Ok(flag.map_err(|error| self.sandbox.place(error, code))?.exposed().as_bool())
    }
}
