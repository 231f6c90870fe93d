//! One interpolation: the slots of a program as jobs on a worklist, reading each other by path.

use std::borrow::Cow;
use std::cell::RefCell;
use std::sync::Arc;

use super::Program;
use super::navigate::{Navigator, Reached};
use super::slots::Slot;
use crate::code::for_each_reference;
use crate::document::{Entry, Kind, Marked, Node, SlotId, first_repeat};
use crate::error::{Error, Location, Propagation, Result};
use crate::eval::{Budget, Evaluator, JobId, Jobs, Lookup, Resolver, Scope, Worklist};
use crate::expression::Expression;
use crate::functions::BUILTINS;
use crate::syntax::ast::Expr;
use crate::value::{Mark, PathStep, Type, Value};

/// Job numbers: the slots, then the query, then the written containers that are read whole.
pub(crate) struct Session<'a> {
    pub program: &'a Program,
    pub scope: &'a Scope,
    pub budget: &'a Budget<'a>,
    pub worklist: Worklist<'a>,
    pub navigator: Navigator<'a>,
    /// An expression from outside that reads the document.
    query: Option<&'a Expression>,
    containers: RefCell<Containers<'a>>,
}

#[derive(Default)]
struct Containers<'a> {
    nodes: Vec<&'a Node>,
    /// By the address of the node.
    positions: foldhash::HashMap<usize, usize>,
}

enum Job<'a> {
    Slot(&'a Slot),
    Query(&'a Expression),
    Container(&'a Node),
}

impl<'a> Session<'a> {
    pub fn new(
        program: &'a Program,
        scope: &'a Scope,
        budget: &'a Budget<'a>,
        query: Option<&'a Expression>,
    ) -> Self {
        let (worklist, navigator) =
            (Worklist::new(budget, program.slots.len()), Navigator::new(&program.document.root));
        Self { program, scope, budget, worklist, navigator, query, containers: RefCell::default() }
    }

    /// The value of each slot that the output shows. It ends the session.
    pub fn fills(&self) -> Result<Vec<Value>> {
        let slots = &self.program.slots;
        let shown =
            slots.iter().enumerate().filter(|(_, slot)| !slot.place.is_covered).map(|(id, _)| id);
        self.worklist.take_values(self, shown, slots.len())
    }

    pub fn answer(&self) -> Result<Value> {
        self.value_of_job(self.program.slots.len())
    }

    /// Computes the value of a node of the program.
    pub fn compute(&self, node: &'a Node) -> Result<Value> {
        self.job_of(node).map(|job| self.value_of_job(job)).transpose()?;
        self.read(node)
    }

    fn value_of_job(&self, job: JobId) -> Result<Value> {
        Ok(self.worklist.values(self, std::iter::once(job))?.pop().unwrap_or(Value::NULL))
    }

    fn job(&self, job: JobId) -> Option<Job<'a>> {
        match job.checked_sub(self.program.slots.len()) {
            None => self.program.slots.get(job).map(Job::Slot),
            Some(0) => self.query.map(Job::Query),
            Some(position) => {
                self.containers.borrow().nodes.get(position - 1).copied().map(Job::Container)
            }
        }
    }

    /// The job that computes `node`, unless it is a plain scalar.
    pub fn job_of(&self, node: &'a Node) -> Option<JobId> {
        match &node.kind {
            Kind::Value(_) | Kind::Spelled(_) => None,
            Kind::Template(slot, _) | Kind::Marked(slot, _) => Some(*slot as JobId),
            Kind::Secret(inner) => self.job_of(inner),
            Kind::Layered(_, layers) => self.job_of(&layers[0]),
            Kind::Sequence(_) | Kind::Mapping(_) => {
                let Containers { nodes, positions } = &mut *self.containers.borrow_mut();
                let position =
                    *positions.entry(std::ptr::from_ref(node).addr()).or_insert_with(|| {
                        nodes.push(node);
                        nodes.len()
                    });
                Some(self.program.slots.len() + position)
            }
        }
    }

    pub fn read(&self, node: &'a Node) -> Result<Value> {
        match &node.kind {
            Kind::Value(value) => Ok(value.clone()),
            Kind::Spelled(spelled) => Ok(spelled.value.clone()),
            Kind::Secret(inner) => self.read(inner).map(Value::sensitive),
            Kind::Layered(_, layers) => self.read(&layers[0]),
            _ => self.job_of(node).map_or(Ok(Value::NULL), |job| self.worklist.read(self, job)),
        }
    }

    fn slot_id(&self, job: Option<JobId>) -> Option<SlotId> {
        job.filter(|job| *job < self.program.slots.len()).map(|job| job as SlotId)
    }

    /// Adds the jobs that lie at the written paths of the references in `ast`.
    fn inputs_of_expr(&self, ast: &Expr, job: JobId, inputs: &mut Vec<JobId>) {
        for_each_reference(ast, &mut |reference| {
            if !self.program.roots.may_answer(reference) {
                return;
            }
            let by_path = || {
                let from = self.slot_id(Some(job));
                match self.navigator.follow_written(&reference.literal_path(), from)? {
                    Reached::Node { node, .. } => Some(node),
                    Reached::Missing { .. } => None,
                }
            };
            let node = self.navigator.leaf_at(reference.run).or_else(by_path);
            inputs.extend(node.and_then(|node| self.job_of(node)));
        });
    }

    fn run_slot(&self, id: JobId, slot: &'a Slot) -> Result<Value> {
        let value = match &slot.node.kind {
            Kind::Template(_, template) => {
                let folder = self.program.document.sources.folder_at(slot.node.span);
                let evaluator = Evaluator::new(&template.ast, self.scope, &BUILTINS, self.budget)
                    .with_resolver(self)
                    .in_folder(folder);
                let value = evaluator.run()?;
                if slot.place.is_key {
                    evaluator
                        .require(Cow::Owned(value), &Type::String, "a key", template.ast.span)?
                        .into_owned()
                } else {
                    value
                }
            }
            Kind::Marked(_, marked) => self.run_marked(id, slot, marked)?,
            _ => self.read(&slot.node)?,
        };
        if self.query.is_none() && !slot.place.is_covered {
            let extent = value.extent();
            self.budget.spend_bytes(
                extent.bytes + u64::from(extent.nodes) * 2 * u64::from(slot.place.depth),
            )?;
        }
        Ok(value)
    }

    fn run_marked(&self, id: JobId, slot: &Slot, marked: &'a Marked) -> Result<Value> {
        let value = self.read(&marked.inner)?;
        let mut pattern = &*marked.pattern;
        if let (Some((step, rest)), true) =
            (pattern.split_first(), slot.place.is_under_computed_key)
        {
            let key_slot = self.program.slots.iter().take(id).rposition(|slot| slot.place.is_key);
            let key = self.worklist.read(self, key_slot.unwrap_or(id))?;
            if key.exposed().as_str().is_some_and(|key| !step.matches(&key.into())) {
                return Ok(value);
            }
            pattern = rest;
        }
        self.budget.spend_walk(&value)?;
        // There is no telling yet which part of an unknown the secret will be.
        let hides_all = marked.mark == Mark::Sensitive && value.is_unknown();
        Ok(value.marked_at(pattern, marked.mark)?.unwrap_or(value).sensitive_if(hides_all))
    }

    /// Reads every member before giving up, so that one suspension asks for them all.
    fn run_container(&self, node: &'a Node) -> Result<Value> {
        let mut failures = None;
        let mut read = |node| {
            self.read(node).unwrap_or_else(|error| {
                error.add_to(&mut failures);
                Value::NULL
            })
        };
        let (items, entries) = members(node);
        self.budget.spend_steps((items.len() + entries.len()) as u64)?;
        let items: Vec<Value> = items.iter().map(&mut read).collect();
        let pairs: Vec<(Value, Value)> =
            entries.iter().map(|entry| (read(&entry.key), read(&entry.value))).collect();
        failures.map_or(Ok(()), Err)?;
        if matches!(node.kind, Kind::Sequence(_)) {
            return self.budget.admit(Value::tuple(items));
        }
        if self.program.summary.has_computed_keys {
            let known = entries.iter().zip(&pairs).filter(|(_, (key, _))| !key.is_unknown());
            let keys: Vec<_> = known
                .map(|(entry, (key, _))| Entry {
                    key: Node::scalar(key.clone(), entry.key.span),
                    value: entry.value.clone(),
                })
                .collect();
            if let Some((first, second)) = first_repeat(&keys) {
                let error = self.program.document.sources.duplicate_key(
                    first.key_text(),
                    first.span,
                    second.span,
                );
                return Err(
                    error.redacted_if(self.scope.has_sensitive() || self.program.is_guarded())
                );
            }
        }
        self.budget.admit(Value::from_computed_entries(pairs))
    }
}

fn members(node: &Node) -> (&[Node], &[Entry]) {
    match &node.kind {
        Kind::Sequence(items) => (items, &[]),
        Kind::Mapping(entries) => (&[], entries),
        _ => (&[], &[]),
    }
}

impl Jobs for Session<'_> {
    fn inputs(&self, job: JobId, inputs: &mut Vec<JobId>) {
        match self.job(job) {
            Some(Job::Slot(slot)) if slot.reads_document => match &slot.node.kind {
                Kind::Template(_, template) => self.inputs_of_expr(&template.ast, job, inputs),
                Kind::Marked(_, marked) => inputs.extend(self.job_of(&marked.inner)),
                _ => {}
            },
            Some(Job::Query(query)) => self.inputs_of_expr(query.ast(), job, inputs),
            Some(Job::Container(node)) => {
                let (items, entries) = members(node);
                let nodes =
                    items.iter().chain(entries.iter().flat_map(|entry| [&entry.key, &entry.value]));
                inputs.extend(nodes.filter_map(|node| self.job_of(node)));
            }
            _ => {}
        }
    }

    fn run(&self, id: JobId) -> Result<Value> {
        let is_scope_guarded = self.scope.has_sensitive();
        match self.job(id) {
            Some(Job::Slot(slot)) => self
                .run_slot(id, slot)
                .map_err(|error| self.program.place(id, error, is_scope_guarded)),
            Some(Job::Container(node)) => self
                .run_container(node)
                .map_err(|error| self.program.place_at_node(node, error, is_scope_guarded)),
            Some(Job::Query(query)) => {
                Evaluator::new(query.ast(), self.scope, &BUILTINS, self.budget)
                    .with_resolver(self)
                    .run()
                    .map_err(|error| query.place(error))
            }
            None => Ok(Value::NULL),
        }
    }

    fn describe(&self, job: JobId) -> Option<(String, Option<Location>)> {
        let slot = self.program.slots.get(job).filter(|slot| slot.template().is_some())?;
        let key = self.program.keys().get(job)?;
        Some((
            if key.is_empty() { "the document".into() } else { key.to_string() },
            self.program.document.sources.locate(slot.node.span),
        ))
    }
}

impl Resolver for Session<'_> {
    fn has_root(&self, root: &str) -> bool {
        let slot = self.worklist.current().and_then(|job| self.program.slots.get(job));
        slot.is_none_or(|slot| slot.reads_document) && self.program.roots.contains(root)
    }

    fn peek(&self, run: &str) -> Option<Result<Value>> {
        self.navigator.leaf_at(run).map(|node| self.read(node))
    }

    fn resolve(&self, path: &[PathStep]) -> Result<Lookup> {
        // A key that is being computed, or is unknown or failed, names nothing yet.
        let is_key = |slot: SlotId, wanted: &str| {
            self.budget.spend_steps(1)?;
            match (!self.worklist.is_active(slot as JobId))
                .then(|| self.worklist.read(self, slot as JobId))
            {
                Some(Ok(key)) => Ok(key.exposed().as_str() == Some(wanted)),
                Some(Err(error)) if error.propagation() >= Propagation::Fatal => {
                    Err::<_, Error>(error)
                }
                _ => Ok(false),
            }
        };
        Ok(match self.navigator.follow(path, self.slot_id(self.worklist.current()), &is_key)? {
            Reached::Node { node, used, is_secret } => {
                Lookup::Found { value: self.read(node)?.sensitive_if(is_secret), used }
            }
            Reached::Missing { matched, is_secret: true, .. } => {
                Lookup::Missing { matched, names: Arc::default() }
            }
            Reached::Missing { container, matched, .. } => {
                Lookup::Missing { matched, names: self.navigator.names(container) }
            }
        })
    }
}
