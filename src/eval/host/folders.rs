//! The folders that expressions may read.
//!
//! A path's text only picks the folder. Every file is then reached through that folder's open
//! handle, which no `..` or symbolic link can lead out of, even one made while we read.

use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use cap_std::fs::Dir;

use crate::error::Hint;
use crate::error::{Error, ErrorKind, Result};

#[derive(Clone, Default)]
pub(crate) struct Folders(Vec<Arc<Folder>>);

struct Folder {
    handle: Dir,
    /// Its absolute path with links resolved, and as the host spelled it.
    names: [PathBuf; 2],
}

impl Folders {
    pub fn add(&mut self, folder: &Path) -> Result<()> {
        // `Path::parent` gives an empty path for the working directory.
        let (given, path) = (folder.display(), Path::new(".").join(folder));
        let open = || {
            let names = [path.canonicalize()?, std::path::absolute(&path)?];
            let handle = Dir::open_ambient_dir(&names[0], cap_std::ambient_authority())?;
            Ok(Folder { handle, names })
        };
        let opened = open().map_err(|error: io::Error| {
            ErrorKind::Io(format!("cannot open the folder {given}: {error}").into())
        })?;
        self.0.push(Arc::new(opened));
        Ok(())
    }

    /// `path` made absolute, from `folder` or else from the working directory. As in Terraform,
    /// `a/..` cancels out whatever `a` is, so the answer says nothing about what exists.
    pub fn absolute(&self, folder: Option<&Path>, path: &Path) -> Result<io::Result<PathBuf>> {
        if path.is_absolute() {
            return Ok(Ok(without_dots(path)));
        }
        self.require_any()?;
        let start = Path::new(".").join(folder.unwrap_or(Path::new("")));
        Ok(start.canonicalize().map(|start| without_dots(&start.join(path))))
    }

    /// Runs `access` on what is at the absolute `path`. The outer error is a refusal.
    pub fn access<T>(
        &self,
        path: &Path,
        access: impl Fn(&Dir, &Path) -> io::Result<T>,
    ) -> Result<io::Result<T>> {
        self.require_any()?;
        let attempt = |path: &Path| {
            self.around(path)
                .map(|(handle, inside)| access(handle, &Path::new(".").join(inside)))
                .find(|outcome| !outcome.as_ref().is_err_and(is_escape))
        };
        // A handle refuses every absolute link, and one into another allowed folder.
        let through_links = || self.around(path).next().and_then(|_| path.canonicalize().ok());
        attempt(path)
            .or_else(|| attempt(&through_links()?))
            .ok_or_else(|| refusal("this path leads outside the folders that may be read"))
    }

    /// Each folder that `path` starts with, and the rest of the path.
    fn around<'a>(&'a self, path: &'a Path) -> impl Iterator<Item = (&'a Dir, &'a Path)> {
        self.0.iter().filter_map(move |folder| {
            let inside = folder.names.iter().find_map(|name| path.strip_prefix(name).ok())?;
            Some((&folder.handle, inside))
        })
    }

    fn require_any(&self) -> Result<()> {
        if self.0.is_empty() { Err(refusal("reading files is not allowed")) } else { Ok(()) }
    }
}

fn refusal(reason: &'static str) -> Error {
    Error::new(ErrorKind::NotAllowed(reason.into())).with_hint(Hint::AllowRead)
}

/// cap-std's own refusal has no code from the operating system.
fn is_escape(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::PermissionDenied && error.raw_os_error().is_none()
}

fn without_dots(absolute: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in absolute.components() {
        match component {
            Component::ParentDir => _ = plain.pop(),
            other => plain.push(other),
        }
    }
    plain
}
