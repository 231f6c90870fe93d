//! What a file says: a tree of data with positions, in the order that it is written.

mod node;
mod tree;

mod tags;
mod view;

mod copy;
mod public;

pub(crate) use node::{CodeId, Kind, Members, Node, NodeId, Tag, Template, UnknownKey};
pub use public::Document;
pub(crate) use tree::{Directive, Loose, Notes, Tree};
pub(crate) use view::{Fills, Key, Shape, View};
