//! Merging the nodes of layers.

use std::collections::HashMap;

use super::marks::Marker;
use crate::document::{Directive, Kind, Loose, Members, Node, NodeId, Notes, Template, Tree};
use crate::error::{Error, Result};
use crate::limits::Limits;
use crate::source::{SourceMap, Span};
use crate::value::{Mark, Path, Text, Value};

/// Where a key with no value replaces a map.
pub(super) type Blanks = Vec<(Path, Span)>;

/// The tag that the merge of `maps` keeps.
pub(super) fn last_tag(tree: &Tree, maps: &[NodeId]) -> Option<Text> {
    maps.iter().rev().find_map(|map| tree.tag(&tree[*map])).cloned()
}

/// A node to lie under a map, so that the map inherits nothing.
pub(super) fn barrier(tree: &mut Tree) -> NodeId {
    tree.push(Node::scalar(Value::NULL, Span::default()))
}

/// Merges nodes of one tree. It leaves them as they are, and adds new ones.
pub(super) struct Merger<'t> {
    pub tree: &'t mut Tree,
    pub path: Path,
    blanks: Blanks,
    pub mistakes: Option<Error>,
}

impl<'t> Merger<'t> {
    pub fn new(tree: &'t mut Tree) -> Self {
        Self { tree, path: Path::default(), blanks: Blanks::new(), mistakes: None }
    }

    /// Fails with the directives that did not fit what lay below.
    pub fn finish(self, sources: &SourceMap) -> Result<Blanks> {
        let Some(mistakes) = self.mistakes else { return Ok(self.blanks) };
        Err(mistakes.edit(|it| it.location = it.span.take().and_then(|span| sources.locate(span))))
    }

    /// The node that `layers`, lowest first, come to, or `None` if it is removed. It remembers what
    /// it overrode. `inherits` tells that a marker under its parent may give it a value too.
    pub fn stack(&mut self, layers: &[NodeId], mut inherits: bool) -> Option<Loose> {
        if let [only] = layers
            && self.tree.notes(*only).directive.is_none()
        {
            return Some(self.tree.loose(*only));
        }
        let mut all = Vec::new();
        let mut is_removed = false;
        for layer in layers {
            let before = all.len();
            self.lay(*layer, &mut all, inherits);
            if all.len() > before {
                is_removed = self.tree.notes(*layer).directive == Some(Directive::Reset);
            }
        }
        if is_removed && !inherits {
            return None;
        }
        let joins = |id: NodeId| (id, self.is_map(id) || self.tree.is_merged_in(id));
        let all = Vec::from_iter(all.into_iter().map(joins));
        let mut top: Option<Loose> = None;
        let mut below = None;
        for run in all.chunk_by(|a, b| a.1 && b.1) {
            let next = match run {
                [(only, false)] => self.tree.loose(*only),
                run => {
                    inherits = below.map_or(inherits, |below| self.may_give_map(below));
                    self.run(&Vec::from_iter(run.iter().map(|(id, _)| *id)), inherits, &mut top)
                }
            };
            self.put_over(next, &mut top);
            below = run.last().map(|(id, _)| *id);
        }
        top
    }

    /// Adds what `layer` comes to, by its directive, to `all` that lies below it.
    fn lay(&mut self, layer: NodeId, all: &mut Vec<NodeId>, inherits: bool) {
        let (below, span) = (all.last().copied(), self.tree[layer].span);
        let is_list = matches!(self.tree[layer].kind, Kind::Sequence(_));
        let mut own = Vec::from_iter(self.tree.layers(layer));
        match self.tree.notes(layer).directive.clone() {
            Some(Directive::Reset) => {
                let tombstone = self.tree.code(Template::omitting(), span);
                own = vec![self.tree.push(tombstone)];
            }
            Some(Directive::Within)
                if !below.map_or(inherits, |it| self.is_map(it) || self.may_give_map(it)) =>
            {
                return;
            }
            Some(Directive::Override) if !is_list && !self.tree[layer].is_code() => {
                own.push(barrier(self.tree))
            }
            Some(directive) if is_list || directive == Directive::Append => {
                own = Vec::from_iter(self.list(layer, &directive, below, inherits))
            }
            // What keeps a `<<` out of a key of its own map does not keep a lower layer out.
            _ => {
                _ = own.pop_if(|lowest| {
                    below.is_some() && self.tree.notes(*lowest).directive == Some(Directive::OwnKey)
                })
            }
        }
        all.extend(own.into_iter().rev());
    }

    /// The map that adjacent maps come to. The template of each `<<` among them goes on `top` first.
    fn run(&mut self, run: &[NodeId], inherits: bool, top: &mut Option<Loose>) -> Loose {
        let (markers, maps): (Vec<NodeId>, Vec<NodeId>) =
            run.iter().partition(|id| self.tree.is_merged_in(**id));
        markers.iter().for_each(|marker| self.put_over(self.tree.loose(*marker), top));
        let mut merged = match *maps {
            [only] if self.tree.notes(only).directive.is_none() => self.tree.loose(only),
            _ => self.maps(&maps, inherits || !markers.is_empty()),
        };
        // Which entries such a template overrides shows only once it is computed.
        let overrides = run.iter().skip(usize::from(!inherits)).any(|id| markers.contains(id));
        let is_noted = |map: &NodeId| {
            self.tree.notes(*map).unmerged.iter().any(|id| self.tree.is_merged_in(*id))
        };
        if overrides && !maps.iter().any(is_noted) {
            merged.notes.unmerged = run.to_vec();
        }
        merged
    }

    fn put_over(&mut self, mut next: Loose, top: &mut Option<Loose>) {
        let is_blank = matches!(&next.node.kind, Kind::Value(it) if it.spelling().is_some_and(|it| it.text.is_empty()));
        if is_blank && top.as_ref().is_some_and(|top| matches!(top.node.kind, Kind::Mapping(_))) {
            self.blanks.push((self.path.clone(), next.node.span));
        }
        next.notes.below = top.take().map(|top| self.tree.push(top));
        next.notes.directive = None;
        *top = Some(next);
    }

    pub fn may_give_map(&self, id: NodeId) -> bool {
        self.tree.code_at(id).is_some_and(|code| code.may_give_map(&Limits::DEFAULT))
    }

    pub fn is_null(&self, id: NodeId) -> bool {
        matches!(&self.tree[id].kind, Kind::Value(value) if value.is_null())
    }

    /// The map that `maps`, lowest first, come to.
    pub fn maps(&mut self, maps: &[NodeId], inherits: bool) -> Loose {
        let is_secret = maps.iter().any(|map| self.tree[*map].is_secret());
        let mut members = Vec::new();
        for (key, values) in self.entries_by_key(maps) {
            self.path.push(self.tree.step_of(key, is_secret));
            members.extend(
                self.stack(&values, inherits)
                    .map(|value| [self.tree.loose(key), value])
                    .into_iter()
                    .flatten(),
            );
            self.path.pop();
        }
        let members = self.tree.members_with_notes(members);
        let mut notes = Notes::default();
        for mark in maps.iter().flat_map(|map| &self.tree.notes(*map).marks) {
            notes.marks.extend((!notes.marks.contains(mark)).then(|| mark.clone()));
        }
        // Which entries such a key overrides shows only once it is computed.
        if self.tree.has_computed_key(members)
            || maps.iter().any(|map| !self.tree.notes(*map).unmerged.is_empty())
        {
            for map in maps {
                match &*self.tree.notes(*map).unmerged {
                    [] => notes.unmerged.push(*map),
                    layers => notes.unmerged.extend(layers),
                }
            }
        }
        let span = maps.first().map(|map| self.tree[*map].span).unwrap_or_default();
        let is_all_secret = maps.iter().all(|map| self.tree[*map].is_secret());
        let tag = last_tag(self.tree, maps);
        let node = self.tree.tagged(Node::new(Kind::Mapping(members), span), tag.as_ref());
        Loose { node: node.secret_if(is_all_secret), notes }
    }

    pub fn is_map(&self, id: NodeId) -> bool {
        match &self.tree[id].kind {
            Kind::Mapping(_) => true,
            Kind::Value(value) => value.exposed().as_mapping().is_some(),
            _ => false,
        }
    }

    /// The last spelling of each key with all its values, in the order that the keys first come.
    /// A mark on a whole map moves to each of its values.
    pub fn entries_by_key(&mut self, maps: &[NodeId]) -> Vec<(NodeId, Vec<NodeId>)> {
        let mut entries: Vec<(NodeId, Vec<NodeId>)> = Vec::new();
        let mut positions: HashMap<Text, usize> = HashMap::new();
        for map in maps {
            let members = self.members_of(*map);
            for (key, value) in members.entries() {
                if members.is_secret {
                    Marker::new(self.tree).mark_at(value, &[], Mark::Sensitive);
                }
                let position = *positions.entry(self.tree.key(key)).or_insert(entries.len());
                match entries.get_mut(position) {
                    Some(entry) => {
                        entry.0 = key;
                        entry.1.push(value);
                    }
                    None => entries.push((key, vec![value])),
                }
            }
        }
        entries
    }

    pub fn members_of(&mut self, map: NodeId) -> Members {
        let node = self.tree[map].clone();
        let opened = if let Kind::Value(value) = &node.kind {
            self.tree.open(value, node.span, None)
        } else {
            None
        };
        opened.unwrap_or(node).members()
    }
}
