//! Errors, warnings and notes, on stderr and in the words of the command line.

use std::borrow::Cow;
use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};

use hil_eval::{Diagnostic, Error, ErrorKind, Hint, Limit, Result};

use crate::flags::ScopeFlags;

const USAGE_ERROR: u8 = 2;

static HAS_FAILED: AtomicBool = AtomicBool::new(false);

/// An error in how the command was called.
pub fn usage(message: impl Into<Cow<'static, str>>) -> Error {
    ErrorKind::Usage(message.into()).into()
}

/// A failure to read the entries of the REPL.
pub fn unreadable(error: impl std::fmt::Display) -> Error {
    ErrorKind::Io(format!("cannot read the input: {error}").into()).into()
}

pub fn note(text: &str) {
    _ = writeln!(io::stderr(), "{text}");
}

/// Reports an error, and gives the exit status that goes with it.
pub fn fail(error: &Error) -> ExitCode {
    HAS_FAILED.store(true, Ordering::Relaxed);
    print(error.diagnostics());
    if matches!(error.kind(), ErrorKind::Usage(_)) { USAGE_ERROR.into() } else { ExitCode::FAILURE }
}

/// Whether an error has been reported.
pub fn has_failed() -> bool {
    HAS_FAILED.load(Ordering::Relaxed)
}

/// Prints `warnings`, or fails with them under `--deny-warnings`.
pub fn warn(flags: &ScopeFlags, warnings: Vec<Diagnostic>) -> Result<()> {
    if flags.deny_warnings {
        return warnings.into_iter().map(Error::from).reduce(Error::and).map_or(Ok(()), Err);
    }
    print(&warnings);
    Ok(())
}

/// An error in place of a warning, if warnings are denied.
pub fn denied_if(is_denied: bool, diagnostic: Diagnostic) -> Diagnostic {
    if is_denied { Error::from(diagnostic).diagnostics()[0].clone() } else { diagnostic }
}

fn print(diagnostics: &[Diagnostic]) {
    if !diagnostics.is_empty() {
        note(&Diagnostic::report(diagnostics.iter().map(with_flags), wants_colour(&io::stderr())));
    }
}

/// The diagnostic, with a help that names our flags.
pub fn with_flags(diagnostic: &Diagnostic) -> Diagnostic {
    diagnostic.reworded(|hint| {
        Some(match hint {
            Hint::AllowEnv => "allow it with `--allow-env`".into(),
            Hint::AllowRead => "allow a folder with `--allow-read DIR`".into(),
            Hint::RaiseLimit(limit) => format!("if the input is sound, raise it with `{}`", flag_of(limit)?),
            Hint::GiveFormat => "give it with `--format`".into(),
            Hint::GiveVariable => "give it with `--var NAME=TEXT` or `--var-file FILE`, or put it off with `--unknown`".into(),
            Hint::AngleDelimiters => "`--delimiters angle` leaves every `${…}` as text".into(),
            Hint::ShellDelimiters => "`--delimiters shell` fills it in from the environment".into(),
            Hint::GiveDocumentKey => "say which documents merge, as with `--document-key kind,metadata.name`".into(),
            Hint::Explain => "`hil-eval explain KEY FILE` shows what it waits for".into(),
            Hint::CheckSensitivePath => "check the path given to `--sensitive`".into(),
            Hint::CheckSetPath => "check the path given to `--as-set`".into(),
            _ => return None,
        })
    })
}

/// The key, the message and the help, for a reader that shows the place itself.
pub fn in_one_piece(diagnostic: &Diagnostic) -> String {
    let key = diagnostic.key().map(|key| format!("{key}: ")).unwrap_or_default();
    let help = diagnostic.help().map(|help| format!("; {help}")).unwrap_or_default();
    format!("{key}{}{help}", diagnostic.message())
}

fn flag_of(limit: Limit) -> Option<&'static str> {
    Some(match limit {
        Limit::Nesting(_) => "--max-nesting",
        Limit::FileBytes(_) => "--max-file-bytes",
        Limit::Bytes(_) => "--max-bytes",
        Limit::Steps(_) => "--max-steps",
        Limit::NumberBits(_) => "--max-number-bits",
        _ => return None,
    })
}

pub fn wants_colour(stream: &impl IsTerminal) -> bool {
    let is_refused = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
    stream.is_terminal()
        && !is_refused
        && std::env::var_os("TERM").is_none_or(|term| term != "dumb")
}
