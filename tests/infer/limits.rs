//! Large, deep and lopsided inputs.

use hil_eval::infer::Inference;
use hil_eval::{Document, ErrorKind, Format, Limit, Limits, Options};
use serde_json::{Value as Json, json};

use crate::{arrows, infer};

/// Options that allow a number of steps, so that a test of cost needs no clock.
fn within_steps(steps: u64) -> Options {
    let mut limits = Limits::default();
    (limits.steps, limits.steps_per_input_byte) = (steps, 0);
    Options::new().limits(limits)
}

fn state(resources: impl IntoIterator<Item = Json>) -> Json {
    json!({"version": 4, "lineage": "", "resources": Vec::from_iter(resources)})
}

#[test]
fn a_string_that_all_share_costs_each_resource_a_few_steps() {
    const COUNT: usize = 2000;
    let chain = state((0..COUNT).map(|at| {
        let dependencies = [format!("t.r{}", at + 1)];
        json!({"type": "t", "name": format!("r{at}"), "instances": [
            {"attributes": {format!("zone{}", at % 2): "eu"}, "dependencies": dependencies}]})
    }));
    let inference = infer(&chain, &within_steps(4 * COUNT as u64)).unwrap();
    assert_eq!(inference.references().len(), COUNT - 1);
    assert_eq!(arrows(&inference)[0], "t.r0.zone0 -> t.r1.zone1");

    let error = infer(&chain, &within_steps(100)).unwrap_err();
    assert_eq!(*error.kind(), ErrorKind::Limit(Limit::Steps(100)));
}

#[test]
fn thousands_of_types_with_rules_cost_a_few_steps_each() {
    const COUNT: usize = 2000;
    let resources = (0..COUNT).map(|at| {
        json!({"type": format!("t{at}"), "name": "r", "inputs": {"z": (["eu", "us"][at % 2])},
               "outputs": {"y": "us", "z": "eu"}})
    });
    let pairs = (0..COUNT).step_by(2).map(|at| (format!("t{at}"), json!([format!("t{}", at + 1)])));
    let file =
        json!({"resources": Vec::from_iter(resources), "ancestor_types": Json::from_iter(pairs)});
    let inference = infer(&file, &within_steps(10 * COUNT as u64)).unwrap();
    assert_eq!((inference.references().len(), inference.skipped().len()), (COUNT / 2, COUNT / 2));
    assert!(inference.skipped().iter().all(|skipped| skipped.candidates.len() == 10));
}

#[test]
fn a_huge_index_or_many_copies_of_a_long_name_meet_the_byte_limit() {
    let sparse = state([json!({"type": "t", "name": "r", "instances": [{"index_key": i64::MAX}]})]);
    let copies = json!({"resources": [
        {"type": "t", "name": "n".repeat(10_000), "id": "x"},
        {"type": "t", "name": "asker", "inputs": {"all": vec!["x"; 1000]}},
    ]});
    let mut limits = Limits::default();
    limits.bytes = 1 << 20;
    for file in [sparse, copies] {
        let error = infer(&file, &Options::new().limits(limits)).unwrap_err();
        assert!(matches!(error.kind(), ErrorKind::Limit(Limit::Bytes(_))), "{error}");
    }
}

#[test]
fn the_deepest_files_fit_a_small_stack() {
    let nested = |leaf: &str| format!("{}{leaf}{}", r#"{"k":"#.repeat(240), "}".repeat(240));
    let (data, mask) = (nested(r#""x""#), nested("true"));
    // Under the same last key, the two would only share the string.
    let asked = data.replace(r#""k":"x""#, r#""j":"x""#);
    let modules = r#"{"address":"module.m","child_modules":["#.repeat(120) + &"]}".repeat(120);
    let files = [
        format!(
            r#"{{"resources":[{{"type":"t","name":"a","inputs":{asked}}},
            {{"type":"t","name":"b","outputs":{data}}}]}}"#
        ),
        format!(
            r#"{{"deployment":{{"resources":[{{"urn":"u::p::t::a","inputs":{asked}}},
            {{"urn":"u::p::t::b","outputs":{data}}}]}}}}"#
        ),
        format!(
            r#"{{"format_version":"1.0","values":{{"root_module":{{"child_modules":[{modules}],
            "resources":[{{"type":"t","name":"a","values":{asked},"depends_on":["t.b"]}},
            {{"type":"t","name":"b","values":{data},"sensitive_values":{mask}}}]}}}}}}"#
        ),
    ];
    let run = move || {
        for file in files {
            let document = Document::parse(&file, Format::Json).unwrap();
            let inference = Inference::new(&document, &Options::new()).unwrap();
            assert_eq!(inference.references()[0].to.len(), 242);
            assert!(inference.report().unwrap().to_text(Format::Json).unwrap().contains("$<t.b.k"));
        }
    };
    std::thread::Builder::new().stack_size(2 << 20).spawn(run).unwrap().join().unwrap();
}

#[test]
fn modules_count_towards_the_nesting_of_the_config() {
    for calls in [124, 200] {
        let module = vec!["module.m"; calls].join(".");
        let file = state([json!({"module": module, "type": "t", "name": "r", "instances": [{}]})]);
        let error = infer(&file, &Options::new()).unwrap_err();
        assert_eq!(*error.kind(), ErrorKind::Limit(Limit::Nesting(250)));
    }
}
