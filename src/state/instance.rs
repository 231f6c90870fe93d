//! What both forms of the state are read into.

use super::address::Address;
use super::mask::Mask;
use super::part::Part;
use crate::document::{Document, Node, Tree};
use crate::error::Result;
use crate::source::SourceMap;

/// The current object of one instance of a resource or data source.
pub(crate) struct Instance {
    pub address: Address,
    /// A map, with its sensitive parts marked.
    pub attributes: Document,
    /// The attributes whose type the file records.
    #[cfg(feature = "terraform")]
    pub types: Vec<(crate::value::Text, crate::value::Type)>,
    #[cfg(feature = "terraform")]
    pub is_tainted: bool,
    /// The blocks that it depends on, in the form of [`Address::block`].
    #[cfg(feature = "infer")]
    pub dependencies: Vec<crate::value::Text>,
    /// Where it is written.
    #[cfg(feature = "infer")]
    pub span: crate::source::Span,
}

impl Instance {
    /// `object` is the map that describes the instance.
    pub(super) fn new(object: Part<'_>, address: Address, attributes: Document) -> Result<Self> {
        Ok(Self {
            address,
            attributes,
            #[cfg(feature = "terraform")]
            types: Vec::new(),
            #[cfg(feature = "terraform")]
            is_tainted: object.get("status").and_then(Part::scalar) == Some(&"tainted".into())
                || object.get("tainted").and_then(Part::scalar) == Some(&true.into()),
            #[cfg(feature = "infer")]
            dependencies: super::address::dependencies_of(object)?,
            #[cfg(feature = "infer")]
            span: object.view.span,
        })
    }
}

/// The attributes of an instance with their marks. `decode` finds the value in each.
pub(super) fn marked_attributes<'a>(
    attributes: Option<Part<'a>>,
    mask: &Mask,
    decode: impl Fn(Part<'a>) -> Part<'a>,
) -> Document {
    let mut tree = Tree::default();
    let root = attributes.map_or_else(Node::blank, |attributes| {
        mask.applied_to_members(&mut tree, attributes.view, |view| {
            decode(attributes.with_view(view)).view
        })
    });
    Document::new(tree, root, SourceMap::default())
}
