//! Documents, and the formats that they are read from and written in.

mod decode;
mod document;
mod format;
pub(crate) mod json;
mod node;
mod positions;
mod reader;
mod view;

pub use document::Document;
pub use format::Format;
pub(crate) use node::{Entry, Kind, Marked, Node, SlotId, Spelled, Template, first_repeat};
pub(crate) use positions::Sources;
pub use reader::Reader;
pub(crate) use view::{Shape, View};
