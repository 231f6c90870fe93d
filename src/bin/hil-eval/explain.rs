//! `hil-eval explain`.

use std::path::PathBuf;
use std::process::ExitCode;
use std::slice;

use clap::ValueEnum;
use hil_eval::staged::{self, Explanation};
use hil_eval::terraform::Module;
use hil_eval::{Document, Expression, Format, Path, PathStep, RawConfig, Result, Value};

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
    output::deliver(flags, &text, output::Secrecy::Plain)?;
    Ok(ExitCode::SUCCESS)
}

/// Why `text`, a key or any expression, is not known yet. As in any expression, the scope comes first.
pub fn why(workspace: &Workspace, text: &str) -> Result<String> {
    let key = text.trim().parse().ok().filter(|key| workspace.scope.get(key).is_none());
    Ok(as_text(&explain(workspace, text, key)?))
}

/// One explanation for each document that has `key`, or else one of `text` as an expression.
fn explain(workspace: &Workspace, text: &str, key: Option<Path>) -> Result<Vec<Explanation>> {
    if let Some(key) = key.filter(|key| !key.contains(&PathStep::Wildcard)) {
        let mut having = workspace.configs.iter().filter(|config| has_key(config, &key)).peekable();
        if having.peek().is_some() {
            return all(having.map(|config| explain_key(workspace, config, &key)));
        }
    }
    let expression = Expression::parse_either(text, &workspace.options)?;
    let value = workspace.evaluate(&expression)?;
    Ok(vec![explain_value(workspace, &workspace.configs, &expression, &value)?])
}

fn explain_key(workspace: &Workspace, config: &RawConfig, key: &Path) -> Result<Explanation> {
    let reference = workspace.whole_module().and_then(|_| Expression::parse(&key.to_string()));
    let Ok(reference) = reference else {
        return staged::explain(config, key, &*workspace.scope_for(config)?, &workspace.options);
    };
    let scope = workspace.scope_for_expression(config, &reference)?;
    let mut explanation = staged::explain(config, key, &scope, &workspace.options)?;
    // The chain goes on inside the module.
    if let Ok(value) = config.evaluate(&reference, &scope) {
        explanation.chain =
            explain_value(workspace, slice::from_ref(config), &reference, &value)?.chain;
    }
    Ok(explanation)
}

/// The chain follows the references of `configs` and of the module.
fn explain_value(
    workspace: &Workspace,
    configs: &[RawConfig],
    expression: &Expression,
    value: &Value,
) -> Result<Explanation> {
    let mut variables = Vec::new();
    if !value.is_wholly_known() {
        variables.extend(configs.iter().flat_map(RawConfig::variables));
        variables.extend(workspace.whole_module().into_iter().flat_map(Module::variables));
    }
    staged::explain_value(expression, value, &workspace.scope, &variables)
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
