//! minijinja: a template where the text has tags, and a compiled expression otherwise.

use std::hint::black_box;

use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior, Value};
use serde_json::{Value as Json, json};

use super::work::{Prepared, work};

pub fn prepare(text: &'static str, scope: &Json) -> Prepared {
    let environment = Box::leak(Box::new(Environment::new()));
    // So that `a.b.c|default(..)` can stand for `try`.
    environment.set_undefined_behavior(UndefinedBehavior::Chainable);
    let environment: &Environment<'_> = environment;
    let context = Value::from(Serde(scope));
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
