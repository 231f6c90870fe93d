//! Replacing a file so that a reader sees the old text or the new, and never a part.
//!
//! Signals wait for as long as a temporary file exists. KILL cannot wait, so where the system
//! allows it, the file gets a name only once it is complete.

use std::fs::{self, File, Metadata, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::signals::HeldSignals;

const LINKS_MAX: usize = 40;

/// Who may read a file that did not exist before.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Secrecy {
    /// Whoever the umask allows.
    Plain,
    /// Only its owner, as the text holds a secret.
    Secret,
}

/// An existing file keeps its permissions, and a symbolic link stays a link.
pub fn replace(file: &Path, text: &str, secrecy: Secrecy) -> io::Result<()> {
    let old = match fs::metadata(file) {
        // A device or a pipe cannot be replaced, only written to.
        Ok(old) if !old.is_file() => return fs::write(file, text),
        Ok(old) => Some(old),
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    let target = links_from(file).last().unwrap_or_else(|| file.into());
    let replacement = Replacement { target: &target, text, old, secrecy };
    #[cfg(target_os = "linux")]
    if let Some(unnamed) = replacement.open_unnamed() {
        return replacement.write_unnamed(&unnamed);
    }
    replacement.write_named()
}

/// `file`, and where each link leads. Unlike with `canonicalize`, the last need not exist yet.
pub fn links_from(file: &Path) -> impl Iterator<Item = PathBuf> {
    let follow = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
    std::iter::successors(Some(file.into()), follow).take(LINKS_MAX + 1)
}

pub fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."))
}

struct Replacement<'a> {
    target: &'a Path,
    text: &'a str,
    old: Option<Metadata>,
    secrecy: Secrecy,
}

impl Replacement<'_> {
    fn write_named(&self) -> io::Result<()> {
        self.rename_into_place(
            |path| self.options().create_new(true).open(path),
            |new| self.fill(new),
        )
    }

    /// `None` if the file system has no files without a name.
    #[cfg(target_os = "linux")]
    fn open_unnamed(&self) -> Option<File> {
        use std::os::unix::fs::OpenOptionsExt;
        let unnamed = nix::fcntl::OFlag::O_TMPFILE.bits();
        self.options().custom_flags(unnamed).open(folder_of(self.target)).ok()
    }

    #[cfg(target_os = "linux")]
    fn write_unnamed(&self, new: &File) -> io::Result<()> {
        use nix::fcntl::{AT_FDCWD, AtFlags};
        use nix::unistd::linkat;
        use std::os::fd::AsRawFd;
        self.fill(new)?;
        let source = PathBuf::from(format!("/proc/self/fd/{}", new.as_raw_fd()));
        let link = |path: &Path| {
            linkat(AT_FDCWD, &source, AT_FDCWD, path, AtFlags::AT_SYMLINK_FOLLOW)
                .map_err(io::Error::from)
        };
        match link(self.target) {
            Ok(()) => Ok(()),
            // A link replaces nothing, so the file has another name for a moment.
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                self.rename_into_place(link, |()| Ok(()))
            }
            // Linking needs `/proc`, which may not be mounted.
            Err(_) => self.write_named(),
        }
    }

    /// Makes a file under a temporary name, which is gone again before a signal can take effect.
    fn rename_into_place<F>(
        &self,
        make: impl FnMut(&Path) -> io::Result<F>,
        complete: impl FnOnce(&F) -> io::Result<()>,
    ) -> io::Result<()> {
        let _held = HeldSignals::hold();
        let new: NamedTempFile<F> =
            tempfile::Builder::new().prefix(".hil-eval-").make_in(folder_of(self.target), make)?;
        complete(new.as_file())?;
        new.persist(self.target)?;
        Ok(())
    }

    /// These create a file that is at no time more open than it will be in the end.
    fn options(&self) -> OpenOptions {
        let mut options = File::options();
        options.write(true);
        if self.old.is_some() || self.secrecy == Secrecy::Secret {
            #[cfg(unix)]
            std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        }
        options
    }

    fn fill(&self, mut new: &File) -> io::Result<()> {
        if let Some(old) = &self.old {
            #[cfg(unix)]
            {
                use std::os::unix::fs::{MetadataExt, fchown};
                // Only root may give a file away, so this is as far as the caller's rights go.
                _ = fchown(new, None, Some(old.gid()));
                _ = fchown(new, Some(old.uid()), None);
            }
            new.set_permissions(old.permissions())?;
        }
        new.write_all(self.text.as_bytes())?;
        new.sync_all()
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use nix::sys::signal::{SigSet, Signal};

    use super::*;

    fn mode(metadata: io::Result<Metadata>) -> u32 {
        metadata.unwrap().permissions().mode() & 0o777
    }

    #[test]
    fn a_secret_makes_a_new_file_private_and_leaves_an_old_one_its_mode() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("result");
        replace(&file, "one", Secrecy::Secret).unwrap();
        assert_eq!(mode(file.metadata()), 0o600);

        fs::set_permissions(&file, fs::Permissions::from_mode(0o664)).unwrap();
        replace(&file, "two", Secrecy::Secret).unwrap();
        assert_eq!(mode(file.metadata()), 0o664);
        assert_eq!(fs::read_to_string(&file).unwrap(), "two");
    }

    #[test]
    fn a_named_file_is_private_from_the_start_and_signals_wait_until_it_is_gone() {
        let is_held = || {
            let mask = SigSet::thread_get_mask().unwrap();
            [Signal::SIGTERM, Signal::SIGINT, Signal::SIGHUP].map(|signal| mask.contains(signal))
        };
        let (folder, before) = (tempfile::tempdir().unwrap(), is_held());
        let target = folder.path().join("result");
        let replacement =
            Replacement { target: &target, text: "one", old: None, secrecy: Secrecy::Secret };

        let failure = replacement.rename_into_place(
            |path| replacement.options().create_new(true).open(path),
            |new| {
                assert_eq!((mode(new.metadata()), is_held()), (0o600, [true; 3]));
                Err(io::ErrorKind::StorageFull.into())
            },
        );
        assert_eq!(failure.unwrap_err().kind(), io::ErrorKind::StorageFull);
        assert_eq!((fs::read_dir(&folder).unwrap().count(), is_held()), (0, before));

        replacement.write_named().unwrap();
        assert_eq!(fs::read_to_string(&target).unwrap(), "one");
        assert_eq!((mode(target.metadata()), fs::read_dir(&folder).unwrap().count()), (0o600, 1));
    }
}
