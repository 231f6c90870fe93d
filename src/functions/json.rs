//! `jsonencode` and `jsondecode`.

use std::fmt::Write as _;

use crate::error::{Error, Propagation, Result};
use crate::eval::{Arguments, Function, Param};
use crate::formats::json;
use crate::source::{Location, Source};
use crate::value::{Extent, Type, Unknown, Value};

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::new("jsonencode", encode)
            .summary("Writes a value as compact JSON, with sorted keys.")
            .example(r#"jsonencode({b = [1], a = null})"#, r#""{\"a\":null,\"b\":[1]}""#)
            .param(Param::any("value").allow_null().by_value())
            .when_unknown(encode_unknown)
            .returns(Type::String),
        Function::new("jsondecode", decode)
            .summary("Reads JSON text.")
            .example(r#"jsondecode("{\"a\": [1]}")"#, "{a = [1]}")
            .param(Param::string("text"))
            .when_unknown(decode_unknown)
            .may_return_null(),
    ]
}

fn encode(args: &Arguments<'_>) -> Result<Value> {
    Ok(to_text(args, 0, args.value(0))?.into())
}

/// Terraform's JSON for `value`, which is or comes from the argument at `position`.
pub(super) fn to_text(args: &Arguments<'_>, position: usize, value: &Value) -> Result<String> {
    args.check_bytes(least_length(value))?;
    let text =
        json::write_compact(value).map_err(|_| args.invalid(position, "JSON has no infinity"))?;
    Ok(with_terraform_escapes(&text))
}

/// About the length of the JSON for `value`, which escapes can make six times that of its text.
fn least_length(value: &Value) -> u64 {
    let escaped = |text: &str| -> u64 {
        let length = |byte| match byte {
            b'\n' | b'\r' | b'\t' | b'"' | b'\\' => 2,
            ..0x20 | b'<' | b'>' | b'&' => 6,
            _ => 1,
        };
        text.bytes().map(length).sum::<u64>() + 2
    };
    match value {
        Value::String(text) => escaped(text),
        Value::Sequence(items) => items.iter().map(|item| least_length(item) + 1).sum(),
        Value::Mapping(entries) => {
            entries.iter().map(|(key, value)| escaped(key) + least_length(value) + 2).sum()
        }
        scalar => scalar.extent().bytes.saturating_sub(Extent::of_members(1)),
    }
}

/// Terraform's choice of escapes, on which hashes of its output depend.
fn with_terraform_escapes(json: &str) -> String {
    let mut escaped = String::with_capacity(json.len());
    let mut characters = json.chars();
    while let Some(character) = characters.next() {
        match character {
            '<' | '>' | '&' | '\u{2028}' | '\u{2029}' => {
                _ = write!(escaped, "\\u{:04x}", u32::from(character));
            }
            '\\' => {
                let (letter, rest) = match characters.as_str().split_at_checked(5) {
                    Some(("u0008", rest)) => (Some('b'), rest),
                    Some(("u000c", rest)) => (Some('f'), rest),
                    _ => (characters.next(), characters.as_str()),
                };
                escaped.push('\\');
                escaped.extend(letter);
                characters = rest.chars();
            }
            plain => escaped.push(plain),
        }
    }
    escaped
}

/// The first character tells the kind of value, so it is known as soon as that is.
fn encode_unknown(args: &Arguments<'_>) -> Result<Value> {
    let opening = match args.value(0).ty() {
        _ if !args.value(0).is_surely_not_null() => None,
        Type::String => Some("\""),
        ty if ty.is_sequence() => Some("["),
        ty if ty.is_mapping() => Some("{"),
        _ => None,
    };
    Ok(opening.map_or_else(|| args.unknown(Type::String), Unknown::string_with_prefix).into())
}

fn decode(args: &Arguments<'_>) -> Result<Value> {
    let text = args.string(0);
    args.spend_steps(text.len() as u64 / 4)?;
    args.check_bytes(Extent::of_members(
        text.bytes().filter(|byte| b",[{".contains(byte)).count(),
    ))?;
    json::read_value(text, args.budget.limits).map_err(|error| match error.diagnostics().first() {
        Some(diagnostic) if error.propagation() == Propagation::Ordinary => {
            let place = Location::new(&Source::new("", text), diagnostic.span.unwrap_or_default());
            let (line, column) = (place.line(), place.column());
            not_json(args)
                .with_detail(format!("line {line}, column {column}: {}", diagnostic.message()))
        }
        _ => error.edit(|diagnostic| diagnostic.span = None),
    })
}

fn decode_unknown(args: &Arguments<'_>) -> Result<Value> {
    let start = args.value(0).as_unknown().map_or("", Unknown::prefix);
    let ty = match start.trim_ascii_start().chars().next() {
        None | Some('{' | '[' | 'n') => Type::Dynamic,
        Some('"') => Type::String,
        Some('t' | 'f') => Type::Bool,
        Some('-' | '0'..='9') => Type::Number,
        Some(_) => return Err(not_json(args)),
    };
    Ok(args.unknown(ty).into())
}

fn not_json(args: &Arguments<'_>) -> Error {
    args.invalid(0, "it is not valid JSON")
}
