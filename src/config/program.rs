//! A tree with its code parsed and its computed parts numbered, so that they can be filled in.

use std::sync::{Arc, OnceLock};

use super::index::Indexes;
use super::one_shot::HeadStart;
use super::roots::Roots;
use super::slots::{Beneath, Slot, SlotId, Tables, Work, number};
use crate::eval::Spent;
use crate::format::Format;

use crate::document::{Document, Kind, NodeId, Tree};
use crate::error::{Advice, Error, ErrorKind, Help, Result};
use crate::formats::hint::help_for_cut_marker;
use crate::limits::{Limit, Limits};
use crate::value::{Extent, Mark, Path, PathStep};

pub(crate) struct Program {
    pub document: Document,
    pub tables: Tables,
    /// Taken out of the tables, since each result shares it.
    pub slot_of_code: Arc<[SlotId]>,
    /// The size of the files, and of the parts that came from none.
    pub input_bytes: u64,
    pub roots: Roots,
    /// Those that it was parsed within.
    pub limits: Limits,
    /// By the templates that were filled in before it was made.
    pub(super) spent: Spent,
    pub(super) indexes: Indexes,
    /// Only errors and reports need these, so they are worked out on demand.
    keys: OnceLock<Vec<Path>>,
    calls_sensitive: OnceLock<bool>,
}

impl Program {
    /// Parses the code of `document`. Code with a syntax error fails when it is run.
    pub fn new(document: Document, limits: Limits) -> Self {
        Self::after(HeadStart::default(), document, limits)
    }

    pub(super) fn after(
        HeadStart { parsed, spent }: HeadStart,
        mut document: Document,
        limits: Limits,
    ) -> Self {
        let roots = Roots::of(document.tree(), document.root);
        let mut tables = number(&document, &roots, &limits, parsed);
        document.sources_mut().holds_secrets |= tables.summary.has_secrets;
        Self {
            input_bytes: document.sources().end() + tables.summary.bytes_from_no_file,
            slot_of_code: std::mem::take(&mut tables.slot_of_code).into(),
            document,
            tables,
            roots,
            limits,
            spent,
            indexes: Indexes::default(),
            keys: OnceLock::new(),
            calls_sensitive: OnceLock::new(),
        }
    }

    /// Errors and reports hold the whole path of each template, which a deep tree multiplies.
    pub fn check_size(&self) -> Result<()> {
        let steps = self.slots().iter().map(|slot| usize::from(slot.context.depth)).sum();
        let allowed = self.limits.bytes_for(self.input_bytes).max(Limits::DEFAULT.bytes);
        if Extent::of_members(steps) > allowed {
            let error = Error::new(Limit::Bytes(allowed)).with_detail("the keys of the templates");
            return Err(error.located(self.document.location(&Path::default())).without_excerpts());
        }
        Ok(())
    }

    /// The slots whose code does not parse, in the order of the files.
    pub fn broken_slots(&self) -> Vec<usize> {
        let candidates = if self.tables.summary.has_syntax_errors { self.slots() } else { &[] };
        let broken =
            candidates.iter().enumerate().filter(|(_, slot)| matches!(slot.work, Work::Broken(_)));
        let mut broken: Vec<_> =
            broken.map(|(id, slot)| (self.tree()[slot.node].span.start, id)).collect();
        broken.sort_unstable();
        broken.into_iter().map(|(_, id)| id).collect()
    }

    /// Fails with all the syntax errors, even those in a layer that a later one replaces.
    pub fn check_syntax(&self) -> Result<()> {
        let error_of = |id: usize| match &self.slots().get(id)?.work {
            Work::Broken(error) => Some(self.place(id, error.clone(), false)),
            _ => None,
        };
        self.broken_slots().into_iter().filter_map(error_of).reduce(Error::and).map_or(Ok(()), Err)
    }

    #[inline]
    pub fn tree(&self) -> &Tree {
        self.document.tree()
    }

    #[inline]
    pub fn slots(&self) -> &[Slot] {
        &self.tables.slots
    }

    #[inline]
    pub fn slot_of(&self, id: NodeId) -> Option<SlotId> {
        match self.tree()[id].kind {
            Kind::Code { id, .. } => {
                self.slot_of_code.get(id.index()).copied().filter(|it| *it != SlotId::MAX)
            }
            _ => self.tables.slot_of_written.get(&id).copied(),
        }
    }

    #[inline]
    pub fn may_omit(&self, id: NodeId) -> bool {
        self.tables.summary.may_omit
            && self
                .slot_of(id)
                .and_then(|slot| self.slots().get(slot as usize))
                .is_some_and(|slot| slot.may_omit)
    }

    #[inline]
    pub fn beneath(&self, id: NodeId) -> Option<&Beneath> {
        self.tables.beneath.get(&id)
    }

    /// The path of each slot, with the keys inside a secret redacted.
    pub fn keys(&self) -> &[Path] {
        self.keys.get_or_init(|| {
            let mut keys = vec![Path::default(); self.slots().len()];
            self.collect_keys(self.document.root, &mut Path::default(), false, &mut keys);
            keys
        })
    }

    fn collect_keys(&self, top: NodeId, path: &mut Path, is_secret: bool, keys: &mut [Path]) {
        let tree = self.tree();
        for id in tree.layers(top) {
            if let Some(key) = self.slot_of(id).and_then(|slot| keys.get_mut(slot as usize)) {
                *key = if tree.is_merged_in(id) { path.join("<<") } else { path.clone() };
            }
            let (node, is_secret) = (&tree[id], is_secret || tree[id].is_secret());
            let mut inside = |step: PathStep, ids: &[NodeId]| {
                path.push(step);
                ids.iter().for_each(|id| self.collect_keys(*id, path, is_secret, keys));
                path.pop();
            };
            match node.kind {
                Kind::Sequence(items) => {
                    items.ids().enumerate().for_each(|(index, item)| inside(index.into(), &[item]))
                }
                Kind::Mapping(members) => members.entries().for_each(|(key, value)| {
                    inside(tree.step_of(key, is_secret), &[key, value]);
                }),
                _ => {}
            }
        }
    }

    /// An error at the first template of a dotenv file, whose meaning no other form of it can keep.
    pub fn dotenv_variable(&self, message: &'static str) -> Option<Error> {
        let is_in_dotenv = |slot: &&Slot| {
            slot.code().is_some()
                && self.document.sources().format_at(self.tree()[slot.node].span)
                    == Some(Format::Env)
        };
        let slot = self.slots().iter().find(is_in_dotenv)?;
        Some(self.place_at_node(slot.node, Error::format(message), true))
    }

    /// Whether the document holds or makes secrets.
    pub fn holds_secrets(&self) -> bool {
        let calls_sensitive =
            || self.tree().codes().iter().any(|code| code.as_text().calls_sensitive());
        self.document.sources().holds_secrets || *self.calls_sensitive.get_or_init(calls_sensitive)
    }

    /// Gives an error of the slot `id` its key and its place in the file.
    #[cold]
    pub fn place(&self, id: usize, error: Error, scope_has_secrets: bool) -> Error {
        let (Some(slot), false) = (self.slots().get(id), error.diagnostics().is_empty()) else {
            return error;
        };
        let (sources, span) = (self.document.sources(), self.tree()[slot.node].span);
        let error = error.under_key(&self.keys().get(id).cloned().unwrap_or_default());
        let Some(code) = self.tree().code_at(slot.node) else {
            return self.place_at_node(slot.node, error, scope_has_secrets);
        };
        let error = error.edit(|diagnostic| {
            if let (ErrorKind::Syntax(_), Some(help)) =
                (&diagnostic.kind, help_for_cut_marker(sources, span))
            {
                diagnostic.help = Some(Help::Fixed(Advice::text(help)));
            }
        });
        let is_near_secret = scope_has_secrets || self.holds_secrets();
        let locate = |inner| sources.locate_in_string(span, code.text(), inner);
        let error =
            code.as_text().place(error, is_near_secret, locate).in_secret(slot.context.is_secret);
        // A literal in the code may be the very part of its value that is to be marked.
        let awaits_mark =
            self.tree().notes(slot.node).marks.iter().any(|(mark, _)| *mark == Mark::Sensitive);
        if awaits_mark && slot.code().is_none_or(|code| code.ast().has_literal()) {
            error.without_excerpts()
        } else {
            error
        }
    }

    pub fn place_at_node(&self, id: NodeId, error: Error, scope_has_secrets: bool) -> Error {
        let location = self.document.sources().locate(self.tree()[id].span);
        error.located(location).near_secret(scope_has_secrets || self.holds_secrets())
    }
}
