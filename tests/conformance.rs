//! Runs the cases under `tests/cases`, and shows every failure.
#![cfg(all(feature = "cli", feature = "functions"))]

#[path = "support/shell.rs"]
mod shell;

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::Path;

use hil_eval::{Document, Expression, Format, Options, Scope, Value};
use serde::Deserialize;

const CASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases");

fn lines_of<T: serde::de::DeserializeOwned>(path: impl AsRef<Path>) -> Vec<T> {
    let text = fs::read_to_string(path).unwrap();
    text.split('\n')
        .filter(|line| !line.is_empty())
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

fn assert_none(failures: &[String]) {
    assert!(failures.is_empty(), "{} failed:\n{}", failures.len(), failures.join("\n"));
}

#[derive(Deserialize)]
struct ExpressionCase {
    expr: String,
    /// `None` for an error.
    want: Option<String>,
}

fn console(text: &str, scope: &Scope) -> hil_eval::Result<String> {
    let expression = Expression::parse_either(text, &Options::new())?;
    match expression.type_query() {
        Some(argument) => Ok(argument.evaluate(scope)?.type_to_string()),
        None => Ok(expression.evaluate(scope)?.to_string()),
    }
}

/// OpenTofu prints about 155 digits of an endless fraction, and its float functions vary in the last.
fn is_same_text(got: &str, want: &str, expr: &str) -> bool {
    let words = |text| str::split_inclusive(text, |c: char| !c.is_ascii_digit() && c != '.');
    let is_close = |(ours, theirs): (&str, &str)| {
        let [a, b] =
            [ours, theirs].map(|word| word.trim_end_matches(|c: char| !c.is_ascii_digit()));
        let is_inexact =
            b.len() > if expr.contains("pow(") || expr.contains("log(") { 16 } else { 100 };
        let is_near = a
            .parse::<f64>()
            .is_ok_and(|a| b.parse::<f64>().is_ok_and(|b| (a - b).abs() <= b / 1e15));
        is_inexact && is_near && ours[a.len()..] == theirs[b.len()..]
    };
    words(got).count() == words(want).count()
        && words(got).zip(words(want)).all(|pair| pair.0 == pair.1 || is_close(pair))
}

#[test]
fn expressions_give_opentofus_answers() {
    let scope = Document::from_file(format!("{CASES}/scope.json")).unwrap();
    let scope = Scope::from_serialize(scope).unwrap();
    let differences: Vec<ExpressionCase> = lines_of(format!("{CASES}/differences.jsonl"));
    let ours: HashMap<_, _> = differences.iter().map(|case| (&case.expr, &case.want)).collect();
    let cases: Vec<ExpressionCase> =
        shell::files_in("tests/cases/expressions").into_iter().flat_map(lines_of).collect();
    assert!(differences.len() * 50 <= cases.len(), "more than 2% of the cases differ");

    let failures = cases.iter().chain(&differences).filter_map(|ExpressionCase { expr, want }| {
        match (console(expr, &scope), ours.get(expr).copied().unwrap_or(want)) {
            (Ok(got), Some(want)) if is_same_text(&got, want, expr) => None,
            (Err(_), None) => None,
            (got, want) => Some(format!("{expr}\n  want {want:?}\n  got  {got:?}")),
        }
    });
    assert_none(&failures.collect::<Vec<_>>());
}

#[derive(Deserialize)]
struct PlanCase {
    name: String,
    before: serde_json::Value,
    config: serde_json::Value,
    change: serde_json::Value,
}

#[test]
fn plans_give_opentofus_change_objects() {
    let cases: Vec<PlanCase> = lines_of(format!("{CASES}/plans.jsonl"));
    let failures = cases.iter().filter_map(|PlanCase { name, before, config, change }| {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("before.json"), before.to_string()).unwrap();
        fs::write(folder.path().join("config.json"), config.to_string()).unwrap();
        let output = std::process::Command::new(env!("CARGO_BIN_EXE_hil-eval"))
            .args(["plan", "config.json", "--before", "before.json", "-o", "json", "--scope"])
            .arg(format!("{CASES}/scope.json"))
            .current_dir(&folder)
            .output()
            .unwrap();
        let got: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
        (got["output_changes"] != serde_json::json!({name: change}))
            .then(|| format!("{name}: {output:?}"))
    });
    assert_none(&failures.collect::<Vec<_>>());
}

#[derive(Deserialize)]
struct CommandFile {
    case: Vec<CommandCase>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct CommandCase {
    name: String,
    run: String,
    files: BTreeMap<String, String>,
    exit: i32,
    json: Option<String>,
    stdout: Option<String>,
    stdout_has: Vec<String>,
    stderr_has: Vec<String>,
    never: Vec<String>,
}

/// With exact numbers, which serde_json would round.
fn json(text: &str) -> Option<Value> {
    (!text.trim().is_empty())
        .then(|| Document::parse(text, Format::Json).ok())
        .flatten()
        .map(|document| document.to_value())
}

impl CommandCase {
    fn failure(&self) -> Option<String> {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in &self.files {
            let path = folder.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        let output = shell::run(&self.run, folder.path());
        let (out, err) =
            (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
        let chomp = |text: &str| text.strip_suffix('\n').unwrap_or(text).to_owned();
        let is_shown = |part: &str| out.contains(part) || err.contains(part);
        let checks = [
            ("exit", output.status.code() == Some(self.exit)),
            ("json", self.json.as_ref().is_none_or(|want| json(&out) == Some(json(want).unwrap()))),
            ("stdout", self.stdout.as_ref().is_none_or(|want| chomp(&out) == chomp(want))),
            ("stdout_has", self.stdout_has.iter().all(|part| out.contains(part))),
            ("stderr_has", self.stderr_has.iter().all(|part| err.contains(part))),
            ("never", !self.never.iter().any(|part| is_shown(part)) && !is_shown("panicked")),
            ("brevity", err.len() <= 20_000),
        ];
        let (check, _) = checks.into_iter().find(|(_, holds)| !holds)?;
        Some(format!(
            "{}: `{check}` fails\n  {}\n  stdout {out:.600}\n  stderr {err:.600}",
            self.name, output.status
        ))
    }
}

fn run_commands(is_wanted: impl Fn(&Path) -> bool) {
    let files = shell::files_in("tests/cases/commands").into_iter().filter(|path| is_wanted(path));
    let cases: Vec<_> = files
        .flat_map(|path| {
            toml::from_str::<CommandFile>(&fs::read_to_string(path).unwrap()).unwrap().case
        })
        .collect();
    assert!(!cases.is_empty());
    let failures =
        cases.iter().filter(|case| shell::can_run(&case.run)).filter_map(CommandCase::failure);
    assert_none(&failures.collect::<Vec<_>>());
}

#[test]
fn commands_behave_as_their_cases_say() {
    run_commands(|path| !path.ends_with("limits.toml"));
}

#[test]
fn commands_refuse_what_is_past_a_limit_and_finish_what_is_not() {
    run_commands(|path| path.ends_with("limits.toml"));
}
