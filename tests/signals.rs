//! A signal that ends the command while it writes `--out` leaves the whole file, or nothing.
#![cfg(all(target_os = "linux", feature = "cli", feature = "functions"))]

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Command;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

const MEGABYTES: usize = 30;

/// Sends `signal` as soon as `is_time` holds for the process and the folder of its output.
fn interrupt(signal: Signal, is_time: impl Fn(Pid, &Path) -> bool) {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().canonicalize().unwrap().join("out");
    fs::create_dir(&out).unwrap();
    let text = r#"${format("%1000000s", 1)}"#.repeat(MEGABYTES);
    fs::write(folder.path().join("a.txt"), text).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_hil-eval"));
    command.args(["render", "a.txt", "--out", "out/r.txt"]).current_dir(&folder);
    let mut child = command.spawn().unwrap();
    let process = Pid::from_raw(child.id().try_into().unwrap());
    while child.try_wait().unwrap().is_none() {
        if is_time(process, &out) {
            kill(process, signal).unwrap();
            break;
        }
    }
    let status = child.wait().unwrap();
    assert!(status.success() || status.signal() == Some(signal as i32), "{status}");
    for file in fs::read_dir(&out).unwrap().map(Result::unwrap) {
        assert_eq!(file.file_name(), "r.txt", "after {signal}");
        assert_eq!(file.metadata().unwrap().len(), MEGABYTES as u64 * 1_000_000, "after {signal}");
    }
}

#[test]
fn a_signal_while_the_output_is_open() {
    for signal in [Signal::SIGKILL, Signal::SIGTERM, Signal::SIGINT, Signal::SIGHUP] {
        interrupt(signal, |process, out| {
            let mut open =
                fs::read_dir(format!("/proc/{process}/fd")).into_iter().flatten().flatten();
            open.any(|link| fs::read_link(link.path()).is_ok_and(|file| file.parent() == Some(out)))
        });
    }
}

#[test]
fn a_signal_while_a_temporary_file_has_a_name() {
    for _ in 0..3 {
        interrupt(Signal::SIGTERM, |_, out| {
            fs::read_dir(out).unwrap().flatten().any(|file| file.file_name() != "r.txt")
        });
    }
}
