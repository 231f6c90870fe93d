//! `hil-eval explain`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::ValueEnum;
use hil_eval::staged::Explanation;
use hil_eval::{Document, Format, Project, Result};

use crate::flags::ScopeFlags;
use crate::output;
use crate::project::{self, all};

#[derive(clap::Args)]
pub struct Args {
    /// The path of a key, such as `db.hosts[0]`, or any expression
    key: String,
    /// The layers, lowest first; `-` is stdin
    #[arg(value_name = "FILE", required_unless_present = "module")]
    files: Vec<PathBuf>,
    /// How to print the answer
    #[arg(short, long, value_name = "FORM", default_value = "text")]
    output: Form,
}

#[derive(Clone, Copy, ValueEnum)]
enum Form {
    /// The chain, with positions
    Text,
    /// The key, whether it is known, what it waits for, and what is left of it
    Json,
}

pub fn run(args: &Args, flags: &ScopeFlags) -> Result<ExitCode> {
    let mut project = project::open(flags, &args.files)?;
    project.scope_mut().defer_impure_functions();
    let explanations = project.explain(&args.key)?;
    let text = match args.output {
        Form::Text => as_text(&explanations),
        Form::Json => all(explanations.iter().map(as_json))?.concat(),
    };
    output::deliver(flags, &text, output::Secrecy::Plain)?;
    Ok(ExitCode::SUCCESS)
}

/// Why `text`, a key or any expression, is not known yet. As in any expression, the scope comes first.
pub fn why(project: &Project, text: &str) -> Result<String> {
    let is_in_scope = text.trim().parse().is_ok_and(|key| project.scope().get(&key).is_some());
    Ok(as_text(&if is_in_scope {
        vec![project.explain_expression(text)?]
    } else {
        project.explain(text.trim())?
    }))
}

fn as_text(explanations: &[Explanation]) -> String {
    explanations.iter().map(ToString::to_string).collect::<Vec<_>>().join("---\n")
}

fn as_json(explanation: &Explanation) -> Result<String> {
    Document::from_serialize(explanation)?.to_text(Format::Json)
}
