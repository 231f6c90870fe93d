//! Plans through the library. The command's cases are in `cases/commands/plan_*.toml`.

#![cfg(feature = "plan")]

mod apply;
mod examples;
mod properties;

use hil_eval::plan::{Identity, Plan, Planner};
use hil_eval::{Document, Path, Result, Value};

fn path(text: &str) -> Path {
    text.parse().unwrap()
}

fn keys(names: &[&str]) -> Identity {
    Identity::keys(names.iter().map(|name| path(name)))
}

/// A tree with `value` under the key `v`.
fn tree(value: &Value) -> Value {
    Value::object([("v", value.clone())])
}

fn try_plan(planner: &Planner, before: &Value, after: &Value) -> Result<Plan> {
    planner.plan(Some(&Document::from(tree(before))), &tree(after).into())
}

fn plan(planner: &Planner, before: &Value, after: &Value) -> Plan {
    try_plan(planner, before, after).unwrap()
}
