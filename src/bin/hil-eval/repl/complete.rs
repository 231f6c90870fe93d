//! The names that can follow what has been typed. The keys of a sensitive map are never among them.

use std::collections::BTreeSet;

use hil_eval::{Expression, Path, Project, Result, Value};

use super::entry::{COMMANDS, is_name, is_name_character};

/// The unfinished word at the end of `before`, and the words that can take its place.
pub fn words<'a>(project: &Project, before: &'a str) -> (&'a str, Vec<String>) {
    let mut typed = last_run(before, is_name_character);
    let lead = before.strip_suffix(typed).unwrap_or_default();
    let functions = project.scope().functions().into_iter().map(|function| function.name());
    let words: BTreeSet<String> = if lead == ":" {
        typed = before;
        COMMANDS.iter().map(|(name, ..)| name.to_string()).collect()
    } else if lead.trim_end() == ":help" {
        functions.map(String::from).collect()
    } else if let Some(owner) = lead.strip_suffix('.') {
        attributes(project, last_reference(owner))
    } else {
        root_names(project).into_iter().chain(functions.map(|name| format!("{name}("))).collect()
    };
    (typed, words.into_iter().filter(|word| word.starts_with(typed)).collect())
}

/// The names that a reference can start with.
pub fn root_names(project: &Project) -> BTreeSet<String> {
    let in_scope = project.scope().names().into_iter().map(String::from);
    in_scope.chain(written_keys(project, &Path::default())).filter(|name| is_name(name)).collect()
}

pub fn value_of(project: &Project, reference: &str) -> Result<Value> {
    project.evaluate(&Expression::parse_with(reference, project.options())?)
}

/// The keys of a map, and the known attributes of an unknown.
pub fn keys(value: &Value) -> Vec<String> {
    let entries = value.as_mapping().or_else(|| value.as_unknown()?.known_attributes());
    entries.iter().flat_map(|entries| entries.iter()).map(|(key, _)| key.to_string()).collect()
}

/// One failing template spoils the value of the map around it, but its keys are still of use.
fn attributes(project: &Project, reference: &str) -> BTreeSet<String> {
    let names = match (value_of(project, reference), reference.parse()) {
        (Ok(value), _) => keys(&value),
        (Err(_), Ok(path)) => written_keys(project, &path),
        (Err(_), Err(_)) => Vec::new(),
    };
    names.into_iter().filter(|name| is_name(name)).collect()
}

fn written_keys(project: &Project, path: &Path) -> Vec<String> {
    let written = project.configs().iter().filter_map(|config| config.document().get(path));
    let declared = project.module().into_iter().flat_map(|module| module.names_under(path));
    written.flat_map(|value| keys(&value)).chain(declared.map(String::from)).collect()
}

fn last_run(text: &str, is_part: impl Fn(char) -> bool) -> &str {
    let run = text.get(text.trim_end_matches(is_part).len()..).unwrap_or_default();
    run.trim_start_matches('-')
}

/// The reference that `text` ends with, such as `a.b[0]["c"]`.
fn last_reference(text: &str) -> &str {
    let is_dotted = |character| is_name_character(character) || character == '.';
    let mut lead = text;
    loop {
        lead = lead.strip_suffix(last_run(lead, is_dotted)).unwrap_or_default();
        match lead.strip_suffix(']').and_then(|inside| inside.rsplit_once('[')) {
            Some((before_index, _)) => lead = before_index,
            None => return text.get(lead.len()..).unwrap_or_default(),
        }
    }
}
