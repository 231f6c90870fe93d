//! Evaluating values that refer to each other, each once and in any order, without recursion.
//!
//! Before a job runs, so do the jobs that it is likely to read. That is only a guess, so their
//! errors are stored, and raised when read. If the guess falls short, the job is suspended, what it
//! asked for runs, and it starts over. A cycle is a job asking for one that waits for it.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashMap};

use super::budget::Budget;
use super::effects::{Calls, Purpose};
use super::paged::Paged;
use crate::error::{Diagnostic, Error, ErrorKind, Propagation, Result};
use crate::source::Location;
use crate::value::{Extent, Value};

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
    /// It ran ahead of need and came to an effect, so it runs again once it is needed.
    Blocked,
}

pub(crate) struct Worklist<'a> {
    budget: &'a Budget<'a>,
    states: RefCell<Paged<State>>,
    /// The chain of jobs that wait for each other, each with the length of `provisional` at its start.
    active: RefCell<Vec<(JobId, usize)>>,
    provisional: RefCell<Vec<JobId>>,
    /// What the running job has asked for that is not ready.
    wanted: RefCell<Vec<(JobId, Purpose)>>,
    /// The jobs that have had an effect, or have read a value that came of one.
    effectful: RefCell<BTreeMap<JobId, Box<Calls>>>,
    outermost_asked: Cell<Option<usize>>,
}

impl<'a> Worklist<'a> {
    pub fn new(budget: &'a Budget<'a>) -> Self {
        Self {
            budget,
            states: Paged::new().into(),
            active: RefCell::default(),
            provisional: RefCell::default(),
            wanted: RefCell::default(),
            effectful: RefCell::default(),
            outermost_asked: Cell::default(),
        }
    }

    fn state(&self, job: JobId) -> State {
        self.states.borrow().get(job).cloned().unwrap_or_default()
    }

    #[inline]
    fn set(&self, job: JobId, state: State) {
        *self.states.borrow_mut().get_mut(job) = state;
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
        // Whether such a job has run yet must make no difference to code that may have no effect.
        if self.effectful.borrow().contains_key(&job) {
            self.budget.effects.permit()?;
        }
        let purpose = self.budget.effects.purpose().min(Purpose::Ahead);
        match self.state(job) {
            State::Done(value) => Ok(value),
            State::Blocked if purpose != Purpose::Needed => Err(Error::blocked()),
            State::Failed(error, asked) => {
                asked.into_iter().for_each(|position| note_asked(position as usize));
                Err(Error::because_of(job, error.propagation()).waiting_for(error.waits_for()))
            }
            State::Active(position) => {
                note_asked(position);
                Err(self.cycle(jobs, position))
            }
            State::Fresh | State::Visited | State::Blocked => {
                self.wanted.borrow_mut().push((job, purpose));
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
        let mut error = Error::new(ErrorKind::Cycle).with_propagation(Propagation::Cyclic);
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
    pub fn complete(&self, jobs: &dyn Jobs, job: JobId) {
        let mut inputs = Vec::new();
        jobs.inputs(job, &mut inputs);
        if !inputs.is_empty() && matches!(self.state(job), State::Fresh) {
            self.set(job, State::Visited);
            self.prefetch(jobs, inputs);
        }
        self.demand(jobs, job, Purpose::Needed);
    }

    /// Runs `work`, which reads jobs but is none, until all that it reads is computed. Its error
    /// is fit to be passed to [`Worklist::explained`].
    pub fn drive<T>(&self, jobs: &dyn Jobs, mut work: impl FnMut() -> Result<T>) -> Result<T> {
        let (effects, mut calls) = (&self.budget.effects, None);
        loop {
            let outcome = effects.in_job(effects.purpose(), &mut calls, &mut work);
            let wanted = self.wanted.take();
            match outcome {
                Err(error)
                    if error.propagation() == Propagation::Suspended && !self.budget.is_spent() =>
                {
                    self.prefetch(jobs, wanted.iter().map(|(job, _)| *job).collect());
                    wanted.into_iter().for_each(|(job, purpose)| self.demand(jobs, job, purpose));
                    if self.budget.is_spent() {
                        return Err(error);
                    }
                }
                outcome => return outcome,
            }
        }
    }

    /// Runs jobs ahead of need, depth first: each is expanded when first met, and run when met again.
    pub fn prefetch(&self, jobs: &dyn Jobs, mut inputs: Vec<JobId>) {
        let mut stack: Vec<(JobId, bool)> =
            inputs.drain(..).rev().map(|input| (input, false)).collect();
        while let Some((job, is_expanded)) = stack.pop().filter(|_| !self.budget.is_spent()) {
            if is_expanded {
                self.demand(jobs, job, Purpose::Ahead);
            } else if matches!(self.states.borrow().get(job), None | Some(State::Fresh)) {
                self.set(job, State::Visited);
                jobs.inputs(job, &mut inputs);
                stack.push((job, true));
                stack.extend(inputs.drain(..).rev().map(|input| (input, false)));
            }
        }
    }

    fn demand(&self, jobs: &dyn Jobs, mut job: JobId, mut purpose: Purpose) {
        // What is left to run after `job`: suspended jobs, and those that they asked for.
        let mut waiting = Vec::new();
        while !self.budget.is_spent() {
            if let Some(position) = self.activate(job, purpose) {
                self.outermost_asked.set(None);
                match self.attempt(jobs, job, purpose) {
                    Err(error)
                        if error.propagation() == Propagation::Suspended
                            && !self.budget.is_spent() =>
                    {
                        waiting.push((job, purpose));
                        waiting.extend(self.wanted.borrow_mut().drain(..).rev());
                    }
                    outcome => self.finish(job, position, outcome),
                }
            }
            let Some(next) = waiting.pop() else { return };
            (job, purpose) = next;
        }
    }

    #[inline]
    fn attempt(&self, jobs: &dyn Jobs, job: JobId, purpose: Purpose) -> Result<Value> {
        self.budget.spend_steps(1)?;
        let mut calls = self.effectful.borrow_mut().remove(&job);
        let outcome = self.budget.effects.in_job(purpose, &mut calls, || jobs.run(job));
        if let Some(calls) = calls {
            self.effectful.borrow_mut().insert(job, calls);
        }
        outcome
    }

    /// The job's position among the active ones, unless it is finished.
    #[inline]
    fn activate(&self, job: JobId, purpose: Purpose) -> Option<usize> {
        match self.states.borrow().get(job) {
            Some(State::Done(_) | State::Failed(..)) => return None,
            Some(State::Blocked) if purpose != Purpose::Needed => return None,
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
            outcome.as_ref().is_err_and(|error| error.propagation() == Propagation::Cyclic);
        let asked = self.outermost_asked.get().filter(|_| is_cyclic);
        let waits_on = asked.filter(|asked| *asked < position).map(|asked| asked as u32);
        self.set(
            job,
            match outcome {
                Ok(value) => State::Done(value),
                Err(error) if error.is_blocked() => State::Blocked,
                Err(error) => State::Failed(error, waits_on),
            },
        );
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

    /// The size of the job's value, if it has one.
    #[inline]
    pub fn extent_of(&self, job: JobId) -> Option<Extent> {
        if let State::Done(value) = self.states.borrow().get(job)? {
            Some(value.extent())
        } else {
            None
        }
    }

    /// Moves out the values of the first `count` jobs, where they have one.
    pub fn into_values(self, count: usize) -> Vec<Option<Value>> {
        let mut states = self.states.into_inner();
        let taken = (0..count).map(|job| std::mem::take(states.get_mut(job)));
        taken.map(|state| if let State::Done(value) = state { Some(value) } else { None }).collect()
    }

    /// `error`, after the diagnostics of the jobs that it came of.
    pub fn explained(&self, error: Error) -> Error {
        let states = self.states.borrow();
        let error_of = |job: JobId| {
            if let Some(State::Failed(error, _)) = states.get(job) { Some(error) } else { None }
        };
        let mut error = error;
        if self.budget.is_spent() {
            // Whichever job ran out is the reason that the others did not finish.
            let is_fatal = |job: &JobId| {
                error_of(*job).is_some_and(|it| it.propagation() == Propagation::Fatal)
            };
            let fatal = states
                .iter()
                .map(|(job, _)| job)
                .filter(is_fatal)
                .map(|job| Error::because_of(job, Propagation::Fatal));
            error = fatal.fold(error, Error::and).with_propagation(Propagation::Fatal);
        }
        match error.after_upstream(error_of) {
            all if all.is_blocked() || !all.diagnostics().is_empty() => all,
            _ if self.budget.is_spent() => self.budget.cause(),
            _ => Error::internal("a failure has no cause"),
        }
    }

    /// The diagnostic at the start of the chain of failures that ends in `error`. `known` keeps the
    /// start for each job on the way, since many errors may share one long chain.
    pub fn first_cause(
        &self,
        error: &Error,
        known: &mut HashMap<JobId, JobId>,
    ) -> Option<Diagnostic> {
        let (states, mut error, mut chain) = (self.states.borrow(), error, Vec::new());
        while let (None, Some(job)) = (error.diagnostics().first(), error.upstream().first()) {
            let job = *known.get(job).unwrap_or(job);
            let State::Failed(earlier, _) =
                states.get(job).filter(|_| chain.len() < states.end())?
            else {
                return None;
            };
            chain.push(job);
            error = earlier;
        }
        known.extend(chain.iter().filter_map(|job| Some((*job, *chain.last()?))));
        error.diagnostics().first().cloned()
    }

    /// The error of each job that failed.
    pub fn failures(&self) -> BTreeMap<JobId, Error> {
        let failure = |(job, state): (JobId, &State)| {
            if let State::Failed(error, _) = state { Some((job, error.clone())) } else { None }
        };
        self.states.borrow().iter().filter_map(failure).collect()
    }
}
