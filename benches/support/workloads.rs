//! Expressions in each engine's language, each checked before it is handed out for timing.

use std::hint::black_box;

use hil_eval::{Expression, Scope};
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::work::{Prepared, Work, work};
use super::{cel_peer, datalogic_peer, hcl_peer, minijinja_peer, tera_peer};

const NODE_COUNT: usize = 1000;

/// One workload, and the engines that can express it. hil-eval is the first.
pub struct Contest {
    pub name: String,
    #[allow(dead_code, reason = "only `ratios` reads it")]
    pub tag: Option<String>,
    pub contenders: Vec<Contender>,
}

pub struct Contender {
    pub engine: &'static str,
    pub parse: Work,
    pub evaluate: Work,
}

#[derive(Deserialize)]
pub struct Workloads {
    scope: Json,
    workloads: Vec<Workload>,
}

/// A peer whose field is absent skips the workload.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Workload {
    name: String,
    /// "try miss" or "collection conditional".
    tag: Option<String>,
    hcl: String,
    /// Whether hcl-rs can run `hcl`.
    #[serde(default)]
    hcl_rs: bool,
    jinja: Option<String>,
    tera: Option<String>,
    cel: Option<String>,
    datalogic: Option<Json>,
    /// Absent for the filter of the five, whose result is worked out here.
    expected: Option<Json>,
}

pub fn nodes(count: usize) -> Vec<Json> {
    let meta = |i: usize| json!({"name": format!("node-{i}"), "rack": format!("rack-{}", i % 16)});
    (0..count)
        .map(|i| json!({"id": i, "enabled": i % 3 != 0, "load": i * 37 % 100, "meta": meta(i)}))
        .collect()
}

pub fn busy_nodes(count: usize) -> Vec<String> {
    (0..count).filter(|i| i % 3 != 0 && i * 37 % 100 > 50).map(|i| format!("node-{i}")).collect()
}

pub fn five() -> Vec<Contest> {
    let mut five = Workloads::parse(include_str!("workloads.json"));
    five.scope["nodes"] = nodes(NODE_COUNT).into();
    for workload in &mut five.workloads {
        workload.expected.get_or_insert_with(|| busy_nodes(NODE_COUNT).into());
    }
    five.contests()
}

/// Model-written, after the idioms of public Terraform modules and config files.
pub fn everyday() -> Vec<Contest> {
    Workloads::parse(include_str!("everyday.json")).contests()
}

impl Workloads {
    pub fn parse(json: &str) -> Self {
        serde_json::from_str(json).unwrap()
    }

    pub fn contests(self) -> Vec<Contest> {
        self.workloads.into_iter().map(|workload| contest(workload, &self.scope)).collect()
    }
}

fn contest(workload: Workload, scope: &Json) -> Contest {
    let Workload { name, tag, hcl, hcl_rs, jinja, tera, cel, datalogic, expected } = workload;
    let (hcl, expected): (&str, _) = (hcl.leak(), expected.unwrap());
    let engines = [
        ("hil-eval", Some(hil_eval(hcl, scope))),
        ("datalogic-rs", datalogic.map(|rule| datalogic_peer::prepare(&rule, scope))),
        ("tera", tera.map(|text| tera_peer::prepare(text.leak(), scope, expected.is_string()))),
        ("minijinja", jinja.map(|text| minijinja_peer::prepare(text.leak(), scope))),
        ("cel", cel.map(|text| cel_peer::prepare(text.leak(), scope))),
        ("hcl-rs", hcl_rs.then(|| hcl_peer::prepare(hcl, scope))),
    ];
    let check = |(engine, prepared): (&'static str, Option<Prepared>)| {
        let (result, parse, evaluate) = prepared?;
        assert_eq!(result, expected, "{engine} on {name}");
        Some(Contender { engine, parse, evaluate })
    };
    let contenders = engines.into_iter().filter_map(check).collect();
    Contest { name, tag, contenders }
}

fn hil_eval(text: &'static str, scope: &Json) -> Prepared {
    let parse = move || Expression::parse_template(black_box(text)).unwrap();
    let (parsed, scope) = (parse(), Scope::from_serialize(scope).unwrap());
    let evaluate = move || black_box(&parsed).evaluate(&scope).unwrap();
    (json!(evaluate()), work(parse), work(evaluate))
}
