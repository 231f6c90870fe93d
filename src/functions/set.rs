//! Set algebra and Cartesian products.

use std::collections::HashSet;

use super::members::{element_type, is_undecided_sequence, moved, unknown};
use crate::error::Result;
use crate::eval::{Arguments, Function, Param};
use crate::value::{Extent, Refinement, SequenceKind, Type, Value, unify};

pub(super) fn functions() -> Vec<Function> {
    let set = |name| Param::new(name, Type::set(Type::Dynamic)).allow_unknown();
    let factor = |name| moved(name).allow_unknown();
    vec![
        Function::new("setunion", union)
            .summary("Gives the elements that are in any of the sets.")
            .example("setunion([1, 2], [2, 3])", "toset([1, 2, 3])")
            .param(set("set"))
            .variadic(set("sets")),
        Function::new("setintersection", |args| filter_first(args, Keep::Shared))
            .summary("Gives the elements that are in all of the sets.")
            .example("setintersection([1, 2], [2, 3])", "toset([2])")
            .param(set("set"))
            .variadic(set("sets")),
        Function::new("setsubtract", |args| filter_first(args, Keep::Unshared))
            .summary("Gives the elements of the first set that are not in the second.")
            .example("setsubtract([1, 2], [2, 3])", "toset([1])")
            .param(set("set"))
            .param(set("removed")),
        Function::new("setproduct", product)
            .summary("Gives every way to pick one element of each; a list unless one is a set.")
            .example(r#"setproduct(["a", "b"], [1])"#, r#"tolist([["a", 1], ["b", 1]])"#)
            .param(factor("first"))
            .param(factor("second"))
            .variadic(factor("others")),
    ]
}

/// The type of set that all the arguments convert to. An untyped empty set has no say.
fn common_type(args: &Arguments<'_>) -> Result<Type> {
    let untyped = Type::set(Type::Dynamic);
    let has_say = |set: &&Value| set.length_bounds().1 > 0 || !set.has_type(&untyped);
    let types: Vec<Type> = args.iter().filter(has_say).map(Value::ty).collect();
    if types.is_empty() {
        return Ok(untyped);
    }
    unify(&types).ok_or_else(|| {
        args.unless_types_change(args.fail("the elements must all convert to one type"))
    })
}

fn union(args: &Arguments<'_>) -> Result<Value> {
    let ty = common_type(args)?;
    if args.iter().any(Value::is_unknown) {
        return unknown(args, ty);
    }
    args.check_bytes(Extent::of_members(args.iter().map(|set| set.length_bounds().1).sum()))?;
    let joined = Value::tuple(args.iter().flat_map(Value::members).cloned());
    args.convert(0, &args.budget.admit(joined)?, &ty)
}

/// Which elements of the first set stay, when it is held against another.
#[derive(Clone, Copy, PartialEq)]
enum Keep {
    Shared,
    Unshared,
}

fn filter_first(args: &Arguments<'_>, keep: Keep) -> Result<Value> {
    let ty = common_type(args)?;
    if !args.iter().all(Value::is_wholly_known) {
        return unknown(args, ty);
    }
    let first = args.convert(0, args.value(0), &ty)?;
    let mut kept: Vec<Value> = first.members().cloned().collect();
    for (position, other) in args.iter().enumerate().skip(1) {
        let other = args.convert(position, other, &ty)?;
        let other: HashSet<&Value> = other.members().collect();
        kept.retain(|item| other.contains(item) == (keep == Keep::Shared));
    }
    let element = element_type(&first).unwrap_or(Type::Dynamic);
    Ok(Value::sequence(SequenceKind::Set(element.into()), kept))
}

fn product(args: &Arguments<'_>) -> Result<Value> {
    if args.iter().any(Value::is_untyped_unknown) {
        return unknown(args, Type::Dynamic);
    }
    let factors = (0..args.len()).map(|position| factor(args, position));
    let factors = factors.collect::<Result<Vec<_>>>()?;
    let types: Vec<Type> = factors.iter().map(Value::ty).collect();
    let row = Type::tuple(types.iter().filter_map(Type::element).cloned());
    let is_set = types.iter().any(|ty| matches!(ty, Type::Set(_)));

    let bounds = factors.iter().map(Value::length_bounds);
    let (fewest, most) = bounds.fold((1usize, 1usize), |(fewest, most), (min, max)| {
        (fewest.saturating_mul(min), most.saturating_mul(max))
    });
    if most > 0 && factors.iter().any(is_undecided_sequence) {
        // Equal rows of a set merge.
        let (ty, fewest) =
            if is_set { (Type::set(row), fewest.min(1)) } else { (Type::list(row), fewest) };
        // A conversion can turn an unknown list of fixed length into that many unknowns.
        args.check_bytes(Extent::of_members(fewest))?;
        let rows = Value::from(args.unknown(ty).refined(Refinement::Length(fewest, most)));
        return Ok(rows.sensitive_if(args.iter().any(Value::contains_sensitive)));
    }
    let kind = if is_set { SequenceKind::Set(row.into()) } else { SequenceKind::List(row.into()) };
    Ok(Value::sequence(kind, rows(args, &factors, most)?))
}

/// The argument as a list or set.
fn factor(args: &Arguments<'_>, position: usize) -> Result<Value> {
    let value = args.value(position);
    args.spend_steps(value.extent().steps())?;
    match value.ty() {
        Type::List(_) | Type::Set(_) => Ok(value.clone()),
        Type::Tuple(_) => args.convert(position, value, &Type::list(Type::Dynamic)),
        _ => Err(args.wrong_type(position, "a list, a tuple or a set")),
    }
}

/// The `count` rows of a product, with the last factor changing fastest.
fn rows(args: &Arguments<'_>, factors: &[Value], count: usize) -> Result<Vec<Value>> {
    if count == 0 {
        return Ok(Vec::new());
    }
    let mut columns = Vec::new();
    let (mut run, mut bytes) = (count, Extent::of_members(count));
    for (factor, items) in factors.iter().filter_map(|factor| Some((factor, factor.as_sequence()?)))
    {
        let repeats = (count / items.len()) as u64;
        args.spend_steps(factor.extent().steps().saturating_mul(repeats))?;
        bytes = bytes.saturating_add(factor.extent().bytes.saturating_mul(repeats));
        run /= items.len();
        columns.push((items, run));
    }
    args.check_bytes(bytes)?;
    let row = |number: usize| {
        Value::tuple(columns.iter().map(|(items, run)| items[number / run % items.len()].clone()))
    };
    Ok((0..count).map(row).collect())
}
