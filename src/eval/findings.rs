//! What a check has found in one expression so far, and how sure it is of each failure.

use std::cell::{Cell, RefCell};

use crate::error::{Error, ErrorKind, Propagation, Severity};
use crate::value::Value;

/// How far back a failure is looked for, so that the rounds of a loop do not repeat it.
const RECENT: usize = 16;

/// For which inputs a part of an expression decides the outcome.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Taken {
    Always,
    Sometimes,
    Never,
}

struct Finding {
    error: Error,
    /// Whether it fails the code around it for every input.
    is_sure: bool,
}

#[derive(Default)]
pub(super) struct Findings {
    list: RefCell<Vec<Finding>>,
    /// Counts the operations that some input may make fail.
    doubts: Cell<u64>,
}

/// The outcome of a part, before it is known whether that part is taken.
#[must_use]
pub(super) struct Part {
    /// What it gives for the inputs that do not make it fail.
    pub value: Value,
    pub is_doubtful: bool,
    found: Vec<Finding>,
}

impl Part {
    fn sure_errors(&self) -> impl Iterator<Item = &Error> {
        self.found.iter().filter(|it| it.is_sure).map(|it| &it.error)
    }

    pub fn always_fails(&self) -> bool {
        self.sure_errors().next().is_some()
    }

    pub fn is_on_cycle(&self) -> bool {
        self.sure_errors().any(|error| error.propagation() == Propagation::Cyclic)
    }

    /// Without the failures that `try` catches.
    pub fn caught(mut self) -> Self {
        self.found.retain(|it| it.error.propagation() > Propagation::Ordinary);
        self
    }

    pub fn involving_secret(mut self, is_sensitive: bool) -> Self {
        let marked = |it: Finding| Finding { error: it.error.involving_secret(is_sensitive), ..it };
        self.found = self.found.into_iter().map(marked).collect();
        self
    }
}

impl Findings {
    pub fn doubt(&self) {
        self.doubts.update(|count| count + 1);
    }

    /// Notes a failure, unless an input may mend it or it is reported elsewhere.
    pub fn note(&self, error: Error) {
        let first = error.diagnostics().first();
        let is_refusal = first.is_some_and(|it| matches!(it.kind, ErrorKind::NotAllowed(_)));
        let is_of_another = first.is_none()
            && !error.upstream().is_empty()
            && error.propagation() != Propagation::Cyclic;
        let is_sure = first.is_none_or(|it| it.severity() == Severity::Error);
        if is_refusal || is_of_another || error.waits_for().is_some() {
            return self.doubt();
        }
        self.doubts.update(|count| count + u64::from(!is_sure));
        self.add(Finding { error, is_sure });
    }

    fn add(&self, new: Finding) {
        let identity = |it: &Finding| {
            (it.is_sure, it.error.propagation(), it.error.diagnostics().first().map(|it| it.span))
        };
        let mut list = self.list.borrow_mut();
        if !list.iter().rev().take(RECENT).any(|old| identity(old) == identity(&new)) {
            list.push(new);
        }
    }

    /// Runs `work`, and holds back what it finds.
    pub fn part<E>(&self, work: impl FnOnce() -> Result<Value, E>) -> Result<Part, E> {
        let (outer, doubts) = (self.list.take(), self.doubts.get());
        let value = work();
        let (found, is_doubtful) =
            (self.list.replace(outer), self.doubts.replace(doubts) != doubts);
        Ok(Part { value: value?, is_doubtful, found })
    }

    /// Takes over what `part` has found, and gives its value.
    pub fn keep(&self, part: Part, taken: Taken) -> Value {
        let may_fail = part.is_doubtful || taken == Taken::Sometimes && part.always_fails();
        self.doubts.update(|count| count + u64::from(may_fail && taken != Taken::Never));
        for found in part.found {
            match taken {
                Taken::Always => self.add(found),
                Taken::Sometimes if found.error.propagation() != Propagation::Cyclic => {
                    self.add(Finding { is_sure: false, ..found })
                }
                _ => {}
            }
        }
        part.value
    }

    /// The failure that the caller must act on, if any, and the errors and warnings to report.
    pub fn finish(self) -> (Option<Error>, Vec<Error>) {
        let (mut outcome, mut reported) = (None, Vec::new());
        for Finding { error, is_sure } in self.list.into_inner() {
            let kind = error.diagnostics().first().map(|it| &it.kind);
            let ends_the_job =
                error.propagation() == Propagation::Cyclic || kind == Some(&ErrorKind::Omit);
            match kind {
                _ if is_sure && ends_the_job => outcome = outcome.or(Some(error)),
                None => {}
                Some(kind) if is_sure && *kind != ErrorKind::Required => reported.push(error),
                Some(_) => reported.push(error.softened()),
            }
        }
        (outcome, reported)
    }
}
