//! Five expressions in each engine's language, each checked before it is handed out for timing.

use std::hint::black_box;
use std::sync::Arc;

use hcl::eval::Evaluate;
use hil_eval::{Expression, Scope};
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::hcl_peer;

const NODE_COUNT: usize = 1000;

pub type Work = Box<dyn Fn()>;

/// One engine on one workload.
pub struct Contender {
    pub workload: String,
    pub engine: &'static str,
    pub parse: Work,
    pub evaluate: Work,
}

#[derive(Deserialize)]
struct Workloads {
    scope: Json,
    workloads: Vec<Workload>,
}

#[derive(Deserialize)]
struct Workload {
    name: String,
    hcl: String,
    jinja: String,
    cel: String,
    /// Absent for the filter, whose result is worked out here.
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

pub fn contenders() -> Vec<Contender> {
    let Workloads { mut scope, workloads } =
        serde_json::from_str(include_str!("workloads.json")).unwrap();
    scope["nodes"] = nodes(NODE_COUNT).into();
    let mut contenders = Vec::new();
    for workload in workloads {
        let expected = workload.expected.unwrap_or_else(|| busy_nodes(NODE_COUNT).into());
        let engines = [
            ("hil-eval", hil_eval(workload.hcl.clone().leak(), &scope)),
            ("minijinja", minijinja(workload.jinja.leak(), &scope)),
            ("cel", cel(workload.cel.leak(), &scope)),
            ("hcl-rs", hcl_rs(workload.hcl.leak(), &scope)),
        ];
        for (engine, (result, parse, evaluate)) in engines {
            assert_eq!(result, expected, "{engine} on {}", workload.name);
            contenders.push(Contender { workload: workload.name.clone(), engine, parse, evaluate });
        }
    }
    contenders
}

fn work<T>(run: impl Fn() -> T + 'static) -> Work {
    Box::new(move || drop(black_box(run())))
}

fn hil_eval(text: &'static str, scope: &Json) -> (Json, Work, Work) {
    let parse = move || Expression::parse_template(black_box(text)).unwrap();
    let (parsed, scope) = (parse(), Scope::from_serialize(scope).unwrap());
    let evaluate = move || black_box(&parsed).evaluate(&scope).unwrap();
    (json!(evaluate()), work(parse), work(evaluate))
}

fn minijinja(text: &'static str, scope: &Json) -> (Json, Work, Work) {
    let environment: &minijinja::Environment<'_> =
        Box::leak(Box::new(minijinja::Environment::new()));
    let context = minijinja::Value::from(minijinja::value::Serde(scope));
    if text.contains("{{") {
        let parse = move || environment.template_from_str(black_box(text)).unwrap();
        let parsed = parse();
        let evaluate = move || black_box(&parsed).render(context.clone()).unwrap();
        return (json!(evaluate()), work(parse), work(evaluate));
    }
    let parse = move || environment.compile_expression(black_box(text)).unwrap();
    let parsed = parse();
    let evaluate = move || black_box(&parsed).eval(context.clone()).unwrap();
    (json!(evaluate()), work(parse), work(evaluate))
}

fn cel(text: &'static str, scope: &Json) -> (Json, Work, Work) {
    let mut environment = cel::Env::stdlib();
    environment.add_extension(cel::extensions::strings).unwrap();
    let environment = Arc::new(environment);
    let mut context = cel::Context::with_env(environment.clone());
    context.add_variable_from_value("vars", to_cel(&scope["var"]));
    context.add_variable_from_value("nodes", to_cel(&scope["nodes"]));
    let parse = move || environment.compile(black_box(text)).unwrap();
    let parsed = parse();
    let evaluate = move || black_box(&parsed).execute(&context).unwrap();
    (from_cel(&evaluate()), work(parse), work(evaluate))
}

/// Through serde, whole numbers would become CEL's unsigned type.
fn to_cel(value: &Json) -> cel::Value {
    match value {
        Json::Number(number) => number.as_i64().unwrap().into(),
        Json::Array(items) => items.iter().map(to_cel).collect::<Vec<_>>().into(),
        Json::Object(entries) => entries
            .iter()
            .map(|(key, value)| (key.clone(), to_cel(value)))
            .collect::<std::collections::HashMap<_, _>>()
            .into(),
        other => cel::to_value(other).unwrap(),
    }
}

fn from_cel(value: &cel::Value) -> Json {
    match value {
        cel::Value::Int(number) => json!(number),
        cel::Value::String(text) => json!(**text),
        cel::Value::List(items) => items.iter().map(from_cel).collect(),
        other => panic!("no workload gives {other:?}"),
    }
}

fn hcl_rs(text: &'static str, scope: &Json) -> (Json, Work, Work) {
    let parse = move || black_box(text).parse::<hcl::Template>().unwrap();
    let (parsed, context) = (parse(), hcl_peer::context(scope));
    let evaluate = move || match black_box(&parsed).elements() {
        [hcl::template::Element::Interpolation(lone)] => lone.expr.evaluate(&context).unwrap(),
        _ => parsed.evaluate(&context).unwrap().into(),
    };
    (json!(evaluate()), work(parse), work(evaluate))
}
