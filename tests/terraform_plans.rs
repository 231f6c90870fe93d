//! Resources agree with what `tofu show -json` printed before an apply, after it, and after an edit.
#![cfg(all(feature = "terraform", feature = "functions"))]

use hil_eval::{Input, Options, Project, Scope};
use serde_json::{Value, json};

/// What only one of the two prints.
const EXTRAS: [&str; 6] =
    ["range", "ranges", "references", "instances_known", "action_reason", "replace_paths"];

/// The parts that must agree. To us, a replacement is an update.
fn comparable(plan: &Value) -> Value {
    let mut changes = plan["resource_changes"].as_array().cloned().unwrap_or_default();
    for resource in &mut changes {
        for extra in EXTRAS {
            resource.as_object_mut().unwrap().remove(extra);
            resource["change"].as_object_mut().unwrap().remove(extra);
        }
        if resource["change"]["actions"] == json!(["delete", "create"]) {
            resource["change"]["actions"] = json!(["update"]);
        }
    }
    let map = |value: &Value| Value::from(value.as_object().cloned().unwrap_or_default());
    json!({
        "resource_changes": changes,
        "root_module": plan["planned_values"]["root_module"],
        "outputs": map(&plan["planned_values"]["outputs"]),
        "output_changes": map(&plan["output_changes"]),
    })
}

/// The path of each difference, with both sides.
fn differences(path: &str, ours: &Value, theirs: &Value, found: &mut Vec<String>) {
    match (ours, theirs) {
        (Value::Object(a), Value::Object(b)) if a.keys().eq(b.keys()) => {
            a.iter().for_each(|(key, it)| differences(&format!("{path}.{key}"), it, &b[key], found))
        }
        (Value::Array(a), Value::Array(b)) if a.len() == b.len() => a
            .iter()
            .zip(b)
            .enumerate()
            .for_each(|(at, (a, b))| differences(&format!("{path}[{at}]"), a, b, found)),
        _ => found
            .extend((ours != theirs).then(|| format!("{path}\n  ours {ours}\n  tofu {theirs}"))),
    }
}

#[test]
fn plans_agree_with_opentofu() {
    let (mut found, cases) = (Vec::new(), include_str!("cases/projects.jsonl").lines());
    assert!(cases.clone().count() >= 30);
    for case in cases.map(|line| serde_json::from_str::<Value>(line).unwrap()) {
        let folder = tempfile::tempdir().unwrap();
        for (stage, files) in [("first", "files"), ("applied", "files"), ("edited", "edit")] {
            for (name, text) in case[files].as_object().unwrap() {
                let file = folder.path().join(name);
                std::fs::create_dir_all(file.parent().unwrap()).unwrap();
                std::fs::write(file, text.as_str().unwrap()).unwrap();
            }
            let state =
                (stage != "first").then(|| Input::text("state", &case["state"].to_string()));
            let builder = Project::builder(Scope::new(), Options::new()).module(folder.path());
            let resources = state
                .into_iter()
                .fold(builder, hil_eval::ProjectBuilder::state)
                .resources()
                .unwrap();
            assert!(
                resources.diagnostics().is_empty(),
                "{}: {:?}",
                case["name"],
                resources.diagnostics()
            );
            let ours: Value = serde_json::from_str(&resources.to_json().unwrap()).unwrap();
            differences(
                &format!("{}, {stage}: ", case["name"]),
                &comparable(&ours),
                &comparable(&case[stage]),
                &mut found,
            );
        }
    }
    assert!(found.is_empty(), "{} differences:\n{}", found.len(), found.join("\n"));
}
