//! Following a path through the written part of a tree.

use std::sync::Arc;

use smallvec::SmallVec;

use super::index::Index;
use super::program::Program;
use super::roots::SELF;
use super::slots::{Beneath, SlotId};
use crate::code::{Reference, levels_up};
use crate::document::{Kind, Members, NodeId};
use crate::error::Result;
use crate::value::{PathStep, Text};

/// Up to this many entries, a map is searched without an index.
const UNINDEXED_MAX: usize = 8;

/// A key spelt with more dots is found only in brackets.
const DOTTED_PARTS_MAX: usize = 16;

pub(crate) struct Navigator<'a> {
    program: &'a Program,
}

pub(crate) enum Reached {
    /// The node at the first `used` steps. It is a written container only if all were used.
    Node { node: NodeId, used: usize, is_secret: bool },
    /// The container at the first `matched` steps lacks the next.
    Missing { container: NodeId, matched: usize, is_secret: bool },
}

/// What a path may depend on, beside what is written.
pub(crate) enum Question<'q> {
    /// Whether the computed key in the slot is this one.
    Key(&'q str),
    /// Whether the slot is omitted.
    Omitted,
    /// Whether it is still unknown if the slot is omitted.
    Open,
}

pub(crate) type Ask<'t> = &'t dyn Fn(SlotId, Question<'_>) -> Result<bool>;

/// How far a path has led.
#[derive(Clone, Copy)]
struct Position {
    node: NodeId,
    used: usize,
    is_secret: bool,
}

impl<'a> Navigator<'a> {
    pub fn new(program: &'a Program) -> Self {
        Self { program }
    }

    /// The scalar or template that the first names of a reference lead to through written maps and keys alone.
    /// That is most references, and needs no path.
    pub fn leaf_at(&self, reference: Reference<'_>) -> Option<NodeId> {
        let tree = self.program.tree();
        let is_plain = |id| {
            !tree.has_notes()
                || self.program.beneath(id).is_none() && tree.notes(id).marks.is_empty()
        };
        let mut node = self.program.document.root;
        for name in reference.names() {
            match tree[node].kind {
                Kind::Mapping(members) if !members.is_secret && is_plain(node) => {
                    node = self.written(node, name)?
                }
                _ => return None,
            }
        }
        (matches!(tree[node].kind, Kind::Value(_) | Kind::Code { .. })
            && is_plain(node)
            && !self.program.may_omit(node))
        .then_some(node)
    }

    /// Follows `path` as the template in the slot `from` sees it, past written keys only.
    pub fn follow_written(&self, path: &[PathStep], from: Option<SlotId>) -> Option<Reached> {
        self.follow(path, from, &|_, _| Ok(false)).ok()
    }

    pub fn follow(&self, path: &[PathStep], from: Option<SlotId>, ask: Ask<'_>) -> Result<Reached> {
        let (tree, root) = (self.program.tree(), self.program.document.root);
        let start = match path.first() {
            Some(PathStep::Key(dots))
                if levels_up(dots) > 0 && from.is_some() && self.written(root, dots).is_none() =>
            {
                let around = from
                    .and_then(|from| self.program.tables.ancestors.get(&from))
                    .map_or(&[][..], |it| it);
                let around =
                    around.get(..(around.len() + 1).saturating_sub(dots.len())).unwrap_or_default();
                let Some(node) = around.last() else {
                    return Ok(Reached::Missing { container: root, matched: 0, is_secret: true });
                };
                Position {
                    node: *node,
                    used: 1,
                    is_secret: around.iter().any(|id| tree[*id].is_secret()),
                }
            }
            first => {
                let is_self = matches!(first, Some(PathStep::Key(name)) if name == SELF)
                    && self.written(root, SELF).is_none();
                Position { node: root, used: usize::from(is_self), is_secret: false }
            }
        };
        self.follow_from(start, path, from, ask)
    }

    fn follow_from(
        &self,
        start: Position,
        path: &[PathStep],
        from: Option<SlotId>,
        ask: Ask<'_>,
    ) -> Result<Reached> {
        let (tree, Position { mut node, mut used, mut is_secret }) = (self.program.tree(), start);
        let mut maps = SmallVec::<[Position; 8]>::new();
        let miss = loop {
            is_secret |= tree[node].is_secret();
            if let Some(below) = from.and_then(|from| self.seen_below(node, from, path.get(used))) {
                node = below;
                continue;
            }
            let member = match (&tree[node].kind, path.get(used)) {
                // A document that is one scalar or template has no names.
                (Kind::Value(_) | Kind::Code { .. }, Some(_)) if used == 0 => None,
                _ if self.program.slot_of(node).is_some() => {
                    return Ok(Reached::Node { node, used, is_secret });
                }
                (Kind::Mapping(_), Some(step)) => {
                    maps.push(Position { node, used, is_secret });
                    self.entry(node, &step.key().unwrap_or_default(), ask)?
                }
                (Kind::Sequence(items), Some(step)) => {
                    step.index().map_or(Ok(None), |index| self.item(node, *items, index, ask))?
                }
                (Kind::Value(value), Some(_))
                    if value.exposed().members().next().is_none() && value.is_wholly_known() =>
                {
                    break Reached::Node { node, used, is_secret };
                }
                _ => return Ok(Reached::Node { node, used, is_secret }),
            };
            let Some(member) = member else {
                break Reached::Missing { container: node, matched: used, is_secret };
            };
            (node, used) = (member, used + 1);
        };
        Ok(self.past_dotted_key(&maps, path, from, ask)?.unwrap_or(miss))
    }

    /// Where `path` leads if some of its steps are one key, spelt with dots, of one of the `maps` on its way.
    #[cold]
    fn past_dotted_key(
        &self,
        maps: &[Position],
        path: &[PathStep],
        from: Option<SlotId>,
        ask: Ask<'_>,
    ) -> Result<Option<Reached>> {
        for map in maps.iter().rev() {
            let mut parts =
                path.iter().skip(map.used).take(DOTTED_PARTS_MAX).map_while(PathStep::key);
            let mut key = parts.next().unwrap_or_default().to_string();
            for (part, used) in parts.zip(map.used + 2..) {
                key.extend([".", &part]);
                let Some(node) = self.written(map.node, &key) else { continue };
                let is_own = from.is_some() && self.program.slot_of(node) == from;
                if is_own && self.program.beneath(node).is_none()
                    || self.ask_if_may_omit(node, Question::Omitted, ask)?
                {
                    continue;
                }
                match self.follow_from(Position { node, used, ..*map }, path, from, ask)? {
                    Reached::Missing { .. } => {}
                    found => return Ok(Some(found)),
                }
            }
        }
        Ok(None)
    }

    fn ask_if_may_omit(&self, id: NodeId, question: Question<'_>, ask: Ask<'_>) -> Result<bool> {
        let slot = self.program.may_omit(id).then(|| self.program.slot_of(id)).flatten();
        slot.map_or(Ok(false), |slot| ask(slot, question))
    }

    /// The item that ends up at `index`, or an earlier one whose unknown decides which that is.
    fn item(
        &self,
        list: NodeId,
        items: Members,
        index: usize,
        ask: Ask<'_>,
    ) -> Result<Option<NodeId>> {
        if !self.program.tables.with_omits.contains(&list) {
            return Ok(items.get(index));
        }
        let mut kept = 0;
        for item in items.ids() {
            if self.ask_if_may_omit(item, Question::Omitted, ask)? {
                continue;
            } else if kept == index || self.ask_if_may_omit(item, Question::Open, ask)? {
                return Ok(Some(item));
            }
            kept += 1;
        }
        Ok(None)
    }

    /// The layer that the slot `from` sees in place of `node`, on its way to the step `next`.
    fn seen_below(&self, node: NodeId, from: SlotId, next: Option<&PathStep>) -> Option<NodeId> {
        let Beneath::Layer { node: below, slots } = self.program.beneath(node)? else {
            return None;
        };
        // A marker under a map can read the keys of that map, unless it has a layer of its own to read.
        let reads_map = || {
            self.program.beneath(*below).is_none()
                && next
                    .and_then(PathStep::key)
                    .is_some_and(|key| self.written(node, &key).is_some())
        };
        (slots.contains(&from) && !reads_map()).then_some(*below)
    }

    /// The written keys of a container.
    pub fn names(&self, container: NodeId) -> Arc<[Text]> {
        let (tree, entries) = (self.program.tree(), self.entries_of(container).entries());
        let written =
            entries.filter(|(key, _)| !tree[*key].is_code()).map(|(key, _)| tree.key(key));
        self.index(container).names.get_or_init(|| written.collect()).clone()
    }

    /// The computed keys of a container, and their values.
    pub fn computed_entries(&self, container: NodeId) -> Vec<NodeId> {
        self.index(container).computed.iter().flat_map(|(key, value)| [*key, *value]).collect()
    }

    pub fn has_computed_key(&self, container: NodeId) -> bool {
        !self.index(container).computed.is_empty()
    }

    fn entries_of(&self, node: NodeId) -> Members {
        if let Kind::Mapping(members) = self.program.tree()[node].kind {
            members
        } else {
            Members::default()
        }
    }

    #[inline]
    pub(super) fn written(&self, map: NodeId, name: &str) -> Option<NodeId> {
        let (tree, mut entries) = (self.program.tree(), self.entries_of(map).entries());
        if entries.len() > UNINDEXED_MAX {
            return self.index(map).written.get(name).copied();
        }
        entries
            .find(|(key, _)| tree.key_text(&tree[*key]) == name && !tree[*key].is_code())
            .map(|(_, value)| value)
    }

    fn entry(&self, map: NodeId, key: &str, ask: Ask<'_>) -> Result<Option<NodeId>> {
        let mut found = self.written(map, key);
        if found.is_none() {
            for (computed, value) in &self.index(map).computed {
                if let Some(slot) = self.program.slot_of(*computed)
                    && ask(slot, Question::Key(key))?
                {
                    found = Some(*value);
                    break;
                }
            }
        }
        let is_omitted =
            found.map_or(Ok(false), |value| self.ask_if_may_omit(value, Question::Omitted, ask))?;
        Ok(found.filter(|_| !is_omitted))
    }

    fn index(&self, map: NodeId) -> Arc<Index> {
        self.program.indexes.of(self.program.tree(), map, self.entries_of(map))
    }
}
