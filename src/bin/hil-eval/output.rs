//! Results to stdout or a file, and messages to stderr.

use std::borrow::Cow;
use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use hil_eval::{Error, ErrorKind, Result};

use crate::flags::ScopeFlags;
use crate::replace::replace;

const USAGE_ERROR: u8 = 2;

/// An error in how the command was called.
pub fn usage(message: impl Into<Cow<'static, str>>) -> Error {
    ErrorKind::Usage(message.into()).into()
}

/// Hands over a command's result: to `--out`, or else to stdout.
pub fn deliver(flags: &ScopeFlags, text: &str) -> Result<()> {
    match flags.out.as_deref().filter(|file| *file != "-") {
        Some(file) => replace(file, text).map_err(|error| {
            ErrorKind::Io(format!("cannot write {}: {error}", file.display()).into()).into()
        }),
        None => print(text),
    }
}

/// Standard output, where a reader that has gone away is no error but the end of the process.
pub struct Stdout;

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut stdout = io::stdout().lock();
        match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => std::process::exit(0),
            written => written.map(|()| bytes.len()),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub fn print(text: &str) -> Result<()> {
    Stdout
        .write_all(text.as_bytes())
        .map_err(|error| ErrorKind::Io(format!("cannot write the result: {error}").into()).into())
}

pub fn note(text: &str) {
    _ = writeln!(io::stderr(), "{text}");
}

/// Reports an error, and gives the exit status that goes with it.
pub fn fail(error: &Error) -> ExitCode {
    note(&error.report(wants_colour(&io::stderr())));
    if matches!(error.kind(), ErrorKind::Usage(_)) { USAGE_ERROR.into() } else { ExitCode::FAILURE }
}

pub fn wants_colour(stream: &impl IsTerminal) -> bool {
    let is_refused = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
    stream.is_terminal()
        && !is_refused
        && std::env::var_os("TERM").is_none_or(|term| term != "dumb")
}
