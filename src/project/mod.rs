//! The front door: from files, a module and options to an outcome for each key.

// Each file uses only those above it.
mod documents;
mod environment;
mod input;
mod layout;

mod open;
mod values;

mod builder;

mod check;
mod complete;
#[cfg(feature = "terraform")]
mod unit;

#[cfg(feature = "lsp")]
mod editor;
mod explain;
mod loader;
#[cfg(feature = "plan")]
mod plan;

pub use builder::ProjectBuilder;
pub use input::Input;
pub use loader::Loader;
pub use open::Project;

pub use layout::Layout;

#[cfg(feature = "lsp")]
pub(crate) use {
    complete::{Typed, member_names},
    unit::Unit,
};
