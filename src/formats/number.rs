//! The spellings of numbers that YAML and TOML have and the language lacks.

use dashu_int::UBig;

use crate::error::Error;
use crate::limits::{Limit, Limits};
use crate::value::{Number, NumberError};

/// A whole number from its digits alone, without a sign or a prefix.
pub(super) fn in_radix(digits: &str, radix: u32, limits: &Limits) -> Result<Number, NumberError> {
    if !digits.chars().all(|digit| digit.is_digit(radix)) {
        return Err(NumberError::Malformed);
    }
    if digits.trim_start_matches('0').len() > limits.number_bits as usize {
        return Err(Limit::NumberBits(limits.number_bits).into());
    }
    let whole = UBig::from_str_radix(digits, radix).map_err(|_| NumberError::Malformed)?;
    Ok(Number::from_ratio(whole.into()).within(limits.number_bits)?)
}

pub(super) fn not_a_number() -> Error {
    Error::format("NaN is not supported, as numbers here are exact")
        .with_help("if it is meant as text, put it in quotes")
}
