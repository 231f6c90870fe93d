//! dotenv: lines of `NAME=value`.

mod read;
mod write;

pub(crate) use read::{read, require_plain};
pub(crate) use write::{check_map, line, value, write};
