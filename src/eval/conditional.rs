//! `condition ? a : b`. Both branches have a say in the result's type and mark.

use std::borrow::Cow;
use std::mem::discriminant;

use super::access::enter;
use super::evaluator::{EMPTY, Evaluator, Rounds, Slot};
use crate::code::ast::UnaryOperator;
use crate::code::{ForShape, Kind, Op};
use crate::error::{Diagnostic, Error, ErrorKind, Propagation, Result};
use crate::limits::Limit;
use crate::source::Span;
use crate::value::{Refinement, Type, Value, unify};

impl Evaluator<'_> {
    #[inline(never)]
    pub(super) fn conditional<'v>(
        &'v self,
        parts: &'v [Op],
        rounds: Rounds<'v>,
        out: &mut Slot<'v>,
    ) -> Result<()> {
        let mut choice = EMPTY;
        self.put(&parts[0], rounds, &mut choice)?;
        self.choose(&mut choice, parts, rounds, out)
    }

    /// The rest of a conditional, once its condition has given `choice`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn choose<'v>(
        &'v self,
        choice: &mut Slot<'_>,
        parts: &'v [Op],
        rounds: Rounds<'v>,
        out: &mut Slot<'v>,
    ) -> Result<()> {
        let [condition, yes, no] = parts else {
            return Err(Error::internal("a conditional lacks a part"));
        };
        if !matches!(**choice, Value::Bool(_)) && !choice.is_unknown() {
            self.require_in_place(choice, &Type::Bool, "a condition", condition.span)?;
        }
        let Some(is_yes) = choice.exposed().as_bool() else {
            return self
                .undecided(choice, [yes, no], rounds)
                .map(|unknown| *out = Cow::Owned(unknown));
        };
        let (taken, untaken) = if is_yes { (yes, no) } else { (no, yes) };
        self.put(taken, rounds, out)
            .map_err(|error| error.involving_secret(choice.is_sensitive()))?;
        let scalar_type = match **out {
            _ if choice.is_sensitive() => None,
            Value::String(_) => Some(&Type::String),
            Value::Number(_) => Some(&Type::Number),
            Value::Bool(_) => Some(&Type::Bool),
            _ => None,
        };
        if scalar_type.is_some_and(|ty| self.is_plainly(untaken, ty)) {
            return Ok(());
        }
        let mut other = EMPTY;
        let other = self.put_untaken(untaken, rounds, &mut other)?.then_some(&*other);
        if scalar_type.is_some_and(|ty| other.is_none_or(|other| other.is_plainly_of(ty))) {
            return Ok(());
        }
        self.decided(out, other, choice, [taken.span, yes.span.to(no.span)])
    }

    /// Whether the form of `op` shows that it gives an unmarked value of the type `ty`, if it gives
    /// any. Where only its type and mark matter, it then need not run.
    #[cfg_attr(not(debug_assertions), inline(always))]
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
                if let Some(returns) = self.type_of_call(self.ops.first(parts)) =>
            {
                returns
            }
            _ => return false,
        };
        discriminant(own) == discriminant(ty)
    }

    #[inline(never)]
    fn type_of_call(&self, name: &Op) -> Option<&Type> {
        Some(&self.function(name)?.returns)
    }

    /// Evaluates a branch that is not taken, and tells whether it has a value.
    ///
    /// A template that renders itself until a condition fails goes on for ever in such a branch.
    /// Only the outermost one drops that failure, so it is met just once.
    #[inline]
    fn put_untaken<'v>(
        &'v self,
        branch: &'v Op,
        rounds: Rounds<'v>,
        out: &mut Slot<'v>,
    ) -> Result<bool> {
        let is_in_template = self.only_variables.is_some();
        let is_inner = self.budget.is_in_untaken_branch.get();
        self.budget.is_in_untaken_branch.set(is_inner || is_in_template);
        let outcome =
            self.quietly(|| self.budget.effects.untaken(|| self.put(branch, rounds, out)));
        self.budget.is_in_untaken_branch.set(is_inner);
        let is_too_deep = |diagnostic: &Diagnostic| {
            matches!(diagnostic.kind(), ErrorKind::Limit(Limit::Nesting(_)))
        };
        match outcome {
            Err(error)
                if is_in_template && !is_inner && error.diagnostics().iter().any(is_too_deep) =>
            {
                Ok(false)
            }
            Err(error) if error.propagation() >= Propagation::Fatal && !error.is_blocked() => {
                Err(error)
            }
            outcome => Ok(outcome.is_ok()),
        }
    }

    /// Gives the value in `slot` the type that it shares with `other`, and the marks of all.
    #[inline(never)]
    pub(super) fn decided(
        &self,
        slot: &mut Slot<'_>,
        other: Option<&Value>,
        choice: &Value,
        [taken, both]: [Span; 2],
    ) -> Result<()> {
        if let Some(other) = other {
            enter(slot, |value| {
                if let Some(ready) = self.ready_beside(value, other)? {
                    return Ok(ready);
                }
                let ty = match choice.exposed().as_bool() == Some(true) {
                    true => self.common_type(value, other, both)?,
                    false => self.common_type(other, value, both)?,
                };
                self.convert(Cow::Borrowed(value), &ty)
                    .map_err(|error| error.at(taken).waiting_for_types([other]))
            })?;
        }
        if choice.is_sensitive() || other.is_some_and(Value::is_sensitive) {
            *slot = Cow::Owned(slot.as_ref().clone().sensitive());
        }
        Ok(())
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
    pub(super) fn common_type(&self, yes: &Value, no: &Value, span: Span) -> Result<Type> {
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
        self.between(choice, branch(yes)?, branch(no)?, span)
    }

    /// What is known of a value that will be `yes` or `no`.
    pub(super) fn between(
        &self,
        choice: &Value,
        yes: Value,
        no: Value,
        span: Span,
    ) -> Result<Value> {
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
