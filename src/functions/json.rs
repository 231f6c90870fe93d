//! `jsonencode` and `jsondecode`.

use crate::error::{Result, Severity};
use crate::eval::{Arguments, Function, Param};
use crate::formats::json;
use crate::value::{Type, Value};

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::new("jsonencode", encode)
            .summary("Writes a value as compact JSON, with sorted keys.")
            .example(r#"jsonencode({b = [1], a = null})"#, r#""{\"a\":null,\"b\":[1]}""#)
            .param(Param::any("value").allow_null())
            .returns(Type::String),
        Function::new("jsondecode", decode)
            .summary("Reads JSON text.")
            .example(r#"jsondecode("{\"a\": [1]}")"#, "{a = [1]}")
            .param(Param::string("text"))
            .may_return_null(),
    ]
}

fn encode(args: &Arguments<'_>) -> Result<Value> {
    args.check_bytes(args.value(0).extent().bytes / 16)?;
    let text =
        json::write_compact(args.value(0)).map_err(|_| args.invalid(0, "JSON has no infinity"))?;
    // Terraform escapes these, for HTML's sake, and hashes of its output depend on it.
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '<' | '>' | '&' | '\u{2028}' | '\u{2029}' => {
                escaped.push_str(&format!("\\u{:04x}", u32::from(character)))
            }
            plain => escaped.push(plain),
        }
    }
    Ok(escaped.into())
}

fn decode(args: &Arguments<'_>) -> Result<Value> {
    args.spend_steps(args.string(0).len() as u64 / 4)?;
    json::read_value(args.string(0), args.evaluator.budget.limits).map_err(|error| {
        match error.diagnostics().first() {
            Some(fault) if error.severity() == Severity::Ordinary => {
                args.invalid(0, "it is not valid JSON").with_detail(fault.message())
            }
            _ => error.edit(|diagnostic| diagnostic.span = None),
        }
    })
}
