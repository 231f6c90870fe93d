//! Shell lines that run the command, with what they must print.

use std::collections::BTreeMap;
use std::fs;

use hil_eval::{Document, Format, Value};
use libtest_mimic::{Failed, Trial};
use serde::Deserialize;

use crate::{name_of, shell};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    case: Vec<Case>,
}

/// An unknown field is refused, as a misspelt check would always pass.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Case {
    name: String,
    run: String,
    files: BTreeMap<String, String>,
    exit: i32,
    json: Option<String>,
    stdout: Option<String>,
    stdout_has: Vec<String>,
    stderr_has: Vec<String>,
    never: Vec<String>,
    seconds: Option<u64>,
}

pub fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    for path in shell::files_in("tests/cases/commands") {
        let file: File = toml::from_str(&fs::read_to_string(&path).unwrap())
            .unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        let trial = |case: Case| Trial::test(name_of(&path, &case.name), move || case.run());
        trials.extend(file.case.into_iter().map(trial));
    }
    trials
}

/// With exact numbers, which serde_json would round.
fn json(text: &str) -> Option<Value> {
    (!text.trim().is_empty())
        .then(|| Document::parse(text, Format::Json).ok())
        .flatten()
        .map(|document| document.to_value())
}

impl Case {
    fn run(&self) -> Result<(), Failed> {
        if self.name.is_empty() || self.run.is_empty() {
            return Err("a case needs `name` and `run`".into());
        }
        let folder = tempfile::tempdir()?;
        for (name, text) in &self.files {
            let path = folder.path().join(name);
            fs::create_dir_all(path.parent().unwrap())?;
            fs::write(path, text)?;
        }
        let seconds = self.seconds.unwrap_or(shell::USUAL_SECONDS);
        let output = shell::run(&self.run, folder.path(), seconds)?;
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
        let Some((check, _)) = checks.into_iter().find(|(_, holds)| !holds) else { return Ok(()) };
        let status = output.status;
        Err(format!("`{check}` fails\n{status}\nstdout {out:.600}\nstderr {err:.600}").into())
    }
}
