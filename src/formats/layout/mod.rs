//! Writing a result as the text of its first file, with only what has changed replaced.

// Each file imports only those above it.
mod editor;

mod pairing;

mod brackets;

mod inline;

mod dotenv;
#[cfg(feature = "toml")]
mod toml;
#[cfg(feature = "yaml")]
mod yaml;
#[cfg(feature = "yaml")]
mod yaml_members;

mod original;

#[cfg(all(feature = "infer", feature = "terraform"))]
pub(crate) use editor::Editor;
pub(crate) use original::Original;
