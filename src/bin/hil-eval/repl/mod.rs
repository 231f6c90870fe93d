//! The REPL: one result for each entry, typed at a terminal or piped in.

mod complete;
mod entry;
mod listings;
mod piped;
mod session;
mod terminal;

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::ExitCode;

use hil_eval::Result;

use crate::answer::Form;
use crate::flags::ScopeFlags;
use crate::messages::usage;
use session::Session;

pub fn run(flags: &ScopeFlags, files: &[PathBuf], form: Form) -> Result<ExitCode> {
    if flags.out.is_some() {
        return Err(usage("--out needs -e or a command"));
    }
    if !io::stdin().is_terminal() && flags.stdin_readers(files) > 0 {
        return Err(usage("stdin can hold a file or the expressions, but not both; try -e"));
    }
    let session = Session::open(flags, files, form)?;
    if io::stdin().is_terminal() { terminal::run(session) } else { piped::run(session) }
}
