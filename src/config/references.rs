//! The document as a resolver, and which of its nodes read which.

use std::sync::Arc;

use super::navigate::{Question, Reached};
use super::omit::is_omitted;
use super::session::Session;
use super::slots::{Beneath, SlotId};

use crate::code::{Code, Reference};
use crate::document::{Kind, NodeId};
use crate::error::{Error, ErrorKind, Propagation, Result};
use crate::eval::{JobId, Jobs, Lookup, Need, Resolver};
use crate::expression::Expression;
use crate::format::Format;
use crate::value::{PathStep, Text, Value};

/// The document as the template in the slot `from` sees it, or else as an expression from outside.
pub(crate) struct Reader<'s, 'a> {
    session: &'s Session<'a>,
    from: Option<SlotId>,
}

impl<'a> Session<'a> {
    pub fn reader(&self, from: Option<SlotId>) -> Reader<'_, 'a> {
        Reader { session: self, from }
    }

    /// Evaluates an expression from outside. Only what it reads is computed.
    pub(super) fn answer(&self, query: &Expression) -> Result<Value> {
        let mut inputs = Vec::new();
        self.reads_of_code(query.code(), None, &mut |node, needs| {
            inputs.extend(self.job_of(node, needs))
        });
        self.worklist.prefetch(self, inputs);
        let reader = self.reader(None);
        self.drive(|| {
            self.evaluator(query.code(), None)
                .in_document(&reader)
                .run()
                .map_err(|error| query.place(error))
        })
    }

    /// Calls `visit` on each node that computing `id` may read, with what it needs of that one.
    pub(super) fn likely_reads(&self, id: NodeId, visit: &mut impl FnMut(NodeId, &[Need])) {
        let from = self.program.slot_of(id);
        if let Some(code) = from.and_then(|slot| self.program.slots().get(slot as usize)?.code()) {
            return self.reads_of_code(code, from, visit);
        }
        let members = self.program.tree()[id].members().ids();
        members.chain(self.marker_under(id)).for_each(|node| visit(node, &[]));
    }

    fn reads_of_code(
        &self,
        code: &Code,
        from: Option<SlotId>,
        visit: &mut impl FnMut(NodeId, &[Need]),
    ) {
        code.for_each_reference(|reference| {
            if !self.program.roots.may_answer(reference) {
                return;
            }
            if let Some(leaf) = self.navigator.leaf_at(reference) {
                return visit(leaf, &[]);
            }
            match self.navigator.follow_written(&reference.literal_path(), from) {
                Some(Reached::Node { node, .. })
                    if from.is_some() && self.program.slot_of(node) == from =>
                {
                    self.marker_under(node).into_iter().for_each(|marker| visit(marker, &[]))
                }
                Some(Reached::Node { node, .. }) => {
                    visit(node, &Need::after_literal_path(reference))
                }
                Some(Reached::Missing { container, matched, .. }) => {
                    let computed = match matched == 0 && self.scope.is_root(reference.root()) {
                        true => Vec::new(),
                        false => self.navigator.computed_entries(container),
                    };
                    // A budget that runs out here stops the next job.
                    _ = self.budget.spend_steps(computed.len() as u64);
                    computed
                        .into_iter()
                        .chain(self.marker_under(container))
                        .for_each(|node| visit(node, &[]));
                }
                None => {}
            }
        });
    }

    /// The entry `name` above the slot `from` of a dotenv file, or what a later layer puts in its place.
    fn earlier_entry(&self, from: SlotId, name: &str) -> Result<Option<NodeId>> {
        let (document, tree) = (&self.program.document, self.program.tree());
        let own = self.program.slots().get(from as usize).map(|slot| slot.node);
        let Some(own) =
            own.filter(|own| document.sources().format_at(tree[*own].span) == Some(Format::Env))
        else {
            return Ok(None);
        };
        let file_of =
            |id: NodeId| document.sources().input_at(tree[id].span).map(std::ptr::from_ref);
        let mut later = None;
        let map = self.program.tables.ancestors.get(&from).and_then(|around| around.last());
        let top = map.and_then(|map| self.navigator.written(*map, name));
        for id in top.into_iter().flat_map(|top| tree.layers(top)) {
            self.budget.spend_steps(1)?;
            if id == own {
                return Ok(tree.notes(own).below);
            } else if tree[id].span.start < tree[own].span.start {
                return Ok(later.or(Some(id)));
            } else if file_of(id) != file_of(own) {
                later = later.or(Some(id));
            }
        }
        Ok(None)
    }

    /// Whether the map has a computed key that some input may give any name.
    fn has_open_key(&self, map: NodeId) -> bool {
        let is_map = matches!(self.program.tree()[map].kind, Kind::Mapping(_));
        let entries = if is_map { self.navigator.computed_entries(map) } else { Vec::new() };
        entries
            .into_iter()
            .step_by(2)
            .any(|key| self.value_so_far(key).is_some_and(|it| it.is_unknown()))
    }

    /// Whether `path` leads through merged layers with such a key, which may take its place.
    pub(super) fn may_be_overridden(&self, path: &[PathStep], from: Option<SlotId>) -> bool {
        let is_open = |length| match self.navigator.follow_written(&path[..length], from) {
            Some(Reached::Node { node, .. }) => {
                !self.program.tree().notes(node).unmerged.is_empty() && self.has_open_key(node)
            }
            _ => false,
        };
        !self.program.tables.contested.is_empty() && (0..path.len()).any(is_open)
    }

    /// Whether each of the two nodes may lead to the other.
    fn lie_on_cycle(&self, first: NodeId, second: NodeId) -> bool {
        self.cycles.join(first, second, |id| {
            let mut reads = Vec::new();
            let is_computed = |id: NodeId| !matches!(self.program.tree()[id].kind, Kind::Value(_));
            self.likely_reads(id, &mut |read, _| reads.extend(is_computed(read).then_some(read)));
            reads
        })
    }

    /// The marker that the node `id` inherits from.
    pub fn marker_under(&self, mut id: NodeId) -> Option<NodeId> {
        loop {
            match self.program.beneath(id)? {
                Beneath::Layer { node, .. } => return Some(*node),
                Beneath::Inherited { parent, .. } => id = *parent,
            }
        }
    }
}

impl Reader<'_, '_> {
    /// Blocks a branch that is not taken from reading what leads back to it. Whether that has a
    /// value yet would depend on which of the two was read first.
    #[inline]
    fn check_cycle(&self, node: NodeId) -> Result<()> {
        let Self { session, from } = *self;
        let (true, Some(slot)) = (session.budget.effects.is_untaken(), from) else { return Ok(()) };

        let own = session.program.slots().get(slot as usize);
        match own.is_some_and(|own| session.lie_on_cycle(own.node, node)) {
            true => Err(Error::blocked()),
            false => Ok(()),
        }
    }

    fn is_own(&self, node: NodeId) -> bool {
        self.from.is_some() && self.session.program.slot_of(node) == self.from
    }

    #[cold]
    fn itself(&self) -> Lookup {
        let error = Error::new(ErrorKind::Cycle).with_help(
            "a key sees its earlier value only if a layer below writes that key out, or computes a \
             map with it; else replace the whole value, with `merge` or `concat`",
        );
        Lookup::Itself(match self.from.and_then(|slot| self.session.describe(slot as JobId)) {
            Some((name, location)) => error.with_note(format!("{name} reads {name}"), location),
            None => error,
        })
    }

    /// A key names nothing while it is being computed, is unknown or has failed. Nor does it for
    /// another key that it may lead to, or the first of the two to be computed would differ.
    fn is_key(&self, slot: SlotId, wanted: &str) -> Result<bool> {
        let Session { worklist, budget, program, .. } = self.session;
        budget.spend_steps(1)?;
        let [own, other] = [self.from, Some(slot)].map(|id| program.slots().get(id? as usize));
        let is_mutual = own.zip(other).is_some_and(|(own, other)| {
            own.context.is_key && self.session.lie_on_cycle(own.node, other.node)
        });
        let is_ready = self.from != Some(slot) && !is_mutual && !worklist.is_active(slot as JobId);
        match is_ready.then(|| worklist.read(self.session, slot as JobId)) {
            Some(Ok(key)) => Ok(key.exposed().as_str() == Some(wanted)),
            Some(Err(error)) if error.propagation() >= Propagation::Fatal => Err(error),
            _ => Ok(false),
        }
    }

    /// Follows `path`, past computed keys too.
    pub fn reach(&self, path: &[PathStep]) -> Result<Reached> {
        self.session.navigator.follow(path, self.from, &|slot, question| match question {
            Question::Key(wanted) => self.is_key(slot, wanted),
            Question::Omitted => {
                Ok(self.other_value(slot)?.is_some_and(|value| is_omitted(&value)))
            }
            Question::Open => Ok(self.other_value(slot)?.is_some_and(|value| value.is_unknown())),
        })
    }

    /// The value of a slot, unless it is the one that asks.
    fn other_value(&self, slot: SlotId) -> Result<Option<Value>> {
        self.session.budget.spend_steps(1)?;
        let other =
            self.session.program.slots().get(slot as usize).filter(|_| self.from != Some(slot));
        other
            .map(|it| self.check_cycle(it.node).and_then(|()| self.session.read(it.node)))
            .transpose()
    }
}

impl Resolver for Reader<'_, '_> {
    fn has_root(&self, root: &str) -> bool {
        let program = self.session.program;
        let slot = self.from.and_then(|slot| program.slots().get(slot as usize));
        slot.is_none_or(|slot| slot.reads_document) && program.roots.contains(root)
    }

    fn roots(&self) -> Option<Arc<[Text]>> {
        let Session { program, navigator, .. } = self.session;
        (!program.tree()[program.document.root].is_secret())
            .then(|| navigator.names(program.document.root))
    }

    fn earlier_entry(&self, name: &str) -> Result<Option<Value>> {
        let entry = self.from.map_or(Ok(None), |from| self.session.earlier_entry(from, name))?;
        let value = entry.map(|node| self.check_cycle(node).and_then(|()| self.session.read(node)));
        Ok(value.transpose()?.filter(|value| !is_omitted(value)))
    }

    fn peek(&self, reference: Reference<'_>) -> Option<Result<Value>> {
        if !self.session.program.tables.contested.is_empty()
            && self.session.scope.host().is_checking
        {
            return None;
        }
        let node = self.session.navigator.leaf_at(reference).filter(|node| !self.is_own(*node))?;
        Some(self.check_cycle(node).and_then(|()| self.session.read(node)))
    }

    fn resolve(&self, path: &[PathStep], needs: &[Need]) -> Result<Lookup> {
        let session = self.session;
        let (node, used, is_secret, is_missing) = match self.reach(path)? {
            Reached::Node { node, used, is_secret } => (node, used, is_secret, false),
            Reached::Missing { container, matched, is_secret } => {
                (container, matched, is_secret, true)
            }
        };
        let found = |value: Value| Lookup::Found { value: value.sensitive_if(is_secret), used };
        if !is_missing
            && session.scope.host().is_checking
            && session.may_be_overridden(&path[..used], self.from)
        {
            return Ok(found(Value::unknown()));
        }
        if !is_missing && !self.is_own(node) {
            self.check_cycle(node)?;
            return session.read_part(node, needs).map(found);
        }
        session.marker_under(node).map_or(Ok(()), |marker| self.check_cycle(marker))?;
        // A written key that is missing is omitted, whatever lies below it.
        let is_written = || {
            path.get(used)
                .and_then(PathStep::key)
                .is_some_and(|key| session.navigator.written(node, &key).is_some())
        };
        if is_missing && session.scope.host().is_checking && session.has_open_key(node) {
            return Ok(found(Value::unknown()));
        }
        let base = || if is_written() { Ok(None) } else { session.base(node) };
        Ok(match is_missing {
            false => session.beneath(node)?.map_or_else(|| self.itself(), found),
            true => base()?.map_or_else(
                || Lookup::Missing {
                    matched: used,
                    names: (!is_secret).then(|| session.navigator.names(node)),
                },
                found,
            ),
        })
    }
}
