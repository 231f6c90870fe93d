//! hcl-rs with serde_json, doing what `hil-eval render` does.

use hcl::eval::{Context, Evaluate, FuncArgs, FuncDef, ParamType};
use hcl::template::Element;
use hcl::{Template, Value};
use serde_json::Value as Json;

/// hcl-rs ships no functions, so the three that the workloads call are given here.
pub fn context(scope: &Json) -> Context<'static> {
    let upper = |args: FuncArgs| Ok(args[0].as_str().unwrap().to_uppercase().into());
    let length = |args: FuncArgs| Ok(args[0].as_array().unwrap().len().into());
    let join = |args: FuncArgs| {
        let parts: Vec<&str> =
            args[1].as_array().unwrap().iter().map(|part| part.as_str().unwrap()).collect();
        Ok(parts.join(args[0].as_str().unwrap()).into())
    };
    let strings = || ParamType::array_of(ParamType::String);
    let mut context = Context::new();
    context.declare_func("upper", FuncDef::builder().param(ParamType::String).build(upper));
    context.declare_func(
        "length",
        FuncDef::builder().param(ParamType::array_of(ParamType::Any)).build(length),
    );
    context.declare_func(
        "join",
        FuncDef::builder().param(ParamType::String).param(strings()).build(join),
    );
    for (name, value) in scope.as_object().unwrap() {
        context.declare_var(name.as_str(), hcl::to_value(value).unwrap());
    }
    context
}

pub fn render(node: &mut Json, context: &Context<'_>) {
    match node {
        Json::String(text) if text.contains("${") => {
            let template: Template = text.parse().unwrap();
            let value: Value = match template.elements() {
                [Element::Interpolation(lone)] => lone.expr.evaluate(context).unwrap(),
                _ => template.evaluate(context).unwrap().into(),
            };
            *node = serde_json::to_value(value).unwrap();
        }
        Json::Array(items) => items.iter_mut().for_each(|item| render(item, context)),
        Json::Object(entries) => entries.values_mut().for_each(|value| render(value, context)),
        _ => {}
    }
}
