//! `hil-eval plan`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::ValueEnum;
use hil_eval::plan::{Identity, Plan, Planner, selects};
use hil_eval::terraform::Module;
use hil_eval::{Document, Format, Path, PathStep, ProjectBuilder, Result};

use crate::flags::ScopeFlags;
use crate::messages::{self, usage};
use crate::output::{self, Secrecy};
use crate::project::{self, parse_path};

const HAS_CHANGES: u8 = 3;

#[derive(clap::Args)]
pub struct Args {
    /// The layers, lowest first; `-` is stdin
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The earlier data, which is never interpolated [default: nothing, so every key is new]
    #[arg(long, value_name = "FILE")]
    before: Option<PathBuf>,
    /// Keep the earlier value at PATH, which may have wildcards
    #[arg(long, value_name = "PATH")]
    ignore: Vec<Path>,
    /// How to print the plan
    #[arg(short, long, value_name = "FORM", default_value = "text")]
    output: Form,
    /// Exit with 3 if there are changes
    #[arg(long)]
    exit_code: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Form {
    /// As Terraform does, with sensitive values redacted
    Text,
    /// The edits, and Terraform's change objects, with sensitive values in the clear
    Json,
}

pub fn run(args: &Args, flags: &ScopeFlags) -> Result<ExitCode> {
    let sets = flags.as_set.iter().map(|text| parse_set(text)).collect::<Result<Vec<_>>>()?;
    let mut planner = Planner::new().limits(flags.limits());
    planner =
        sets.iter().cloned().fold(planner, |planner, (set, identity)| planner.set(set, identity));
    planner = args.ignore.iter().cloned().fold(planner, Planner::ignore);
    planner = flags.sensitive.iter().cloned().fold(planner, Planner::sensitive);

    let mut for_engine = flags.clone();
    for_engine.other_data.extend(args.before.clone());
    if args.before.iter().any(|file| file == "-") && flags.stdin_readers(&args.files) > 0 {
        return Err(usage("stdin can be the earlier data or another input, but not both"));
    }
    let is_for_project = flags.module.is_some() && args.files.is_empty();
    let read = |file: &PathBuf| {
        // A state may have any name, such as `terraform.tfstate.backup`.
        let format = flags.data_format(file).or(is_for_project.then_some(Format::Json));
        project::input(file, format).read_data(&flags.options())
    };
    let earlier = args.before.as_ref().map(read).transpose()?;
    if is_for_project && earlier.as_ref().map_or(flags.state.is_some(), Module::is_state) {
        let plan = against_state(earlier, flags, &planner)?;
        return finish(args, flags, &plan, true);
    }
    let is_in = |side: Option<&Document>, pattern: &Path| {
        side.is_some_and(|side| selects(pattern, &side.to_value()))
    };

    // The sets of the files are the planner's, which leaves the marks on their members.
    let (of_module, own): (Vec<&Path>, Vec<&Path>) =
        sets.iter().map(|(set, _)| set).partition(|set| flags.module.is_some() && is_input(set));
    for_engine.as_set = of_module.iter().map(ToString::to_string).collect();
    let in_earlier =
        flags.sensitive.iter().chain(of_module).filter(|path| is_in(earlier.as_ref(), path));
    let mut project = in_earlier
        .cloned()
        .fold(project::builder(&for_engine, &args.files)?, ProjectBuilder::optional_mark)
        .open()?;
    project::require_input(flags, &args.files)?;
    project.prepare_for(&planner)?;
    let mut outside_scope = Vec::new();
    for pattern in own {
        outside_scope.extend((!project.scope_mut().mark_set(pattern)?).then_some(pattern));
    }

    let results = project.interpolate()?;
    let [done] = results.as_slice() else {
        return Err(usage("a plan compares one document, but the file holds several"));
    };
    outside_scope.retain(|set| !is_in(Some(done.tree()), set) && !is_in(earlier.as_ref(), set));
    if let Some(pattern) = outside_scope.first() {
        return Err(usage(format!(
            "`--as-set {pattern}` matches nothing in the scope or the files"
        )));
    }

    messages::warn(flags, done.warnings().to_vec())?;
    let plan = planner.plan(earlier.as_ref(), done.tree())?;
    let has_secrets = matches!(args.output, Form::Json)
        && (!flags.sensitive.is_empty() || done.tree().contains_sensitive());
    let status = finish(args, flags, &plan, has_secrets);
    // The process is about to end, which frees large trees much faster than dropping them.
    std::mem::forget((project, results, earlier, plan));
    status
}

/// The plan for a whole project, from the `earlier` state or else that of `--state`.
fn against_state(earlier: Option<Document>, flags: &ScopeFlags, planner: &Planner) -> Result<Plan> {
    let mut for_engine = flags.clone();
    for_engine.as_set.retain(|text| parse_set(text).is_ok_and(|(set, _)| is_input(&set)));
    let mut builder = project::builder(&for_engine, &[])?;
    if let Some((folder, state)) = flags.module.as_ref().zip(earlier) {
        builder = builder.module(folder, Some(state.into()));
    }
    let project = builder.open()?;
    let module = project.module().ok_or_else(|| usage("a state needs `--module DIR`"))?;
    let comparison = module.compare_with_state(project.scope())?;
    messages::warn(flags, comparison.warnings)?;
    planner.plan(Some(&comparison.before), &comparison.after)
}

fn finish(args: &Args, flags: &ScopeFlags, plan: &Plan, has_secrets: bool) -> Result<ExitCode> {
    let text = match args.output {
        Form::Text => {
            plan.to_text(flags.out.is_none() && messages::wants_colour(&std::io::stdout()))
        }
        Form::Json => plan.to_json(),
    };
    output::deliver(flags, &text?, Secrecy::of(matches!(args.output, Form::Json) && has_secrets))?;
    Ok(if args.exit_code && plan.has_changes() { HAS_CHANGES } else { 0 }.into())
}

/// Whether the path names what the rest of a module is computed from.
fn is_input(path: &Path) -> bool {
    matches!(path.first(), Some(PathStep::Key(root)) if *root == "var" || *root == "local")
}

/// `PATH` or `PATH=KEY,…`.
fn parse_set(text: &str) -> Result<(Path, Identity)> {
    let (pattern, mut rest) = leading_path(text, '=')?;
    let mut keys = Vec::new();
    while let Some(text) = rest {
        let (key, after) = leading_path(text, ',')?;
        keys.push(key);
        rest = after;
    }
    Ok((pattern, Identity::keys(keys)))
}

/// The path up to the first `separator` that is not inside a quoted key, and the text after that.
fn leading_path(text: &str, separator: char) -> Result<(Path, Option<&str>)> {
    let split = text.match_indices(separator).find_map(|(at, _)| {
        let (head, tail) = text.split_at(at);
        Some((head.parse().ok()?, tail.strip_prefix(separator)))
    });
    split.map_or_else(|| Ok((parse_path("--as-set", text)?, None)), Ok)
}
