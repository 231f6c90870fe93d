//! Functions over sequences and mappings.

use unicode_segmentation::UnicodeSegmentation;

use crate::error::Result;
use crate::eval::{Arguments, Function, Param};
use crate::value::{
    Extent, MappingKind, Number, Quoted, Refinement, SequenceKind, Type, Value, unify,
};

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::new("length", length)
            .summary("Counts the members of a collection, or the characters of a string.")
            .example(r#"length(["a", "b"])"#, "2")
            .param(moved("value").allow_unknown())
            .returns(Type::Number)
            .only_selects(),
        Function::new("keys", keys)
            .summary("Lists the keys of a map or object, sorted.")
            .example("keys({b = 1, a = 2})", r#"["a", "b"]"#)
            .param(moved("map").allow_unknown()),
        Function::new("values", values)
            .summary("Lists the values of a map or object, in the order of their keys.")
            .example("values({b = 1, a = 2})", "[2, 1]")
            .param(moved("map").allow_unknown()),
        Function::new("lookup", lookup)
            .summary("Reads a key of a map or object, or gives the default if it is absent.")
            .example(r#"lookup({a = 1}, "b", 0)"#, "0")
            .param(moved("map").allow_unknown())
            .param(Param::string("key").allow_unknown())
            .optional(Param::any("default").allow_null().allow_unknown().allow_sensitive())
            .may_return_null()
            .only_selects(),
        Function::new("element", element)
            .summary("Reads an element of a list, wrapping around at both ends.")
            .example(r#"element(["a", "b"], 3)"#, r#""b""#)
            .param(moved("list").allow_unknown())
            .param(Param::number("index").allow_unknown())
            .may_return_null()
            .only_selects(),
        Function::new("concat", concat)
            .summary("Joins lists end to end.")
            .example("concat([1], [2, 3])", "[1, 2, 3]")
            .param(moved("list").allow_unknown())
            .variadic(moved("lists").allow_unknown()),
        Function::new("contains", contains)
            .summary("Tells whether a list or set has an element equal to the value.")
            .example(r#"contains(["a", "b"], "b")"#, "true")
            .param(Param::any("list").allow_unknown_members())
            .param(Param::any("value").allow_unknown_members())
            .returns(Type::Bool),
        Function::new("merge", merge)
            .summary("Merges maps or objects; a later key wins, and nulls are skipped.")
            .example("merge({a = 1, b = 2}, {b = 3})", "{a = 1, b = 3}")
            .variadic(moved("maps").allow_null().allow_unknown()),
    ]
}

/// A parameter whose members are only moved about, with their unknowns and marks.
fn moved(name: &str) -> Param {
    Param::any(name).allow_unknown_members().allow_sensitive_members()
}

fn unknown(args: &Arguments<'_>, ty: Type) -> Result<Value> {
    Ok(Value::from(args.unknown(ty)).sensitive_if(args.iter().any(Value::contains_sensitive)))
}

fn length(args: &Arguments<'_>) -> Result<Value> {
    let value = args.value(0);
    match value {
        Value::String(text) => {
            args.spend_steps(text.len() as u64 / 8)?;
            return Ok(text.graphemes(true).count().into());
        }
        Value::Sequence(_) | Value::Mapping(_) => {}
        Value::Unknown(unknown) if !matches!(unknown.ty(), Type::Number | Type::Bool) => {}
        _ => return Err(args.wrong_type(0, "a string or a collection")),
    }
    Ok(match value.length_bounds() {
        (min, max) if min == max => min.into(),
        (min, usize::MAX) => args
            .unknown(Type::Number)
            .refined(Refinement::Range(min.into(), Number::infinity(false)))
            .into(),
        (min, max) => {
            args.unknown(Type::Number).refined(Refinement::Range(min.into(), max.into())).into()
        }
    })
}

fn keys(args: &Arguments<'_>) -> Result<Value> {
    let names = || args.entries(0).iter().map(|(key, _)| Value::from(key.clone()));
    match args.value(0) {
        Value::Mapping(entries) if entries.is_object() => Ok(Value::tuple(names())),
        Value::Mapping(_) => Ok(Value::list_of(Type::String, names().collect())),
        Value::Unknown(map) if let Some(attributes) = map.ty().attributes() => {
            Ok(Value::tuple(attributes.iter().map(|(name, _)| name.clone())))
        }
        Value::Unknown(map) if map.ty().is_mapping() => unknown(args, Type::list(Type::String)),
        other if other.is_untyped_unknown() => unknown(args, Type::Dynamic),
        _ => Err(args.wrong_type(0, "a map or an object")),
    }
}

fn values(args: &Arguments<'_>) -> Result<Value> {
    match args.value(0) {
        map @ Value::Mapping(entries) => {
            let kind =
                entries.element_type().cloned().map_or(SequenceKind::Tuple, SequenceKind::List);
            Ok(Value::sequence(kind, map.members().cloned().collect()))
        }
        other => match other.as_unknown().map(|map| map.ty()) {
            Some(Type::Map(element)) => unknown(args, Type::List(element.clone())),
            Some(object @ Type::Object(_)) => unknown(args, Type::tuple(object.members().cloned())),
            Some(Type::Dynamic) => unknown(args, Type::Dynamic),
            _ => Err(args.wrong_type(0, "a map or an object")),
        },
    }
}

fn lookup(args: &Arguments<'_>) -> Result<Value> {
    let (map, key) = (args.value(0), args.value(1).as_str());
    let unknown_type = map.as_unknown().map(|map| map.ty());
    let element = match (map.as_mapping(), unknown_type) {
        (Some(entries), _) => entries.element_type().map(|ty| &**ty),
        (_, Some(ty)) if ty.is_mapping() || *ty == Type::Dynamic => ty.element(),
        _ => return Err(args.wrong_type(0, "a map or an object")),
    };
    let default = (args.len() > 2)
        .then(|| args.convert(2, args.value(2), element.unwrap_or(&Type::Dynamic)))
        .transpose()?;
    let Some(key) = key else { return unknown(args, element.cloned().unwrap_or(Type::Dynamic)) };
    match (map.member(&key.into()), unknown_type) {
        (Some(found), _) => Ok(found.clone()),
        (None, Some(ty)) => {
            unknown(args, element.or(ty.attribute(key)).cloned().unwrap_or(Type::Dynamic))
        }
        (None, None) => default.ok_or_else(|| {
            args.invalid(1, "there is no such key, and no default").with_detail(Quoted(key))
        }),
    }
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

fn concat(args: &Arguments<'_>) -> Result<Value> {
    if args.iter().any(Value::is_untyped_unknown) {
        return unknown(args, Type::Dynamic);
    }
    let mut list_types = Vec::new();
    for (position, list) in args.iter().enumerate() {
        match (!list.as_sequence().is_some_and(|items| items.is_tuple())).then(|| list.ty()) {
            Some(ty @ Type::List(_)) => list_types.push(ty),
            None | Some(Type::Tuple(_)) => {}
            Some(_) => return Err(args.wrong_type(position, "a list or a tuple")),
        }
    }
    let common = (list_types.len() == args.len()).then(|| unify(&list_types)).flatten();
    if args.iter().any(Value::is_unknown) {
        return unknown(args, common.unwrap_or(Type::Dynamic));
    }
    args.check_bytes(Extent::of_members(args.iter().map(|list| list.length_bounds().0).sum()))?;
    let joined = Value::tuple(args.iter().flat_map(Value::members).cloned());
    common.map_or_else(|| Ok(joined.clone()), |ty| args.convert(0, &joined, &ty))
}

fn contains(args: &Arguments<'_>) -> Result<Value> {
    let items = args
        .value(0)
        .as_sequence()
        .ok_or_else(|| args.wrong_type(0, "a list, a tuple or a set"))?;
    let mut is_undecided = false;
    for item in items.iter() {
        match item.equals(args.value(1)) {
            Some(true) => return Ok(true.into()),
            equal => is_undecided |= equal.is_none(),
        }
    }
    if is_undecided { unknown(args, Type::Bool) } else { Ok(false.into()) }
}

fn merge(args: &Arguments<'_>) -> Result<Value> {
    let mut map_types = Vec::new();
    for (position, map) in args.iter().enumerate() {
        match (!map.as_mapping().is_some_and(|entries| entries.is_object())).then(|| map.ty()) {
            Some(Type::Dynamic) if map.is_unknown() => return unknown(args, Type::Dynamic),
            Some(Type::Map(element)) => map_types.push(element),
            None | Some(Type::Object(_) | Type::Dynamic) => {}
            Some(_) => return Err(args.wrong_type(position, "a map or an object")),
        }
    }
    let is_one_type =
        map_types.len() == args.len() && map_types.array_windows().all(|[a, b]| a == b);
    let element = map_types.pop().filter(|_| is_one_type);
    if args.iter().any(Value::is_unknown) {
        return unknown(args, element.map_or(Type::Dynamic, Type::Map));
    }
    let entries = (0..args.len()).flat_map(|position| args.entries(position));
    args.check_bytes(Extent::of_members(entries.clone().count()))?;
    Ok(Value::mapping(
        element.map_or(MappingKind::Object, MappingKind::Map),
        entries.cloned().collect(),
    ))
}
