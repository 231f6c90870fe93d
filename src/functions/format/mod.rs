//! `format` and `formatlist`.

mod decimal;
mod number;
mod verb;

use std::borrow::Cow;

use super::members::is_undecided_sequence;
use super::{graphemes, json};
use crate::error::Result;
use crate::eval::{Arguments, Function, Param};
use crate::value::{Extent, Text, Type, Unknown, Value};
use verb::{Piece, Style, Verb};

pub(super) fn functions() -> Vec<Function> {
    let values = || Param::any("values").allow_null();
    vec![
        Function::new("format", format)
            .summary("Fills in verbs as printf does: `%s %q %v %t %d %b %o %x %e %f %g`.")
            .example(r#"format("%s-%03d", "web", 7)"#, r#""web-007""#)
            .param(Param::string("format"))
            .variadic(values())
            .returns(Type::String)
            .when_unknown(format_unknown),
        Function::new("formatlist", format_list)
            .summary("Formats once for each element of its lists, repeating the other values.")
            .example(r#"formatlist("%s:%d", ["a", "b"], 80)"#, r#"tolist(["a:80", "b:80"])"#)
            .param(Param::string("format"))
            .variadic(values().allow_unknown())
            .returns(Type::list(Type::String)),
    ]
}

fn format(args: &Arguments<'_>) -> Result<Value> {
    Ok(fill_in(args, |position| args.value(position))?.into())
}

/// The text before the first verb is known already.
fn format_unknown(args: &Arguments<'_>) -> Result<Value> {
    let (start, _) = args.string(0).split_once('%').unwrap_or_default();
    let origin = args.unknown(Type::String).origin().clone();
    Ok(Unknown::string_starting_like(start).with_origin(origin).into())
}

fn format_list(args: &Arguments<'_>) -> Result<Value> {
    let mut length = None;
    for (position, value) in args.iter().enumerate() {
        let Some(items) = value.as_sequence().filter(|items| !items.is_unsettled()) else {
            continue;
        };
        if *length.get_or_insert(items.len()) != items.len() {
            return Err(args.invalid(position, "the lists must all have the same length"));
        }
    }
    if args.iter().any(is_undecided_sequence) {
        return Ok(args.unknown(Type::list(Type::String)).into());
    }
    let (mut lines, mut bytes) = (Vec::new(), 0);
    for row in 0..length.unwrap_or(1) {
        let value_at = |position| args.items(position).get(row).unwrap_or(args.value(position));
        let values = (0..args.len()).map(value_at);
        args.spend_steps(values.clone().map(|value| value.extent().steps()).sum())?;
        let line: Value = if values.clone().all(Value::is_wholly_known) {
            fill_in(args, value_at)?.into()
        } else {
            Value::unknown_from(Type::String, values).not_null().into()
        };
        bytes += line.extent().bytes;
        args.check_bytes(bytes)?;
        lines.push(line);
    }
    Ok(Value::list_of(Type::String, lines))
}

/// The first argument with its verbs filled in, from the value that stands for each other one.
fn fill_in<'v>(args: &Arguments<'_>, value_at: impl Fn(usize) -> &'v Value) -> Result<Text> {
    Text::build(|out| append_all(out, args, value_at))
}

fn append_all<'v>(
    out: &mut String,
    args: &Arguments<'_>,
    value_at: impl Fn(usize) -> &'v Value,
) -> Result<()> {
    let mut last_used = 0;
    for piece in verb::pieces(args.string(0)) {
        match piece.map_err(|diagnostic| {
            args.invalid(0, diagnostic.problem).with_detail(diagnostic.verb)
        })? {
            Piece::Text(text) => out.push_str(text),
            Piece::Verb(verb) if verb.position >= args.len() => {
                return Err(args.invalid(0, "a verb has no value").with_detail(verb.text));
            }
            Piece::Verb(verb) => {
                last_used = last_used.max(verb.position);
                let value = value_at(verb.position);
                pay_for(args, &verb, value.extent(), out.len())?;
                append(out, args, &verb, value)?;
            }
        }
    }
    if last_used + 1 < args.len() {
        return Err(args.invalid(last_used + 1, "no verb of the format uses it"));
    }
    Ok(())
}

/// A verb can pad without bound, and any number of verbs can repeat one value.
fn pay_for(args: &Arguments<'_>, verb: &Verb<'_>, value: Extent, written: usize) -> Result<()> {
    let digits = match verb.style {
        Style::Integer(_) | Style::Float(_) => verb.precision.unwrap_or(0),
        _ => 0,
    };
    let padding = verb.width.saturating_add(digits) as u64;
    args.check_bytes(padding.saturating_add(written as u64).saturating_add(value.bytes))?;
    args.spend_steps(value.steps() + padding / 64)
}

fn append(out: &mut String, args: &Arguments<'_>, verb: &Verb<'_>, value: &Value) -> Result<()> {
    let position = verb.position;
    if value.is_null() && verb.style != Style::Natural {
        return Err(args.invalid(position, "only `%v` can format null"));
    }
    let (ty, mut value) = (verb.style.operand_type(), Cow::Borrowed(value));
    if !value.is_plainly_of(&ty) {
        value = Cow::Owned(args.convert(position, &value, &ty)?);
    }
    match &*value {
        // A bare `%v` is a conversion to a string.
        Value::Number(number)
            if verb.style == Style::Natural
                && !verb.flags.alternate
                && let Some(text) = number.spelling_as_text() =>
        {
            pad(out, verb, text);
            return Ok(());
        }
        spelled if spelled.extent().has_spelling() => {
            spelled.check_numbers()?;
            value = Cow::Owned(spelled.without_spellings());
        }
        _ => {}
    }
    if verb.width > 0 || verb.precision.is_some() {
        args.spend_steps(value.as_str().map_or(0, graphemes::steps))?;
    }
    match (verb.style, &*value) {
        (Style::Bool, Value::Bool(flag)) => out.push_str(if *flag { "true" } else { "false" }),
        (Style::Text, Value::String(text)) => pad(out, verb, clipped(text, verb)),
        (Style::Quoted, Value::String(text)) => {
            pad(out, verb, &json::to_text(args, position, &clipped(text, verb).into())?);
        }
        (Style::Integer(radix), Value::Number(number)) => {
            number::append_integer(out, args, verb, number, radix)?;
        }
        (Style::Float(notation), Value::Number(number)) => {
            number::append_float(out, args, verb, number, notation)?;
        }
        (_, Value::String(text)) if !verb.flags.alternate => pad(out, verb, text),
        (_, Value::Number(number)) if !verb.flags.alternate => {
            pad(out, verb, &number::shortest(args, number)?);
        }
        _ => pad(out, verb, &json::to_text(args, position, &value)?),
    }
    Ok(())
}

/// As in Terraform, a precision of zero cuts nothing.
fn clipped<'t>(text: &'t str, verb: &Verb<'_>) -> &'t str {
    let most = verb.precision.filter(|most| *most > 0);
    most.map_or(text, |most| graphemes::split_at(text, most).0)
}

fn pad(out: &mut String, verb: &Verb<'_>, text: &str) {
    if verb.width == 0 {
        return out.push_str(text);
    }
    let missing = verb.width.saturating_sub(graphemes::count(text));
    let padding = std::iter::repeat_n(if verb.flags.zeros { '0' } else { ' ' }, missing);
    if verb.flags.left {
        out.push_str(text);
        out.extend(padding);
    } else {
        out.extend(padding);
        out.push_str(text);
    }
}
