//! What the functions over collections share.

use crate::error::Result;
use crate::eval::{Arguments, Param};
use crate::value::{Type, Value};

/// A parameter whose members are only moved about, with their unknowns, marks and tags.
pub(super) fn moved(name: &str) -> Param {
    Param::any(name).allow_unknown_members().allow_sensitive_members().allow_tagged_members()
}

/// An unknown result. There is no telling yet which members it will hold, so any mark is on it.
pub(super) fn unknown(args: &Arguments<'_>, ty: Type) -> Result<Value> {
    // Finding what it waits for is a walk, which a function that only moves members has not paid.
    let mut waiting = args.iter().filter(|value| !value.is_wholly_known());
    waiting.try_for_each(|value| args.spend_steps(value.extent().steps()))?;
    let result = Value::from(args.unknown(ty));
    args.spend_steps(result.extent().steps())?;
    Ok(result.sensitive_if(args.iter().any(Value::contains_sensitive)))
}

/// Pays for a walk over the element type of a list or map, which is no larger than a member.
pub(super) fn pay_for_element_type(args: &Arguments<'_>, collection: &Value) -> Result<()> {
    args.spend_steps(collection.members().next().unwrap_or(collection).extent().steps())
}

/// An unknown result with the type of the first argument.
pub(super) fn unknown_like_first(args: &Arguments<'_>) -> Result<Value> {
    unknown(args, args.value(0).ty())
}

/// The type of the elements of a list or set, known or not.
pub(super) fn element_type(value: &Value) -> Option<Type> {
    match value {
        Value::Sequence(items) => items.element_type().map(|ty| Type::clone(ty)),
        other => other.as_unknown()?.ty().element().cloned(),
    }
}

/// Whether the value, be it known, unknown or null, has the type of a list or tuple.
pub(super) fn is_list_or_tuple(value: &Value) -> bool {
    match value {
        Value::Sequence(items) => !items.is_set(),
        Value::Mapping(_) => false,
        other => matches!(other.ty(), Type::List(_) | Type::Tuple(_)),
    }
}

/// Whether the value is sure to be an object, of which only some attributes are known.
pub(super) fn is_open_object(value: &Value) -> bool {
    value.exposed().as_unknown().is_some_and(|unknown| unknown.known_attributes().is_some())
}

/// Whether the value is, or may become, a sequence whose elements or their order are not known.
pub(super) fn is_undecided_sequence(value: &Value) -> bool {
    match value {
        Value::Sequence(items) => items.is_unsettled(),
        Value::Unknown(unknown) => {
            unknown.ty().is_sequence() || value.is_untyped_unknown() && !is_open_object(value)
        }
        _ => false,
    }
}
