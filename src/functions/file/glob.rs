//! `fileset`: a walk that starts as deep, and stops as early, as its pattern allows.

use std::io::ErrorKind::{NotADirectory, NotFound};
use std::path::Path;

use cap_std::fs::FileType;
use globset::{GlobBuilder, GlobSet};

use super::access::{self, STEPS_PER_ACCESS};
use crate::error::{Propagation, Result};
use crate::eval::Arguments;
use crate::functions::path::clean;
use crate::value::{SequenceKind, Type, Value};

const STEPS_PER_PATTERN_BYTE: u64 = 200;
const SPECIAL: [char; 5] = ['*', '?', '[', '{', '\\'];

pub(super) fn fileset(args: &Arguments<'_>) -> Result<Value> {
    args.spend_steps((args.string(0).len() + args.string(1).len()) as u64)?;
    // As in Terraform, the path is the start of the pattern, and may have wildcards too.
    let base = clean(args.string(0));
    let whole = clean(&format!("{base}/{}", args.string(1)));
    let plain = whole.split(SPECIAL).next().unwrap_or_default();
    let (start, pattern) = whole.split_at(plain.rfind('/').map_or(0, |slash| slash + 1));
    let matcher = compile(args, pattern)?;
    let max_depth = if pattern.contains("**") { usize::MAX } else { pattern.matches('/').count() };
    let (base, root) = (access::absolute(args, &base)?, access::absolute(args, start)?);

    let mut found = Vec::new();
    let mut folders = vec![(String::new(), 0)];
    while let Some((folder, depth)) = folders.pop() {
        for (name, listed_type) in list(args, &root.join(&folder))? {
            let path = format!("{folder}{name}");
            args.spend_steps(path.len() as u64 * (8 + pattern.len() as u64) / 32)?;
            let is_match = matcher.is_match(one_byte_each(&path, pattern));
            let file_type = match listed_type.is_symlink() {
                true => follow(args, &root.join(&path), &path, is_match)?,
                false => Some(listed_type),
            };
            if is_match && file_type.is_some_and(|file_type| file_type.is_file()) {
                let name = relative(&root.join(path), &base);
                args.budget.spend_bytes(name.len() as u64)?;
                found.push(name.into());
            } else if depth < max_depth && file_type.is_some_and(|file_type| file_type.is_dir()) {
                folders.push((path + "/", depth + 1));
            }
        }
    }
    Ok(Value::sequence(SequenceKind::Set(Type::String.into()), found))
}

fn compile(args: &Arguments<'_>, pattern: &str) -> Result<GlobSet> {
    args.spend_steps(STEPS_PER_PATTERN_BYTE * pattern.len() as u64)?;
    // globset recurses into nested alternatives.
    args.budget.limits.check_nesting(pattern.matches('{').count())?;
    let mut builder = GlobBuilder::new(pattern);
    let glob = builder.literal_separator(true).backslash_escape(true).empty_alternates(true);
    glob.build()
        .and_then(|glob| GlobSet::builder().add(glob).build())
        .map_err(|error| args.invalid(1, "it is not a valid pattern").with_detail(error.kind()))
}

/// globset's `?` and `[!a]` take one byte, so a character that only they can match is given as one.
fn one_byte_each(path: &str, pattern: &str) -> String {
    path.replace(|c: char| !c.is_ascii() && !pattern.contains(c), "\0")
}

/// The way from `base` to `path`, with `/` on every system.
fn relative(path: &Path, base: &Path) -> String {
    let shared = path.iter().zip(base).take_while(|(a, b)| a == b).count();
    let up = base.iter().skip(shared).map(|_| "..".into());
    let down = path.iter().skip(shared).map(|name| name.to_string_lossy());
    up.chain(down).collect::<Vec<_>>().join("/")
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
        Err(refusal) if !is_match && refusal.propagation() < Propagation::Fatal => Ok(None),
        Err(error) => Err(error),
    }
}
