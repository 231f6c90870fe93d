//! Terraform's state, as it is stored (version 4) and as `terraform show -json` prints it.
//!
//! Such files hold secrets, so an error from here gives a position but never quotes the data.

mod address;
mod mask;
mod part;
mod shown;
mod stored;

pub(crate) use part::{Part, copied, rebuilt};

use super::{Document, Kind, Node};
use crate::error::{Result, Span};
use crate::value::Text;
use address::{Address, InstanceKey};
use mask::Mask;

/// The current object of one instance of a resource or data source.
#[cfg_attr(not(feature = "infer"), allow(dead_code))]
pub(crate) struct Instance {
    pub address: Address,
    /// A map, with its sensitive parts marked.
    pub attributes: Document,
    /// The blocks that it depends on, in the form of [`Address::block`].
    pub dependencies: Vec<Text>,
    /// Where it is written.
    pub span: Span,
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
            .fault("expected Terraform state (version 4) or the output of `terraform show -json`"))
    } else if shown::is_meant(root) {
        shown::instances(root)
    } else {
        stored::instances(root)
    }
}

impl Instance {
    /// `object` is the map that describes the instance, and has its dependencies under that field.
    fn new(object: Part<'_>, address: Address, attributes: Node, field: &str) -> Result<Self> {
        let mut dependencies = Vec::new();
        object.for_each_in(field, |dependency| {
            address::block_in(dependency).map(|block| dependencies.push(block))
        })?;
        let attributes = Document::new(attributes, object.sources().clone());
        Ok(Self { address, attributes, dependencies, span: object.view.span })
    }
}

/// The attributes of an instance with their marks. `decode` finds the value in each.
fn marked_attributes<'a>(
    attributes: Option<Part<'a>>,
    mask: &Mask,
    decode: impl Fn(Part<'a>) -> Part<'a>,
) -> Node {
    let Some(attributes) = attributes else {
        return Node::new(Kind::Mapping([].into()), Span::default());
    };
    mask.applied_to_members(attributes.view, |view| decode(attributes.with_view(view)).view)
}
