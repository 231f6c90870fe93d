//! Parsing and numbering the computed parts of a tree.
//!
//! A large tree is far bigger than the processor's caches, so this one walk also notes all that
//! later steps would otherwise walk the tree to learn.

use std::ops::Range;

use foldhash::HashMap;

use super::omit::may_omit;
use super::roots::{Roots, reads_key};

use crate::code::Code;
use crate::document::{CodeId, Document, Kind, Members, NodeId, Tree};
use crate::error::Error;
use crate::format::Format;
use crate::formats::json;
use crate::limits::Limits;
use crate::source::{SourceMap, Span};
use crate::syntax::Delimiters;

use crate::value::{Mark, Path, Value};

/// The number of a part that interpolation computes, in the order of the document.
pub(crate) type SlotId = u32;

pub(crate) struct Slot {
    pub node: NodeId,
    pub work: Work,
    pub context: SlotContext,
    /// Whether it may read the document, and so has inputs to compute first.
    pub reads_document: bool,
    pub may_omit: bool,
}

pub(crate) enum Work {
    Code(Code),
    /// Code with this syntax error.
    Broken(Error),
    /// A written value that marks are still to change.
    Written,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct SlotContext {
    pub depth: u16,
    pub is_key: bool,
    pub is_secret: bool,
    /// In a layer below, or inside another slot, so that the output does not show it directly.
    pub is_covered: bool,
    /// In a layer that nothing reads, whose code is only checked.
    is_dropped: bool,
}

/// What a node reads of the layers below it.
#[derive(Clone)]
pub(crate) enum Beneath {
    /// This node: under a template that refers to its own key, or a lone marker under a map. The
    /// `slots` see it in place of the upper one.
    Layer { node: NodeId, slots: Range<SlotId> },
    /// What lies under the map `parent` has at this `key`.
    Inherited { parent: NodeId, key: NodeId },
}

/// What a tree holds.
#[derive(Clone, Copy, Default)]
pub(crate) struct TreeSummary {
    pub bytes_from_no_file: u64,
    pub has_computed_keys: bool,
    pub has_maps_over_markers: bool,
    /// An infinity, a tag, or an unknown that the host put straight into the tree.
    pub has_literals_beyond_json: bool,
    pub has_secrets: bool,
    pub has_syntax_errors: bool,
    pub may_omit: bool,
}

/// The side tables of a program.
#[derive(Default)]
pub(crate) struct Tables {
    pub slots: Vec<Slot>,
    /// For each piece of code; past the last slot for code that nothing reads.
    pub slot_of_code: Vec<SlotId>,
    pub slot_of_written: HashMap<NodeId, SlotId>,
    /// For a node with marks, the key that the first step of their patterns is for.
    pub computed_key_of: HashMap<NodeId, NodeId>,
    pub beneath: HashMap<NodeId, Beneath>,
    /// The maps that several layers add to, and that have computed keys.
    pub contested: Vec<NodeId>,
    /// The containers with a member that may be omitted.
    pub with_omits: foldhash::HashSet<NodeId>,
    /// For a slot that reads its surroundings, the containers around it, outermost first.
    pub ancestors: HashMap<SlotId, Box<[NodeId]>>,
    pub summary: TreeSummary,
}

impl Slot {
    pub fn code(&self) -> Option<&Code> {
        if let Work::Code(code) = &self.work { Some(code) } else { None }
    }
}

pub(super) fn number(
    document: &Document,
    roots: &Roots,
    limits: &Limits,
    parsed: HashMap<NodeId, Code>,
) -> Tables {
    let (tree, root) = (document.tree(), document.root);

    let count = tree.codes().len();
    let tables = Tables {
        slots: Vec::with_capacity(count),
        slot_of_code: vec![SlotId::MAX; count],
        ..Tables::default()
    };
    let mut walk = Walk {
        tree,
        sources: document.sources(),
        containers: Vec::new(),
        roots,
        limits,
        parsed,
        path: Path::default(),
        tables,
    };
    walk.layers(root, SlotContext::default(), None);
    walk.tables
}

struct Walk<'a> {
    tree: &'a Tree,
    sources: &'a SourceMap,
    roots: &'a Roots,
    limits: &'a Limits,
    /// Code that needs no parsing.
    parsed: HashMap<NodeId, Code>,
    /// Kept only for a tree with notes.
    path: Path,
    /// Those that the walk is in.
    containers: Vec<NodeId>,
    tables: Tables,
}

impl Walk<'_> {
    fn next_slot(&self) -> SlotId {
        self.tables.slots.len() as SlotId
    }

    /// The node `top`, and those below it. The lowest may read what is `inherited`.
    #[inline(never)]
    fn layers(&mut self, top: NodeId, mut context: SlotContext, inherited: Option<Beneath>) {
        let mut readers = Vec::new();
        for id in self.tree.layers(top) {
            let (below, own_slot) = (self.tree.notes(id).below, self.next_slot());
            let inherits = matches!(self.tree[id].kind, Kind::Mapping(_))
                && !context.is_dropped
                && below.map_or(inherited.is_some(), |below| {
                    self.tree.code_at(below).is_some_and(|it| it.may_give_map(self.limits))
                });
            // The template of a `<<` stands inside its map.
            let is_merged_in = self.tree.is_merged_in(id);
            self.containers.extend(is_merged_in.then_some(top));
            self.node(id, context, inherits);
            self.containers.pop_if(|_| is_merged_in);
            self.tables.summary.has_maps_over_markers |= inherits;
            let reads_below = inherits
                || (below.is_some() || inherited.is_some()) && self.reads_own_key(id, own_slot);
            match (below, &inherited) {
                (Some(below), _) if reads_below => {
                    readers.push((id, below, if inherits { self.next_slot() } else { own_slot }))
                }
                (None, Some(inherited)) if reads_below => {
                    _ = self.tables.beneath.insert(id, inherited.clone())
                }
                // A later line of a dotenv file may read the entry that a yet later one replaces.
                (Some(below), _) if self.is_in_dotenv(below) => {}
                // The layers are merged again with its value.
                (Some(below), _) if self.tree.is_merged_in(id) && self.tree.is_merged_in(below) => {
                }
                _ => context.is_dropped = true,
            }
            context.is_covered = true;
        }
        for (id, node, first) in readers {
            self.tables.beneath.insert(id, Beneath::Layer { node, slots: first..self.next_slot() });
        }
    }

    fn is_in_dotenv(&self, id: NodeId) -> bool {
        self.sources.format_at(self.tree[id].span) == Some(Format::Env)
    }

    fn reads_own_key(&self, id: NodeId, slot: SlotId) -> bool {
        let slot = self.tables.slots.get(slot as usize).filter(|slot| slot.node == id);
        let mut does = false;
        if let Some(code) = slot.and_then(Slot::code) {
            code.for_each_reference(|reference| does |= reads_key(reference, &self.path));
        }
        does
    }

    #[inline]
    fn node(&mut self, id: NodeId, context: SlotContext, inherits: bool) {
        let node = &self.tree[id];
        // Most nodes are plain strings of a file, with nothing to note.
        let is_plain =
            matches!(node.kind, Kind::Value(Value::String(_))) && node.span != Span::default();
        if !is_plain || self.tree.has_notes() {
            self.other_node(id, context, inherits);
        }
    }

    fn other_node(&mut self, id: NodeId, mut context: SlotContext, inherits: bool) {
        let (node, notes) = (&self.tree[id], self.tree.notes(id));
        context.is_secret |= node.is_secret();
        self.tables.summary.has_secrets |=
            context.is_secret || notes.marks.iter().any(|(mark, _)| *mark == Mark::Sensitive);
        if let Kind::Code { id: code, .. } = node.kind {
            return self.code(id, code, context);
        }
        if !context.is_dropped && (node.members().is_set || !notes.marks.is_empty()) {
            self.tables.slot_of_written.insert(id, self.next_slot());
            self.tables.slots.push(Slot {
                node: id,
                work: Work::Written,
                context,
                reads_document: true,
                may_omit: false,
            });
            context.is_covered = true;
        }
        self.tables.summary.has_literals_beyond_json |= node.members().is_tagged;
        let deeper = SlotContext { depth: context.depth.saturating_add(1), ..context };
        self.containers.push(id);
        match &node.kind {
            Kind::Sequence(items) => self.items(*items, deeper),
            Kind::Mapping(members) => {
                self.tables
                    .contested
                    .extend((!context.is_dropped && !notes.unmerged.is_empty()).then_some(id));
                self.entries(id, *members, deeper, inherits);
            }
            Kind::Value(literal) if !context.is_dropped => {
                let summary = &mut self.tables.summary;
                if node.span == Span::default() {
                    summary.bytes_from_no_file += literal.extent().bytes;
                }
                summary.has_literals_beyond_json |= !json::can_hold(literal);
            }
            Kind::UnknownKey(_) => self.tables.summary.has_literals_beyond_json = true,
            _ => {}
        }
        self.containers.pop();
    }

    fn items(&mut self, items: Members, context: SlotContext) {
        if !self.tree.has_notes() {
            return items.ids().for_each(|item| self.node(item, context, false));
        }
        for (index, item) in items.ids().enumerate() {
            self.path.push(index);
            self.layers(item, context, None);
            self.path.pop();
        }
    }

    fn entries(&mut self, parent: NodeId, members: Members, context: SlotContext, inherits: bool) {
        for (key, value) in members.entries() {
            self.node(key, SlotContext { is_key: true, ..context }, false);
            if !self.tree.has_notes() {
                self.node(value, context, false);
                continue;
            }
            if self.tree[key].is_code() {
                self.tables
                    .computed_key_of
                    .extend(self.tree.layers(value).map(|layer| (layer, key)));
            }
            self.path.push(self.tree.key(key));
            self.layers(value, context, inherits.then_some(Beneath::Inherited { parent, key }));
            self.path.pop();
        }
    }

    #[inline(never)]
    fn code(&mut self, node: NodeId, id: CodeId, context: SlotContext) {
        let (template, mut reads_document) = (&self.tree[id], false);
        let work = match self.parsed.remove(&node).map_or_else(|| template.compile(self.limits), Ok)
        {
            Ok(_) if context.is_dropped => return,
            Ok(mut code) => {
                reads_document = self.roots.are_read_by(&code);
                code.shrink();
                Work::Code(code)
            }
            Err(error) => Work::Broken(error),
        };
        let may_omit = matches!(&work, Work::Code(code) if may_omit(code)) && !context.is_key;
        if may_omit {
            self.tables.summary.may_omit = true;
            self.tables.with_omits.extend(self.containers.last());
        }
        let mut reads_around =
            template.delimiters != Some(Delimiters::Both) && self.is_in_dotenv(node);
        if let (true, Work::Code(code)) = (reads_document, &work) {
            code.for_each_reference(|reference| reads_around |= reference.levels_up() > 0);
        }
        if reads_around {
            self.tables.ancestors.insert(self.next_slot(), self.containers.as_slice().into());
        }
        let Tables { slots, slot_of_code, summary, .. } = &mut self.tables;
        if self.tree[node].span == Span::default() {
            summary.bytes_from_no_file += template.text().len() as u64;
        }
        summary.has_computed_keys |= context.is_key;
        summary.has_syntax_errors |= matches!(work, Work::Broken(_));
        slot_of_code[id.index()] = slots.len() as SlotId;
        slots.push(Slot { node, work, context, reads_document, may_omit });
    }
}
