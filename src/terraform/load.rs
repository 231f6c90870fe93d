//! Reading a module's folder, and the local folders that it calls.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use super::content::File;
use super::declarations::{Declarations, Gatherer, ItemKind, guarded};
use super::json::Json;
use crate::document::Document;
use crate::error::{Error, ErrorKind, Result};
use crate::formats::{Reader, decode};
use crate::limits::Limits;
use crate::options::Options;
use crate::source::Source;
use crate::syntax::Delimiters;
use crate::syntax::body::{self, Member};

/// The root module and all that it can reach. Each folder is read once, however often it is called.
pub(super) struct Folders {
    pub root: Folder,
    /// By the numbers in the calls. One that cannot be read is an error only to what uses it.
    pub called: Vec<Result<Folder>>,
}

#[derive(Clone)]
pub(super) struct Folder {
    /// Absolute, with no link in it.
    pub path: PathBuf,
    pub declarations: Arc<Declarations>,
}

impl Folders {
    pub fn read(root: &Path, limits: &Limits) -> Result<Self> {
        let mut queue = Queue::default();
        queue.number(root.into());
        let root = queue.read(root, limits)?;
        let mut called = vec![Ok(root.clone())];
        while let Some(folder) = queue.folders.get(called.len()).cloned() {
            called.push(queue.read(&folder, limits));
        }
        Ok(Self { root, called })
    }

    pub fn all(&self) -> impl Iterator<Item = &Folder> {
        self.called.iter().flatten()
    }
}

#[derive(Default)]
struct Queue {
    /// As errors name them.
    folders: Vec<PathBuf>,
    numbers: HashMap<PathBuf, usize>,
}

impl Queue {
    fn number(&mut self, folder: PathBuf) -> usize {
        let identity = folder.canonicalize().unwrap_or_else(|_| folder.clone());
        *self.numbers.entry(identity).or_insert_with(|| {
            self.folders.push(folder);
            self.folders.len() - 1
        })
    }

    fn read(&mut self, folder: &Path, limits: &Limits) -> Result<Folder> {
        let path = folder.canonicalize().map_err(|error| unreadable(folder, &error))?;
        let mut declarations = declarations_in(folder, limits)?;
        for item in &mut declarations.items {
            if let (ItemKind::Call(_), Some(source)) = (item.kind, item.local_source()) {
                // `..` leads out of where a link points, which only the file system can tell.
                let (short, real) = (joined(folder, source), joined(&path, source));
                let is_same = short.canonicalize().ok() == real.canonicalize().ok();
                item.kind = ItemKind::Call(Some(self.number(if is_same { short } else { real })));
            }
        }
        Ok(Folder { path, declarations: Arc::new(declarations) })
    }
}

/// `relative` from `folder`, without the `.` and `..` that cancel out.
pub(super) fn joined(folder: &Path, relative: &str) -> PathBuf {
    let mut path = PathBuf::new();
    for part in folder.join(relative.replace('\\', "/")).components() {
        match (part, path.components().next_back()) {
            (Component::CurDir, _) => {}
            (Component::ParentDir, Some(Component::Normal(_))) => _ = path.pop(),
            _ => path.push(part),
        }
    }
    if path.as_os_str().is_empty() { ".".into() } else { path }
}

fn unreadable(path: &Path, error: &std::io::Error) -> Error {
    decode::unreadable(&path.display().to_string(), error)
}

fn file_in(folder: &Path, name: &str) -> PathBuf {
    if folder == "." { name.into() } else { folder.join(name) }
}

/// The names of the files in `folder` that are not hidden, sorted.
fn file_names(folder: &Path) -> Result<Vec<String>> {
    let entries = folder.read_dir().and_then(Iterator::collect::<std::io::Result<Vec<_>>>);
    let mut names: Vec<String> = entries
        .map_err(|error| unreadable(folder, &error))?
        .into_iter()
        // A link that leads nowhere stays, to be reported. A pipe could block for ever.
        .filter(|entry| entry.path().metadata().ok().is_none_or(|found| found.is_file()))
        .map(|entry| entry.file_name().to_string_lossy().into_owned())
        .filter(|name| !name.starts_with('.'))
        .collect();
    names.sort_unstable();
    Ok(names)
}

fn declarations_in(folder: &Path, limits: &Limits) -> Result<Declarations> {
    let names = file_names(folder)?;
    let mut files = Vec::new();
    for name in &names {
        let (native, json) =
            name.strip_suffix(".json").map_or((&**name, ""), |rest| (rest, ".json"));
        let is_shadowed = |stem| names.binary_search(&format!("{stem}.tofu{json}")).is_ok();
        match native.rsplit_once('.') {
            Some((stem, "tf")) if is_shadowed(stem) => {}
            Some((stem, "tf" | "tofu")) => {
                files.push((stem == "override" || stem.ends_with("_override"), name))
            }
            _ => {}
        }
    }
    if files.is_empty() {
        return Err(ErrorKind::Io(format!("{} holds no .tf files", folder.display()).into()).into());
    }
    files.sort_unstable();
    let mut gatherer = Gatherer::default();
    for (is_override, name) in files {
        let read = if name.ends_with(".json") { json_file } else { native_file };
        let path = file_in(folder, name);
        read(&path, limits)
            .and_then(|(source, members)| gatherer.add_file(source, members, is_override))
            .unwrap_or_else(|error| gatherer.fail(unless_foreign(error, &path)));
    }
    gatherer.finish()
}

/// A link named `main.tf` may lead to any file of the user's, which an error must not quote.
fn unless_foreign(error: Error, path: &Path) -> Error {
    let Ok(target) = path.canonicalize() else { return error };
    let name = target.to_string_lossy();
    match name.strip_suffix(".json").unwrap_or(&name).rsplit_once('.') {
        Some((_, "tf" | "tofu")) => error,
        _ => Error::new(ErrorKind::Io(
            format!(
                "{} is a link to a file that cannot be read as part of a module",
                path.display()
            )
            .into(),
        )),
    }
}

fn source_of(path: &Path, limits: &Limits) -> Result<Arc<Source>> {
    let file = std::fs::File::open(path).map_err(|error| unreadable(path, &error))?;
    let (name, size) = (path.display().to_string(), file.metadata().map_or(0, |found| found.len()));
    Ok(Source::new(&name, decode::read_text(file, &name, size, limits)?.0))
}

fn native_file(path: &Path, limits: &Limits) -> Result<(Arc<Source>, Vec<Member>)> {
    let source = source_of(path, limits)?;
    match body::parse(&source.text, Delimiters::Brace, limits) {
        Ok(members) => Ok((source, members)),
        Err(error) => Err(guarded(error.in_source(&source), &source)),
    }
}

fn json_file(path: &Path, limits: &Limits) -> Result<(Arc<Source>, Vec<Member>)> {
    let source = source_of(path, limits)?;
    let reader = Reader::new().strict_json().options(&Options::new().limits(*limits));
    let document = reader.text(&source.name, &source.text).and_then(Document::only);
    let members = |document: Document| {
        let tree = document.tree();
        Json { file: File(&source), tree, limits }.members(&tree[document.root])
    };
    match document.and_then(members) {
        Ok(members) => Ok((source, members)),
        Err(error) => Err(guarded(error, &source)),
    }
}

/// The variable files that Terraform reads unasked, the weakest first.
pub(super) fn variable_files(folder: &Path, limits: &Limits) -> Result<Vec<Document>> {
    let mut names = file_names(folder)?;
    let is_main = |name: &str| name.trim_end_matches(".json") == "terraform.tfvars";
    names.retain(|name| is_main(name) || name.trim_end_matches(".json").ends_with(".auto.tfvars"));
    names.sort_by_key(|name| !is_main(name));
    let reader = Reader::new().options(&Options::new().limits(*limits));
    let read = |name: &String| reader.file(file_in(folder, name)).and_then(Document::only);
    names.iter().map(|name| read(name).map_err(Error::without_excerpts)).collect()
}
