//! Running shell lines with the built command and `jq` on the path.

use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::mpsc;
use std::time::Duration;

/// `repeat N TEXT` prints TEXT N times, with nothing between.
const PRELUDE: &str =
    r#"repeat() { TEXT=$2 awk -v n="$1" 'BEGIN { while (n--) printf "%s", ENVIRON["TEXT"] }'; }; "#;

/// What a script takes at most with a release build on an idle machine, unless it says otherwise.
pub const USUAL_SECONDS: u64 = 10;
/// Only a hang is to run out of time, and never a debug build on a busy machine.
const PATIENCE: u64 = 30;

/// Fails if `script` takes far longer than `seconds`.
pub fn run(script: &str, folder: &Path, seconds: u64) -> Result<Output, String> {
    let binary = option_env!("CARGO_BIN_EXE_hil-eval").ok_or("the command is not built")?;
    let inherited = std::env::var_os("PATH").unwrap_or_default();
    let tools = tempfile::tempdir().unwrap();
    // Under that name, this program is jq.
    #[cfg(unix)]
    std::os::unix::fs::symlink(std::env::current_exe().unwrap(), tools.path().join("jq")).unwrap();
    let folders =
        [Path::new(binary).parent().unwrap(), tools.path()].map(PathBuf::from).into_iter();
    let path = std::env::join_paths(folders.chain(std::env::split_paths(&inherited))).unwrap();

    let mut bash = Command::new("bash");
    bash.args(["-e", "-o", "pipefail", "-c", &format!("{PRELUDE}{script}")]);
    bash.current_dir(folder).env("PATH", path);
    bash.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    // In a group of its own, all that the script started can be ended with it.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut bash, 0);
    let child = bash.spawn().map_err(|error| format!("this test needs bash: {error}"))?;

    let (group, (sender, receiver)) = (child.id(), mpsc::channel());
    std::thread::spawn(move || _ = sender.send(child.wait_with_output().unwrap()));
    let allowed = seconds.max(USUAL_SECONDS) * PATIENCE;
    receiver.recv_timeout(Duration::from_secs(allowed)).map_err(|_| {
        _ = Command::new("bash").args(["-c", &format!("kill -KILL -- -{group}")]).status();
        format!("the script hangs: no end after {allowed} s")
    })
}

/// The files in a folder of the repository, sorted.
pub fn files_in(folder: &str) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap();
    let mut files: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    files.sort();
    assert!(!files.is_empty());
    files
}
