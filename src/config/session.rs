//! One interpolation: the computed parts of a program as jobs on a worklist.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use super::merge_in::check_merged;
use super::navigate::Navigator;
use super::omit::{self, is_omitted};
use super::program::Program;
use super::slots::{Slot, SlotId, Work};
use crate::code::Code;
use crate::document::{Kind, NodeId, Tag};
use crate::error::{Error, Propagation, Result};
use crate::eval::{Budget, Cycles, Evaluation, Evaluator, JobId, Jobs, Need, Scope, Worklist};
use crate::functions::BUILTINS;
use crate::source::{Location, Span};
use crate::value::{Mark, PathStep, Text, Type, Value};

/// Job numbers: the slots, and then the written containers that are read.
pub(crate) struct Session<'a> {
    pub program: &'a Program,
    pub evaluation: Evaluation<'a>,
    pub scope: &'a Scope,
    pub budget: &'a Budget<'a>,
    pub navigator: Navigator<'a>,
    pub(super) worklist: Worklist<'a>,
    pub(super) cycles: Cycles<NodeId>,
    containers: RefCell<Containers>,
    /// Those of the slots that have a value. In a check, all that it has found in them.
    pub(super) warnings: RefCell<BTreeMap<JobId, Vec<Error>>>,
}

/// A written container, and what is needed of it.
type Container = (NodeId, Rc<[Need]>);

#[derive(Default)]
struct Containers {
    list: Vec<Container>,
    positions: foldhash::HashMap<Container, usize>,
}

impl<'a> Session<'a> {
    pub(super) fn new(program: &'a Program, evaluation: Evaluation<'a>) -> Self {
        let Evaluation { scope, budget, .. } = evaluation;
        let (worklist, navigator) = (Worklist::new(budget), Navigator::new(program));
        Self {
            program,
            evaluation,
            scope,
            budget,
            navigator,
            worklist,
            cycles: Cycles::default(),
            containers: RefCell::default(),
            warnings: RefCell::default(),
        }
    }

    /// Runs `work`, which reads nodes from outside any job, with all that it reads computed.
    pub fn drive<T>(&self, work: impl FnMut() -> Result<T>) -> Result<T> {
        self.worklist.drive(self, work).map_err(|error| self.worklist.explained(error))
    }

    /// Computes the value of a node, from outside any job.
    pub fn compute(&self, node: NodeId) -> Result<Value> {
        self.drive(|| self.read(node))
    }

    /// The value of a computed node, if something has needed it yet.
    pub fn value_so_far(&self, node: NodeId) -> Option<Value> {
        let job = self.job_of(node, &[]).filter(|job| self.worklist.extent_of(*job).is_some())?;
        self.worklist.read(self, job).ok()
    }

    /// The value of a node, for a job that is running.
    #[inline]
    pub fn read(&self, node: NodeId) -> Result<Value> {
        self.read_part(node, &[])
    }

    #[inline]
    pub(super) fn read_part(&self, node: NodeId, needs: &[Need]) -> Result<Value> {
        match self.job_of(node, needs) {
            Some(job) => self.worklist.read(self, job),
            None => self.assemble(node, needs),
        }
    }

    /// The job that computes `node`, unless it is a plain scalar.
    pub(super) fn job_of(&self, node: NodeId, needs: &[Need]) -> Option<JobId> {
        if let Some(slot) = self.program.slot_of(node) {
            return Some(slot as JobId);
        }
        let (Kind::Sequence(_) | Kind::Mapping(_)) = self.program.tree()[node].kind else {
            return None;
        };
        let Containers { list, positions } = &mut *self.containers.borrow_mut();
        let position = *positions.entry((node, needs.into())).or_insert_with_key(|container| {
            list.push(container.clone());
            list.len() - 1
        });
        Some(self.program.slots().len() + position)
    }

    fn container(&self, job: JobId) -> Option<Container> {
        self.containers.borrow().list.get(job.checked_sub(self.program.slots().len())?).cloned()
    }

    /// An evaluator for code that stands at `node`, if anywhere. It does not see the document yet.
    pub fn evaluator<'e>(&'e self, code: &'e Code, node: Option<NodeId>) -> Evaluator<'e> {
        let folder = node.and_then(|node| {
            self.program.document.sources().folder_at(self.program.tree()[node].span)
        });
        Evaluator::within(code, self.evaluation, &BUILTINS).in_folder(folder)
    }

    fn run_slot(&self, id: SlotId, slot: &Slot) -> Result<Value> {
        let tree = self.program.tree();
        let value = match &slot.work {
            Work::Code(code) => {
                let reader = self.reader(Some(id));
                let evaluator = self.evaluator(code, Some(slot.node)).in_document(&reader);
                let outcome = if self.scope.host().is_checking {
                    self.check_code(id, &evaluator)
                } else {
                    evaluator.run()
                };
                let value = if slot.may_omit { omit::settled(code, outcome)? } else { outcome? };
                match tree.code_at(slot.node).and_then(|code| code.tag) {
                    _ if slot.may_omit && is_omitted(&value) => return Ok(value),
                    _ if slot.context.is_key => evaluator
                        .require(Cow::Owned(value), &Type::String, "a key", code.root().span)?
                        .into_owned(),
                    Some(tag) => tagged(&evaluator, value, tag, code.root().span)?,
                    None => with_kept_tag(value, tree.tag(&tree[slot.node]))?,
                }
            }
            Work::Broken(error) => {
                return Err(error.clone().with_propagation(Propagation::Uncatchable));
            }
            Work::Written if tree[slot.node].members().is_set => {
                self.marked(self.assemble(slot.node, &[])?, &[], Mark::Set)?
            }
            Work::Written => self.assemble(slot.node, &[])?,
        };
        let value = value.sensitive_if(tree[slot.node].is_secret());
        if tree.has_notes() { self.with_marks(slot.node, value) } else { Ok(value) }
    }

    #[inline(never)]
    fn check_code(&self, id: SlotId, evaluator: &Evaluator<'_>) -> Result<Value> {
        let (outcome, found) = evaluator.check(&[]);
        self.warnings.borrow_mut().extend((!found.is_empty()).then_some((id as JobId, found)));
        outcome
    }

    fn with_marks(&self, node: NodeId, mut value: Value) -> Result<Value> {
        for (mark, pattern) in &self.program.tree().notes(node).marks {
            let inside =
                match (self.program.tables.computed_key_of.get(&node), pattern.split_first()) {
                    (Some(key), Some((step, rest))) => {
                        let is_other = self
                            .read(*key)?
                            .exposed()
                            .as_str()
                            .is_some_and(|key| !step.matches(&key.into()));
                        if is_other {
                            continue;
                        }
                        rest
                    }
                    _ => pattern,
                };
            value = self.marked(value, inside, *mark)?;
        }
        Ok(value)
    }

    fn marked(&self, value: Value, pattern: &[PathStep], mark: Mark) -> Result<Value> {
        self.budget.spend_walk(&value)?;
        // There is no telling yet which part of an unknown the secret will be.
        let hides_all = mark == Mark::Sensitive && value.is_unknown();
        Ok(value.marked_at(pattern, mark)?.unwrap_or(value).sensitive_if(hides_all))
    }
}

#[inline]
fn with_kept_tag(value: Value, tag: Option<&Text>) -> Result<Value> {
    if tag.is_some() && value.tag().is_some() {
        return Err(Error::invalid("this value has a YAML tag already, and cannot take a second"));
    }
    Ok(value.tagged(tag))
}

/// The `value` of the code at `span`, as its tag converts it.
#[cold]
fn tagged(evaluator: &Evaluator<'_>, value: Value, tag: Tag, span: Span) -> Result<Value> {
    let ty = match tag {
        Tag::Str => Type::String,
        Tag::Int | Tag::Float => Type::Number,
        Tag::Bool => Type::Bool,
        Tag::Merge => return check_merged(value),
    };
    let value = evaluator.require(Cow::Owned(value), &ty, "a value with this tag", span)?;
    let plain = value.exposed();
    plain.check_numbers()?;
    let converted = match (tag, plain.as_number()) {
        (Tag::Int, Some(number)) if number.to_integer().is_none() => {
            return Err(Error::invalid("`!!int` takes a whole number"));
        }
        (Tag::Int, Some(number)) if !number.is_whole_float() => plain.clone(),
        (Tag::Float, _) => plain.clone().into_float(),
        _ => plain.without_spellings(),
    };
    Ok(converted.sensitive_if(value.is_sensitive()))
}

impl Jobs for Session<'_> {
    fn inputs(&self, job: JobId, inputs: &mut Vec<JobId>) {
        let node = match self.program.slots().get(job) {
            Some(slot) => Some(slot.node).filter(|_| slot.reads_document),
            None => self.container(job).filter(|(_, needs)| needs.is_empty()).map(|(node, _)| node),
        };
        if let Some(node) = node {
            self.likely_reads(node, &mut |read, needs| inputs.extend(self.job_of(read, needs)));
        }
    }

    fn run(&self, job: JobId) -> Result<Value> {
        let has_secrets = self.scope.has_sensitive();
        if let Some(slot) = self.program.slots().get(job) {
            let (outcome, warnings) =
                self.budget.effects.with_warnings(|| self.run_slot(job as SlotId, slot));
            if !warnings.is_empty() && outcome.is_ok() {
                self.warnings.borrow_mut().insert(job, warnings);
            }
            return outcome.map_err(|error| self.program.place(job, error, has_secrets));
        }
        let (node, needs) =
            self.container(job).ok_or_else(|| Error::internal("a job has no node"))?;
        self.assemble(node, &needs)
            .map_err(|error| self.program.place_at_node(node, error, has_secrets))
    }

    fn describe(&self, job: JobId) -> Option<(String, Option<Location>)> {
        let slot = self.program.slots().get(job).filter(|slot| slot.code().is_some())?;
        let key = self.program.keys().get(job)?;
        let name = if key.is_empty() { "the document".into() } else { key.to_string() };
        Some((name, self.program.document.sources().locate(self.program.tree()[slot.node].span)))
    }
}
