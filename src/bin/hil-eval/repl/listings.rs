//! What `:help`, `:vars` and `:refs` print.

use hil_eval::{ErrorKind, Expression, Function, Project, Result, Value};

use super::complete::{keys, root_names, value_of};
use super::entry::COMMANDS;
use crate::messages::usage;
use crate::refs;

const SUMMARY_CHARACTERS_MAX: usize = 60;

pub fn help(project: &Project, topic: &str) -> Result<String> {
    let (functions, name) = (project.scope().functions(), topic.trim_end_matches(['(', ')']));
    if name.is_empty() {
        return Ok(overview());
    }
    if let Some(function) = functions.iter().find(|function| function.name() == name) {
        return Ok(describe(function));
    }
    let related: Vec<_> = functions
        .iter()
        .filter(|function| name == "functions" || function.name().contains(name))
        .map(|function| (function.name().into(), function.get_summary().into()))
        .collect();
    if related.is_empty() {
        return Err(usage("there is no such function; `:help functions` lists them"));
    }
    Ok(table(&related))
}

fn overview() -> String {
    let entries = [
        ("EXPR", "Print a value; with a marker outside quotes, the entry is a template"),
        ("NAME = EXPR", "Bind a name"),
        ("type(EXPR)", "Print a value's type"),
    ];
    let entries = entries.map(|(form, meaning)| (form.into(), meaning.into()));
    let commands =
        COMMANDS.map(|(name, argument, meaning)| (format!("{name} {argument}"), meaning.into()));
    table(&[&entries[..], &commands[..]].concat())
        + "\nAn open bracket, marker or heredoc continues on the next line. Tab completes names.\n\
           Ctrl-C clears the line, or stops an evaluation.\n"
}

fn describe(function: &Function) -> String {
    let example = function.get_example().map(|(call, result)| format!("  > {call}\n  {result}\n"));
    format!("{function}\n  {}\n{}", function.get_summary(), example.unwrap_or_default())
}

pub fn variables(project: &Project) -> Result<String> {
    let row = |name: String| match value_of(project, &name) {
        Ok(value) => Ok((name, summary(&value))),
        Err(error) if *error.kind() == ErrorKind::Interrupted => Err(error),
        Err(_) => Ok((name, "(has an error)".into())),
    };
    Ok(table(&root_names(project).into_iter().map(row).collect::<Result<Vec<_>>>()?))
}

/// A value in part of one line.
fn summary(value: &Value) -> String {
    let text = match value {
        Value::Mapping(_) => format!("{{{}}}", keys(value).join(", ")),
        Value::Sequence(items) if items.len() == 1 => "[1 element]".into(),
        Value::Sequence(items) => format!("[{} elements]", items.len()),
        Value::String(text) => format!("{:?}", text.as_str()),
        other => other.to_string(),
    };
    let mut characters = text.chars().filter(|character| !character.is_control());
    let kept: String = characters.by_ref().take(SUMMARY_CHARACTERS_MAX).collect();
    kept + characters.next().map_or("", |_| "…")
}

pub fn references(project: &Project, code: &str) -> Result<String> {
    let variables = match code {
        "" if project.configs().is_empty() && project.module().is_none() => {
            return Err(usage("no file is loaded; write `:refs EXPR`, or `:load FILE` first"));
        }
        "" => project.variables(),
        _ => Expression::parse_either(code, project.options())?.variables(),
    };
    let row = |row: refs::Row<'_>| {
        let users = Vec::from_iter(row.used_by).join(", ");
        let lead = if users.is_empty() { "" } else { ", used by " };
        (row.key.into(), format!("{}{lead}{users}", row.kind))
    };
    Ok(table(&refs::rows(&variables).into_iter().map(row).collect::<Vec<_>>()))
}

fn table(rows: &[(String, String)]) -> String {
    const WIDTH_MAX: usize = 40;
    let widest = rows.iter().map(|(left, _)| left.chars().count()).max();
    let width = widest.unwrap_or(0).min(WIDTH_MAX);
    rows.iter().map(|(left, right)| format!("{left:width$}  {right}\n")).collect()
}
