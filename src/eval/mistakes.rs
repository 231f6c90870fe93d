//! The mistakes that show without evaluating: names, functions and numbers of arguments.

use super::evaluator::Evaluator;
use super::function::Body;
use crate::code::{Kind, Op, Reference};
use crate::error::{Error, Propagation, Result};

/// Judges a reference, given whether it stands inside `try` or `can`.
pub(crate) type Judge<'j> = &'j mut dyn FnMut(Reference<'_>, bool) -> Result<()>;

impl Evaluator<'_> {
    /// The errors of every branch and loop body. Only a limit or a suspension ends the search.
    pub fn mistakes(&self, judge: Judge<'_>) -> Result<Vec<Error>> {
        let mut found = Vec::new();
        self.add_mistakes(self.code.root(), false, judge, &mut found).map(|()| found)
    }

    fn add_mistakes(
        &self,
        op: &Op,
        mut is_caught: bool,
        judge: Judge<'_>,
        found: &mut Vec<Error>,
    ) -> Result<()> {
        let children = self.ops.all(op.children());
        let outcome = match (&op.kind, children) {
            (Kind::Folded { .. }, _) => return Ok(()),
            (Kind::Reference(_), steps) => judge(Reference { code: self.ops, steps }, is_caught),
            (Kind::Call { expands_last, .. }, [name, arguments @ ..]) => {
                match self.function(name) {
                    None => Err(self.no_such_function(self.ops.name(name), op.span)),
                    Some(function) => {
                        is_caught |= !matches!(function.body, Body::Values(_));
                        // What is expanded may hold any number of arguments, or none.
                        let count = if *expands_last {
                            (arguments.len() - 1).max(function.required)
                        } else {
                            arguments.len()
                        };
                        function.check_arity(count)
                    }
                }
            }
            _ => Ok(()),
        };
        match outcome {
            Err(error) if error.propagation() >= Propagation::Fatal => {
                return Err(error.at(op.span));
            }
            outcome => found.extend(outcome.map_err(|error| error.at(op.span)).err()),
        }
        children.iter().try_for_each(|child| self.add_mistakes(child, is_caught, judge, found))
    }
}
