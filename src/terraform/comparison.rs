//! A project and its state as two documents that a planner can compare.

use std::collections::BTreeMap;

use super::resources::{Action, Resources};
use crate::document::Document;
use crate::error::{Diagnostic, Error, Result, Severity};
use crate::state::path_of;
use crate::value::{Path, PathStep, Value};

/// The managed instances of a project and its root outputs, keyed as they are referred to.
pub(crate) struct Comparison {
    /// As the state has them.
    pub before: Document,
    /// As they are written. What agrees with the state is the same on both sides.
    pub after: Document,
    /// The warnings of evaluating them.
    pub warnings: Vec<Diagnostic>,
}

impl Comparison {
    pub(super) fn of(resources: Resources) -> Result<Self> {
        let (errors, warnings): (Vec<_>, _) =
            resources.diagnostics.into_iter().partition(|it| it.severity() == Severity::Error);
        errors.into_iter().map(Error::from).reduce(Error::and).map_or(Ok(()), Err)?;
        let instances =
            resources.instances.into_iter().filter(|it| !it.is_data && it.action != Action::Forget);
        let outputs = resources
            .outputs
            .into_iter()
            .map(|it| (Path::from_iter(["output", &it.name]), it.action, it.before, it.after));
        let (mut before, mut after) = (Vec::new(), Vec::new());
        for (path, action, old, new) in
            instances.map(|it| (path_of(&it.names), it.action, it.before, it.after)).chain(outputs)
        {
            let new = if action == Action::NoOp {
                old.clone().sensitive_if(new.is_sensitive())
            } else {
                closed(&new)
            };
            before.extend((!old.is_null()).then(|| (path.clone(), old)));
            after.extend((!new.is_null()).then_some((path, new)));
        }
        let [before, after] = [before, after].map(|all| {
            Document::from(nested(all.iter().map(|(path, it)| (&**path, it)).collect()))
        });
        Ok(Self { before, after, warnings })
    }
}

/// `value`, with each block as a map of what is known of it.
fn closed(value: &Value) -> Value {
    match value.exposed() {
        _ if value.is_wholly_known() => return value.clone(),
        Value::Unknown(_) if let Some(known) = value.known_entries() => {
            Value::object(known.iter().map(|(name, it)| (name.clone(), closed(it))))
        }
        Value::Sequence(items) if items.is_tuple() => Value::tuple(items.iter().map(closed)),
        other => other.clone(),
    }
    .sensitive_if(value.is_sensitive())
}

/// One value that has each of `parts` at its path. An index is a key, since a state may skip some.
fn nested(parts: Vec<(&[PathStep], &Value)>) -> Value {
    let mut members = BTreeMap::<_, Vec<_>>::new();
    for (path, value) in parts {
        let Some((step, rest)) = path.split_first() else { return value.clone() };
        members.entry(step.key().unwrap_or_default()).or_default().push((rest, value));
    }
    Value::object(members.into_iter().map(|(key, parts)| (key, nested(parts))))
}
