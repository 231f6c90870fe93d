//! String functions.

use crate::error::Result;
use crate::eval::{Arguments, Function, Param};
use crate::value::{Extent, Type, Value};

pub(super) fn functions() -> Vec<Function> {
    vec![
        of_text("upper", upper)
            .summary("Converts letters to upper case.")
            .example(r#"upper("straße")"#, r#""STRAßE""#),
        of_text("lower", lower)
            .summary("Converts letters to lower case.")
            .example(r#"lower("WEB-1")"#, r#""web-1""#),
        Function::new("join", join)
            .summary("Joins the strings of one or more lists with a separator.")
            .example(r#"join("-", ["a", "b"])"#, r#""a-b""#)
            .param(Param::string("separator"))
            .param(Param::new("list", Type::list(Type::String)))
            .variadic(Param::new("lists", Type::list(Type::String)))
            .returns(Type::String),
        Function::new("split", split)
            .summary("Splits a string at each separator; an empty one splits between characters.")
            .example(r#"split(",", "a,b")"#, r#"tolist(["a", "b"])"#)
            .param(Param::string("separator"))
            .param(Param::string("text"))
            .returns(Type::list(Type::String)),
    ]
}

fn of_text(name: &str, change: fn(&str) -> String) -> Function {
    Function::new(name, move |args| Ok(change(args.string(0)).into()))
        .param(Param::string("text"))
        .returns(Type::String)
}

/// One character gives one, as in Terraform, so `ß` stays.
fn upper(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_uppercase();
    }
    text.chars()
        .map(|c| {
            Some(c.to_uppercase())
                .filter(|upper| upper.len() == 1)
                .and_then(|mut upper| upper.next())
                .unwrap_or(c)
        })
        .collect()
}

fn lower(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    text.chars().map(|c| c.to_lowercase().next().unwrap_or(c)).collect()
}

fn join(args: &Arguments<'_>) -> Result<Value> {
    let separator = args.string(0);
    let items = || {
        (1..args.len())
            .flat_map(|position| args.items(position).iter().map(move |item| (position, item)))
    };
    let bytes: u64 =
        items().map(|(_, item)| (item.as_str().map_or(0, str::len) + separator.len()) as u64).sum();
    args.check_bytes(bytes)?;
    let mut joined = String::with_capacity(bytes as usize);
    for (position, item) in items() {
        joined.push_str(item.as_str().ok_or_else(|| args.invalid(position, "an element is null"))?);
        joined.push_str(separator);
    }
    Ok(joined.strip_suffix(separator).unwrap_or_default().into())
}

fn split(args: &Arguments<'_>) -> Result<Value> {
    let (separator, text) = (args.string(0), args.string(1));
    let pieces = text.split(separator).filter(|piece| !(separator.is_empty() && piece.is_empty()));
    args.check_bytes(Extent::of_members(pieces.clone().count()))?;
    Ok(Value::list_of(Type::String, pieces.map(Value::from).collect()))
}
