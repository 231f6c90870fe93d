//! What the command's cases cannot reach: host functions, masks as input, and large or deep values.

use hil_eval::plan::{Identity, Masked, Plan, Planner};
use hil_eval::{Document, ErrorKind, Limits, Value};
use serde_json::json;

use crate::apply::apply;
use crate::{keys, path, plan, tree, try_plan};

fn value(data: serde_json::Value) -> Value {
    Document::from_serialize(data).unwrap().to_value()
}

fn paths(plan: &Plan) -> Vec<String> {
    plan.edits().iter().map(|edit| format!("{:?} {}", edit.action, edit.path)).collect()
}

fn by_port() -> Planner {
    let port = |rule: &Value| rule.get("port").cloned().unwrap_or(Value::NULL);
    Planner::new().set(path("v"), Identity::function(port))
}

#[test]
fn a_host_function_identifies_elements() {
    let before = value(json!([{"port": 22, "from": "a"}, {"port": 80, "from": "a"}]));
    let unknown = Value::object([("port", Value::unknown())]);
    let after = Value::tuple([unknown, value(json!({"port": 22, "from": "b"}))]);
    let plan = plan(&by_port(), &before, &after);
    assert_eq!(paths(&plan), ["Remove v[80]", "Update v[22].from", "Add v"]);
    assert!(plan.to_text(false).unwrap().contains("# [22]\n"));
}

#[test]
fn a_host_function_must_tell_elements_apart() {
    let twins = value(json!([{"port": 22, "from": "a"}, {"port": 22, "from": "b"}]));
    let error = try_plan(&by_port(), &twins, &value(json!([]))).unwrap_err();
    assert!(error.to_string().contains("one identity: [22]"), "{error}");
}

#[test]
fn an_identity_computed_from_a_secret_is_hidden() {
    let planner = by_port().sensitive(path("v[*].port"));
    let [before, after] = ["a", "b"].map(|from| value(json!([{"port": 2222, "from": from}])));
    let plan = plan(&planner, &before, &after);
    assert_eq!(paths(&plan), ["Update v[(sensitive value)].from"]);
    assert!(!format!("{plan:?}{:?}", plan.output_changes()).contains("2222"));
}

#[test]
fn earlier_data_must_be_known() {
    let error = try_plan(&Planner::new(), &Value::unknown(), &Value::NULL).unwrap_err();
    assert!(error.to_string().contains("wholly known"));
}

#[test]
fn masks_are_read_as_terraform_writes_them() {
    let masked = Masked {
        data: value(json!({"name": "a", "tags": null})),
        unknown: value(json!({"ids": true, "name": false, "gone": false})),
        sensitive: value(json!({"ids": [], "name": true, "tags": {}})),
    };
    let whole = masked.to_value().unwrap();
    let expected = [("ids", Value::unknown()), ("name", "a".into()), ("tags", Value::NULL)];
    assert_eq!(whole, Value::object(expected));
    assert!(whole.get("name").unwrap().is_sensitive());
}

#[test]
fn a_mask_of_another_shape_is_refused() {
    for unknown in [json!({"a": [true]}), json!({"a": {"b": true}}), json!({"a": "yes"})] {
        let data = value(json!({"a": [1, 2]}));
        let error = Masked { data, unknown: value(unknown), sensitive: false.into() }.to_value();
        assert!(error.unwrap_err().to_string().starts_with("a: a mask must"));
    }
}

#[test]
fn lists_beyond_the_exact_search_are_still_aligned_well() {
    let unique: Vec<u32> = (0..3000).collect();
    let repeating: Vec<u32> = (0..3000u32).map(|at| at.wrapping_mul(0x9E37_79B9) >> 28).collect();
    let mixed: Vec<u32> = (0..3000).map(|at| if at % 50 == 0 { at } else { 1 + at % 7 }).collect();
    let thinned = |items: &[u32]| -> Vec<u32> {
        items.iter().enumerate().filter(|(at, _)| at % 6 != 3).map(|(_, item)| *item).collect()
    };
    let rotated = [&unique[400..], &unique[..400]].concat();
    let cases = [
        (&unique, rotated, 800),
        (&repeating, thinned(&repeating), 550),
        (&mixed, thinned(&mixed), 500),
    ];
    for (before, after, most_edits) in cases {
        let (before, after) = (Value::tuple(before.clone()), Value::tuple(after));
        let plan = plan(&Planner::new(), &before, &after);
        assert!(plan.edits().len() <= most_edits, "{} edits", plan.edits().len());
        assert_eq!(apply(&tree(&before), plan.edits()), tree(&after));
    }
}

#[test]
fn an_insertion_shows_as_one_when_every_element_changes_too() {
    let server = |name: u32, id: Value| Value::object([("id", id), ("name", name.into())]);
    let before = Value::tuple((1..100).map(|name| server(name, "i-1".into())));
    let after = Value::tuple((0..100).map(|name| server(name, Value::unknown())));
    let updates = (1..100).map(|index| format!("Update v[{index}].id"));
    let expected: Vec<String> = ["Add v[0]".into()].into_iter().chain(updates).collect();
    assert_eq!(paths(&plan(&Planner::new(), &before, &after)), expected);
}

#[test]
fn the_deepest_values_fit_a_small_stack() {
    let deep = |leaf: Value, wrap: fn(Value) -> Value| (0..248).fold(leaf, |inner, _| wrap(inner));
    let wraps: [fn(Value) -> Value; 3] = [
        |inner| Value::tuple([inner, 0.into()]),
        |inner| Value::object([("k", inner)]),
        |inner| match inner {
            Value::Mapping(_) => Value::tuple([inner]),
            _ => Value::object([("id", 1.into()), ("k", inner)]),
        },
    ];
    let wildcards = |count: usize| path(&format!("v{}", ".*".repeat(count)));
    let sets = (0..248).fold(Planner::new(), |all, n| all.set(wildcards(n), Identity::Whole));
    let keyed = (0..124).fold(Planner::new(), |all, depth| {
        all.set(path(&format!("v{}", "[*].k".repeat(depth))), keys(&["id"]))
    });
    let run = move || {
        let plain = wraps.map(|wrap| (Planner::new(), wrap));
        for (planner, wrap) in plain.into_iter().chain([(keyed, wraps[2])]) {
            let after = deep(Value::unknown().sensitive(), wrap);
            let plan = plan(&planner, &deep(1.into(), wrap), &after);
            assert_eq!(plan.edits().len(), 1);
            assert!(plan.to_text(true).is_ok() && plan.to_json().is_ok());
            assert_eq!(Masked::of(&after).to_value().unwrap(), after);
        }
        let only = |inner| Value::tuple([inner]);
        let plan = plan(&sets, &deep(1.into(), only), &deep(2.into(), only));
        assert_eq!(plan.edits().len(), 2);
        assert!(plan.to_text(true).is_ok() && plan.to_json().is_ok());
    };
    std::thread::Builder::new().stack_size(2 << 20).spawn(run).unwrap().join().unwrap();
}

#[test]
fn output_that_repeats_a_long_key_or_a_deep_margin_meets_the_byte_limit() {
    let mut limits = Limits::default();
    limits.bytes = 100_000;
    let planner = Planner::new().limits(limits);
    let is_limit = |error: hil_eval::Error| matches!(error.kind(), ErrorKind::Limit(_));

    let under_long_key = |count| Value::object([("k".repeat(10_000), Value::tuple(0..count))]);
    let repeated = plan(&planner, &under_long_key(0), &under_long_key(1000));
    assert!(is_limit(repeated.to_json().unwrap_err()));

    let lines = (0..100).fold(Value::from("\n".repeat(10_000)), |inner, _| Value::tuple([inner]));
    assert!(is_limit(plan(&planner, &Value::NULL, &lines).to_text(false).unwrap_err()));
}

#[test]
fn a_value_too_large_to_walk_is_refused() {
    let shared = (0..60).fold(Value::NULL, |inner, _| Value::tuple([inner.clone(), inner]));
    let error = try_plan(&Planner::new(), &shared, &shared).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::Limit(_)));
}

#[test]
fn many_deep_edits_meet_the_byte_limit_before_their_paths_are_copied() {
    let mut limits = Limits::default();
    limits.bytes = 100_000;
    let deep = |leaf: u32| (0..200).fold(Value::tuple([leaf; 1000]), |it, _| Value::tuple([it]));
    let error = try_plan(&Planner::new().limits(limits), &deep(1), &deep(2)).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::Limit(_)), "{error}");
}

#[test]
fn large_parts_deep_in_lists_are_matched_by_their_data() {
    let large = |last: u32| Value::tuple((0..500).chain([last]));
    let deep = |inner| (0..30).fold(inner, |inner, level| Value::tuple([inner, level.into()]));
    let as_list = Value::list((0..500).chain([1])).unwrap();
    let before = deep(Value::tuple([large(1), large(2), deep(large(3))]));
    let after = deep(Value::tuple([large(0), as_list, large(2), deep(large(3))]));
    let added = format!("Add v{}", "[0]".repeat(31));
    assert_eq!(paths(&plan(&Planner::new(), &before, &after)), [added]);
    assert!(!plan(&Planner::new(), &before, &before).has_changes());
}

#[test]
fn only_the_first_faults_of_a_huge_set_are_kept() {
    let planner = Planner::new().set(path("v"), keys(&["id"]));
    let error = try_plan(&planner, &Value::NULL, &Value::tuple(0..5000)).unwrap_err();
    assert_eq!(error.diagnostics().len(), 1000);
}
