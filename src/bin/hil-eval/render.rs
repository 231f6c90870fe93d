//! `hil-eval render`.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use hil_eval::staged::{self, Cause};
use hil_eval::{
    Diagnostic, Document, Error, Format, Interpolated, Layout, Path, Project, RawConfig, Result,
    Scope,
};
use serde::Serialize;

use crate::flags::{ScopeFlags, TreeFormat};
use crate::messages;
use crate::output::{self, Secrecy};
use crate::project::{self, all};

/// The most unknown keys that the note on stderr lists.
const NOTED_MAX: usize = 20;
/// With more, reading and writing take nearly all the time.
const THREADS_MAX: NonZeroUsize = NonZeroUsize::new(4).unwrap();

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
    /// Leave out the keys that fail and print the rest; the status is still 1
    #[arg(long)]
    keep_going: bool,
    /// Print the first file's own text, with only what is computed, overridden or removed replaced
    #[arg(long, conflicts_with_all = ["report", "residual"])]
    keep_layout: bool,
    /// Keep each unknown key as a simpler template, to render again with just the late values
    #[arg(long, conflicts_with_all = ["report", "deny_unknown", "keep_going"])]
    residual: bool,
}

#[derive(Serialize)]
struct Report<'a> {
    config: Option<&'a Document>,
    unknown_keys: &'a [Path],
    waits_for: BTreeMap<String, Vec<Cause>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    diagnostics: Vec<Diagnostic>,
}

pub fn run(args: &Args, flags: &ScopeFlags) -> Result<ExitCode> {
    let asked = args.output.map(Format::from);
    if args.report && asked.is_some_and(|format| format != Format::Json) {
        return Err(messages::usage("`--report` prints JSON, so `-o` can only be `json`"));
    }
    let builder = project::builder(flags, &args.files)?;
    let builder = if args.keep_going { builder.keep_going() } else { builder };
    project::require_input(flags, &args.files)?;
    let format_for = |first: Option<&Document>| {
        let own = first.and_then(Document::format).filter(|_| !args.files.is_empty());
        asked
            .or(own)
            .filter(|format| *format != Format::Hcl && !args.report)
            .unwrap_or(Format::Json)
    };
    let project = (args.report || args.residual).then(|| builder.open()).transpose()?;
    let mut layout = None;
    let results = match &project {
        Some(project) if args.residual => {
            let format = format_for(project.configs().first().map(RawConfig::document));
            return stage(project, flags, format).map(|()| ExitCode::SUCCESS);
        }
        Some(project) => project.interpolate()?,
        None if args.keep_layout => {
            builder.render_with_layout(threads()).map(|(results, kept)| {
                layout = Some(kept);
                results
            })?
        }
        None => builder.render(threads())?,
    };
    if let Some(own) =
        layout.as_ref().map(Layout::format).filter(|own| asked.is_some_and(|it| it != *own))
    {
        return Err(messages::usage(format!(
            "`--keep-layout` prints the first file's own {own}, so `-o` cannot ask for another format"
        )));
    }
    let format = format_for(results.first().map(Interpolated::tree));
    let problems: Vec<Problems> =
        results.iter().map(|done| Problems::of(done, args, flags, format)).collect();
    let errors = problems.iter().filter_map(|it| it.errors.clone()).reduce(Error::and);
    messages::warn(flags, problems.iter().flat_map(|it| it.warnings.clone()).collect())?;
    let printed = match errors {
        Some(_) if !args.keep_going || flags.out.as_ref().is_some_and(|file| file != "-") => Ok(()),
        _ if let Some(project) = &project => {
            print_reports(&results, &problems, project.scope(), flags)
        }
        _ if let Some(layout) = &layout => print_in_layout(&results, layout, flags),
        _ => print_configs(&results, flags, format),
    };
    // The process is about to end, which frees a large tree much faster than dropping it.
    std::mem::forget((project, results, layout));
    errors.into_iter().chain(printed.err()).reduce(Error::and).map_or(Ok(ExitCode::SUCCESS), Err)
}

fn threads() -> NonZeroUsize {
    std::thread::available_parallelism().map_or(NonZeroUsize::MIN, |cores| cores.min(THREADS_MAX))
}

/// What is wrong with one result, by the standards of the flags.
struct Problems {
    errors: Option<Error>,
    warnings: Vec<Diagnostic>,
}

impl Problems {
    fn of(done: &Interpolated, args: &Args, flags: &ScopeFlags, format: Format) -> Self {
        let mut warnings = [done.warnings(), &done.config().warnings_for(format)].concat();
        let denied = warnings.extract_if(.., |_| flags.deny_warnings).map(Error::from);
        let unknown = args.deny_unknown.then(|| done.require_known().err()).flatten();
        let errors =
            done.errors().cloned().into_iter().chain(unknown).chain(denied).reduce(Error::and);
        Self { errors, warnings }
    }
}

/// Whether an error has left nothing of the document.
fn is_lost(done: &Interpolated) -> bool {
    done.failed_keys().iter().any(|key| key.is_empty())
}

fn print_configs(results: &[Interpolated], flags: &ScopeFlags, format: Format) -> Result<()> {
    let configs: Vec<&Document> =
        results.iter().filter(|done| !is_lost(done)).map(Interpolated::config).collect();
    match (configs.as_slice(), &flags.out) {
        ([], _) if !results.is_empty() => {}
        ([only], None) => only.write(format, output::Stdout)?,
        _ => deliver(
            flags,
            &all(configs.iter().map(|config| config.to_text(format)))?,
            format,
            secrecy(results),
        )?,
    }
    note_unknown_keys(results);
    Ok(())
}

fn print_in_layout(results: &[Interpolated], layout: &Layout, flags: &ScopeFlags) -> Result<()> {
    let left: Vec<Interpolated> = results.iter().filter(|done| !is_lost(done)).cloned().collect();
    if !left.is_empty() || results.is_empty() {
        let secrecy = if flags.out.is_some() { secrecy(results) } else { Secrecy::Plain };
        output::deliver(flags, &layout.write(&left)?, secrecy)?;
    }
    note_unknown_keys(results);
    Ok(())
}

fn print_reports(
    results: &[Interpolated],
    problems: &[Problems],
    scope: &Scope,
    flags: &ScopeFlags,
) -> Result<()> {
    let texts =
        all(results.iter().zip(problems).map(|(done, problems)| report(done, problems, scope)))?;
    deliver(flags, &texts, Format::Json, secrecy(results))
}

fn secrecy(results: &[Interpolated]) -> Secrecy {
    Secrecy::of(results.iter().any(|done| done.config().contains_sensitive()))
}

/// Hands over the text of each document.
fn deliver(flags: &ScopeFlags, texts: &[String], format: Format, secrecy: Secrecy) -> Result<()> {
    let separator = if format == Format::Yaml { "---\n" } else { "" };
    match texts {
        [only] => output::deliver(flags, only, secrecy),
        [_, _, ..] if matches!(format, Format::Toml | Format::Env) => {
            Err(messages::usage(format!(
                "{format} holds one document, and the file has several; use `-o yaml` or `-o json`"
            )))
        }
        several => output::deliver(flags, &several.join(separator), secrecy),
    }
}

fn stage(project: &Project, flags: &ScopeFlags, format: Format) -> Result<()> {
    if project.configs().is_empty() {
        return Err(messages::usage("`--residual` needs at least one FILE"));
    }
    if format == Format::Env {
        return Err(messages::usage(
            "`--residual` cannot write dotenv; use `-o yaml` or `-o json`",
        ));
    }
    project.check_marks()?;
    // Some warnings show only once values are computed. Staging can put off what would fail here.
    let warnings = match project.interpolate() {
        Ok(results) => results.iter().flat_map(|done| done.warnings().to_vec()).collect(),
        Err(_) => project.warnings(),
    };
    let staged = all(project
        .configs()
        .iter()
        .map(|config| staged::residual(config, project.scope(), project.options())))?;
    let texts = all(staged.iter().map(|document| document.to_text(format)))?;
    let in_format = staged.iter().flat_map(|document| document.warnings_for(format));
    messages::warn(flags, warnings.into_iter().chain(in_format).collect())?;
    deliver(flags, &texts, format, Secrecy::Plain)
}

fn report(done: &Interpolated, problems: &Problems, scope: &Scope) -> Result<String> {
    let (config, unknown_keys) =
        (Some(done.config()).filter(|_| !is_lost(done)), done.unknown_keys());
    // An unknown with no entry around it is still in the config, and writing that says where.
    if unknown_keys.iter().any(|key| key.is_empty()) {
        done.config().to_text(Format::Json)?;
    }
    let keys = staged::waits_for_keys(done, scope)?;
    let waits_for = keys.into_iter().map(|(key, causes)| (key.to_string(), causes)).collect();
    let errors = problems.errors.iter().flat_map(Error::diagnostics);
    let diagnostics = errors.chain(&problems.warnings).map(messages::with_flags).collect();
    Document::from_serialize(Report { config, unknown_keys, waits_for, diagnostics })?
        .to_text(Format::Json)
}

fn note_unknown_keys(results: &[Interpolated]) {
    let keys: Vec<&Path> = results.iter().flat_map(Interpolated::unknown_keys).collect();
    let mut listed: Vec<String> = keys.iter().take(NOTED_MAX).map(ToString::to_string).collect();
    if keys.len() > NOTED_MAX {
        listed.push(format!("and {} more", keys.len() - NOTED_MAX));
    }
    if !listed.is_empty() {
        messages::note(&format!("note: left out, as not known yet: {}", listed.join(", ")));
    }
}
