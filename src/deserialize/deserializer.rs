//! The `Deserializer`: one part, converted to whatever is asked of it.

use std::borrow::Cow;

use serde::de::value::MapDeserializer;
use serde::de::{Deserializer, Error as _, Expected, Unexpected, Visitor};

use super::access::{self, Variant};
use super::buffered::is_buffer;
use super::failure::Failure;
use super::part::Data;
use super::pass::Reading;
use super::scalar::Scalar;
use super::value::{VALUE_NEWTYPE, hand_over};
use crate::value::{Number, NumberError, Type, Value};

type Outcome<T> = Result<T, Failure>;

/// The toml crate's dates and times ask for a struct of this name, with their text as its field.
const TOML_DATETIME: &str = "$__toml_private_Datetime";

impl<'de> Reading<'_, 'de> {
    /// Reads a number, or a string that spells one, through `narrow`.
    fn number<N>(self, narrow: fn(&Number) -> Option<N>, expected: &dyn Expected) -> Outcome<N> {
        let number = match self.part.data {
            Data::Number(number) => Cow::Borrowed(number),
            Data::Text(text) => {
                let number: Number = text.parse().map_err(|error| match error {
                    NumberError::Malformed => self.mismatch(expected),
                    _ => Failure::unfit(&text, expected),
                })?;
                self.pass.note_conversion(self.part, number.clone());
                Cow::Owned(number)
            }
            _ => return Err(self.mismatch(expected)),
        };
        narrow(&number).ok_or_else(|| Failure::unfit(&number, expected))
    }

    /// The failure for data of the wrong shape. An unknown may yet have the right one.
    fn mismatch(self, expected: &dyn Expected) -> Failure {
        let found = match self.part.data {
            Data::Sequence(_) => Unexpected::Seq,
            Data::Mapping(_) => Unexpected::Map,
            Data::Text(text) => Unexpected::Str(text),
            Data::Bool(flag) => Unexpected::Bool(flag),
            Data::Number(number) => Unexpected::Float(number.to_f64()),
            Data::Null | Data::Unknown => Unexpected::Unit,
            Data::Tagged => return Failure::tagged(),
        };
        let unknown = self.pass.require_known(self.part).err();
        unknown.unwrap_or_else(|| Failure::invalid_type(found, expected))
    }

    fn leaf<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        if is_buffer::<V>() {
            return self.pass.buffer(self.part, visitor);
        }
        self.pass.require_known(self.part)?;
        match (Scalar::of(self.part.data), self.part.data) {
            (Ok(Scalar::Float(_)) | Err(_), Data::Number(number))
                if let Some(wide) = number.to_i128() =>
            {
                visitor.visit_i128(wide)
            }
            (Ok(Scalar::Float(_)) | Err(_), Data::Number(number))
                if let Some(wide) = number.to_u128() =>
            {
                visitor.visit_u128(wide)
            }
            (scalar, _) => scalar?.visit(visitor),
        }
    }
}

/// The nearest `f32`, on the terms of [`Number::to_faithful_f64`].
fn to_faithful_f32(number: &Number) -> Option<f32> {
    let float: f32 = format!("{:e}", number.to_faithful_f64()?).parse().ok()?;
    let is_faithful = match number.has_finite_decimal() || !number.is_finite() {
        true => format!("{float:e}").parse().as_ref() == Ok(number),
        false => float.is_normal(),
    };
    is_faithful.then_some(float)
}

macro_rules! integers {
    ($($method:ident => $visit:ident via $widest:ident),*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
            let narrow = |number: &Number| match number.to_i64() {
                Some(small) => small.try_into().ok(),
                None => number.$widest()?.try_into().ok(),
            };
            let integer = self.number(narrow, &visitor)?;
            visitor.$visit(integer)
        }
    )*};
}

macro_rules! same_as {
    ($target:ident: $($method:ident($($ignored:ty),*)),*) => {$(
        fn $method<V: Visitor<'de>>(self, $(_: $ignored,)* visitor: V) -> Outcome<V::Value> {
            self.$target(visitor)
        }
    )*};
}

impl<'de> Deserializer<'de> for Reading<'_, 'de> {
    type Error = Failure;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        match self.part.data {
            Data::Sequence(length) => access::visit_items(self, length, visitor),
            Data::Mapping(length) if self.part.unknown().is_none() => {
                access::visit_entries(self, length, visitor)
            }
            _ => self.leaf(visitor),
        }
    }

    integers!(deserialize_i8 => visit_i8 via to_i128, deserialize_u8 => visit_u8 via to_u128);
    integers!(deserialize_i16 => visit_i16 via to_i128, deserialize_u16 => visit_u16 via to_u128);
    integers!(deserialize_i32 => visit_i32 via to_i128, deserialize_u32 => visit_u32 via to_u128);
    integers!(deserialize_i64 => visit_i64 via to_i128, deserialize_u64 => visit_u64 via to_u128);
    integers!(deserialize_i128 => visit_i128 via to_i128);
    integers!(deserialize_u128 => visit_u128 via to_u128);

    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        let float = self.number(to_faithful_f32, &visitor)?;
        visitor.visit_f32(float)
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        let float = self.number(Number::to_faithful_f64, &visitor)?;
        visitor.visit_f64(float)
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        match self.part.data {
            Data::Text(text)
                if let Ok(Value::Bool(flag)) = Value::from(text).convert(&Type::Bool) =>
            {
                self.pass.note_conversion(self.part, flag);
                visitor.visit_bool(flag)
            }
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        match self.part.spelling() {
            Some(text) => visitor.visit_string(text),
            None => self.deserialize_any(visitor),
        }
    }

    same_as!(deserialize_str: deserialize_string(), deserialize_char());

    /// The names of fields go into the buffer of a `flatten` this way.
    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        if let (Data::Text(name), true) = (self.part.data, self.part.view.is_sensitive) {
            self.pass.note(self.part, Unexpected::Str(name));
        }
        self.deserialize_str(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        match self.part.data {
            Data::Null => visitor.visit_none(),
            // It may turn out to be null, so not even `Some` is known.
            Data::Unknown => Err(self.mismatch(&visitor)),
            _ => visitor.visit_some(self),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Outcome<V::Value> {
        if name == VALUE_NEWTYPE {
            return hand_over(self.part, visitor);
        }
        visitor.visit_newtype_struct(self)
    }

    /// Unlike `deserialize_any`, this keeps a struct from taking its fields from a list.
    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        match self.part.data {
            Data::Sequence(_) => Err(self.mismatch(&visitor)),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Outcome<V::Value> {
        match (name, fields, self.part.data) {
            (TOML_DATETIME, [field], Data::Text(text)) => {
                visitor.visit_map(MapDeserializer::new([(*field, text)].into_iter()))
            }
            _ => self.deserialize_map(visitor),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Outcome<V::Value> {
        let pass = self.pass;
        match (self.part.data, self.part.entries().next()) {
            (Data::Mapping(1), Some((name, content))) => {
                visitor.visit_enum(Variant { name: &name, content: Some(&content), pass })
            }
            (Data::Text(_) | Data::Number(_) | Data::Bool(_), _) => {
                visitor.visit_enum(Variant { name: self.part, content: None, pass })
            }
            _ => Err(self.mismatch(&"the name of a variant, or a map with that as its only key")),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        visitor.visit_unit()
    }

    serde::forward_to_deserialize_any! { bytes byte_buf unit unit_struct seq tuple tuple_struct }
}
