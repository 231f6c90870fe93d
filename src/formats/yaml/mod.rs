//! YAML 1.2 with merge keys, exact numbers and positions.

mod compose;
mod errors;
mod quoting;
mod read;
mod tags;
mod write;

pub(crate) use compose::{Dialect, Pair, Scalar, compose};
pub(crate) use quoting::{append_escape, is_printable};
pub(crate) use read::{core_scalar, read};
pub(crate) use write::write;
