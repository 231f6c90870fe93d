//! Filling in a whole program.

use std::collections::HashMap;
use std::sync::Arc;

use super::containers::Member;
use super::failures::Failures;
use super::interpolated::Interpolated;
use super::omit::is_omitted;
use super::session::Session;
use super::slots::Beneath;
use crate::document::{Document, Fills, Kind, Members, Node, NodeId, Tree, UnknownKey};
use crate::error::{Diagnostic, Error, ErrorKind, Propagation, Result};
use crate::eval::JobId;
use crate::value::Value;

impl Session<'_> {
    /// Computes each slot that the output shows. It fails with the errors of them all, but if it
    /// `keeps_going`, only at a limit.
    pub fn compute_all(&self, keeps_going: bool) -> Result<()> {
        let mut failures = None;
        for (job, slot) in
            self.program.slots().iter().enumerate().filter(|(_, slot)| !slot.context.is_covered)
        {
            self.worklist.complete(self, job);
            let spent = self
                .worklist
                .extent_of(job)
                .map(|extent| self.budget.spend_output(extent, slot.context.depth));
            match spent {
                Some(Ok(())) => {}
                Some(Err(limit)) => {
                    self.program.place(job, limit, self.scope.has_sensitive()).add_to(&mut failures)
                }
                None => self
                    .worklist
                    .read(self, job)
                    .err()
                    .into_iter()
                    .for_each(|error| error.add_to(&mut failures)),
            }
            if self.budget.is_spent() && failures.is_some() {
                break;
            }
        }
        let failures = failures.filter(|_| !keeps_going || self.budget.is_spent());
        failures.map_or(Ok(()), |error| Err(self.worklist.explained(error)))
    }

    /// The result. If it `keeps_going`, what fails is left out of it.
    pub(super) fn render(self, keeps_going: bool) -> Result<Interpolated> {
        self.compute_all(keeps_going)?;
        let noted = self.warnings.take().into_iter();
        let noted = noted.flat_map(|(job, warnings)| warnings.into_iter().map(move |it| (job, it)));
        let place =
            |(job, it)| self.program.place(job, it, self.scope.has_sensitive()).into_warnings();
        let mut warnings = self.budget.effects.reports.take();
        warnings.extend(noted.take(Diagnostic::WARNINGS_MAX).flat_map(place));
        let (program, raw) = (self.program, self.program.document.clone());
        let (summary, slots) = (program.tables.summary, program.slots());
        let is_known =
            |job: JobId| self.worklist.extent_of(job).is_some_and(|it| !it.has_unknown());
        let only_replaces_code = program.tables.slot_of_written.is_empty()
            && !(summary.has_computed_keys
                || summary.has_maps_over_markers
                || summary.has_syntax_errors
                || summary.may_omit);
        if only_replaces_code
            && !summary.has_literals_beyond_json
            && slots.iter().enumerate().all(|(job, slot)| slot.context.is_covered || is_known(job))
        {
            let fills = Fills {
                positions: program.slot_of_code.clone(),
                values: self.worklist.into_values(slots.len()),
            };
            let mut done = Interpolated::wholly_known(raw.with_fills(fills), raw);
            done.warnings = warnings;
            return Ok(done);
        }
        let (tree, root, sources) = raw.clone().into_parts();
        let mut filler = Filler {
            session: &self,
            tree,
            failures: Failures::default(),
            warnings,
            causes: HashMap::new(),
        };
        for job in program.broken_slots() {
            filler.value(slots[job].node)?;
        }
        filler.fill(root)?;
        let Filler { mut tree, mut failures, warnings, .. } = filler;
        tree.clear_notes();
        let is_gone = matches!(&tree[root].kind, Kind::Value(value) if is_omitted(value));
        if is_gone {
            tree[root].kind = Kind::Value(Value::NULL);
        }
        failures.of_jobs = self.worklist.failures();
        let max_bytes = self.scope.limits().bytes_for(program.input_bytes);
        let mut done = Interpolated::new(
            Document::at_root(tree, root, sources),
            Some(raw),
            failures,
            max_bytes,
        )?;
        (done.warnings, done.is_omitted) = (warnings, is_gone);
        if keeps_going { Ok(done) } else { done.or_errors() }
    }
}

/// Puts values in place of the computed parts, in a copy of the tree.
struct Filler<'s, 'a> {
    session: &'s Session<'a>,
    tree: Tree,
    failures: Failures,
    warnings: Vec<Diagnostic>,
    causes: HashMap<JobId, JobId>,
}

impl Filler<'_, '_> {
    /// What `work` gives, or the stand-in for its failure. Only a limit is an error.
    fn attempt<T>(&mut self, work: impl FnMut() -> Result<T>) -> Result<Result<T, Value>> {
        let Session { worklist, budget, .. } = self.session;
        match worklist.drive(self.session, work) {
            Err(error) if budget.is_spent() => Err(worklist.explained(error)),
            outcome => Ok(outcome.map_err(|error| self.failures.stand_in(error))),
        }
    }

    fn value(&mut self, id: NodeId) -> Result<Value> {
        let session = self.session;
        Ok(self.attempt(|| session.read(id))?.unwrap_or_else(|stand_in| stand_in))
    }

    fn fill(&mut self, id: NodeId) -> Result<()> {
        match self.tree[id].kind {
            _ if self.session.program.slot_of(id).is_some() => {
                self.tree[id] = Node::scalar(self.value(id)?, self.tree[id].span)
                    .secret_if(self.tree[id].is_secret());
            }
            Kind::Sequence(items) => items.ids().try_for_each(|item| self.fill(item))?,
            Kind::Mapping(members) => {
                members.entries().try_for_each(|(_, value)| self.fill(value))?;
                if self.tree.has_computed_key(members) || self.session.program.beneath(id).is_some()
                {
                    self.tree[id] = self.mapping(id, members)?.secret_if(members.is_secret);
                }
            }
            _ => {}
        }
        if self.session.program.tables.with_omits.contains(&id) {
            self.leave_out_omitted(id);
        }
        Ok(())
    }

    #[inline(never)]
    fn leave_out_omitted(&mut self, id: NodeId) {
        let (tree, old) = (&mut self.tree, self.session.program.tree());
        let is_kept =
            |id: &NodeId| !matches!(&tree[*id].kind, Kind::Value(value) if is_omitted(value));
        let node = tree[id].clone();
        let kept = match node.kind {
            Kind::Sequence(items) => {
                let items =
                    Vec::from_iter(items.ids().filter(is_kept).map(|item| tree[item].clone()));
                tree.sequence(items, node.span)
            }
            Kind::Mapping(members) => {
                let entries = members.entries().filter(|(_, value)| is_kept(value));
                let entries = Vec::from_iter(
                    entries.map(|(key, value)| [tree[key].clone(), tree[value].clone()]),
                );
                tree.mapping(entries, node.span)
            }
            _ => return,
        };
        tree[id] = tree.tagged(kept, old.tag(&old[id])).secret_if(node.is_secret());
    }

    /// A map whose values are filled, with its computed keys and what it inherits.
    #[inline(never)]
    fn mapping(&mut self, id: NodeId, members: Members) -> Result<Node> {
        let (session, span) = (self.session, self.tree[id].span);
        let keys = members.entries().map(|(key, _)| self.value(key)).collect::<Result<Vec<_>>>()?;
        let base = match self
            .attempt(|| session.check_keys(members, keys.iter()).and_then(|()| session.base(id)))?
        {
            Ok(base) => base,
            Err(stand_in) => return Ok(Node::scalar(stand_in, span)),
        };
        if base.as_ref().is_some_and(Value::is_unknown) {
            return Ok(Node::scalar(self.value(id)?, span));
        }
        self.warn_of_failure_under(id)?;
        let written = members.entries().zip(&keys).map(|((key, value), computed)| {
            let kind = match computed.exposed() {
                Value::Unknown(_) => Kind::UnknownKey(Arc::new(UnknownKey {
                    text: self.tree.key(key),
                    value: computed.exposed().clone(),
                    is_secret: self.tree.spells_secret(key),
                })),
                text => Kind::Value(text.clone()),
            };
            [Node::new(kind, self.tree[key].span), self.tree[value].clone()]
        });
        let mut entries: Vec<[Node; 2]> = written.collect();
        if let Some(base) = &base {
            session
                .budget
                .spend_bytes(base.extent().bytes)
                .map_err(|limit| session.program.place_at_node(id, limit, true))?;
            let span = session.marker_under(id).map_or(span, |marker| self.tree[marker].span);
            let merged =
                session.merged_entries(base, keys.iter()).into_iter().filter_map(|member| {
                    match member {
                        Member::Inherited(key, value) => {
                            Some([Node::scalar(key, span), Node::scalar(value, span)])
                        }
                        Member::Written(position) => entries.get(position).cloned(),
                    }
                });
            entries = merged.collect();
        }
        let (map, raw) = (self.tree.mapping(entries, span), session.program.tree());
        Ok(self
            .tree
            .tagged(map, raw.tag(&raw[id]))
            .secret_if(keys.iter().chain(&base).any(Value::is_sensitive)))
    }

    fn warn_of_failure_under(&mut self, id: NodeId) -> Result<()> {
        let (session, program) = (self.session, self.session.program);
        let Some(Beneath::Layer { node, .. }) = program.beneath(id) else { return Ok(()) };
        let Err(error) = session.worklist.drive(session, || session.read(*node)) else {
            return Ok(());
        };
        let cause = session.worklist.first_cause(&error, &mut self.causes);
        let Some(cause) = cause.filter(|_| error.propagation() < Propagation::Cyclic) else {
            return Err(session.worklist.explained(error));
        };
        let key = program.slot_of(*node).and_then(|slot| program.keys().get(slot as usize));
        let warning = Error::new(ErrorKind::MapOverFailure)
            .with_note(cause.message(), cause.location().cloned());
        let warning = key.into_iter().fold(warning, Error::under_key);
        self.warnings.extend(
            program.place_at_node(id, warning, session.scope.has_sensitive()).into_warnings(),
        );
        Ok(())
    }
}
