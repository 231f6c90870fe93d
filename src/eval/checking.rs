//! Evaluating for a check, where an unknown stands for every input.
//!
//! A part that fails is noted and becomes unknown, so that the rest is still looked at. Only the
//! operations that can skip a part, or choose a type, need rules of their own.

use std::borrow::Cow;

use super::evaluator::{EMPTY, Evaluator, Round, Rounds, SharedPart, Slot, take};
use super::findings::{Findings, Part, Taken};
use super::function::{Body, Function};
use super::operators::decides;
use crate::code::ast::Operator;
use crate::code::{ForShape, Kind, Loop, Op, Reference};
use crate::error::{Error, ErrorKind, Propagation, Result};
use crate::source::Span;
use crate::value::{Type, Unknown, Value};

/// What one failure counts for in the step budget.
const STEPS_PER_FAILURE: u64 = 32;

impl Evaluator<'_> {
    /// The code's value for every input that it does not fail on, and its failures: errors if no
    /// input avoids them, and else warnings. Only a cycle, `omit()` or a limit is the outcome.
    pub fn check(&self, shared: &[SharedPart]) -> (Result<Value>, Vec<Error>) {
        let findings = Findings::default();
        let checker = Evaluator {
            findings: Some(&findings),
            reads_only_scope: false,
            ..self.for_code(self.code)
        };
        let outcome = checker.run_sharing(shared);
        let (failure, found) = findings.finish();
        (outcome.and_then(|value| failure.map_or(Ok(value), Err)), found)
    }

    #[inline(never)]
    pub(super) fn check_compound<'v>(
        &'v self,
        findings: &Findings,
        op: &'v Op,
        rounds: Rounds<'v>,
        out: &mut Slot<'v>,
    ) -> Result<()> {
        self.budget.spend_steps(1)?;
        let children = self.ops.all(op.children());
        let outcome = match op.kind {
            Kind::Conditional(_) => self.check_conditional(findings, children, rounds),
            Kind::Chain { has_logic: true, .. } => self.check_chain(findings, children, rounds),
            Kind::For(head) => self.check_loop(findings, head, rounds),
            Kind::Call { expands_last, .. } => {
                self.check_call(findings, op.span, children, expands_last, rounds)
            }
            _ => self.operate_apart(op, rounds, out).map(|()| take(out)),
        };
        let only_gathers =
            matches!(op.kind, Kind::Tuple(_) | Kind::Object(_) | Kind::Shared { .. });
        *out = Cow::Owned(self.go_past(findings, outcome, op.span)?);
        if out.is_unknown() || !only_gathers && !out.is_wholly_known() {
            findings.doubt();
        }
        Ok(())
    }

    /// Settles the `outcome` of the reference `op`, whose value is in `out`.
    #[inline(never)]
    pub(super) fn check_reference(
        &self,
        findings: &Findings,
        op: &Op,
        outcome: Result<()>,
        out: &mut Slot<'_>,
    ) -> Result<()> {
        if let Err(error) = outcome {
            *out = Cow::Owned(self.go_past(findings, Err(error), op.span)?);
        }
        let reference = Reference { code: self.ops, steps: self.ops.all(op.children()) };
        let has_prefix = matches!(reference.root(), "var" | "local" | "count" | "each");
        let is_declared =
            reference.steps.len() == 1 + usize::from(has_prefix) && !out.is_untyped_unknown();
        if !is_declared && !out.is_wholly_known() {
            findings.doubt();
        }
        Ok(())
    }

    /// Runs `work`, which some inputs skip.
    pub(super) fn if_reached<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let Some(findings) = self.findings else { return work() };
        let mut outcome = Err(Error::unworded());
        let part = findings.part(|| {
            outcome = work();
            Ok::<_, Error>(Value::NULL)
        })?;
        findings.keep(part, Taken::Sometimes);
        outcome
    }

    /// The value of `outcome`, or an unknown in place of its failure.
    fn go_past(&self, findings: &Findings, outcome: Result<Value>, span: Span) -> Result<Value> {
        match outcome.map_err(|error| error.at(span)) {
            Err(error) if error.propagation() < Propagation::Fatal || error.is_blocked() => {
                self.budget.spend_steps(STEPS_PER_FAILURE)?;
                // A part that rounds share must be found to fail in each.
                self.budget.effects.note_varying_call();
                findings.note(error.involving_secret(self.budget.is_in_secret_loop.get()));
                Ok(Value::unknown())
            }
            outcome => outcome,
        }
    }

    fn part_of(
        &self,
        findings: &Findings,
        span: Span,
        work: impl FnOnce() -> Result<Value>,
    ) -> Result<Part> {
        findings.part(|| self.go_past(findings, work(), span))
    }

    fn part(&self, findings: &Findings, op: &Op, rounds: Rounds<'_>) -> Result<Part> {
        findings.part(|| self.eval(op, rounds).map(Cow::into_owned))
    }

    /// The value of something that must be there, and of the type `ty`.
    fn required(
        &self,
        findings: &Findings,
        op: &Op,
        ty: &Type,
        role: &str,
        rounds: Rounds<'_>,
    ) -> Result<Value> {
        let value = self.require(self.eval(op, rounds)?, ty, role, op.span);
        self.go_past(findings, value.map(Cow::into_owned), op.span)
    }

    #[inline(never)]
    fn check_conditional(
        &self,
        findings: &Findings,
        parts: &[Op],
        rounds: Rounds<'_>,
    ) -> Result<Value> {
        let [condition, yes, no] = parts else {
            return Err(Error::internal("a conditional lacks a part"));
        };
        let choice = self.required(findings, condition, &Type::Bool, "a condition", rounds)?;
        let Some(is_yes) = choice.exposed().as_bool() else {
            let branches = [self.part(findings, yes, rounds)?, self.part(findings, no, rounds)?];
            return self.either(findings, &choice, branches, yes.span.to(no.span));
        };
        let (taken, untaken) = if is_yes { (yes, no) } else { (no, yes) };
        let own = self.part(findings, taken, rounds)?.involving_secret(choice.is_sensitive());
        let other =
            self.quietly(|| self.budget.effects.untaken(|| self.part(findings, untaken, rounds)))?;
        self.one_of(findings, &choice, [own, other], [taken.span, yes.span.to(no.span)])
    }

    /// A conditional whose `choice` is known.
    #[inline(never)]
    fn one_of(
        &self,
        findings: &Findings,
        choice: &Value,
        [own, other]: [Part; 2],
        spans: [Span; 2],
    ) -> Result<Value> {
        let mut value = Cow::Owned(findings.keep(own, Taken::Always));
        let has_say = !other.always_fails();
        if has_say
            && !self.is_type_settled(
                findings,
                [&value, &other.value],
                other.is_doubtful,
                spans[1],
            )?
        {
            return Ok(Value::unknown());
        }
        self.decided(&mut value, has_say.then_some(&other.value), choice, spans)?;
        Ok(value.into_owned())
    }

    /// A conditional whose `choice` is unknown.
    #[inline(never)]
    fn either(
        &self,
        findings: &Findings,
        choice: &Value,
        branches: [Part; 2],
        span: Span,
    ) -> Result<Value> {
        let has_failure = branches.iter().any(Part::always_fails);
        let is_doubtful = branches.iter().any(|branch| branch.is_doubtful);
        let taken =
            if branches.iter().all(Part::is_on_cycle) { Taken::Always } else { Taken::Sometimes };
        let [yes, no] = branches.map(|branch| findings.keep(branch, taken));
        match !has_failure && self.is_type_settled(findings, [&yes, &no], is_doubtful, span)? {
            true => self.between(choice, yes, no, span),
            false => Ok(Value::unknown()),
        }
    }

    /// Whether two branches give one type for every input. A branch that `may_fail` has no say in
    /// the type when it does.
    fn is_type_settled(
        &self,
        findings: &Findings,
        [a, b]: [&Value; 2],
        may_fail: bool,
        span: Span,
    ) -> Result<bool> {
        let is_bare_null = |it: &Value| it.is_null() && it.has_type(&Type::Dynamic);
        match self.common_type(a, b, span) {
            Err(error) if may_fail && error.propagation() < Propagation::Fatal => {
                findings.note(error.softened());
                Ok(false)
            }
            Err(error) => Err(error),
            Ok(_) if !may_fail && (is_bare_null(a) || is_bare_null(b)) => Ok(true),
            Ok(_) if a.has_open_type() || b.has_open_type() => Ok(false),
            Ok(ty) => Ok(!may_fail || a.has_type(&ty) && b.has_type(&ty)),
        }
    }

    #[inline(never)]
    fn check_chain(
        &self,
        findings: &Findings,
        operands: &[Op],
        rounds: Rounds<'_>,
    ) -> Result<Value> {
        let mut left = self.part(findings, &operands[0], rounds)?;
        for [last, operand] in operands.array_windows() {
            let right = self.part(findings, operand, rounds)?;
            left = self.check_link(
                findings,
                operand.operator,
                [left, right],
                [operands[0].span.to(last.span), operand.span],
            )?;
        }
        Ok(findings.keep(left, Taken::Always))
    }

    #[inline(never)]
    fn check_link(
        &self,
        findings: &Findings,
        operator: Operator,
        [left, right]: [Part; 2],
        spans: [Span; 2],
    ) -> Result<Part> {
        let deciding = operator == Operator::Or;
        self.part_of(findings, spans[0].to(spans[1]), || {
            if !operator.is_logic() {
                let [left, right] = [left, right].map(|side| findings.keep(side, Taken::Always));
                let mut result = Cow::Owned(left);
                self.binary(operator, &mut result, &right, spans)?;
                if !result.is_wholly_known() {
                    findings.doubt();
                }
                return Ok(result.into_owned());
            }
            let (left, right) =
                (self.as_bool(findings, left, spans[0])?, self.as_bool(findings, right, spans[1])?);
            // Either side drops the failure of the other, if it decides.
            let [beside_left, beside_right] = [&left, &right].map(|side| match &side.value {
                _ if side.always_fails() => Taken::Always,
                open if open.is_unknown() => Taken::Sometimes,
                known if decides(known, deciding) => Taken::Never,
                _ => Taken::Always,
            });
            let (left, right) =
                (findings.keep(left, beside_right), findings.keep(right, beside_left));
            self.logic_of_others(deciding, [Ok(&left), Ok(&right)], spans)
        })
    }

    /// An operand of `&&` or `||`. One of a wrong type is never dropped, unless it fails first.
    fn as_bool(&self, findings: &Findings, side: Part, span: Span) -> Result<Part> {
        let converted = self.convert(Cow::Borrowed(&side.value), &Type::Bool).map(Cow::into_owned);
        if let (Err(error), false) = (&converted, side.is_doubtful || side.always_fails()) {
            self.go_past(findings, Err(error.clone()), span)?;
        }
        self.part_of(findings, span, || {
            findings.keep(side, Taken::Always);
            converted
        })
    }

    #[inline(never)]
    fn check_loop(&self, findings: &Findings, head: Loop, outer: Rounds<'_>) -> Result<Value> {
        let for_ = &self.ops.parts_of(head);
        let collection = self.eval(for_.collection, outer)?;
        let Some(unknown) = collection.exposed().as_unknown().filter(|it| !it.ty().is_primitive())
        else {
            let (mut result, mut outcome) = (EMPTY, Ok(()));
            let rounds = findings.part(|| {
                outcome = self.loop_over(for_, &collection, outer, &mut result);
                Ok::<_, Error>(Value::NULL)
            })?;
            let is_empty = collection.exposed().member_count() == Some(0);
            // A secret may have picked the elements.
            let rounds = rounds.involving_secret(outcome.is_err() || result.is_sensitive());
            findings.keep(rounds, if is_empty { Taken::Never } else { Taken::Always });
            return outcome.map(|()| result.into_owned());
        };
        let (key, value) = &unknown.any_entry();
        let rounds = Some(&Round { key, value, shared: &[], outer });
        self.if_reached(|| {
            let clause = for_
                .condition
                .map(|it| self.required(findings, it, &Type::Bool, "an `if` clause", rounds));
            if clause.transpose()?.is_some_and(|it| it.exposed().as_bool() == Some(false)) {
                return Ok(());
            }
            for_.key
                .map(|key| self.required(findings, key, &Type::String, "a key", rounds))
                .transpose()?;
            self.eval(for_.value, rounds).map(drop)
        })?;
        Ok(Unknown::new(if head.shape == ForShape::Text { Type::String } else { Type::Dynamic })
            .not_null()
            .into())
    }

    #[inline(never)]
    fn check_call(
        &self,
        findings: &Findings,
        span: Span,
        parts: &[Op],
        expands_last: bool,
        rounds: Rounds<'_>,
    ) -> Result<Value> {
        let (name, arguments) = (&parts[0], &parts[1..]);
        let function =
            self.function(name).ok_or_else(|| self.no_such_function(self.ops.name(name), span))?;
        if !matches!(function.body, Body::Values(_)) && !expands_last {
            function.check_arity(arguments.len())?;
            return self.check_catching(
                findings,
                matches!(function.body, Body::Can),
                arguments,
                rounds,
            );
        }
        let mut values = vec![EMPTY; arguments.len()];
        self.put_arguments(function, arguments, expands_last, rounds, &mut values)?;
        let outcome = self.check_application(findings, function, values, arguments, expands_last);
        // `${NAME:?why}` is meant for the environment to answer, not for a later layer.
        let is_shells = matches!(name.kind, Kind::Constant(_));
        outcome.map_err(|error| {
            if is_shells && *error.kind() == ErrorKind::Required {
                Error::unworded()
            } else {
                error
            }
        })
    }

    #[inline(never)]
    fn check_application(
        &self,
        findings: &Findings,
        function: &Function,
        mut values: Vec<Slot<'_>>,
        arguments: &[Op],
        expands_last: bool,
    ) -> Result<Value> {
        let mut is_open = false;
        for value in values.iter().filter(|value| !value.is_wholly_known()) {
            findings.doubt();
            self.budget.spend_steps(value.extent().steps() / 16)?;
            is_open |= value.has_open_type();
        }
        let mut result = EMPTY;
        match expands_last {
            true => result = Cow::Owned(self.call_expanded(function, values, arguments)?),
            false => self.apply_apart(function, &mut values, arguments, &mut result)?,
        }
        // An argument whose type is open may yet change the type that the function finds.
        let is_alone = arguments.len() == 1 && !expands_last;
        Ok(match result.outer_type() {
            _ if !is_open || !function.returns.contains_dynamic() => result.into_owned(),
            _ if !is_alone => Unknown::new(function.returns.clone()).into(),
            ty if ty.element().is_some() => Unknown::new(ty.with_members([Type::Dynamic])).into(),
            _ => result.into_owned(),
        })
    }

    /// `try` or `can`.
    #[inline(never)]
    fn check_catching(
        &self,
        findings: &Findings,
        is_can: bool,
        arguments: &[Op],
        rounds: Rounds<'_>,
    ) -> Result<Value> {
        let mut taken = Taken::Always;
        for argument in arguments {
            let part = self.quietly(|| self.part(findings, argument, rounds))?;
            let (fails, is_doubtful) = (part.always_fails(), part.is_doubtful);
            let value = findings.keep(part.caught(), taken);
            match (fails, is_doubtful) {
                (true, _) => {}
                (false, true) => taken = Taken::Sometimes,
                (false, false) if taken == Taken::Always => {
                    return Ok(if is_can { true.into() } else { value });
                }
                (false, false) => break,
            }
        }
        Ok(match taken {
            Taken::Always if is_can => false.into(),
            _ if is_can => Unknown::new(Type::Bool).not_null().into(),
            _ => Value::unknown(),
        })
    }
}
