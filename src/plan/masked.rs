//! Terraform's way to put unknowns and marks into JSON: plain data, and masks beside it.

use super::rules::members;
use crate::error::{Error, Result};
use crate::value::{PathStep, Value};

/// A value taken apart as Terraform's `after`, `after_unknown` and `after_sensitive`.
///
/// A mask is `false` for a value with nothing to mark and `true` for one that is marked whole.
/// Otherwise it mirrors the value: containers stay containers, and maps omit `false`.
///
/// ```
/// use hil_eval::Value;
/// use hil_eval::plan::Masked;
/// use serde_json::json;
///
/// let value = Value::tuple(["hello".into(), Value::unknown(), "world".into()]);
/// let masked = Masked::of(&value);
/// assert_eq!(json!(masked.data), json!(["hello", null, "world"]));
/// assert_eq!(json!(masked.unknown), json!([false, true, false]));
/// assert_eq!(masked.to_value()?, value);
/// # Ok::<(), hil_eval::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Masked {
    /// The known data. An unknown is left out of a map, and is null anywhere else.
    pub data: Value,
    /// The mask of what is not known yet.
    pub unknown: Value,
    /// The mask of what is sensitive.
    pub sensitive: Value,
}

impl Masked {
    /// Takes `value` apart. The parts keep its marks, so `Debug` still hides its secrets.
    pub fn of(value: &Value) -> Self {
        // The known attributes of an unknown are not written, so its mask cannot point into them.
        let is_secret = |value: &Value| {
            value.is_sensitive() || value.is_unknown() && value.contains_sensitive()
        };
        Self {
            data: known_part(value),
            unknown: match value.is_wholly_known() {
                true => false.into(),
                false => mirror(value, &Value::is_unknown),
            },
            sensitive: match value.contains_sensitive() {
                true => mirror(value, &is_secret),
                false => false.into(),
            },
        }
    }

    /// Puts the value together again, as tuples and objects. It fails if a mask does not fit.
    pub fn to_value(&self) -> Result<Value> {
        assemble(&self.data, Some(&self.unknown), Some(&self.sensitive))
    }
}

fn known_part(value: &Value) -> Value {
    match value.exposed() {
        _ if value.is_wholly_known() => value.clone(),
        Value::Unknown(_) => Value::NULL,
        container => {
            let mut parts = Vec::new();
            for member in container.members() {
                parts.push((known_part(member), member.is_unknown()));
            }
            shaped_like(value, parts)
        }
    }
}

fn mirror(value: &Value, is_marked: &impl Fn(&Value) -> bool) -> Value {
    if is_marked(value) || !matches!(value.exposed(), Value::Sequence(_) | Value::Mapping(_)) {
        return is_marked(value).into();
    }
    let mut parts = Vec::new();
    for member in value.exposed().members() {
        let mask = mirror(member, is_marked);
        let is_false = mask.as_bool() == Some(false);
        parts.push((mask, is_false));
    }
    shaped_like(value, parts)
}

/// A container like `model` of one part for each member, and whether a map omits that part.
fn shaped_like(model: &Value, parts: Vec<(Value, bool)>) -> Value {
    let shaped = match model.exposed().as_mapping() {
        Some(entries) => {
            let kept = entries.iter().zip(parts).filter(|(_, (_, is_omitted))| !is_omitted);
            Value::object(kept.map(|((key, _), (part, _))| (key.clone(), part)))
        }
        None => Value::tuple(parts.into_iter().map(|(part, _)| part)),
    };
    shaped.sensitive_if(model.is_sensitive())
}

fn assemble(data: &Value, unknown: Option<&Value>, sensitive: Option<&Value>) -> Result<Value> {
    let is_true =
        |mask: Option<&Value>| mask.and_then(|mask| mask.exposed().as_bool()) == Some(true);
    let is_secret = is_true(sensitive) || data.is_sensitive();
    if is_true(unknown) {
        return Ok(Value::unknown().sensitive_if(is_secret));
    }
    let data = data.exposed();
    let (unknown, sensitive) = (fitting(unknown, data)?, fitting(sensitive, data)?);
    if unknown.is_none() && sensitive.is_none() {
        return Ok(data.clone().sensitive_if(is_secret));
    }
    let omitted = unknown.into_iter().flat_map(members).filter(|(step, mask)| {
        data.member(step).is_none() && mask.exposed().as_bool() != Some(false)
    });
    let mut parts = Vec::new();
    for (step, member) in
        members(data).chain(omitted.map(|(step, _)| (step, const { &Value::NULL })))
    {
        let [unknown, sensitive] = [unknown, sensitive].map(|mask| mask?.member(&step));
        match assemble(member, unknown, sensitive) {
            Ok(part) => parts.push((step, part)),
            Err(error) if is_secret => return Err(error.edit(|diagnostic| diagnostic.key = None)),
            Err(error) => return Err(error.prepend_key(step)),
        }
    }
    Ok(container_of(parts, data).sensitive_if(is_secret))
}

fn container_of(parts: Vec<(PathStep, Value)>, model: &Value) -> Value {
    match model {
        Value::Mapping(_) => {
            Value::object(parts.into_iter().filter_map(|(step, part)| Some((step.key()?, part))))
        }
        _ => Value::tuple(parts.into_iter().map(|(_, part)| part)),
    }
}

/// The mask, if it has anything to say about the members of `data`. Terraform writes an empty one
/// for a null or unknown container too.
fn fitting<'m>(mask: Option<&'m Value>, data: &Value) -> Result<Option<&'m Value>> {
    let Some(mask) = mask.map(Value::exposed) else { return Ok(None) };
    match (mask, data) {
        (Value::Bool(_) | Value::Null(_), _) => Ok(None),
        (Value::Sequence(_) | Value::Mapping(_), _) if mask.members().next().is_none() => Ok(None),
        (Value::Sequence(flags), Value::Sequence(items)) if flags.len() == items.len() => {
            Ok(Some(mask))
        }
        (Value::Mapping(_), Value::Mapping(_)) => Ok(Some(mask)),
        _ => Err(Error::invalid("a mask must be a bool, or have the shape of its value")),
    }
}
