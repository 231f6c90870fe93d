//! Numbering the computed parts of a tree.
//!
//! A large tree is far bigger than the processor's caches, so this one walk also parses each
//! template and notes all that later steps would otherwise walk the tree to learn.

use std::sync::Arc;

use super::parse::Parser;
use super::roots::Roots;
use crate::code::for_each_reference;
use crate::document::{Entry, Kind, Node, SlotId, Template};
use crate::error::Span;
use crate::formats::json;
use crate::value::{Mark, Value};

pub(crate) struct Slot {
    /// A `Template` or a `Marked`.
    pub node: Node,
    pub place: SlotContext,
    /// Whether it may read the document, and so has inputs to compute first.
    pub reads_document: bool,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct SlotContext {
    pub depth: u16,
    pub is_key: bool,
    pub is_secret: bool,
    /// The value of an entry whose key is the nearest key slot before it.
    pub is_under_computed_key: bool,
    /// In a layer below, or inside another slot, so that the output does not show it directly.
    pub is_covered: bool,
}

impl Slot {
    pub fn template(&self) -> Option<&Template> {
        if let Kind::Template(_, template) = &self.node.kind { Some(template) } else { None }
    }
}

/// What a tree holds.
#[derive(Clone, Copy, Default)]
pub(crate) struct TreeSummary {
    pub bytes_from_no_file: u64,
    pub has_computed_keys: bool,
    /// An infinity, or an unknown that the host put straight into the tree.
    pub has_literals_beyond_json: bool,
    pub has_secrets: bool,
    /// The strings that have them are left as they were.
    pub has_syntax_errors: bool,
}

/// The slots of `root`, in the order of the document.
pub(super) fn number(
    root: &mut Node,
    roots: &Roots,
    parser: Option<&Parser<'_>>,
) -> (Vec<Slot>, TreeSummary) {
    let mut walk = Walk { roots, parser, slots: Vec::new(), summary: TreeSummary::default() };
    walk.node(root, SlotContext::default());
    (walk.slots, walk.summary)
}

struct Walk<'a> {
    roots: &'a Roots,
    parser: Option<&'a Parser<'a>>,
    slots: Vec<Slot>,
    summary: TreeSummary,
}

impl Walk<'_> {
    #[inline]
    fn node(&mut self, node: &mut Node, place: SlotContext) {
        match self.parser.and_then(|parser| Some((parser, parser.unparsed(node)?))) {
            Some((parser, text)) => {
                let parsed = parser.template(text, node.span);
                self.summary.has_syntax_errors |= parsed.is_err();
                parsed.into_iter().for_each(|template| node.kind = Kind::Template(0, template));
                self.leaf(node, place);
            }
            // Most nodes are plain strings of a file, with nothing to note.
            None if matches!(node.kind, Kind::Value(Value::String(_)))
                && node.span != Span::default() => {}
            None => self.other_node(node, place),
        }
    }

    fn other_node(&mut self, node: &mut Node, place: SlotContext) {
        let next = self.slots.len() as SlotId;
        let deeper = SlotContext {
            depth: place.depth.saturating_add(1),
            is_under_computed_key: false,
            ..place
        };
        match &mut node.kind {
            Kind::Value(_) | Kind::Spelled(_) | Kind::Template(..) => self.leaf(node, place),
            Kind::Sequence(items) => {
                Arc::make_mut(items).iter_mut().for_each(|item| self.node(item, deeper))
            }
            Kind::Mapping(entries) => {
                for Entry { key, value } in Arc::make_mut(entries) {
                    self.node(key, SlotContext { is_key: true, ..deeper });
                    let is_under_computed_key = matches!(key.kind, Kind::Template(..));
                    self.node(value, SlotContext { is_under_computed_key, ..deeper });
                }
            }
            Kind::Secret(inner) => {
                self.summary.has_secrets = true;
                self.node(Arc::make_mut(inner), SlotContext { is_secret: true, ..place });
            }
            Kind::Marked(slot, marked) => {
                *slot = next;
                self.summary.has_secrets |= marked.mark == Mark::Sensitive;
                // The slot comes before those inside it, but can share the node only after them.
                self.slots.push(Slot { node: Node::blank(), place, reads_document: true });
                let inner = &mut Arc::make_mut(marked).inner;
                self.node(inner, SlotContext { is_covered: true, ..place });
                if let Some(slot) = self.slots.get_mut(next as usize) {
                    slot.node = node.clone();
                }
            }
            Kind::Layered(slots, layers) => {
                let [top, below] = Arc::make_mut(layers);
                self.node(top, place);
                self.node(below, SlotContext { is_covered: true, ..place });
                *slots = next..self.slots.len() as SlotId;
            }
        }
    }

    #[inline(never)]
    fn leaf(&mut self, node: &mut Node, place: SlotContext) {
        let is_from_no_file = node.span == Span::default();
        let literal = match &mut node.kind {
            Kind::Value(value) => &*value,
            Kind::Spelled(spelled) => &spelled.value,
            Kind::Template(slot, template) => {
                *slot = self.slots.len() as SlotId;
                if is_from_no_file {
                    self.summary.bytes_from_no_file += template.text().len() as u64;
                }
                self.summary.has_computed_keys |= place.is_key;
                let mut reads_document = false;
                for_each_reference(&template.ast, &mut |reference| {
                    reads_document |= self.roots.may_answer(reference)
                });
                return self.slots.push(Slot { node: node.clone(), place, reads_document });
            }
            _ => return,
        };
        if is_from_no_file {
            self.summary.bytes_from_no_file += literal.extent().bytes;
        }
        self.summary.has_literals_beyond_json |= !json::can_hold(literal);
    }
}
