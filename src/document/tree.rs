//! The nodes of a document, in one flat list.

use std::collections::HashMap;
use std::ops::{Index, IndexMut};
use std::sync::Arc;

use super::node::{CodeId, Kind, Members, Node, NodeId, Tag, Template};
use crate::error::{Error, Result};
use crate::format::Format;
use crate::source::{SourceMap, Span};
use crate::value::{Builder, Mark, Path, PathStep, Text, Value};

/// Nodes are only added, so a tree may hold some that its root no longer reaches.
#[derive(Clone, Default)]
pub(crate) struct Tree {
    nodes: Vec<Node>,
    codes: Vec<Template>,
    notes: foldhash::HashMap<NodeId, Notes>,
    /// The tags of containers, by the first and the count of their members.
    tags: foldhash::HashMap<(u32, u32), Text>,
    /// Whether one node stands in several places, as with YAML's aliases, or several
    /// documents share the tree.
    pub has_shared_nodes: bool,
    /// Whether all its templates are code already, so that its strings are plain text.
    pub is_scanned: bool,
}

/// What layers and options have added to a node. Few nodes have any.
#[derive(Clone, Default)]
pub(crate) struct Notes {
    /// To be put on the value once it is computed. Under a computed key, the first step of a
    /// pattern is for that key.
    pub marks: Vec<(Mark, Path)>,
    /// What it overrode.
    pub below: Option<NodeId>,
    /// For a merged map with computed keys or a computed `<<`, the layers that it was made of, lowest first.
    pub unmerged: Vec<NodeId>,
    /// For a node of a layer that is still to be merged.
    pub directive: Option<Directive>,
}

/// How a node merges with the layers below it, where that is not the usual way.
#[derive(Clone, PartialEq)]
pub(crate) enum Directive {
    /// It removes the key.
    Reset,
    /// It replaces a map too.
    Override,
    /// Its items follow those below.
    Append,
    /// Its items merge with those below that agree in these fields.
    MergeBy(Arc<[Text]>),
    /// Its only item lies over the one at this position.
    Item(usize),
    /// It only removes something, so it adds nothing where no map lies below.
    Within,
    /// It lies under a key of a map with a computed `<<`, to keep that out, and gives way to a layer.
    OwnKey,
    /// It merges as usual, but something inside it does not.
    Nested,
}

/// A node and its notes, before they have a place in the tree.
pub(crate) struct Loose {
    pub node: Node,
    pub notes: Notes,
}

impl From<Node> for Loose {
    fn from(node: Node) -> Self {
        Self { node, notes: Notes::default() }
    }
}

impl Tree {
    pub fn push(&mut self, loose: impl Into<Loose>) -> NodeId {
        let (Loose { node, notes }, id) = (loose.into(), NodeId(self.nodes.len() as u32));
        self.nodes.push(node);
        if !notes.marks.is_empty()
            || notes.below.is_some()
            || !notes.unmerged.is_empty()
            || notes.directive.is_some()
        {
            self.notes.insert(id, notes);
        }
        id
    }

    #[inline]
    pub fn members(&mut self, nodes: impl IntoIterator<Item = Node>) -> Members {
        let first = self.nodes.len();
        self.nodes.extend(nodes);
        self.members_from(first)
    }

    pub fn members_with_notes(&mut self, nodes: impl IntoIterator<Item = Loose>) -> Members {
        let first = self.nodes.len();
        nodes.into_iter().for_each(|loose| _ = self.push(loose));
        self.members_from(first)
    }

    fn members_from(&self, first: usize) -> Members {
        Members {
            first: first as u32,
            count: (self.nodes.len() - first) as u32,
            ..Members::default()
        }
    }

    pub fn sequence(&mut self, items: impl IntoIterator<Item = Node>, span: Span) -> Node {
        Node::new(Kind::Sequence(self.members(items)), span)
    }

    pub fn mapping(&mut self, entries: impl IntoIterator<Item = [Node; 2]>, span: Span) -> Node {
        Node::new(Kind::Mapping(self.members(entries.into_iter().flatten())), span)
    }

    pub fn code(&mut self, code: Template, span: Span) -> Node {
        self.codes.push(code);
        Node::new(Kind::Code { id: CodeId(self.codes.len() as u32 - 1), is_secret: false }, span)
    }

    /// A new `node` with `tag` on it, if there is one.
    #[inline]
    pub fn tagged(&mut self, mut node: Node, tag: Option<&Text>) -> Node {
        let Some(text) = tag else { return node };
        match &mut node.kind {
            Kind::Value(value) => *value = value.clone().tagged(tag),
            Kind::Sequence(members) | Kind::Mapping(members) => {
                if members.count == 0 {
                    // Nothing else tells two empty containers apart.
                    members.first = self.push(Node::blank()).0;
                }
                members.is_tagged = true;
                self.tags.insert((members.first, members.count), text.clone());
            }
            Kind::Code { id, .. } => {
                let code = &mut self.codes[id.index()];
                code.written = code.written.under_tag().clone().tagged(tag);
            }
            Kind::UnknownKey(_) => {}
        }
        node
    }

    #[inline]
    pub(super) fn tag_of_members(&self, members: Members) -> Option<&Text> {
        if members.is_tagged { self.tags.get(&(members.first, members.count)) } else { None }
    }

    pub fn codes(&self) -> &[Template] {
        &self.codes
    }

    pub fn codes_mut(&mut self) -> &mut [Template] {
        &mut self.codes
    }

    pub fn code_at(&self, id: NodeId) -> Option<&Template> {
        if let Kind::Code { id, .. } = self[id].kind { Some(&self[id]) } else { None }
    }

    pub fn ids(&self) -> impl Iterator<Item = NodeId> + use<> {
        (0..self.nodes.len() as u32).map(NodeId)
    }

    #[inline]
    pub(super) fn slice(&self, members: Members) -> &[Node] {
        &self.nodes[members.first as usize..][..members.count()]
    }

    #[inline]
    pub fn has_notes(&self) -> bool {
        !self.notes.is_empty()
    }

    #[inline]
    pub fn notes(&self, id: NodeId) -> &Notes {
        static NONE: Notes =
            Notes { marks: Vec::new(), below: None, unmerged: Vec::new(), directive: None };
        self.notes.get(&id).unwrap_or(&NONE)
    }

    pub fn clear_notes(&mut self) {
        self.notes.clear();
    }

    pub fn notes_mut(&mut self, id: NodeId) -> &mut Notes {
        self.notes.entry(id).or_default()
    }

    /// The data of a node, with its text in place of each template and without spellings.
    pub fn as_written(&self, id: NodeId) -> Value {
        match &self[id].kind {
            Kind::Value(value) => value.exposed().without_spellings(),
            Kind::Sequence(items) => Value::tuple(items.ids().map(|item| self.as_written(item))),
            Kind::Mapping(members) => Value::object(
                members.entries().map(|(key, value)| (self.key(key), self.as_written(value))),
            ),
            Kind::Code { .. } | Kind::UnknownKey(_) => self.key(id).into(),
        }
    }

    /// Whether the node is the template after a `<<`.
    pub fn is_merged_in(&self, id: NodeId) -> bool {
        self.code_at(id).is_some_and(|code| code.tag == Some(Tag::Merge))
    }

    /// The node `id`, and then each that lies below it.
    pub fn layers(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(id), |id| self.notes(*id).below)
    }

    /// A copy of the node, to be put in another place. It shares the members.
    pub fn loose(&self, id: NodeId) -> Loose {
        Loose { node: self[id].clone(), notes: self.notes(id).clone() }
    }

    /// The text of a key. For code, or a key that is unknown, that is its source.
    #[inline]
    pub fn key_text<'a>(&'a self, key: &'a Node) -> &'a str {
        match &key.kind {
            Kind::Value(value) => value.exposed().as_str().unwrap_or_default(),
            Kind::Code { id, .. } => self[*id].text(),
            Kind::UnknownKey(unknown) => &unknown.text,
            Kind::Sequence(_) | Kind::Mapping(_) => "",
        }
    }

    /// [`Tree::key_text`], without a copy where the text can be shared.
    #[inline]
    pub fn key(&self, key: NodeId) -> Text {
        match &self[key].kind {
            Kind::Value(Value::String(text)) => text.clone(),
            _ => self.key_text(&self[key]).into(),
        }
    }

    /// The step to the entry with this `key`, fit for a message. `is_secret` is said of the map.
    pub fn step_of(&self, key: NodeId, is_secret: bool) -> PathStep {
        if is_secret || self.spells_secret(key) {
            PathStep::Sensitive
        } else {
            self.key(key).into()
        }
    }

    /// Whether a key goes by code that calls `sensitive`.
    pub fn spells_secret(&self, key: NodeId) -> bool {
        match &self[key].kind {
            Kind::Code { id, .. } => self[*id].as_text().calls_sensitive(),
            Kind::UnknownKey(unknown) => unknown.is_secret,
            _ => false,
        }
    }

    pub fn has_computed_key(&self, members: Members) -> bool {
        members.entries().any(|(key, _)| self[key].is_code())
    }

    /// The first two keys of a mapping that are the same, in their order.
    pub fn first_repeat(&self, members: Members) -> Option<(&Node, &Node)> {
        const PAIRWISE_MAX: usize = 16;
        let keys = || self.slice(members).iter().step_by(2);
        if members.count() <= 2 * PAIRWISE_MAX {
            // A bit for each key's length and last byte rules out most comparisons.
            let mut bits = 0u64;
            return keys().enumerate().find_map(|(index, key)| {
                let text = self.key_text(key);
                let bit =
                    1 << ((text.len() * 5 + usize::from(text.bytes().last().unwrap_or(0))) % 64);
                let is_suspect = bits & bit != 0;
                bits |= bit;
                let earlier =
                    is_suspect.then(|| keys().take(index).find(|it| self.key_text(it) == text));
                Some((earlier??, key))
            });
        }
        let mut seen = HashMap::with_capacity(members.count() / 2);
        keys().find_map(|key| Some((seen.insert(self.key_text(key), key)?, key)))
    }

    /// Fails if a mapping has the same key twice.
    #[inline]
    pub fn check_keys(&self, members: Members, sources: &SourceMap) -> Result<()> {
        self.first_repeat(members).map_or(Ok(()), |(first, second)| {
            Err(Error::duplicate_key(sources, self.key_text(first), first.span, second.span))
        })
    }

    /// A container value as one level of nodes, each with `span`; `None` for any other value.
    /// The keys are in the order that they take in `format`.
    pub fn open(&mut self, value: &Value, span: Span, format: Option<Format>) -> Option<Node> {
        let member = |value: &Value| Node::scalar(value.clone(), span);
        let node = match value.exposed().under_tag() {
            Value::Sequence(items) => self.sequence(items.iter().map(member), span),
            Value::Mapping(entries) => {
                let entries = entries.iter_in(format);
                self.mapping(
                    entries.map(|(key, it)| [Node::scalar(key.clone(), span), member(it)]),
                    span,
                )
            }
            _ => return None,
        };
        Some(self.tagged(node, value.tag()).secret_if(value.is_sensitive()))
    }

    /// Takes in `other`, whose sources now start at `offset`, and gives the new number of its `root`.
    pub fn append(&mut self, mut other: Tree, root: NodeId, offset: u32) -> NodeId {
        let (first_node, first_code) = (self.nodes.len() as u32, self.codes.len() as u32);
        for Node { kind, span } in &mut other.nodes {
            if *span != Span::default() {
                *span = Span { start: span.start + offset, end: span.end + offset };
            }
            match kind {
                Kind::Sequence(members) | Kind::Mapping(members) => members.first += first_node,
                Kind::Code { id, .. } => id.0 += first_code,
                Kind::Value(_) | Kind::UnknownKey(_) => {}
            }
        }
        for (id, mut notes) in other.notes {
            notes.below.iter_mut().chain(&mut notes.unmerged).for_each(|id| id.0 += first_node);
            self.notes.insert(NodeId(id.0 + first_node), notes);
        }
        let tags = other.tags.into_iter();
        self.tags.extend(tags.map(|((first, count), tag)| ((first + first_node, count), tag)));
        self.nodes.append(&mut other.nodes);
        self.codes.append(&mut other.codes);
        NodeId(root.0 + first_node)
    }

    /// A copy of `node`, which is one of `from`, in which each place has a node of its own.
    pub fn unshared(&mut self, from: &Tree, node: &Node) -> Node {
        let copies = from.slice(node.members()).iter().map(|member| self.unshared(from, member));
        let copies: Vec<Node> = copies.collect();
        let copy = match node.kind {
            Kind::Sequence(_) => self.sequence(copies, node.span),
            Kind::Mapping(_) => Node::new(Kind::Mapping(self.members(copies)), node.span),
            Kind::Code { id, .. } => self.code(from[id].clone(), node.span),
            _ => node.clone(),
        };
        self.tagged(copy, from.tag_of_members(node.members())).secret_if(node.is_secret())
    }
}

impl Builder for Tree {
    type Node = Node;

    /// A value becomes nodes all the way down, so that its strings can be templates.
    fn value(&mut self, value: Value) -> Node {
        let Some(mut node) = self.open(&value, Span::default(), None) else {
            return Node::scalar(value, Span::default());
        };
        for id in node.members().ids() {
            if let Kind::Value(member) = self[id].kind.clone() {
                self[id] = self.value(member);
            }
        }
        if let Kind::Sequence(members) = &mut node.kind {
            members.is_set = value.exposed().as_sequence().is_some_and(|items| items.is_set());
        }
        node
    }

    fn items(&mut self, items: Vec<Node>) -> Node {
        self.sequence(items, Span::default())
    }

    fn entries(&mut self, entries: Vec<(Text, Node)>) -> Node {
        let entries = entries.into_iter().map(|(key, it)| [Node::scalar(key, Span::default()), it]);
        self.mapping(entries, Span::default())
    }
}

impl Index<NodeId> for Tree {
    type Output = Node;

    #[inline]
    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.index()]
    }
}

impl IndexMut<NodeId> for Tree {
    #[inline]
    fn index_mut(&mut self, id: NodeId) -> &mut Node {
        &mut self.nodes[id.index()]
    }
}

impl Index<CodeId> for Tree {
    type Output = Template;

    #[inline]
    fn index(&self, id: CodeId) -> &Template {
        &self.codes[id.index()]
    }
}
