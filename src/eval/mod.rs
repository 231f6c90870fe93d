//! Evaluation: the scope, running code, its budgets, and the one call path for functions.

mod access;
mod arguments;
mod bindings;
mod budget;
mod call;
mod catching;
mod checking;
mod conditional;
mod cycles;
mod effects;
mod evaluator;
mod findings;
mod function;
mod host;
mod lookup;
mod loops;
mod mistakes;
mod operators;
mod paged;
mod permissions;
mod resolver;
mod scope;
mod sharing;
mod signature;
mod source;
mod template;
mod typed;
mod typed_value;
mod worklist;

pub(crate) use budget::{Budget, Spent};
pub(crate) use cycles::Cycles;
#[cfg(feature = "terraform")]
pub(crate) use evaluator::SharedPart;
pub(crate) use evaluator::{Evaluator, Local, Locals};
pub(crate) use function::Functions;
pub use function::{Arguments, Function, Param};
pub(crate) use host::Environment;
pub(crate) use resolver::{Lookup, Need, Resolver};
pub(crate) use scope::Evaluation;
pub use scope::Scope;
pub use typed::TypedBody;
pub use typed_value::TypedValue;
pub(crate) use worklist::{JobId, Jobs, Worklist};
#[cfg(feature = "terraform")]
pub(crate) use {resolver::ModuleNames, scope::LazyModule};

#[cfg(feature = "files")]
pub(crate) use host::{file_size, open_regular};
