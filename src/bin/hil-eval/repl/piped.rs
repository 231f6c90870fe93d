//! The REPL without a terminal: no prompt, and an exit status that tells of any error.

use std::io::{self, BufRead, Read};
use std::ops::ControlFlow;
use std::process::ExitCode;

use hil_eval::{Expression, Limit, Result};

use super::session::Session;
use super::unreadable;
use crate::output;

pub fn run(mut session: Session<'_>) -> Result<ExitCode> {
    let (mut status, mut line) = (ExitCode::SUCCESS, 1);
    while let Some(bytes) = next_entry(&session)? {
        let text = str::from_utf8(&bytes).map_err(|_| unreadable("it is not UTF-8"));
        match text.and_then(|text| session.enter(without_edges(text))) {
            Ok(ControlFlow::Continue(())) => {}
            Ok(ControlFlow::Break(())) => break,
            Err(error) => {
                output::fail(&error);
                output::note(&format!("note: in the entry at <stdin>:{line}"));
                status = ExitCode::FAILURE;
            }
        }
        line += bytes.iter().filter(|byte| **byte == b'\n').count();
    }
    Ok(status)
}

/// Reads lines until they leave nothing open, or the input ends.
fn next_entry(session: &Session<'_>) -> Result<Option<Vec<u8>>> {
    let max_bytes = session.flags.limits().file_bytes;
    let mut input = io::stdin().lock().take(max_bytes.saturating_add(1));
    let (mut entry, mut open) = (Vec::new(), String::new());
    loop {
        let start = entry.len();
        if input.read_until(b'\n', &mut entry).map_err(unreadable)? == 0 {
            return Ok((start > 0).then_some(entry));
        }
        if input.limit() == 0 {
            return Err(Limit::FileBytes(max_bytes).into());
        }
        let line = String::from_utf8_lossy(entry.get(start..).unwrap_or_default());
        open = match start {
            0 => session.left_open(without_edges(&line)),
            _ => Expression::left_open(&(open + &line), &session.workspace.options),
        };
        if open.is_empty() {
            return Ok(Some(entry));
        }
    }
}

/// Without a byte-order mark before it or a line break after it.
fn without_edges(text: &str) -> &str {
    text.trim_start_matches('\u{feff}').trim_end_matches(['\n', '\r'])
}
