//! What an editor shows of a config.

use super::navigate::Reached;
use super::omit::is_omitted;
use super::session::Session;
use super::slots::SlotId;
use crate::code::ast::Expr;
use crate::code::{Code, Reference, anchored, levels_up};
use crate::document::{Kind, NodeId};
use crate::editor::{Answer, Cursor, Focus, Link};
use crate::error::Result;
use crate::eval::Locals;
use crate::source::{Location, Span};
use crate::value::{Mark, Path, PathStep, Text, Value};

/// A value in any layer.
struct Entry {
    path: Path,
    key: Option<NodeId>,
    /// The layer that wins.
    top: NodeId,
    node: NodeId,
    is_secret: bool,
}

impl Session<'_> {
    /// All the values, each before those inside it.
    fn entries(&self) -> Vec<Entry> {
        let (tree, mut entries) = (self.program.tree(), Vec::new());
        let mut pending = vec![(Path::default(), None, self.program.document.root, false)];
        while let Some((path, key, top, is_secret)) =
            pending.pop().filter(|_| self.budget.spend_steps(1).is_ok())
        {
            for node in tree.layers(top) {
                let is_marked =
                    tree.notes(node).marks.iter().any(|(mark, _)| *mark == Mark::Sensitive);
                let is_secret =
                    is_secret || is_marked || tree[top].is_secret() || tree[node].is_secret();
                match tree[node].kind {
                    Kind::Sequence(items) => pending.extend(
                        items
                            .ids()
                            .enumerate()
                            .map(|(at, item)| (path.join(at), None, item, is_secret)),
                    ),
                    Kind::Mapping(members) => {
                        for (key, value) in members.entries() {
                            pending.extend(
                                tree[key].is_code().then(|| (path.clone(), None, key, is_secret)),
                            );
                            pending.push((path.join(tree.key(key)), Some(key), value, is_secret));
                        }
                    }
                    _ => {}
                }
                entries.push(Entry { path: path.clone(), key, top, node, is_secret });
            }
        }
        entries
    }

    fn locate(&self, id: NodeId) -> Option<Location> {
        self.program.document.sources().locate(self.program.tree()[id].span)
    }

    fn locate_in(&self, id: NodeId, inner: Span) -> Option<Location> {
        let tree = self.program.tree();
        self.program.document.sources().locate_in_string(
            tree[id].span,
            tree.code_at(id)?.text(),
            inner,
        )
    }

    fn is_leaf(&self, id: NodeId) -> bool {
        self.program.tree()[id].members().count() == 0
    }

    /// Where one layer gives its value: at the key, unless that was kept from another layer.
    fn declaration(&self, entry: &Entry) -> Option<Location> {
        let value = self.locate(entry.node)?;
        let key = entry
            .key
            .and_then(|key| self.locate(key))
            .filter(|key| key.file() == value.file() && key.span().start <= value.span().start);
        Some(key.unwrap_or(value))
    }

    /// The entry whose value or key the cursor is on, and the place of that.
    fn entry_at<'e>(
        &self,
        entries: &'e [Entry],
        cursor: Cursor<'_>,
    ) -> Option<(&'e Entry, Location)> {
        let at = |id: NodeId| self.locate(id).filter(|it| cursor.is_in(it));
        let on_value = entries
            .iter()
            .filter(|it| self.is_leaf(it.node))
            .find_map(|it| Some((it, at(it.node)?)));
        on_value.or_else(|| entries.iter().find_map(|it| Some((it, at(it.key?)?)))).or_else(|| {
            // Merged maps keep the keys of one layer, so another's is found by the value after it.
            let later = entries
                .iter()
                .filter(|it| self.is_leaf(it.node))
                .filter_map(|it| Some((it, self.locate(it.node)?)));
            let (next, place) = later
                .filter(|(_, it)| it.file() == cursor.file && it.span().start > cursor.offset)
                .min_by_key(|(_, it)| it.span().start)?;
            let word = place.word_at(cursor.offset);
            let length =
                next.path.iter().rposition(|step| step.key().as_deref() == Some(word.text()))? + 1;
            Some((entries.iter().find(|it| *it.path == next.path[..length])?, word))
        })
    }

    /// What stands at `cursor`. With an expression to evaluate `instead`, its outcomes there.
    pub fn answer_at(&self, cursor: Cursor<'_>, instead: Option<&Expr>) -> Option<Answer> {
        let entries = self.entries();
        let (entry, place) = self.entry_at(&entries, cursor)?;
        let slot = self
            .program
            .slot_of(entry.node)
            .filter(|_| self.locate(entry.node).is_some_and(|it| cursor.is_in(&it)));
        let code = slot.and_then(|slot| self.program.slots()[slot as usize].code());
        let focus = code.map(|code| {
            Focus::whole(code.ast(), Vec::new()).narrowed(|span| {
                self.locate_in(entry.node, span).is_some_and(|it| cursor.is_in(&it))
            })
        });
        let (Some(slot), Some(focus)) = (slot, focus) else {
            return instead.is_none().then(|| self.with_value_of(entry, Answer::at(place)));
        };
        let mut answer = focus.answer(self.locate_in(entry.node, focus.expr.span)?);
        if focus.is_whole && instead.is_none() && entry.node == entry.top {
            return Some(self.with_value_of(entry, answer));
        }
        let evaluate = |code: &Code, locals: Locals<'_>| self.evaluate_in(slot, code, locals);
        focus.add_cases(
            instead.unwrap_or(focus.expr),
            &Path::default(),
            None,
            &evaluate,
            &mut answer,
        );
        let is_derived = || {
            self.compute(entry.node)
                .map_or(code.is_some_and(Code::may_mark), |whole| whole.contains_sensitive())
        };
        if instead.is_none() && (entry.is_secret || !focus.is_plain_reference() && is_derived()) {
            answer.hide(0, 0);
        }
        Some(answer)
    }

    fn evaluate_in(&self, slot: SlotId, code: &Code, locals: Locals<'_>) -> Result<Value> {
        let (reader, node) = (self.reader(Some(slot)), self.program.slots()[slot as usize].node);
        let place = |error| self.program.place(slot as usize, error, self.scope.has_sensitive());
        self.drive(|| {
            self.evaluator(code, Some(node))
                .in_document(&reader)
                .with_locals(locals)
                .run()
                .map_err(place)
        })
    }

    fn with_value_of(&self, entry: &Entry, mut answer: Answer) -> Answer {
        let tree = self.program.tree();
        // Code in a layer that is replaced has no slot to run in.
        let is_replaced = !matches!(self.navigator.follow_written(&entry.path, None), Some(Reached::Node { node, .. }) if node == entry.top)
            && self.program.slot_of(entry.top).is_none();
        let value = (!is_replaced)
            .then(|| self.compute(entry.top))
            .filter(|it| !it.as_ref().is_ok_and(is_omitted));
        let is_hidden = entry.is_secret
            || !value
                .as_ref()
                .is_some_and(|it| it.as_ref().is_ok_and(|it| !it.contains_sensitive()));
        let written = |id: NodeId| match &tree[id].kind {
            Kind::Value(value) if !is_hidden && !tree[id].is_secret() => Some(value.clone()),
            _ => None,
        };
        answer.layers =
            tree.layers(entry.top).filter_map(|id| Some((self.locate(id)?, written(id)))).collect();
        answer.cases.extend(value.map(|value| (Path::default(), value)));
        if entry.is_secret {
            answer.hide(0, 0);
        }
        answer
    }

    /// The value of each template of `file` that the result shows.
    pub fn computed_in(&self, file: &str) -> Vec<Answer> {
        let entries = self
            .entries()
            .into_iter()
            .filter(|it| it.node == it.top && self.program.tree()[it.node].is_code());
        let answer = |entry: Entry| {
            let place = self
                .locate(entry.node)
                .filter(|it| it.file() == file && self.program.slot_of(entry.node).is_some())?;
            Some(self.with_value_of(&entry, Answer::at(place)))
        };
        entries.filter_map(answer).collect()
    }

    /// The keys that are written in the map at `path`, as the code at `cursor` sees it.
    pub fn names_under(&self, path: &[PathStep], cursor: Cursor<'_>) -> Vec<Text> {
        let entries = self.entries();
        let key = self.entry_at(&entries, cursor).map_or(&[][..], |(entry, _)| &entry.path);
        let levels = path.first().and_then(PathStep::key).map_or(0, |name| levels_up(&name));
        let path = anchored(path.iter().cloned().collect(), levels, key);
        match self.navigator.follow_written(&path, None) {
            Some(Reached::Node { node, used, is_secret: false }) if used == path.len() => {
                self.navigator.names(node).to_vec()
            }
            _ => Vec::new(),
        }
    }

    /// `outside` finds the declarations of what the config itself lacks.
    pub fn links(&self, outside: &dyn Fn(Reference<'_>, Location) -> Option<Link>) -> Vec<Link> {
        let (entries, tree, mut links) = (self.entries(), self.program.tree(), Vec::new());
        let mut declared: foldhash::HashMap<NodeId, Vec<Location>> = Default::default();
        entries.iter().for_each(|entry| {
            declared.entry(entry.top).or_default().extend(self.declaration(entry))
        });
        for entry in &entries {
            let to = || declared.get(&entry.top).cloned().unwrap_or_default();
            links.extend(self.declaration(entry).filter(|_| entry.key.is_some()).map(|at| Link {
                at,
                to: to(),
                through: Vec::new(),
                is_declaration: true,
            }));
            let Some(Ok(code)) =
                tree.code_at(entry.node).map(|it| it.compile(&self.program.limits))
            else {
                continue;
            };
            code.for_each_reference(|reference| {
                let Some(at) = self.locate_in(entry.node, reference.dotted_span()) else { return };
                let path = reference.anchored(reference.literal_path(), &entry.path);
                let reached = |length| match self.navigator.follow_written(&path[..length], None)? {
                    Reached::Node { node, used, .. } if used == length => {
                        let mut places = declared.get(&node)?.clone();
                        // A key that reads itself gets the value of an earlier layer.
                        if places.len() > 1 && node == entry.top {
                            places.retain(|it| it.file() != at.file());
                        }
                        Some(places)
                    }
                    _ => None,
                };
                let mut steps = Vec::from_iter((1..=path.len()).filter_map(reached));
                links.extend(outside(reference, at.clone()).or_else(|| {
                    Some(Link {
                        at,
                        to: steps.pop()?,
                        through: steps.concat(),
                        is_declaration: false,
                    })
                }));
            });
        }
        links
    }

    /// The places of all the layers of the key at `cursor`.
    pub fn declarations_at(&self, cursor: Cursor<'_>) -> Vec<Location> {
        let entries = self.entries();
        let top = self
            .entry_at(&entries, cursor)
            .filter(|(it, _)| {
                !self.locate(it.node).is_some_and(|at| self.is_leaf(it.node) && cursor.is_in(&at))
            })
            .map(|(it, _)| it.top);
        entries
            .iter()
            .filter(|it| Some(it.top) == top)
            .filter_map(|it| self.declaration(it))
            .collect()
    }
}
