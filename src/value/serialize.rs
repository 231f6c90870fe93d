//! `Serialize` for values.
//!
//! Serde's data model has no sets, unknowns, marks or big numbers. So that `Scope::insert` can take
//! any `Serialize` and still receive a `Value` whole, wherever it sits in the host's struct, a value
//! announces itself as a newtype with a reserved name, and our own serializer asks it to hand itself
//! over through a thread-local slot. Any other serializer sees plain data.

use std::cell::Cell;

use serde::ser::{Error, Serialize, Serializer};

use super::model::Value;
use super::number::Number;

pub(super) const VALUE_NEWTYPE: &str = "$hil_eval::Value";

#[derive(Default)]
enum Handover {
    #[default]
    Idle,
    Wanted,
    Given(Value),
}

thread_local! {
    static HANDOVER: Cell<Handover> = const { Cell::new(Handover::Idle) };
}

/// Runs `serialize_inner` on the content of a [`VALUE_NEWTYPE`], and takes the value it hands over.
pub(super) fn receive(serialize_inner: impl FnOnce()) -> Option<Value> {
    HANDOVER.set(Handover::Wanted);
    serialize_inner();
    if let Handover::Given(value) = HANDOVER.take() { Some(value) } else { None }
}

/// Writes the data, sensitive parts included. An unknown is an error, and so is a number that no
/// 128-bit integer or `f64` holds.
impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_newtype_struct(VALUE_NEWTYPE, &Offered(self))
    }
}

struct Offered<'a>(&'a Value);

impl Serialize for Offered<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if let Handover::Wanted = HANDOVER.take() {
            HANDOVER.set(Handover::Given(self.0.clone()));
            return serializer.serialize_unit();
        }
        Plain(self.0).serialize(serializer)
    }
}

struct Plain<'a>(&'a Value);

impl Serialize for Plain<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Null(_) => serializer.serialize_none(),
            Value::Bool(flag) => serializer.serialize_bool(*flag),
            Value::SpelledBool(flag) => Plain(flag.plain()).serialize(serializer),
            Value::Number(number) => serialize_number(number, serializer),
            Value::String(text) => serializer.serialize_str(text),
            Value::Sequence(items) => serializer.collect_seq(items.iter().map(Plain)),
            Value::Mapping(entries) => {
                serializer.collect_map(entries.iter().map(|(k, v)| (k.as_str(), Plain(v))))
            }
            Value::Unknown(_) => Err(S::Error::custom("an unknown value cannot be serialised")),
            Value::Tagged(_) => {
                Err(S::Error::custom("a value with a YAML tag cannot be serialised"))
            }
            Value::Sensitive(marked) => Plain(marked.exposed()).serialize(serializer),
        }
    }
}

fn serialize_number<S: Serializer>(number: &Number, serializer: S) -> Result<S::Ok, S::Error> {
    if let Some(small) = number.to_i64() {
        serializer.serialize_i64(small)
    } else if let Some(positive) = number.to_u128() {
        match u64::try_from(positive) {
            Ok(narrow) => serializer.serialize_u64(narrow),
            Err(_) => serializer.serialize_u128(positive),
        }
    } else if let Some(negative) = number.to_i128() {
        serializer.serialize_i128(negative)
    } else if let Some(float) = number.to_faithful_f64() {
        serializer.serialize_f64(float)
    } else {
        Err(S::Error::custom("a number has more digits than serde can carry"))
    }
}

impl Number {
    /// The nearest `f64`, unless that loses digits of a number that can be written out in full.
    pub(crate) fn to_faithful_f64(&self) -> Option<f64> {
        let float = self.value().ok()?.to_f64();
        let is_faithful = match self.has_finite_decimal() || !self.is_finite() {
            true => Self::from_f64(float).as_ref() == Some(self),
            false => float.is_normal(),
        };
        is_faithful.then_some(float)
    }
}
