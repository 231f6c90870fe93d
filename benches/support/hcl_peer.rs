//! hcl-rs: one template, or with serde_json what `hil-eval render` does.

use std::hint::black_box;

use hcl::eval::{Context, Evaluate};
use hcl::template::Element;
use hcl::{Template, Value};
use serde_json::{Value as Json, json};

use super::hcl_functions;
use super::work::{Prepared, work};

pub fn context(scope: &Json) -> Context<'static> {
    let mut context = Context::new();
    hcl_functions::declare(&mut context);
    for (name, value) in scope.as_object().unwrap() {
        context.declare_var(name.as_str(), hcl::to_value(value).unwrap());
    }
    context
}

fn evaluate(template: &Template, context: &Context<'_>) -> Value {
    match template.elements() {
        [Element::Interpolation(lone)] => lone.expr.evaluate(context).unwrap(),
        _ => template.evaluate(context).unwrap().into(),
    }
}

pub fn prepare(text: &'static str, scope: &Json) -> Prepared {
    let parse = move || black_box(text).parse::<Template>().unwrap();
    let (parsed, context) = (parse(), context(scope));
    let evaluate = move || evaluate(black_box(&parsed), &context);
    (json!(evaluate()), work(parse), work(evaluate))
}

pub fn render(node: &mut Json, context: &Context<'_>) {
    match node {
        Json::String(text) if text.contains("${") => {
            let value = evaluate(&text.parse().unwrap(), context);
            *node = serde_json::to_value(value).unwrap();
        }
        Json::Array(items) => items.iter_mut().for_each(|item| render(item, context)),
        Json::Object(entries) => entries.values_mut().for_each(|value| render(value, context)),
        _ => {}
    }
}
