//! `hil-eval -e`: one expression.

use std::path::PathBuf;
use std::process::ExitCode;

use hil_eval::Result;

use crate::answer::{Form, answer};
use crate::flags::ScopeFlags;

use crate::{output, project, repl};

#[derive(clap::Args)]
pub struct Args {
    /// Evaluate one expression, or a template if it has a marker outside quotes
    #[arg(short, long = "expr", value_name = "EXPR", allow_hyphen_values = true)]
    expression: Option<String>,
    /// Load a document to refer to; several are merged as layers
    #[arg(short, long, value_name = "FILE")]
    file: Vec<PathBuf>,
    /// How to print a value [default: console]
    #[arg(short, long, value_name = "FORM")]
    output: Option<Form>,
}

impl Args {
    pub fn is_given(&self) -> bool {
        self.expression.is_some() || !self.file.is_empty() || self.output.is_some()
    }
}

pub fn run(args: &Args, flags: &ScopeFlags) -> Result<ExitCode> {
    let form = args.output.unwrap_or_default();
    let Some(text) = &args.expression else { return repl::run(flags, &args.file, form) };
    let (text, secrecy) = answer(&project::open(flags, &args.file)?, flags, text, form)?;
    output::deliver(flags, &text, secrecy)?;
    Ok(ExitCode::SUCCESS)
}
