//! Values that are not known yet, and what is known of them all the same.

use std::fmt;
use std::sync::Arc;

use super::extent::{Extent, UNKNOWN};
use super::model::{Facts, Mapping, MappingKind, Refinement, SequenceKind, Unknown, Value};
use super::number::Number;
use super::origin::Origin;
use super::text::Text;
use super::types::Type;
use crate::format::Format;

/// A string in a [`Scope`](crate::Scope) that equals this, at any depth, is unknown.
pub const UNKNOWN_SENTINEL: &str = "74D93920-ED26-11E3-AC10-0800200C9A66";

impl Unknown {
    /// An unknown that will have the type `ty`, or be null.
    pub fn new(ty: Type) -> Self {
        let (refinement, origin) = (Refinement::None, Origin::default());
        let type_extent = Extent::of_type(&ty);
        Self(Arc::new(Facts { ty, type_extent, is_not_null: false, refinement, origin }))
    }

    /// An unknown string that starts with `prefix`.
    pub fn string_with_prefix(prefix: impl Into<Text>) -> Self {
        Self::new(Type::String).not_null().refined(Refinement::Prefix(prefix.into()))
    }

    /// An unknown string that begins with `text`. Terraform does not count on a last character
    /// that could combine with the next one, and the same expressions should be known here.
    pub(crate) fn string_starting_like(text: &str) -> Self {
        let stands_alone = |c: char| {
            matches!(c, ' ' | '\t')
                || c.is_ascii_punctuation() && !matches!(c, '<' | '=' | '>' | '`')
        };
        Self::string_with_prefix(text.strip_suffix(|c| !stands_alone(c)).unwrap_or(text))
    }

    /// An object of which these attributes are known. Reading any other gives an unknown.
    pub fn open_object(known: impl IntoIterator<Item = (impl Into<Text>, Value)>) -> Self {
        let known = known.into_iter().map(|(name, value)| (name.into(), value)).collect();
        Self::new(Type::Dynamic)
            .not_null()
            .with_attributes(Mapping::new(MappingKind::Object, known))
    }

    /// Promises that the value will not be null.
    #[must_use]
    pub fn not_null(mut self) -> Self {
        if !self.0.is_not_null {
            Arc::make_mut(&mut self.0).is_not_null = true;
        }
        self
    }

    /// The type that the value will have; `Dynamic` if that is unknown too.
    pub fn ty(&self) -> &Type {
        &self.0.ty
    }

    /// Whether the value is sure not to be null.
    pub fn is_not_null(&self) -> bool {
        self.0.is_not_null
    }

    /// The text that a string is sure to start with.
    pub fn prefix(&self) -> &str {
        if let Refinement::Prefix(prefix) = &self.0.refinement { prefix } else { "" }
    }

    /// The attributes that are already known of an open-ended object.
    pub fn known_attributes(&self) -> Option<&Mapping> {
        if let Refinement::Attributes(known) = &self.0.refinement { Some(known) } else { None }
    }

    pub(super) fn extent(&self) -> Extent {
        let known = self.known_attributes().map_or(self.0.type_extent, |known| known.0.extent);
        let bytes = known.bytes.saturating_add(self.prefix().len() as u64);
        Extent { bytes, ..known }.holding(UNKNOWN)
    }

    /// What making the origin allocated: nothing, if this is a copy of an older unknown.
    pub(crate) fn origin_bytes(&self) -> u64 {
        if Arc::strong_count(&self.0) == 1 { self.origin().unshared_bytes() } else { 0 }
    }

    /// The key and the value of any round of a loop over this.
    pub(crate) fn any_entry(&self) -> (Value, Value) {
        let element = self.ty().element().cloned().unwrap_or(Type::Dynamic);
        let key = match self.ty() {
            Type::List(_) | Type::Tuple(_) => Self::new(Type::Number).not_null(),
            Type::Map(_) | Type::Object(_) => Self::new(Type::String).not_null(),
            _ => Self::new(element.clone()),
        };
        (key.into(), Self::new(element).into())
    }

    pub(crate) fn origin(&self) -> &Origin {
        &self.0.origin
    }

    pub(crate) fn refined(mut self, refinement: Refinement) -> Self {
        Arc::make_mut(&mut self.0).refinement = refinement;
        self
    }

    pub(crate) fn not_null_if(self, is_not_null: bool) -> Self {
        if is_not_null { self.not_null() } else { self }
    }

    pub(crate) fn with_attributes(self, known: Mapping) -> Self {
        self.refined(Refinement::Attributes(known))
    }

    pub(crate) fn with_origin(mut self, origin: Origin) -> Self {
        Arc::make_mut(&mut self.0).origin = origin;
        self
    }

    /// The value, which is known after all if the refinements leave only one possibility.
    pub(crate) fn collapsed(self) -> Value {
        let element =
            |ty: &Type| Value::from(Self::new(ty.clone()).with_origin(self.origin().derived()));
        match (&self.0.refinement, self.ty()) {
            _ if !self.is_not_null() => self.into(),
            (Refinement::Range(min, max), _) if min == max => min.clone().into(),
            (&Refinement::Length(min, max), Type::List(ty)) if min == max => {
                Value::list_of(ty.clone(), vec![element(ty); min])
            }
            (&Refinement::Length(min, max), Type::Set(ty)) if min == max && max <= 1 => {
                Value::sequence(SequenceKind::Set(ty.clone()), vec![element(ty); min])
            }
            (Refinement::Length(0, 0), Type::Map(ty)) => {
                Value::mapping(MappingKind::Map(ty.clone()), Vec::new())
            }
            _ => self.into(),
        }
    }
}

/// Refinements may come from a secret, so only the type shows.
impl fmt::Debug for Unknown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Unknown({})", self.ty().keyword())
    }
}

impl Value {
    /// An unknown of type `ty` that waits for whatever `inputs` wait for.
    pub(crate) fn unknown_from<'a>(
        ty: Type,
        inputs: impl IntoIterator<Item = &'a Value>,
    ) -> Unknown {
        Unknown::new(ty).with_origin(Origin::of_all(inputs))
    }

    /// An object from keys that are strings or unknowns, marked or not. An unknown key leaves the
    /// object open-ended, and a sensitive one marks it. The keys keep their order in `format`.
    pub(crate) fn from_computed_entries(
        entries: impl IntoIterator<Item = (Value, Value)>,
        format: Option<Format>,
    ) -> Self {
        let (mut known, mut undecided, mut is_sensitive) = (Vec::new(), Vec::new(), false);
        for (key, value) in entries {
            is_sensitive |= key.is_sensitive();
            match key.exposed() {
                Self::String(key) => known.push((key.clone(), value)),
                _ => undecided.extend([key, value]),
            }
        }
        let known = Mapping::in_order(known, format);
        if undecided.is_empty() {
            return Self::Mapping(known).sensitive_if(is_sensitive);
        }
        let open = Self::unknown_from(Type::Dynamic, &undecided).not_null().with_attributes(known);
        Self::from(open)
            .sensitive_if(undecided.iter().any(Self::contains_sensitive) || is_sensitive)
    }

    /// The entries of a map, or the known ones of an open-ended object, marked or not.
    pub(crate) fn known_entries(&self) -> Option<&Mapping> {
        self.exposed().as_mapping().or_else(|| self.exposed().as_unknown()?.known_attributes())
    }

    pub(crate) fn is_surely_not_null(&self) -> bool {
        self.exposed().as_unknown().map_or(!self.is_null(), Unknown::is_not_null)
    }

    /// Whether this is an unknown of which not even the type is known.
    pub(crate) fn is_untyped_unknown(&self) -> bool {
        self.exposed().as_unknown().is_some_and(|unknown| *unknown.ty() == Type::Dynamic)
    }

    /// The least and greatest that a number, known or not, can be.
    pub(crate) fn number_bounds(&self) -> (Number, Number) {
        match (self, self.as_unknown().map(|unknown| &unknown.0.refinement)) {
            (Self::Number(number), _) => (number.clone(), number.clone()),
            (_, Some(Refinement::Range(min, max))) => (min.clone(), max.clone()),
            _ => (Number::infinity(true), Number::infinity(false)),
        }
    }

    /// The fewest and most members that a collection, known or not, can have.
    pub(crate) fn length_bounds(&self) -> (usize, usize) {
        match self {
            Self::Sequence(items) if items.is_unsettled() => (1, items.len()),
            Self::Sequence(items) => (items.len(), items.len()),
            Self::Mapping(entries) => (entries.len(), entries.len()),
            Self::Unknown(unknown) => match (&unknown.0.refinement, unknown.ty()) {
                (&Refinement::Length(min, max), _) => (min, max),
                (_, Type::Tuple(types)) => (types.len(), types.len()),
                (_, Type::Object(types)) => (types.len(), types.len()),
                _ => (0, usize::MAX),
            },
            _ => (0, usize::MAX),
        }
    }
}
