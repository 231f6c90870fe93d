//! Plans, with the change objects of `tofu show -json`.

use std::fs;
use std::path::Path;

use libtest_mimic::{Failed, Trial};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{CASES, lines_of, name_of, shell};

const SCRIPT: &str = "hil-eval plan config.json --before before.json --scope scope.json -o json";

#[derive(Deserialize)]
struct Case {
    name: String,
    before: Value,
    config: Value,
    change: Value,
}

pub fn trials() -> Vec<Trial> {
    let file = Path::new(CASES).join("plans.jsonl");
    let trial = |case: Case| Trial::test(name_of(&file, &case.name), move || case.run());
    lines_of(&file).into_iter().map(trial).collect()
}

impl Case {
    fn run(&self) -> Result<(), Failed> {
        let folder = tempfile::tempdir()?;
        fs::write(folder.path().join("before.json"), self.before.to_string())?;
        fs::write(folder.path().join("config.json"), self.config.to_string())?;
        fs::copy(Path::new(CASES).join("scope.json"), folder.path().join("scope.json"))?;
        let output = shell::run(SCRIPT, folder.path(), shell::USUAL_SECONDS)?;
        let got: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
        if output.status.success() && got["output_changes"] == json!({&self.name: self.change}) {
            return Ok(());
        }
        Err(format!("want {}\ngot  {output:?}", self.change).into())
    }
}
