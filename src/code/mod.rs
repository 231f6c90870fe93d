//! The variable detector: which references an expression makes.

mod reference;
mod variable;
mod walk;

pub(crate) use reference::{Reference, literal_step, step_for_key};
pub(crate) use variable::Variables;
pub use variable::{Use, Variable, VariableKind};
pub(crate) use walk::for_each_reference;
