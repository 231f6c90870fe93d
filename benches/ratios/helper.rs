//! This program calls itself for the peers that are libraries, and for all that takes much memory.

use std::fs;
use std::io::{BufWriter, Write, stdout};

use serde_json::{Value as Json, json};

use crate::support::{hcl_peer, tree, workloads};
use crate::text;

const RESOURCES: usize = 20_000;
pub const SET_SIZES: [usize; 2] = [10_000, 100_000];

/// Whether the arguments named a job, which is then done.
pub fn run(arguments: &[&str]) -> bool {
    match *arguments {
        ["hcl-rs", config, variables] => hcl_rs(config, variables),
        ["sonic-rs", config] => sonic_rs(config),
        ["serde_json", file] => std::mem::forget(read(file)),
        ["generate"] => generate(),
        ["same", a, b] => assert!(is_same(a, b), "{a} and {b} differ"),
        _ => return false,
    }
    true
}

fn read(file: &str) -> Json {
    serde_json::from_slice(&fs::read(file).unwrap()).unwrap()
}

/// JSON must hold the same data, and anything else the same bytes.
fn is_same(a: &str, b: &str) -> bool {
    fs::read(a).unwrap() == fs::read(b).unwrap() || (b.ends_with(".json") && read(a) == read(b))
}

fn hcl_rs(config: &str, variables: &str) {
    let mut config = read(config);
    hcl_peer::render(&mut config, &hcl_peer::context(&read(variables)));
    let mut out = BufWriter::new(stdout().lock());
    serde_json::to_writer_pretty(&mut out, &config).unwrap();
    out.flush().unwrap();
    std::mem::forget(config);
}

/// Only reads and writes: the floor for `render`.
fn sonic_rs(config: &str) {
    let config: sonic_rs::Value = sonic_rs::from_slice(&fs::read(config).unwrap()).unwrap();
    stdout().write_all(&sonic_rs::to_vec_pretty(&config).unwrap()).unwrap();
    std::mem::forget(config);
}

fn generate() {
    let write = |file: &str, data: Json| fs::write(file, format!("{data:#}\n")).unwrap();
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
    fs::write("ours.txt", text::with_markers(|name, _| format!("${{env.{name}}}"))).unwrap();
    fs::write("envsubst.txt", text::with_markers(|name, _| format!("${{{name}}}"))).unwrap();
    fs::write("want.txt", text::with_markers(|_, value| value.into())).unwrap();
}
