//! Texts, and places in them.

mod alignment;
mod disk;
mod location;
mod map;
mod span;
mod text;

pub(crate) use disk::Disk;
#[cfg(feature = "lsp")]
pub(crate) use disk::Unsaved;
#[cfg(feature = "terraform")]
pub(crate) use disk::identity;
pub use location::Location;
pub(crate) use map::SourceMap;
pub use span::Span;
pub(crate) use text::{Source, SourceKind};
