//! Texts, and places in them.

mod alignment;
mod location;
mod map;
mod span;
mod text;

pub use location::Location;
pub(crate) use map::SourceMap;
pub use span::Span;
pub(crate) use text::{Source, SourceKind};
