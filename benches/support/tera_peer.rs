//! tera: `render_to` a reused buffer. The filter `keep` takes a collection out unformatted.

use std::cell::{Cell, RefCell};
use std::hint::black_box;

use serde_json::{Value as Json, json};
use tera::{Context, Kwargs, State, Tera, Value};

use super::work::{Prepared, work};

/// With no `.html` at its end, nothing is escaped.
const NAME: &str = "t";

thread_local! {
    static KEPT: Cell<Option<Value>> = const { Cell::new(None) };
}

fn keep(value: Value, _: Kwargs, _: &State<'_>) -> Value {
    KEPT.set(Some(value));
    Value::none()
}

fn engine(text: &str) -> Tera {
    let mut tera = Tera::new();
    tera.register_filter("keep", keep);
    tera.add_raw_template(NAME, text).unwrap();
    tera
}

/// tera writes a number or a bool as text, which is read back for the check unless `is_string`.
pub fn prepare(text: &'static str, scope: &Json, is_string: bool) -> Prepared {
    let parser = RefCell::new(engine(text));
    let parse = move || parser.borrow_mut().add_raw_template(NAME, black_box(text)).unwrap();
    let (tera, context) = (engine(text), Context::from_serialize(scope).unwrap());
    let render = move |buffer: &mut Vec<u8>| {
        buffer.clear();
        black_box(&tera).render_to(NAME, &context, &mut *buffer).unwrap();
        black_box(buffer);
        KEPT.take()
    };
    let mut buffer = Vec::new();
    let result = match render(&mut buffer) {
        Some(kept) => json!(kept),
        None if is_string => json!(str::from_utf8(&buffer).unwrap()),
        None => serde_json::from_slice(&buffer).unwrap(),
    };
    let buffer = RefCell::new(buffer);
    (result, work(parse), work(move || render(&mut buffer.borrow_mut())))
}
