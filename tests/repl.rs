//! The REPL as a person meets it, through a real pseudo-terminal, and as a program drives it.

#![cfg(all(feature = "cli", unix))]

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use rexpect::session::{PtySession, spawn_command};

const PATIENCE_MS: u64 = 60_000;
/// What the line editor sends just before it shows the prompt, and as it gives the terminal back.
const EDITING_STARTS: &str = "\x1b[?2004h";
const EDITING_ENDS: &str = "\x1b[?2004l";
const UP: &str = "\x1b[A";

struct Terminal(PtySession);

impl Terminal {
    fn open(folder: &Path, arguments: &[&str]) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_hil-eval"));
        command.args(arguments).current_dir(folder).env_remove("HIL_EVAL_HISTORY");
        command.env("XDG_STATE_HOME", folder).env("TERM", "xterm").env("NO_COLOR", "1");
        let mut terminal = Self(spawn_command(command, Some(PATIENCE_MS)).unwrap());
        terminal.until(EDITING_STARTS);
        terminal
    }

    fn press(&mut self, keys: &str) {
        self.0.send(keys).unwrap();
        self.0.flush().unwrap();
    }

    fn until(&mut self, text: &str) -> String {
        self.0.exp_string(text).unwrap()
    }

    /// Types `keys` and Enter, and gives what is printed before the next prompt.
    fn enter(&mut self, keys: &str) -> String {
        self.press(&format!("{keys}\r"));
        self.until(EDITING_ENDS);
        self.until(EDITING_STARTS).trim().into()
    }

    fn leave(mut self) {
        self.press("\x04");
        self.0.exp_eof().unwrap();
        let status = format!("{:?}", self.0.process_mut().wait().unwrap());
        assert!(status.starts_with("Exited") && status.ends_with(", 0)"), "{status}");
    }
}

#[test]
fn tab_completes_names_attributes_functions_and_files_but_no_secret() {
    let folder = tempfile::tempdir().unwrap();
    let document =
        r#"{"database": {"ports": [{"number": 21}], "bad": "$<x>"}, "vault": {"hunter": 1}}"#;
    std::fs::write(folder.path().join("c.json"), document).unwrap();
    std::fs::write(folder.path().join("more.json"), r#"{"extra": 3}"#).unwrap();
    let mut terminal = Terminal::open(folder.path(), &["-f", "c.json", "--sensitive", "vault"]);
    assert_eq!(terminal.enter("2 * datab\t.p\t[0].n\t"), "42");
    assert_eq!(terminal.enter("uppe\t\"a\")"), "\"A\"");
    assert_eq!(terminal.enter("mine = {answer = 7}"), "");
    assert_eq!(terminal.enter(":lo\t mor\t"), "");
    assert_eq!(terminal.enter("mine.a\t + extr\t"), "10");
    let refused = terminal.enter("vault.h\t");
    assert!(refused.starts_with("error") && !refused.contains("hunter"), "{refused}");
    terminal.leave();
}

#[test]
fn history_outlives_the_session_without_secrets() {
    let folder = tempfile::tempdir().unwrap();
    let mut terminal = Terminal::open(folder.path(), &["--var", "pw=a", "--sensitive", "var.pw"]);
    assert_eq!(terminal.enter("var.pw = \"hunter2\""), "");
    assert_eq!(terminal.enter("[40,\r2][0] + 2"), "42");
    assert_eq!(terminal.enter("sensitive (\"hunter2\")"), "(sensitive value)");
    terminal.leave();
    let history = std::fs::read_to_string(folder.path().join("hil-eval/history")).unwrap();
    assert!(!history.contains("hunter2"), "{history}");

    let mut terminal = Terminal::open(folder.path(), &[]);
    assert_eq!(terminal.enter(UP), "42");
    terminal.leave();
}

#[test]
fn control_c_clears_the_line_or_stops_the_evaluation() {
    let folder = tempfile::tempdir().unwrap();
    let endless = u64::MAX.to_string();
    let mut terminal = Terminal::open(folder.path(), &["--max-steps", &endless]);
    terminal.press("[dropped\x03");
    terminal.until(EDITING_STARTS);
    assert_eq!(terminal.enter(&format!("n = [{}]", "1,".repeat(30))), "");

    let loops = (0..9).fold("[]".into(), |inner: String, _| {
        format!("[for n in [for each in n : n] : 0 if {inner} != []]")
    });
    terminal.press(&format!("{loops}\r"));
    terminal.until(EDITING_ENDS);
    terminal.until("\n");
    terminal.press("\x03");
    assert!(terminal.until(EDITING_STARTS).contains("interrupted"));
    assert_eq!(terminal.enter("length([for i in n : [for j in n : [for k in n : 0]]])"), "30");
    terminal.leave();
}

#[test]
fn each_piped_result_comes_before_the_next_line_is_read() {
    let mut child = Command::new(env!("CARGO_BIN_EXE_hil-eval"))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut input = child.stdin.take().unwrap();
    let mut results = BufReader::new(child.stdout.take().unwrap()).lines();
    for (entry, wanted) in [("1 + 1\n", "2"), ("(3 *\n4)\n", "12")] {
        input.write_all(entry.as_bytes()).unwrap();
        assert_eq!(results.next().unwrap().unwrap(), wanted);
    }
    drop(input);
    assert!(child.wait().unwrap().success());
}
