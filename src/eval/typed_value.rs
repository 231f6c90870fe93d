//! The Rust types that a typed function can take and return.

use std::collections::{BTreeMap, HashMap};
use std::hash::BuildHasher;

use crate::value::{MappingKind, Number, Type, Value};

/// A Rust type that [`Function::typed`](crate::Function::typed) can take and return. It cannot be
/// implemented outside this crate.
///
/// | Rust | Declared as | An error |
/// |---|---|---|
/// | `bool`, `String` | `bool`, `string` | |
/// | Any integer | `number` | An argument with a fraction, or out of range |
/// | `f64` | `number` | An argument out of range; NaN as a result |
/// | `Vec<T>` | `list(T)` | |
/// | `BTreeMap<String, T>`, `HashMap<String, T>` | `map(T)` | |
/// | `Option<T>` | `T`, or null | |
/// | [`Value`] | Any type, or null | |
///
/// Null is an error anywhere else. The members of a collection of `Value`s keep their own types,
/// so it is declared as any type, and is a tuple or an object as a result.
pub trait TypedValue: Convert {}

impl<T: Convert> TypedValue for T {}

/// Not exported, which keeps the methods out of the public interface. No error quotes data.
pub trait Convert: Sized {
    const HOLDS_NULL: bool = false;

    fn declared_type() -> Type;

    /// `value` is known, unmarked, and converted to the declared type.
    fn from_value(value: &Value) -> Result<Self, String>;

    fn into_value(self) -> Result<Value, &'static str>;
}

fn expected(wanted: &str, found: &Value) -> String {
    format!("expected {wanted}, found {}", found.noun())
}

fn number(value: &Value) -> Result<&Number, String> {
    value.as_number().ok_or_else(|| expected("a number", value))
}

impl Convert for Value {
    const HOLDS_NULL: bool = true;

    fn declared_type() -> Type {
        Type::Dynamic
    }

    fn from_value(value: &Value) -> Result<Self, String> {
        Ok(value.clone())
    }

    fn into_value(self) -> Result<Value, &'static str> {
        Ok(self)
    }
}

impl Convert for bool {
    fn declared_type() -> Type {
        Type::Bool
    }

    fn from_value(value: &Value) -> Result<Self, String> {
        value.as_bool().ok_or_else(|| expected("a bool", value))
    }

    fn into_value(self) -> Result<Value, &'static str> {
        Ok(self.into())
    }
}

impl Convert for String {
    fn declared_type() -> Type {
        Type::String
    }

    fn from_value(value: &Value) -> Result<Self, String> {
        value.as_str().map(Self::from).ok_or_else(|| expected("a string", value))
    }

    fn into_value(self) -> Result<Value, &'static str> {
        Ok(self.into())
    }
}

impl Convert for f64 {
    fn declared_type() -> Type {
        Type::Number
    }

    fn from_value(value: &Value) -> Result<Self, String> {
        let number = number(value)?;
        Some(number.to_f64())
            .filter(|float| float.is_finite() == number.is_finite())
            .ok_or_else(|| "expected a number that fits a 64-bit float".into())
    }

    fn into_value(self) -> Result<Value, &'static str> {
        Number::from_f64(self).map(Value::from).ok_or("the result holds NaN, which is no number")
    }
}

macro_rules! convert_integers {
    ($read:ident, $wide:ty: $($integer:ty),*) => {$(
        impl Convert for $integer {
            fn declared_type() -> Type {
                Type::Number
            }

            fn from_value(value: &Value) -> Result<Self, String> {
                number(value)?.$read().and_then(|wide| wide.try_into().ok()).ok_or_else(|| {
                    format!("expected a whole number from {} to {}", Self::MIN, Self::MAX)
                })
            }

            fn into_value(self) -> Result<Value, &'static str> {
                Ok((self as $wide).into())
            }
        }
    )*};
}

convert_integers!(to_i128, i128: i8, i16, i32, i64, i128, isize);
convert_integers!(to_u128, u128: u8, u16, u32, u64, u128, usize);

impl<T: Convert> Convert for Option<T> {
    const HOLDS_NULL: bool = true;

    fn declared_type() -> Type {
        T::declared_type()
    }

    fn from_value(value: &Value) -> Result<Self, String> {
        (!value.is_null()).then(|| T::from_value(value)).transpose()
    }

    fn into_value(self) -> Result<Value, &'static str> {
        self.map_or_else(|| Ok(Value::null_of(T::declared_type())), T::into_value)
    }
}

/// `None` for any type: a list or a map of those would convert its members to one type.
fn element_type<T: Convert>() -> Option<Type> {
    Some(T::declared_type()).filter(|ty| *ty != Type::Dynamic)
}

fn member<T: Convert>(value: &Value) -> Result<T, String> {
    T::from_value(value).map_err(|problem| format!("in an element: {problem}"))
}

impl<T: Convert> Convert for Vec<T> {
    fn declared_type() -> Type {
        element_type::<T>().map_or(Type::Dynamic, Type::list)
    }

    fn from_value(value: &Value) -> Result<Self, String> {
        value.as_sequence().ok_or_else(|| expected("a list", value))?.iter().map(member).collect()
    }

    fn into_value(self) -> Result<Value, &'static str> {
        let items = self.into_iter().map(T::into_value).collect::<Result<Vec<_>, _>>()?;
        Ok(match element_type::<T>() {
            Some(element) => Value::list_of(element, items),
            None => Value::tuple(items),
        })
    }
}

macro_rules! convert_maps {
    ($(impl[$($generics:tt)*] $map:ty;)*) => {$(
        impl<$($generics)*> Convert for $map {
            fn declared_type() -> Type {
                element_type::<T>().map_or(Type::Dynamic, Type::map)
            }

            fn from_value(value: &Value) -> Result<Self, String> {
                let entries = value.as_mapping().ok_or_else(|| expected("a map", value))?;
                entries.iter().map(|(key, value)| Ok((key.to_string(), member(value)?))).collect()
            }

            fn into_value(self) -> Result<Value, &'static str> {
                let kind = element_type::<T>()
                    .map_or(MappingKind::Object, |element| MappingKind::Map(element.into()));
                let entries =
                    self.into_iter().map(|(key, value)| Ok((key.into(), value.into_value()?)));
                Ok(Value::mapping(kind, entries.collect::<Result<_, &str>>()?))
            }
        }
    )*};
}

convert_maps! {
    impl[T: Convert] BTreeMap<String, T>;
    impl[T: Convert, S: BuildHasher + Default] HashMap<String, T, S>;
}
