//! TOML, with exact numbers, positions and key order.

mod errors;
mod parsed;
mod read;
mod write;

pub(crate) use read::read;
pub(crate) use write::write;
