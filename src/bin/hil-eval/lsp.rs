//! `hil-eval lsp`.

use std::io::{self, BufReader};
use std::path::PathBuf;
use std::process::ExitCode;

use hil_eval::{Diagnostic, Error, ErrorKind, Result};

use crate::flags::ScopeFlags;
use crate::messages::{self, usage};
use crate::output::Stdout;
use crate::project;

#[derive(clap::Args)]
pub struct Args {
    /// A layer of the config; any other file stands alone
    #[arg(short, long, value_name = "FILE")]
    file: Vec<PathBuf>,
    /// Changes nothing; some editors pass it
    #[arg(long, hide = true)]
    stdio: bool,
}

pub fn run(args: &Args, flags: &ScopeFlags) -> Result<ExitCode> {
    if flags.out.is_some() || flags.stdin_readers(&args.file) > 0 {
        return Err(usage(
            "the server speaks on stdin and stdout, so it takes neither `-` nor `--out`",
        ));
    }
    let reword =
        |it: &Diagnostic| messages::denied_if(flags.deny_warnings, messages::with_flags(it));
    let served = hil_eval::lsp::serve(
        project::builder(flags, &args.file)?,
        BufReader::new(io::stdin()),
        io::BufWriter::new(Stdout),
        reword,
    );
    served.map_err(|error| {
        Error::from(ErrorKind::Io(format!("cannot write to the editor: {error}").into()))
    })
}
