//! Conversions, sensitive marks, and catching errors.

use super::members::unknown;
use crate::error::{Propagation, Result};
use crate::eval::{Arguments, Function, Param};
use crate::value::{Type, Value};

pub(super) fn functions() -> Vec<Function> {
    vec![
        to("tostring", Type::String)
            .summary("Converts a number or bool to a string.")
            .example("tostring(12.50)", r#""12.5""#),
        to("tonumber", Type::Number)
            .summary("Converts a string to a number.")
            .example(r#"tonumber("1e3")"#, "1000"),
        to("tobool", Type::Bool)
            .summary("Converts a string to a bool.")
            .example(r#"tobool("true")"#, "true"),
        to("tolist", Type::list(Type::Dynamic))
            .summary("Converts a tuple or set to a list, whose elements have one type.")
            .example(r#"tolist([1, "a"])"#, r#"tolist(["1", "a"])"#),
        to("toset", Type::set(Type::Dynamic))
            .summary("Converts a tuple or list to a set, dropping order and repeats.")
            .example("toset([2, 1, 2])", "toset([1, 2])"),
        to("tomap", Type::map(Type::Dynamic))
            .summary("Converts an object to a map, whose values have one type.")
            .example(r#"tomap({a = 1, b = "x"})"#, r#"tomap({a = "1", b = "x"})"#),
        Function::new("list", list)
            .summary("HIL's spelling of `tolist([…])`.")
            .example(r#"list("a", "b")"#, r#"tolist(["a", "b"])"#)
            .variadic(as_it_is("elements")),
        Function::new("map", map)
            .summary("HIL's spelling of `tomap({…})`, with keys and values in turn.")
            .example(r#"map("a", 1, "b", 2)"#, "tomap({a = 1, b = 2})")
            .variadic(as_it_is("keys_and_values")),
        Function::try_()
            .summary("Gives the first argument that evaluates without an error.")
            .example(r#"try({a = 1}.b, "none")"#, r#""none""#)
            .param(Param::any("expression"))
            .variadic(Param::any("fallbacks")),
        Function::can()
            .summary("Tells whether the argument evaluates without an error.")
            .example(r#"can(tonumber("x"))"#, "false")
            .param(Param::any("expression"))
            .returns(Type::Bool),
        Function::new("sensitive", |args| Ok(args.value(0).clone().sensitive()))
            .summary("Marks a value as sensitive.")
            .example(r#"issensitive(upper(sensitive("pw")))"#, "true")
            .param(as_it_is("value"))
            .only_selects(),
        Function::new("nonsensitive", |args| Ok(args.value(0).exposed().clone()))
            .summary("Takes the outer sensitive mark off a value.")
            .example(r#"nonsensitive(sensitive("open"))"#, r#""open""#)
            .param(as_it_is("value"))
            .only_selects(),
        Function::new("issensitive", is_sensitive)
            .summary("Tells whether a value is marked as a whole.")
            .example("issensitive([sensitive(1)])", "false")
            .param(as_it_is("value"))
            .returns(Type::Bool)
            .only_selects(),
        Function::new("ephemeralasnull", |args| Ok(args.value(0).clone()))
            .summary("Gives its argument, with null for each part that reads an ephemeral variable or resource of a module.")
            .example("ephemeralasnull({a = 1})", "{a = 1}")
            .param(as_it_is("value"))
            .only_selects(),
    ]
}

fn as_it_is(name: &str) -> Param {
    Param::any(name).allow_null().allow_unknown().allow_sensitive().allow_tagged()
}

fn to(name: &str, ty: Type) -> Function {
    let target = ty.clone();
    Function::new(name, move |args| match args.convert(0, args.value(0), &target)? {
        // Terraform forgets the refinements here, and the same expressions should be known.
        unknown if unknown.is_unknown() => {
            Ok(Value::from(args.unknown(unknown.ty())).sensitive_if(unknown.is_sensitive()))
        }
        known => Ok(known),
    })
    .param(as_it_is("value"))
    .returns(ty)
    .may_return_null()
    .only_selects()
}

fn is_sensitive(args: &Arguments<'_>) -> Result<Value> {
    let value = args.value(0);
    // A set takes over the marks that its unknown elements may come with.
    let is_open_set = value.as_sequence().is_some_and(|it| it.is_set()) && !value.is_wholly_known();
    if !value.is_unknown() && !is_open_set {
        return Ok(value.is_sensitive().into());
    }
    args.spend_steps(value.extent().steps())?;
    Ok(args.unknown(Type::Bool).into())
}

fn list(args: &Arguments<'_>) -> Result<Value> {
    collect(args, &Value::tuple(args.iter().cloned()), Type::list(Type::Dynamic))
}

fn map(args: &Arguments<'_>) -> Result<Value> {
    if !args.len().is_multiple_of(2) {
        return Err(args.invalid(args.len() - 1, "the last key has no value"));
    }
    let mut entries = Vec::new();
    for position in (0..args.len()).step_by(2) {
        let key = args.convert(position, args.value(position), &Type::String)?;
        if key.is_null() {
            return Err(args.invalid(position, "a key cannot be null"));
        }
        entries.push((key, args.value(position + 1).clone()));
    }
    let object = Value::from_computed_entries(entries, None);
    match object.exposed().as_mapping() {
        None => unknown(args, Type::map(Type::Dynamic)),
        Some(entries) if entries.len() < args.len() / 2 => Err(args.fail("a key is repeated")),
        Some(_) => collect(args, &object, Type::map(Type::Dynamic)),
    }
}

/// Converts the gathered arguments to one type, which an unknown among them may yet make possible.
fn collect(args: &Arguments<'_>, gathered: &Value, ty: Type) -> Result<Value> {
    match args.convert(0, gathered, &ty) {
        Err(error)
            if error.propagation() == Propagation::Ordinary
                && args.iter().any(Value::is_untyped_unknown) =>
        {
            unknown(args, ty)
        }
        converted => converted,
    }
}
