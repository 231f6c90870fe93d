//! Errors and warnings: what went wrong, where, and how to show it.

mod diagnostic;
mod disclosure;
mod help;
mod kind;
mod render;
mod report;
mod undecided;

pub(crate) use diagnostic::Note;
pub use diagnostic::{Diagnostic, Severity};
pub(crate) use disclosure::FailingCode;
pub use help::Hint;
pub(crate) use help::{Advice, Help, SUGGESTIONS_MAX, suggest};
pub use kind::ErrorKind;
pub(crate) use kind::Propagation;
pub use report::{Error, Result};
