//! `condition ? a : b`. Both branches are evaluated, since both have a say in the result's type.

use std::borrow::Cow;
use std::mem::discriminant;

use super::evaluator::{Evaluated, Evaluator, Locals};
use crate::error::{Diagnostic, Error, ErrorKind, Result};
use crate::limits::Limit;
use crate::source::Span;
use crate::syntax::ast::Expr;
use crate::value::{Refinement, Type, Value, unify};

impl Evaluator<'_> {
    #[inline(never)]
    pub(super) fn conditional<'v>(
        &'v self,
        [condition, yes, no]: &'v [Expr; 3],
        locals: Locals<'v>,
    ) -> Evaluated<'v> {
        let mut choice = self.eval(condition, locals)?;
        if choice.as_bool().is_none() && !choice.is_unknown() {
            choice = self.require(choice, &Type::Bool, "a condition", condition.span)?;
        }
        let Some(is_yes) = choice.exposed().as_bool() else {
            return self.undecided(&choice, [yes, no], locals).map(Cow::Owned);
        };
        let (taken, other) = if is_yes { (yes, no) } else { (no, yes) };
        let value = self
            .eval(taken, locals)
            .map_err(|error| error.involving_secret(choice.is_sensitive()))?;
        let other = match self.only_variables {
            None => self.untaken(other, locals)?.ok(),
            Some(_) => self.untaken_in_template(other, locals)?,
        };
        let is_scalar = matches!(*value, Value::String(_) | Value::Number(_) | Value::Bool(_));
        if is_scalar
            && !choice.is_sensitive()
            && other.as_deref().is_none_or(|other| discriminant(other) == discriminant(&*value))
        {
            return Ok(value);
        }
        self.decided(value, other.as_deref(), &choice, [taken.span, yes.span.to(no.span)])
    }

    /// A template that renders itself until a condition fails goes on for ever in the branch that
    /// is not taken. Only the outermost such branch drops that failure, so it is met just once.
    #[inline(never)]
    fn untaken_in_template<'v>(
        &'v self,
        branch: &'v Expr,
        locals: Locals<'v>,
    ) -> Result<Option<Cow<'v, Value>>> {
        let is_inner = self.budget.is_in_untaken_branch.replace(true);
        let outcome = self.untaken(branch, locals);
        self.budget.is_in_untaken_branch.set(is_inner);
        let is_too_deep = |diagnostic: &Diagnostic| {
            matches!(diagnostic.kind(), ErrorKind::Limit(Limit::Nesting(_)))
        };
        match outcome {
            Err(error) if !is_inner && error.diagnostics().iter().any(is_too_deep) => Ok(None),
            outcome => Ok(outcome?.ok()),
        }
    }

    fn decided<'v>(
        &self,
        value: Cow<'v, Value>,
        other: Option<&Value>,
        choice: &Value,
        [taken, both]: [Span; 2],
    ) -> Evaluated<'v> {
        let is_sensitive = choice.is_sensitive() || other.is_some_and(Value::is_sensitive);
        let ty = match other {
            Some(other) if choice.exposed().as_bool() == Some(true) => {
                self.common_type(&value, other, both)?
            }
            Some(other) => self.common_type(other, &value, both)?,
            None => Type::Dynamic,
        };
        let value =
            self.convert(value, &ty).map_err(|error| error.at(taken).waiting_for_types(other))?;
        Ok(if is_sensitive { Cow::Owned(value.into_owned().sensitive()) } else { value })
    }

    /// An untyped null takes the other's type, and an untyped unknown leaves the type open.
    fn common_type(&self, yes: &Value, no: &Value, span: Span) -> Result<Type> {
        self.budget.spend_walk(yes)?;
        self.budget.spend_walk(no)?;
        match (yes.ty(), no.ty()) {
            (Type::Dynamic, ty) if yes.is_null() => Ok(ty),
            (ty, Type::Dynamic) if no.is_null() => Ok(ty),
            (Type::Dynamic, _) | (_, Type::Dynamic) => Ok(Type::Dynamic),
            (a, b) => unify([&a, &b]).ok_or_else(|| {
                let types = if a.noun() == b.noun() {
                    "their members differ".into()
                } else {
                    format!("one is {}, the other {}", a.noun(), b.noun())
                };
                Error::invalid(format!("the two branches have no type in common: {types}"))
                    .at(span)
                    .waiting_for_types([yes, no].into_iter().filter(|_| a.is_container_like(&b)))
            }),
        }
    }

    #[inline(never)]
    fn undecided(
        &self,
        choice: &Value,
        [yes, no]: [&Expr; 2],
        locals: Locals<'_>,
    ) -> Result<Value> {
        let span = yes.span.to(no.span);
        let branch = |expr| {
            self.attempt(expr, locals)
                .map(|value| value.map_or_else(|_| Value::unknown(), Cow::into_owned))
        };
        let (yes, no) = (branch(yes)?, branch(no)?);
        let ty = self.common_type(&yes, &no, span)?;
        if yes.is_null() && no.is_null() {
            let is_sensitive = [choice, &yes, &no].into_iter().any(Value::is_sensitive);
            return self.budget.admit_built(Value::null_of(ty).sensitive_if(is_sensitive));
        }
        let is_sensitive = [choice, &yes, &no].into_iter().any(Value::contains_sensitive);
        let (yes, no) = (yes.exposed(), no.exposed());
        let refinement = match &ty {
            _ if !yes.has_type(&ty) || !no.has_type(&ty) => Refinement::None,
            Type::Number => {
                let ((a_min, a_max), (b_min, b_max)) = (yes.number_bounds(), no.number_bounds());
                Refinement::Range(a_min.min(b_min), a_max.max(b_max))
            }
            Type::List(_) | Type::Set(_) | Type::Map(_) => {
                let ((a_min, a_max), (b_min, b_max)) = (yes.length_bounds(), no.length_bounds());
                Refinement::Length(a_min.min(b_min), a_max.max(b_max))
            }
            _ => Refinement::None,
        };
        let unknown = Value::unknown_from(ty, [choice, yes, no])
            .not_null_if(yes.is_surely_not_null() && no.is_surely_not_null());
        self.budget.admit_built(unknown.refined(refinement).collapsed().sensitive_if(is_sensitive))
    }
}
