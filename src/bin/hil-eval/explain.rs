//! `hil-eval explain`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::ValueEnum;
use hil_eval::staged::{self, Explanation};
use hil_eval::{Document, Expression, Format, Path, PathStep, RawConfig, Result};

use crate::flags::ScopeFlags;
use crate::output;
use crate::workspace::{Workspace, all};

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
    let mut workspace = Workspace::open(flags, &args.files)?;
    workspace.scope.defer_impure_functions();
    let explanations = explain(&workspace, &args.key, args.key.parse().ok())?;
    let text = match args.output {
        Form::Text => as_text(&explanations),
        Form::Json => all(explanations.iter().map(as_json))?.concat(),
    };
    output::deliver(flags, &text)?;
    Ok(ExitCode::SUCCESS)
}

/// Why `text`, a key or any expression, is not known yet. As in any expression, the scope comes first.
pub fn why(workspace: &Workspace, text: &str) -> Result<String> {
    let key = text.trim().parse().ok().filter(|key| workspace.scope.get(key).is_none());
    Ok(as_text(&explain(workspace, text, key)?))
}

/// One explanation for each document that has `key`, or else one of `text` as an expression.
fn explain(workspace: &Workspace, text: &str, key: Option<Path>) -> Result<Vec<Explanation>> {
    let Workspace { scope, options, configs, .. } = workspace;
    if let Some(key) = key.filter(|key| !key.contains(&PathStep::Wildcard)) {
        let having: Vec<&RawConfig> =
            configs.iter().filter(|config| has_key(config, &key)).collect();
        if !having.is_empty() {
            return all(having
                .into_iter()
                .map(|config| staged::explain(config, &key, scope, options)));
        }
    }
    let expression = Expression::parse_either(text, options)?;
    let value = workspace.evaluate(&expression)?;
    // With nothing but a scope there are no references to follow.
    let variables = if value.is_wholly_known() {
        Vec::new()
    } else {
        workspace.variables().unwrap_or_default()
    };
    Ok(vec![staged::explain_value(&expression, &value, &variables)])
}

/// Whether `key` is written in `config`, or lies inside the value of a template.
fn has_key(config: &RawConfig, key: &Path) -> bool {
    config.document().get(key).is_some()
        || config
            .interpolations()
            .any(|template| !template.key.is_empty() && key.starts_with(template.key))
}

fn as_text(explanations: &[Explanation]) -> String {
    explanations.iter().map(ToString::to_string).collect::<Vec<_>>().join("---\n")
}

fn as_json(explanation: &Explanation) -> Result<String> {
    Document::from_serialize(explanation)?.to_text(Format::Json)
}
