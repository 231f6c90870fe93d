//! The names that can follow what has been typed. The keys of a sensitive map are never among them.

use std::collections::BTreeSet;

use hil_eval::{Expression, Project, Result, Value};

use super::entry::COMMANDS;

/// The unfinished word at the end of `before`, and the words that can take its place.
pub fn words<'a>(project: &Project, before: &'a str) -> (&'a str, Vec<String>) {
    let (typed, names) = project.completions(before);
    match before.strip_suffix(typed).unwrap_or_default().trim_end() {
        ":" if !before.contains(' ') => (
            before,
            COMMANDS
                .iter()
                .map(|(name, ..)| name.to_string())
                .filter(|name| name.starts_with(before))
                .collect(),
        ),
        ":help" => (
            typed,
            names.iter().filter_map(|name| name.strip_suffix('(')).map(String::from).collect(),
        ),
        _ => (typed, names),
    }
}

/// The names that a reference can start with.
pub fn root_names(project: &Project) -> BTreeSet<String> {
    project.completions("").1.into_iter().filter(|name| !name.ends_with('(')).collect()
}

pub fn value_of(project: &Project, reference: &str) -> Result<Value> {
    project.evaluate(&Expression::parse_with(reference, project.options())?)
}

/// The keys of a map, and the known attributes of an unknown.
pub fn keys(value: &Value) -> Vec<String> {
    let entries = value.as_mapping().or_else(|| value.as_unknown()?.known_attributes());
    entries.iter().flat_map(|entries| entries.iter()).map(|(key, _)| key.to_string()).collect()
}
