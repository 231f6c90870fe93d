//! `hil-eval check`.

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::ValueEnum;
use hil_eval::{Diagnostic, Document, Format, Result, Severity};
use serde::Serialize;

use crate::flags::ScopeFlags;
use crate::messages::{self, usage};
use crate::output::{self, Secrecy};
use crate::replace::folder_of;
use crate::{project, sarif};

#[derive(clap::Args)]
pub struct Args {
    /// Config files, as layers; `-` is stdin
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Check each FILE alone, and a Terraform file as the module of its folder
    #[arg(long, conflicts_with = "module")]
    each: bool,
    /// The form of the diagnostics
    #[arg(short, long, value_name = "FORM", default_value = "text")]
    output: Form,
}

#[derive(Clone, Copy, ValueEnum)]
enum Form {
    /// With an excerpt of each line
    Text,
    /// {"diagnostics": [...]}
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
}

#[derive(Serialize)]
struct Report<'a> {
    diagnostics: &'a [Diagnostic],
}

pub fn run(args: &Args, flags: &ScopeFlags) -> Result<ExitCode> {
    project::require_input(flags, &args.files)?;
    let found = if args.each { each(flags, &args.files)? } else { together(flags, &args.files)? };
    let denied = |it| messages::denied_if(flags.deny_warnings, it);
    let diagnostics = Vec::from_iter(found.iter().map(messages::with_flags).map(denied));
    let text = match args.output {
        Form::Text => {
            let with_colour = flags.out.is_none() && messages::wants_colour(&io::stdout());
            let block =
                |it: &Diagnostic| Diagnostic::report([it.clone()].into_iter(), with_colour) + "\n";
            Vec::from_iter(diagnostics.iter().map(block)).join("\n")
        }
        Form::Json => {
            Document::from_serialize(Report { diagnostics: &diagnostics })?.to_text(Format::Json)?
        }
        Form::Sarif => format!("{:#}\n", sarif::log(&diagnostics)),
    };
    output::deliver(flags, &text, Secrecy::Plain)?;
    Ok(u8::from(diagnostics.iter().any(|it| it.severity() == Severity::Error)).into())
}

fn together(flags: &ScopeFlags, files: &[PathBuf]) -> Result<Vec<Diagnostic>> {
    let is_code = |file: &&PathBuf| {
        let name = file.to_string_lossy();
        [".tf", ".tofu", ".tf.json", ".tofu.json"].iter().any(|end| name.ends_with(end))
    };
    if let (Some(file), None) = (files.iter().find(is_code), flags.format()) {
        let folder = folder_of(file).display();
        return Err(usage(format!(
            "{} is part of a Terraform module; check that with `--module {folder}`",
            file.display()
        )));
    }
    if let Some(folder) = files.iter().find(|it| it.is_dir()).map(|it| it.display()) {
        return Err(usage(format!(
            "{folder} is a folder; check a Terraform module with `--module {folder}`"
        )));
    }
    project::builder(flags, files)?.check()
}

fn each(flags: &ScopeFlags, files: &[PathBuf]) -> Result<Vec<Diagnostic>> {
    let inputs = files
        .iter()
        .map(|file| project::input(file, flags.layer_format(file, std::slice::from_ref(file))));
    project::builder(flags, &[])?.check_each(inputs)
}
