//! Terraform's conversions between types.

use std::borrow::Cow;
use std::cell::Cell;
use std::sync::Arc;

use super::extent::Extent;
use super::model::{MappingKind, Refinement, SequenceKind, Value};
use super::number::{Number, NumberError};
use super::text::Text;
use super::types::Type;
use super::unify::unify;
use crate::limits::{Limit, Limits};

/// Why a value does not convert. It names types and never values, so it cannot show a secret.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ConversionError {
    /// No value of this kind converts to the target.
    #[error("expected {expected}, found {found}")]
    #[non_exhaustive]
    Mismatch {
        /// The kind of value wanted, such as "a number".
        expected: &'static str,
        /// The kind of value given.
        found: &'static str,
    },
    /// A string that spells no number.
    #[error("expected a number, found a string that is not one")]
    NotANumber,
    /// A string that spells no bool.
    #[error("expected a bool, found a string other than \"true\", \"false\", \"1\" or \"0\"")]
    NotABool,
    /// The members of a collection have no type in common.
    #[error("the elements must all convert to one type")]
    MixedElements,
    /// A tuple of another length.
    #[error("expected a tuple of {0} elements")]
    TupleLength(usize),
    /// An object without an attribute that the target has.
    #[error("an attribute that the type requires is missing")]
    MissingAttribute,
    /// A string that spells too large a number.
    #[error(transparent)]
    Limit(Limit),
}

/// The memory that a conversion may fill with unknowns for one step.
const BYTES_PER_STEP: u64 = 4;

type Outcome<T = Value> = Result<T, ConversionError>;

impl ConversionError {
    pub(crate) fn mismatch(expected: &'static str, found: &Value) -> Self {
        Self::Mismatch { expected, found: found.noun() }
    }
}

impl Value {
    /// Converts as Terraform does. `Dynamic` in the target accepts any type.
    ///
    /// ```
    /// use hil_eval::{Type, Value};
    ///
    /// let ports = Value::tuple(["80", "22", "80"]).convert(&Type::set(Type::Number))?;
    /// assert_eq!(ports, Value::set([22, 80])?);
    /// # Ok::<(), hil_eval::ConversionError>(())
    /// ```
    pub fn convert(&self, target: &Type) -> Outcome {
        self.converted(target, Limits::DEFAULT.number_bits).map(Cow::into_owned)
    }

    /// Like [`Value::convert`], but borrows a value that already fits.
    #[inline]
    pub(crate) fn converted(&self, target: &Type, max_bits: u32) -> Outcome<Cow<'_, Value>> {
        Converter::new(max_bits, u64::MAX).run(self, target)
    }

    /// Whether one look shows that a conversion to `target` would change nothing.
    #[inline(always)]
    pub(crate) fn is_plainly_of(&self, target: &Type) -> bool {
        match (self, target) {
            (_, Type::Dynamic)
            | (Value::String(_), Type::String)
            | (Value::Number(_), Type::Number)
            | (Value::Bool(_), Type::Bool) => true,
            (Value::Sequence(items), Type::List(wanted)) => {
                matches!(items.kind(), SequenceKind::List(own) if own.is_primitive() && own == wanted)
            }
            _ => false,
        }
    }

    /// Whether a conversion to `target` has to find a type for the members.
    pub(crate) fn needs_unifying_for(&self, target: &Type) -> bool {
        target.contains_dynamic() && self.outer_type().is_container_like(target)
    }

    /// A list of `items` as they are. Only untyped nulls and unknowns take the others' type.
    pub(crate) fn list_of_alike(items: Vec<Value>, converter: &Converter) -> Outcome {
        let element = items.iter().map(Self::ty).find(|ty| *ty != Type::Dynamic);
        let element = element.unwrap_or(Type::Dynamic);
        let typed = items.into_iter().map(|item| match item.has_type(&element) {
            true => Ok(item),
            false if item.has_type(&Type::Dynamic) => converter.member(&item, &element),
            false => Err(ConversionError::MixedElements),
        });
        Ok(Self::list_of(element.clone(), typed.collect::<Outcome<_>>()?))
    }
}

/// One conversion. A null, an unknown or an empty container takes on a whole type, which may be far
/// larger than it is, so that work is counted.
pub(crate) struct Converter {
    max_bits: u32,
    max_steps: u64,
    steps: Cell<u64>,
}

impl Converter {
    pub fn new(max_bits: u32, max_steps: u64) -> Self {
        Self { max_bits, max_steps, steps: Cell::new(0) }
    }

    /// The steps taken beyond one walk over the value, whether or not it converted.
    pub fn steps(&self) -> u64 {
        self.steps.get()
    }

    /// Borrows a value that already fits.
    #[inline]
    pub fn run<'v>(&self, value: &'v Value, target: &Type) -> Outcome<Cow<'v, Value>> {
        if value.is_plainly_of(target) || value.has_type(target) {
            return Ok(Cow::Borrowed(value));
        }
        self.convert(value, target).map(Cow::Owned)
    }

    /// A member with a tag may stand for any type, so it stays as it is.
    fn member(&self, value: &Value, target: &Type) -> Outcome {
        if value.tag().is_some() {
            return Ok(value.clone());
        }
        self.run(value, target).map(Cow::into_owned)
    }

    /// Counts a value that was made from a type alone.
    fn counted(&self, value: Value) -> Outcome {
        let memory = Extent::of_members(value.members().size_hint().0) / BYTES_PER_STEP;
        self.spend(value.extent().steps() + memory).map(|()| value)
    }

    fn spend(&self, steps: u64) -> Outcome<()> {
        self.steps.set(self.steps().saturating_add(steps));
        match self.steps() > self.max_steps {
            true => Err(ConversionError::Limit(Limit::Steps(self.max_steps))),
            false => Ok(()),
        }
    }

    /// The type that `source` converts to, where there are no members to go by.
    fn converted_type(&self, source: &Type, target: &Type) -> Outcome<Type> {
        self.pay_for_spreading(source, target)?;
        if !source.converts_to(target) {
            let expected = target.noun();
            let found = if source.noun() == expected {
                "one with members of another type"
            } else {
                source.noun()
            };
            return Err(ConversionError::Mismatch { expected, found });
        }
        Ok(source.converted_to(target))
    }

    /// A map that becomes an object repeats its element type for each attribute, so the work can
    /// be the product of the two types' sizes.
    fn pay_for_spreading(&self, source: &Type, target: &Type) -> Outcome<()> {
        let pay = |(source, target)| self.pay_for_spreading(source, target);
        match (source, target) {
            (Type::Map(element), Type::Object(wanted)) if !wanted.is_empty() => {
                self.spend(Extent::of_type(element).steps().saturating_mul(wanted.len() as u64))?;
                std::iter::repeat(&**element).zip(target.members()).try_for_each(pay)
            }
            (Type::Object(given), Type::Object(_)) => given
                .iter()
                .filter_map(|(name, ty)| Some((ty, target.attribute(name)?)))
                .try_for_each(pay),
            (_, Type::List(element) | Type::Set(element) | Type::Map(element)) => {
                source.members().zip(std::iter::repeat(&**element)).try_for_each(pay)
            }
            _ => source.members().zip(target.members()).try_for_each(pay),
        }
    }

    fn convert(&self, value: &Value, target: &Type) -> Outcome {
        let converted = match (value, target) {
            (Value::Sensitive(marked), _) => {
                return Ok(self.run(marked.exposed(), target)?.into_owned().sensitive());
            }
            (Value::Null(_) | Value::Unknown(_), _) => {
                return self.counted(placeholder(value, self.converted_type(&value.ty(), target)?));
            }
            (Value::Sequence(_), Type::List(_) | Type::Set(_) | Type::Tuple(_)) => {
                self.sequence(value, target)
            }
            (Value::Mapping(_), Type::Map(_) | Type::Object(_)) => self.mapping(value, target),
            _ => return self.primitive(value, target),
        }?;
        if converted.members().next().is_none() { self.counted(converted) } else { Ok(converted) }
    }

    fn primitive(&self, value: &Value, target: &Type) -> Outcome {
        match (value, target) {
            (_, Type::String) if let Some(flag) = value.as_bool() => {
                Ok(if flag { "true" } else { "false" }.into())
            }
            (Value::Number(number), Type::String) => Ok(match number.spelling_as_text() {
                Some(text) => text.into(),
                None => number.to_string().into(),
            }),
            (Value::String(text), Type::Number) => match Number::parse(text, self.max_bits) {
                Ok(number) => Ok(number.into()),
                Err(NumberError::Limit(limit)) => Err(ConversionError::Limit(limit)),
                Err(_) => Err(ConversionError::NotANumber),
            },
            (Value::String(text), Type::Bool) => match text.as_str() {
                "true" | "1" => Ok(true.into()),
                "false" | "0" => Ok(false.into()),
                _ => Err(ConversionError::NotABool),
            },
            _ => Err(ConversionError::mismatch(target.noun(), value)),
        }
    }

    fn sequence(&self, value: &Value, target: &Type) -> Outcome {
        let source = value.as_sequence();
        match target {
            Type::Tuple(types) => {
                let items = source.filter(|items| items.is_tuple());
                let items = items.ok_or_else(|| ConversionError::mismatch("a tuple", value))?;
                if items.len() != types.len() {
                    return Err(ConversionError::TupleLength(types.len()));
                }
                let items = items.iter().zip(&**types).map(|(item, ty)| self.member(item, ty));
                Ok(Value::sequence(SequenceKind::Tuple, items.collect::<Outcome<_>>()?))
            }
            Type::Set(_) if value.extent().has_tag() => Err(ConversionError::Mismatch {
                expected: "elements that can be compared",
                found: "a value with a YAML tag",
            }),
            Type::Set(element) => {
                let (element, items) = self.elements(value, element)?;
                items.iter().try_for_each(Value::check_numbers).map_err(ConversionError::Limit)?;
                Ok(Value::sequence(SequenceKind::Set(element), items))
            }
            _ => {
                let (element, items) =
                    self.elements(value, target.element().unwrap_or(&Type::Dynamic))?;
                if !source.is_some_and(|items| items.is_unsettled()) {
                    return Ok(Value::list_of(element, items));
                }
                Ok(Value::unknown_from(Type::List(element), [value]).into())
            }
        }
    }

    fn mapping(&self, value: &Value, target: &Type) -> Outcome {
        let rebuilt = |kind, entries: Vec<_>| match value.as_mapping() {
            Some(old) if old.len() == entries.len() => {
                Value::Mapping(old.with_same_keys(kind, entries))
            }
            _ => Value::mapping(kind, entries),
        };
        let Some(element) = target.element() else {
            let attribute = |(name, ty): &(Text, Type)| {
                let found = value.get(name).ok_or(ConversionError::MissingAttribute)?;
                Ok((name.clone(), self.member(found, ty)?))
            };
            let attributes = target.attributes().unwrap_or_default().iter().map(attribute);
            return Ok(rebuilt(MappingKind::Object, attributes.collect::<Outcome<_>>()?));
        };
        let (element, values) = self.elements(value, element)?;
        let keys = value
            .as_mapping()
            .map_or(&[][..], |entries| entries)
            .iter()
            .map(|(key, _)| key.clone());
        Ok(rebuilt(MappingKind::Map(element), keys.zip(values).collect()))
    }

    /// The members of a container, converted to `target` and then to one type, with that type.
    fn elements(&self, container: &Value, target: &Type) -> Outcome<(Arc<Type>, Vec<Value>)> {
        if container.members().next().is_none() {
            let source = container.ty();
            let source = source.element().unwrap_or(&Type::Dynamic);
            return Ok((Arc::new(self.converted_type(source, target)?), Vec::new()));
        }
        let convert_all = |items: &[Value], ty| {
            items.iter().map(|item| self.member(item, ty)).collect::<Outcome<Vec<_>>>()
        };
        let items = container
            .members()
            .map(|item| self.member(item, target))
            .collect::<Outcome<Vec<_>>>()?;
        if !target.contains_dynamic() {
            return Ok((Arc::new(target.clone()), items));
        }
        let types = types_of(&items);
        if types.len() <= 1 {
            return Ok((Arc::new(types.into_iter().next().unwrap_or(Type::Dynamic)), items));
        }
        let common = unify(&types).ok_or(ConversionError::MixedElements)?;
        if common == Type::Dynamic && container.as_sequence().is_some() {
            return Err(ConversionError::MixedElements);
        }
        let items = convert_all(&items, &common)?;
        if !common.contains_dynamic() {
            return Ok((Arc::new(common), items));
        }
        // Untyped nulls and unknowns held the common type open; the others now settle it.
        let settled = types_of(&items).iter().try_fold(Type::Dynamic, |a, b| fill_in(&a, b));
        let settled = settled.ok_or(ConversionError::MixedElements)?;
        let items = convert_all(&items, &settled)?;
        Ok((Arc::new(settled), items))
    }
}

/// The types of `items`, without immediate repeats. One with a tag has no say.
fn types_of(items: &[Value]) -> Vec<Type> {
    let mut types: Vec<Type> = Vec::new();
    for item in items.iter().filter(|item| item.tag().is_none()) {
        if !types.last().is_some_and(|last| item.has_type(last)) {
            types.push(item.ty());
        }
    }
    types
}

/// The type that both are, once each one's `Dynamic` parts are taken from the other.
fn fill_in(a: &Type, b: &Type) -> Option<Type> {
    match (a, b) {
        (Type::Dynamic, other) | (other, Type::Dynamic) => Some(other.clone()),
        _ if !a.has_shape_of(b) => None,
        _ => {
            let members = a.members().zip(b.members()).map(|(a, b)| fill_in(a, b));
            Some(a.with_members(members.collect::<Option<Vec<_>>>()?))
        }
    }
}

/// A null or an unknown as one of the type `ty`, which its own converts to.
fn placeholder(value: &Value, ty: Type) -> Value {
    let Value::Unknown(unknown) = value else { return Value::null_of(ty) };
    if ty == *unknown.ty() {
        return value.clone();
    }
    // Elements of a set may merge, and an object's attributes become a map's entries one for one.
    let refinement = match (value.length_bounds(), &ty) {
        ((min, max), Type::Set(_)) => Refinement::Length(min.min(1), max),
        ((min, max), Type::List(_) | Type::Map(_)) => Refinement::Length(min, max),
        _ => Refinement::None,
    };
    let converted = Value::unknown_from(ty, [value]).not_null_if(unknown.is_not_null());
    // An open object loses its known attributes here, but not their marks.
    converted.refined(refinement).collapsed().sensitive_if(value.contains_sensitive())
}
