//! `hil-eval resources`.

use std::process::ExitCode;

use clap::ValueEnum;
use hil_eval::{Diagnostic, Error, Result, Severity};

use crate::flags::ScopeFlags;
use crate::output::{self, Secrecy};
use crate::{messages, project};

#[derive(clap::Args)]
pub struct Args {
    /// The form of the list
    #[arg(short, long, value_name = "FORM", default_value = "table")]
    output: Form,
}

#[derive(Clone, Copy, ValueEnum)]
enum Form {
    /// The address, the action and the place of each instance
    Table,
    /// As `terraform show -json` prints a plan, with sensitive values in the clear
    Json,
}

pub fn run(args: &Args, flags: &ScopeFlags) -> Result<ExitCode> {
    if flags.module.is_none() {
        return Err(messages::usage("give the module's folder: `--module DIR`"));
    }
    let resources = project::builder(flags, &[])?.resources()?;
    match args.output {
        Form::Table => output::deliver(flags, &resources.to_string(), Secrecy::Plain)?,
        Form::Json => output::deliver(
            flags,
            &resources.to_json()?,
            Secrecy::of(resources.contains_sensitive()),
        )?,
    }
    if let (Form::Table, unresolved @ [_, ..]) = (args.output, resources.unresolved_modules()) {
        let addresses = Vec::from_iter(unresolved.iter().map(|call| call.address.as_str()));
        messages::note(&format!("note: not installed, so not listed: {}", addresses.join(", ")));
    }
    let (errors, warnings): (Vec<Diagnostic>, _) =
        resources.diagnostics().iter().cloned().partition(|it| it.severity() == Severity::Error);
    // The process is about to end, which frees a large list much faster than dropping it.
    std::mem::forget(resources);
    let errors = errors.into_iter().map(Error::from).chain(messages::warn(flags, warnings).err());

    Ok(errors.reduce(Error::and).map_or(ExitCode::SUCCESS, |error| {
        messages::fail(&error);
        ExitCode::FAILURE
    }))
}
