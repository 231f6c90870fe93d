//! Refusing rules that cannot work and identities that are ambiguous, so that comparing cannot fail.

use std::collections::hash_map::Entry;

use super::digest::{DigestMap, Digester, Ignored};
use super::outline::{Outline, is_set};
use super::path::EditStep;
use super::rules::{Effect, Guide, Identity, Rule, members, selects};
use crate::document::Document;
use crate::error::{Error, ErrorKind, Result};
use crate::source::Location;
use crate::value::{Path, PathStep, Value};

/// Finding a position is a search, and only the first errors are shown.
const LOCATED_MAX: usize = 40;
/// An error, with its copy of the path, is much larger than an element that has one.
const ERRORS_MAX: usize = 1000;

fn usage_error(message: String) -> Error {
    Error::new(ErrorKind::Usage(message.into()))
}

/// Checks what does not depend on the data.
pub(super) fn check_rules(rules: &[Rule]) -> Result<()> {
    for rule in rules {
        let (set, Effect::Set(identity)) = (&rule.pattern, &rule.effect) else { continue };
        let keys = if let Identity::Keys(keys) = identity { keys.as_slice() } else { &[] };
        if let Some(key) = keys.iter().find(|key| key.contains(&PathStep::Wildcard)) {
            return Err(usage_error(format!("the identity key `{key}` of `{set}` has a wildcard")));
        }
        for other in rules.iter().filter(|other| may_overlap(set, &other.pattern)) {
            match (&other.effect, other.pattern.get(set.len()..)) {
                (Effect::Set(rival), Some([])) if are_at_odds(identity, rival) => {
                    return Err(usage_error(format!("the set `{set}` is given two identities")));
                }
                (Effect::Ignore, Some([element, inside @ ..]))
                    if *element == PathStep::Wildcard =>
                {
                    if let Some(key) = keys.iter().find(|key| may_overlap(key, inside)) {
                        return Err(usage_error(format!(
                            "cannot ignore `{}`: the elements of `{set}` are identified by `{key}`",
                            other.pattern
                        )));
                    }
                }
                _ => {}
            }
        }
    }
    Ok(())
}

fn may_overlap(a: &[PathStep], b: &[PathStep]) -> bool {
    a.iter().zip(b).all(|(a, b)| a.matches(b) || b.matches(a))
}

fn are_at_odds(a: &Identity, b: &Identity) -> bool {
    match (a, b) {
        (Identity::Whole, _) | (_, Identity::Whole) => false,
        (Identity::Keys(a), Identity::Keys(b)) => a != b,
        (Identity::Function(a), Identity::Function(b)) => !std::sync::Arc::ptr_eq(a, b),
        _ => true,
    }
}

/// An ignored path that selects nothing is a mistake, and would let changes through unnoticed.
pub(super) fn check_ignored_paths(rules: &[Rule], sides: [&Value; 2]) -> Result<()> {
    let ignored = rules.iter().filter(|rule| matches!(rule.effect, Effect::Ignore));
    let unmatched = ignored.filter(|rule| !sides.iter().any(|side| selects(&rule.pattern, side)));
    let errors = unmatched.map(|Rule { pattern, .. }| {
        let error = usage_error(format!(
            "cannot ignore `{pattern}`: it matches nothing in the earlier or the new data"
        ));
        let with_wildcard = |at: usize| -> Path {
            let (head, tail) = pattern.split_at(at);
            head.iter().chain([&PathStep::Wildcard]).chain(tail).cloned().collect()
        };
        let matches = |path: &Path| sides.iter().any(|side| selects(path, side));
        match (1..pattern.len()).map(with_wildcard).find(matches) {
            Some(path) => error.with_help(format!("did you mean `{path}`?")),
            None => error,
        }
    });
    errors.reduce(Error::and).map_or(Ok(()), Err)
}

/// Checks the places of one side that the rules name.
pub(super) struct Checker<'a> {
    document: &'a Document,
    is_earlier: bool,
    digester: Digester,
    path: Path,
    /// How many steps of `path` lie outside all secrets.
    public_steps: usize,
    errors: Option<Error>,
}

impl<'a> Checker<'a> {
    pub fn new(document: &'a Document, is_earlier: bool) -> Self {
        let (digester, path) = Default::default();
        Self { document, is_earlier, digester, path, public_steps: 0, errors: None }
    }

    /// `secrets` are those of both sides, since each hides the other's.
    pub fn check(mut self, root: &Value, rules: &[Rule], secrets: Option<&Outline>) -> Result<()> {
        self.visit(root, &Guide::at_root(rules), secrets)?;
        self.errors.map_or(Ok(()), Err)
    }

    /// A usage error ends the walk, while errors in the data are gathered.
    fn visit(&mut self, value: &Value, guide: &Guide<'_>, secrets: Option<&Outline>) -> Result<()> {
        let value = value.exposed();
        if guide.identity().is_some() || is_set(value) {
            self.check_set(value, guide, secrets)?;
        }
        if guide.onward_rules().next().is_none() {
            return Ok(());
        }
        let is_public = usize::from(!secrets.is_some_and(Outline::is_find));
        self.public_steps += is_public;
        for (step, member) in members(value) {
            let inner = (guide.member(&step), secrets.and_then(|outer| outer.secrets_at(&step)));
            if !inner.0.is_empty() {
                self.path.push(step);
                self.visit(member, &inner.0, inner.1)?;
                self.path.pop();
            }
        }
        self.public_steps -= is_public;
        Ok(())
    }

    fn check_set(
        &mut self,
        set: &Value,
        guide: &Guide<'_>,
        secrets: Option<&Outline>,
    ) -> Result<()> {
        let Value::Sequence(elements) = set else {
            // Earlier data of another shape is just a change.
            if !(self.is_earlier || set.is_null() || set.is_unknown()) {
                self.report(
                    Error::invalid(format!("{} cannot be taken as a set", set.noun())),
                    None,
                );
            }
            return Ok(());
        };
        let by_position = guide.onward_rules().find(|(_, step)| matches!(step, PathStep::Index(_)));
        if let Some((Rule { pattern, .. }, _)) = by_position {
            let message = format!("`{pattern}` has an index into a set, which has no order");
            return Err(usage_error(message).with_help("write `[*]` to reach every element"));
        }
        if let Some(Rule { pattern, .. }) = guide.ignoring_all_members() {
            let message =
                format!("cannot ignore `{pattern}`: nothing is left to match elements by");
            return Err(usage_error(message).with_help("ignore the set itself, or a field of it"));
        }
        if let Some(identity @ (Identity::Keys(_) | Identity::Function(_))) = guide.identity() {
            let secrets = secrets.and_then(|outer| outer.secrets_at(&PathStep::Wildcard));
            self.check_identities(elements, identity, &guide.element(), secrets);
        }
        Ok(())
    }

    fn check_identities(
        &mut self,
        elements: &[Value],
        identity: &Identity,
        guide: &Guide<'_>,
        secrets: Option<&Outline>,
    ) {
        let mut first_with =
            DigestMap::with_capacity_and_hasher(elements.len(), Default::default());
        for (index, element) in elements.iter().enumerate() {
            let hidden = secrets.map(|secrets| secrets.hide(element));
            let step =
                match EditStep::to_element(hidden.as_ref().unwrap_or(element), identity, guide) {
                    Ok(step) => step,
                    Err(key) => {
                        let message =
                            format!("an element of this set lacks the identity key `{key}`");
                        self.report(Error::invalid(message), Some(index));
                        continue;
                    }
                };
            let Some(digest) = step.digest(&mut self.digester) else { continue };
            let mut whole = || self.digester.of_value(element, guide, Ignored::Included);
            match first_with.entry(digest) {
                Entry::Vacant(vacant) => _ = vacant.insert((index, whole())),
                Entry::Occupied(first) if element.is_wholly_known() && first.get().1 == whole() => {
                }
                Entry::Occupied(first) => self.report_ambiguity(&step, first.get().0, index),
            }
        }
    }

    fn report_ambiguity(&mut self, identity: &EditStep, first: usize, second: usize) {
        let error = Error::invalid("two different elements of this set have one identity")
            .with_detail(identity)
            .with_help("identify the elements by enough keys to tell them apart");
        let error = match self.locate(Some(first)) {
            Some(location) => error.with_note("the other element", Some(location)),
            None => error,
        };
        self.report(error, Some(second));
    }

    fn reported(&self) -> usize {
        self.errors.as_ref().map_or(0, |errors| errors.diagnostics().len())
    }

    fn locate(&self, element: Option<usize>) -> Option<Location> {
        let path = self.path.iter().cloned().chain(element.map(PathStep::Index));
        (self.reported() < LOCATED_MAX).then(|| self.document.location(&path.collect()))?
    }

    /// No excerpt is shown, since either side may hold the other's secrets.
    fn report(&mut self, error: Error, element: Option<usize>) {
        if self.reported() >= ERRORS_MAX {
            return;
        }
        let steps = self.path.iter().enumerate().map(|(position, step)| match step {
            PathStep::Key(_) if position >= self.public_steps => PathStep::Sensitive,
            step => step.clone(),
        });
        let error = error.under_key(&steps.collect()).located(self.locate(element));
        let error =
            if self.is_earlier { error.with_note("in the earlier data", None) } else { error };
        error.without_excerpts().add_to(&mut self.errors);
    }
}
