//! Runs every `console` block of the README and the manual, and compares what it prints.
#![cfg(all(feature = "cli", feature = "functions"))]

#[path = "support/shell.rs"]
mod shell;

use std::fs;
use std::path::Path;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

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

#[test]
fn the_docs_show_what_their_commands_print() {
    let (mut failures, mut count) = (Vec::new(), 0);
    for page in shell::files_in("docs").into_iter().chain([Path::new(ROOT).join("README.md")]) {
        let folder = tempfile::tempdir().unwrap();
        copy_folder(&Path::new(ROOT).join("examples"), &folder.path().join("examples"));
        let text = fs::read_to_string(&page).unwrap();
        for (command, shown) in transcript(&text) {
            let script = format!("exec 2>&1; set +e\n{command}");
            let output = shell::run(&script, folder.path(), shell::USUAL_SECONDS)
                .unwrap_or_else(|problem| panic!("{}: $ {command}\n{problem}", page.display()));
            let printed = String::from_utf8(output.stdout).unwrap();
            if !matches(&shown, &printed.lines().map(str::trim_end).collect::<Vec<_>>()) {
                failures.push(format!("{}: $ {command}\n{printed}", page.display()));
            }
            count += 1;
        }
    }
    assert!(count > 0 && failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn the_manual_lists_every_code() {
    let read = |file| fs::read_to_string(Path::new(ROOT).join(file)).unwrap();
    let (source, page) = (read("src/error/kind.rs"), read("docs/errors.md"));
    let arms = source.split_once("pub fn code").unwrap().1.split("\n    }").next().unwrap();
    let codes: Vec<_> = arms.split('"').skip(1).step_by(2).collect();
    let rows = page.split_once("## Codes").unwrap().1.lines();
    let listed: Vec<_> =
        rows.filter_map(|row| row.strip_prefix("| `")?.split('`').next()).collect();
    assert!(codes.contains(&"undefined"));
    assert_eq!(listed, codes);
}
