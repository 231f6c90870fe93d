//! How a YAML file is written, as far as its tree does not tell: aliases, `<<`, styles and anchors.

use granit_parser::Event;

use super::tags::merges_tagged;
use crate::document::{Kind, Node, Tree};
use crate::source::Span;
use crate::value::{Text, Value};

/// The nodes of a file in the order of its text, keys too.
#[derive(Default)]
pub(crate) struct Outline {
    pub parts: Vec<Part>,
    /// For each document that is not empty, its `---` or else its start, and its first part.
    pub documents: Vec<(Span, usize)>,
}

pub(crate) struct Part {
    pub form: Form,
    /// That of a scalar or an alias as written.
    pub span: Span,
    /// That of its node, which for an alias is the anchor's.
    pub node_span: Span,
    /// The parser's number for its anchor, or 0.
    pub anchor: u32,
    /// The position of the first part that is not inside it.
    pub next: u32,
    /// Whether any tag is written on it, even a standard one.
    pub has_tag: bool,
    /// The data of a scalar, a key, or what is written after a `<<`; for any other collection, a
    /// null with its tag. `None` for code and for a `<<`.
    pub value: Option<Value>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Form {
    Scalar,
    /// A `|` or `>` scalar, whose span ends where the parser went on.
    Block,
    Omitted,
    /// With the number of its anchor.
    Alias(u32),
    Sequence {
        is_flow: bool,
    },
    Mapping {
        is_flow: bool,
    },
}

impl Outline {
    /// Adds the part that `event` starts, if any.
    #[inline(never)]
    pub(super) fn begin(&mut self, event: &Event<'_>, span: Span, text: &str) {
        let is_flow = || matches!(span.of(text), "[" | "{");
        let (form, anchor, has_tag) = match event {
            Event::DocumentStart { explicit, .. } => {
                let marker = Span {
                    start: if *explicit { span.end - 3 } else { span.start },
                    end: if *explicit { span.end } else { span.start },
                };
                return self.documents.push((marker, self.parts.len()));
            }
            Event::Scalar { style, anchor_id, tag, .. } => {
                let form = if style.is_omitted() {
                    Form::Omitted
                } else if style.is_literal() || style.is_folded() {
                    Form::Block
                } else {
                    Form::Scalar
                };
                (form, *anchor_id, tag.is_some())
            }
            Event::Alias { anchor_id, .. } => (Form::Alias(*anchor_id as u32), 0, false),
            Event::SequenceStart { anchor_id, tag, .. } => {
                (Form::Sequence { is_flow: is_flow() }, *anchor_id, tag.is_some())
            }
            Event::MappingStart { anchor_id, tag, .. } => {
                (Form::Mapping { is_flow: is_flow() }, *anchor_id, tag.is_some())
            }
            _ => return,
        };
        let next = self.parts.len() as u32 + 1;
        self.parts.push(Part {
            form,
            span,
            node_span: span,
            anchor: anchor as u32,
            next,
            has_tag,
            value: None,
        });
    }

    /// Completes the part at `position`, or else the last.
    #[inline(never)]
    pub(super) fn end(
        &mut self,
        position: Option<usize>,
        node: &Node,
        tree: &Tree,
        is_merged: bool,
    ) {
        let next = self.parts.len();
        let position = position.unwrap_or(next - 1);
        if is_merged
            && merges_tagged(tree, node)
            && let Some(key) = self.parts.get_mut(position - 1)
        {
            // It is a key like any other.
            key.value = Some("<<".into());
        }
        if let Some(part) = self.parts.get_mut(position) {
            part.next = next as u32;
            part.note(node, tree, is_merged);
        }
    }

    pub(super) fn drop_document(&mut self) {
        self.documents.pop();
        self.parts.pop();
    }
}

impl Part {
    pub fn kept_tag(&self) -> Option<&Text> {
        self.value.as_ref()?.tag()
    }

    /// Notes the node that it has become. All of it is needed only if it `is_merged`.
    pub(super) fn note(&mut self, node: &Node, tree: &Tree, is_merged: bool) {
        self.node_span = node.span;
        self.value = match &node.kind {
            Kind::Value(value) => Some(value.clone()),
            Kind::Code { .. } => None,
            _ if is_merged && !matches!(self.form, Form::Alias(_)) => Some(data(node, tree)),
            _ => Some(Value::NULL.tagged(tree.tag(node))),
        };
    }
}

fn data(node: &Node, tree: &Tree) -> Value {
    let value = match &node.kind {
        Kind::Value(value) => return value.clone(),
        Kind::Sequence(items) => Value::tuple(items.ids().map(|item| data(&tree[item], tree))),
        Kind::Mapping(members) => Value::object(
            members.entries().map(|(key, value)| (tree.key(key), data(&tree[value], tree))),
        ),
        _ => tree.key_text(node).into(),
    };
    value.tagged(tree.tag(node))
}
