//! YAML 1.2 with merge keys, exact numbers and positions.

mod compose;
mod dashes;
mod errors;
mod header;
mod outline;
mod quoting;
mod read;
mod tags;
mod write;

pub(crate) use compose::{Dialect, Pair, Scalar, compose};
pub(crate) use header::header;
pub(crate) use outline::{Form, Outline, Part};
pub(crate) use quoting::{append_escape, is_printable, suits_a_block};
pub(crate) use read::{core_scalar, read};
pub(crate) use write::{Style, write, write_entry, write_part};
