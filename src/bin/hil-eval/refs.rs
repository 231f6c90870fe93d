//! `hil-eval refs`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::ValueEnum;
use hil_eval::{Document, Format, Limit, Path, PathStep, Result, Variable};
use serde::Serialize;

use crate::flags::ScopeFlags;
use crate::{output, project};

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
    /// A list of references, each with its kind and the keys that use it
    Json,
    /// A Graphviz graph, with an arrow from each key to what it refers to
    Dot,
}

#[derive(Serialize)]
pub struct Row<'a> {
    pub key: &'a str,
    pub kind: String,
    pub used_by: BTreeSet<String>,
}

pub fn run(args: &Args, flags: &ScopeFlags) -> Result<ExitCode> {
    let variables = project::open(flags, &args.files)?.variables();
    project::require_input(flags, &args.files)?;
    check_size(&variables, flags.limits().bytes)?;
    let text = match args.output {
        Form::Json => Document::from_serialize(rows(&variables))?.to_text(Format::Json)?,
        Form::Dot => graph(&variables),
    };
    output::deliver(flags, &text, output::Secrecy::Plain)?;
    Ok(ExitCode::SUCCESS)
}

/// Each use repeats the keys above it, so the list can be far larger than the files.
fn check_size(variables: &[Variable], max_bytes: u64) -> Result<()> {
    let steps = variables.iter().flat_map(Variable::used_by).flat_map(|key| key.iter());
    let bytes = steps.map(|step| if let PathStep::Key(key) = step { key.len() + 1 } else { 3 });
    match bytes.map(|bytes| bytes as u64).sum::<u64>() > max_bytes {
        true => Err(Limit::Bytes(max_bytes).into()),
        false => Ok(()),
    }
}

/// One row for each key, in order, however many documents refer to it.
pub fn rows(variables: &[Variable]) -> Vec<Row<'_>> {
    let mut rows = BTreeMap::new();
    for variable in variables {
        let key = variable.full_key();
        let row = rows.entry(key).or_insert_with(|| Row {
            key,
            kind: variable.kind().to_string(),
            used_by: BTreeSet::new(),
        });
        row.used_by.extend(variable.used_by().iter().map(ToString::to_string));
    }
    rows.into_values().collect()
}

/// Both ends of an arrow are printed as paths, so that `a.0` meets the key `a[0]`.
fn graph(variables: &[Variable]) -> String {
    let node = |path: &Path| match path.is_empty() {
        true => r#""(document)""#.into(),
        false => format!("\"{}\"", path.to_string().replace('\\', r"\\").replace('"', r#"\""#)),
    };
    let (mut inputs, mut arrows) = (BTreeSet::new(), BTreeSet::new());
    for variable in variables {
        let target = node(variable.path());
        if !variable.is_in_document() {
            inputs.insert(format!("  {target} [shape=ellipse];\n"));
        }
        let users = variable.used_by().into_iter();
        arrows.extend(users.map(|key| format!("  {} -> {target};\n", node(key))));
    }
    let lines: String = inputs.into_iter().chain(arrows).collect();
    format!("digraph refs {{\n  rankdir=LR;\n  node [shape=box];\n{lines}}}\n")
}
