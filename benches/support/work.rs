//! What an engine hands over for timing.

use std::hint::black_box;

use serde_json::Value as Json;

pub type Work = Box<dyn Fn()>;

/// One engine on one workload: its result, the work of parsing and the work of evaluating.
pub type Prepared = (Json, Work, Work);

/// Dropping the result is part of the work.
pub fn work<T>(run: impl Fn() -> T + 'static) -> Work {
    Box::new(move || drop(black_box(run())))
}
