//! What a function's body is given.

use std::borrow::Cow;
use std::fmt;

use super::function::{Arguments, Function};
use crate::code::Op;
use crate::error::{Error, ErrorKind, Result};
use crate::source::Span;
use crate::value::{Number, Text, Type, Unknown, Value};

impl Arguments<'_> {
    /// How many arguments there are.
    #[inline]
    pub fn len(&self) -> usize {
        self.values.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// All the arguments.
    #[inline]
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Value> + ExactSizeIterator + Clone {
        self.values.iter().map(|value| &**value)
    }

    /// The argument at `position`, or null if it was left out.
    #[inline]
    pub fn value(&self, position: usize) -> &Value {
        self.values.get(position).map_or(const { &Value::NULL }, |value| value)
    }

    /// A string argument.
    #[inline]
    pub fn string(&self, position: usize) -> &str {
        self.value(position).as_str().unwrap_or_default()
    }

    /// A number argument.
    #[inline]
    pub fn number(&self, position: usize) -> &Number {
        self.value(position).as_number().unwrap_or(const { &Number::ZERO })
    }

    /// A number argument that must be whole and fit 64 bits.
    pub fn integer(&self, position: usize) -> Result<i64> {
        self.number(position)
            .to_i64()
            .ok_or_else(|| self.invalid(position, "expected a whole number that fits 64 bits"))
    }

    /// The elements of a tuple, list or set argument.
    #[inline]
    pub fn items(&self, position: usize) -> &[Value] {
        self.value(position).as_sequence().map_or(&[], |items| items)
    }

    /// The entries of an object or map argument, sorted by key.
    #[inline]
    pub fn entries(&self, position: usize) -> &[(Text, Value)] {
        self.value(position).as_mapping().map_or(&[], |entries| entries)
    }

    /// An unknown result that waits for all the unknowns among the arguments.
    pub fn unknown(&self, ty: Type) -> Unknown {
        Value::unknown_from(ty, self.iter()).not_null_if(!self.function.may_return_null)
    }

    /// An error that names the parameter at `position` and underlines its argument.
    ///
    /// The problem is fixed text, so it cannot show a secret. Quote data with [`Error::with_detail`].
    pub fn invalid(&self, position: usize, problem: &'static str) -> Error {
        self.blame(position, problem.into())
    }

    /// An error in the call as a whole.
    pub fn fail(&self, problem: &'static str) -> Error {
        Error::new(ErrorKind::Call {
            function: self.function.name.clone(),
            parameter: None,
            problem: problem.into(),
        })
    }

    /// Pays for work beyond one pass over the arguments. Call it before doing the work.
    #[inline]
    pub fn spend_steps(&self, steps: u64) -> Result<()> {
        self.budget.spend_steps(steps)
    }

    /// Fails unless a result of this size would fit the budget. Call it before building a result
    /// that can be much larger than the arguments.
    #[inline]
    pub fn check_bytes(&self, bytes: u64) -> Result<()> {
        self.budget.check_bytes(bytes)
    }

    /// The argument at `position` is not `expected`, such as "a list".
    pub(crate) fn wrong_type(&self, position: usize, expected: &str) -> Error {
        self.blame(
            position,
            format!("expected {expected}, found {}", self.value(position).noun()).into(),
        )
    }

    /// Converts `value`, which is or comes from the argument at `position`.
    pub(crate) fn convert(&self, position: usize, value: &Value, ty: &Type) -> Result<Value> {
        let converted = match ty {
            _ if value.is_plainly_of(ty) => Ok(Cow::Borrowed(value)),
            _ => self.budget.convert_and_keep(Cow::Borrowed(value), ty),
        };
        converted.map(Cow::into_owned).map_err(|error| {
            let error = self.function.restate(position, error).at(self.span(position));
            // The other arguments may have had a say in the type.
            if value.needs_unifying_for(ty) { self.unless_types_change(error) } else { error }
        })
    }

    /// For a failure to find one type for the arguments, which an unknown among them may mend.
    pub(crate) fn unless_types_change(&self, error: Error) -> Error {
        let mut waiting = self.iter().filter(|value| !value.is_wholly_known());
        let paid = waiting.try_for_each(|value| self.budget.spend_walk(value));
        paid.err().unwrap_or_else(|| error.waiting_for_types(self.iter()))
    }

    /// `problem` must not quote data.
    pub(crate) fn blame(&self, position: usize, problem: Cow<'static, str>) -> Error {
        self.function.blame(position, problem).at(self.span(position))
    }

    pub(crate) fn span(&self, position: usize) -> Span {
        span_of_argument(self.exprs, position)
    }
}

/// Shows no value, since the marks may have been taken off.
impl fmt::Debug for Arguments<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Arguments").field("function", self.function).finish_non_exhaustive()
    }
}

/// Arguments beyond the written ones come from expanding the last.
pub(super) fn span_of_argument(exprs: &[Op], position: usize) -> Span {
    exprs.get(position).or(exprs.last()).map(|expr| expr.span).unwrap_or_default()
}

impl Function {
    pub(super) fn blame(&self, position: usize, problem: Cow<'static, str>) -> Error {
        let parameter = self.param_at(position).map(|param| param.name.clone());
        Error::new(ErrorKind::Call { function: self.name.clone(), parameter, problem })
    }

    /// Puts the function's and the parameter's name on a failed conversion.
    pub(super) fn restate(&self, position: usize, error: Error) -> Error {
        match error.kind() {
            ErrorKind::Conversion(reason) => {
                self.blame(position, reason.to_string().into()).waiting_for(error.waits_for())
            }
            _ => error,
        }
    }
}
