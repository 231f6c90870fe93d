//! Making a document for the inputs or outputs of a resource.

use crate::document::{Document, Node, Tree};
use crate::error::Result;
use crate::source::SourceMap;

/// The document of the node that `build` makes.
pub(super) fn built(build: impl FnOnce(&mut Tree) -> Result<Node>) -> Result<Document> {
    let mut tree = Tree::default();
    let root = build(&mut tree)?;
    Ok(Document::new(tree, root, SourceMap::default()))
}
