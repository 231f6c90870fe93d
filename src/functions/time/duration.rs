//! Durations such as `1h30m` and `-0.5s`.

use jiff::SignedDuration;

use super::moment::split_digits;

const MALFORMED: &str = "expected a duration such as `1h30m`, in h, m, s, ms, us or ns";
const TOO_LONG: &str = "a duration cannot be longer than about 292 years";
/// Digits beyond these are far below a nanosecond, in any unit.
const FRACTION_DIGITS: usize = 20;

pub(super) fn parse(text: &str) -> Result<SignedDuration, &'static str> {
    let mut rest = text.strip_prefix(['+', '-']).unwrap_or(text);
    if rest == "0" {
        return Ok(SignedDuration::ZERO);
    }
    let mut total = 0i128;
    loop {
        let (nanoseconds, after) = term(rest)?;
        (total, rest) = (total.saturating_add(nanoseconds), after);
        if rest.is_empty() {
            let signed = if text.starts_with('-') { -total } else { total };
            return signed.try_into().map(SignedDuration::from_nanos).map_err(|_| TOO_LONG);
        }
    }
}

/// The nanoseconds in the number and unit that `text` starts with, and the rest.
fn term(text: &str) -> Result<(i128, &str), &'static str> {
    let (whole, rest) = split_digits(text);
    let (fraction, rest) = rest.strip_prefix('.').map_or(("", rest), split_digits);
    let unit_end = rest.find(|c: char| c == '.' || c.is_ascii_digit()).unwrap_or(rest.len());
    let (unit, rest) = rest.split_at(unit_end);
    let unit: i128 = match unit {
        _ if whole.is_empty() && fraction.is_empty() => return Err(MALFORMED),
        "ns" => 1,
        // The micro sign, and the Greek letter.
        "us" | "\u{b5}s" | "\u{3bc}s" => 1_000,
        "ms" => 1_000_000,
        "s" => 1_000_000_000,
        "m" => 60_000_000_000,
        "h" => 3_600_000_000_000,
        _ => return Err(MALFORMED),
    };
    let fraction = fraction.get(..FRACTION_DIGITS).unwrap_or(fraction);
    let part = value_of(fraction) * unit / 10i128.pow(fraction.len() as u32);
    Ok((value_of(whole).saturating_mul(unit).saturating_add(part), rest))
}

fn value_of(digits: &str) -> i128 {
    digits.bytes().fold(0, |n, digit| n.saturating_mul(10).saturating_add((digit - b'0').into()))
}
