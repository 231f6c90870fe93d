//! Replacing a file so that a reader sees the old text or the new, and never a part.

use std::fs::{self, File, Metadata};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

const LINKS_MAX: usize = 40;

/// An existing file keeps its permissions, and a symbolic link stays a link.
pub fn replace(file: &Path, text: &str) -> io::Result<()> {
    let old = match fs::metadata(file) {
        // A device or a pipe cannot be replaced, only written to.
        Ok(old) if !old.is_file() => return fs::write(file, text),
        Ok(old) => Some(old),
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    let target = behind_links(file);
    let folder = target.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."));
    let mut new = tempfile::Builder::new()
        .prefix(".hil-eval-")
        .make_in(folder, |path| create_like(path, old.as_ref()))?;
    new.write_all(text.as_bytes())?;
    new.as_file().sync_all()?;
    new.persist(&target)?;
    Ok(())
}

/// Unlike `canonicalize`, this also follows a link whose target does not exist yet.
fn behind_links(file: &Path) -> PathBuf {
    let follow = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
    std::iter::successors(Some(file.into()), follow).take(LINKS_MAX + 1).last().unwrap_or_default()
}

/// Creates a file that is at no time more open than `old`.
fn create_like(path: &Path, old: Option<&Metadata>) -> io::Result<File> {
    let mut options = File::options();
    options.write(true).create_new(true);
    let Some(old) = old else { return options.open(path) };
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let file = options.open(path)?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Only root may give a file away, so this is as far as the caller's rights go.
        _ = fchown(&file, None, Some(old.gid()));
        _ = fchown(&file, Some(old.uid()), None);
    }
    file.set_permissions(old.permissions())?;
    Ok(file)
}
