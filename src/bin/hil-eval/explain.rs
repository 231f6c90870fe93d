//! `hil-eval explain`.

use std::path::PathBuf;
use std::process::ExitCode;
use std::slice;

use clap::ValueEnum;
use hil_eval::staged::{self, Explanation};
use hil_eval::terraform::Module;
use hil_eval::{Document, Expression, Format, Path, PathStep, Project, RawConfig, Result, Value};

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
    let explanations = explain(&project, &args.key, args.key.parse().ok())?;
    let text = match args.output {
        Form::Text => as_text(&explanations),
        Form::Json => all(explanations.iter().map(as_json))?.concat(),
    };
    output::deliver(flags, &text, output::Secrecy::Plain)?;
    Ok(ExitCode::SUCCESS)
}

/// Why `text`, a key or any expression, is not known yet. As in any expression, the scope comes first.
pub fn why(project: &Project, text: &str) -> Result<String> {
    let key = text.trim().parse().ok().filter(|key| project.scope().get(key).is_none());
    Ok(as_text(&explain(project, text, key)?))
}

/// One explanation for each document that has `key`, or else one of `text` as an expression.
fn explain(project: &Project, text: &str, key: Option<Path>) -> Result<Vec<Explanation>> {
    if let Some(key) = key.filter(|key| !key.contains(&PathStep::Wildcard)) {
        let mut having = project.configs().iter().filter(|config| has_key(config, &key)).peekable();
        if having.peek().is_some() {
            return all(having.map(|config| explain_key(project, config, &key)));
        }
        // A map may inherit the key, or spell it with dots.
        let configs = project.configs().iter().filter(|_| project.scope().get(&key).is_none());
        let found =
            Vec::from_iter(configs.filter_map(|config| explain_key(project, config, &key).ok()));
        if !found.is_empty() {
            return Ok(found);
        }
    }
    let expression = Expression::parse_either(text, project.options())?;
    let value = project.evaluate(&expression)?;
    Ok(vec![explain_value(project, project.configs(), &expression, &value)?])
}

fn explain_key(project: &Project, config: &RawConfig, key: &Path) -> Result<Explanation> {
    let mut explanation = staged::explain(config, key, project.scope(), project.options())?;
    // The chain goes on inside the module.
    if project.module().is_some()
        && !explanation.known
        && let Ok(reference) = Expression::parse(&key.to_string())
        && let Ok(value) = config.evaluate(&reference, project.scope())
    {
        explanation.chain =
            explain_value(project, slice::from_ref(config), &reference, &value)?.chain;
    }
    Ok(explanation)
}

/// The chain follows the references of `configs` and of the module.
fn explain_value(
    project: &Project,
    configs: &[RawConfig],
    expression: &Expression,
    value: &Value,
) -> Result<Explanation> {
    let mut variables = Vec::new();
    if !value.is_wholly_known() {
        variables.extend(configs.iter().flat_map(RawConfig::variables));
        variables.extend(project.module().into_iter().flat_map(Module::variables));
    }
    staged::explain_value(expression, value, project.scope(), &variables)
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
