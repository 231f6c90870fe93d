//! The `hil-eval` command: arguments and printing, on the library's public API alone.

mod answer;
mod check;
mod completions;
mod evaluate;
mod explain;
mod flags;
mod infer;
#[cfg(feature = "lsp")]
mod lsp;
mod messages;
mod output;
mod overrides;
mod plan;
mod project;
mod refs;
mod render;
mod repl;
mod replace;
mod resources;
mod sarif;
mod signals;

use std::process::ExitCode;

use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{CommandFactory, Parser, Subcommand};
use hil_eval::Result;

use flags::ScopeFlags;

/// Fills in $<...> and ${...} expressions in configuration files, even when some inputs are not
/// known yet. Without a command or -e, it starts a REPL.
#[derive(Parser)]
#[command(name = "hil-eval", version)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    evaluate: evaluate::Args,
    #[command(flatten)]
    flags: ScopeFlags,
}

#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Fill in the expressions of layered files
    Render(render::Args),
    /// Find the mistakes in every branch, with no values needed
    Check(check::Args),
    /// List what the files refer to
    Refs(refs::Args),
    /// Show what would change from earlier data to the rendered files
    Plan(plan::Args),
    /// List every resource of a Terraform project, or print it as a plan in JSON
    Resources(resources::Args),
    /// Turn the literal values of imported resources back into references
    Infer(infer::Args),
    /// Show where a key gets its value, or why it is not known yet
    Explain(explain::Args),
    /// Serve an editor: diagnostics, values under the cursor, and completion
    #[cfg(feature = "lsp")]
    Lsp(lsp::Args),
    /// Print a script that completes this command in a shell
    Completions(completions::Args),
}

/// The stack that a level of nesting may take, over all the walks that can be under way at once.
const STACK_BYTES_PER_LEVEL: usize = 16 << 10;

fn main() -> ExitCode {
    let arguments = flags::command_first(std::env::args_os().collect(), Cli::command);
    let cli = Cli::try_parse_from(arguments).unwrap_or_else(|error| with_tip(error).exit());
    let finish = || run(&cli).unwrap_or_else(|error| messages::fail(&error));
    let nesting = cli.flags.limits().nesting;
    if nesting <= hil_eval::Limits::default().nesting {
        return finish();
    }
    let roomy =
        std::thread::Builder::new().stack_size(usize::from(nesting) * STACK_BYTES_PER_LEVEL);
    // Only the thread that does the work may take a signal, or it could not hold one back.
    let held = signals::HeldSignals::hold();
    let finish = || {
        held.release();
        finish()
    };
    std::thread::scope(|threads| roomy.spawn_scoped(threads, finish).ok()?.join().ok())
        .unwrap_or(ExitCode::FAILURE)
}

/// A word that is like no command is most often a file or an expression.
fn with_tip(mut error: clap::Error) -> clap::Error {
    if error.kind() == ErrorKind::InvalidSubcommand
        && error.get(ContextKind::SuggestedSubcommand).is_none()
    {
        let tip = "for a file, write `hil-eval render FILE`; for an expression, `hil-eval -e EXPR`";
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
    }
    error
}

fn run(cli: &Cli) -> Result<ExitCode> {
    match &cli.command {
        None => evaluate::run(&cli.evaluate, &cli.flags),
        Some(_) if cli.evaluate.is_given() => {
            Err(messages::usage("-e, -f and -o before a command have no meaning"))
        }
        Some(Command::Render(args)) => render::run(args, &cli.flags),
        Some(Command::Check(args)) => check::run(args, &cli.flags),
        Some(Command::Refs(args)) => refs::run(args, &cli.flags),
        Some(Command::Plan(args)) => plan::run(args, &cli.flags),
        Some(Command::Resources(args)) => resources::run(args, &cli.flags),
        Some(Command::Infer(args)) => infer::run(args, &cli.flags),
        Some(Command::Explain(args)) => explain::run(args, &cli.flags),
        #[cfg(feature = "lsp")]
        Some(Command::Lsp(args)) => lsp::run(args, &cli.flags),
        Some(Command::Completions(args)) => completions::run(args, Cli::command(), &cli.flags),
    }
}
