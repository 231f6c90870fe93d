//! Joining the parts of a template.

use std::borrow::Cow;

use super::evaluator::{Evaluator, Rounds};
use crate::code::{Kind, Op};
use crate::error::{Error, Propagation, Result};
use crate::value::{Origin, Text, Type, Unknown, Value};

impl Evaluator<'_> {
    /// Goes on past a failing part, so that one run reports them all.
    #[inline(never)]
    pub(super) fn template(&self, parts: &[Op], rounds: Rounds<'_>) -> Result<Value> {
        self.join(|text| {
            let mut failures = None;
            for part in parts {
                let pushed = match part.kind {
                    Kind::Verbatim => {
                        self.budget.spend_steps(1).and_then(|()| text.push_str(self.ops.name(part)))
                    }
                    _ => self.eval(part, rounds).and_then(|value| text.push(&value)),
                };
                if let Err(error) = pushed {
                    let is_fatal = error.propagation() == Propagation::Fatal;
                    error.at(part.span).add_to(&mut failures);
                    if is_fatal {
                        break;
                    }
                }
            }
            failures.map_or(Ok(()), Err)
        })
    }

    /// The string of the parts that `push_parts` gives, or an unknown if one of them is.
    #[inline]
    pub(super) fn join(
        &self,
        push_parts: impl FnOnce(&mut TextBuilder<'_>) -> Result<()>,
    ) -> Result<Value> {
        let (mut unknowns, mut is_sensitive) = (Vec::new(), false);
        let text = Text::build(|text| {
            push_parts(&mut TextBuilder {
                evaluator: self,
                text,
                unknowns: &mut unknowns,
                is_sensitive: &mut is_sensitive,
            })
        })?;
        let value = match unknowns.is_empty() {
            true => Value::String(text),
            false => self.budget.admit_unknown(
                Unknown::string_starting_like(&text).with_origin(Origin::all(unknowns)),
            )?,
        };
        Ok(value.sensitive_if(is_sensitive))
    }
}

pub(super) struct TextBuilder<'e> {
    evaluator: &'e Evaluator<'e>,
    /// The text up to the first unknown part.
    text: &'e mut String,
    unknowns: &'e mut Vec<Origin>,
    is_sensitive: &'e mut bool,
}

impl TextBuilder<'_> {
    #[inline(always)]
    fn push_str(&mut self, text: &str) -> Result<()> {
        if self.unknowns.is_empty() {
            self.evaluator.budget.spend_bytes(text.len() as u64)?;
            self.text.push_str(text);
        }
        Ok(())
    }

    #[inline]
    pub fn push(&mut self, part: &Value) -> Result<()> {
        match part {
            Value::String(text) => return self.push_str(text),
            Value::Number(_) if !self.unknowns.is_empty() => {}
            Value::Number(number) => {
                self.evaluator.budget.spend_bytes(part.extent().bytes)?;
                number.append_as_text(self.text);
            }
            other => return self.push_after_converting(other),
        }
        Ok(())
    }

    #[inline(never)]
    fn push_after_converting(&mut self, part: &Value) -> Result<()> {
        *self.is_sensitive |= part.is_sensitive();
        if part.is_null() {
            return Err(Error::invalid("null cannot be part of a string")
                .with_help("give a default, as in `coalesce(x, \"none\")`"));
        }
        let text = self.evaluator.convert(Cow::Borrowed(part.exposed()), &Type::String).map_err(
            |error| match error.propagation() {
                Propagation::Ordinary => {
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
}
