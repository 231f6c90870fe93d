//! `condition ? a : b`. Both branches have a say in the result's type and mark.

use std::borrow::Cow;
use std::mem::discriminant;

use super::evaluator::{Evaluated, Evaluator, Rounds};
use crate::code::ast::UnaryOperator;
use crate::code::{ForShape, Kind, Op};
use crate::error::{Diagnostic, Error, ErrorKind, Propagation, Result};
use crate::limits::Limit;
use crate::source::Span;
use crate::value::{Refinement, Type, Value, unify};

impl Evaluator<'_> {
    #[inline(never)]
    pub(super) fn conditional<'v>(&'v self, parts: &'v [Op], rounds: Rounds<'v>) -> Evaluated<'v> {
        let [condition, yes, no] = parts else {
            return Err(Error::internal("a conditional lacks a part"));
        };
        let mut choice = self.eval(condition, rounds)?;
        if choice.as_bool().is_none() && !choice.is_unknown() {
            choice = self.require(choice, &Type::Bool, "a condition", condition.span)?;
        }
        let Some(is_yes) = choice.exposed().as_bool() else {
            return self.undecided(&choice, [yes, no], rounds).map(Cow::Owned);
        };
        let (taken, other) = if is_yes { (yes, no) } else { (no, yes) };
        let value = self
            .eval(taken, rounds)
            .map_err(|error| error.involving_secret(choice.is_sensitive()))?;
        let scalar_type = match *value {
            _ if choice.is_sensitive() => None,
            Value::String(_) => Some(&Type::String),
            Value::Number(_) => Some(&Type::Number),
            Value::Bool(_) => Some(&Type::Bool),
            _ => None,
        };
        if scalar_type.is_some_and(|ty| self.is_plainly(other, ty)) {
            return Ok(value);
        }
        let other = self.quietly(|| match self.only_variables {
            None => Ok(self.untaken(other, rounds)?.ok()),
            Some(_) => self.untaken_in_template(other, rounds),
        })?;
        if scalar_type
            .is_some_and(|ty| other.as_deref().is_none_or(|other| other.is_plainly_of(ty)))
        {
            return Ok(value);
        }
        self.decided(value, other.as_deref(), &choice, [taken.span, yes.span.to(no.span)])
    }

    /// Whether the form of `op` shows that it gives an unmarked value of the type `ty`, if it gives
    /// any. Where only its type and mark matter, it then need not run.
    #[inline]
    pub(super) fn is_plainly(&self, op: &Op, ty: &Type) -> bool {
        let op = if let Kind::Shared { part, .. } = op.kind { self.ops.first(part) } else { op };
        let own = match op.kind {
            _ if self.may_meet_secrets() => return false,
            Kind::Constant(at) => return self.ops.constant(at).is_plainly_of(ty),
            Kind::Template(_) | Kind::Verbatim => &Type::String,
            Kind::For(head) if head.shape == ForShape::Text => &Type::String,
            Kind::Unary(UnaryOperator::Not, _) => &Type::Bool,
            Kind::Chain { operands, .. } if let Some(last) = self.ops.all(operands).last() => {
                if last.operator.is_arithmetic() {
                    &Type::Number
                } else {
                    &Type::Bool
                }
            }
            Kind::Call { parts, .. }
                if let Some(function) = self.function(self.ops.first(parts)) =>
            {
                &function.returns
            }
            _ => return false,
        };
        discriminant(own) == discriminant(ty)
    }

    /// A template that renders itself until a condition fails goes on for ever in the branch that
    /// is not taken. Only the outermost such branch drops that failure, so it is met just once.
    #[inline(never)]
    fn untaken_in_template<'v>(
        &'v self,
        branch: &'v Op,
        rounds: Rounds<'v>,
    ) -> Result<Option<Cow<'v, Value>>> {
        let is_inner = self.budget.is_in_untaken_branch.replace(true);
        let outcome = self.untaken(branch, rounds);
        self.budget.is_in_untaken_branch.set(is_inner);
        let is_too_deep = |diagnostic: &Diagnostic| {
            matches!(diagnostic.kind(), ErrorKind::Limit(Limit::Nesting(_)))
        };
        match outcome {
            Err(error) if !is_inner && error.diagnostics().iter().any(is_too_deep) => Ok(None),
            outcome => Ok(outcome?.ok()),
        }
    }

    #[inline(never)]
    fn decided<'v>(
        &self,
        value: Cow<'v, Value>,
        other: Option<&Value>,
        choice: &Value,
        [taken, both]: [Span; 2],
    ) -> Evaluated<'v> {
        let is_sensitive = choice.is_sensitive() || other.is_some_and(Value::is_sensitive);
        let ready = match (&value, other) {
            (_, None) => None,
            (Cow::Borrowed(value), Some(other)) => self.ready_beside(value, other)?,
            (Cow::Owned(value), Some(other)) => {
                self.ready_beside(value, other)?.map(|it| Cow::Owned(it.into_owned()))
            }
        };
        let value = match (ready, other) {
            (Some(ready), _) => ready,
            (None, None) => value,
            (None, Some(other)) => {
                let ty = match choice.exposed().as_bool() == Some(true) {
                    true => self.common_type(&value, other, both)?,
                    false => self.common_type(other, &value, both)?,
                };
                self.convert(value, &ty)
                    .map_err(|error| error.at(taken).waiting_for_types([other]))?
            }
        };
        Ok(if is_sensitive { Cow::Owned(value.into_owned().sensitive()) } else { value })
    }

    /// `value` in the type that it shares with `other`, where that takes no walk after the first:
    /// beside null, beside an empty container, or beside a collection of the same scalars.
    #[inline]
    fn ready_beside<'v>(&self, value: &'v Value, other: &Value) -> Result<Option<Cow<'v, Value>>> {
        if matches!(other, Value::Null(null) if *null.ty() == Type::Dynamic) {
            return Ok(Some(Cow::Borrowed(value)));
        }
        let (Some(count), Some(other_count)) = (value.member_count(), other.member_count()) else {
            return Ok(None);
        };
        let [is_loose, other_is_loose] = [value, other].map(|it| it.element_type().is_none());
        // Tuples of one length, and objects with the same keys, unify member by member.
        if discriminant(value) != discriminant(other)
            || is_loose && other_is_loose && count == other_count
        {
            return Ok(None);
        }
        if other_is_loose && other_count == 0 {
            return Ok(self.as_collection(value)?.map(Cow::Borrowed));
        }
        let Some(other) = self.as_collection(other)? else { return Ok(None) };
        if is_loose && count == 0 {
            let empty = other.emptied();
            self.budget.spend_walk(&empty)?;
            return Ok((!empty.ty().contains_dynamic()).then_some(Cow::Owned(empty)));
        }
        let is_alike = |own: &&Value| {
            other.element_type().is_some_and(|it| it.is_primitive()) && own.ty() == other.ty()
        };
        Ok(self.as_collection(value)?.filter(is_alike).map(Cow::Borrowed))
    }

    /// A tuple as the list, or an object as the map, that it becomes beside an empty one.
    #[inline]
    fn as_collection<'v>(&self, container: &'v Value) -> Result<Option<&'v Value>> {
        container.as_collection(|| {
            let common = self.common_type(container, &container.emptied(), Span::default());
            match common.and_then(|ty| self.convert(Cow::Borrowed(container), &ty)) {
                Err(error) if error.propagation() >= Propagation::Fatal => Err(error),
                converted => {
                    Ok(converted.ok().map(Cow::into_owned).filter(|it| it.element_type().is_some()))
                }
            }
        })
    }

    /// An untyped null takes the other's type, and an untyped unknown leaves the type open.
    fn common_type(&self, yes: &Value, no: &Value, span: Span) -> Result<Type> {
        for branch in [yes, no] {
            // The type of a collection is no larger than any one member.
            let sample = branch.element_type().and(branch.members().next());
            self.budget.spend_walk(sample.unwrap_or(branch))?;
        }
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
    fn undecided(&self, choice: &Value, [yes, no]: [&Op; 2], rounds: Rounds<'_>) -> Result<Value> {
        let span = yes.span.to(no.span);
        let branch = |expr| {
            self.quietly(|| self.attempt(expr, rounds))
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
