//! The `console` blocks of the README and the manual, with what they print.

use std::fs;
use std::path::Path;

use libtest_mimic::{Failed, Trial};

use crate::shell;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

pub fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    for page in shell::files_in("docs").into_iter().chain([Path::new(ROOT).join("README.md")]) {
        let text = fs::read_to_string(&page).unwrap();
        if !transcript(&text).is_empty() {
            let name = format!("manual::{}", page.file_stem().unwrap().display());
            trials.push(Trial::test(name, move || run(&text)));
        }
    }
    assert!(!trials.is_empty());
    trials
}

fn run(page: &str) -> Result<(), Failed> {
    let (folder, mut failures) = (tempfile::tempdir()?, Vec::new());
    copy_folder(&Path::new(ROOT).join("examples"), &folder.path().join("examples"));
    for (command, shown) in transcript(page) {
        let script = format!("exec 2>&1; set +e\n{command}");
        let output = shell::run(&script, folder.path(), shell::USUAL_SECONDS)
            .map_err(|problem| format!("$ {command}\n{problem}"))?;
        let printed = String::from_utf8(output.stdout)?;
        if !matches(&shown, &printed.lines().map(str::trim_end).collect::<Vec<_>>()) {
            failures.push(format!("$ {command}\n{printed}"));
        }
    }
    if failures.is_empty() { Ok(()) } else { Err(failures.join("\n").into()) }
}

/// Each command of a page, with the lines shown under it.
fn transcript(page: &str) -> Vec<(String, Vec<&str>)> {
    let mut commands: Vec<(String, Vec<&str>)> = Vec::new();
    let blocks = page.split("```console\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    for line in blocks.flat_map(str::lines) {
        match (line.strip_prefix("$ "), commands.last_mut()) {
            (Some(command), _) => {
                commands.push((command.replace("cargo run -q --", "hil-eval"), Vec::new()))
            }
            (None, Some((command, _))) if command.ends_with('\\') => {
                *command += &format!("\n{line}")
            }
            (None, Some((_, shown))) => shown.push(line.trim_end()),
            (None, None) => panic!("a console block starts without a command: {line}"),
        }
    }
    commands
}

/// `...` alone on a line stands for any lines.
fn matches(shown: &[&str], printed: &[&str]) -> bool {
    match shown.split_first() {
        None => printed.iter().all(|line| line.is_empty()),
        Some((&"...", rest)) => {
            (0..=printed.len()).any(|skipped| matches(rest, &printed[skipped..]))
        }
        Some((line, rest)) => {
            printed.first().unwrap_or(&"") == line
                && matches(rest, printed.get(1..).unwrap_or_default())
        }
    }
}

fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        match entry.file_type().unwrap().is_dir() {
            true => copy_folder(&entry.path(), &to.join(entry.file_name())),
            false => _ = fs::copy(entry.path(), to.join(entry.file_name())).unwrap(),
        }
    }
}
