//! Expressions as data: the flat form that runs, the syntax tree, and the references in them.

mod assemble;
pub mod ast;
mod expand;
mod loops;
mod lower;
mod op;
mod reference;
mod variable;
mod whole;

pub(crate) use assemble::Assembler;
pub(crate) use op::{Children, ForShape, Kind, Loop, LoopParts, Op, Ops, WrittenKey};
#[cfg(feature = "lsp")]
pub(crate) use reference::anchored;
pub(crate) use reference::{Reference, levels_up, push_name, step_for_key};
pub(crate) use variable::Variables;
pub use variable::{Use, Variable, VariableKind};
pub(crate) use whole::{Code, SHELL_VARIABLE};
