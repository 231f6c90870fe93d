//! Joining the parts of a template.

use std::borrow::Cow;

use super::evaluator::{Evaluator, Locals};
use crate::error::{Error, Result, Severity};
use crate::syntax::ast::Expr;
use crate::value::{Origin, Type, Unknown, Value};

const TYPICAL_BYTES: usize = 128;

impl Evaluator<'_> {
    /// Goes on past a failing part, so that one run reports them all.
    #[inline(never)]
    pub(super) fn template(&self, parts: &[Expr], locals: Locals<'_>) -> Result<Value> {
        let mut text = TextBuilder::new(self);
        let mut failures = None;
        for part in parts {
            if let Err(error) = self.eval(part, locals).and_then(|value| text.push(&value)) {
                let is_fatal = error.severity() == Severity::Fatal;
                error.at(part.span).add_to(&mut failures);
                if is_fatal {
                    break;
                }
            }
        }
        failures.map_or_else(|| Ok(text.finish()), Err)
    }
}

pub(super) struct TextBuilder<'e> {
    evaluator: &'e Evaluator<'e>,
    /// The text up to the first unknown part.
    text: String,
    unknowns: Vec<Origin>,
    is_sensitive: bool,
}

impl<'e> TextBuilder<'e> {
    pub fn new(evaluator: &'e Evaluator<'e>) -> Self {
        let mut text = evaluator.budget.text_buffer.take();
        text.clear();
        text.reserve(TYPICAL_BYTES);
        Self { evaluator, text, unknowns: Vec::new(), is_sensitive: false }
    }

    #[inline]
    pub fn push(&mut self, part: &Value) -> Result<()> {
        match part {
            Value::String(_) | Value::Number(_) if !self.unknowns.is_empty() => {}
            Value::String(text) => {
                self.evaluator.budget.spend_bytes(text.len() as u64)?;
                self.text.push_str(text);
            }
            Value::Number(number) => {
                self.evaluator.budget.spend_bytes(part.extent().bytes)?;
                number.append_to(&mut self.text);
            }
            other => return self.push_after_converting(other),
        }
        Ok(())
    }

    fn push_after_converting(&mut self, part: &Value) -> Result<()> {
        self.is_sensitive |= part.is_sensitive();
        if part.is_null() {
            return Err(Error::invalid("null cannot be part of a string")
                .with_help("give a default, as in `coalesce(x, \"none\")`"));
        }
        let text = self.evaluator.convert(Cow::Borrowed(part.exposed()), &Type::String).map_err(
            |error| match error.severity() {
                Severity::Ordinary => {
                    error.with_help("to put a collection in a string, use `join` or `jsonencode`")
                }
                _ => error,
            },
        )?;
        match text.as_unknown() {
            Some(_) => self.unknowns.push(Origin::of_all([&*text])),
            None => self.push(&text)?,
        }
        Ok(())
    }

    #[inline]
    pub fn finish(self) -> Value {
        let value = match self.unknowns.is_empty() {
            true => self.text.as_str().into(),
            false => Value::from(
                Unknown::string_starting_like(&self.text).with_origin(Origin::all(self.unknowns)),
            ),
        };
        self.evaluator.budget.text_buffer.set(self.text);
        value.sensitive_if(self.is_sensitive)
    }
}
