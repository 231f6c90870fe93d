//! `hil-eval -e`: one expression.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::ValueEnum;
use hil_eval::{Document, Error, ErrorKind, Expression, Format, Result, Type, Value};

use crate::flags::ScopeFlags;
use crate::workspace::Workspace;
use crate::{output, repl};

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

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum Form {
    /// As Terraform's console does, with sensitive values redacted
    #[default]
    Console,
    /// As JSON
    Json,
    /// A string, number or bool as it is, with no line break after it
    Raw,
}

impl Args {
    pub fn is_given(&self) -> bool {
        self.expression.is_some() || !self.file.is_empty() || self.output.is_some()
    }
}

pub fn run(args: &Args, flags: &ScopeFlags) -> Result<ExitCode> {
    let (workspace, form) = (Workspace::open(flags, &args.file)?, args.output.unwrap_or_default());
    let Some(text) = &args.expression else { return repl::run(workspace, form) };
    output::print(&answer(&workspace, text, form)?)?;
    Ok(ExitCode::SUCCESS)
}

/// What to print for the input `text`.
pub fn answer(workspace: &Workspace, text: &str, form: Form) -> Result<String> {
    let expression = Expression::parse_either(text, &workspace.options)?;
    if let (Some(argument), Form::Console) = (expression.type_query(), form) {
        return Ok(workspace.evaluate(&argument)?.type_to_string() + "\n");
    }
    let value = workspace.evaluate(&expression)?;
    match form {
        Form::Console => Ok(format!("{value}\n")),
        Form::Json => Document::from(value).to_text(Format::Json),
        Form::Raw => raw(&value),
    }
}

fn raw(value: &Value) -> Result<String> {
    if !value.is_wholly_known() {
        return Err(ErrorKind::Unknown.into());
    }
    let text = value
        .exposed()
        .convert(&Type::String)
        .ok()
        .and_then(|text| text.as_str().map(String::from));
    text.ok_or_else(|| {
        Error::from(ErrorKind::Format(
            "`-o raw` prints only a string, number or bool; try `-o json`".into(),
        ))
    })
}
