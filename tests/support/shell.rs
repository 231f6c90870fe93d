//! Running shell lines with the built command on the path.

use std::path::Path;
use std::process::{Command, Output, Stdio};

const TOOLS: [&str; 3] = ["jq", "python3", "iconv"];

/// Whether the tools that `script` needs are there. In CI they must be.
pub fn can_run(script: &str) -> bool {
    let is_missing = |tool: &&str| Command::new(tool).arg("--version").output().is_err();
    let mut needed =
        ["bash"].into_iter().chain(TOOLS.into_iter().filter(|tool| script.contains(tool)));
    let Some(missing) = needed.find(is_missing) else { return true };
    assert!(std::env::var_os("CI").is_none(), "{missing} is not installed");
    eprintln!("skipped a case that needs {missing}");
    false
}

pub fn run(script: &str, folder: &Path) -> Output {
    let binaries = Path::new(env!("CARGO_BIN_EXE_hil-eval")).parent().unwrap().to_path_buf();
    let inherited = std::env::var_os("PATH").unwrap_or_default();
    let path =
        std::env::join_paths([binaries].into_iter().chain(std::env::split_paths(&inherited)))
            .unwrap();
    Command::new("bash")
        .args(["-e", "-o", "pipefail", "-c", script])
        .current_dir(folder)
        .env("PATH", path)
        .stdin(Stdio::null())
        .output()
        .unwrap()
}

/// The files in a folder of the repository, sorted.
pub fn files_in(folder: &str) -> Vec<std::path::PathBuf> {
    let entries = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap();
    let mut files: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    files.sort();
    assert!(!files.is_empty());
    files
}
