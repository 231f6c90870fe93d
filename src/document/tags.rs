//! The YAML tags that pass through, on the nodes of a tree.
//!
//! A scalar and the text of a template hold theirs in their value. A container only says that it
//! has one, which keeps nodes small, and the tree looks it up by the container's members.

use super::node::{Kind, Node, NodeId};
use super::tree::Tree;
use crate::value::{Text, Value};

impl Tree {
    /// The tag of a node, as YAML writes it: `!Ref`.
    #[inline]
    pub fn tag<'a>(&'a self, node: &'a Node) -> Option<&'a Text> {
        match &node.kind {
            Kind::Value(value) => value.tag(),
            Kind::Sequence(members) | Kind::Mapping(members) => self.tag_of_members(*members),
            Kind::Code { id, .. } => self[*id].written.tag(),
            Kind::UnknownKey(_) => None,
        }
    }

    /// Takes the tag off a node, which is then what the file would give without it.
    pub fn take_tag(&mut self, id: NodeId) -> Option<Text> {
        let tag = self.tag(&self[id])?.clone();
        let bare =
            |value: &Value| value.exposed().under_tag().clone().sensitive_if(value.is_sensitive());
        match &mut self[id].kind {
            Kind::Value(value) => *value = bare(value),
            Kind::Sequence(members) | Kind::Mapping(members) => members.is_tagged = false,
            &mut Kind::Code { id, .. } => {
                let code = &mut self.codes_mut()[id.index()];
                code.written = bare(&code.written);
            }
            Kind::UnknownKey(_) => {}
        }
        Some(tag)
    }
}
