//! The one call path: arity, conversion, null, unknown, sensitive and cost are settled here.

use std::borrow::Cow;

use super::arguments::span_of_argument;
use super::evaluator::{EMPTY, Evaluator, Rounds, Slot};
use super::function::{Arguments, Body, Callback, Function, Reach};
use super::resolver::Need;

use crate::code::{Kind, Op};
use crate::error::{Error, ErrorKind, Propagation, Result, suggest};
use crate::source::Span;

use crate::value::{LastPosition, Origin, Text, Type, Value};

/// Up to this many arguments take no memory of their own.
const FEW_ARGUMENTS: usize = 4;

impl Evaluator<'_> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn call<'v>(
        &'v self,
        span: Span,
        parts: &'v [Op],
        expands_last: bool,
        rounds: Rounds<'v>,
        out: &mut Slot<'v>,
    ) -> Result<()> {
        let (name, arguments) = (&parts[0], &parts[1..]);
        let function =
            self.function(name).ok_or_else(|| self.no_such_function(self.ops.name(name), span))?;
        if !matches!(function.body, Body::Values(_)) && !expands_last {
            function.check_arity(arguments.len())?;
            return self.first_of(function, arguments, rounds, out);
        }
        self.call_with_values(function, arguments, expands_last, rounds, out)
    }

    #[inline(never)]
    fn call_with_values<'v>(
        &'v self,
        function: &Function,
        arguments: &'v [Op],
        expands_last: bool,
        rounds: Rounds<'v>,
        out: &mut Slot<'v>,
    ) -> Result<()> {
        let (mut few, mut many);
        let values = if arguments.len() <= FEW_ARGUMENTS {
            few = [EMPTY; FEW_ARGUMENTS];
            &mut few[..arguments.len()]
        } else {
            many = vec![EMPTY; arguments.len()];
            &mut many[..]
        };
        self.put_arguments(function, arguments, expands_last, rounds, values)?;
        if expands_last {
            return self
                .call_expanded(function, values.to_vec(), arguments)
                .map(|result| *out = Cow::Owned(result));
        }
        self.apply(function, values, arguments, out)
    }

    #[inline(always)]
    pub(super) fn put_arguments<'v>(
        &'v self,
        function: &Function,
        arguments: &'v [Op],
        expands_last: bool,
        rounds: Rounds<'v>,
        values: &mut [Slot<'v>],
    ) -> Result<()> {
        for (argument, value) in arguments.iter().zip(values) {
            match argument.kind {
                Kind::Reference(_) if function.reads_shape && !expands_last => {
                    self.reference(argument, Some(&Need::Shape), rounds, value)?
                }
                _ => self.put(argument, rounds, value)?,
            }
        }
        Ok(())
    }

    #[inline(never)]
    pub(super) fn apply_apart(
        &self,
        function: &Function,
        values: &mut [Slot<'_>],
        exprs: &[Op],
        out: &mut Slot<'_>,
    ) -> Result<()> {
        self.apply(function, values, exprs, out)
    }

    #[inline(always)]
    pub(super) fn function(&self, name: &Op) -> Option<&Function> {
        match &name.kind {
            _ if !self.scope.functions.is_empty()
                && let Some(own) = self.own_function(name) =>
            {
                Some(own)
            }
            Kind::Name { position, .. } => self.builtins.get_once(position, || self.ops.name(name)),
            _ => self.builtins.get_once(&LastPosition::default(), || self.ops.name(name)),
        }
    }

    #[inline(never)]
    fn own_function(&self, name: &Op) -> Option<&Function> {
        self.scope.functions.get(self.ops.name(name))
    }

    #[cold]
    pub(super) fn no_such_function(&self, name: &str, call: Span) -> Error {
        let names: Vec<Text> = self
            .builtins
            .iter()
            .chain(self.scope.functions.iter())
            .map(|function| function.name.clone())
            .collect();
        let wanted = name.rsplit("::").next().unwrap_or(name).to_owned();
        let error = Error::new(ErrorKind::UnknownFunction(name.into()))
            .at(Span { end: call.start + name.len() as u32, ..call });
        match self.budget.spend_steps((names.len() + name.len()) as u64) {
            Ok(()) => {
                error.with_deferred_help(move || suggest(&wanted, names.iter().map(Text::as_str)))
            }
            Err(limit) => limit,
        }
    }

    #[inline(never)]
    pub(super) fn call_expanded(
        &self,
        function: &Function,
        mut values: Vec<Cow<'_, Value>>,
        exprs: &[Op],
    ) -> Result<Value> {
        let last = values.pop().ok_or_else(|| Error::internal("no argument is expanded"))?;
        let last = last.into_owned();
        match last.exposed() {
            Value::Sequence(items) if !items.is_unsettled() => {
                self.budget.spend_steps(items.len() as u64)?;
                values.extend(
                    items
                        .iter()
                        .map(|item| Cow::Owned(item.clone().sensitive_if(last.is_sensitive()))),
                );
                // The number of arguments may decide the result, and is as secret as they are.
                let mut result = EMPTY;
                self.apply(function, &mut values, exprs, &mut result)?;
                Ok(result.into_owned().sensitive_if(last.is_sensitive() && items.is_empty()))
            }
            other
                if !other.is_null()
                    && (other.outer_type().is_sequence() || other.is_untyped_unknown()) =>
            {
                self.unknown_from(Type::Dynamic, values.iter().map(|value| &**value).chain([&last]))
            }
            other => Err(Error::invalid(format!(
                "only a tuple, list or set can be expanded with `...`, not {}",
                other.noun()
            ))
            .at(span_of_argument(exprs, usize::MAX))),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn apply(
        &self,
        function: &Function,
        values: &mut [Slot<'_>],
        exprs: &[Op],
        out: &mut Slot<'_>,
    ) -> Result<()> {
        function.check_arity(values.len())?;
        let Body::Values(body) = &function.body else {
            let outcomes = values.iter().map(|value| Ok(Cow::Borrowed(&**value)));
            return self.first_success(function, outcomes).map(|result| *out = Cow::Owned(result));
        };
        if function.is_hosts {
            self.prepare_for_host(values)?;
        }
        let (mut is_plain, mut steps) = (true, 0_u64);
        for (position, value) in values.iter().enumerate() {
            let Some(param) = function.param_at(position) else { break };
            if !function.only_selects {
                steps = steps.saturating_add(param.cost_of(value));
            }
            is_plain &= param.takes_as_it_is(value);
        }
        self.budget.spend_steps(steps)?;
        if !is_plain {
            return self
                .apply_after_preparing(function, body, values, exprs)
                .map(|result| *out = Cow::Owned(result));
        }
        let arguments = Arguments { function, values, exprs, budget: self.budget, caller: self };
        *out =
            Cow::Owned(body(&arguments).map_err(|error| self.failure(error, &arguments, false))?);
        let bytes = match &**out {
            Value::String(text) if text.spelling().is_none() => text.len() as u64,
            Value::Number(number) if number.is_inline() => 0,
            Value::Bool(_) => 0,
            _ => return self.settle(out.to_mut(), &arguments, false),
        };
        self.budget.spend_bytes(if function.only_selects { 0 } else { bytes })
    }

    #[inline(never)]
    fn prepare_for_host(&self, values: &mut [Slot<'_>]) -> Result<()> {
        // A host need not have said that its function is impure.
        self.budget.effects.note_varying_call();
        for value in values.iter_mut().filter(|value| value.has_spelled_bool()) {
            self.budget.spend_walk(value)?;
            *value = Cow::Owned(Value::clone(value).for_host());
        }
        Ok(())
    }

    /// For arguments that need converting, or that hold null, unknowns or marks.
    #[inline(never)]
    fn apply_after_preparing(
        &self,
        function: &Function,
        body: &Callback,
        values: &mut [Cow<'_, Value>],
        exprs: &[Op],
    ) -> Result<Value> {
        let (mut is_sensitive, mut has_marks, mut must_wait) = (false, false, false);
        // Of the copies that were made to take marks off.
        let mut unmarked_bytes = 0;
        for (position, value) in values.iter_mut().enumerate() {
            let Some(param) = function.param_at(position) else { break };
            if param.takes_as_it_is(value) {
                continue;
            }
            let blame = |error: Error| {
                function.restate(position, error).at(span_of_argument(exprs, position))
            };
            let reads_tag = match param.tags {
                Reach::None => value.extent().has_tag(),
                Reach::OnMembers => value.tag().is_some(),
                Reach::All => false,
            };
            if reads_tag {
                return Err(blame(Error::computes_with_tag()));
            }
            let given = std::mem::replace(value, Cow::Owned(Value::NULL));
            *value = self.convert(given, &param.ty).map_err(blame)?;
            if param.is_by_value && value.extent().has_spelling() {
                value.check_numbers().map_err(|limit| blame(limit.into()))?;
                self.budget.spend_walk(value)?;
                *value = Cow::Owned(value.without_spellings());
            }
            if !param.allows_null && value.is_null() {
                return Err(blame(function.blame(position, "it cannot be null".into())));
            }
            let extent = value.extent();
            must_wait |= match param.unknowns {
                Reach::None => extent.has_unknown(),
                Reach::OnMembers => value.is_unknown(),
                Reach::All => false,
            };
            has_marks |= extent.has_sensitive();
            let unmarked = match param.marks {
                Reach::None if extent.has_sensitive() => {
                    self.budget.spend_steps(if function.only_selects {
                        extent.steps()
                    } else {
                        0
                    })?;
                    let copy = value.without_marks();
                    unmarked_bytes += copy.unshared_bytes();
                    copy
                }
                Reach::OnMembers if value.is_sensitive() => value.exposed().clone(),
                _ => continue,
            };
            (*value, is_sensitive) = (Cow::Owned(unmarked), true);
        }
        let arguments = Arguments { function, values, exprs, budget: self.budget, caller: self };
        let result = match (must_wait, &function.when_unknown) {
            (false, _) => body(&arguments),
            (true, Some(when_unknown)) => when_unknown(&arguments),
            (true, None) => Ok(arguments.unknown(function.returns.clone()).into()),
        };
        let mut result = result.map_err(|error| self.failure(error, &arguments, has_marks))?;
        if unmarked_bytes > 0 {
            result = self.after_unmarking(result, &arguments, unmarked_bytes)?;
        }
        self.settle(&mut result, &arguments, must_wait)?;
        Ok(result.sensitive_if(is_sensitive || must_wait && has_marks))
    }

    /// An error may have quoted an argument, and `try` lets that happen again and again.
    #[cold]
    fn failure(&self, error: Error, arguments: &Arguments<'_>, has_marks: bool) -> Error {
        let mut texts = arguments.iter().filter_map(Value::as_str);
        match texts.try_for_each(|text| self.budget.spend_text(text)) {
            Err(limit) if error.propagation() < Propagation::Fatal => limit,
            _ => error.involving_secret(has_marks),
        }
    }

    /// The result of a body that was given unmarked copies of secrets, which took `bytes`.
    #[cold]
    fn after_unmarking(
        &self,
        result: Value,
        arguments: &Arguments<'_>,
        bytes: u64,
    ) -> Result<Value> {
        if arguments.function.only_selects {
            return self.picked_by_secret(&result, arguments.iter());
        }
        if result.members().next().is_some() {
            // It may keep the copies alive.
            self.budget.spend_bytes(bytes)?;
        }
        Ok(result)
    }

    /// Checks a body's result against the budget, and gives an unknown without a cause one.
    #[inline(never)]
    fn settle(
        &self,
        result: &mut Value,
        arguments: &Arguments<'_>,
        has_waited: bool,
    ) -> Result<()> {
        // A function that promises a string, a number or a bool computes it, and moves nothing.
        if arguments.function.returns.is_primitive() && result.extent().has_spelling() {
            *result = result.without_spellings();
        }
        if let Value::Unknown(unknown) = &*result {
            arguments
                .iter()
                .filter(|_| has_waited || unknown.origin().is_empty())
                .try_for_each(|argument| self.budget.spend_walk(argument))?;
            if unknown.origin().is_empty() {
                // Only a call that had all that it needs is itself what the result waits for.
                let origin = match arguments.iter().all(Value::is_wholly_known) {
                    true => Origin::call(&arguments.function.name),
                    false => Origin::of_all(arguments.iter()),
                };
                *result = unknown.clone().with_origin(origin).into();
            }
        }
        if !arguments.function.only_selects {
            self.budget.spend_bytes(result.unshared_bytes())?;
        } else if let Value::Unknown(unknown) = result.exposed() {
            self.budget.spend_bytes(unknown.origin_bytes())?;
        }
        if let Value::Number(number) = &*result {
            number.clone().within(self.budget.limits.number_bits)?;
        }
        self.budget.check_size(result)
    }
}

impl Function {
    #[inline]
    pub(super) fn check_arity(&self, given: usize) -> Result<()> {
        if given >= self.required && (self.is_variadic || given <= self.params.len()) {
            return Ok(());
        }
        Err(self.wrong_arity(given))
    }

    #[cold]
    fn wrong_arity(&self, given: usize) -> Error {
        let (parameter, problem) = match self.params.get(given) {
            Some(missing) => (Some(missing.name.clone()), "the argument is missing"),
            None => (None, "there are too many arguments"),
        };
        let kind =
            ErrorKind::Call { function: self.name.clone(), parameter, problem: problem.into() };
        Error::new(kind).with_help(format!("the signature is `{self}`"))
    }
}
