//! `hil-eval render`.

use std::path::PathBuf;
use std::process::ExitCode;

use hil_eval::{Document, Format, Interpolated, Path, Result};
use serde::Serialize;

use crate::flags::{ScopeFlags, TreeFormat};
use crate::output;
use crate::workspace::{Workspace, all};

/// The most unknown keys that the note on stderr lists.
const NOTED_MAX: usize = 20;

#[derive(clap::Args)]
pub struct Args {
    /// The layers, lowest first; `-` is stdin
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The format of the result [default: that of the first file]
    #[arg(short, long, value_name = "FORMAT")]
    output: Option<TreeFormat>,
    /// Print JSON with the config and its unknown keys
    #[arg(long)]
    report: bool,
    /// Fail if a key is unknown
    #[arg(long)]
    deny_unknown: bool,
}

#[derive(Serialize)]
struct Report<'a> {
    config: &'a Document,
    unknown_keys: &'a [Path],
}

pub fn run(args: &Args, flags: &ScopeFlags) -> Result<ExitCode> {
    let workspace = Workspace::open(flags, &args.files)?;
    let results = workspace.interpolate()?;
    if args.deny_unknown {
        all(results.iter().map(Interpolated::require_known))?;
    }
    let format = args
        .output
        .map(Format::from)
        .or(workspace.format())
        .filter(|format| *format != Format::Hcl)
        .unwrap_or(Format::Json);
    let texts = all(results
        .iter()
        .map(|done| if args.report { report(done) } else { done.config().to_text(format) }))?;
    let separator = if format == Format::Yaml && !args.report { "---\n" } else { "" };
    match texts.as_slice() {
        [only] => output::deliver(flags, only)?,
        several => output::deliver(flags, &several.join(separator))?,
    }
    if !args.report {
        note_unknown_keys(&results);
    }
    // The process is about to end, which frees a large tree much faster than dropping it.
    std::mem::forget((workspace, results));
    Ok(ExitCode::SUCCESS)
}

fn report(done: &Interpolated) -> Result<String> {
    Document::from_serialize(Report { config: done.config(), unknown_keys: done.unknown_keys() })?
        .to_text(Format::Json)
}

fn note_unknown_keys(results: &[Interpolated]) {
    let keys: Vec<&Path> = results.iter().flat_map(Interpolated::unknown_keys).collect();
    let mut listed: Vec<String> = keys.iter().take(NOTED_MAX).map(ToString::to_string).collect();
    if keys.len() > NOTED_MAX {
        listed.push(format!("and {} more", keys.len() - NOTED_MAX));
    }
    if !listed.is_empty() {
        output::note(&format!("note: left out, as not known yet: {}", listed.join(", ")));
    }
}
