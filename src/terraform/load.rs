//! Reading a module's folder, and the folders that it calls.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use super::content::File;
use super::declarations::{Declarations, Item, ItemKind};
use super::gather::{Gatherer, guarded};
use super::json::Json;
use crate::document::Document;
use crate::error::{Error, ErrorKind, Hint, Result};
use crate::formats::{Reader, decode};
use crate::options::Options;
use crate::source::Source;
use crate::syntax::Delimiters;
use crate::syntax::body::{self, Body};

/// The root module and all that it can reach. Each folder is read once, however often it is called.
#[derive(Clone)]
pub(super) struct Folders {
    pub root: Folder,
    /// By the numbers in the calls. One that cannot be read is an error only to what uses it.
    pub called: Vec<Result<Folder>>,
    /// The calls whose `source` spells no local folder, by their names from the root: `net.split`.
    pub resolved: HashMap<String, Target>,
    queue: Queue,
}

/// The folder of a call.
#[derive(Clone)]
pub(super) struct Target {
    pub number: usize,
    pub is_installed: bool,
    /// From the caller's folder or, if it is installed, from the root's.
    pub relative_path: String,
}

#[derive(Clone)]
pub(super) struct Folder {
    /// Absolute, with no link in it.
    pub path: PathBuf,
    pub bounds: Option<Bounds>,
    pub declarations: Arc<Declarations>,
}

impl Folders {
    /// If it `keeps_going`, a folder with a broken file still gives what its others declare.
    pub fn read(root: &Path, options: &Options, keeps_going: bool) -> Result<Self> {
        let mut queue =
            Queue { options: options.for_plain_files(), keeps_going, ..Queue::default() };
        queue.number(root.into(), None);
        let root = queue.read(root, None)?;
        let mut folders =
            Self { called: vec![Ok(root.clone())], root, resolved: HashMap::new(), queue };
        folders.read_queued();
        Ok(folders)
    }

    fn read_queued(&mut self) {
        while let Some((folder, bounds)) = self.queue.folders.get(self.called.len()).cloned() {
            self.called.push(self.queue.read(&folder, bounds));
        }
    }

    /// Reads `folder` and those that it calls, which must lie within any `bounds`, and gives its number.
    pub fn add(&mut self, folder: PathBuf, bounds: Option<Bounds>) -> usize {
        let number = self.queue.number(folder, bounds);
        self.read_queued();
        number
    }

    /// The root's folder as it was given, which is how messages name files.
    pub fn given_root(&self) -> &Path {
        self.queue.folders.first().map_or(Path::new("."), |(root, _)| root)
    }

    /// Where `call` leads. `key` gives its names from the root.
    pub fn target(&self, call: &Item, key: impl FnOnce() -> String) -> Option<Target> {
        match call.kind {
            ItemKind::Call(Some(number)) => Some(Target {
                number,
                is_installed: false,
                relative_path: call.local_source()?.into(),
            }),
            ItemKind::Call(None) if !self.resolved.is_empty() => self.resolved.get(&key()).cloned(),
            _ => None,
        }
    }

    pub fn folder(&self, target: &Target) -> Option<&Folder> {
        self.called.get(target.number)?.as_ref().ok()
    }

    pub fn all(&self) -> impl Iterator<Item = &Folder> {
        self.called.iter().flatten()
    }
}

/// Tells whether a folder may be read for an installed module, whose place no file of the user's spells.
pub(super) type Bounds = Arc<dyn Fn(&Path) -> bool + Send + Sync>;

#[derive(Clone, Default)]
struct Queue {
    options: Options,
    keeps_going: bool,
    /// As errors name them.
    folders: Vec<(PathBuf, Option<Bounds>)>,
    numbers: HashMap<PathBuf, usize>,
}

impl Queue {
    fn number(&mut self, folder: PathBuf, bounds: Option<Bounds>) -> usize {
        let identity = folder.canonicalize().unwrap_or_else(|_| folder.clone());
        *self.numbers.entry(identity).or_insert_with(|| {
            self.folders.push((folder, bounds));
            self.folders.len() - 1
        })
    }

    fn read(&mut self, folder: &Path, bounds: Option<Bounds>) -> Result<Folder> {
        self.options.disk.unsaved_in(folder);
        let path = folder.canonicalize().map_err(|error| unreadable(folder, &error))?;
        if bounds.as_ref().is_some_and(|may_read| !may_read(&path)) {
            let refusal = Error::new(ErrorKind::NotAllowed(
                "an installed module lies outside the folders that may be read".into(),
            ));
            return Err(refusal.with_detail(folder.display()).with_hint(Hint::AllowRead));
        }
        let mut declarations = declarations_in(folder, &self.options)?;
        declarations.failures.take_if(|_| !self.keeps_going).map_or(Ok(()), Err)?;
        for item in &mut declarations.items {
            if let (ItemKind::Call(_), Some(source)) = (item.kind, item.local_source()) {
                // `..` leads out of where a link points, which only the file system can tell.
                let (short, real) = (joined(folder, source), joined(&path, source));
                let is_same = short.canonicalize().ok() == real.canonicalize().ok();
                item.kind = ItemKind::Call(Some(
                    self.number(if is_same { short } else { real }, bounds.clone()),
                ));
            }
        }
        Ok(Folder { path, bounds, declarations: Arc::new(declarations) })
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

/// The names of the files in `folder`, sorted.
fn file_names(folder: &Path, options: &Options) -> Result<Vec<String>> {
    let unsaved = options.disk.unsaved_in(folder);
    let entries = folder.read_dir().and_then(Iterator::collect::<std::io::Result<Vec<_>>>);
    let mut names: Vec<String> = entries
        .map_err(|error| unreadable(folder, &error))?
        .into_iter()
        // A link that leads nowhere stays, to be reported. A pipe could block for ever.
        .filter(|entry| entry.path().metadata().ok().is_none_or(|found| found.is_file()))
        .map(|entry| entry.file_name().to_string_lossy().into_owned())
        .chain(unsaved)
        .collect();
    names.sort_unstable();
    names.dedup();
    Ok(names)
}

fn declarations_in(folder: &Path, options: &Options) -> Result<Declarations> {
    let names = file_names(folder, options)?;
    let mut files = Vec::new();
    for name in names.iter().filter(|name| !name.starts_with('.')) {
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
        match read(&path, options) {
            Ok((source, body)) => gatherer
                .add_file(source, body, is_override)
                .unwrap_or_else(|error| gatherer.fail(unless_foreign(error, &path))),
            Err(error) => gatherer.lose_file(unless_foreign(error, &path)),
        }
    }
    Ok(gatherer.finish())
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

pub(super) fn source_of(path: &Path, options: &Options) -> Result<Arc<Source>> {
    let (name, limits) = (path.display().to_string(), &options.limits);
    if let Some(text) = options.disk.unsaved(path) {
        return Ok(Source::new(&name, decode::read_text(text.as_bytes(), &name, 0, limits)?.0));
    }
    let file = std::fs::File::open(path).map_err(|error| unreadable(path, &error))?;
    let size = file.metadata().map_or(0, |found| found.len());
    Ok(Source::new(&name, decode::read_text(file, &name, size, limits)?.0))
}

pub(super) fn native_file(path: &Path, options: &Options) -> Result<(Arc<Source>, Body)> {
    let source = source_of(path, options)?;
    let body = body::recover(&source.text, Delimiters::Brace, &options.limits);
    Ok((source, body))
}

fn json_file(path: &Path, options: &Options) -> Result<(Arc<Source>, Body)> {
    let source = source_of(path, options)?;
    let reader = Reader::new().strict_json().options(&options.for_plain_files());
    let document = reader.text(&source.name, &source.text).and_then(Document::only);
    let members = |document: Document| {
        let tree = document.tree();
        Json { file: File(&source), tree, limits: &options.limits }.members(&tree[document.root])
    };
    match document.and_then(members) {
        Ok(members) => Ok((source, Body { members, ..Body::default() })),
        Err(error) => Err(guarded(error, &source)),
    }
}

/// The variable files that Terraform reads unasked, the weakest first.
pub(super) fn variable_files(folder: &Path, options: &Options) -> Result<Vec<Result<Document>>> {
    let mut names = file_names(folder, options)?;
    let is_main = |name: &str| name.trim_end_matches(".json") == "terraform.tfvars";
    names.retain(|name| is_main(name) || name.trim_end_matches(".json").ends_with(".auto.tfvars"));
    names.sort_by_key(|name| !is_main(name));
    let reader = Reader::new().options(&options.for_plain_files());
    let read = |name: &String| reader.file(file_in(folder, name)).and_then(Document::only);
    Ok(names.iter().map(|name| read(name).map_err(Error::without_excerpts)).collect())
}
