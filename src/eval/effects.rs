//! Keeping effects, which are lazy sources and impure calls, to those that the result needs.
//!
//! Some code runs although its value may not matter: a branch that is not taken has a say in the
//! type, and a worklist runs jobs ahead of need. Such code is blocked where it would have an effect.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{BTreeMap, VecDeque};

use super::host::Host;
use crate::error::{Diagnostic, Error, Result};
use crate::value::{Path, Text, Value};

/// Why code is running.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Purpose {
    #[default]
    Needed,
    /// Its value is kept for whatever turns out to need it.
    Ahead,
    /// It is a branch that is not taken, or an operand that the other may decide.
    Untaken,
}

#[derive(Default)]
pub(crate) struct Effects {
    purpose: Cell<Purpose>,
    /// Of the running job. `None` until it has had an effect, or has read a value that came of one.
    calls: Cell<Option<Box<Calls>>>,
    answers: OnceCell<Box<Answers>>,
    counts: Cell<Counts>,
    /// Of the jobs that are running, outermost first.
    warnings: RefCell<Vec<Error>>,
    /// The warnings that have their place already, and belong to no job.
    pub reports: RefCell<Vec<Diagnostic>>,
}

/// What has been asked outside, so that nothing is asked twice.
#[derive(Default)]
struct Answers {
    of_sources: RefCell<BTreeMap<Path, Result<Option<Value>>>>,
    /// The system searches its whole list for each variable.
    of_environment: RefCell<foldhash::HashMap<Text, Value>>,
}

/// These tell whether a part of the code has done more than compute.
#[derive(Clone, Copy, Default)]
pub(super) struct Counts {
    pub permits: u64,
    pub varying_calls: u64,
}

/// The impure calls of one job. When a suspended job starts over, they are not made again.
#[derive(Default)]
pub(super) struct Calls {
    to_replay: VecDeque<Call>,
    made: VecDeque<Call>,
}

struct Call {
    function: Text,
    arguments: Vec<Value>,
    outcome: Result<Value>,
}

impl Effects {
    #[inline]
    pub(super) fn purpose(&self) -> Purpose {
        self.purpose.get()
    }

    #[inline]
    pub fn is_untaken(&self) -> bool {
        self.purpose() == Purpose::Untaken
    }

    #[inline]
    pub fn untaken<T>(&self, work: impl FnOnce() -> T) -> T {
        let outer = self.purpose.replace(Purpose::Untaken);
        let outcome = work();
        self.purpose.set(outer);
        outcome
    }

    #[inline]
    pub(super) fn counts(&self) -> Counts {
        self.counts.get()
    }

    /// Notes a warning, unless the running code is not taken.
    pub fn warn(&self, warning: impl FnOnce() -> Error) {
        if !self.is_untaken() && self.warnings.borrow().len() < Diagnostic::WARNINGS_MAX {
            self.warnings.borrow_mut().push(warning());
        }
    }

    /// What `work` gives, and the warnings that it has noted.
    #[inline]
    pub fn with_warnings<T>(&self, work: impl FnOnce() -> T) -> (T, Vec<Error>) {
        let first = self.warnings.borrow().len();
        let outcome = work();
        let mut warnings = self.warnings.borrow_mut();
        (outcome, if warnings.len() > first { warnings.split_off(first) } else { Vec::new() })
    }

    pub(super) fn note_varying_call(&self) {
        self.counts.update(|counts| Counts { varying_calls: counts.varying_calls + 1, ..counts });
    }

    /// Runs a job, given the `calls` of its earlier attempts, which it adds to.
    #[inline]
    pub(super) fn in_job<T>(
        &self,
        purpose: Purpose,
        calls: &mut Option<Box<Calls>>,
        run: impl FnOnce() -> T,
    ) -> T {
        if let Some(Calls { to_replay, made }) = calls.as_deref_mut() {
            made.append(to_replay);
            std::mem::swap(made, to_replay);
        }
        let outer = (self.purpose.replace(purpose), self.calls.replace(calls.take()));
        let outcome = run();
        self.purpose.set(outer.0);
        *calls = self.calls.replace(outer.1);
        outcome
    }

    /// Fails unless the running code may have an effect, or read what came of one.
    pub(super) fn permit(&self) -> Result<()> {
        if self.purpose() != Purpose::Needed {
            return Err(Error::blocked());
        }
        self.with_calls(|_| ());
        self.counts.update(|counts| Counts { permits: counts.permits + 1, ..counts });
        Ok(())
    }

    /// What a lazy source says of `path`. It is asked at most once.
    pub(super) fn answer(
        &self,
        path: Path,
        ask: impl FnOnce(&Path) -> Result<Option<Value>>,
    ) -> Result<Option<Value>> {
        self.permit()?;
        self.answers
            .get_or_init(Box::default)
            .of_sources
            .borrow_mut()
            .entry(path)
            .or_insert_with_key(ask)
            .clone()
    }

    /// The environment's variable `name`, if it is set.
    pub(super) fn variable(&self, host: &Host, name: &str) -> Result<Option<Value>> {
        let mut known = self.answers.get_or_init(Box::default).of_environment.borrow_mut();
        if let Some(value) = known.get(name) {
            return Ok(Some(value.clone()));
        }
        let value = host.variable(name)?;
        known
            .extend(value.clone().filter(Value::is_wholly_known).map(|value| (name.into(), value)));
        Ok(value)
    }

    pub(super) fn call(
        &self,
        function: &Text,
        arguments: Vec<Value>,
        body: impl FnOnce() -> Result<Value>,
    ) -> Result<Value> {
        self.permit()?;
        let is_same = |call: &Call| call.function == *function && call.arguments == arguments;
        let replayed = self
            .with_calls(|calls| calls.to_replay.remove(calls.to_replay.iter().position(is_same)?));
        let call = replayed.unwrap_or_else(|| Call {
            function: function.clone(),
            arguments,
            outcome: body(),
        });
        let outcome = call.outcome.clone();
        self.with_calls(|calls| calls.made.push_back(call));
        outcome
    }

    fn with_calls<T>(&self, work: impl FnOnce(&mut Calls) -> T) -> T {
        let mut calls = self.calls.take().unwrap_or_default();
        let outcome = work(&mut calls);
        self.calls.set(Some(calls));
        outcome
    }
}
