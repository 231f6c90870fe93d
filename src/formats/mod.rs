//! The readers and writers of each file format.

pub(crate) mod decode;
pub(crate) mod dotenv;
#[cfg(feature = "hcl")]
pub(crate) mod hcl;
pub(crate) mod hint;
pub(crate) mod json;
#[cfg(any(feature = "yaml", feature = "toml"))]
mod number;
mod reader;
mod scalar;
pub(crate) mod text;
#[cfg(feature = "toml")]
pub(crate) mod toml;
#[cfg(feature = "yaml")]
pub(crate) mod yaml;

mod write;
pub(crate) mod written;

pub(crate) mod layout;

pub use reader::Reader;
