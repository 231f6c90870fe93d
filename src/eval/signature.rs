//! Reading a function's signature back, for hosts that list or check calls.

use super::function::{Function, Param};
use crate::value::Type;

impl Function {
    /// All the parameters, in order.
    pub fn get_params(&self) -> &[Param] {
        &self.params
    }

    /// How many of the first parameters need an argument.
    pub fn get_required(&self) -> usize {
        self.required
    }

    /// Whether the last parameter takes any number of arguments.
    pub fn is_variadic(&self) -> bool {
        self.is_variadic
    }

    /// The type of the result; `Dynamic` if it can have any.
    pub fn get_returns(&self) -> &Type {
        &self.returns
    }
}

impl Param {
    /// The name that errors and signatures show.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The type that the argument is converted to; `Dynamic` if it is left as it is.
    pub fn ty(&self) -> &Type {
        &self.ty
    }
}
