//! The language server beside a whole `check --module`, on the module that `EDITED_MODULE` names.

use std::process::{Command, Stdio};
use std::time::Instant;
use std::{env, fs};

use serde_json::json;

use crate::client::{Client, position_of};
use crate::table::overhead_row;

const ROUNDS: usize = 41;

fn milliseconds(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64() * 1000.0
}

fn peak_mebibytes(client: &Client) -> f64 {
    let status = fs::read_to_string(format!("/proc/{}/status", client.server.id())).unwrap();
    let line = status.lines().find(|line| line.starts_with("VmHWM")).unwrap();
    line.split_whitespace().nth(1).unwrap().parse::<f64>().unwrap() / 1024.0
}

pub fn compare() {
    let folder = env::var("EDITED_MODULE").unwrap_or("examples/terraform/shop".into());
    let text = fs::read_to_string(format!("{folder}/main.tf")).unwrap();
    let mut client = Client::start(folder.as_ref(), &[]);
    client.open("main.tf", &text);
    let start = json!({"line": 0, "character": 0});
    let edit = |client: &mut Client, round: usize| {
        let end = json!({"line": 0, "character": round % 2});
        client.change(
            "main.tf",
            json!({"range": {"start": start, "end": end}, "text": " ".repeat(1 - round % 2)}),
        );
    };
    let lines =
        Vec::from_iter(text.lines().filter_map(|line| line.get(..line.find("local.")? + 7)));
    let mut times = [const { Vec::new() }; 3];
    for round in 0..=ROUNDS {
        let mut check = Command::new(env!("CARGO_BIN_EXE_hil-eval"));
        times[0].push(milliseconds(|| {
            assert!(
                check
                    .args(["check", "--module", &folder])
                    .stdout(Stdio::null())
                    .status()
                    .unwrap()
                    .success()
            )
        }));
        times[1].push(milliseconds(|| {
            edit(&mut client, round);
            client.await_diagnostics()
        }));
        let place = position_of(&text, lines[round * lines.len() / (ROUNDS + 1)]);
        client.ask("hover", "main.tf", (1, 0));
        times[2].push(milliseconds(|| _ = client.ask("hover", "main.tf", place)));
    }
    let [check, edited, hover] = times.map(|mut all| {
        all.sort_by(f64::total_cmp);
        all[ROUNDS / 2]
    });
    overhead_row("From an edit to its diagnostics", "`check --module`", [edited, check], "ms");
    overhead_row("A hover on unchanged text", "`check --module`", [hover, check], "ms");

    let mut client = Client::start("examples/terraform/shop".as_ref(), &[]);
    client.open("main.tf", &fs::read_to_string("examples/terraform/shop/main.tf").unwrap());
    let [early, late] = [100, 10_000].map(|edits| {
        for round in 0..edits {
            edit(&mut client, round);
            client.ask("inlayHint", "main.tf", (0, 0));
        }
        peak_mebibytes(&client)
    });
    overhead_row("Peak memory after 10,000 more edits", "After 100", [late, early], "MiB");
}
