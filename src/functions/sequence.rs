//! Functions that build lists and tuples.

use std::collections::HashSet;

use super::members::{
    element_type, is_list_or_tuple, is_undecided_sequence, moved, pay_for_element_type, unknown,
    unknown_like_first,
};
use crate::error::Result;
use crate::eval::{Arguments, Function, Param};
use crate::value::{Extent, Number, Refinement, SequenceKind, Type, Value, unify};

/// Terraform's cap on the length of a range.
const RANGE_MAX: usize = 1024;

pub(super) fn functions() -> Vec<Function> {
    let list = |name| Param::new(name, Type::list(Type::Dynamic));
    let strings = || Param::new("list", Type::list(Type::String));
    vec![
        Function::new("concat", concat)
            .summary("Joins lists end to end.")
            .example("concat([1], [2, 3])", "[1, 2, 3]")
            .param(moved("list").allow_unknown())
            .variadic(moved("lists").allow_unknown()),
        Function::new("flatten", flatten)
            .summary("Replaces nested lists and sets with their elements, at every depth.")
            .example("flatten([[1, [2]], [], 3])", "[1, 2, 3]")
            .param(moved("list")),
        Function::new("slice", slice)
            .summary("Takes the elements from `start` up to, but without, `end`.")
            .example(r#"slice(["a", "b", "c"], 1, 3)"#, r#"["b", "c"]"#)
            .param(moved("list").allow_unknown())
            .param(Param::number("start").allow_unknown())
            .param(Param::number("end").allow_unknown())
            .only_selects(),
        Function::new("chunklist", chunk_list)
            .summary("Splits a list into lists of `size` elements; a size of 0 gives one chunk.")
            .example("chunklist([1, 2, 3], 2)[1]", "tolist([3])")
            .param(
                list("list")
                    .allow_unknown_members()
                    .allow_sensitive_members()
                    .allow_tagged_members(),
            )
            .param(Param::number("size"))
            .when_unknown(|args| unknown(args, Type::list(args.value(0).ty()))),
        Function::new("reverse", reverse)
            .summary("Reverses the order of a list.")
            .example("reverse([1, 2, 3])", "[3, 2, 1]")
            .param(moved("list").allow_unknown()),
        Function::new("sort", sort)
            .summary("Sorts strings by their bytes; numbers are sorted as text.")
            .example(r#"sort(["b", 10, 9])"#, r#"tolist(["10", "9", "b"])"#)
            .param(strings())
            .returns(Type::list(Type::String))
            .when_unknown(sort_unknown),
        Function::new("compact", compact)
            .summary("Drops nulls and empty strings from a list of strings.")
            .example(r#"compact(["a", "", null])"#, r#"tolist(["a"])"#)
            .param(strings())
            .returns(Type::list(Type::String)),
        Function::new("distinct", distinct)
            .summary("Drops repeated elements, keeping the first of each.")
            .example("distinct([2, 1, 2])", "tolist([2, 1])")
            .param(list("list"))
            .when_unknown(unknown_like_first),
        Function::new("matchkeys", match_keys)
            .summary("Keeps each value whose key, at the same position, is among the wanted.")
            .example(r#"matchkeys([1, 2], ["a", "b"], ["b"])"#, "tolist([2])")
            .param(list("values").allow_unknown())
            .param(list("keys").allow_unknown())
            .param(list("wanted").allow_unknown()),
        Function::new("range", range)
            .summary("Counts from `start` to just before `end`; a lone argument is the end.")
            .example("range(1, 10, 4)", "tolist([1, 5, 9])")
            .param(Param::number("start"))
            .optional(Param::number("end"))
            .optional(Param::number("step"))
            .returns(Type::list(Type::Number)),
    ]
}

/// A sequence of the same kind as the first argument, or a list if that is a set.
fn like_first(args: &Arguments<'_>, items: Vec<Value>) -> Value {
    let element = args.value(0).as_sequence().and_then(|list| list.element_type()).cloned();
    Value::sequence(element.map_or(SequenceKind::Tuple, SequenceKind::List), items)
}

fn concat(args: &Arguments<'_>) -> Result<Value> {
    if args.iter().any(Value::is_untyped_unknown) {
        return unknown(args, Type::Dynamic);
    }
    let mut list_types = Vec::new();
    for (position, list) in args.iter().enumerate() {
        match (!list.as_sequence().is_some_and(|items| items.is_tuple())).then(|| list.outer_type())
        {
            Some(ty @ Type::List(_)) => {
                pay_for_element_type(args, list)?;
                list_types.push(ty);
            }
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

fn flatten(args: &Arguments<'_>) -> Result<Value> {
    if args.value(0).as_sequence().is_none() {
        return Err(args.wrong_type(0, "a list, a tuple or a set"));
    }
    let mut flat = Flattened::default();
    flat.add(args, args.value(0))?;
    if flat.is_undecided {
        return unknown(args, Type::Dynamic);
    }
    Ok(Value::sequence(SequenceKind::Tuple, flat.leaves).sensitive_if(flat.is_sensitive))
}

#[derive(Default)]
struct Flattened {
    leaves: Vec<Value>,
    is_sensitive: bool,
    is_undecided: bool,
}

impl Flattened {
    fn add(&mut self, args: &Arguments<'_>, value: &Value) -> Result<()> {
        self.is_undecided |= is_undecided_sequence(value.exposed());
        let Value::Sequence(items) = value.exposed() else {
            self.leaves.push(value.clone());
            return Ok(());
        };
        self.is_sensitive |= value.is_sensitive();
        args.spend_steps(items.len() as u64)?;
        args.check_bytes(Extent::of_members(self.leaves.len() + items.len()))?;
        for item in items.iter() {
            self.add(args, item)?;
        }
        Ok(())
    }
}

fn slice(args: &Arguments<'_>) -> Result<Value> {
    let list = args.value(0);
    if !is_list_or_tuple(list) && !list.is_untyped_unknown() {
        return Err(args.wrong_type(0, "a list or a tuple"));
    }
    let bound = |position| {
        if args.value(position).is_unknown() {
            return Ok(None);
        }
        match usize::try_from(args.integer(position)?) {
            Ok(bound) if bound <= list.length_bounds().1 => Ok(Some(bound)),
            Ok(_) => Err(args.invalid(position, "it is beyond the end of the list")),
            Err(_) => Err(args.invalid(position, "it cannot be negative")),
        }
    };
    match (bound(1)?, bound(2)?) {
        (Some(start), Some(end)) if start > end => Err(args.invalid(1, "it is after the end")),
        (Some(start), Some(end)) if !list.is_unknown() => {
            args.budget.spend_members(end - start)?;
            if start == end {
                pay_for_element_type(args, list)?;
            }
            Ok(like_first(args, args.items(0).get(start..end).unwrap_or_default().to_vec()))
        }
        _ => unknown(args, element_type(list).map_or(Type::Dynamic, Type::list)),
    }
}

fn chunk_list(args: &Arguments<'_>) -> Result<Value> {
    let size = match usize::try_from(args.integer(1)?) {
        Ok(0) => usize::MAX,
        Ok(size) => size,
        Err(_) => return Err(args.invalid(1, "it cannot be negative")),
    };
    let chunks = args.items(0).chunks(size).map(|chunk| like_first(args, chunk.to_vec()));
    Ok(Value::list_of(args.value(0).ty(), chunks.collect()))
}

fn reverse(args: &Arguments<'_>) -> Result<Value> {
    match args.value(0) {
        list if is_undecided_sequence(list) => match list.ty() {
            Type::Tuple(types) => unknown(args, Type::tuple(types.iter().rev().cloned())),
            _ => unknown(args, element_type(list).map_or(Type::Dynamic, Type::list)),
        },
        Value::Sequence(items) => Ok(like_first(args, items.iter().rev().cloned().collect())),
        _ => Err(args.wrong_type(0, "a list, a tuple or a set")),
    }
}

fn sort(args: &Arguments<'_>) -> Result<Value> {
    let mut items = args.items(0).to_vec();
    if items.iter().any(Value::is_null) {
        return Err(args.invalid(0, "an element is null"));
    }
    items.sort_unstable_by(Value::total_cmp);
    Ok(like_first(args, items))
}

/// One unknown could go anywhere, so only the length is known.
fn sort_unknown(args: &Arguments<'_>) -> Result<Value> {
    let (min, max) = args.value(0).length_bounds();
    Ok(args.unknown(Type::list(Type::String)).refined(Refinement::Length(min, max)).collapsed())
}

fn compact(args: &Arguments<'_>) -> Result<Value> {
    let has_text = |item: &&Value| item.as_str().is_some_and(|text| !text.is_empty());
    Ok(like_first(args, args.items(0).iter().filter(has_text).cloned().collect()))
}

fn distinct(args: &Arguments<'_>) -> Result<Value> {
    let mut seen = HashSet::with_capacity(args.items(0).len());
    Ok(like_first(args, args.items(0).iter().filter(|item| seen.insert(*item)).cloned().collect()))
}

fn match_keys(args: &Arguments<'_>) -> Result<Value> {
    let common = unify(&[args.value(1).ty(), args.value(2).ty()]).ok_or_else(|| {
        args.unless_types_change(
            args.invalid(2, "its elements and the keys must convert to one type"),
        )
    })?;
    if args.iter().any(Value::is_unknown) {
        return unknown_like_first(args);
    }
    if args.items(0).len() != args.items(1).len() {
        return Err(args.invalid(1, "there must be as many keys as values"));
    }
    if !args.items(2).is_empty() && !args.iter().all(Value::is_wholly_known) {
        return unknown_like_first(args);
    }
    let keys = args.convert(1, args.value(1), &common)?;
    let wanted = args.convert(2, args.value(2), &common)?;
    let wanted: HashSet<&Value> = wanted.members().collect();
    let pairs = args.items(0).iter().zip(keys.members());
    let kept = pairs.filter(|(_, key)| wanted.contains(key)).map(|(value, _)| value.clone());
    Ok(like_first(args, kept.collect()))
}

fn range(args: &Arguments<'_>) -> Result<Value> {
    let zero = Number::ZERO;
    let (start, end) =
        if args.len() == 1 { (&zero, args.number(0)) } else { (args.number(0), args.number(1)) };
    let step = match args.len() {
        3 => args.number(2).clone(),
        _ => Number::from(if end < start { -1 } else { 1 }),
    };
    let is_before = |a: &Number, b: &Number| if step.is_negative() { a > b } else { a < b };
    if is_before(end, start) || step == zero && start != end {
        return Err(args.invalid(2, "it must lead from the start towards the end"));
    }
    let mut numbers = Vec::new();
    let mut next = start.clone();
    while is_before(&next, end) {
        if numbers.len() == RANGE_MAX {
            return Err(args.fail("a range can have at most 1024 numbers"));
        }
        let following = super::numeric::add(args, &next, &step)?;
        numbers.push(std::mem::replace(&mut next, following).into());
    }
    Ok(Value::list_of(Type::Number, numbers))
}
