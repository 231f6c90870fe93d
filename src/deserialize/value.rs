//! `Deserialize` for [`Value`].
//!
//! As in `Serialize`, a value announces itself as a newtype with a reserved name. Our own
//! deserializer then hands it over whole, with its sets, marks, unknowns and exact numbers.

use std::cell::Cell;
use std::fmt;

use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Unexpected, Visitor};

use super::buffered::{Clue, is_secret, note_secret_given, note_stand_in_taken};
use super::failure::Failure;
use super::part::{Data, Part};
use crate::value::{Number, Type, Value};

pub(super) const VALUE_NEWTYPE: &str = "$hil_eval::WholeValue";

thread_local! {
    static HANDED_OVER: Cell<Option<Value>> = const { Cell::new(None) };
}

pub(super) fn hand_over<'de, V: Visitor<'de>>(
    part: &Part<'de>,
    visitor: V,
) -> Result<V::Value, Failure> {
    let value = match part.data {
        // It may be a key, which its view does not hold.
        Data::Text(text) => Value::from(text).sensitive_if(part.view.is_sensitive),
        _ => part.view.to_value(),
    };
    if value.contains_sensitive() {
        note_secret_given();
    }
    HANDED_OVER.set(Some(value));
    let outcome = visitor.visit_unit();
    HANDED_OVER.take();
    outcome
}

/// Reads any self-describing format. From a [`Document`](crate::Document) or another value, it
/// keeps sensitive marks and unknowns.
impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_newtype_struct(VALUE_NEWTYPE, Builder)
    }
}

struct Builder;

/// A mark does not survive one of serde's buffers, so it is put back here.
fn marked<E>(value: impl Into<Value>, found: Unexpected<'_>) -> Result<Value, E> {
    Ok(value.into().sensitive_if(is_secret(found)))
}

impl<'de> Visitor<'de> for Builder {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        HANDED_OVER.take().map_or_else(|| marked(Value::NULL, Unexpected::Unit), Ok)
    }

    fn visit_none<E>(self) -> Result<Value, E> {
        Ok(Value::NULL)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Value, E> {
        marked(flag, Unexpected::Bool(flag))
    }

    fn visit_i64<E>(self, integer: i64) -> Result<Value, E> {
        marked(integer, Unexpected::Signed(integer))
    }

    fn visit_u64<E>(self, integer: u64) -> Result<Value, E> {
        marked(integer, Unexpected::Unsigned(integer))
    }

    fn visit_i128<E>(self, integer: i128) -> Result<Value, E> {
        Ok(Number::from(integer).into())
    }

    fn visit_u128<E>(self, integer: u128) -> Result<Value, E> {
        Ok(Number::from(integer).into())
    }

    fn visit_f64<E: de::Error>(self, float: f64) -> Result<Value, E> {
        let found = Unexpected::Float(float);
        marked(Number::from_f64(float).ok_or_else(|| E::invalid_value(found, &"a number"))?, found)
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        marked(text, Unexpected::Str(text))
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Value, E> {
        Ok(match Clue::of(Unexpected::Bytes(bytes)) {
            Some(label @ Clue::Label(_)) => {
                note_stand_in_taken(label);
                Value::unknown()
            }
            _ => Value::tuple(bytes.iter().copied().map(u32::from)),
        })
    }

    fn visit_some<D: Deserializer<'de>>(self, inner: D) -> Result<Value, D::Error> {
        inner.deserialize_any(self)
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, inner: D) -> Result<Value, D::Error> {
        inner.deserialize_any(self)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let mut items: Vec<Value> = Vec::new();
        while let Some(item) = access.next_element()? {
            items.push(item);
        }
        Ok(Value::tuple(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let mut entries = Vec::new();
        while let Some((key, value)) = access.next_entry::<Value, Value>()? {
            let key = key.convert(&Type::String).ok().filter(|key| !key.is_null());
            let not_text = || de::Error::custom("a key must be a string, number or bool");
            entries.push((key.ok_or_else(not_text)?, value));
        }
        Ok(Value::from_computed_entries(entries, None))
    }
}
