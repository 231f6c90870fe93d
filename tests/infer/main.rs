//! Inferring references through the library. The command's cases are in `tests/cases/commands`.
#![cfg(feature = "infer")]

mod limits;
mod model;
mod properties;
mod secrets;

use hil_eval::infer::Inference;
use hil_eval::{Document, Format, Options, Result};

fn infer(resources: &serde_json::Value, options: &Options) -> Result<Inference> {
    Inference::new(&Document::parse(&resources.to_string(), Format::Json)?, options)
}

/// Each reference as `at -> to`.
fn arrows(inference: &Inference) -> Vec<String> {
    inference.references().iter().map(|found| format!("{} -> {}", found.at, found.to)).collect()
}
