//! cel, with its extensions for strings, lists and numbers. It reserves `var`, so that is `vars`.

use std::collections::HashMap;
use std::hint::black_box;
use std::sync::Arc;

use cel::objects::Key;
use cel::{Context, Env, Value, extensions};
use serde_json::{Value as Json, json};

use super::work::{Prepared, work};

pub fn prepare(text: &'static str, scope: &Json) -> Prepared {
    let mut environment = Env::stdlib();
    environment.add_extension(extensions::strings).unwrap();
    environment.add_extension(extensions::lists).unwrap();
    environment.add_extension(extensions::math).unwrap();
    let environment = Arc::new(environment);
    let mut context = Context::with_env(environment.clone());
    for (name, value) in scope.as_object().unwrap() {
        context.add_variable_from_value(if name == "var" { "vars" } else { name }, to_cel(value));
    }
    let parse = move || environment.compile(black_box(text)).unwrap();
    let parsed = parse();
    let evaluate = move || black_box(&parsed).execute(&context).unwrap();
    (from_cel(&evaluate()), work(parse), work(evaluate))
}

/// Through serde, whole numbers would become CEL's unsigned type.
fn to_cel(value: &Json) -> Value {
    match value {
        Json::Number(number) if number.is_i64() => number.as_i64().unwrap().into(),
        Json::Array(items) => items.iter().map(to_cel).collect::<Vec<_>>().into(),
        Json::Object(entries) => entries
            .iter()
            .map(|(key, value)| (key.clone(), to_cel(value)))
            .collect::<HashMap<_, _>>()
            .into(),
        other => cel::to_value(other).unwrap(),
    }
}

fn from_cel(value: &Value) -> Json {
    let name = |key: &Key| match key {
        Key::String(name) => name.to_string(),
        other => panic!("no workload gives the key {other:?}"),
    };
    match value {
        Value::Bool(truth) => json!(truth),
        Value::Int(number) => json!(number),
        Value::Float(number) => json!(number),
        Value::String(text) => json!(**text),
        Value::List(items) => items.iter().map(from_cel).collect(),
        Value::Map(map) => map.map.iter().map(|(key, item)| (name(key), from_cel(item))).collect(),
        other => panic!("no workload gives {other:?}"),
    }
}
