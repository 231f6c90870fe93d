//! Raw configs: trees whose strings are parsed once and interpolated any number of times.

mod interpolated;
mod layers;
mod loader;
mod marks;
mod navigate;
mod parse;
mod program;
mod prune;
mod raw;
mod roots;
mod session;
mod slots;
mod stored;

pub use interpolated::Interpolated;
pub use loader::Loader;
#[cfg(feature = "plan")]
pub(crate) use marks::mark_at;
pub(crate) use navigate::{Navigator, Reached};
pub(crate) use program::Program;
pub use raw::{Interpolation, RawConfig};
pub(crate) use session::Session;
