//! Unary and binary operators.

use std::borrow::Cow;
use std::cmp::Ordering;

use super::evaluator::{Evaluated, Evaluator, Locals};
use crate::error::{Error, Propagation, Result};
use crate::source::Span;
use crate::syntax::ast::{Expr, Operator, UnaryOperator};
use crate::value::{Number, Type, Value};

const OPERAND: &str = "an operand";

impl Evaluator<'_> {
    #[inline(never)]
    pub(super) fn unary(
        &self,
        operator: UnaryOperator,
        operand: &Expr,
        locals: Locals<'_>,
    ) -> Result<Value> {
        let ty = if operator == UnaryOperator::Not { Type::Bool } else { Type::Number };
        let value = self.require(self.eval(operand, locals)?, &ty, OPERAND, operand.span)?;
        let result = match value.exposed() {
            known if let Some(flag) = known.as_bool() => Value::Bool(!flag),
            Value::Number(number) => number.value()?.negated().into(),
            unknown => Value::unknown_from(ty, [unknown]).not_null().into(),
        };
        Ok(result.sensitive_if(value.is_sensitive()))
    }

    /// A failure travels along the chain as a value would, since a later `||` or `&&` may drop it.
    #[inline(never)]
    pub(super) fn chain<'v>(
        &'v self,
        first: &'v Expr,
        rest: &'v [(Operator, Expr)],
        locals: Locals<'v>,
    ) -> Evaluated<'v> {
        let may_be_decided_later = self.can_be_blocked()
            && !self.budget.effects.is_untaken()
            && rest.iter().any(|(operator, _)| matches!(operator, Operator::And | Operator::Or));
        let start = match may_be_decided_later {
            true => self.budget.effects.untaken(|| self.unblocked_start(first, rest, locals))?,
            false => None,
        };
        let (mut left, mut span, taken) =
            start.unwrap_or_else(|| (self.eval(first, locals), first.span, 0));
        for link in rest.iter().skip(taken) {
            left = self.link(left, &mut span, link, locals)?;
        }
        left
    }

    /// The longest start of a chain that has an outcome without any effect, as `f() || true` has:
    /// that outcome, its span, and the number of its operators.
    #[inline(never)]
    fn unblocked_start<'v>(
        &'v self,
        first: &'v Expr,
        rest: &'v [(Operator, Expr)],
        locals: Locals<'v>,
    ) -> Result<Option<(Evaluated<'v>, Span, usize)>> {
        let (mut left, mut span, mut longest) = (self.untaken(first, locals)?, first.span, None);
        for taken in 0..=rest.len() {
            if !left.as_ref().is_err_and(Error::is_blocked) {
                longest = Some((left.clone(), span, taken));
            }
            if let Some(link) = rest.get(taken) {
                left = self.link(left, &mut span, link, locals)?;
            }
        }
        Ok(longest)
    }

    /// Applies one operator to `left`, whose `span` then takes in the operand. The outer error
    /// ends the chain.
    #[inline(always)]
    fn link<'v>(
        &'v self,
        left: Evaluated<'v>,
        span: &mut Span,
        (operator, operand): &'v (Operator, Expr),
        locals: Locals<'v>,
    ) -> Result<Evaluated<'v>> {
        let left = match left {
            Err(error) if error.propagation() >= Propagation::Fatal && !error.is_blocked() => {
                return Err(error);
            }
            Err(error) => {
                self.budget
                    .spend_steps((1 + error.diagnostics().len() + error.upstream().len()) as u64)?;
                Err(error)
            }
            value => value,
        };
        let spans = [*span, operand.span];
        let result = match (left, operator) {
            (left, Operator::And | Operator::Or) => {
                self.logic(*operator == Operator::Or, left, operand, spans, locals)
            }
            (Err(error), _) => Err(error),
            (Ok(left), _) => self
                .eval(operand, locals)
                .and_then(|right| self.binary(*operator, &left, &right, spans)),
        };
        *span = span.to(operand.span);
        Ok(result.map(Cow::Owned).map_err(|error| error.at(*span)))
    }

    #[inline]
    fn binary(
        &self,
        operator: Operator,
        left: &Value,
        right: &Value,
        spans: [Span; 2],
    ) -> Result<Value> {
        match (left, right, operator) {
            (_, _, Operator::Equal | Operator::NotEqual) => {
                self.equality(operator == Operator::Equal, left, right)
            }
            (Value::Number(a), Value::Number(b), _) => self.arithmetic(operator, a, b),
            _ => self.numeric_after_converting(operator, left, right, spans),
        }
    }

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

    #[inline]
    fn arithmetic(&self, operator: Operator, a: &Number, b: &Number) -> Result<Value> {
        let (a, b) = (a.value()?, b.value()?);
        if a.to_i64().is_none() || b.to_i64().is_none() {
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

    /// `||` when `deciding` is true, `&&` when it is false. A deciding operand on either side wins,
    /// and the other side's failure is dropped.
    #[inline(never)]
    fn logic(
        &self,
        deciding: bool,
        left: Evaluated<'_>,
        right: &Expr,
        spans: [Span; 2],
        locals: Locals<'_>,
    ) -> Result<Value> {
        let convert = |side: Evaluated<'_>, span| match side {
            Ok(value) => self
                .convert(value, &Type::Bool)
                .map(|value| Ok(value.into_owned()))
                .map_err(|error| error.at(span)),
            Err(error) => Ok(Err(error)),
        };
        let decides = |value: &Value| {
            !value.is_unknown() && (value.exposed().as_bool() == Some(true)) == deciding
        };
        let left = convert(left, spans[0])?;
        let right = match left.as_ref().is_ok_and(decides) || self.budget.effects.is_untaken() {
            true => self.untaken(right, locals)?,
            false => self.attempt(right, locals)?,
        };
        let sides = [left, convert(right, spans[1])?];
        let values = || sides.iter().flatten();
        let is_sensitive = values().any(Value::is_sensitive);
        let result = match &sides {
            _ if values().any(decides) => Value::Bool(deciding),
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
                    return Err(Error::invalid(format!("{OPERAND} cannot be null")).at(span));
                }
                None => Value::Bool(!deciding),
            },
        };
        Ok(result.sensitive_if(is_sensitive))
    }
}

#[inline]
pub(super) fn holds(comparison: Operator, order: Ordering) -> bool {
    match comparison {
        Operator::Less => order.is_lt(),
        Operator::LessOrEqual => order.is_le(),
        Operator::Greater => order.is_gt(),
        _ => order.is_ge(),
    }
}
