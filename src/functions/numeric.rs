//! Numeric functions. `log` and `pow` work in `f64`, as Terraform's do; all else is exact.

use std::cmp::Ordering;

use dashu_int::IBig;

use crate::error::Result;
use crate::eval::{Arguments, Function, Param};
use crate::limits::Limit;
use crate::value::{Number, Quoted, Type, Value};

/// Any higher power of a whole number but -1, 0 and 1 is infinite as a float.
const EXACT_EXPONENT_MAX: usize = 1023;

pub(super) fn functions() -> Vec<Function> {
    let functions = [
        of_number("abs", |number| number.negated().max(number.clone()))
            .summary("Gives a number without its sign.")
            .example("abs(-1.5)", "1.5"),
        of_number("ceil", |number| number.negated().floor().negated())
            .summary("Rounds up to a whole number.")
            .example("ceil(4.1)", "5"),
        of_number("floor", Number::floor)
            .summary("Rounds down to a whole number.")
            .example("floor(-4.1)", "-5"),
        Function::new("signum", |args| Ok(args.integer(0)?.signum().into()))
            .summary("Gives the sign of a whole number: -1, 0 or 1.")
            .example("signum(-13)", "-1")
            .param(Param::number("number")),
        extreme("min", Ordering::Less).summary("Gives the least number.").example("min(4, 1, 9)", "1"),
        extreme("max", Ordering::Greater)
            .summary("Gives the greatest number.")
            .example("max([4, 1, 9]...)", "9"),
        Function::new("sum", sum)
            .summary("Adds up a list or set of numbers, which must not be empty.")
            .example("sum([0.1, 0.2])", "0.3")
            .param(Param::any("list").by_value()),
        Function::new("log", |args| in_floats(args, |x, base| libm::log(x) / libm::log(base)))
            .summary("Gives the logarithm of a number, in 64-bit floating point.")
            .example("log(16, 2)", "4")
            .param(Param::number("number"))
            .param(Param::number("base")),
        Function::new("pow", power)
            .summary("Raises a number to a power, in 64-bit floating point; whole powers of whole numbers are exact.")
            .example("pow(2, 10)", "1024")
            .param(Param::number("number"))
            .param(Param::number("power")),
        Function::new("parseint", parse_integer)
            .summary("Reads a whole number in a base from 2 to 62.")
            .example(r#"parseint("ff", 16)"#, "255")
            .param(Param::any("text").allow_unknown())
            .param(Param::number("base").allow_unknown()),
    ];
    functions.map(|function| function.returns(Type::Number)).into()
}

fn of_number(name: &str, body: fn(&Number) -> Number) -> Function {
    Function::new(name, move |args| Ok(body(args.number(0)).into())).param(Param::number("number"))
}

fn extreme(name: &str, wanted: Ordering) -> Function {
    Function::new(name, move |args| {
        let others = args.iter().skip(1).filter_map(Value::as_number);
        Ok(others
            .fold(args.number(0), |best, next| if next.cmp(best) == wanted { next } else { best })
            .clone()
            .into())
    })
    .param(Param::number("number"))
    .variadic(Param::number("numbers"))
}

/// One addition of many in a call, paid for by the size of its result.
pub(super) fn add(args: &Arguments<'_>, a: &Number, b: &Number) -> Result<Number> {
    let sum = a.plus(b)?.within(args.budget.limits.number_bits)?;
    args.spend_steps(1 + sum.heap_bits() as u64 / 4)?;
    Ok(sum)
}

fn sum(args: &Arguments<'_>) -> Result<Value> {
    match args.value(0).as_sequence() {
        None => return Err(args.wrong_type(0, "a list, a tuple or a set")),
        Some(items) if items.is_empty() => return Err(args.invalid(0, "it is empty")),
        Some(_) => {}
    }
    let mut total = Number::ZERO;
    for item in args.items(0) {
        let item = args.convert(0, item, &Type::Number)?;
        let number = item.as_number().ok_or_else(|| args.invalid(0, "an element is null"))?;
        total = add(args, &total, number)?;
    }
    Ok(total.into())
}

fn in_floats(args: &Arguments<'_>, operation: fn(f64, f64) -> f64) -> Result<Value> {
    let float = |position| match args.number(position).to_f64() {
        float if float.is_finite() == args.number(position).is_finite() => Ok(float),
        _ => Err(args.invalid(position, "it is too large for 64-bit floating point")),
    };
    let result = Number::from_f64(operation(float(0)?, float(1)?));
    result.map(Value::from).ok_or_else(|| args.fail("the result is not a real number"))
}

/// A large float prints fewer digits than it has, so taking it as printed would make
/// `pow(2, 63) - 1` wrong.
fn power(args: &Arguments<'_>) -> Result<Value> {
    let estimate = in_floats(args, float_power)?;
    let is_finite = estimate.as_number().is_some_and(Number::is_finite);
    let exponent = args.number(1).to_i64().and_then(|whole| usize::try_from(whole).ok());
    match (args.number(0).to_integer(), exponent) {
        (Some(base), Some(exponent @ ..=EXACT_EXPONENT_MAX)) if is_finite => {
            Ok(Number::from_ratio(base.pow(exponent).into()).into())
        }
        _ => Ok(estimate),
    }
}

/// A whole exponent goes by squaring, which rounds as Terraform does: `pow(10, -5)` is `0.00001`.
fn float_power(base: f64, exponent: f64) -> f64 {
    let count = exponent.abs() as u32;
    let squares = std::iter::successors(Some(base), |square| Some(square * square));
    let factors = (0..u32::BITS).zip(squares).filter(|(bit, _)| count >> bit & 1 == 1);
    let product: f64 = factors.map(|(_, square)| square).product();
    let result = if exponent < 0.0 { product.recip() } else { product };
    let is_sound = f64::from(count) == exponent.abs() && product.is_normal() && result.is_normal();
    if is_sound { result } else { libm::pow(base, exponent) }
}

fn parse_integer(args: &Arguments<'_>) -> Result<Value> {
    // A number would be converted to its decimal digits, and then misread in the other base.
    if !args.value(0).has_type(&Type::String) && !args.value(0).is_untyped_unknown() {
        return Err(args.wrong_type(0, "a string"));
    }
    if args.iter().any(Value::is_unknown) {
        return Ok(args.unknown(Type::Number).into());
    }
    let base = u8::try_from(args.integer(1)?).ok().filter(|base| (2..=62).contains(base));
    let base = base.ok_or_else(|| args.invalid(1, "it must be from 2 to 62"))?;
    let text = args.string(0);
    let digits = text.strip_prefix(['+', '-']).unwrap_or(text);
    if digits.is_empty() || digits.bytes().any(|digit| digit_value(digit, base).is_none()) {
        let error = args.invalid(0, "it is not a whole number in this base");
        return Err(error.with_detail(Quoted(text)));
    }
    let digits = digits.trim_start_matches('0');
    let max_bits = args.budget.limits.number_bits;
    if digits.len() > max_bits as usize {
        return Err(Limit::NumberBits(max_bits).into());
    }
    args.spend_steps(digits.len() as u64)?;
    let values = digits.bytes().filter_map(|digit| digit_value(digit, base));
    let magnitude = values.fold(IBig::ZERO, |number, digit| number * base + digit);
    let integer = if text.starts_with('-') { -magnitude } else { magnitude };
    Ok(Number::from_ratio(integer.into()).into())
}

/// Case matters only above base 36, where the capitals follow the small letters.
fn digit_value(digit: u8, base: u8) -> Option<u8> {
    let value = match digit {
        b'0'..=b'9' => digit - b'0',
        b'a'..=b'z' => digit - b'a' + 10,
        b'A'..=b'Z' => digit - b'A' + if base > 36 { 36 } else { 10 },
        _ => return None,
    };
    (value < base).then_some(value)
}
