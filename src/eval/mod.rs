//! Evaluation: the scope, the tree walk, its budgets, and the one call path for functions.

mod access;
mod arguments;
mod bindings;
mod budget;
mod call;
mod conditional;
mod evaluator;
mod function;
mod host;
mod lookup;
mod loops;
mod operators;
mod plain;
mod scope;
mod signature;
mod template;
mod typed;
mod typed_value;
mod worklist;

pub use arguments::Arguments;
pub(crate) use budget::Budget;
pub(crate) use evaluator::{Evaluator, Local, Locals};
pub(crate) use function::Functions;
pub use function::{Function, Param};
pub(crate) use host::Environment;
#[cfg(feature = "terraform")]
pub(crate) use host::Supplier;
pub(crate) use lookup::{Lookup, Resolver};
pub use scope::Scope;
pub use typed::TypedBody;
pub use typed_value::TypedValue;
pub(crate) use worklist::{JobId, Jobs, Worklist};
