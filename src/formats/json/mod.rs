//! JSON, with exact numbers and positions.

mod read;
mod write;

pub(crate) use read::{read, read_value};
pub(crate) use write::{write, write_compact};
