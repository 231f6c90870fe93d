//! Following a path through the written part of a tree.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use super::roots::SELF;
use crate::document::{Entry, Kind, Node, SlotId};
use crate::error::Result;
use crate::syntax::ast::names_in;
use crate::value::{PathStep, Text};

/// Up to this many entries, a map is searched without an index.
const UNINDEXED_MAX: usize = 8;

pub(crate) struct Navigator<'a> {
    root: &'a Node,
    /// By the address of the entries.
    indexes: RefCell<foldhash::HashMap<usize, Rc<Index<'a>>>>,
}

struct Index<'a> {
    written: HashMap<&'a str, &'a Node>,
    computed: Vec<(SlotId, &'a Node)>,
    names: Arc<[Text]>,
}

pub(crate) enum Reached<'a> {
    /// The node at the first `used` steps. It is a container only if all were used.
    Node { node: &'a Node, used: usize, is_secret: bool },
    /// The container at the first `matched` steps lacks the next.
    Missing { container: &'a Node, matched: usize, is_secret: bool },
}

/// Tells whether the computed key in a slot is the one wanted.
pub(crate) type KeyTest<'t> = &'t dyn Fn(SlotId, &str) -> Result<bool>;

impl<'a> Navigator<'a> {
    pub fn new(root: &'a Node) -> Self {
        Self { root, indexes: RefCell::default() }
    }

    /// The scalar or template that a run of names leads to through written maps and keys alone.
    /// That is most references, and needs no path.
    pub fn leaf_at(&self, run: &str) -> Option<&'a Node> {
        let mut node = self.root;
        for (name, _) in names_in(run, 0) {
            let Kind::Mapping(entries) = &node.kind else { return None };
            node = self.written(entries, name)?;
        }
        matches!(node.kind, Kind::Value(_) | Kind::Spelled(_) | Kind::Template(..)).then_some(node)
    }

    /// Follows `path` as the template in the slot `from` sees it, past written keys only.
    pub fn follow_written(&self, path: &[PathStep], from: Option<SlotId>) -> Option<Reached<'a>> {
        self.follow(path, from, &|_, _| Ok(false)).ok()
    }

    pub fn follow(
        &self,
        path: &[PathStep],
        from: Option<SlotId>,
        is_key: KeyTest<'_>,
    ) -> Result<Reached<'a>> {
        let (mut node, mut is_secret) = (self.root, false);
        let has_own_self = || matches!(&self.root.kind, Kind::Mapping(entries) if self.written(entries, SELF).is_some());
        let mut used = usize::from(
            matches!(path.first(), Some(PathStep::Key(root)) if root == SELF) && !has_own_self(),
        );
        loop {
            let member = match (&node.kind, path.get(used)) {
                (Kind::Secret(inner), _) => {
                    (node, is_secret) = (inner, true);
                    continue;
                }
                (Kind::Layered(slots, layers), _) => {
                    node = if from.is_some_and(|from| slots.contains(&from)) {
                        &layers[1]
                    } else {
                        &layers[0]
                    };
                    continue;
                }
                (Kind::Mapping(entries), Some(step)) => {
                    self.entry(entries, &step.key().unwrap_or_default(), is_key)?
                }
                (Kind::Sequence(items), Some(step)) => {
                    step.index().and_then(|index| items.get(index))
                }
                // A document that is one scalar or template has no names.
                (Kind::Value(_) | Kind::Spelled(_) | Kind::Template(..), Some(_)) if used == 0 => {
                    None
                }
                _ => return Ok(Reached::Node { node, used, is_secret }),
            };
            let Some(member) = member else {
                return Ok(Reached::Missing { container: node, matched: used, is_secret });
            };
            (node, used) = (member, used + 1);
        }
    }

    /// The written keys of a container.
    pub fn names(&self, container: &'a Node) -> Arc<[Text]> {
        if let Kind::Mapping(entries) = &container.kind {
            self.index(entries).names.clone()
        } else {
            Arc::default()
        }
    }

    #[inline]
    fn written(&self, entries: &'a [Entry], key: &str) -> Option<&'a Node> {
        if entries.len() > UNINDEXED_MAX {
            return self.index(entries).written.get(key).copied();
        }
        let is_it = |entry: &&Entry| entry.key.key_text() == key && slot_of_key(entry).is_none();
        entries.iter().find(is_it).map(|entry| &entry.value)
    }

    fn entry(
        &self,
        entries: &'a [Entry],
        key: &str,
        is_key: KeyTest<'_>,
    ) -> Result<Option<&'a Node>> {
        if let Some(value) = self.written(entries, key) {
            return Ok(Some(value));
        }
        let index = self.index(entries);
        for (slot, value) in &index.computed {
            if is_key(*slot, key)? {
                return Ok(Some(value));
            }
        }
        Ok(None)
    }

    fn index(&self, entries: &'a [Entry]) -> Rc<Index<'a>> {
        let build = || {
            let written = || entries.iter().filter(|entry| slot_of_key(entry).is_none());
            Rc::new(Index {
                written: written().map(|entry| (entry.key.key_text(), &entry.value)).collect(),
                computed: entries
                    .iter()
                    .filter_map(|entry| Some((slot_of_key(entry)?, &entry.value)))
                    .collect(),
                names: written().map(|entry| entry.key.key()).collect(),
            })
        };
        self.indexes.borrow_mut().entry(entries.as_ptr().addr()).or_insert_with(build).clone()
    }
}

fn slot_of_key(entry: &Entry) -> Option<SlotId> {
    if let Kind::Template(slot, _) = entry.key.kind { Some(slot) } else { None }
}
