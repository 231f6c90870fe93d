//! Prints the table of ratios in `docs/performance.md`, all from one run.
//!
//! Arguments pick sections: `processes`, `terraform`, `check`, `editor`, `evaluate`, `parse`, `threads` and `held-out`. With none,
//! all but `held-out` run. The things compared take turns. Expressions keep their best round, and
//! all else its median.

mod check;
#[path = "../../tests/support/client.rs"]
mod client;
mod editor;
mod expressions;
mod helper;
mod processes;
mod runner;
#[path = "../support/mod.rs"]
mod support;
mod table;
mod terraform;
mod text;
mod threads;

use std::process::ExitCode;

/// Processes come first, while this one is small: a child's peak memory starts from its parent's.
const SECTIONS: [(&str, fn()); 8] = [
    ("processes", processes::compare),
    ("terraform", terraform::compare),
    ("check", check::compare),
    ("editor", editor::compare),
    ("evaluate", expressions::evaluate),
    ("parse", expressions::parse),
    ("threads", threads::compare),
    ("held-out", expressions::held_out),
];

fn main() -> ExitCode {
    // Cargo adds `--bench`.
    let arguments: Vec<String> = std::env::args().skip(1).filter(|a| a != "--bench").collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    if helper::run(&arguments) {
        return ExitCode::SUCCESS;
    }
    let names = SECTIONS.map(|(name, _)| name);
    if let Some(unknown) = arguments.iter().find(|argument| !names.contains(argument)) {
        eprintln!("`{unknown}` is not a section; there are {}", names.join(", "));
        return ExitCode::FAILURE;
    }
    table::header();
    for (name, section) in SECTIONS {
        if arguments.contains(&name) || (arguments.is_empty() && name != "held-out") {
            section();
        }
    }
    ExitCode::SUCCESS
}
