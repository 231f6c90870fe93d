//! datalogic-rs: rule and data parsed once, one session, an owned result, then `reset`.

use std::cell::RefCell;
use std::hint::black_box;

use datalogic_rs::{Engine, ParsedData};
use serde_json::Value as Json;

use super::work::{Prepared, work};

pub fn prepare(rule: &Json, scope: &Json) -> Prepared {
    // Templating lets a rule build objects.
    let engine: &Engine = Box::leak(Box::new(Engine::builder().with_templating(true).build()));
    let text = rule.to_string();
    let parse = move || engine.compile(black_box(text.as_str())).unwrap();
    let (logic, data) = (parse(), ParsedData::from_json(&scope.to_string()).unwrap());
    let session = RefCell::new(engine.session());
    let evaluate = move || {
        let mut session = session.borrow_mut();
        let result = session.eval(black_box(&logic), &data).unwrap();
        session.reset();
        result
    };
    (evaluate().to_serde_value(), work(parse), work(evaluate))
}
