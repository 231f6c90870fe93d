//! A serde `Serializer` that turns the host's data into one of our trees.

use serde::ser::{self, Serialize};

use super::model::{MappingKind, SequenceKind, Value};
use super::number::Number;
use super::serialize::{VALUE_NEWTYPE, receive};
use super::text::Text;
use super::types::Type;
use crate::limits::{Limit, Limits};

// serde_json's exact numbers and toml's dates arrive as a struct with one reserved field.
const JSON_NUMBER_FIELD: &str = "$serde_json::private::Number";
const TOML_DATE_FIELD: &str = "$__toml_private_datetime";

/// What [`capture`] builds with: values, or a document that keeps the order of its keys.
pub(crate) trait Builder {
    type Node;

    fn value(&mut self, value: Value) -> Self::Node;
    fn items(&mut self, items: Vec<Self::Node>) -> Self::Node;
    /// The keys are distinct.
    fn entries(&mut self, entries: Vec<(Text, Self::Node)>) -> Self::Node;
}

pub(crate) struct Values;

impl Builder for Values {
    type Node = Value;

    fn value(&mut self, value: Value) -> Value {
        value
    }

    fn items(&mut self, items: Vec<Value>) -> Value {
        Value::sequence(SequenceKind::Tuple, items)
    }

    fn entries(&mut self, entries: Vec<(Text, Value)>) -> Value {
        Value::mapping(MappingKind::Object, entries)
    }
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum CaptureError {
    #[error("{0}")]
    Refused(String),
    #[error(transparent)]
    Limit(#[from] Limit),
}

impl ser::Error for CaptureError {
    fn custom<T: std::fmt::Display>(message: T) -> Self {
        Self::Refused(message.to_string())
    }
}

type Outcome<T = ()> = Result<T, CaptureError>;

pub(crate) fn capture<T: Builder>(
    builder: &mut T,
    data: &(impl Serialize + ?Sized),
    limits: &Limits,
) -> Outcome<T::Node> {
    data.serialize(Capture { builder, limits, depth: 0 })
}

fn value_at(depth: usize, data: &(impl Serialize + ?Sized), limits: &Limits) -> Outcome<Value> {
    data.serialize(Capture { builder: &mut Values, limits, depth })
}

struct Capture<'a, T> {
    builder: &'a mut T,
    limits: &'a Limits,
    depth: usize,
}

impl<'a, T: Builder> Capture<'a, T> {
    fn open(self, variant: Option<&'static str>) -> Outcome<Members<'a, T>> {
        let depth = self.depth + 1 + usize::from(variant.is_some());
        self.limits.check_nesting(depth)?;
        Ok(Members {
            builder: self.builder,
            limits: self.limits,
            depth,
            variant,
            keys: Vec::new(),
            values: Vec::new(),
            scalar: None,
        })
    }

    fn leaf(self, value: impl Into<Value>) -> Outcome<T::Node> {
        Ok(self.builder.value(value.into()))
    }

    fn float(self, shortest_form: String) -> Outcome<T::Node> {
        self.leaf(
            shortest_form
                .parse::<Number>()
                .map_err(|_| CaptureError::Refused("NaN is not a number".into()))?,
        )
    }
}

macro_rules! integers {
    ($($method:ident: $integer:ty as $wide:ty),*) => {$(
        fn $method(self, integer: $integer) -> Outcome<T::Node> {
            self.leaf(Number::from(<$wide>::from(integer)))
        }
    )*};
}

impl<'a, T: Builder> ser::Serializer for Capture<'a, T> {
    type Ok = T::Node;
    type Error = CaptureError;
    type SerializeSeq = Members<'a, T>;
    type SerializeTuple = Members<'a, T>;
    type SerializeTupleStruct = Members<'a, T>;
    type SerializeTupleVariant = Members<'a, T>;
    type SerializeMap = Members<'a, T>;
    type SerializeStruct = Members<'a, T>;
    type SerializeStructVariant = Members<'a, T>;

    integers!(serialize_i8: i8 as i64, serialize_i16: i16 as i64, serialize_i32: i32 as i64);
    integers!(serialize_u8: u8 as i64, serialize_u16: u16 as i64, serialize_u32: u32 as i64);
    integers!(serialize_i64: i64 as i64, serialize_u64: u64 as u64);
    integers!(serialize_i128: i128 as i128, serialize_u128: u128 as u128);

    fn serialize_bool(self, flag: bool) -> Outcome<T::Node> {
        self.leaf(flag)
    }

    fn serialize_f32(self, float: f32) -> Outcome<T::Node> {
        self.float(format!("{float:e}"))
    }

    fn serialize_f64(self, float: f64) -> Outcome<T::Node> {
        self.float(format!("{float:e}"))
    }

    fn serialize_char(self, character: char) -> Outcome<T::Node> {
        self.leaf(character.to_string())
    }

    fn serialize_str(self, text: &str) -> Outcome<T::Node> {
        self.leaf(text)
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Outcome<T::Node> {
        self.collect_seq(bytes)
    }

    fn serialize_none(self) -> Outcome<T::Node> {
        self.leaf(Value::NULL)
    }

    fn serialize_some<D: Serialize + ?Sized>(self, data: &D) -> Outcome<T::Node> {
        data.serialize(self)
    }

    fn serialize_unit(self) -> Outcome<T::Node> {
        self.leaf(Value::NULL)
    }

    fn serialize_unit_struct(self, _: &'static str) -> Outcome<T::Node> {
        self.leaf(Value::NULL)
    }

    fn serialize_unit_variant(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
    ) -> Outcome<T::Node> {
        self.leaf(variant)
    }

    fn serialize_newtype_struct<D: Serialize + ?Sized>(
        self,
        name: &'static str,
        data: &D,
    ) -> Outcome<T::Node> {
        let offer = || drop(value_at(self.depth, data, self.limits));
        let Some(value) = (name == VALUE_NEWTYPE).then(|| receive(offer)).flatten() else {
            return data.serialize(self);
        };
        self.limits.check_nesting(self.depth + usize::from(value.extent().depth))?;
        self.leaf(value)
    }

    fn serialize_newtype_variant<D: Serialize + ?Sized>(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        data: &D,
    ) -> Outcome<T::Node> {
        self.collect_map([(variant, data)])
    }

    fn serialize_seq(self, _: Option<usize>) -> Outcome<Members<'a, T>> {
        self.open(None)
    }

    fn serialize_tuple(self, _: usize) -> Outcome<Members<'a, T>> {
        self.open(None)
    }

    fn serialize_tuple_struct(self, _: &'static str, _: usize) -> Outcome<Members<'a, T>> {
        self.open(None)
    }

    fn serialize_tuple_variant(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Outcome<Members<'a, T>> {
        self.open(Some(variant))
    }

    fn serialize_map(self, _: Option<usize>) -> Outcome<Members<'a, T>> {
        self.open(None)
    }

    fn serialize_struct(self, _: &'static str, _: usize) -> Outcome<Members<'a, T>> {
        self.open(None)
    }

    fn serialize_struct_variant(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Outcome<Members<'a, T>> {
        self.open(Some(variant))
    }
}

/// A sequence or mapping being filled, perhaps as the content of an enum variant.
struct Members<'a, T: Builder> {
    builder: &'a mut T,
    limits: &'a Limits,
    depth: usize,
    variant: Option<&'static str>,
    keys: Vec<Text>,
    values: Vec<T::Node>,
    /// What the struct stands for, if it had one of the reserved fields.
    scalar: Option<Value>,
}

impl<T: Builder> Members<'_, T> {
    fn push(&mut self, data: &(impl Serialize + ?Sized)) -> Outcome {
        self.values.push(data.serialize(Capture {
            builder: &mut *self.builder,
            limits: self.limits,
            depth: self.depth,
        })?);
        Ok(())
    }

    fn push_field(&mut self, key: &str, data: &(impl Serialize + ?Sized)) -> Outcome {
        if key != JSON_NUMBER_FIELD && key != TOML_DATE_FIELD {
            self.keys.push(key.into());
            return self.push(data);
        }
        let ty = if key == JSON_NUMBER_FIELD { Type::Number } else { Type::String };
        let text = value_at(self.depth, data, self.limits)?;
        let scalar = text
            .converted(&ty, self.limits.number_bits)
            .map_err(<CaptureError as ser::Error>::custom)?;
        self.scalar = Some(scalar.into_owned());
        Ok(())
    }

    fn in_variant(builder: &mut T, variant: Option<&str>, content: T::Node) -> T::Node {
        match variant {
            Some(name) => builder.entries(vec![(name.into(), content)]),
            None => content,
        }
    }

    fn into_mapping(self) -> Outcome<T::Node> {
        if let Some(scalar) = self.scalar {
            return Ok(self.builder.value(scalar));
        }
        let mut sorted: Vec<&Text> = self.keys.iter().collect();
        sorted.sort_unstable();
        if !sorted.is_sorted_by(|a, b| a < b) {
            return Err(CaptureError::Refused("a map has the same key twice".into()));
        }
        let entries = self.keys.into_iter().zip(self.values).collect();
        let content = self.builder.entries(entries);
        Ok(Self::in_variant(self.builder, self.variant, content))
    }
}

macro_rules! sequences {
    ($($kind:ident::$method:ident),*) => {$(
        impl<T: Builder> ser::$kind for Members<'_, T> {
            type Ok = T::Node;
            type Error = CaptureError;

            fn $method<D: Serialize + ?Sized>(&mut self, data: &D) -> Outcome {
                self.push(data)
            }

            fn end(self) -> Outcome<T::Node> {
                let content = self.builder.items(self.values);
                Ok(Self::in_variant(self.builder, self.variant, content))
            }
        }
    )*};
}

sequences!(SerializeSeq::serialize_element, SerializeTuple::serialize_element);
sequences!(SerializeTupleStruct::serialize_field, SerializeTupleVariant::serialize_field);

macro_rules! structs {
    ($($kind:ident),*) => {$(
        impl<T: Builder> ser::$kind for Members<'_, T> {
            type Ok = T::Node;
            type Error = CaptureError;

            fn serialize_field<D: Serialize + ?Sized>(&mut self, key: &'static str, data: &D) -> Outcome {
                self.push_field(key, data)
            }

            fn end(self) -> Outcome<T::Node> {
                self.into_mapping()
            }
        }
    )*};
}

structs!(SerializeStruct, SerializeStructVariant);

impl<T: Builder> ser::SerializeMap for Members<'_, T> {
    type Ok = T::Node;
    type Error = CaptureError;

    fn serialize_key<D: Serialize + ?Sized>(&mut self, key: &D) -> Outcome {
        match value_at(self.depth, key, self.limits)?.convert(&Type::String) {
            Ok(Value::String(key)) => self.keys.push(key),
            _ => {
                return Err(CaptureError::Refused(
                    "a map key must be a plain string, number or bool".into(),
                ));
            }
        }
        Ok(())
    }

    fn serialize_value<D: Serialize + ?Sized>(&mut self, data: &D) -> Outcome {
        self.push(data)
    }

    fn end(self) -> Outcome<T::Node> {
        self.into_mapping()
    }
}
