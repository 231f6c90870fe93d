//! JSON, with exact numbers and positions.

mod read;
mod write;

pub(crate) use read::{Dialect, read, read_value};
pub(crate) use write::{can_hold, can_hold_all, stream, write, write_compact, write_part};
