//! Functions that count, search and choose among the members of a collection.

use super::graphemes;
use super::members::{is_list_or_tuple, is_open_object, moved, unknown};
use crate::error::Result;
use crate::eval::{Arguments, Function, Param};
use crate::value::{Number, Refinement, Type, Value, unify};

pub(super) fn functions() -> Vec<Function> {
    let flags = || Param::new("list", Type::list(Type::Bool)).allow_unknown_members();
    let candidate = |name| Param::any(name).allow_null().allow_unknown().allow_tagged();
    vec![
        Function::new("length", length)
            .summary("Counts the members of a collection, or the characters of a string.")
            .example(r#"length(["a", "b"])"#, "2")
            .param(moved("value").allow_unknown())
            .returns(Type::Number)
            .reads_shape()
            .only_selects(),
        Function::new("element", element)
            .summary("Reads an element of a list, wrapping around at both ends.")
            .example(r#"element(["a", "b"], 3)"#, r#""b""#)
            .param(moved("list").allow_unknown())
            .param(Param::number("index").allow_unknown())
            .may_return_null()
            .only_selects(),
        Function::new("one", one)
            .summary("Gives the only element of a list or set, or null if it is empty.")
            .example(r#"one(["only"])"#, r#""only""#)
            .param(Param::any("list").allow_unknown().allow_tagged_members())
            .may_return_null(),
        Function::new("contains", contains)
            .summary("Tells whether a list or set has an element equal to the value.")
            .example(r#"contains(["a", "b"], "b")"#, "true")
            .param(Param::any("list").allow_unknown_members())
            .param(Param::any("value").allow_unknown_members())
            .returns(Type::Bool)
            .only_selects(),
        Function::new("index", index)
            .summary("Finds the position of the first element equal to the value.")
            .example(r#"index(["a", "b"], "b")"#, "1")
            .param(Param::any("list").allow_unknown_members())
            .param(Param::any("value").allow_unknown_members())
            .returns(Type::Number)
            .only_selects(),
        Function::new("alltrue", all_true)
            .summary("Tells whether every element is true, as it is of an empty list.")
            .example(r#"alltrue([true, "true"])"#, "true")
            .param(flags())
            .returns(Type::Bool),
        Function::new("anytrue", any_true)
            .summary("Tells whether some element is true.")
            .example("anytrue([false, null])", "false")
            .param(flags())
            .returns(Type::Bool),
        Function::new("coalesce", coalesce)
            .summary("Gives the first argument that is neither null nor an empty string.")
            .example(r#"coalesce(null, "", "third")"#, r#""third""#)
            .param(candidate("value"))
            .variadic(candidate("fallbacks")),
        Function::new("coalescelist", coalesce_list)
            .summary("Gives the first list that is not empty.")
            .example(r#"coalescelist([], ["a"])"#, r#"["a"]"#)
            .param(candidate("list"))
            .variadic(candidate("fallbacks")),
    ]
}

fn length(args: &Arguments<'_>) -> Result<Value> {
    let value = args.value(0);
    match value {
        Value::String(text) => {
            args.spend_steps(graphemes::steps(text))?;
            return Ok(graphemes::count(text).into());
        }
        Value::Sequence(_) | Value::Mapping(_) => {}
        Value::Unknown(unknown) if !matches!(unknown.ty(), Type::Number | Type::Bool) => {}
        _ => return Err(args.wrong_type(0, "a string or a collection")),
    }
    let (min, max) = match value.length_bounds() {
        (min, max) if min == max => return Ok(min.into()),
        (min, usize::MAX) => (min, Number::infinity(false)),
        (min, max) => (min, max.into()),
    };
    args.spend_steps(value.extent().steps())?;
    Ok(args.unknown(Type::Number).refined(Refinement::Range(min.into(), max)).into())
}

fn element(args: &Arguments<'_>) -> Result<Value> {
    let list = args.value(0);
    let element_type = match (list, list.as_unknown().map(|list| list.ty())) {
        (Value::Sequence(items), _) if !items.is_set() => items.element_type().map(|ty| &**ty),
        (_, Some(ty @ (Type::List(_) | Type::Tuple(_) | Type::Dynamic))) => ty.element(),
        _ => return Err(args.wrong_type(0, "a list or a tuple")),
    };
    if list.is_unknown() || args.value(1).is_unknown() {
        return unknown(args, element_type.cloned().unwrap_or(Type::Dynamic));
    }
    let position = args.integer(1)?.checked_rem_euclid(args.items(0).len() as i64);
    position
        .and_then(|position| args.items(0).get(position as usize))
        .cloned()
        .ok_or_else(|| args.invalid(0, "it is empty"))
}

fn one(args: &Arguments<'_>) -> Result<Value> {
    let list = args.value(0);
    let ty = list.ty();
    if !ty.is_sequence() && !list.is_untyped_unknown() {
        return Err(args.wrong_type(0, "a list, a tuple or a set"));
    }
    let element = ty.members().next().cloned().unwrap_or(Type::Dynamic);
    match args.items(0) {
        _ if list.length_bounds().0 > 1 => Err(args.invalid(0, "it has more than one element")),
        [only] => Ok(only.clone()),
        [] if !list.is_unknown() => Ok(Value::null_of(element)),
        _ => unknown(args, element),
    }
}

/// Where the second argument is in the first, provided that neither holds an unknown.
#[inline]
fn position_if_known(args: &Arguments<'_>) -> Result<Option<Option<usize>>> {
    let (list, wanted) = (args.value(0), args.value(1));
    list.check_numbers().and(wanted.check_numbers())?;
    let items = list.as_sequence().filter(|_| list.is_wholly_known() && wanted.is_wholly_known());
    items.map(|items| items.position_of(wanted, |steps| args.spend_steps(steps))).transpose()
}

/// Whether each element of the first argument equals the second; `None` where that is still open.
fn comparisons<'a>(args: &'a Arguments<'_>) -> Result<impl Iterator<Item = Option<bool>> + 'a> {
    let (items, wanted) = (args.items(0), args.value(1));
    // A comparison with an unknown in it may walk all of the wanted value.
    args.spend_steps(wanted.extent().steps().saturating_mul(items.len() as u64))?;
    args.spend_steps(args.value(0).extent().steps())?;
    Ok(items.iter().map(move |item| item.equals(wanted)))
}

/// True if any answer is, even after one that is still open.
fn any(args: &Arguments<'_>, answers: impl Iterator<Item = Option<bool>>) -> Result<Value> {
    let mut is_undecided = false;
    for answer in answers {
        match answer {
            Some(true) => return Ok(true.into()),
            other => is_undecided |= other.is_none(),
        }
    }
    if is_undecided { unknown(args, Type::Bool) } else { Ok(false.into()) }
}

fn contains(args: &Arguments<'_>) -> Result<Value> {
    if args.value(0).as_sequence().is_none() {
        return Err(args.wrong_type(0, "a list, a tuple or a set"));
    }
    match position_if_known(args)? {
        Some(position) => Ok(position.is_some().into()),
        None => any(args, comparisons(args)?),
    }
}

fn index(args: &Arguments<'_>) -> Result<Value> {
    if !is_list_or_tuple(args.value(0)) {
        return Err(args.wrong_type(0, "a list or a tuple"));
    }
    let first = match position_if_known(args)? {
        Some(position) => position.map(|position| (position, Some(true))),
        None => comparisons(args)?.enumerate().find(|(_, equal)| *equal != Some(false)),
    };
    match first {
        Some((position, Some(_))) => Ok(position.into()),
        Some((_, None)) => unknown(args, Type::Number),
        None => Err(args.invalid(1, "no element of the list equals it")),
    }
}

/// Null counts as false.
fn truth(flag: &Value) -> Option<bool> {
    (!flag.is_unknown()).then(|| flag.as_bool() == Some(true))
}

fn all_true(args: &Arguments<'_>) -> Result<Value> {
    let verdict = args.items(0).iter().map(truth).find(|truth| *truth != Some(true));
    verdict.unwrap_or(Some(true)).map_or_else(|| unknown(args, Type::Bool), |all| Ok(all.into()))
}

fn any_true(args: &Arguments<'_>) -> Result<Value> {
    any(args, args.items(0).iter().map(truth))
}

fn coalesce(args: &Arguments<'_>) -> Result<Value> {
    let common = match args.iter().all(|value| {
        value.is_plainly_of(&Type::String)
            || matches!(value, Value::Null(null) if *null.ty() == Type::String)
    }) {
        true => Some(Type::String),
        false => unify(&Vec::from_iter(args.iter().map(Value::ty))),
    };
    let common = common.ok_or_else(|| {
        args.unless_types_change(args.fail("the arguments must all convert to one type"))
    })?;
    let is_present = |value: &Value| !value.is_null() && value.as_str() != Some("");
    match args.iter().enumerate().find(|(_, value)| is_present(value)) {
        Some((_, value)) if value.is_unknown() && !is_open_object(value) => unknown(args, common),
        Some((_, value)) if value.tag().is_some() => Ok(value.clone()),
        Some((position, value)) => args.convert(position, value, &common),
        None => Err(args.fail("every argument is null or an empty string")),
    }
}

fn coalesce_list(args: &Arguments<'_>) -> Result<Value> {
    let mut known = args.iter().take_while(|list| !list.is_unknown());
    if let Some(position) = known.position(|list| !is_list_or_tuple(list)) {
        return Err(args.wrong_type(position, "a list or a tuple"));
    }
    match args.iter().find(|list| list.is_unknown() || list.members().next().is_some()) {
        Some(list) if list.is_unknown() => unknown(args, Type::Dynamic),
        Some(list) => Ok(list.clone()),
        None => Err(args.fail("every argument is null or empty")),
    }
}
