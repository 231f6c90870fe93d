//! The REPL without a terminal: no prompt, and an exit status that tells of any error.

use std::io::{self, BufRead, Read};
use std::ops::ControlFlow;
use std::process::ExitCode;

use hil_eval::{Expression, Limit, Result};

use super::session::Session;
use crate::messages::{self, unreadable};

/// What is open is scanned again with each line, if it is no longer than this.
const RESCANNED_BYTES_MAX: usize = 1024;
/// No opener is more than this many times as long as what closes it.
const OPENER_BYTES_PER_CLOSING_BYTE: usize = 4;

pub fn run(mut session: Session<'_>) -> Result<ExitCode> {
    let (mut status, mut line) = (ExitCode::SUCCESS, 1);
    while let Some(bytes) = next_entry(&session)? {
        let text = str::from_utf8(&bytes).map_err(|_| unreadable("it is not UTF-8"));
        match text.and_then(|text| session.enter(without_edges(text))) {
            Ok(ControlFlow::Continue(())) => {}
            Ok(ControlFlow::Break(())) => break,
            Err(error) => {
                messages::fail(&error);
                messages::note(&format!("note: in the entry at <stdin>:{line}"));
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
    let mut scanned = 0;
    loop {
        if input.read_until(b'\n', &mut entry).map_err(unreadable)? == 0 {
            return Ok((!entry.is_empty()).then_some(entry));
        }
        if input.limit() == 0 {
            return Err(Limit::FileBytes(max_bytes).into());
        }
        let lines = entry.get(scanned..).unwrap_or_default();
        let may_close = lines.len() >= open.len() / OPENER_BYTES_PER_CLOSING_BYTE;
        if !may_close && open.len() > RESCANNED_BYTES_MAX {
            continue;
        }
        let lines = String::from_utf8_lossy(lines);
        open = match std::mem::replace(&mut scanned, entry.len()) {
            0 => session.left_open(without_edges(&lines)),
            _ => Expression::left_open(&(open + &lines), session.project.options()),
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
