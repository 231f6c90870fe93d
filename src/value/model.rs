//! `Value` and the types that hold values in turn. Their methods are in the files beside this one.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use super::extent::Extent;
use super::null::Null;
use super::number::Number;
use super::origin::Origin;
use super::text::{Spelling, Text};
use super::types::Type;
use crate::format::Format;

/// Anything that an expression can evaluate to.
///
/// `Display` and `Debug` both give Terraform's console form, with sensitive parts redacted.
/// `==` compares structure: it ignores marks, and takes two unknowns as equal.
///
/// ```
/// use hil_eval::Value;
///
/// let server = Value::object([("id", Value::unknown()), ("port", Value::from(443))]);
/// assert_eq!(server.get("port"), Some(&Value::from(443)));
/// assert!(!server.is_wholly_known());
/// assert_eq!(Value::from("hunter2").sensitive().to_string(), "(sensitive value)");
/// ```
#[derive(Clone)]
#[non_exhaustive]
pub enum Value {
    /// The absence of a value, which may still have a type.
    Null(Null),
    /// `true` or `false`.
    Bool(bool),
    /// An exact number.
    Number(Number),
    /// Text.
    String(Text),
    /// A tuple, list or set.
    Sequence(Sequence),
    /// An object or map.
    Mapping(Mapping),
    /// A value that is not known yet.
    Unknown(Unknown),
    /// A value that must stay out of messages.
    Sensitive(Sensitive),
    /// A host never meets this: [`Value::Bool`] has no room for a spelling.
    #[doc(hidden)]
    SpelledBool(SpelledBool),
    /// A value with a YAML tag. A host can only hand it on, or write it as YAML.
    #[doc(hidden)]
    Tagged(Tagged),
}

/// The elements of a tuple, list or set. It dereferences to a slice.
#[derive(Clone)]
pub struct Sequence(pub(super) Arc<Container<SequenceKind, Value>>);

/// The entries of an object or map. It dereferences to a slice, sorted by key.
#[derive(Clone)]
pub struct Mapping(pub(super) Arc<Container<MappingKind, (Text, Value)>>);

/// Which kind of sequence, with the type of the elements where they share one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SequenceKind {
    /// Elements of any types.
    Tuple,
    /// Elements of one type, in order.
    List(Arc<Type>),
    /// Distinct elements of one type, in Terraform's canonical order.
    Set(Arc<Type>),
}

/// Which kind of mapping, with the type of the values where they share one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MappingKind {
    /// Values of any types.
    Object,
    /// Values of one type.
    Map(Arc<Type>),
}

#[derive(Clone)]
pub(super) struct Container<Kind, Member> {
    pub kind: Kind,
    pub extent: Extent,
    pub members: Box<[Member]>,
    /// For a mapping that a file does not write sorted.
    pub order: Option<Arc<KeyOrder>>,
    pub derived: OnceLock<Box<Derived>>,
}

/// What has been worked out from a container's members, and is kept for the next time.
#[derive(Clone, Default)]
pub(super) struct Derived {
    /// The list or map that a tuple or an object converts to, if there is one.
    pub collection: OnceLock<Option<Value>>,
    /// The first position of each element.
    pub positions: OnceLock<HashMap<Value, usize>>,
}

pub(super) struct KeyOrder {
    pub format: Format,
    /// Among the sorted entries, in the order of the file.
    pub positions: Box<[u32]>,
}

/// A placeholder for a value that will be known later.
///
/// ```
/// use hil_eval::{Expression, Scope, Type, Unknown, Value};
///
/// let mut scope = Scope::new();
/// scope.insert("arn", Value::from(Unknown::string_with_prefix("arn:")))?;
/// scope.insert("port", Value::from(Unknown::new(Type::Number).not_null()))?;
/// let decided = Expression::parse(r#"arn != "" && port != null"#)?.evaluate(&scope)?;
/// assert_eq!(decided, Value::from(true));
/// # Ok::<(), hil_eval::Error>(())
/// ```
#[derive(Clone)]
pub struct Unknown(pub(super) Arc<Facts>);

#[derive(Clone)]
pub(super) struct Facts {
    pub ty: Type,
    pub type_extent: Extent,
    pub is_not_null: bool,
    pub refinement: Refinement,
    pub origin: Origin,
}

/// What is known beyond the type. It holds provided that the value is not null.
#[derive(Clone)]
pub(crate) enum Refinement {
    None,
    /// A string starts with this.
    Prefix(Text),
    /// A number lies between these, ends included.
    Range(Number, Number),
    /// A collection has between this many elements, ends included.
    Length(usize, usize),
    /// An object has these attributes, and maybe others.
    Attributes(Mapping),
}

/// A value that must stay out of messages.
#[derive(Clone)]
pub struct Sensitive(pub(super) Arc<Value>);

/// A bool that its file spells as `True` or `FALSE`. None leaves the library.
#[derive(Clone)]
pub struct SpelledBool(pub(super) Arc<(bool, Spelling)>);

/// A YAML tag, and the value that it is on.
#[derive(Clone)]
pub struct Tagged(pub(super) Arc<(Text, Value)>);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_three_words() {
        assert_eq!(size_of::<Value>(), 24);
    }
}
