//! Scalars as serde takes them.

use std::borrow::Cow;

use serde::de::{Unexpected, Visitor};

use super::failure::Failure;
use super::part::Data;
use crate::value::Number;

type Outcome<T> = Result<T, Failure>;

/// A scalar in serde's data model.
pub(super) enum Scalar<'de> {
    Null,
    Bool(bool),
    Unsigned(u64),
    Signed(i64),
    Float(f64),
    Text(Cow<'de, str>),
}

impl<'de> Scalar<'de> {
    pub fn of(data: Data<'de>) -> Outcome<Self> {
        match data {
            Data::Bool(flag) => Ok(Self::Bool(flag)),
            Data::Number(number) => Self::of_number(number),
            Data::Text(text) => Ok(Self::Text(text.into())),
            Data::Tagged => Err(Failure::tagged()),
            _ => Ok(Self::Null),
        }
    }

    pub fn of_number(number: &Number) -> Outcome<Self> {
        match number.to_i64() {
            Some(small) => Some(u64::try_from(small).map_or(Self::Signed(small), Self::Unsigned)),
            None => number.to_u128().and_then(|large| large.try_into().ok()).map(Self::Unsigned),
        }
        .or_else(|| number.to_faithful_f64().map(Self::Float))
        .ok_or_else(|| Failure::unfit(number, &"a 64-bit number"))
    }

    pub fn as_unexpected(&self) -> Unexpected<'_> {
        match self {
            Self::Null => Unexpected::Unit,
            Self::Bool(flag) => Unexpected::Bool(*flag),
            Self::Unsigned(integer) => Unexpected::Unsigned(*integer),
            Self::Signed(integer) => Unexpected::Signed(*integer),
            Self::Float(float) => Unexpected::Float(*float),
            Self::Text(text) => Unexpected::Str(text),
        }
    }

    pub fn visit<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        match self {
            Self::Null => visitor.visit_unit(),
            Self::Bool(flag) => visitor.visit_bool(flag),
            Self::Unsigned(integer) => visitor.visit_u64(integer),
            Self::Signed(integer) => visitor.visit_i64(integer),
            Self::Float(float) => visitor.visit_f64(float),
            Self::Text(Cow::Borrowed(text)) => visitor.visit_borrowed_str(text),
            Self::Text(Cow::Owned(text)) => visitor.visit_string(text),
        }
    }
}
