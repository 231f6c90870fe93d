//! Joining the parts of a template.

use std::borrow::Cow;

use super::evaluator::{EMPTY, Evaluator, Rounds, Slot};
use crate::code::{Kind, Op};
use crate::error::{Error, Propagation, Result};
use crate::value::{Extent, Number, Origin, Text, Type, Unknown, Value};

impl Evaluator<'_> {
    #[inline(never)]
    pub(super) fn template(
        &self,
        parts: &[Op],
        rounds: Rounds<'_>,
        out: &mut Slot<'_>,
    ) -> Result<()> {
        self.join(|text| text.write_parts(parts, rounds), out)
    }

    /// The string that `write` writes, or an unknown if a part of it is.
    #[inline]
    pub(super) fn join(
        &self,
        write: impl FnOnce(&mut TextBuilder<'_>) -> Result<()>,
        out: &mut Slot<'_>,
    ) -> Result<()> {
        let (mut unknowns, mut is_sensitive) = (Vec::new(), false);
        let text = Text::build(|text| {
            write(&mut TextBuilder {
                evaluator: self,
                text,
                unknowns: &mut unknowns,
                is_sensitive: &mut is_sensitive,
            })
        })?;
        *out = Cow::Owned(match unknowns.is_empty() {
            true if !is_sensitive => Value::String(text),
            true => Value::String(text).sensitive(),
            false => {
                let unknown =
                    Unknown::string_starting_like(&text).with_origin(Origin::all(unknowns));
                self.budget.admit_unknown(unknown)?.sensitive_if(is_sensitive)
            }
        });
        Ok(())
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
    /// Goes on past a failing part, so that one run reports them all.
    fn write_parts(&mut self, parts: &[Op], rounds: Rounds<'_>) -> Result<()> {
        self.evaluator.budget.spend_steps(parts.len() as u64)?;
        let mut failures = None;
        for part in parts {
            if let Err(error) = self.write(part, rounds) {
                let is_fatal = error.propagation() == Propagation::Fatal;
                error.at(part.span).add_to(&mut failures);
                if is_fatal {
                    break;
                }
            }
        }
        failures.map_or(Ok(()), Err)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn write(&mut self, part: &Op, rounds: Rounds<'_>) -> Result<()> {
        let (evaluator, mut value) = (self.evaluator, EMPTY);
        match part.kind {
            Kind::Verbatim => self.push_str(evaluator.ops.verbatim(part)),
            Kind::Template(_) | Kind::Conditional(_) => self.write_inner(part, rounds).map(drop),
            _ => {
                evaluator.put(part, rounds, &mut value)?;
                self.push(&value)
            }
        }
    }

    /// Writes a part that may be a template itself, without a string of its own. Tells whether it
    /// may have added anything.
    #[inline(never)]
    pub fn write_inner(&mut self, part: &Op, rounds: Rounds<'_>) -> Result<bool> {
        let (evaluator, mut value) = (self.evaluator, EMPTY);
        let (length, unknown_count) = (self.text.len(), self.unknowns.len());
        let is_text = |op: &Op| evaluator.is_plainly(op, &Type::String);
        match (&part.kind, evaluator.ops.all(part.children())) {
            (Kind::Template(_), parts) => self.write_parts(parts, rounds)?,
            (Kind::Conditional(_), parts @ [condition, yes, no]) if is_text(yes) && is_text(no) => {
                let mut choice = EMPTY;
                evaluator.put(condition, rounds, &mut choice)?;
                match *choice {
                    Value::Bool(is_yes) => {
                        _ = self.write_inner(if is_yes { yes } else { no }, rounds)?
                    }
                    _ => evaluator
                        .choose(&mut choice, parts, rounds, &mut value)
                        .and_then(|()| self.push(&value))?,
                }
            }
            (Kind::Conditional(_), _) => {
                evaluator.put(part, rounds, &mut value).and_then(|()| self.push(&value))?
            }
            _ => self.write(part, rounds)?,
        }
        // As in Terraform, an unknown part adds nothing to the start that is known.
        if self.unknowns.len() > unknown_count {
            self.text.truncate(length);
        }
        Ok(self.text.len() > length || !self.unknowns.is_empty())
    }
    #[inline(always)]
    fn push_str(&mut self, text: &str) -> Result<()> {
        if self.unknowns.is_empty() {
            self.evaluator.budget.spend_bytes(text.len() as u64)?;
            self.text.push_str(text);
        }
        Ok(())
    }

    #[inline(always)]
    fn push(&mut self, part: &Value) -> Result<()> {
        match part {
            Value::String(text) => self.push_str(text),
            Value::Number(number) => self.push_number(number),
            other => self.push_after_converting(other),
        }
    }

    #[inline(never)]
    fn push_number(&mut self, number: &Number) -> Result<()> {
        if self.unknowns.is_empty() {
            let length = self.text.len();
            number.append_as_text(self.text);
            self.evaluator
                .budget
                .spend_bytes(Extent::of_members(1) + (self.text.len() - length) as u64)?;
        }
        Ok(())
    }

    #[inline(never)]
    fn push_after_converting(&mut self, part: &Value) -> Result<()> {
        *self.is_sensitive |= part.is_sensitive();
        if part.tag().is_some() {
            return Err(Error::computes_with_tag());
        }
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
