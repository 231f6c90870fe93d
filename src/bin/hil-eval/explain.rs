//! `hil-eval explain`.

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: &Args, _: &crate::flags::ScopeFlags) -> hil_eval::Result<std::process::ExitCode> {
    Err(crate::output::usage("`explain` is not available yet"))
}
