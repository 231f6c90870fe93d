//! Evaluating values that refer to each other, each once and in any order, without recursion.
//!
//! Before a job runs, so do the jobs that it is likely to read. That is only a guess, so their
//! errors are stored, and raised when read. If the guess falls short, the job is suspended, what it
//! asked for runs, and it starts over. A cycle is a job asking for one that waits for it.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use super::Budget;
use crate::error::{Error, ErrorKind, Location, Propagation, Result};
use crate::value::Value;

/// The most members of a cycle that its error lists.
const CYCLE_NOTES_MAX: usize = 100;

/// Jobs are numbered densely from zero. New ones may appear while others run.
pub(crate) type JobId = usize;

pub(crate) trait Jobs {
    /// Adds the jobs that `job` is likely to read.
    fn inputs(&self, job: JobId, inputs: &mut Vec<JobId>);

    /// Computes the value. It reads other jobs with [`Worklist::read`], and passes on their errors.
    fn run(&self, job: JobId) -> Result<Value>;

    /// The job's name and place in a cycle's error; `None` to leave it out.
    fn describe(&self, job: JobId) -> Option<(String, Option<Location>)>;
}

#[derive(Clone, Default)]
enum State {
    #[default]
    Fresh,
    /// Its likely inputs have been, or are being, computed.
    Visited,
    /// It is running or suspended, at this position of `Worklist::active`.
    Active(usize),
    Done(Value),
    /// With the position of the outermost active job that it failed by asking for. Until that one
    /// fails too, there may be no cycle after all.
    Failed(Error, Option<u32>),
}

pub(crate) struct Worklist<'a> {
    budget: &'a Budget<'a>,
    states: RefCell<Vec<State>>,
    /// The chain of jobs that wait for each other, each with the length of `provisional` at its start.
    active: RefCell<Vec<(JobId, usize)>>,
    provisional: RefCell<Vec<JobId>>,
    /// What the running job has asked for that is not ready.
    wanted: RefCell<Vec<JobId>>,
    outermost_asked: Cell<Option<usize>>,
}

impl<'a> Worklist<'a> {
    pub fn new(budget: &'a Budget<'a>, job_count: usize) -> Self {
        Self {
            budget,
            states: vec![State::Fresh; job_count].into(),
            active: RefCell::default(),
            provisional: RefCell::default(),
            wanted: RefCell::default(),
            outermost_asked: Cell::default(),
        }
    }

    fn state(&self, job: JobId) -> State {
        self.states.borrow().get(job).cloned().unwrap_or_default()
    }

    #[inline]
    fn set(&self, job: JobId, state: State) {
        let mut states = self.states.borrow_mut();
        match states.get_mut(job) {
            Some(old) => *old = state,
            None => {
                states.resize(job, State::Fresh);
                states.push(state);
            }
        }
    }

    /// The job that is running.
    pub fn current(&self) -> Option<JobId> {
        self.active.borrow().last().map(|(job, _)| *job)
    }

    pub fn is_active(&self, job: JobId) -> bool {
        matches!(self.states.borrow().get(job), Some(State::Active(_)))
    }

    /// The value of `job`, for use while another runs. An error must be passed on as it is.
    pub fn read(&self, jobs: &dyn Jobs, job: JobId) -> Result<Value> {
        let note_asked = |position: usize| {
            self.outermost_asked
                .set(Some(self.outermost_asked.get().map_or(position, |old| old.min(position))))
        };
        match self.state(job) {
            State::Done(value) => Ok(value),
            State::Failed(error, asked) => {
                asked.into_iter().for_each(|position| note_asked(position as usize));
                Err(Error::because_of(job, error.propagation()).waiting_for(error.waits_for()))
            }
            State::Active(position) => {
                note_asked(position);
                Err(self.cycle(jobs, position))
            }
            State::Fresh | State::Visited => {
                self.wanted.borrow_mut().push(job);
                Err(Error::because_of(job, Propagation::Suspended))
            }
        }
    }

    fn cycle(&self, jobs: &dyn Jobs, start: usize) -> Error {
        let active = self.active.borrow();
        let members = active.get(start..).unwrap_or_default();
        let described: Vec<_> = members
            .iter()
            .take(CYCLE_NOTES_MAX)
            .filter_map(|(job, _)| jobs.describe(*job))
            .collect();
        let mut error = Error::new(ErrorKind::Cycle);
        let hidden = members.len().saturating_sub(CYCLE_NOTES_MAX);
        let closing = described.first().map(|(name, _)| name.clone()).unwrap_or_default();
        let closing =
            if hidden > 0 { format!("{hidden} more, and then {closing}") } else { closing };
        let next_names = described.iter().skip(1).map(|(name, _)| name).chain([&closing]);
        for ((name, location), next) in described.iter().zip(next_names) {
            error = error.with_note(format!("{name} reads {next}"), location.clone());
        }
        error
    }

    /// Computes `job` and all that it needs.
    fn complete(&self, jobs: &dyn Jobs, job: JobId) {
        let mut inputs = Vec::new();
        jobs.inputs(job, &mut inputs);
        if !inputs.is_empty() && matches!(self.state(job), State::Fresh) {
            self.set(job, State::Visited);
            self.prefetch(jobs, inputs);
        }
        self.demand(jobs, job);
    }

    /// Depth first: a job is expanded when first met, and run when met again.
    fn prefetch(&self, jobs: &dyn Jobs, mut inputs: Vec<JobId>) {
        let mut stack: Vec<(JobId, bool)> =
            inputs.drain(..).rev().map(|input| (input, false)).collect();
        while let Some((job, is_expanded)) = stack.pop().filter(|_| !self.budget.is_spent()) {
            if is_expanded {
                self.demand(jobs, job);
            } else if matches!(self.states.borrow().get(job), None | Some(State::Fresh)) {
                self.set(job, State::Visited);
                jobs.inputs(job, &mut inputs);
                stack.push((job, true));
                stack.extend(inputs.drain(..).rev().map(|input| (input, false)));
            }
        }
    }

    fn demand(&self, jobs: &dyn Jobs, mut job: JobId) {
        // What is left to run after `job`: suspended jobs, and those that they asked for.
        let mut waiting = Vec::new();
        while !self.budget.is_spent() {
            if let Some(position) = self.activate(job) {
                self.outermost_asked.set(None);
                match self.budget.spend_steps(1).and_then(|()| jobs.run(job)) {
                    Err(error)
                        if error.propagation() == Propagation::Suspended
                            && !self.budget.is_spent() =>
                    {
                        waiting.push(job);
                        waiting.extend(self.wanted.borrow_mut().drain(..).rev());
                    }
                    outcome => self.finish(job, position, outcome),
                }
            }
            let Some(next) = waiting.pop() else { return };
            job = next;
        }
    }

    /// The job's position among the active ones, unless it is finished.
    #[inline]
    fn activate(&self, job: JobId) -> Option<usize> {
        match self.states.borrow().get(job) {
            Some(State::Done(_) | State::Failed(..)) => return None,
            Some(State::Active(position)) => return Some(*position),
            _ => {}
        }
        let mut active = self.active.borrow_mut();
        self.set(job, State::Active(active.len()));
        active.push((job, self.provisional.borrow().len()));
        Some(active.len() - 1)
    }

    #[inline]
    fn finish(&self, job: JobId, position: usize, outcome: Result<Value>) {
        self.wanted.borrow_mut().clear();
        let first_provisional = self.active.borrow_mut().pop().map_or(0, |(_, count)| count);
        let is_cyclic =
            outcome.as_ref().is_err_and(|error| error.propagation() == Propagation::Uncatchable);
        let asked = self.outermost_asked.get().filter(|_| is_cyclic);
        let waits_on = asked.filter(|asked| *asked < position).map(|asked| asked as u32);
        self.set(job, outcome.map_or_else(|error| State::Failed(error, waits_on), State::Done));
        if waits_on.is_some() {
            return self.provisional.borrow_mut().push(job);
        }
        if self.provisional.borrow().len() == first_provisional {
            return;
        }
        // The jobs that failed by asking for this one were in a cycle only if it failed by them.
        for dependent in self.provisional.borrow_mut().drain(first_provisional..) {
            match self.state(dependent) {
                State::Failed(error, _) if asked.is_some() => {
                    self.set(dependent, State::Failed(error, None))
                }
                _ => self.set(dependent, State::Visited),
            }
        }
    }

    /// The values of `wanted`, or the errors of them all and of the jobs that they failed by.
    pub fn values(
        &self,
        jobs: &dyn Jobs,
        wanted: impl Iterator<Item = JobId> + Clone,
    ) -> Result<Vec<Value>> {
        wanted.clone().for_each(|job| self.complete(jobs, job));
        let states = self.states.borrow();
        let done = |job: JobId| {
            if let Some(State::Done(value)) = states.get(job) { Some(value.clone()) } else { None }
        };
        wanted.clone().map(done).collect::<Option<_>>().ok_or_else(|| self.errors(wanted.collect()))
    }

    /// Like [`Worklist::values`], but moves out the values of the first `count` jobs, with null for
    /// those not wanted. The worklist is of no use afterwards.
    pub fn take_values(
        &self,
        jobs: &dyn Jobs,
        wanted: impl Iterator<Item = JobId> + Clone,
        count: usize,
    ) -> Result<Vec<Value>> {
        let mut is_complete = true;
        for job in wanted.clone() {
            self.complete(jobs, job);
            is_complete &= matches!(self.states.borrow().get(job), Some(State::Done(_)));
        }
        if !is_complete {
            return Err(self.errors(wanted.collect()));
        }
        let states = self.states.take().into_iter().take(count);
        Ok(states
            .map(|state| if let State::Done(value) = state { value } else { Value::NULL })
            .collect())
    }

    fn errors(&self, mut pending: Vec<JobId>) -> Error {
        let states = self.states.borrow();
        let error_of = |job: JobId| {
            if let Some(State::Failed(error, _)) = states.get(job) { Some(error) } else { None }
        };
        if self.budget.is_spent() {
            // Whichever job ran out is the reason that the others did not finish.
            pending.extend((0..states.len()).filter(|job| {
                error_of(*job).is_some_and(|error| error.propagation() >= Propagation::Fatal)
            }));
        }
        let mut failed = BTreeMap::new();
        while let Some(job) = pending.pop() {
            if let Some(error) = error_of(job).filter(|error| failed.insert(job, *error).is_none())
            {
                pending.extend(error.upstream());
            }
        }
        failed
            .into_values()
            .cloned()
            .reduce(Error::and)
            .unwrap_or_else(|| ErrorKind::Interrupted.into())
    }
}
