//! The functions that only a module has: `convert`, and those of the built-in provider.

use super::constraint::ConstraintChecker;
use super::rewrite::CONVERT;
use crate::code::Code;
use crate::document::Document;
use crate::error::Result;
use crate::eval::{Arguments, Function, Param};
use crate::format::Format;
use crate::formats::Reader;
use crate::options::Options;
use crate::syntax::{self, Delimiters, Entry};
use crate::value::{Mapping, MappingKind, Quoted, Type, Value, is_identifier};

pub(super) fn converter() -> Function {
    let value = Param::any("value").allow_null().allow_unknown().allow_sensitive();
    Function::new(CONVERT, convert).param(value).param(Param::string("type")).may_return_null()
}

/// The function `name` of a provider. Only those of the built-in one can be evaluated.
pub(super) fn of_provider(name: &str) -> Function {
    let known = |args: &Arguments<'_>, write: fn(&Arguments<'_>) -> Result<String>| match args
        .value(0)
        .is_wholly_known()
    {
        true => write(args).map(Value::from),
        false => Ok(args.unknown(Type::String).into()),
    };
    match name.strip_prefix("provider::terraform::") {
        Some("encode_tfvars") => {
            Function::new(name, move |args| known(args, encode_tfvars)).param(Param::any("value"))
        }
        Some("encode_expr") => {
            Function::new(name, move |args| known(args, |args| Ok(expression(args.value(0), 0))))
                .param(Param::any("value").allow_null())
        }
        Some("decode_tfvars") => Function::new(name, decode_tfvars).param(Param::string("text")),
        _ => Function::new(name, |_| Ok(Value::unknown()))
            .may_return_null()
            .variadic(Param::any("arguments").allow_null()),
    }
}

fn convert(args: &Arguments<'_>) -> Result<Value> {
    let nothing = Mapping::new(MappingKind::Object, Vec::new());
    let checker = ConstraintChecker {
        budget: args.budget,
        constant: &|ast| args.caller.render(&Code::of(ast), &nothing),
    };
    let ty =
        syntax::parse(args.string(1), Entry::Expression, Delimiters::Brace, args.budget.limits);
    // The spans of its errors are in the text of the type.
    let constraint = ty
        .and_then(|ty| checker.parse(&ty))
        .map_err(|error| error.edit(|it| it.span = Some(args.span(1))))?;
    checker.conform(args.value(0), &constraint)
}

fn decode_tfvars(args: &Arguments<'_>) -> Result<Value> {
    args.spend_steps(args.string(0).len() as u64)?;
    let reader =
        Reader::new().format(Format::Hcl).options(&Options::new().limits(*args.budget.limits));
    let document = reader
        .text("", args.string(0))
        .and_then(Document::only)
        .and_then(|it| it.require_constant().map(|()| it));
    let wrong = |error: crate::error::Error| {
        args.invalid(0, "this is no variable file").with_detail(error.kind())
    };
    Ok(document.map_err(wrong)?.view().to_value().without_spellings())
}

fn encode_tfvars(args: &Arguments<'_>) -> Result<String> {
    let entries = args
        .value(0)
        .as_mapping()
        .filter(|entries| entries.iter().all(|(key, _)| is_identifier(key)));
    Ok(lines(entries.ok_or_else(|| args.invalid(0, "expected a map whose keys are names"))?, 0))
}

/// A value as `terraform fmt` would lay it out.
fn expression(value: &Value, depth: usize) -> String {
    match value {
        Value::String(text) => Quoted(&text.replace("${", "$${").replace("%{", "%%{")).to_string(),
        Value::Sequence(items) => {
            format!("[{}]", Vec::from_iter(items.iter().map(|it| expression(it, depth))).join(", "))
        }
        Value::Mapping(entries) if entries.is_empty() => "{}".into(),
        Value::Mapping(entries) => {
            format!("{{\n{}{}}}", lines(entries, depth + 1), "  ".repeat(depth))
        }
        Value::Null(_) => "null".into(),
        other => other.to_string(),
    }
}

/// The `=` of adjacent entries that take one line each stand in one column.
fn lines(entries: &Mapping, depth: usize) -> String {
    let key = |key: &crate::value::Text| {
        if is_identifier(key) { key.to_string() } else { expression(&key.clone().into(), 0) }
    };
    let entries =
        Vec::from_iter(entries.iter().map(|(name, value)| (key(name), expression(value, depth))));
    let runs = entries.chunk_by(|(_, one), (_, next)| !one.contains('\n') && !next.contains('\n'));
    let aligned = runs.flat_map(|run| {
        let width = run.iter().map(|(key, _)| key.chars().count()).max().unwrap_or(0);
        run.iter()
            .map(move |(key, value)| format!("{}{key:width$} = {value}\n", "  ".repeat(depth)))
    });
    aligned.collect()
}
