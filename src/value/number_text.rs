//! Numbers to and from decimal text.

use std::fmt::{self, Write};
use std::str::FromStr;

use dashu_int::ops::UnsignedAbs;
use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;

use super::fraction::Fraction;
use super::number::{Number, NumberError, Repr};
use crate::limits::{Limit, Limits};

/// How many digits are printed of a number with no finite decimal.
const SIGNIFICANT_DIGITS: usize = 20;

impl Number {
    /// Reads what Terraform converts to a number: `-7`, `+.5`, `5.`, `1e3`, `1p4`, `Inf`.
    #[inline]
    pub(crate) fn parse(text: &str, max_bits: u32) -> Result<Self, NumberError> {
        text.parse().map_or_else(
            |_| Self::parse_exactly(text, max_bits),
            |small| Ok(Self(Repr::Small(small))),
        )
    }

    fn parse_exactly(text: &str, max_bits: u32) -> Result<Self, NumberError> {
        let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
        let (is_negative, unsigned) = split_sign(text);
        if matches!(unsigned, "Inf" | "inf") {
            return Ok(Self::infinity(is_negative));
        }
        let (mantissa, exponent) =
            unsigned.split_once(['e', 'E', 'p', 'P']).unwrap_or((unsigned, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let (is_reciprocal, exponent) = split_sign(exponent);
        if whole.len() + fraction.len() == 0
            || exponent.is_empty()
            || ![whole, fraction, exponent].into_iter().all(is_digits)
        {
            return Err(NumberError::Malformed);
        }

        if exponent == "0"
            && let Some(short) = short_decimal(is_negative, whole, fraction)
        {
            return Ok(Self::from_fraction(short));
        }
        let padded = format!("{whole}{fraction}");
        let trimmed = padded.trim_end_matches('0');
        let digits = trimmed.trim_start_matches('0');
        if digits.is_empty() {
            return Ok(Self::ZERO);
        }
        // Every decimal digit or power takes at least a bit, so this refuses before expanding.
        let too_large = Limit::NumberBits(max_bits);
        let exponent = i64::from(exponent.parse::<u32>().map_err(|_| too_large)?);
        let exponent = if is_reciprocal { -exponent } else { exponent };
        let shift = whole.len() as i64 - trimmed.len() as i64;
        let (tens, twos) =
            if unsigned.contains(['p', 'P']) { (shift, exponent) } else { (shift + exponent, 0) };
        if [digits.len() as i64, tens.abs(), twos.abs()]
            .into_iter()
            .any(|size| size > max_bits.into())
        {
            return Err(too_large.into());
        }
        let digits = RBig::from(UBig::from_str(digits).map_err(|_| NumberError::Malformed)?);
        let magnitude = digits * power(10, tens) * power(2, twos);
        Ok(Self::from_ratio(if is_negative { -magnitude } else { magnitude }).within(max_bits)?)
    }

    /// The number that a float prints as, so `0.1` is exactly one tenth. `None` for NaN.
    pub fn from_f64(float: f64) -> Option<Self> {
        format!("{float:e}").parse().ok()
    }

    /// Whether the decimal form ends, and so is exact.
    pub(crate) fn has_finite_decimal(&self) -> bool {
        self.ratio().is_some_and(|ratio| decimal_places(&ratio).is_some())
    }

    /// The decimal if it ends, and else `numerator/denominator`.
    pub(crate) fn to_exact_text(&self) -> String {
        match self.ratio().filter(|_| !self.has_finite_decimal()) {
            Some(ratio) => format!("{}/{}", ratio.numerator(), ratio.denominator()),
            None => self.to_string(),
        }
    }

    pub(crate) fn from_exact_text(text: &str) -> Result<Self, NumberError> {
        let (numerator, denominator) = text.split_once('/').unwrap_or((text, "1"));
        numerator.parse::<Self>()?.divided_by(&denominator.parse()?)
    }

    /// Appends what `Display` gives, quickly for a whole number.
    #[inline]
    pub(crate) fn append_to(&self, out: &mut String) {
        match self.0 {
            Repr::Small(small) => out.push_str(itoa::Buffer::new().format(small)),
            _ => _ = write!(out, "{self}"),
        }
    }

    /// Appends the number as C's `%.10g` would, which is how it sorts inside a set's element.
    pub(crate) fn write_ten_digits(&self, out: &mut String) {
        if !self.is_finite()
            || self.to_i64().is_some_and(|small| small.unsigned_abs() < 10_000_000_000)
        {
            return self.append_to(out);
        }
        let scientific = format!("{:.9e}", self.to_f64());
        let (digits, exponent) = scientific.split_once('e').unwrap_or((&scientific, "0"));
        _ = match (exponent.parse::<i32>().unwrap_or(0), scientific.parse::<f64>()) {
            (-4..10, Ok(rounded)) => write!(out, "{rounded}"),
            (exponent, _) => {
                write!(out, "{}e{exponent:+03}", digits.trim_end_matches('0').trim_end_matches('.'))
            }
        };
    }
}

fn short_decimal(is_negative: bool, whole: &str, fraction: &str) -> Option<Fraction> {
    let mut digits = whole.bytes().chain(fraction.bytes()).map(|digit| i64::from(digit - b'0'));
    let magnitude = digits.try_fold(0_i64, |sum, digit| sum.checked_mul(10)?.checked_add(digit))?;
    let denominator = 10_u64.checked_pow(fraction.len().try_into().ok()?)?;
    Fraction::reduced(if is_negative { -magnitude } else { magnitude }, denominator)
}

fn split_sign(text: &str) -> (bool, &str) {
    (text.starts_with('-'), text.strip_prefix(['-', '+']).unwrap_or(text))
}

fn power(base: u8, exponent: i64) -> RBig {
    let magnitude = UBig::from(base).pow(exponent.unsigned_abs() as usize);
    if exponent < 0 { RBig::from_parts(IBig::ONE, magnitude) } else { magnitude.into() }
}

/// The digits after the point, unless they never end.
fn decimal_places(ratio: &RBig) -> Option<usize> {
    let twos = ratio.denominator().trailing_zeros().unwrap_or(0);
    let mut rest = ratio.denominator() >> twos;
    let fives = rest.remove(&UBig::from(5u8)).unwrap_or(0);
    rest.is_one().then_some(twos.max(fives))
}

/// The digits after the point that give an endless fraction its significant digits.
fn significant_places(ratio: &RBig) -> usize {
    let enough = ratio.denominator().to_string().len();
    let scaled =
        ratio.numerator().unsigned_abs() * UBig::from(10u8).pow(enough) / ratio.denominator();
    (enough + SIGNIFICANT_DIGITS).saturating_sub(scaled.to_string().len()).max(1)
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ratio = match &self.0 {
            Repr::Small(small) => return small.fmt(f),
            Repr::Infinite { sign } => {
                return f.write_str(if *sign < 0 { "-Inf" } else { "+Inf" });
            }
            Repr::Spelled(spelled) => {
                return match &spelled.0 {
                    Ok(value) => value.fmt(f),
                    Err(_) => spelled.1.text.fmt(f),
                };
            }
            Repr::Big(ratio) if ratio.is_int() => return ratio.numerator().fmt(f),
            Repr::Fraction { numerator, denominator }
                if let Some(mut decimals) = self.fraction().and_then(Fraction::decimals) =>
            {
                let sign = if *numerator < 0 { "-" } else { "" };
                write!(f, "{sign}{}.", numerator.unsigned_abs() / u64::from(*denominator))?;
                return decimals.try_for_each(|digit| f.write_char(digit));
            }
            Repr::Fraction { .. } | Repr::Big(_) => &*self.ratio().unwrap_or_default(),
        };
        let places = decimal_places(ratio).unwrap_or_else(|| significant_places(ratio));
        let digits = (ratio * power(10, places as i64)).round().unsigned_abs().to_string();
        let padded = "0".repeat((places + 1).saturating_sub(digits.len())) + &digits;
        let (whole, fraction) = padded.split_at(padded.len() - places);
        write!(f, "{}{whole}.{fraction}", if self.is_negative() { "-" } else { "" })
    }
}

impl fmt::Debug for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Number {
    type Err = NumberError;

    fn from_str(text: &str) -> Result<Self, NumberError> {
        Self::parse(text, Limits::DEFAULT.number_bits)
    }
}
