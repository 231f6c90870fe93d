//! A short cut for operators over plain operands: small whole numbers, bools and strings.
//!
//! Most arithmetic and most filters are just that, and here they run on copies in registers, with no
//! `Value` built or dropped. Anything else, a failure included, gives `None`, and the general path
//! evaluates the expression again. Only literals and references are read, so that is harmless.

use super::evaluator::{Evaluator, Locals};
use super::operators::holds;
use crate::syntax::ast::{Expr, ExprKind, Operator, UnaryOperator};
use crate::value::{Text, Value};

#[derive(Clone, Copy)]
pub(super) enum Plain<'v> {
    Whole(i64),
    Bool(bool),
    Text(&'v Text),
}

impl From<Plain<'_>> for Value {
    #[inline]
    fn from(plain: Plain<'_>) -> Self {
        match plain {
            Plain::Whole(number) => number.into(),
            Plain::Bool(flag) => flag.into(),
            Plain::Text(text) => text.clone().into(),
        }
    }
}

impl Evaluator<'_> {
    #[inline]
    pub(super) fn plain<'v>(&'v self, expr: &'v Expr, locals: Locals<'v>) -> Option<Plain<'v>> {
        let value = match &expr.kind {
            ExprKind::Literal(value) => value,
            ExprKind::Reference(run) => self.peek(run, locals)?,
            ExprKind::Chain(first, rest) => return self.plain_chain(first, rest, locals),
            ExprKind::Unary(operator, operand) => {
                return self.plain_unary(*operator, operand, locals);
            }
            _ => return None,
        };
        match value {
            Value::Number(number) => number.to_i64().map(Plain::Whole),
            Value::Bool(flag) => Some(Plain::Bool(*flag)),
            Value::String(text) => Some(Plain::Text(text)),
            _ => None,
        }
    }

    #[inline(never)]
    fn plain_unary<'v>(
        &'v self,
        operator: UnaryOperator,
        operand: &'v Expr,
        locals: Locals<'v>,
    ) -> Option<Plain<'v>> {
        self.budget.take_steps(1)?;
        match (operator, self.plain(operand, locals)?) {
            (UnaryOperator::Not, Plain::Bool(flag)) => Some(Plain::Bool(!flag)),
            (UnaryOperator::Negate, Plain::Whole(number)) => number.checked_neg().map(Plain::Whole),
            _ => None,
        }
    }

    #[inline(never)]
    pub(super) fn plain_chain<'v>(
        &'v self,
        first: &'v Expr,
        rest: &'v [(Operator, Expr)],
        locals: Locals<'v>,
    ) -> Option<Plain<'v>> {
        self.budget.take_steps(rest.len() as u64 + 1)?;
        let mut left = self.plain(first, locals)?;
        for (operator, operand) in rest {
            left = self.combine(*operator, left, self.plain(operand, locals)?)?;
        }
        Some(left)
    }

    #[inline]
    fn combine<'v>(
        &self,
        operator: Operator,
        left: Plain<'_>,
        right: Plain<'_>,
    ) -> Option<Plain<'v>> {
        use Operator::*;
        let is_equal = match (left, right, operator) {
            (Plain::Whole(a), Plain::Whole(b), Add) => return a.checked_add(b).map(Plain::Whole),
            (Plain::Whole(a), Plain::Whole(b), Subtract) => {
                return a.checked_sub(b).map(Plain::Whole);
            }
            (Plain::Whole(a), Plain::Whole(b), Multiply) => {
                return a.checked_mul(b).map(Plain::Whole);
            }
            (Plain::Whole(a), Plain::Whole(b), Remainder) => {
                return a.checked_rem(b).map(Plain::Whole);
            }
            (Plain::Whole(a), Plain::Whole(b), Less | LessOrEqual | Greater | GreaterOrEqual) => {
                return Some(Plain::Bool(holds(operator, a.cmp(&b))));
            }
            (Plain::Bool(a), Plain::Bool(b), And) => return Some(Plain::Bool(a && b)),
            (Plain::Bool(a), Plain::Bool(b), Or) => return Some(Plain::Bool(a || b)),
            (Plain::Whole(a), Plain::Whole(b), Equal | NotEqual) => a == b,
            (Plain::Text(a), Plain::Text(b), Equal | NotEqual) => {
                self.budget.take_steps(a.len().min(b.len()) as u64 / 64)?;
                a == b
            }
            _ => return None,
        };
        Some(Plain::Bool(is_equal == (operator == Equal)))
    }
}
