//! Runs each case under `tests/cases`, and each page of the manual, as a test of its own. The README
//! there says how to pick one.

mod commands;
mod expressions;
mod jq;
mod manual;
mod plans;
mod shell;

use std::collections::HashSet;
use std::fs;
use std::path::Path;
use std::process::ExitCode;

use libtest_mimic::{Arguments, FormatSetting, Trial};
use serde::de::DeserializeOwned;

const CASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases");

fn main() -> ExitCode {
    let mut words = std::env::args();
    if words.next().is_some_and(|program| Path::new(&program).ends_with("jq")) {
        let result = jq::run(words).inspect_err(|error| eprintln!("jq: {error}"));
        // No case expects this status of the command.
        return result.map_or(ExitCode::from(5), |()| ExitCode::SUCCESS);
    }
    let mut arguments = Arguments::from_args();
    // A line for each of thousands of cases would bury the rest of `cargo test`.
    if arguments.filter.is_none() && !arguments.list {
        arguments.format.get_or_insert(FormatSetting::Terse);
    }
    let has_functions = cfg!(feature = "functions");
    let has_command = has_functions && cfg!(feature = "cli");
    let kinds = [
        (commands::trials(), has_command),
        (manual::trials(), has_command),
        (plans::trials(), has_command),
        (expressions::trials(), has_functions),
    ];
    let mut trials = Vec::new();
    for (kind, is_built) in kinds {
        trials.extend(kind.into_iter().map(|trial| trial.with_ignored_flag(!is_built)));
    }
    let mut names = HashSet::new();
    for name in trials.iter().map(Trial::name) {
        assert!(names.insert(name), "two cases are named `{name}`");
    }
    libtest_mimic::run(&arguments, trials).exit_code()
}

/// `folder::file::title` on one line. It holds no position, so a new case renames no other.
fn name_of(file: &Path, title: &str) -> String {
    let file = file.strip_prefix(CASES).unwrap().with_extension("");
    let mut name: String = file.iter().map(|part| format!("{}::", part.display())).collect();
    for character in title.chars() {
        match character != ' ' && (character.is_control() || character.is_whitespace()) {
            true => name.extend(character.escape_unicode()),
            false => name.push(character),
        }
    }
    name
}

fn lines_of<T: DeserializeOwned>(file: &Path) -> Vec<T> {
    let text = fs::read_to_string(file).unwrap();
    let parse = |(line, number)| {
        serde_json::from_str(line)
            .unwrap_or_else(|error| panic!("{}:{number}: {error}", file.display()))
    };
    text.split('\n').zip(1..).filter(|(line, _)| !line.is_empty()).map(parse).collect()
}
