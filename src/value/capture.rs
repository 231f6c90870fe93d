//! A serde `Serializer` that turns the host's data into one of our trees.

use std::marker::PhantomData;

use serde::ser::{self, Serialize};

use super::serialize::{VALUE_NEWTYPE, receive};
use super::{MappingKind, Number, SequenceKind, Text, Type, Value};
use crate::limits::{Limit, Limits};

// serde_json's exact numbers and toml's dates arrive as a struct with one reserved field.
const JSON_NUMBER_FIELD: &str = "$serde_json::private::Number";
const TOML_DATE_FIELD: &str = "$__toml_private_datetime";

/// A tree that [`Capture`] can build: a value, or a document that keeps the order of its keys.
pub(crate) trait Tree: Sized {
    fn from_value(value: Value) -> Self;
    fn from_items(items: Vec<Self>) -> Self;
    /// The keys are distinct.
    fn from_entries(entries: Vec<(Text, Self)>) -> Self;
}

impl Tree for Value {
    fn from_value(value: Value) -> Self {
        value
    }

    fn from_items(items: Vec<Self>) -> Self {
        Self::sequence(SequenceKind::Tuple, items)
    }

    fn from_entries(entries: Vec<(Text, Self)>) -> Self {
        Self::mapping(MappingKind::Object, entries)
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

pub(crate) struct Capture<'a, T> {
    limits: &'a Limits,
    depth: usize,
    tree: PhantomData<T>,
}

impl<'a, T: Tree> Capture<'a, T> {
    pub fn run(data: &(impl Serialize + ?Sized), limits: &'a Limits) -> Outcome<T> {
        Self::at(0, data, limits)
    }

    fn at(depth: usize, data: &(impl Serialize + ?Sized), limits: &'a Limits) -> Outcome<T> {
        data.serialize(Self { limits, depth, tree: PhantomData })
    }

    fn open(self, variant: Option<&'static str>) -> Outcome<Members<'a, T>> {
        let depth = self.depth + 1 + usize::from(variant.is_some());
        self.limits.check_nesting(depth)?;
        Ok(Members {
            limits: self.limits,
            depth,
            variant,
            keys: Vec::new(),
            values: Vec::new(),
            scalar: None,
        })
    }

    fn leaf(value: impl Into<Value>) -> Outcome<T> {
        Ok(T::from_value(value.into()))
    }

    fn float(shortest_form: String) -> Outcome<T> {
        Self::leaf(
            shortest_form
                .parse::<Number>()
                .map_err(|_| CaptureError::Refused("NaN is not a number".into()))?,
        )
    }
}

macro_rules! integers {
    ($($method:ident: $integer:ty as $wide:ty),*) => {$(
        fn $method(self, integer: $integer) -> Outcome<T> {
            Self::leaf(Number::from(<$wide>::from(integer)))
        }
    )*};
}

impl<'a, T: Tree> ser::Serializer for Capture<'a, T> {
    type Ok = T;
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

    fn serialize_bool(self, flag: bool) -> Outcome<T> {
        Self::leaf(flag)
    }

    fn serialize_f32(self, float: f32) -> Outcome<T> {
        Self::float(format!("{float:e}"))
    }

    fn serialize_f64(self, float: f64) -> Outcome<T> {
        Self::float(format!("{float:e}"))
    }

    fn serialize_char(self, character: char) -> Outcome<T> {
        Self::leaf(character.to_string())
    }

    fn serialize_str(self, text: &str) -> Outcome<T> {
        Self::leaf(text)
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Outcome<T> {
        self.collect_seq(bytes)
    }

    fn serialize_none(self) -> Outcome<T> {
        Self::leaf(Value::NULL)
    }

    fn serialize_some<D: Serialize + ?Sized>(self, data: &D) -> Outcome<T> {
        data.serialize(self)
    }

    fn serialize_unit(self) -> Outcome<T> {
        Self::leaf(Value::NULL)
    }

    fn serialize_unit_struct(self, _: &'static str) -> Outcome<T> {
        Self::leaf(Value::NULL)
    }

    fn serialize_unit_variant(self, _: &'static str, _: u32, variant: &'static str) -> Outcome<T> {
        Self::leaf(variant)
    }

    fn serialize_newtype_struct<D: Serialize + ?Sized>(
        self,
        name: &'static str,
        data: &D,
    ) -> Outcome<T> {
        let offer = || drop(Capture::<Value>::at(self.depth, data, self.limits));
        let Some(value) = (name == VALUE_NEWTYPE).then(|| receive(offer)).flatten() else {
            return data.serialize(self);
        };
        self.limits.check_nesting(self.depth + usize::from(value.extent().depth))?;
        Self::leaf(value)
    }

    fn serialize_newtype_variant<D: Serialize + ?Sized>(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        data: &D,
    ) -> Outcome<T> {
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
pub(crate) struct Members<'a, T> {
    limits: &'a Limits,
    depth: usize,
    variant: Option<&'static str>,
    keys: Vec<Text>,
    values: Vec<T>,
    /// What the struct stands for, if it had one of the reserved fields.
    scalar: Option<Value>,
}

impl<T: Tree> Members<'_, T> {
    fn push(&mut self, data: &(impl Serialize + ?Sized)) -> Outcome {
        self.values.push(Capture::at(self.depth, data, self.limits)?);
        Ok(())
    }

    fn push_field(&mut self, key: &str, data: &(impl Serialize + ?Sized)) -> Outcome {
        if key != JSON_NUMBER_FIELD && key != TOML_DATE_FIELD {
            self.keys.push(key.into());
            return self.push(data);
        }
        let ty = if key == JSON_NUMBER_FIELD { Type::Number } else { Type::String };
        let text = Capture::<Value>::at(self.depth, data, self.limits)?;
        let scalar = text
            .converted(&ty, self.limits.number_bits)
            .map_err(<CaptureError as ser::Error>::custom)?;
        self.scalar = Some(scalar.into_owned());
        Ok(())
    }

    fn in_variant(variant: Option<&str>, content: T) -> T {
        match variant {
            Some(name) => T::from_entries(vec![(name.into(), content)]),
            None => content,
        }
    }

    fn into_mapping(self) -> Outcome<T> {
        if let Some(scalar) = self.scalar {
            return Ok(T::from_value(scalar));
        }
        let mut sorted: Vec<&Text> = self.keys.iter().collect();
        sorted.sort_unstable();
        if !sorted.is_sorted_by(|a, b| a < b) {
            return Err(CaptureError::Refused("a map has the same key twice".into()));
        }
        let entries = self.keys.into_iter().zip(self.values).collect();
        Ok(Self::in_variant(self.variant, T::from_entries(entries)))
    }
}

macro_rules! sequences {
    ($($kind:ident::$method:ident),*) => {$(
        impl<T: Tree> ser::$kind for Members<'_, T> {
            type Ok = T;
            type Error = CaptureError;

            fn $method<D: Serialize + ?Sized>(&mut self, data: &D) -> Outcome {
                self.push(data)
            }

            fn end(self) -> Outcome<T> {
                Ok(Self::in_variant(self.variant, T::from_items(self.values)))
            }
        }
    )*};
}

sequences!(SerializeSeq::serialize_element, SerializeTuple::serialize_element);
sequences!(SerializeTupleStruct::serialize_field, SerializeTupleVariant::serialize_field);

macro_rules! structs {
    ($($kind:ident),*) => {$(
        impl<T: Tree> ser::$kind for Members<'_, T> {
            type Ok = T;
            type Error = CaptureError;

            fn serialize_field<D: Serialize + ?Sized>(&mut self, key: &'static str, data: &D) -> Outcome {
                self.push_field(key, data)
            }

            fn end(self) -> Outcome<T> {
                self.into_mapping()
            }
        }
    )*};
}

structs!(SerializeStruct, SerializeStructVariant);

impl<T: Tree> ser::SerializeMap for Members<'_, T> {
    type Ok = T;
    type Error = CaptureError;

    fn serialize_key<D: Serialize + ?Sized>(&mut self, key: &D) -> Outcome {
        match Capture::<Value>::at(self.depth, key, self.limits)?.convert(&Type::String) {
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

    fn end(self) -> Outcome<T> {
        self.into_mapping()
    }
}
