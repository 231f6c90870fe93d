//! Whole processes: their CPU time, wall time and peak memory.

use std::fs;

use crate::helper::SET_SIZES;
use crate::runner::{Call, Cost, MEBIBYTE, Runner, is_available};
use crate::table::{overhead_row, row};
use crate::text;

const HIL_EVAL: &str = env!("CARGO_BIN_EXE_hil-eval");
const ENVSUBST: &str = "/usr/bin/envsubst";
const RENDER: [&str; 5] = render("config.json");
const SET_FILTER: &str = "toset([for n in toset(nodes) : n.meta.name if n.enabled && n.load > 50])";
const ROUNDS: usize = 9;
const FEW_ROUNDS: usize = 5;
const SLOW_ROUNDS: usize = 3;
const START_UP_ROUNDS: usize = 21;

const fn render(config: &str) -> [&str; 5] {
    [HIL_EVAL, "render", config, "--scope", "vars.json"]
}

pub fn compare() {
    let runner = Runner::new();
    runner.run(&[&runner.helper, "generate"], "log");
    runner.run(&[&runner.helper, "hcl-rs", "config.json", "vars.json"], "want.json");
    runner.run(&[&runner.helper, "hcl-rs", "config10.json", "vars.json"], "want10.json");
    for part in [floor, cores, yaml, large_text, engines_and_size, set_filter, start_up] {
        part(&runner);
    }
}

fn rows(work: &str, against: &str, ours: Cost, theirs: Cost) {
    row(&format!("{work}, CPU time"), against, [ours.cpu, theirs.cpu], "ms");
    row(&format!("{work}, peak memory"), against, [ours.mebibytes, theirs.mebibytes], "MiB");
}

fn overhead_rows(work: &str, against: &str, ours: Cost, theirs: Cost) {
    overhead_row(&format!("{work}, CPU time"), against, [ours.cpu, theirs.cpu], "ms");
    let memory = [ours.mebibytes, theirs.mebibytes];
    overhead_row(&format!("{work}, peak memory"), against, memory, "MiB");
}

fn floor(runner: &Runner) {
    let sonic = [&runner.helper, "sonic-rs", "config.json"];
    let calls = [Call::new(&RENDER, "want.json"), Call::new(&sonic, "config.json")];
    let costs = runner.costs(ROUNDS, &calls);
    overhead_rows("`render`", "sonic-rs, only reading and writing", costs[0], costs[1]);
}

fn cores(runner: &Runner) {
    if !is_available(&["taskset", "-c", "1", "true"]) {
        return;
    }
    let [two, one] = ["0,1", "0"].map(|cores| [&["taskset", "-c", cores], &RENDER[..]].concat());
    let costs = runner.costs(ROUNDS, &[Call::new(&two, "want.json"), Call::new(&one, "want.json")]);
    row("`render` on two cores, wall time", "One core", [costs[0].wall, costs[1].wall], "ms");
}

/// YAML in and out, against JSON in and out.
fn yaml(runner: &Runner) {
    // With only the angle markers, `render` converts these files and fills nothing in.
    let convert = |file, format, output| {
        runner.run(&[HIL_EVAL, "render", file, "--delimiters", "angle", "-o", format], output);
    };
    let ours = render("config.yaml");
    convert("config.json", "yaml", "config.yaml");
    runner.run(&ours, "want.yaml");
    convert("want.yaml", "json", "got");
    runner.assert_same("got", "want.json");
    let calls = [Call::new(&ours, "want.yaml"), Call::new(&RENDER, "want.json")];
    let costs = runner.costs(FEW_ROUNDS, &calls);
    overhead_rows("`render` of YAML", "The same as JSON", costs[0], costs[1]);
}

fn large_text(runner: &Runner) {
    // Nothing else is in the environment, which envsubst searches from its start for each marker.
    let environment = text::environment();
    let ours = [HIL_EVAL, "render", "ours.txt", "--format", "text", "--allow-env"];
    let ours = Call { environment: Some(&environment), ..Call::new(&ours, "want.txt") };
    let mut calls = vec![ours];
    if is_available(&[ENVSUBST, "--version"]) {
        calls.push(Call { words: &[ENVSUBST], stdin: Some("envsubst.txt"), ..ours });
    }
    let costs = runner.costs(FEW_ROUNDS, &calls);
    if let [ours, theirs] = costs[..] {
        overhead_row("50 MB of text, CPU time", "envsubst", [ours.cpu, theirs.cpu], "ms");
    }
    let size = fs::metadata(runner.path("ours.txt")).unwrap().len() as f64 / MEBIBYTE;
    let memory = [costs[0].mebibytes, size];
    overhead_row("50 MB of text, peak memory", "The file's size", memory, "MiB");
}

fn engines_and_size(runner: &Runner) {
    let hcl_rs = [&runner.helper, "hcl-rs", "config.json", "vars.json"];
    let tenfold = render("config10.json");
    let mut calls = vec![
        Call::new(&RENDER, "want.json"),
        Call::new(&hcl_rs, "want.json"),
        Call::new(&tenfold, "want10.json"),
    ];
    let go_program = std::env::var("HCL_GO").ok();
    let go = go_program.as_deref().map(|program| [program, "render", "config.json", "vars.json"]);
    calls.extend(go.as_ref().map(|words| Call::new(words, "want.json")));
    let costs = runner.costs(SLOW_ROUNDS, &calls);
    rows("`render`", "hcl-rs with serde_json", costs[0], costs[1]);
    costs.get(3).into_iter().for_each(|go| rows("`render`", "Go HCL", costs[0], *go));
    rows("`render`", "Ten times the size", costs[0], costs[2]);
}

fn set_filter(runner: &Runner) {
    let [small, large] =
        SET_SIZES.map(|size| [format!("nodes{size}.json"), format!("names{size}.json")]);
    let [filter_small, filter_large] = [&small, &large]
        .map(|files| [HIL_EVAL, "--scope", &files[0], "-e", SET_FILTER, "-o", "json"]);
    let calls = [Call::new(&filter_small, &small[1]), Call::new(&filter_large, &large[1])];
    let costs = runner.costs(FEW_ROUNDS, &calls);
    rows("Set filter", "Ten times the size", costs[0], costs[1]);
}

fn start_up(runner: &Runner) {
    if !is_available(&["tofu", "version"]) {
        return;
    }
    fs::write(runner.path("sum"), "1 + 1\n").unwrap();
    let calls = [
        Call::new(&[HIL_EVAL, "-e", "1 + 1"], "two.json"),
        Call { stdin: Some("sum"), ..Call::new(&["tofu", "console"], "two.json") },
    ];
    let costs = runner.costs(START_UP_ROUNDS, &calls);
    row("`-e '1 + 1'`, CPU time", "`tofu console`", [costs[0].cpu, costs[1].cpu], "ms");
}
