//! `regex`, `regexall`, and `replace` with a `/pattern/`.

mod class;
mod pattern;
mod replacement;
mod search;
mod translate;

use regex::bytes::CaptureLocations;

use crate::error::Result;
use crate::eval::{Arguments, Function, Param};
use crate::value::{Type, Value};
use pattern::Pattern;
use search::Search;

pub(super) fn functions() -> Vec<Function> {
    let searching = |function: Function| {
        function.param(Param::string("pattern")).param(Param::string("text").allow_unknown())
    };
    vec![
        searching(Function::new("regex", first_match))
            .summary("Gives the first match: its text, or a tuple or object of its groups.")
            .example(r#"regex("(\\w+):(\\d+)", "db:5432")"#, r#"["db", "5432"]"#),
        searching(Function::new("regexall", all_matches))
            .summary("Lists every match, each as `regex` would give it.")
            .example(r#"regexall("\\d+", "1 and 22")"#, r#"tolist(["1", "22"])"#)
            .returns(Type::list(Type::Dynamic)),
    ]
}

fn first_match(args: &Arguments<'_>) -> Result<Value> {
    let pattern = Pattern::compile(args, 0, args.string(0))?;
    check_group_names(args, &pattern)?;
    let Some(text) = args.value(1).as_str() else {
        return Ok(args.unknown(match_type(&pattern)).into());
    };
    let mut search = Search::new(args, &pattern, text)?;
    let groups = search.next_match()?.ok_or_else(|| {
        args.invalid(1, "the pattern matches no part of it")
            .with_help("`can(regex(…))` tests for a match, and `regexall` allows none")
    })?;
    match_value(args, &pattern, text, groups, &mut 0)
}

fn all_matches(args: &Arguments<'_>) -> Result<Value> {
    let pattern = Pattern::compile(args, 0, args.string(0))?;
    check_group_names(args, &pattern)?;
    let ty = match_type(&pattern);
    let Some(text) = args.value(1).as_str() else { return Ok(args.unknown(Type::list(ty)).into()) };
    let mut search = Search::new(args, &pattern, text)?;
    let (mut matches, mut bytes) = (Vec::new(), 0);
    while let Some(groups) = search.next_match()? {
        matches.push(match_value(args, &pattern, text, groups, &mut bytes)?);
    }
    Ok(Value::list_of(ty, matches))
}

/// `replace(text, "/pattern/", replacement)`.
pub(super) fn replace(args: &Arguments<'_>, pattern: &str) -> Result<Value> {
    let (text, pattern) = (args.string(0), Pattern::compile(args, 1, pattern)?);
    let parts = replacement::parts(args.string(2), pattern.group_names());
    let mut search = Search::new(args, &pattern, text)?;
    let (mut out, mut copied) = (String::new(), 0);
    while let Some(groups) = search.next_match()? {
        let (start, end) = groups.get(0).unwrap_or((copied, copied));
        out.push_str(text.get(copied..start).unwrap_or_default());
        for part in &parts {
            args.spend_steps(part.steps())?;
            let piece = part.text(|index| group(text, groups, index));
            args.check_bytes((out.len() + piece.len()) as u64)?;
            out.push_str(piece);
        }
        copied = end;
    }
    out.push_str(text.get(copied..).unwrap_or_default());
    Ok(out.into())
}

fn check_group_names(args: &Arguments<'_>, pattern: &Pattern) -> Result<()> {
    let names = pattern.group_names();
    if names.iter().any(Option::is_some) && names.iter().any(Option::is_none) {
        return Err(args.invalid(0, "either all of its groups have names, or none"));
    }
    Ok(())
}

/// A string without groups, a tuple with unnamed ones, and an object with named ones.
fn match_type(pattern: &Pattern) -> Type {
    match pattern.group_names() {
        [] => Type::String,
        names @ [None, ..] => Type::tuple(names.iter().map(|_| Type::String)),
        names => Type::object(names.iter().flatten().map(|name| (name.clone(), Type::String))),
    }
}

/// One match, whose size is added to the `bytes` of those before it. Groups may overlap.
fn match_value(
    args: &Arguments<'_>,
    pattern: &Pattern,
    text: &str,
    groups: &CaptureLocations,
    bytes: &mut u64,
) -> Result<Value> {
    let mut captured = |index| {
        let value =
            group(text, groups, index).map_or_else(|| Value::null_of(Type::String), Value::from);
        *bytes += value.extent().bytes;
        args.check_bytes(*bytes).map(|()| value)
    };
    let names = pattern.group_names();
    if names.is_empty() {
        return captured(0);
    }
    let mut values = Vec::with_capacity(names.len());
    for index in 1..=names.len() {
        values.push(captured(index)?);
    }
    Ok(match names.first() {
        Some(Some(_)) => Value::object(names.iter().flatten().cloned().zip(values)),
        _ => Value::tuple(values),
    })
}

/// `None` for a group that took no part in the match.
fn group<'t>(text: &'t str, groups: &CaptureLocations, index: usize) -> Option<&'t str> {
    let (start, end) = groups.get(index)?;
    text.get(start..end)
}
