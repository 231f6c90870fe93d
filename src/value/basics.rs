//! Making a value, and asking what it is and what it holds.

use std::sync::Arc;

use super::convert::ConversionError;
use super::model::{Mapping, MappingKind, Sequence, SequenceKind, Unknown, Value};
use super::null::Null;
use super::number::Number;
use super::path::PathStep;
use super::text::Text;
use super::types::Type;

impl Value {
    /// A null without a type.
    pub const NULL: Self = Self::Null(Null::UNTYPED);

    /// A null of the given type.
    pub fn null_of(ty: Type) -> Self {
        Self::Null(Null::of(ty))
    }

    /// A value of which nothing is known yet, not even its type.
    pub fn unknown() -> Self {
        Unknown::new(Type::Dynamic).into()
    }

    /// A sequence whose elements may differ in type, as `[a, b]` gives.
    pub fn tuple(items: impl IntoIterator<Item = impl Into<Value>>) -> Self {
        Self::sequence(SequenceKind::Tuple, items.into_iter().map(Into::into).collect())
    }

    /// A list of the items, converted to the one type that fits them all.
    pub fn list(
        items: impl IntoIterator<Item = impl Into<Value>>,
    ) -> Result<Self, ConversionError> {
        Self::tuple(items).convert(&Type::list(Type::Dynamic))
    }

    /// A set of the items, converted to the one type that fits them all.
    pub fn set(items: impl IntoIterator<Item = impl Into<Value>>) -> Result<Self, ConversionError> {
        Self::tuple(items).convert(&Type::set(Type::Dynamic))
    }

    /// A mapping whose values may differ in type, as `{a = b}` gives. The last of equal keys wins.
    pub fn object(entries: impl IntoIterator<Item = (impl Into<Text>, impl Into<Value>)>) -> Self {
        let entries = entries.into_iter().map(|(key, value)| (key.into(), value.into()));
        Self::mapping(MappingKind::Object, entries.collect())
    }

    /// The type, built on demand for a tuple or an object.
    pub fn ty(&self) -> Type {
        match self {
            Self::Null(null) => null.ty().clone(),
            Self::Bool(_) | Self::SpelledBool(_) => Type::Bool,
            Self::Number(_) => Type::Number,
            Self::String(_) => Type::String,
            Self::Sequence(sequence) => match sequence.kind() {
                SequenceKind::Tuple => Type::Tuple(sequence.iter().map(Self::ty).collect()),
                SequenceKind::List(element) => Type::List(element.clone()),
                SequenceKind::Set(element) => Type::Set(element.clone()),
            },
            Self::Mapping(mapping) => match mapping.kind() {
                MappingKind::Object => {
                    Type::Object(mapping.iter().map(|(k, v)| (k.clone(), v.ty())).collect())
                }
                MappingKind::Map(element) => Type::Map(element.clone()),
            },
            Self::Unknown(unknown) => unknown.ty().clone(),
            Self::Sensitive(sensitive) => sensitive.exposed().ty().with_secret_names(),
            Self::Tagged(_) => Type::Dynamic,
        }
    }

    /// The type, but with no members if it is that of a known tuple or object, which take a walk.
    pub(crate) fn outer_type(&self) -> Type {
        match self.exposed() {
            Self::Sequence(items) if items.is_tuple() => Type::Tuple([].into()),
            Self::Mapping(entries) if entries.is_object() => Type::Object([].into()),
            other => other.ty(),
        }
    }

    /// The type of the members, if this is an unmarked list, set or map.
    #[inline]
    pub(crate) fn element_type(&self) -> Option<&Arc<Type>> {
        match self {
            Self::Sequence(items) => items.element_type(),
            Self::Mapping(entries) => entries.element_type(),
            _ => None,
        }
    }

    /// How many members an unmarked container has.
    #[inline]
    pub(crate) fn member_count(&self) -> Option<usize> {
        match self {
            Self::Sequence(items) => Some(items.len()),
            Self::Mapping(entries) => Some(entries.len()),
            _ => None,
        }
    }

    /// A container of the same kind without members.
    pub(crate) fn emptied(&self) -> Value {
        match self {
            Self::Sequence(items) => Self::sequence(items.kind().clone(), Vec::new()),
            Self::Mapping(entries) => Self::mapping(entries.kind().clone(), Vec::new()),
            other => other.clone(),
        }
    }

    /// Tells containers apart for as long as they live.
    #[cfg(feature = "terraform")]
    pub(crate) fn identity(&self) -> Option<usize> {
        match self {
            Self::Sequence(items) => Some(Arc::as_ptr(&items.0).addr()),
            Self::Mapping(entries) => Some(Arc::as_ptr(&entries.0).addr()),
            _ => None,
        }
    }

    /// Whether `self.ty() == *ty`, without building the type.
    pub(crate) fn has_type(&self, ty: &Type) -> bool {
        match (self.exposed(), ty) {
            (Self::Sequence(items), Type::Tuple(types)) if items.is_tuple() => {
                items.len() == types.len() && items.iter().zip(&**types).all(|(v, t)| v.has_type(t))
            }
            (Self::Mapping(entries), Type::Object(types)) if entries.is_object() => {
                let matches = |((k, v), (name, t)): (&(Text, Value), &(Text, Type))| {
                    k == name && v.has_type(t)
                };
                entries.len() == types.len() && entries.iter().zip(&**types).all(matches)
            }
            (Self::Sequence(items), _) if items.is_tuple() => false,
            (Self::Mapping(entries), _) if entries.is_object() => false,
            (value, _) => value.ty() == *ty,
        }
    }

    /// What kind of value this is, for a message: "a string", "null".
    pub(crate) fn noun(&self) -> &'static str {
        match self.exposed() {
            Self::Null(_) => "null",
            Self::Tagged(_) => "a value with a YAML tag",
            other => other.outer_type().noun(),
        }
    }

    /// Whether this is null, marked or not.
    pub fn is_null(&self) -> bool {
        matches!(self.exposed(), Self::Null(_))
    }

    /// Whether the value itself is unknown, marked or not. A list that holds an unknown is not.
    pub fn is_unknown(&self) -> bool {
        matches!(self.exposed(), Self::Unknown(_))
    }

    /// Whether there is no unknown at any depth.
    pub fn is_wholly_known(&self) -> bool {
        !self.extent().has_unknown()
    }

    /// The bool, if this is an unmarked one.
    pub fn as_bool(&self) -> Option<bool> {
        match self {
            Self::Bool(flag) => Some(*flag),
            Self::SpelledBool(flag) => flag.plain().as_bool(),
            _ => None,
        }
    }

    /// The number, if this is an unmarked one.
    pub fn as_number(&self) -> Option<&Number> {
        if let Self::Number(number) = self { Some(number) } else { None }
    }

    /// The text, if this is an unmarked string.
    pub fn as_str(&self) -> Option<&str> {
        if let Self::String(text) = self { Some(text) } else { None }
    }

    /// The elements, if this is an unmarked tuple, list or set.
    pub fn as_sequence(&self) -> Option<&Sequence> {
        if let Self::Sequence(sequence) = self { Some(sequence) } else { None }
    }

    /// The entries, if this is an unmarked object or map.
    pub fn as_mapping(&self) -> Option<&Mapping> {
        if let Self::Mapping(mapping) = self { Some(mapping) } else { None }
    }

    /// What is known so far, if this is an unmarked unknown.
    pub fn as_unknown(&self) -> Option<&Unknown> {
        if let Self::Unknown(unknown) = self { Some(unknown) } else { None }
    }

    /// The value at `key`, if this is an unmarked object or map that has it.
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.as_mapping()?.get(key)
    }

    /// The elements of a sequence or the values of a mapping; nothing for any other value.
    pub(crate) fn members(&self) -> impl Iterator<Item = &Value> + Clone {
        let items = self.as_sequence().map_or(&[][..], |items| items);
        let entries = self.as_mapping().map_or(&[][..], |entries| entries);
        items.iter().chain(entries.iter().map(|(_, value)| value))
    }

    /// The same container with each member replaced by one of the same type.
    pub(crate) fn map_members(&self, mut change: impl FnMut(PathStep, &Value) -> Value) -> Value {
        match self {
            Self::Sequence(items) => {
                let changed = items.iter().enumerate().map(|(i, v)| change(PathStep::Index(i), v));
                Self::sequence(items.kind().clone(), changed.collect())
            }
            Self::Mapping(entries) => {
                let changed = entries.iter().map(|(k, v)| (k.clone(), change(k.clone().into(), v)));
                Self::Mapping(entries.with_same_keys(entries.kind().clone(), changed.collect()))
            }
            other => other.clone(),
        }
    }

    /// Like [`Value::map_members`], but also through a mark, and for an unknown's known attributes.
    pub(crate) fn map_parts(&self, mut change: impl FnMut(&Value) -> Value) -> Value {
        match self {
            Self::Sensitive(marked) => change(marked.exposed()).sensitive(),
            Self::Unknown(open) if let Some(known) = open.known_attributes() => {
                let changed = known.iter().map(|(name, value)| (name.clone(), change(value)));
                open.clone()
                    .with_attributes(Mapping::new(MappingKind::Object, changed.collect()))
                    .into()
            }
            other => other.map_members(|_, member| change(member)),
        }
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self::Bool(flag)
    }
}

macro_rules! from_via {
    ($variant:ident: $($source:ty),*) => {$(
        impl From<$source> for Value {
            fn from(source: $source) -> Self {
                Self::$variant(source.into())
            }
        }
    )*};
}

from_via!(Number: Number, i8, i16, i32, i64, i128, u8, u16, u32, u64, u128, usize);
from_via!(String: Text, &str, String);
from_via!(Unknown: Unknown);
