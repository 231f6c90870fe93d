//! The magnitude of a number as decimal digits, rounded and laid out in three notations.

use std::cmp::Ordering;

use dashu_int::UBig;
use dashu_int::ops::{BitTest, DivRem, UnsignedAbs};
use dashu_ratio::RBig;

use crate::value::Number;

/// The bits in the mantissa of a Terraform number.
const TERRAFORM_BITS: usize = 512;

/// `0.digits` times ten to the power `point`. Zero has no digits.
pub(super) struct Decimal {
    /// Without zeros at either end.
    digits: String,
    point: isize,
}

impl Decimal {
    /// From the digits of a whole number, of which the last `places` are after the point.
    fn new(digits: &str, places: isize) -> Self {
        let digits = digits.trim_start_matches('0');
        let point = if digits.is_empty() { 1 } else { digits.len() as isize - places };
        Self { digits: digits.trim_end_matches('0').to_owned(), point }
    }

    /// With the digits that the number has as a string. It must be finite.
    pub fn as_printed(number: &Number) -> Self {
        let text = number.to_string();
        let magnitude = text.trim_start_matches('-');
        let (whole, fraction) = magnitude.split_once('.').unwrap_or((magnitude, ""));
        Self::new(&[whole, fraction].concat(), fraction.len() as isize)
    }

    /// Rounded to so many places after the point.
    pub fn with_places(ratio: &RBig, places: usize) -> Self {
        if ratio.denominator().is_one() {
            return Self::new(&ratio.numerator().unsigned_abs().to_string(), 0);
        }
        Self::rounded(ratio, places as isize)
    }

    /// Rounded to so many significant digits.
    pub fn with_digits(ratio: &RBig, digits: usize) -> Self {
        let enough = ratio.denominator().to_string().len() as isize;
        let (numerator, denominator) = shifted(ratio, enough);
        let point = Self::new(&(numerator / denominator).to_string(), enough).point;
        Self::rounded(ratio, digits as isize - point)
    }

    fn rounded(ratio: &RBig, places: isize) -> Self {
        let (numerator, denominator) = shifted(ratio, places);
        let (quotient, remainder) = numerator.div_rem(&denominator);
        let is_rounded_up = match (remainder << 1usize).cmp(&denominator) {
            Ordering::Equal => is_above_in_binary(ratio).unwrap_or(quotient.bit(0)),
            side => side.is_gt(),
        };
        Self::new(&(quotient + u8::from(is_rounded_up)).to_string(), places)
    }

    /// The digit at `index`, counted from the first significant one.
    fn digit(&self, index: isize) -> char {
        let digit = usize::try_from(index).ok().and_then(|index| self.digits.as_bytes().get(index));
        digit.map_or('0', |digit| char::from(*digit))
    }

    /// The digits with the point before the one at index `point`, and `places` after it.
    fn pointed(&self, point: isize, places: usize) -> String {
        let whole = (point.min(1) - 1..point).map(|index| self.digit(index));
        let fraction = (point..).take(places).map(|index| self.digit(index));
        whole.chain((places > 0).then_some('.')).chain(fraction).collect()
    }

    pub fn fixed(&self, places: usize) -> String {
        self.pointed(self.point, places)
    }

    pub fn scientific(&self, places: usize) -> String {
        format!("{}e{:+03}", self.pointed(1, places), self.point - 1)
    }

    /// Without trailing zeros, and scientific if tiny or of more than `whole_digits` digits.
    pub fn general(&self, whole_digits: usize) -> String {
        if (-3..=whole_digits as isize).contains(&self.point) {
            self.fixed(self.digits.len().saturating_add_signed(-self.point))
        } else {
            self.scientific(self.digits.len().saturating_sub(1))
        }
    }
}

/// The numerator and denominator of the magnitude times ten to the power `places`.
fn shifted(ratio: &RBig, places: isize) -> (UBig, UBig) {
    let power = |exponent: isize| UBig::from(10u8).pow(exponent.max(0).unsigned_abs());
    (ratio.numerator().unsigned_abs() * power(places), ratio.denominator() * power(-places))
}

/// Whether Terraform's binary form of the magnitude is above it; `None` if that form is exact.
///
/// It settles a tie such as `%.2f` of 2.675, so that names and files built from it do not change.
fn is_above_in_binary(ratio: &RBig) -> Option<bool> {
    let shift = TERRAFORM_BITS + 1 + ratio.denominator().bit_len();
    let (bits, remainder) =
        (ratio.numerator().unsigned_abs() << shift).div_rem(ratio.denominator());
    (!remainder.is_zero()).then(|| bits.bit(bits.bit_len().saturating_sub(TERRAFORM_BITS + 1)))
}
