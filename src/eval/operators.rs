//! Unary and binary operators.

use std::borrow::Cow;
use std::cmp::Ordering;

use super::evaluator::{Evaluated, Evaluator, Rounds, null_as};
use crate::code::Op;
use crate::code::ast::{Operator, UnaryOperator};
use crate::error::{Error, Propagation, Result};
use crate::source::Span;
use crate::value::{Number, Type, Value};

const OPERAND: &str = "an operand";

impl Evaluator<'_> {
    #[inline(never)]
    pub(super) fn unary<'v>(
        &self,
        operator: UnaryOperator,
        operand: &Op,
        rounds: Rounds<'_>,
    ) -> Evaluated<'v> {
        let ty = if operator == UnaryOperator::Not { &Type::Bool } else { &Type::Number };
        let value = self.require(self.eval(operand, rounds)?, ty, OPERAND, operand.span)?;
        let result = match value.exposed() {
            known if let Some(flag) = known.as_bool() => Value::Bool(!flag),
            Value::Number(number) => number.value()?.negated().into(),
            unknown => Value::unknown_from(ty.clone(), [unknown]).not_null().into(),
        };
        Ok(Cow::Owned(result.sensitive_if(value.is_sensitive())))
    }

    /// A failure travels along the chain as a value would, since a later `||` or `&&` may drop it.
    #[inline(never)]
    pub(super) fn chain<'v>(
        &'v self,
        operands: &'v [Op],
        has_logic: bool,
        rounds: Rounds<'v>,
    ) -> Evaluated<'v> {
        let (first, mut rest) = (&operands[0], &operands[1..]);
        let may_be_decided_later =
            has_logic && self.can_be_blocked() && !self.budget.effects.is_untaken();
        let mut left = match may_be_decided_later {
            true if let Some((start, taken)) =
                self.budget.effects.untaken(|| self.unblocked_start(operands, rounds))? =>
            {
                rest = &rest[taken..];
                start
            }
            _ => self.eval(first, rounds),
        };
        let mut span = first.span.to(operands[operands.len() - rest.len() - 1].span);
        for operand in rest {
            self.link(&mut left, span, operand, rounds)?;
            span = span.to(operand.span);
        }
        left
    }

    /// The longest start of a chain that has an outcome without any effect, as `f() || true` has:
    /// that outcome, and the number of its operators.
    #[inline(never)]
    fn unblocked_start<'v>(
        &'v self,
        operands: &'v [Op],
        rounds: Rounds<'v>,
    ) -> Result<Option<(Evaluated<'v>, usize)>> {
        let (mut left, mut longest) = (self.untaken(&operands[0], rounds)?, None);
        for (taken, last) in operands.iter().enumerate() {
            if !left.as_ref().is_err_and(Error::is_blocked) {
                longest = Some((left.clone(), taken));
            }
            if let Some(operand) = operands.get(taken + 1) {
                self.link(&mut left, operands[0].span.to(last.span), operand, rounds)?;
            }
        }
        Ok(longest)
    }

    /// Applies the operator of `operand` to `left`, which is written at `span`. An error that is
    /// returned ends the chain.
    #[inline(always)]
    fn link<'v>(
        &'v self,
        left: &mut Evaluated<'v>,
        span: Span,
        operand: &'v Op,
        rounds: Rounds<'v>,
    ) -> Result<()> {
        let (operator, spans) = (operand.operator, [span, operand.span]);
        if let Err(error) = left {
            if error.propagation() >= Propagation::Fatal && !error.is_blocked() {
                return Err(error.clone());
            }
            self.budget
                .spend_steps((1 + error.diagnostics().len() + error.upstream().len()) as u64)?;
        }
        let result = match &*left {
            _ if operator.is_logic() => self.logic(left, operand, spans, rounds),
            Err(_) => return Ok(()),
            Ok(left) => match self.eval(operand, rounds) {
                Ok(right) => self.binary(operator, left, &right, spans),
                Err(error) => Err(error),
            },
        };
        *left = result.map(Cow::Owned).map_err(|error| error.at(span.to(operand.span)));
        Ok(())
    }

    #[inline(always)]
    fn binary(
        &self,
        operator: Operator,
        left: &Value,
        right: &Value,
        spans: [Span; 2],
    ) -> Result<Value> {
        match (left, right, operator) {
            (Value::String(a), Value::String(b), Operator::Equal | Operator::NotEqual) => {
                self.budget.spend_steps((a.len().min(b.len()) / 64) as u64)?;
                Ok(Value::Bool((a == b) == (operator == Operator::Equal)))
            }
            (_, _, Operator::Equal | Operator::NotEqual) => {
                self.equality(operator == Operator::Equal, left, right)
            }
            (Value::Number(a), Value::Number(b), _) => self.arithmetic(operator, a, b),
            _ => self.numeric_after_converting(operator, left, right, spans),
        }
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
        left.check_numbers().and(right.check_numbers())?;
        let result = match left.equals(right) {
            Some(is_equal) => Value::Bool(is_equal == wants_equal),
            None => self
                .budget
                .admit_unknown(Value::unknown_from(Type::Bool, [left, right]).not_null())?,
        };
        Ok(result.sensitive_if(left_extent.has_sensitive() || right_extent.has_sensitive()))
    }

    #[inline(always)]
    fn arithmetic(&self, operator: Operator, a: &Number, b: &Number) -> Result<Value> {
        let (a, b) = (a.value()?, b.value()?);
        if !a.is_inline() || !b.is_inline() {
            // Reducing a fraction takes time quadratic in its length.
            let words = ((a.heap_bits() + b.heap_bits()) / 64 + 4) as u64;
            self.budget.spend_steps(words * words / 4)?;
        }
        let result = match operator {
            Operator::Add => a.plus(b),
            Operator::Subtract => a.minus(b),
            Operator::Multiply => a.times(b),
            Operator::Divide => a.divided_by(b),
            Operator::Remainder => a.remainder(b),
            comparison => return Ok(Value::Bool(holds(comparison, a.cmp(b)))),
        };
        Ok(result?.within(self.budget.limits.number_bits)?.into())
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
            (Value::Number(a), Value::Number(b)) => self.arithmetic(operator, a, b)?,
            _ if operator.precedence() > Operator::Less.precedence() => unknown(Type::Number),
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
    #[inline(always)]
    fn logic(
        &self,
        left: &Evaluated<'_>,
        right: &Op,
        spans: [Span; 2],
        rounds: Rounds<'_>,
    ) -> Result<Value> {
        let deciding = right.operator == Operator::Or;
        let converted;
        let left = match left.as_deref() {
            Ok(Value::Bool(_)) | Err(_) => left,
            Ok(other) => {
                converted = Ok(self
                    .convert(Cow::Borrowed(other), &Type::Bool)
                    .map_err(|error| error.at(spans[0]))?);
                &converted
            }
        };
        let right = match left.as_deref().is_ok_and(|left| decides(left, deciding)) {
            true if self.is_plainly(right, &Type::Bool) => return Ok(Value::Bool(deciding)),
            true => self.quietly(|| self.untaken(right, rounds))?,
            false if self.budget.effects.is_untaken() => self.untaken(right, rounds)?,
            false => self.attempt(right, rounds)?,
        };
        match (left.as_deref(), right.as_deref()) {
            (Ok(Value::Bool(a)), Ok(Value::Bool(b))) => {
                Ok(Value::Bool(if *a == deciding { *a } else { *b }))
            }
            _ => self.logic_of_others(deciding, left.clone(), right, spans),
        }
    }

    /// For operands that fail, need converting, or are null, unknown or sensitive.
    #[inline(never)]
    fn logic_of_others(
        &self,
        deciding: bool,
        left: Evaluated<'_>,
        right: Evaluated<'_>,
        spans: [Span; 2],
    ) -> Result<Value> {
        let right = match right {
            Ok(right) => {
                Ok(self.convert(right, &Type::Bool).map_err(|error| error.at(spans[1]))?)
            }
            failure => failure,
        };
        let sides = [left.map(Cow::into_owned), right.map(Cow::into_owned)];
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
        Operator::Less => order.is_lt(),
        Operator::LessOrEqual => order.is_le(),
        Operator::Greater => order.is_gt(),
        _ => order.is_ge(),
    }
}

/// Null counts as false here.
#[inline(always)]
fn decides(operand: &Value, deciding: bool) -> bool {
    !operand.is_unknown() && (operand.exposed().as_bool() == Some(true)) == deciding
}
