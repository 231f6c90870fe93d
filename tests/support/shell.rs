//! Running shell lines with the built command on the path.

use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::{LazyLock, mpsc};
use std::time::Duration;

/// The programs that scripts use and a system may lack, each with its Debian package.
const TOOLS: [(&str, &str); 4] =
    [("bash", "bash"), ("jq", "jq"), ("python3", "python3"), ("iconv", "libc-bin")];

/// What a script takes at most with a release build on an idle machine, unless it says otherwise.
pub const USUAL_SECONDS: u64 = 10;
/// Only a hang is to run out of time, and never a debug build on a busy machine.
const PATIENCE: u64 = 30;

/// Fails if a program that `script` needs is missing, or if it takes far longer than `seconds`.
pub fn run(script: &str, folder: &Path, seconds: u64) -> Result<Output, String> {
    require_tools(script)?;
    let binary = option_env!("CARGO_BIN_EXE_hil-eval").ok_or("the command is not built")?;
    let inherited = std::env::var_os("PATH").unwrap_or_default();
    let folders = Path::new(binary).parent().map(PathBuf::from).into_iter();
    let path = std::env::join_paths(folders.chain(std::env::split_paths(&inherited))).unwrap();

    let mut bash = Command::new("bash");
    bash.args(["-e", "-o", "pipefail", "-c", script]).current_dir(folder).env("PATH", path);
    bash.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    // In a group of its own, all that the script started can be ended with it.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut bash, 0);
    let child = bash.spawn().unwrap();

    let (group, (sender, receiver)) = (child.id(), mpsc::channel());
    std::thread::spawn(move || _ = sender.send(child.wait_with_output().unwrap()));
    let allowed = seconds.max(USUAL_SECONDS) * PATIENCE;
    receiver.recv_timeout(Duration::from_secs(allowed)).map_err(|_| {
        _ = Command::new("bash").args(["-c", &format!("kill -KILL -- -{group}")]).status();
        format!("the script hangs: no end after {allowed} s")
    })
}

fn require_tools(script: &str) -> Result<(), String> {
    static MISSING: LazyLock<Vec<(&str, &str)>> = LazyLock::new(|| {
        let is_missing = |tool| Command::new(tool).arg("--version").output().is_err();
        TOOLS.into_iter().filter(|(tool, _)| is_missing(*tool)).collect()
    });
    let needed = MISSING.iter().filter(|(tool, _)| *tool == "bash" || script.contains(tool));
    let (tools, packages): (Vec<&str>, Vec<&str>) = needed.copied().unzip();
    if tools.is_empty() {
        return Ok(());
    }
    Err(format!(
        "install {} to run this test (on Debian: `apt-get install {}`)",
        tools.join(" and "),
        packages.join(" ")
    ))
}

/// The files in a folder of the repository, sorted.
pub fn files_in(folder: &str) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap();
    let mut files: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    files.sort();
    assert!(!files.is_empty());
    files
}
