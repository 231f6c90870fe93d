//! Unary and binary operators.

use std::borrow::Cow;
use std::cmp::Ordering;

use super::evaluator::{EMPTY, Evaluator, Rounds, Slot, flag, null_as};
use crate::code::Op;
use crate::code::ast::{Operator, UnaryOperator};
use crate::error::{Error, Propagation, Result};
use crate::source::Span;
use crate::value::{Number, Type, Value};

const OPERAND: &str = "an operand";

impl Evaluator<'_> {
    #[inline(never)]
    pub(super) fn unary<'v>(
        &'v self,
        operator: UnaryOperator,
        operand: &'v Op,
        rounds: Rounds<'v>,
        out: &mut Slot<'v>,
    ) -> Result<()> {
        let ty = if operator == UnaryOperator::Not { &Type::Bool } else { &Type::Number };
        self.put_required(operand, ty, OPERAND, rounds, out)?;
        *out = match out.exposed() {
            Value::Bool(known) if !out.is_sensitive() => flag(!known),
            other => Cow::Owned(opposite(other, ty)?.sensitive_if(out.is_sensitive())),
        };
        Ok(())
    }

    /// A failure travels along the chain as a value would, since a later `||` or `&&` may drop it.
    #[inline(never)]
    pub(super) fn chain<'v>(
        &'v self,
        operands: &'v [Op],
        has_logic: bool,
        rounds: Rounds<'v>,
        out: &mut Slot<'v>,
    ) -> Result<()> {
        let (mut outcome, taken) =
            match has_logic && self.can_be_blocked() && !self.budget.effects.is_untaken() {
                true if let Some(start) = self.unblocked_start(operands, rounds, out)? => start,
                _ => (self.put(&operands[0], rounds, out), 0),
            };
        for [last, operand] in operands[taken..].array_windows() {
            outcome = self.link(outcome, operands[0].span.to(last.span), operand, rounds, out)?;
        }
        outcome
    }

    /// The longest start of a chain that has an outcome without any effect, as `f() || true` has:
    /// that outcome, and the number of its operators.
    #[inline(never)]
    fn unblocked_start<'v>(
        &'v self,
        operands: &'v [Op],
        rounds: Rounds<'v>,
        out: &mut Slot<'v>,
    ) -> Result<Option<(Result<()>, usize)>> {
        self.budget.effects.untaken(|| {
            let (mut left, mut longest) = (EMPTY, None);
            let mut outcome = unless_fatal(self.put(&operands[0], rounds, &mut left))?;
            for (taken, last) in operands.iter().enumerate() {
                if !outcome.as_ref().is_err_and(Error::is_blocked) {
                    (longest, *out) = (Some((outcome.clone(), taken)), left.clone());
                }
                if let Some(operand) = operands.get(taken + 1) {
                    outcome = self.link(
                        outcome,
                        operands[0].span.to(last.span),
                        operand,
                        rounds,
                        &mut left,
                    )?;
                }
            }
            Ok(longest)
        })
    }

    /// Applies the operator of `operand` to `left`, which is written at `span` and has had this
    /// `outcome`. The outer error ends the chain.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn link<'v>(
        &'v self,
        outcome: Result<()>,
        span: Span,
        operand: &'v Op,
        rounds: Rounds<'v>,
        left: &mut Slot<'v>,
    ) -> Result<Result<()>> {
        let outcome = match outcome {
            Ok(()) if operand.operator.is_logic() => self.logic(None, span, operand, rounds, left),
            Ok(()) => {
                let mut right = EMPTY;
                match self.put(operand, rounds, &mut right) {
                    Ok(()) => self.binary(operand.operator, left, &right, [span, operand.span]),
                    failure => failure,
                }
            }
            Err(error) => self.after_failure(error, span, operand, rounds, left)?,
        };
        Ok(outcome.map_err(|error| error.at(span.to(operand.span))))
    }

    #[cold]
    fn after_failure<'v>(
        &'v self,
        error: Error,
        span: Span,
        operand: &'v Op,
        rounds: Rounds<'v>,
        left: &mut Slot<'v>,
    ) -> Result<Result<()>> {
        let steps = 1 + error.diagnostics().len() + error.upstream().len();
        let outcome = unless_fatal(Err(error))?;
        self.budget.spend_steps(steps as u64)?;
        Ok(if operand.operator.is_logic() {
            self.logic(outcome.err(), span, operand, rounds, left)
        } else {
            outcome
        })
    }

    /// Replaces `left` with the result.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn binary(
        &self,
        operator: Operator,
        left: &mut Slot<'_>,
        right: &Value,
        spans: [Span; 2],
    ) -> Result<()> {
        match (&**left, right) {
            (Value::Number(a), Value::Number(b))
                if let (Some(a), Some(b)) = (a.inline(), b.inline()) =>
            {
                match operator.is_arithmetic() {
                    true => match (self.arithmetic(operator, a, b)?, left) {
                        (result, Cow::Owned(Value::Number(old))) => *old = result,
                        (result, left) => *left = Cow::Owned(result.into()),
                    },
                    false => *left = flag(holds(operator, a.cmp(b))),
                }
            }
            (Value::String(a), Value::String(b)) if operator.is_equality() => {
                self.budget.spend_steps((a.len().min(b.len()) / 64) as u64)?;
                *left = flag((a == b) == (operator == Operator::Equal));
            }
            _ if operator.is_equality() => {
                *left = Cow::Owned(self.equality(operator == Operator::Equal, left, right)?)
            }
            _ => *left = Cow::Owned(self.numeric_after_converting(operator, left, right, spans)?),
        }
        Ok(())
    }

    #[inline(never)]
    fn equality(&self, wants_equal: bool, left: &Value, right: &Value) -> Result<Value> {
        let (left_extent, right_extent) = (left.extent(), right.extent());
        let steps = [left_extent.steps(), right_extent.steps()];
        let has_unknown = left_extent.has_unknown() || right_extent.has_unknown();
        self.budget.spend_steps(if has_unknown {
            steps[0].max(steps[1])
        } else {
            steps[0].min(steps[1])
        })?;
        if left_extent.has_tag() || right_extent.has_tag() {
            return Err(Error::computes_with_tag());
        }
        left.check_numbers().and(right.check_numbers())?;
        let result = match left.equals(right) {
            Some(is_equal) => Value::Bool(is_equal == wants_equal),
            None => self
                .budget
                .admit_unknown(Value::unknown_from(Type::Bool, [left, right]).not_null())?,
        };
        Ok(result.sensitive_if(left_extent.has_sensitive() || right_extent.has_sensitive()))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn arithmetic(&self, operator: Operator, a: &Number, b: &Number) -> Result<Number> {
        let result = match operator {
            Operator::Add => a.plus(b),
            Operator::Subtract => a.minus(b),
            Operator::Multiply => a.times(b),
            Operator::Divide => a.divided_by(b),
            _ => a.remainder(b),
        };
        Ok(result?.within(self.budget.limits.number_bits)?)
    }

    /// For numbers of any size, and with any spelling.
    fn numeric(&self, operator: Operator, a: &Number, b: &Number) -> Result<Value> {
        let (a, b) = (a.value()?, b.value()?);
        // Reducing a fraction takes time quadratic in its length.
        let words = ((a.heap_bits() + b.heap_bits()) / 64 + 4) as u64;
        self.budget.spend_steps(words * words / 4)?;
        Ok(if operator.is_arithmetic() {
            self.arithmetic(operator, a, b)?.into()
        } else {
            holds(operator, a.cmp(b)).into()
        })
    }

    #[inline(never)]
    fn numeric_after_converting(
        &self,
        operator: Operator,
        left: &Value,
        right: &Value,
        spans: [Span; 2],
    ) -> Result<Value> {
        let is_sensitive = left.is_sensitive() || right.is_sensitive();
        let convert = |operand, span| {
            self.require(Cow::Borrowed(operand), &Type::Number, OPERAND, span).map_err(|error| {
                let is_joining = operator == Operator::Add
                    && left.exposed().as_str().or(right.exposed().as_str()).is_some();
                if is_joining && error.propagation() == Propagation::Ordinary {
                    error.with_help("to join text, use a template: \"${a}${b}\"")
                } else {
                    error
                }
            })
        };
        let (left, right) =
            (convert(left.exposed(), spans[0])?, convert(right.exposed(), spans[1])?);
        let unknown = |ty| Value::unknown_from(ty, [&*left, &*right]).not_null().into();
        let result = match (&*left, &*right) {
            (Value::Number(a), Value::Number(b)) => self.numeric(operator, a, b)?,
            _ if operator.is_arithmetic() => unknown(Type::Number),
            _ => match (left.number_bounds(), right.number_bounds()) {
                ((_, left_max), (right_min, _)) if left_max < right_min => {
                    holds(operator, Ordering::Less).into()
                }
                ((left_min, _), (_, right_max)) if left_min > right_max => {
                    holds(operator, Ordering::Greater).into()
                }
                _ => unknown(Type::Bool),
            },
        };
        Ok(result.sensitive_if(is_sensitive))
    }

    /// `||` or `&&`. A deciding operand on either side wins, and the other side's failure is dropped.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn logic<'v>(
        &'v self,
        failure: Option<Error>,
        span: Span,
        operand: &'v Op,
        rounds: Rounds<'v>,
        left: &mut Slot<'v>,
    ) -> Result<()> {
        let deciding = operand.operator == Operator::Or;
        let is_decided = match **left {
            _ if failure.is_some() => false,
            Value::Bool(known) => known == deciding,
            _ => decides(self.convert_to_bool(left, span)?, deciding),
        };
        let mut right = EMPTY;
        let outcome = match is_decided {
            true if self.is_plainly(operand, &Type::Bool) && matches!(**left, Value::Bool(_)) => {
                return Ok(());
            }
            true => self
                .quietly(|| self.budget.effects.untaken(|| self.put(operand, rounds, &mut right))),
            false => self.put(operand, rounds, &mut right),
        };
        match (&failure, &**left, &outcome, &*right) {
            (None, Value::Bool(_), Ok(()), Value::Bool(_)) if is_decided => {}
            (None, Value::Bool(_), Ok(()), Value::Bool(known)) => *left = flag(*known),
            _ => {
                let sides = [failure.map_or(Ok(&**left), Err), outcome.map(|()| &*right)];
                *left = Cow::Owned(self.logic_of_others(deciding, sides, [span, operand.span])?);
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn convert_to_bool<'s>(&self, slot: &'s mut Slot<'_>, span: Span) -> Result<&'s Value> {
        *slot = self
            .convert(std::mem::replace(slot, EMPTY), &Type::Bool)
            .map_err(|error| error.at(span))?;
        Ok(slot)
    }

    /// For operands that fail, need converting, or are null, unknown or sensitive.
    #[inline(never)]
    pub(super) fn logic_of_others(
        &self,
        deciding: bool,
        [left, right]: [Result<&Value>; 2],
        spans: [Span; 2],
    ) -> Result<Value> {
        let may_be_blocked = self.budget.effects.is_untaken()
            || left.as_ref().is_ok_and(|left| decides(left, deciding));
        let right = match right {
            Ok(right) => Ok(self.convert_to_bool(&mut Cow::Borrowed(right), spans[1])?.clone()),
            Err(error)
                if error.propagation() >= Propagation::Fatal
                    && !(may_be_blocked && error.is_blocked()) =>
            {
                return Err(error);
            }
            Err(error) => Err(error),
        };
        let sides = [left.cloned(), right];
        let values = || sides.iter().flatten();
        let is_sensitive = values().any(Value::is_sensitive);
        let result = match &sides {
            _ if values().any(|value| decides(value, deciding)) => Value::Bool(deciding),
            [Err(error), _] | [_, Err(error)] if error.is_blocked() => return Err(error.clone()),
            [Err(error), right] => {
                let may_decide = right.as_ref().map_or_else(Error::waits_for, Some);
                return Err(error.clone().waiting_for(may_decide));
            }
            [Ok(left), Err(error)] if !left.is_unknown() => return Err(error.clone()),
            _ if values().any(Value::is_unknown) => {
                Value::unknown_from(Type::Bool, values()).not_null().into()
            }
            _ => match values().zip(spans).find(|(value, _)| value.is_null()) {
                Some((_, span)) => {
                    return Err(null_as(OPERAND).at(span));
                }
                None => Value::Bool(!deciding),
            },
        };
        Ok(result.sensitive_if(is_sensitive))
    }
}

#[inline]
fn holds(comparison: Operator, order: Ordering) -> bool {
    match comparison {
        Operator::Equal => order.is_eq(),
        Operator::NotEqual => order.is_ne(),
        Operator::Less => order.is_lt(),
        Operator::LessOrEqual => order.is_le(),
        Operator::Greater => order.is_gt(),
        _ => order.is_ge(),
    }
}

/// Null counts as false here.
#[inline(always)]
pub(super) fn decides(operand: &Value, deciding: bool) -> bool {
    !operand.is_unknown() && (operand.exposed().as_bool() == Some(true)) == deciding
}

fn opposite(operand: &Value, ty: &Type) -> Result<Value> {
    Ok(match operand {
        known if let Some(flag) = known.as_bool() => Value::Bool(!flag),
        Value::Number(number) => number.value()?.negated().into(),
        unknown => Value::unknown_from(ty.clone(), [unknown]).not_null().into(),
    })
}

/// Hands on an error that nothing may drop.
#[inline(always)]
fn unless_fatal(outcome: Result<()>) -> Result<Result<()>> {
    match outcome {
        Err(error) if error.propagation() >= Propagation::Fatal && !error.is_blocked() => {
            Err(error)
        }
        other => Ok(other),
    }
}
