//! What the host lets expressions see of the world, apart from the scope's values.

#[cfg(feature = "time")]
mod clock;
#[cfg(feature = "files")]
mod folders;

mod world;

#[cfg(feature = "time")]
pub(super) use clock::Clock;
pub(crate) use world::{Environment, Host};

#[cfg(feature = "files")]
mod regular_file;
#[cfg(feature = "files")]
pub(crate) use regular_file::{file_size, open_regular};
