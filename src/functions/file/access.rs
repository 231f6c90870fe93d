//! From a function's path argument to the file, within the host's permissions and limits.

use std::borrow::Cow;
use std::io::{self, Read as _};
use std::path::{Path, PathBuf};

use cap_std::fs::Dir;

use crate::error::{Error, Result};
use crate::eval::Arguments;
use crate::eval::open_regular;
use crate::limits::Limit;
use crate::value::{Type, Value};

/// What one visit to the file system costs.
pub(super) const STEPS_PER_ACCESS: u64 = 100;
const HOME_VARIABLE: &str = if cfg!(windows) { "USERPROFILE" } else { "HOME" };

/// The first argument, which `templatefile` gets with its mark.
pub(super) fn given_path<'a>(args: &'a Arguments<'_>) -> &'a str {
    args.value(0).exposed().as_str().unwrap_or_default()
}

/// The bytes of the file that the first argument names.
pub(in crate::functions) fn read(args: &Arguments<'_>) -> Result<Vec<u8>> {
    let opened = at_given_path(args, open_regular)?;
    let (file, size) = opened.map_err(|error| unreadable(args, &error))?;
    let max_bytes = args.budget.limits.file_bytes;
    let check = |size: u64| match size > max_bytes {
        true => Err(Error::new(Limit::FileBytes(max_bytes)).with_detail(given_path(args))),
        false => args.check_bytes(size),
    };
    check(size)?;
    args.spend_steps(size / 64)?;
    let mut bytes = Vec::with_capacity(size as usize);
    // A file can hold more than its size says.
    let mut limited = file.take(max_bytes.saturating_add(1));
    limited.read_to_end(&mut bytes).map_err(|error| unreadable(args, &error))?;
    check(bytes.len() as u64)?;
    args.spend_steps((bytes.len() as u64).saturating_sub(size) / 64)?;
    Ok(bytes)
}

/// Runs `access` on what the first argument names. The outer error is a refusal or a limit.
pub(super) fn at_given_path<T>(
    args: &Arguments<'_>,
    access: impl Fn(&Dir, &Path) -> io::Result<T>,
) -> Result<io::Result<T>> {
    at(args, &absolute(args, &expanded_path(args)?)?, given_path(args), access)
}

/// Runs `access` on what is at the absolute `path`, which a refusal calls `name`.
pub(super) fn at<T>(
    args: &Arguments<'_>,
    path: &Path,
    name: &str,
    access: impl Fn(&Dir, &Path) -> io::Result<T>,
) -> Result<io::Result<T>> {
    args.spend_steps(STEPS_PER_ACCESS + path.as_os_str().len() as u64 / 4)?;
    let readable = &args.caller.host().readable;
    readable.access(path, access).map_err(|refusal| refusal.with_detail(name))
}

pub(super) fn absolute(args: &Arguments<'_>, path: &str) -> Result<PathBuf> {
    args.spend_steps(STEPS_PER_ACCESS + path.len() as u64 / 4)?;
    let readable = &args.caller.host().readable;
    readable.absolute(args.caller.folder(), Path::new(path))?.map_err(|error| {
        args.fail("the folder that paths start from cannot be found").with_detail(error)
    })
}

/// Runs `body`, which expands a `~` in the first argument. Its result is derived from the home
/// folder then, and so is unknown or sensitive if that is.
pub(super) fn with_home(
    args: &Arguments<'_>,
    body: impl FnOnce() -> Result<Value>,
) -> Result<Value> {
    if !given_path(args).starts_with('~') {
        return body();
    }
    let home = home(args)?;
    let result = if home.is_unknown() {
        let waiting = Value::unknown_from(Type::Dynamic, args.iter().chain([&home]));
        Value::from(waiting).sensitive_if(args.iter().any(Value::contains_sensitive))
    } else {
        body()?
    };
    Ok(result.sensitive_if(home.is_sensitive()))
}

/// What the `~` at the start of the first argument stands for; null if the environment lacks it.
fn home(args: &Arguments<'_>) -> Result<Value> {
    let rest = given_path(args).strip_prefix('~').unwrap_or_default();
    if !rest.is_empty() && !rest.starts_with(['/', '\\']) {
        return Err(args.invalid(0, "another user's home folder cannot be looked up"));
    }
    let home = args.caller.host().variable(HOME_VARIABLE);
    let home = home.map_err(|error| error.with_detail(format!("`~` needs {HOME_VARIABLE}")))?;
    Ok(home.unwrap_or(Value::NULL))
}

/// The first argument, with the home folder in place of a leading `~`.
pub(super) fn expanded_path<'a>(args: &'a Arguments<'_>) -> Result<Cow<'a, str>> {
    let path = given_path(args);
    let Some(rest) = path.strip_prefix('~') else { return Ok(path.into()) };
    match home(args)?.exposed().as_str() {
        None | Some("") => Err(args.fail("the environment names no home folder")),
        Some(home) => Ok(crate::functions::path::clean(&format!("{home}/{rest}")).into()),
    }
}

pub(super) fn unreadable(args: &Arguments<'_>, error: &io::Error) -> Error {
    let path = given_path(args);
    match error.kind() {
        io::ErrorKind::NotFound => args.invalid(0, "there is no such file").with_detail(path),
        _ => args.invalid(0, "the file cannot be read").with_detail(format!("{path}: {error}")),
    }
}
