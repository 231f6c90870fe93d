//! `hil-eval refs`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::ValueEnum;
use hil_eval::{Document, Format, Path, Result};
use serde::Serialize;

use crate::flags::ScopeFlags;
use crate::output;
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct Args {
    /// The layers, lowest first; `-` is stdin
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The form of the list
    #[arg(short, long, value_name = "FORM", default_value = "json")]
    output: Form,
}

#[derive(Clone, Copy, ValueEnum)]
enum Form {
    Json,
}

#[derive(Serialize)]
struct Row<'a> {
    key: &'a str,
    kind: String,
    used_by: Vec<&'a Path>,
}

pub fn run(args: &Args, flags: &ScopeFlags) -> Result<ExitCode> {
    let variables = Workspace::open(flags, &args.files)?.variables()?;
    let mut rows = BTreeMap::new();
    for variable in &variables {
        let key = variable.full_key();
        let row = rows.entry(key).or_insert_with(|| Row {
            key,
            kind: variable.kind().to_string(),
            used_by: Vec::new(),
        });
        row.used_by.extend(variable.used_by());
    }
    let mut rows: Vec<Row<'_>> = rows.into_values().collect();
    for row in &mut rows {
        row.used_by.sort_by_cached_key(ToString::to_string);
        row.used_by.dedup();
    }
    output::print(&match args.output {
        Form::Json => Document::from_serialize(rows)?.to_text(Format::Json)?,
    })?;
    Ok(ExitCode::SUCCESS)
}
