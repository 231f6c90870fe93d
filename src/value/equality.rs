//! Two kinds of equality: the language's `==`, which may not know yet, and Rust's, which always does.

use std::hash::{Hash, Hasher};

use super::model::{Unknown, Value};
use super::types::Type;

impl Value {
    /// The language's `==`, which never converts. `None` while unknowns leave it open.
    #[inline]
    pub(crate) fn equals(&self, other: &Value) -> Option<bool> {
        match (self.exposed(), other.exposed()) {
            (Self::String(a), Self::String(b)) => Some(a == b),
            (Self::Number(a), Self::Number(b)) => Some(a == b),
            (Self::Null(_), Self::Null(_)) => Some(true),
            (a, b) if a.is_wholly_known() && b.is_wholly_known() => Some(a == b),
            (a, b) => a.equals_so_far(b),
        }
    }

    fn equals_so_far(&self, other: &Value) -> Option<bool> {
        match (self, other) {
            (Self::Unknown(_), Self::Unknown(_)) => None,
            (Self::Unknown(unknown), known) | (known, Self::Unknown(unknown)) => {
                (!unknown.may_become(known)).then_some(false)
            }
            (Self::Null(_), _) | (_, Self::Null(_)) => Some(false),
            _ if self.has_open_type() || other.has_open_type() => {
                (!may_coincide(&self.ty(), &other.ty())).then_some(false)
            }
            _ if !self.has_type(&other.ty()) => Some(false),
            (Self::Sequence(set), _) if set.is_set() => None,
            (Self::Sequence(a), Self::Sequence(b)) if a.len() != b.len() => Some(false),
            (Self::Mapping(a), Self::Mapping(b))
                if !a.iter().map(|a| &a.0).eq(b.iter().map(|b| &b.0)) =>
            {
                Some(false)
            }
            _ => {
                let mut pairs = self.members().zip(other.members()).map(|(a, b)| a.equals(b));
                pairs.find(|equal| *equal != Some(true)).unwrap_or(Some(true))
            }
        }
    }

    /// Whether an unknown inside has yet to decide a part of the type.
    pub(crate) fn has_open_type(&self) -> bool {
        match self.exposed() {
            Self::Unknown(unknown) => unknown.ty().contains_dynamic(),
            known => !known.is_wholly_known() && known.members().any(Self::has_open_type),
        }
    }
}

/// Whether the two could be one type, once their `Dynamic` parts are decided.
fn may_coincide(a: &Type, b: &Type) -> bool {
    *a == Type::Dynamic
        || *b == Type::Dynamic
        || a.has_shape_of(b) && a.members().zip(b.members()).all(|(a, b)| may_coincide(a, b))
}

impl Unknown {
    fn may_become(&self, known: &Value) -> bool {
        let this = Value::from(self.clone());
        let fits_type = || match known.has_open_type() {
            true => may_coincide(&known.ty(), self.ty()),
            false => known.ty().conforms_to(self.ty()),
        };
        match known {
            Value::Null(_) => !self.is_not_null(),
            _ if !fits_type() => false,
            Value::String(text) => text.starts_with(self.prefix()),
            Value::Number(number) => {
                let (min, max) = this.number_bounds();
                min <= *number && *number <= max
            }
            _ => {
                let ((min, max), (fewest, most)) = (this.length_bounds(), known.length_bounds());
                min <= most && fewest <= max
            }
        }
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        match (self.exposed(), other.exposed()) {
            (Self::Null(a), Self::Null(b)) => a.ty() == b.ty(),
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (a @ Self::SpelledBool(_), b) | (a, b @ Self::SpelledBool(_)) => {
                a.as_bool() == b.as_bool()
            }
            (Self::Number(a), Self::Number(b)) => a == b,
            (Self::String(a), Self::String(b)) => a == b,
            (Self::Sequence(a), Self::Sequence(b)) => a.kind() == b.kind() && **a == **b,
            (Self::Mapping(a), Self::Mapping(b)) => a.kind() == b.kind() && **a == **b,
            (Self::Unknown(_), Self::Unknown(_)) => true,
            (Self::Tagged(a), Self::Tagged(b)) => a.0 == b.0,
            _ => false,
        }
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let value = match self.exposed() {
            Self::SpelledBool(flag) => flag.plain(),
            other => other,
        };
        std::mem::discriminant(value).hash(state);
        match value {
            Self::Bool(flag) => flag.hash(state),
            Self::Number(number) => number.hash(state),
            Self::String(text) => text.hash(state),
            Self::Sequence(items) => items.hash(state),
            Self::Mapping(entries) => entries.hash(state),
            Self::Tagged(tagged) => tagged.0.hash(state),
            _ => {}
        }
    }
}
