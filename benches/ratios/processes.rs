//! Whole processes: their CPU time and peak memory.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::{Value as Json, json};
use wait4::Wait4;

use crate::support::{hcl_peer, tree, workloads};
use crate::{median, row};

const RESOURCES: usize = 20_000;
const SET_SIZES: [usize; 2] = [10_000, 100_000];
const SET_FILTER: &str = "toset([for n in toset(nodes) : n.meta.name if n.enabled && n.load > 50])";
const ROUNDS: usize = 15;
const START_UP_ROUNDS: usize = 201;

/// This program calls itself for the hcl-rs peer, and for all that takes much memory.
pub fn run_as_helper() -> bool {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let read = |file: &str| serde_json::from_slice::<Json>(&fs::read(file).unwrap()).unwrap();
    let write = |file: &str, data: Json| fs::write(file, format!("{data:#}\n")).unwrap();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["hcl-rs", config, variables] => {
            let mut config = read(config);
            hcl_peer::render(&mut config, &hcl_peer::context(&read(variables)));
            let mut out = BufWriter::new(std::io::stdout().lock());
            serde_json::to_writer_pretty(&mut out, &config).unwrap();
            out.flush().unwrap();
            std::mem::forget(config);
        }
        ["generate"] => {
            write("vars.json", tree::variables());
            write("config.json", tree::config(RESOURCES));
            write("config10.json", tree::config(10 * RESOURCES));
            write("two.json", json!(2));
            for size in SET_SIZES {
                let mut names = workloads::busy_nodes(size);
                names.sort();
                write(&format!("nodes{size}.json"), json!({"nodes": workloads::nodes(size)}));
                write(&format!("names{size}.json"), json!(names));
            }
        }
        ["same", a, b] => assert!(read(a) == read(b), "{a} and {b} differ"),
        _ => return false,
    }
    true
}

#[derive(Clone, Copy)]
struct Cost {
    milliseconds: f64,
    mebibytes: f64,
}

struct Bench<'a> {
    folder: &'a Path,
    helper: &'a str,
}

impl Bench<'_> {
    fn run(&self, call: &[&str], output: &str) -> Cost {
        let mut command = Command::new(call[0]);
        command
            .args(&call[1..])
            .current_dir(self.folder)
            .env("CHECKPOINT_DISABLE", "1")
            .env("TF_CLI_CONFIG_FILE", "/dev/null");
        command
            .stdin(File::open(self.folder.join("stdin")).unwrap())
            .stdout(File::create(self.folder.join(output)).unwrap());
        // Cargo sets this, and each start would search its folders for the system's libraries.
        command.env_remove("LD_LIBRARY_PATH");
        let used = command.spawn().unwrap().wait4().unwrap();
        assert!(used.status.success(), "{call:?}");
        Cost {
            milliseconds: (used.rusage.utime + used.rusage.stime).as_secs_f64() * 1e3,
            mebibytes: used.rusage.maxrss as f64 / 1048576.0,
        }
    }

    /// The median cost of each call, once its output is known to hold the same data as its file. A
    /// machine's speed drifts, and with few rounds the least cost would go to the luckiest call.
    fn costs(&self, rounds: usize, calls: &[(&[&str], &str)]) -> Vec<Cost> {
        let check = |(call, expected): &(&[&str], &str)| {
            let cost = self.run(call, "got.json");
            self.run(&[self.helper, "same", "got.json", expected], "log");
            vec![cost]
        };
        let mut samples: Vec<Vec<Cost>> = calls.iter().map(check).collect();
        for _ in 1..rounds {
            for ((call, _), samples) in calls.iter().zip(&mut samples) {
                samples.push(self.run(call, "got.json"));
            }
        }
        let typical = |costs: &Vec<Cost>| Cost {
            milliseconds: median(costs.iter().map(|cost| cost.milliseconds)),
            mebibytes: median(costs.iter().map(|cost| cost.mebibytes)),
        };
        samples.iter().map(typical).collect()
    }
}

fn rows(work: &str, against: &str, ours: Cost, theirs: Cost) {
    row(&format!("{work}, CPU time"), against, [ours.milliseconds, theirs.milliseconds], "ms");
    row(&format!("{work}, peak memory"), against, [ours.mebibytes, theirs.mebibytes], "MiB");
}

pub fn compare() {
    let (folder, helper) = (tempfile::tempdir().unwrap(), std::env::current_exe().unwrap());
    let bench = Bench { folder: folder.path(), helper: helper.to_str().unwrap() };
    let hil_eval = env!("CARGO_BIN_EXE_hil-eval");
    fs::write(folder.path().join("stdin"), "1 + 1\n").unwrap();
    bench.run(&[bench.helper, "generate"], "log");
    let [hcl_rs, hcl_rs_10] = ["config.json", "config10.json"]
        .map(|config| [bench.helper, "hcl-rs", config, "vars.json"]);
    bench.run(&hcl_rs, "want.json");
    bench.run(&hcl_rs_10, "want10.json");

    let [ours, ours_10] = ["config.json", "config10.json"]
        .map(|config| [hil_eval, "render", config, "--scope", "vars.json"]);
    let mut calls =
        vec![(&ours[..], "want.json"), (&hcl_rs, "want.json"), (&ours_10, "want10.json")];
    let go_program = std::env::var("HCL_GO").ok();
    let go = go_program.as_deref().map(|program| [program, "render", "config.json", "vars.json"]);
    calls.extend(go.as_ref().map(|call| (&call[..], "want.json")));
    let costs = bench.costs(ROUNDS, &calls);
    rows("`render`", "hcl-rs with serde_json", costs[0], costs[1]);
    costs.get(3).into_iter().for_each(|go| rows("`render`", "Go HCL", costs[0], *go));
    rows("`render`", "Ten times the size", costs[0], costs[2]);

    let [small, large] =
        SET_SIZES.map(|size| [format!("nodes{size}.json"), format!("names{size}.json")]);
    let [filter_small, filter_large] = [&small, &large]
        .map(|files| [hil_eval, "--scope", &files[0], "-e", SET_FILTER, "-o", "json"]);
    let costs = bench.costs(ROUNDS, &[(&filter_small, &small[1]), (&filter_large, &large[1])]);
    rows("Set filter", "Ten times the size", costs[0], costs[1]);

    if Command::new("tofu")
        .arg("version")
        .env("CHECKPOINT_DISABLE", "1")
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .status()
        .is_ok()
    {
        let costs = bench.costs(
            START_UP_ROUNDS,
            &[(&[hil_eval, "-e", "1 + 1"], "two.json"), (&["tofu", "console"], "two.json")],
        );
        row(
            "`-e '1 + 1'`, CPU time",
            "`tofu console`",
            [costs[0].milliseconds, costs[1].milliseconds],
            "ms",
        );
    }
}
