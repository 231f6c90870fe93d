//! Functions made from closures, whose Rust types are the declaration.

use super::function::{Arguments, Function, Param};
use super::typed_value::{Convert, TypedValue};
use crate::error::{Error, Result};
use crate::value::Value;

impl Function {
    /// A function whose parameters and result have the types of the closure's: any [`TypedValue`].
    ///
    /// Each parameter is required, and has its name in `params`. To fail, the closure returns a
    /// `Result`. A string, or any standard error, becomes the detail of a call error, which is
    /// hidden if an argument is sensitive. An [`Error`] is passed on as it is.
    ///
    /// ```
    /// use hil_eval::{Expression, Function, Scope};
    ///
    /// let repeat = |text: String, times: u8| text.repeat(times.into());
    /// let repeat = Function::typed("repeat", ["text", "times"], repeat);
    /// assert_eq!(repeat.to_string(), "repeat(text: string, times: number) -> string");
    ///
    /// let mut scope = Scope::new();
    /// scope.register(repeat);
    /// scope.register(Function::typed("port", ["text"], |text: String| text.parse::<u16>()));
    /// let evaluate = |text| Expression::parse(text)?.evaluate(&scope);
    /// assert_eq!(evaluate(r#"repeat("ab", 2)"#)?, "abab".into());
    /// assert!(evaluate(r#"repeat("ab", -1)"#).unwrap_err().to_string().contains("`times`"));
    /// assert!(evaluate(r#"port("http")"#).unwrap_err().to_string().contains("invalid digit"));
    /// # Ok::<(), hil_eval::Error>(())
    /// ```
    pub fn typed<Args, const N: usize>(
        name: &str,
        params: [&str; N],
        body: impl TypedBody<Args, N>,
    ) -> Self {
        body.declare(name, params)
    }
}

/// A closure for [`Function::typed`]. It takes `N` [`TypedValue`]s, at most eight, and returns
/// one, or a `Result` of one. It cannot be implemented outside this crate.
#[diagnostic::on_unimplemented(
    note = "give one name for each parameter, write out the parameters' types, and see \
            `TypedValue` for the types that can be used"
)]
pub trait TypedBody<Args, const N: usize>: Declare<Args, N> {}

impl<F: Declare<Args, N>, Args, const N: usize> TypedBody<Args, N> for F {}

/// Not exported, which keeps the method out of the public interface.
pub trait Declare<Args, const N: usize> {
    fn declare(self, name: &str, params: [&str; N]) -> Function;
}

macro_rules! declare_for_closures {
    ($($count:literal: ($($arg:ident $position:literal),*);)*) => {$(
        impl<Closure, Out, $($arg),*> Declare<($($arg,)*), $count> for Closure
        where
            Closure: Fn($($arg),*) -> Out + Send + Sync + 'static,
            Out: Returned,
            $($arg: TypedValue,)*
        {
            fn declare(self, name: &str, _params: [&str; $count]) -> Function {
                let body = move |args: &Arguments<'_>| {
                    result(self($(argument::<$arg>(args, $position)?),*), args)
                };
                returning::<Out::Value>(Function::new(name, body))
                    $(.param(param::<$arg>(_params[$position])))*
            }
        }
    )*};
}

declare_for_closures! {
    0: ();
    1: (A 0);
    2: (A 0, B 1);
    3: (A 0, B 1, C 2);
    4: (A 0, B 1, C 2, D 3);
    5: (A 0, B 1, C 2, D 3, E 4);
    6: (A 0, B 1, C 2, D 3, E 4, F 5);
    7: (A 0, B 1, C 2, D 3, E 4, F 5, G 6);
    8: (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7);
}

fn param<T: TypedValue>(name: &str) -> Param {
    let param = Param::new(name, T::declared_type());
    if T::HOLDS_NULL { param.allow_null() } else { param }
}

fn returning<T: TypedValue>(function: Function) -> Function {
    let function = function.returns(T::declared_type());
    if T::HOLDS_NULL { function.may_return_null() } else { function }
}

fn argument<T: TypedValue>(args: &Arguments<'_>, position: usize) -> Result<T> {
    T::from_value(args.value(position)).map_err(|problem| args.blame(position, problem.into()))
}

fn result(returned: impl Returned, args: &Arguments<'_>) -> Result<Value> {
    let value = returned.into_result().map_err(|error| match error.downcast::<Error>() {
        Ok(ours) => *ours,
        Err(other) => args.fail("the call failed").with_detail(other),
    })?;
    value.into_value().map_err(|problem| args.fail(problem))
}

type HostError = Box<dyn std::error::Error>;

/// What a closure returns: a value, or a `Result` of one.
pub trait Returned {
    type Value: TypedValue;

    fn into_result(self) -> Result<Self::Value, HostError>;
}

impl<T: TypedValue> Returned for T {
    type Value = T;

    fn into_result(self) -> Result<T, HostError> {
        Ok(self)
    }
}

impl<T: TypedValue, E: Into<HostError>> Returned for Result<T, E> {
    type Value = T;

    fn into_result(self) -> Result<T, HostError> {
        self.map_err(Into::into)
    }
}
