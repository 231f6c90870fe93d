//! The REPL: one result for each line.

use std::io::{self, IsTerminal};
use std::process::ExitCode;

use hil_eval::{ErrorKind, Result};

use crate::evaluate::{Form, answer};
use crate::output;
use crate::workspace::Workspace;

pub fn run(workspace: Workspace, form: Form) -> Result<ExitCode> {
    let mut status = ExitCode::SUCCESS;
    let prompt = || if io::stdin().is_terminal() { output::print("> ") } else { Ok(()) };
    prompt()?;
    for line in io::stdin().lines() {
        let line =
            line.map_err(|error| ErrorKind::Io(format!("cannot read the input: {error}").into()))?;
        match (!line.trim().is_empty()).then(|| answer(&workspace, &line, form)) {
            Some(Ok(text)) => output::print(&text)?,
            Some(Err(error)) => status = output::fail(&error),
            None => {}
        }
        prompt()?;
    }
    Ok(status)
}
