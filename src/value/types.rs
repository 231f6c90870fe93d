//! Terraform's types.

use std::fmt;
use std::sync::Arc;

use super::display::new_line;
use super::sorted::{find, sort_by_key_keeping_last};
use super::text::Text;

/// The type of a value. `Display` gives the form of Terraform's `type(…)`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Type {
    /// No type yet. As the target of a conversion it means "any".
    Dynamic,
    /// `true` or `false`.
    Bool,
    /// An exact number.
    Number,
    /// Text.
    String,
    /// An ordered sequence of one type.
    List(Arc<Type>),
    /// Distinct elements of one type, without positions.
    Set(Arc<Type>),
    /// Any keys, with values of one type.
    Map(Arc<Type>),
    /// A fixed number of elements, each with its own type.
    Tuple(Arc<[Type]>),
    /// Fixed attributes, each with its own type, sorted by name. Build it with [`Type::object`].
    #[non_exhaustive]
    Object(Arc<[(Text, Type)]>),
}

impl Type {
    /// `list(element)`.
    pub fn list(element: Type) -> Self {
        Self::List(Arc::new(element))
    }

    /// `set(element)`.
    pub fn set(element: Type) -> Self {
        Self::Set(Arc::new(element))
    }

    /// `map(element)`.
    pub fn map(element: Type) -> Self {
        Self::Map(Arc::new(element))
    }

    /// `tuple([elements…])`.
    pub fn tuple(elements: impl IntoIterator<Item = Type>) -> Self {
        Self::Tuple(elements.into_iter().collect())
    }

    /// `object({attributes…})`. The last of equal names wins.
    pub fn object(attributes: impl IntoIterator<Item = (impl Into<Text>, Type)>) -> Self {
        let mut attributes = attributes.into_iter().map(|(name, ty)| (name.into(), ty)).collect();
        sort_by_key_keeping_last(&mut attributes);
        Self::Object(attributes.into())
    }

    /// The type of the elements of a list, set or map.
    pub fn element(&self) -> Option<&Type> {
        match self {
            Self::List(element) | Self::Set(element) | Self::Map(element) => Some(element),
            _ => None,
        }
    }

    /// The attributes of an object type, sorted by name.
    pub fn attributes(&self) -> Option<&[(Text, Type)]> {
        if let Self::Object(attributes) = self { Some(attributes) } else { None }
    }

    pub(crate) fn attribute(&self, name: &str) -> Option<&Type> {
        find(self.attributes()?, name)
    }

    pub(crate) fn is_primitive(&self) -> bool {
        matches!(self, Self::Bool | Self::Number | Self::String)
    }

    pub(crate) fn is_sequence(&self) -> bool {
        matches!(self, Self::List(_) | Self::Set(_) | Self::Tuple(_))
    }

    pub(crate) fn is_mapping(&self) -> bool {
        matches!(self, Self::Map(_) | Self::Object(_))
    }

    /// Whether both are sequences or both are mappings, so that only their members can differ.
    pub(crate) fn is_container_like(&self, other: &Type) -> bool {
        self.is_sequence() && other.is_sequence() || self.is_mapping() && other.is_mapping()
    }

    /// The types directly inside this one.
    pub(crate) fn members(&self) -> impl Iterator<Item = &Type> + Clone {
        let elements = if let Self::Tuple(elements) = self { &elements[..] } else { &[] };
        let attributes = self.attributes().unwrap_or_default().iter().map(|(_, ty)| ty);
        self.element().into_iter().chain(elements).chain(attributes)
    }

    pub(crate) fn contains_dynamic(&self) -> bool {
        *self == Self::Dynamic || self.members().any(Self::contains_dynamic)
    }

    /// Whether this type is `pattern`, where `Dynamic` in the pattern stands for any type.
    pub(crate) fn conforms_to(&self, pattern: &Type) -> bool {
        *pattern == Self::Dynamic
            || self.has_shape_of(pattern)
                && self.members().zip(pattern.members()).all(|(a, b)| a.conforms_to(b))
    }

    /// Whether the two differ at most in the types of their members.
    pub(crate) fn has_shape_of(&self, other: &Type) -> bool {
        match (self, other) {
            (Self::Tuple(a), Self::Tuple(b)) => a.len() == b.len(),
            (Self::Object(a), Self::Object(b)) => a.iter().map(|a| &a.0).eq(b.iter().map(|b| &b.0)),
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }

    /// A type of the same shape with other members, given in the order of [`Type::members`].
    pub(crate) fn with_members(&self, members: impl IntoIterator<Item = Type>) -> Type {
        let mut members = members.into_iter();
        match self {
            Self::List(_) => Self::list(members.next().unwrap_or(Self::Dynamic)),
            Self::Set(_) => Self::set(members.next().unwrap_or(Self::Dynamic)),
            Self::Map(_) => Self::map(members.next().unwrap_or(Self::Dynamic)),
            Self::Tuple(_) => Self::tuple(members),
            Self::Object(old) => {
                Self::Object(old.iter().map(|a| a.0.clone()).zip(members).collect())
            }
            primitive => primitive.clone(),
        }
    }

    /// The same type, whose attribute names are known to be secret wherever it is passed on.
    pub(super) fn with_secret_names(&self) -> Type {
        match self {
            Self::Object(attributes) => Self::Object(
                attributes
                    .iter()
                    .map(|(name, ty)| (name.as_secret_name(), ty.with_secret_names()))
                    .collect(),
            ),
            other => other.with_members(other.members().map(Self::with_secret_names)),
        }
    }

    pub(super) fn has_secret_names(&self) -> bool {
        self.attributes().unwrap_or_default().iter().any(|(name, _)| name.is_secret_name())
            || self.members().any(Self::has_secret_names)
    }

    /// The kind of type for a message: "a list". It leaves out attribute names, which may be secret.
    pub(crate) fn noun(&self) -> &'static str {
        match self {
            Self::Dynamic => "a value of no known type",
            Self::Bool => "a bool",
            Self::Number => "a number",
            Self::String => "a string",
            Self::List(_) => "a list",
            Self::Set(_) => "a set",
            Self::Map(_) => "a map",
            Self::Tuple(_) => "a tuple",
            Self::Object(_) => "an object",
        }
    }

    pub(crate) fn keyword(&self) -> &'static str {
        match self {
            Self::Dynamic => "dynamic",
            _ => self.noun().rsplit(' ').next().unwrap_or_default(),
        }
    }

    fn write(&self, f: &mut fmt::Formatter<'_>, level: usize) -> fmt::Result {
        let line = |f: &mut fmt::Formatter<'_>, level: usize| new_line(f, level * 4);
        f.write_str(self.keyword())?;
        let (open, close) = match (self, self.element()) {
            (Self::Tuple(_), _) => ("([", "])"),
            (Self::Object(_), _) => ("({", "})"),
            (_, Some(Self::Tuple(_) | Self::Object(_))) => ("(", ")"),
            (_, Some(element)) => {
                f.write_str("(")?;
                element.write(f, level)?;
                return f.write_str(")");
            }
            (_, None) => return Ok(()),
        };
        f.write_str(open)?;
        let mut names = self.attributes().unwrap_or_default().iter();
        for member in self.members() {
            line(f, level + 1)?;
            if let Some((name, _)) = names.next() {
                write!(f, "{name}: ")?;
            }
            member.write(f, level + 1)?;
            f.write_str(",")?;
        }
        if self.members().next().is_some() {
            line(f, level)?;
        }
        f.write_str(close)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, 0)
    }
}
