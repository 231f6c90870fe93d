//! `hil-eval completions`.

use std::process::ExitCode;

use clap_complete::Shell;
use hil_eval::Result;

use crate::flags::ScopeFlags;
use crate::output;

#[derive(clap::Args)]
pub struct Args {
    /// The shell to write the script for
    shell: Shell,
}

pub fn run(args: &Args, mut command: clap::Command, flags: &ScopeFlags) -> Result<ExitCode> {
    let (name, mut script) = (command.get_name().to_owned(), Vec::new());
    clap_complete::generate(args.shell, &mut command, name, &mut script);
    output::deliver(flags, &String::from_utf8_lossy(&script), output::Secrecy::Plain)?;
    Ok(ExitCode::SUCCESS)
}
