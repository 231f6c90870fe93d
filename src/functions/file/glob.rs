//! `fileset`: a walk that starts as deep, and stops as early, as its pattern allows.

use std::io::ErrorKind::{NotADirectory, NotFound};
use std::path::Path;

use cap_std::fs::FileType;
use globset::{GlobBuilder, GlobSet};

use super::access::{self, STEPS_PER_ACCESS};
use crate::error::{Result, Severity};
use crate::eval::Arguments;
use crate::functions::path::clean;
use crate::value::{SequenceKind, Type, Value};

const STEPS_PER_PATTERN_BYTE: u64 = 200;
const SPECIAL: [char; 5] = ['*', '?', '[', '{', '\\'];

pub(super) fn fileset(args: &Arguments<'_>) -> Result<Value> {
    args.spend_steps(STEPS_PER_PATTERN_BYTE * args.string(1).len() as u64)?;
    let pattern = clean(&format!("./{}", args.string(1)));
    let plain = pattern.split(SPECIAL).next().unwrap_or_default();
    let (start, rest) = pattern.split_at(plain.rfind('/').map_or(0, |slash| slash + 1));
    let matcher = compile(args, rest)?;
    let max_depth = if rest.contains("**") { usize::MAX } else { rest.matches('/').count() };
    let root = access::absolute(args, &clean(&format!("{}/{start}", clean(args.string(0)))))?;

    let mut found = Vec::new();
    let mut folders = vec![(String::new(), 0)];
    while let Some((folder, depth)) = folders.pop() {
        for (name, listed_type) in list(args, &root.join(&folder))? {
            let path = format!("{folder}{name}");
            args.spend_steps((path.len() * rest.len()) as u64 / 64)?;
            let is_match = matcher.is_match(&path);
            let file_type = match listed_type.is_symlink() {
                true => follow(args, &root.join(&path), &path, is_match)?,
                false => Some(listed_type),
            };
            if is_match && file_type.is_some_and(|file_type| file_type.is_file()) {
                args.evaluator.budget.spend_bytes(path.len() as u64)?;
                found.push(format!("{start}{path}").into());
            } else if depth < max_depth && file_type.is_some_and(|file_type| file_type.is_dir()) {
                folders.push((path + "/", depth + 1));
            }
        }
    }
    Ok(Value::sequence(SequenceKind::Set(Type::String.into()), found))
}

fn compile(args: &Arguments<'_>, pattern: &str) -> Result<GlobSet> {
    // globset recurses into nested alternatives.
    args.evaluator.budget.limits.check_nesting(pattern.matches('{').count())?;
    let mut builder = GlobBuilder::new(pattern);
    let glob = builder.literal_separator(true).backslash_escape(true).empty_alternates(true);
    glob.build()
        .and_then(|glob| GlobSet::builder().add(glob).build())
        .map_err(|error| args.invalid(1, "it is not a valid pattern").with_detail(error.kind()))
}

/// What is in `folder`: nothing, if there is no such folder.
fn list(args: &Arguments<'_>, folder: &Path) -> Result<Vec<(String, FileType)>> {
    let unlisted = |error| args.invalid(0, "a folder cannot be listed").with_detail(error);
    let entries = match access::at(args, folder, args.string(0), |dir, path| dir.read_dir(path))? {
        Err(error) if matches!(error.kind(), NotFound | NotADirectory) => return Ok(Vec::new()),
        entries => entries.map_err(unlisted)?,
    };
    entries
        .map(|entry| {
            args.spend_steps(STEPS_PER_ACCESS / 4)?;
            let entry = entry.map_err(unlisted)?;
            let name = entry.file_name().to_string_lossy().into_owned();
            Ok((name, entry.file_type().map_err(unlisted)?))
        })
        .collect()
}

/// What a link leads to. One that leaves the allowed folders is an error only if it was asked for.
fn follow(
    args: &Arguments<'_>,
    link: &Path,
    name: &str,
    is_match: bool,
) -> Result<Option<FileType>> {
    match access::at(args, link, name, |dir, path| dir.metadata(path)) {
        Ok(target) => Ok(target.ok().map(|target| target.file_type())),
        Err(refusal) if !is_match && refusal.severity() < Severity::Fatal => Ok(None),
        Err(error) => Err(error),
    }
}
