//! hcl-rs ships no functions, so those that the workloads call are given here.

use hcl::Value;
use hcl::eval::{Context, Func, FuncDef, ParamType};

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn whole(value: &Value) -> u64 {
    value.as_u64().unwrap()
}

fn entries(value: &Value) -> &hcl::Map<String, Value> {
    value.as_object().unwrap()
}

const FUNCTIONS: &[(&str, Func)] = &[
    ("concat", |args| Ok(args.iter().flat_map(list).cloned().collect())),
    ("contains", |args| Ok(list(&args[0]).contains(&args[1]).into())),
    ("element", |args| {
        let items = list(&args[0]);
        Ok(items[whole(&args[1]) as usize % items.len()].clone())
    }),
    ("flatten", |args| Ok(list(&args[0]).iter().flat_map(list).cloned().collect())),
    ("join", |args| {
        Ok(Vec::from_iter(list(&args[1]).iter().map(text)).join(text(&args[0])).into())
    }),
    ("length", |args| Ok(list(&args[0]).len().into())),
    ("lookup", |args| Ok(entries(&args[0]).get(text(&args[1])).unwrap_or(&args[2]).clone())),
    ("lower", |args| Ok(text(&args[0]).to_lowercase().into())),
    ("max", |args| Ok(args.iter().map(whole).max().unwrap().into())),
    ("merge", |args| Ok(Value::Object(args.iter().flat_map(|map| entries(map).clone()).collect()))),
    ("min", |args| Ok(args.iter().map(whole).min().unwrap().into())),
    ("replace", |args| Ok(text(&args[0]).replace(text(&args[1]), text(&args[2])).into())),
    ("split", |args| Ok(text(&args[1]).split(text(&args[0])).collect())),
    ("trimspace", |args| Ok(text(&args[0]).trim().into())),
    ("upper", |args| Ok(text(&args[0]).to_uppercase().into())),
];

pub fn declare(context: &mut Context<'_>) {
    for (name, body) in FUNCTIONS {
        context.declare_func(*name, FuncDef::builder().variadic_param(ParamType::Any).build(*body));
    }
}
