//! Terraform's state, as it is stored (version 4) and as `terraform show -json` prints it.
//!
//! Such files hold secrets, so an error from here gives a position but never quotes the data.

mod address;
mod mask;
mod part;
mod shown;
mod stored;

pub(crate) use part::Part;

use crate::document::{Document, Node, Tree};
use crate::error::Result;
use crate::source::SourceMap;
use address::{Address, InstanceKey};
use mask::Mask;

/// The current object of one instance of a resource or data source.
pub(crate) struct Instance {
    pub address: Address,
    /// A map, with its sensitive parts marked.
    pub attributes: Document,
    /// The blocks that it depends on, in the form of [`Address::block`].
    #[cfg(feature = "infer")]
    pub dependencies: Vec<crate::value::Text>,
    /// Where it is written.
    #[cfg(feature = "infer")]
    pub span: crate::source::Span,
}

/// Whether `document` is meant as Terraform's state, of whatever version.
pub(crate) fn is_terraform(document: &Document) -> bool {
    let root = Part::root(document);
    shown::is_meant(root) || stored::is_meant(root)
}

/// The instances in a state, in the order of the file. Deposed objects are left out.
pub(crate) fn instances(document: &Document) -> Result<Vec<Instance>> {
    let root = Part::root(document);
    if !is_terraform(document) {
        Err(root
            .error("expected Terraform state (version 4) or the output of `terraform show -json`"))
    } else if shown::is_meant(root) {
        shown::instances(root)
    } else {
        stored::instances(root)
    }
}

impl Instance {
    /// `object` is the map that describes the instance.
    #[cfg_attr(not(feature = "infer"), expect(unused_variables))]
    fn new(object: Part<'_>, address: Address, attributes: Document) -> Result<Self> {
        Ok(Self {
            address,
            attributes,
            #[cfg(feature = "infer")]
            dependencies: address::dependencies_of(object)?,
            #[cfg(feature = "infer")]
            span: object.view.span,
        })
    }
}

/// The attributes of an instance with their marks. `decode` finds the value in each.
fn marked_attributes<'a>(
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
