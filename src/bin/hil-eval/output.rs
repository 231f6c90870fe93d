//! Results to stdout or a file.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, IsTerminal, Write};
use std::path::Path;

use hil_eval::{Error, ErrorKind, Result};

use crate::flags::ScopeFlags;
use crate::messages;
pub use crate::replace::Secrecy;
use crate::replace::{folder_of, links_from, replace};

/// Hands over a command's result: to `--out`, or else to stdout.
pub fn deliver(flags: &ScopeFlags, text: &str, secrecy: Secrecy) -> Result<()> {
    match flags.out.as_deref().filter(|file| *file != "-") {
        Some(file) => allow_closed_pipe(write_to(file, text, secrecy))
            .map_err(|error| unwritable(file.display(), &error)),
        None => Stdout.write_all(text.as_bytes()).map_err(|error| unwritable("the result", &error)),
    }
}

fn write_to(file: &Path, text: &str, secrecy: Secrecy) -> io::Result<()> {
    match descriptor_named(file) {
        Some(1) => write_stdout(text.as_bytes()),
        Some(2) => io::stderr().write_all(text.as_bytes()),
        Some(number) => open_descriptor(file, number)?.write_all(text.as_bytes()),
        None => replace(file, text, secrecy),
    }
}

/// The descriptor of this process that `file` names, as `/dev/stdout` names 1. Whatever is behind
/// it has other writers, so it must be neither replaced nor cut short.
fn descriptor_named(file: &Path) -> Option<i32> {
    const FOLDERS: [&str; 3] = ["/dev/fd", "/proc/self/fd", "/proc/thread-self/fd"];
    links_from(file).find_map(|path| {
        let number = path.file_name()?.to_str()?.parse().ok()?;
        let folder = folder_of(&path).canonicalize().ok()?;
        let is_folder = |known: &&str| fs::canonicalize(known).is_ok_and(|known| known == folder);
        FOLDERS.iter().any(is_folder).then_some(number)
    })
}

/// Linux opens the file behind the name anew, even one that was handed over only for reading.
fn open_descriptor(file: &Path, number: i32) -> io::Result<File> {
    // The link has the mode that the descriptor was opened with.
    let link = fs::symlink_metadata(format!("/proc/self/fd/{number}"));
    if link.is_ok_and(|link| link.permissions().readonly()) {
        return Err(io::Error::other("it is not open for writing"));
    }
    File::options().append(true).open(file)
}

/// Standard output. Once its reader has gone the rest is dropped, so the command keeps its status.
pub struct Stdout;

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        allow_closed_pipe(write_stdout(bytes)).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Prints an answer of the REPL. Its input may be endless, so a closed pipe ends the process, with
/// the status that `:quit` would give.
pub fn print(text: &str) -> Result<()> {
    match write_stdout(text.as_bytes()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {
            let is_failure = messages::has_failed() && !io::stdin().is_terminal();
            std::process::exit(is_failure.into())
        }
        written => written.map_err(|error| unwritable("the result", &error)),
    }
}

fn write_stdout(bytes: &[u8]) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(bytes).and_then(|()| stdout.flush())
}

/// A reader such as `head` leaves when it has seen enough, which is no error.
fn allow_closed_pipe(written: io::Result<()>) -> io::Result<()> {
    match written {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written,
    }
}

fn unwritable(what: impl Display, error: &io::Error) -> Error {
    ErrorKind::Io(format!("cannot write {what}: {error}").into()).into()
}

impl Secrecy {
    pub fn of(holds_secret: bool) -> Self {
        if holds_secret { Self::Secret } else { Self::Plain }
    }
}
