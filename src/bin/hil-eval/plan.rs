//! `hil-eval plan`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::ValueEnum;
use hil_eval::plan::{Identity, Planner};
use hil_eval::{Format, Path, Result};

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

    let mut for_engine = flags.clone();
    for_engine.other_data.extend(args.before.clone());
    for_engine.as_set.clear();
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
    project::require_input(flags, &args.files)?;
    let plan = project::builder(&for_engine, &args.files)?.plan(&planner, earlier.as_ref())?;
    messages::warn(flags, plan.warnings().to_vec())?;
    let text = match args.output {
        Form::Text => {
            plan.to_text(flags.out.is_none() && messages::wants_colour(&std::io::stdout()))
        }
        Form::Json => plan.to_json(),
    };
    output::deliver(
        flags,
        &text?,
        Secrecy::of(matches!(args.output, Form::Json) && plan.contains_sensitive()),
    )?;
    let status = if args.exit_code && plan.has_changes() { HAS_CHANGES } else { 0 };
    // The process is about to end, which frees large trees much faster than dropping them.
    std::mem::forget((earlier, plan));
    Ok(status.into())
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
