//! Laying trees over each other.

use std::collections::HashMap;

use super::marks::Marker;
use crate::document::{Document, Kind, Loose, Members, Node, NodeId, Notes, Tree};
use crate::error::{Error, Result};
use crate::source::{SourceMap, Span};
use crate::value::{Mark, Path, Text};

/// Where a key with no value replaces a map.
pub(super) type Blanks = Vec<(Path, Span)>;

/// Maps merge at every depth, and all else is replaced. A layer that is blank or null adds nothing.
pub(super) fn merge_deeply(mut layers: Vec<Document>) -> Result<(Document, Blanks)> {
    let is_alone = layers.len() == 1;
    if let Some(only) = layers.pop_if(|_| is_alone) {
        return Ok((only, Blanks::new()));
    }
    let is_blank: Vec<bool> = layers.iter().map(Document::is_blank).collect();
    let (mut tree, roots, sources) = side_by_side(layers)?;
    let roots =
        roots.into_iter().zip(is_blank).filter_map(|(root, is_blank)| (!is_blank).then_some(root));
    let (nulls, others): (Vec<_>, Vec<_>) =
        roots.partition(|root| matches!(&tree[*root].kind, Kind::Value(it) if it.is_null()));
    let mut merger = Merger::new(&mut tree);
    let root = merger.stack(if others.is_empty() { &nulls } else { &others });
    let blanks = merger.blanks;
    Ok((Document::new(tree, root, sources), blanks))
}

/// Each top-level key of `upper` replaces that of `lower` whole.
pub(super) fn merge_top_level(lower: Document, upper: Document) -> Result<Document> {
    let (mut tree, roots, sources) = side_by_side(vec![lower, upper])?;
    let mut merger = Merger::new(&mut tree);
    if !roots.iter().all(|root| merger.is_map(*root)) {
        return Err(Error::invalid("only two maps can be merged"));
    }
    let entries = merger.entries_by_key(&roots);
    let tops = entries.iter().filter_map(|(key, values)| Some([*key, *values.last()?]));
    let members: Vec<Loose> = tops.flatten().map(|id| tree.loose(id)).collect();
    let span = roots.first().map(|root| tree[*root].span).unwrap_or_default();
    let root = Node::new(Kind::Mapping(tree.members_with_notes(members)), span);
    let root = tree.tagged(root, last_tag(&tree, &roots).as_ref());
    Ok(Document::new(tree, root, sources))
}

/// The tag that the merge of `maps` keeps.
fn last_tag(tree: &Tree, maps: &[NodeId]) -> Option<Text> {
    maps.iter().rev().find_map(|map| tree.tag(&tree[*map])).cloned()
}

/// One tree that holds all the `documents`, and the root of each.
fn side_by_side(documents: Vec<Document>) -> Result<(Tree, Vec<NodeId>, SourceMap)> {
    let (mut all, mut roots, mut all_sources) = (Tree::default(), Vec::new(), SourceMap::default());
    for (tree, root, sources) in documents.into_iter().map(Document::into_parts) {
        roots.push(all.append(tree, root, all_sources.append(&sources)?));
    }
    Ok((all, roots, all_sources))
}

/// Merges nodes of one tree. It leaves them as they are, and adds new ones.
pub(super) struct Merger<'t> {
    tree: &'t mut Tree,
    path: Path,
    blanks: Blanks,
}

impl<'t> Merger<'t> {
    pub fn new(tree: &'t mut Tree) -> Self {
        Self { tree, path: Path::default(), blanks: Blanks::new() }
    }

    /// The node that `layers`, lowest first, come to. It remembers what it overrode.
    fn stack(&mut self, layers: &[NodeId]) -> Loose {
        if let [only] = layers {
            return self.tree.loose(*only);
        }
        let all = layers.iter().rev().flat_map(|top| self.tree.layers(*top));
        let mut all: Vec<(NodeId, bool)> = all.map(|id| (id, self.is_map(id))).collect();
        all.reverse();
        let mut top: Option<Loose> = None;
        for run in all.chunk_by(|a, b| a.1 && b.1) {
            let mut next = match run {
                [(only, _)] => self.tree.loose(*only),
                maps => self.maps(&Vec::from_iter(maps.iter().map(|(id, _)| *id))),
            };
            let is_blank = matches!(&next.node.kind, Kind::Value(it) if it.spelling().is_some_and(|it| it.text.is_empty()));
            if is_blank && top.as_ref().is_some_and(|top| matches!(top.node.kind, Kind::Mapping(_)))
            {
                self.blanks.push((self.path.clone(), next.node.span));
            }
            next.notes.below = top.map(|top| self.tree.push(top));
            top = Some(next);
        }
        top.unwrap_or_else(|| Node::blank().into())
    }

    /// The map that `maps`, lowest first, come to.
    pub fn maps(&mut self, maps: &[NodeId]) -> Loose {
        let is_secret = maps.iter().any(|map| self.tree[*map].is_secret());
        let mut members = Vec::new();
        for (key, values) in self.entries_by_key(maps) {
            self.path.push(self.tree.step_of(key, is_secret));
            members.extend([self.tree.loose(key), self.stack(&values)]);
            self.path.pop();
        }
        let members = self.tree.members_with_notes(members);
        let mut notes = Notes::default();
        for mark in maps.iter().flat_map(|map| &self.tree.notes(*map).marks) {
            notes.marks.extend((!notes.marks.contains(mark)).then(|| mark.clone()));
        }
        // Which entries such a key overrides shows only once it is computed.
        if self.tree.has_computed_key(members) {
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
    fn entries_by_key(&mut self, maps: &[NodeId]) -> Vec<(NodeId, Vec<NodeId>)> {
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

    fn members_of(&mut self, map: NodeId) -> Members {
        let node = self.tree[map].clone();
        let opened = if let Kind::Value(value) = &node.kind {
            self.tree.open(value, node.span, None)
        } else {
            None
        };
        opened.unwrap_or(node).members()
    }
}
