//! The result of a check: what its two passes have found, once each and in order.

use std::collections::{BTreeMap, HashSet};

use crate::error::{Diagnostic, Error, ErrorKind, Severity};

#[derive(Default)]
pub(crate) struct Found {
    /// What shows without evaluating, such as a misspelt name.
    pub mistakes: Vec<Diagnostic>,
    /// What evaluating with unknowns has run into. It meets many of the mistakes again.
    pub failures: Vec<Diagnostic>,
}

fn place(diagnostic: &Diagnostic) -> (&str, u32, u32) {
    diagnostic.location().map_or(("", 0, 0), |it| (it.file(), it.span().start, it.span().end))
}

impl Found {
    pub fn add_mistake(&mut self, error: &Error) {
        self.mistakes.extend_from_slice(error.diagnostics());
    }

    pub fn into_diagnostics(self) -> Vec<Diagnostic> {
        let Self { mistakes, mut failures } = self;
        // Terraform refuses more cycles than we do, but one that fails here needs no second word.
        let is_cycle = |it: &Diagnostic| it.kind == ErrorKind::Cycle;
        let has_cycle = failures.iter().any(is_cycle);
        let mut all =
            Vec::from_iter(mistakes.into_iter().filter(|it| !(has_cycle && is_cycle(it))));
        let errors = || all.iter().filter(|it| it.severity() == Severity::Error);
        let ends: BTreeMap<_, _> =
            errors().map(place).map(|(file, start, end)| ((file, start), end)).collect();
        // A schema's error inside a nested block is met again at the outermost one.
        let is_invalid = |it: &&Diagnostic| matches!(it.kind, ErrorKind::Invalid(_));
        let messages: HashSet<_> =
            errors().filter(is_invalid).map(|it| (place(it).0, it.message())).collect();
        failures.retain(|failure| {
            let (file, start, end) = place(failure);
            let nearest =
                ends.range((file, 0)..=(file, end.saturating_sub(1).max(start))).next_back();
            let repeats = nearest.is_some_and(|((_, from), to)| {
                *from >= start && *to <= end && matches!(failure.kind, ErrorKind::Undefined(_))
                    || *from <= start && end <= *to
            });
            !repeats && !messages.contains(&(file, failure.message()))
        });
        // One failure may come with other details in each instance.
        failures.sort_by_key(|it| it.severity() != Severity::Error);
        let mut seen = HashSet::new();
        failures.retain(|it| {
            it.location().is_none()
                || seen.insert((it.location().map(ToString::to_string), it.kind.to_string()))
        });
        all.append(&mut failures);

        let mut seen = HashSet::new();
        all.retain(|it| seen.insert((it.location().map(ToString::to_string), it.message())));
        all
    }
}

/// Sorted by file and position.
pub(crate) fn in_order(mut all: Vec<Diagnostic>) -> Vec<Diagnostic> {
    all.sort_by(|a, b| place(a).cmp(&place(b)));
    Diagnostic::limit_suggestions(&mut all);
    all
}
