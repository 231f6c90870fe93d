//! TOML, with exact numbers, positions and key order.

mod errors;
mod read;
mod weight;
mod write;

pub(crate) use read::read;
pub(crate) use write::{Writer, check_table, is_list_of_maps, joined_text, write};
