//! What must hold for any input. The files under `fuzz_targets` only call these.

pub mod checks;
mod engine;
pub mod files;
pub mod modules;
mod setting;

pub use engine::{document, expression};
