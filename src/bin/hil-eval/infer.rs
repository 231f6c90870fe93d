//! `hil-eval infer`.

use std::path::PathBuf;
use std::process::ExitCode;

use hil_eval::infer::Inference;
use hil_eval::{Document, Error, Format, Result};

use crate::flags::{ScopeFlags, TreeFormat};
use crate::{messages, output, project};

#[derive(clap::Args)]
pub struct Args {
    /// Terraform state, the output of `terraform show -json` or `pulumi stack export`, or a list of
    /// `resources`; `-` is stdin
    #[arg(value_name = "FILE")]
    file: PathBuf,
    /// The format of the result [default: that of the file; JSON for a report]
    #[arg(short, long, value_name = "FORMAT")]
    output: Option<TreeFormat>,
    /// Print the config with its references, and the strings that stay literal and why
    #[arg(long)]
    report: bool,
    /// Print the resources' outputs instead, as a scope to render the config with
    #[arg(long, conflicts_with = "report")]
    outputs: bool,
    /// Print this Terraform file instead, with references in place of the literals that the state explains
    #[arg(long, value_name = "FILE.tf", conflicts_with_all = ["report", "outputs", "output"])]
    rewrite: Option<PathBuf>,
}

pub fn run(args: &Args, flags: &ScopeFlags) -> Result<ExitCode> {
    refuse_scope(flags)?;
    // State often has a name such as `terraform.tfstate.backup`, or comes through a pipe.
    let input_format = flags.format().or(Format::of_path(&args.file)).unwrap_or(Format::Json);
    let resources = project::input(&args.file, Some(input_format))
        .read(&flags.options())
        .and_then(Document::only)
        .map_err(Error::without_excerpts)?;
    if let Some(file) = &args.rewrite {
        let text = hil_eval::infer::rewrite(&resources, file, &flags.options())?;
        return output::deliver(flags, &text, output::Secrecy::Plain).map(|()| ExitCode::SUCCESS);
    }
    let inference = Inference::new(&resources, &flags.options())?;

    let result = match (args.report, args.outputs) {
        (true, _) => inference.report()?,
        (_, true) => inference.outputs()?,
        _ => inference.config().clone(),
    };
    let is_json = args.report || input_format == Format::Hcl;
    let format =
        args.output.map_or(if is_json { Format::Json } else { input_format }, Format::from);
    let has_secret = result.contains_sensitive();
    messages::warn(flags, result.warnings_for(format))?;
    output::deliver(flags, &result.to_text(format)?, output::Secrecy::of(has_secret))?;

    let skipped = inference.skipped().len();
    if skipped > 0 && !args.report && !args.outputs {
        messages::note(&format!(
            "note: strings left literal as ambiguous or on a cycle: {skipped}; `--report` lists them"
        ));
    }
    if has_secret {
        messages::note("note: the file marks secrets, and the result does not hide them");
    }
    // The process is about to end, which frees large trees much faster than dropping them.
    std::mem::forget((resources, inference, result));
    Ok(ExitCode::SUCCESS)
}

/// Nothing is evaluated here, so these flags would be ignored.
fn refuse_scope(flags: &ScopeFlags) -> Result<()> {
    let given = [
        ("--scope", !flags.scope.is_empty()),
        ("--var-file", !flags.var_file.is_empty()),
        ("--var", !flags.var.is_empty()),
        ("--unknown", !flags.unknown.is_empty()),
        ("--sensitive", !flags.sensitive.is_empty()),
        ("--as-set", !flags.as_set.is_empty()),
        ("--module", flags.module.is_some()),
        ("--env-file", !flags.env_file.is_empty()),
        ("--env-prefix", !flags.env_prefix.is_empty()),
        ("--set` or `--unset", !flags.overrides.is_empty()),
        ("--merge-key", !flags.merge_key.is_empty()),
        ("--document-key", !flags.document_key.is_empty()),
    ];
    match given.into_iter().find(|(_, is_given)| *is_given) {
        Some((flag, _)) => Err(messages::usage(format!(
            "`infer` evaluates nothing, so `{flag}` has no meaning here"
        ))),
        None => Ok(()),
    }
}
