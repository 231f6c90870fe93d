//! What a file says: a tree of data with positions, in the order that it is written.

mod alignment;
#[expect(clippy::module_inception)]
mod document;
mod node;
mod positions;
mod template_text;
mod view;

use crate::format::Format;
use crate::formats::{Reader, hint, json, text};
pub use document::Document;
#[cfg(not(all(feature = "yaml", feature = "toml", feature = "hcl")))]
pub(crate) use document::unsupported;
pub(crate) use node::{Entry, Kind, Marked, Node, SlotId, Spelled, Template, first_repeat};
pub(crate) use positions::Sources;
pub(crate) use template_text::TemplateText;
pub(crate) use view::{Key, Shape, View};
