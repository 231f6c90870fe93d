//! The files as an editor has them: unsaved texts over the disk, and a record of what was read.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

/// By default it has no unsaved text, and keeps no record.
#[derive(Clone, Default)]
pub(crate) struct Disk(Option<Arc<Overlay>>);

/// Texts by the [`identity`] of their files.
pub(crate) type Unsaved = BTreeMap<PathBuf, Arc<str>>;

struct Overlay {
    unsaved: Unsaved,
    /// By the name that each file or folder was opened under.
    read: Mutex<BTreeMap<PathBuf, Reading>>,
}

#[cfg_attr(not(feature = "lsp"), expect(dead_code))]
struct Reading {
    identity: PathBuf,
    stamp: Option<(SystemTime, u64)>,
}

/// The one name of a file that may have several, and need not exist.
pub(crate) fn identity(path: &Path) -> PathBuf {
    let in_folder =
        || Some(Path::new(".").join(path.parent()?).canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(in_folder).unwrap_or_else(|| path.into())
}

fn stamp(path: &Path) -> Option<(SystemTime, u64)> {
    path.metadata().ok().and_then(|found| Some((found.modified().ok()?, found.len())))
}

impl Overlay {
    fn read(&self) -> MutexGuard<'_, BTreeMap<PathBuf, Reading>> {
        self.read.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn note(&self, path: &Path) -> PathBuf {
        let new = || Reading { identity: identity(path), stamp: stamp(path) };
        self.read().entry(path.into()).or_insert_with(new).identity.clone()
    }
}

impl Disk {
    /// Notes that the file is about to be read, and gives its unsaved text, if it has one.
    pub fn unsaved(&self, file: &Path) -> Option<Arc<str>> {
        self.0.as_ref().and_then(|overlay| overlay.unsaved.get(&overlay.note(file)).cloned())
    }

    /// Notes that the folder is about to be listed, and gives the names of its unsaved files.
    #[cfg(feature = "terraform")]
    pub fn unsaved_in(&self, folder: &Path) -> Vec<String> {
        let Some(overlay) = &self.0 else { return Vec::new() };
        let folder = overlay.note(folder);
        let inside = overlay.unsaved.keys().filter(|file| file.parent() == Some(&folder));
        inside.filter_map(|file| Some(file.file_name()?.to_str()?.into())).collect()
    }
}

#[cfg(feature = "lsp")]
impl Disk {
    pub fn with(unsaved: Unsaved) -> Self {
        Self(Some(Arc::new(Overlay { unsaved, read: Mutex::default() })))
    }

    /// The name that the file or folder with this identity was read under, if it was.
    pub fn name_of(&self, identity: &Path) -> Option<String> {
        let read = self.0.as_ref()?.read();
        read.iter()
            .find(|(_, it)| it.identity == identity)
            .map(|(name, _)| name.display().to_string())
    }

    /// Whether anything that was read has changed on disk since.
    pub fn has_changed(&self) -> bool {
        self.0
            .as_ref()
            .is_some_and(|overlay| overlay.read().iter().any(|(name, it)| stamp(name) != it.stamp))
    }
}

/// Shows no text, which may hold a secret.
impl fmt::Debug for Disk {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Disk")
    }
}
