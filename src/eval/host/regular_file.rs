//! Opening a file in a way that cannot block.

use std::io;
use std::path::Path;

use cap_std::fs::{Dir, File, Metadata, OpenOptions};

/// A regular file and its size. It never waits for a writer, even if a pipe has just taken the
/// file's place.
pub(crate) fn open_regular(folder: &Dir, path: &Path) -> io::Result<(File, u64)> {
    file_size(folder.metadata(path)?)?;
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    cap_std::fs::OpenOptionsExt::custom_flags(&mut options, libc::O_NONBLOCK | libc::O_NOCTTY);
    let file = folder.open_with(path, options.read(true))?;
    let size = file_size(file.metadata()?)?;
    Ok((file, size))
}

/// The size of a regular file. Anything else is an error.
pub(crate) fn file_size(metadata: Metadata) -> io::Result<u64> {
    match metadata {
        file if file.is_file() => Ok(file.len()),
        folder if folder.is_dir() => Err(io::Error::other("it is a folder")),
        _ => Err(io::Error::other("it is a pipe, a socket or a device")),
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_pipe_without_a_writer_is_refused_at_once() {
        let folder = tempfile::tempdir().unwrap();
        let made = std::process::Command::new("mkfifo").arg(folder.path().join("pipe")).status();
        assert!(made.unwrap().success());
        let handle = Dir::open_ambient_dir(&folder, cap_std::ambient_authority()).unwrap();
        let error = open_regular(&handle, Path::new("pipe")).unwrap_err();
        assert!(error.to_string().contains("pipe"), "{error}");
    }
}
