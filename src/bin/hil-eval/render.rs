//! `hil-eval render`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::ExitCode;

use hil_eval::staged::{self, Cause};
use hil_eval::{Document, Format, Interpolated, Path, Result, Scope};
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
    /// The format of the result [default: that of the first file; JSON for HCL]
    #[arg(short, long, value_name = "FORMAT")]
    output: Option<TreeFormat>,
    /// Print JSON with the config, its unknown keys and what they wait for
    #[arg(long)]
    report: bool,
    /// Fail if a key is unknown
    #[arg(long)]
    deny_unknown: bool,
    /// Keep each unknown key as a simpler template, to render again with just the late values
    #[arg(long, conflicts_with_all = ["report", "deny_unknown"])]
    residual: bool,
}

#[derive(Serialize)]
struct Report<'a> {
    config: &'a Document,
    unknown_keys: &'a [Path],
    waits_for: BTreeMap<String, Vec<Cause>>,
}

pub fn run(args: &Args, flags: &ScopeFlags) -> Result<ExitCode> {
    let asked = args.output.map(Format::from);
    if args.report && asked.is_some_and(|format| format != Format::Json) {
        return Err(output::usage("`--report` prints JSON, so `-o` can only be `json`"));
    }
    let workspace = Workspace::open(flags, &args.files)?;
    let format = asked
        .or(workspace.format())
        .filter(|format| *format != Format::Hcl)
        .unwrap_or(Format::Json);
    if args.residual {
        deliver(flags, &residuals(&workspace, format)?, format)?;
        return Ok(ExitCode::SUCCESS);
    }
    let results = workspace.interpolate()?;
    if args.deny_unknown {
        all(results.iter().map(Interpolated::require_known))?;
    }
    if args.report {
        let texts = all(results.iter().map(|done| report(done, &workspace.scope)))?;
        deliver(flags, &texts, Format::Json)?;
    } else {
        match (results.as_slice(), &flags.out) {
            ([only], None) => only.config().write(format, output::Stdout)?,
            _ => deliver(
                flags,
                &all(results.iter().map(|done| done.config().to_text(format)))?,
                format,
            )?,
        }
        note_unknown_keys(&results);
    }
    // The process is about to end, which frees a large tree much faster than dropping it.
    std::mem::forget((workspace, results));
    Ok(ExitCode::SUCCESS)
}

/// Hands over the text of each document.
fn deliver(flags: &ScopeFlags, texts: &[String], format: Format) -> Result<()> {
    let separator = if format == Format::Yaml { "---\n" } else { "" };
    match texts {
        [only] => output::deliver(flags, only, output::Secrecy::Plain),
        _ if format == Format::Toml => Err(output::usage(
            "TOML holds one document, and the file has several; use `-o yaml` or `-o json`",
        )),
        several => output::deliver(flags, &several.join(separator), output::Secrecy::Plain),
    }
}

fn residuals(workspace: &Workspace, format: Format) -> Result<Vec<String>> {
    let Workspace { options, configs, .. } = workspace;
    if configs.is_empty() {
        return Err(output::usage("`--residual` needs at least one FILE"));
    }
    all(configs.iter().map(|config| {
        staged::residual(config, &*workspace.scope_for(config)?, options)?.to_text(format)
    }))
}

fn report(done: &Interpolated, scope: &Scope) -> Result<String> {
    let (config, unknown_keys) = (done.config(), done.unknown_keys());
    // An unknown with no entry around it is still in the config, and writing that says where.
    if unknown_keys.iter().any(|key| key.is_empty()) {
        config.to_text(Format::Json)?;
    }
    let keys = staged::waits_for_keys(done, scope)?;
    let waits_for = keys.into_iter().map(|(key, causes)| (key.to_string(), causes)).collect();
    Document::from_serialize(Report { config, unknown_keys, waits_for })?.to_text(Format::Json)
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
