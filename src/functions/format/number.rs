//! The verbs for numbers, with Go's rules for signs and padding.

use std::borrow::Cow;
use std::iter::repeat_n;

use dashu_int::ops::UnsignedAbs;

use super::decimal::Decimal;
use super::verb::{Notation, Verb};
use crate::error::Result;
use crate::eval::Arguments;
use crate::value::Number;

const DEFAULT_PRECISION: usize = 6;
/// `%v` writes a smaller whole number with all its digits.
const SCIENTIFIC_MIN: u64 = 10u64.pow(DEFAULT_PRECISION as u32);

/// Where the padding goes that brings a number to the verb's width.
#[derive(Clone, Copy, PartialEq)]
enum Padding {
    SpacesBefore,
    ZerosAfterSign,
    SpacesAfter,
}

pub(super) fn append_integer(
    out: &mut String,
    args: &Arguments<'_>,
    verb: &Verb<'_>,
    number: &Number,
    radix: u8,
) -> Result<()> {
    if number.to_i64() == Some(0) && verb.precision == Some(0) {
        return Ok(());
    }
    let mut small = itoa::Buffer::new();
    let mut digits: Cow<'_, str> = match (number.to_i64(), radix) {
        (Some(whole), 10) => small.format(whole.unsigned_abs()).into(),
        _ => {
            let not_whole = || args.invalid(verb.position, "expected a whole number");
            let integer = number.to_integer().ok_or_else(not_whole)?;
            args.spend_steps(number.heap_bits() as u64 / 8)?;
            integer.unsigned_abs().in_radix(radix).to_string().into()
        }
    };
    if let Some(zeros @ 1..) = verb.precision.and_then(|least| least.checked_sub(digits.len())) {
        digits = ("0".repeat(zeros) + &digits).into();
    }
    let prefix = match (verb.flags.alternate, radix) {
        (true, 2) => "0b",
        (true, 8) => "0",
        (true, 16) => "0x",
        _ => "",
    };
    let padding = if verb.flags.left {
        Padding::SpacesAfter
    } else if verb.flags.zeros && verb.precision.is_none() {
        Padding::ZerosAfterSign
    } else {
        Padding::SpacesBefore
    };
    let start = out.len();
    append_padded(out, verb, &[sign(verb, number), prefix], &digits, padding);
    if let Some(written) = out.get_mut(start..).filter(|_| verb.is_upper_case) {
        written.make_ascii_uppercase();
    }
    Ok(())
}

pub(super) fn append_float(
    out: &mut String,
    args: &Arguments<'_>,
    verb: &Verb<'_>,
    number: &Number,
    notation: Notation,
) -> Result<()> {
    let spaces = if verb.flags.left { Padding::SpacesAfter } else { Padding::SpacesBefore };
    let Some(ratio) = number.ratio() else {
        let positive = if verb.flags.space { " " } else { "+" };
        let sign = if number.is_negative() { "-" } else { positive };
        append_padded(out, verb, &[sign], "Inf", spaces);
        return Ok(());
    };
    pay_for_digits(args, number, verb.precision.unwrap_or(0))?;
    let places = verb.precision.unwrap_or(DEFAULT_PRECISION);
    let mut digits = match (notation, verb.precision) {
        (Notation::Fixed, _) => Decimal::with_places(&ratio, places).fixed(places),
        (Notation::Scientific, _) => Decimal::with_digits(&ratio, places + 1).scientific(places),
        (Notation::General, None) => Decimal::as_printed(number).general(DEFAULT_PRECISION),
        (Notation::General, Some(digits)) => {
            Decimal::with_digits(&ratio, digits.max(1)).general(digits.max(1))
        }
    };
    if verb.is_upper_case {
        digits.make_ascii_uppercase();
    }
    let padding = if verb.flags.zeros { Padding::ZerosAfterSign } else { spaces };
    append_padded(out, verb, &[sign(verb, number)], &digits, padding);
    Ok(())
}

/// What `%v` gives: `%g`, whatever the flags and precision.
pub(super) fn shortest(args: &Arguments<'_>, number: &Number) -> Result<String> {
    if !number.is_finite()
        || number.to_i64().is_some_and(|whole| whole.unsigned_abs() < SCIENTIFIC_MIN)
    {
        return Ok(number.to_string());
    }
    pay_for_digits(args, number, 0)?;
    let sign = if number.is_negative() { "-" } else { "" };
    Ok(sign.to_owned() + &Decimal::as_printed(number).general(DEFAULT_PRECISION))
}

/// Long division takes more than linear time.
fn pay_for_digits(args: &Arguments<'_>, number: &Number, precision: usize) -> Result<()> {
    let digits = (precision as u64).saturating_add(number.heap_bits() as u64);
    args.spend_steps(digits.saturating_mul(1 + digits / 4096))
}

fn sign(verb: &Verb<'_>, number: &Number) -> &'static str {
    match (number.is_negative(), verb.flags.plus, verb.flags.space) {
        (true, ..) => "-",
        (_, true, _) => "+",
        (.., true) => " ",
        _ => "",
    }
}

fn append_padded(out: &mut String, verb: &Verb<'_>, lead: &[&str], digits: &str, padding: Padding) {
    let length = lead.iter().map(|part| part.len()).sum::<usize>() + digits.len();
    let at = |place| if padding == place { verb.width.saturating_sub(length) } else { 0 };
    out.extend(repeat_n(' ', at(Padding::SpacesBefore)));
    out.extend(lead.iter().copied());
    out.extend(repeat_n('0', at(Padding::ZerosAfterSign)));
    out.push_str(digits);
    out.extend(repeat_n(' ', at(Padding::SpacesAfter)));
}
