//! Functions that read and build maps and objects.

use std::collections::BTreeMap;

use super::members::{
    element_type, is_list_or_tuple, is_open_object, moved, pay_for_element_type, unknown,
};
use crate::error::Result;
use crate::eval::{Arguments, Function, Param};
use crate::value::{
    Extent, Mapping, MappingKind, Origin, Quoted, SequenceKind, Text, Type, Unknown, Value,
};

pub(super) fn functions() -> Vec<Function> {
    let lists_by_key = Type::map(Type::list(Type::String));
    vec![
        Function::new("keys", keys)
            .summary("Lists the keys of a map or object, sorted.")
            .example("keys({b = 1, a = 2})", r#"["a", "b"]"#)
            .param(moved("map").allow_unknown())
            .reads_shape(),
        Function::new("values", values)
            .summary("Lists the values of a map or object, in the order of their keys.")
            .example("values({b = 1, a = 2})", "[2, 1]")
            .param(moved("map").allow_unknown()),
        Function::new("lookup", lookup)
            .summary("Reads a key of a map or object, or gives the default if it is absent.")
            .example(r#"lookup({a = 1}, "b", 0)"#, "0")
            .param(moved("map").allow_unknown())
            .param(Param::string("key").allow_unknown())
            .optional(
                Param::any("default").allow_null().allow_unknown().allow_sensitive().allow_tagged(),
            )
            .may_return_null()
            .only_selects(),
        Function::new("merge", merge)
            .summary("Merges maps or objects; a later key wins, and nulls are skipped.")
            .example("merge({a = 1, b = 2}, {b = 3})", "{a = 1, b = 3}")
            .variadic(moved("maps").allow_null().allow_unknown()),
        Function::new("deepmerge", deep_merge)
            .summary("Merges maps or objects at every depth; any other later value replaces.")
            .example("deepmerge({a = {x = 1}}, {a = {y = 2}})", "{a = {x = 1, y = 2}}")
            .variadic(moved("maps").allow_null().allow_unknown()),
        Function::new("zipmap", zip_map)
            .summary("Pairs a list of keys with a list of values.")
            .example(r#"zipmap(["a", "b"], [1, 2])"#, "{a = 1, b = 2}")
            .param(Param::new("keys", Type::list(Type::String)).allow_unknown())
            .param(moved("values").allow_unknown()),
        Function::new("transpose", transpose)
            .summary("Swaps the keys and the values of a map of lists of strings.")
            .example(r#"transpose({a = ["x"], b = ["x"]})"#, r#"tomap({x = tolist(["a", "b"])})"#)
            .param(Param::new("map", lists_by_key.clone()))
            .returns(lists_by_key),
    ]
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
    args.budget.spend_text(key)?;
    let known = map.as_mapping().or_else(|| map.as_unknown()?.known_attributes());
    match (known.and_then(|entries| entries.get(key)), unknown_type) {
        (Some(found), _) => Ok(found.clone()),
        (None, Some(ty)) => {
            unknown(args, element.or(ty.attribute(key)).cloned().unwrap_or(Type::Dynamic))
        }
        (None, None) => default.ok_or_else(|| {
            args.invalid(1, "there is no such key, and no default").with_detail(Quoted(key))
        }),
    }
}

fn merge(args: &Arguments<'_>) -> Result<Value> {
    if let Some(maps) = maps_with_open_object(args) {
        return merge_open(args, &maps, |layers| Ok(layers.top.clone()));
    }
    let mut map_types = Vec::new();
    for (position, map) in args.iter().enumerate() {
        match (!map.as_mapping().is_some_and(|entries| entries.is_object()))
            .then(|| map.outer_type())
        {
            Some(Type::Dynamic) if map.is_unknown() => return unknown(args, Type::Dynamic),
            Some(Type::Map(element)) => {
                pay_for_element_type(args, map)?;
                map_types.push(element);
            }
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
    args.spend_steps(key_steps(entries.clone()))?;
    Ok(Value::mapping(
        element.map_or(MappingKind::Object, MappingKind::Map),
        entries.cloned().collect(),
    ))
}

/// What comparing the keys costs, if they are long.
fn key_steps<'e>(entries: impl Iterator<Item = &'e (Text, Value)>) -> u64 {
    entries.map(|(key, _)| key.len() as u64 / 64).sum()
}

fn deep_merge(args: &Arguments<'_>) -> Result<Value> {
    let is_skipped = |map: &Value| {
        map.is_null() && matches!(map.ty(), Type::Dynamic | Type::Map(_) | Type::Object(_))
    };
    if let Some(position) = args.iter().position(|map| !may_be_mapping(map) && !is_skipped(map)) {
        return Err(args.wrong_type(position, "a map or an object"));
    }
    if let Some(maps) = maps_with_open_object(args) {
        return overlay_open(args, &maps);
    }
    // With an empty object beneath them, even one layer or none gives an object.
    let base = Value::mapping(MappingKind::Object, Vec::new());
    let maps = args.iter().filter(|map| !map.is_null());
    overlay(args, &[&base].into_iter().chain(maps).collect::<Vec<_>>())
}

fn may_be_mapping(value: &Value) -> bool {
    match value.exposed() {
        Value::Unknown(unknown) => unknown.ty().is_mapping() || value.is_untyped_unknown(),
        known => known.as_mapping().is_some(),
    }
}

/// Merges all the layers at once, so that each entry is handled once however many there are.
fn overlay(args: &Arguments<'_>, layers: &[&Value]) -> Result<Value> {
    let maps = layers.rsplit(|layer| !may_be_mapping(layer)).next().unwrap_or_default();
    if let (Some(&top), 0..=1) = (layers.last(), maps.len()) {
        return Ok(top.clone());
    }
    if maps.iter().any(|map| map.is_unknown()) {
        // Any other unknown may turn out to be null, which replaces what lies below.
        let are_objects = maps.iter().all(|map| !map.is_unknown() || is_open_object(map));
        return if are_objects { overlay_open(args, maps) } else { unknown_overlay(args, maps) };
    }
    let mut merged = Vec::new();
    for (key, layers) in layers_by_key(args, maps)? {
        merged.push((key.clone(), overlay(args, &layers)?));
    }
    let is_sensitive = maps.iter().any(|map| map.is_sensitive());
    Ok(Value::mapping(MappingKind::Object, merged).sensitive_if(is_sensitive))
}

fn unknown_overlay(args: &Arguments<'_>, maps: &[&Value]) -> Result<Value> {
    maps.iter().try_for_each(|map| args.spend_steps(map.extent().steps()))?;
    let merged = Value::from(Value::unknown_from(Type::Dynamic, maps.iter().copied()));
    Ok(merged.sensitive_if(maps.iter().any(|map| map.contains_sensitive())))
}

fn layers_by_key<'v>(
    args: &Arguments<'_>,
    maps: &[&'v Value],
) -> Result<BTreeMap<&'v Text, Vec<&'v Value>>> {
    let mut layers = BTreeMap::<_, Vec<_>>::new();
    for entries in maps.iter().filter_map(|map| map.exposed().as_mapping()) {
        // Shared parts are merged again each time they occur, so each time is paid for.
        args.spend_steps(4 * entries.len() as u64 + key_steps(entries.iter()))?;
        args.budget.spend_members(entries.len())?;
        entries.iter().for_each(|(key, value)| layers.entry(key).or_default().push(value));
    }
    Ok(layers)
}

/// The arguments that are not null, if one is an open-ended object and none can make the call
/// fail. If one could, `try` might yet replace an attribute that had been given as known.
fn maps_with_open_object<'a>(args: &'a Arguments<'_>) -> Option<Vec<&'a Value>> {
    let is_accepted = |map: &Value| {
        is_open_object(map)
            || map.outer_type().is_mapping()
            || map.is_null() && map.ty() == Type::Dynamic
    };
    (args.iter().any(is_open_object) && args.iter().all(is_accepted))
        .then(|| args.iter().filter(|map| !map.is_null()).collect())
}

/// What several maps hold at a key that no later unknown can override.
struct Layers<'v> {
    top: &'v Value,
    /// Lowest first.
    below: Vec<&'v Value>,
    /// Stands for an unknown map that may have the key too, below all the others.
    floor: Option<&'v Value>,
}

fn overlay_open(args: &Arguments<'_>, maps: &[&Value]) -> Result<Value> {
    merge_open(args, maps, |Layers { top, below, floor }| {
        overlay(args, &floor.into_iter().chain(below).chain([top]).collect::<Vec<_>>())
    })
}

/// An open-ended object with each attribute that is sure, which `combine` makes of its layers.
fn merge_open(
    args: &Arguments<'_>,
    maps: &[&Value],
    combine: impl Fn(Layers<'_>) -> Result<Value>,
) -> Result<Value> {
    // The flag says that an unknown came before the first layer.
    let mut sure = BTreeMap::<&Text, (bool, Vec<&Value>)>::new();
    let (mut origins, mut unsure) = (Vec::new(), Vec::new());
    for map in maps.iter().map(|map| map.exposed()) {
        let known = map.as_mapping().or_else(|| map.as_unknown()?.known_attributes());
        let entries = known.map_or(&[][..], |entries| entries);
        args.spend_steps(4 * entries.len() as u64 + key_steps(entries.iter()))?;
        args.budget.spend_members(entries.len())?;
        let follows_unknown = !origins.is_empty();
        if let Value::Unknown(unknown) = map {
            origins.push(unknown.origin().clone());
            args.spend_steps(sure.keys().map(|key| 1 + key.len() as u64 / 64).sum())?;
            let overridden = sure.extract_if(.., |key, _| may_turn_out_to_have(unknown, key));
            unsure.extend(overridden.flat_map(|(_, (_, layers))| layers));
        }
        for (key, value) in entries {
            sure.entry(key).or_insert((follows_unknown, Vec::new())).1.push(value);
        }
    }
    // What may be overridden may also stay, so the unknown part has its causes and its marks.
    for value in unsure.iter().filter(|value| !value.is_wholly_known()) {
        args.spend_steps(value.extent().steps())?;
        value.collect_origins(&mut origins);
    }
    let is_sensitive = maps.iter().any(|map| map.is_sensitive())
        || unsure.iter().any(|value| value.contains_sensitive());
    let rest = Unknown::new(Type::Dynamic).not_null().with_origin(Origin::all(origins));
    args.budget.spend_bytes(rest.origin_bytes())?;
    let open = |known| rest.clone().with_attributes(Mapping::new(MappingKind::Object, known));
    let (floor, mut merged) = (Value::from(open(Vec::new())), Vec::new());
    for (key, (follows_unknown, mut below)) in sure {
        if let Some(top) = below.pop() {
            let floor = follows_unknown.then_some(&floor);
            merged.push((key.clone(), combine(Layers { top, below, floor })?));
        }
    }
    Ok(Value::from(open(merged)).sensitive_if(is_sensitive))
}

/// Whether the part of `map` that is not known yet can have `key`.
fn may_turn_out_to_have(map: &Unknown, key: &str) -> bool {
    match map.known_attributes() {
        Some(known) => known.get(key).is_none(),
        None => map.ty().attributes().is_none() || map.ty().attribute(key).is_some(),
    }
}

fn zip_map(args: &Arguments<'_>) -> Result<Value> {
    let (keys, values) = (args.value(0), args.value(1));
    if !is_list_or_tuple(values) && !values.is_untyped_unknown() {
        return Err(args.wrong_type(1, "a list or a tuple"));
    }
    let (fewest, most) = values.length_bounds();
    if keys.is_wholly_known() && !(fewest..=most).contains(&args.items(0).len()) {
        return Err(args.invalid(1, "there must be as many values as keys"));
    }
    let element = element_type(values);
    if !keys.is_wholly_known() || values.is_unknown() {
        return unknown(args, element.map_or(Type::Dynamic, Type::map));
    }
    let entries = args.items(0).iter().zip(args.items(1)).map(|(key, value)| match key {
        Value::String(key) => Ok((key.clone(), value.clone())),
        _ => Err(args.invalid(0, "a key is null")),
    });
    let kind = element.map_or(MappingKind::Object, |element| MappingKind::Map(element.into()));
    Ok(Value::mapping(kind, entries.collect::<Result<_>>()?))
}

fn transpose(args: &Arguments<'_>) -> Result<Value> {
    let mut keys_by_item = BTreeMap::<&Text, Vec<Value>>::new();
    for (key, list) in args.entries(0) {
        let items = list.as_sequence().ok_or_else(|| args.invalid(0, "a list is null"))?;
        for item in items.iter() {
            let Value::String(item) = item else {
                return Err(args.invalid(0, "an element of a list is null"));
            };
            keys_by_item.entry(item).or_default().push(key.clone().into());
        }
    }
    let entries = keys_by_item
        .into_iter()
        .map(|(item, keys)| (item.clone(), Value::list_of(Type::String, keys)));
    Ok(Value::mapping(MappingKind::Map(Type::list(Type::String).into()), entries.collect()))
}
