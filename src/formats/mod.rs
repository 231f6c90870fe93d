//! Documents, and the formats that they are read from and written in.

mod alignment;
pub(crate) mod decode;
mod deserialize;
mod document;
mod format;
#[cfg(feature = "hcl")]
pub(crate) mod hcl;
mod hint;
pub(crate) mod json;
mod node;
#[cfg(any(feature = "yaml", feature = "toml"))]
mod number;
mod positions;
mod reader;
#[cfg(any(feature = "infer", feature = "terraform"))]
pub(crate) mod state;
mod template_text;
mod text;
#[cfg(feature = "toml")]
mod toml;
mod view;
#[cfg(feature = "yaml")]
pub(crate) mod yaml;

pub use document::Document;
pub use format::Format;
pub(crate) use node::{Entry, Kind, Marked, Node, SlotId, Spelled, Template, first_repeat};
pub(crate) use positions::Sources;
pub use reader::Reader;
pub(crate) use template_text::TemplateText;
pub(crate) use view::{Key, Shape, View};
