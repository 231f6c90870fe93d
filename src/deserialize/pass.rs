//! One attempt to read the data into a type.

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::marker::PhantomData;

use serde::de::{Deserialize, DeserializeSeed, Deserializer, Unexpected, Visitor};

use super::buffered::{self, Clue, Refusal, StandIn};
use super::failure::Failure;
use super::part::{Data, Part, PartId};
use super::scalar::Scalar;
use crate::value::{Number, Value};

/// What to put into serde's buffers in place of the plain data.
#[derive(Default)]
pub(super) struct Plan {
    /// Strings to give as numbers or bools, and the reverse.
    pub converted: HashSet<PartId>,
    /// A scalar to give as a bare stand-in.
    pub probed: Option<PartId>,
    /// Whether the stand-ins of unknowns are bare.
    pub labels_unknowns: bool,
    pub passes: Cell<usize>,
}

pub(super) struct Outcome<T> {
    pub result: Result<T, Failure>,
    /// An unknown that the type tried to read, whether or not it passed the failure on.
    pub unknown_read: Option<PartId>,
    pub buffered: HashMap<PartId, Clue>,
    pub refusals: Vec<Refusal>,
}

pub(super) struct Pass<'p> {
    plan: &'p Plan,
    /// What the key being read was converted to. `"1"` and `"01"` would be one key to the host's map.
    pub converted_key: Cell<Option<Value>>,
    unknown_read: Cell<Option<PartId>>,
    unknown_buffered: Cell<Option<PartId>>,
    buffered: RefCell<HashMap<PartId, Clue>>,
}

/// One part, as a pass reads it.
#[derive(Clone, Copy)]
pub(super) struct Reading<'r, 'de> {
    pub part: &'r Part<'de>,
    pub pass: &'r Pass<'r>,
}

impl Plan {
    pub fn run<'de, T: Deserialize<'de>>(&self, root: &Part<'de>) -> Outcome<T> {
        self.passes.update(|passes| passes + 1);
        let pass = Pass {
            plan: self,
            converted_key: Cell::default(),
            unknown_read: Cell::default(),
            unknown_buffered: Cell::default(),
            buffered: RefCell::default(),
        };
        let (result, notes) = buffered::with_notes(|| pass.read(root, PhantomData));
        let refused = notes.refused.and_then(|clue| match clue {
            Clue::Label(place) => Some(place),
            _ => pass.unknown_buffered.get(),
        });
        let unknown_read = pass.unknown_read.get().or(refused);
        Outcome {
            result,
            unknown_read,
            buffered: pass.buffered.into_inner(),
            refusals: notes.refusals,
        }
    }
}

impl Pass<'_> {
    /// Every part is read through here, so that even a failure of the host's making gets a place.
    pub fn read<'de, S: DeserializeSeed<'de>>(
        &self,
        part: &Part<'de>,
        seed: S,
    ) -> Result<S::Value, Failure> {
        seed.deserialize(self.reading(part)).map_err(|failure| failure.at(part.place))
    }

    pub fn reading<'r, 'de>(&'r self, part: &'r Part<'de>) -> Reading<'r, 'de> {
        if part.view.is_sensitive {
            buffered::note_secret_given();
        }
        Reading { part, pass: self }
    }

    pub fn note_conversion(&self, part: &Part<'_>, result: impl Into<Value>) {
        if part.is_key {
            self.converted_key.set(Some(result.into()));
        }
    }

    pub fn require_known(&self, part: &Part<'_>) -> Result<(), Failure> {
        let Some(place) = part.unknown() else { return Ok(()) };
        self.unknown_read.update(|first| first.or(Some(place)));
        Err(Failure::unknown())
    }

    /// Gives a scalar, or something unknown, to one of serde's buffers.
    pub fn buffer<'de, V: Visitor<'de>>(
        &self,
        part: &Part<'de>,
        visitor: V,
    ) -> Result<V::Value, Failure> {
        if let Some(place) = part.unknown() {
            self.unknown_buffered.update(|first| first.or(Some(place)));
            let stand_in = if self.plan.labels_unknowns { StandIn::bare } else { StandIn::wrapped };
            return stand_in(place).deserialize_any(visitor);
        }
        if self.plan.probed == Some(part.place) {
            return StandIn::bare(part.place).deserialize_any(visitor);
        }
        let converted = self.plan.converted.contains(&part.place).then(|| converted(part));
        let scalar = converted.flatten().map_or_else(|| Scalar::of(part.data), Ok)?;
        if let (Data::Text(text), false) = (part.data, matches!(scalar, Scalar::Text(_)))
            && let Ok(number) = text.parse::<Number>()
        {
            self.note_conversion(part, number);
        }
        self.note(part, scalar.as_unexpected());
        scalar.visit(visitor)
    }

    /// Remembers a scalar that may come out of a buffer later.
    pub fn note(&self, part: &Part<'_>, scalar: Unexpected<'_>) {
        let Some(clue) = Clue::of(scalar) else { return };
        self.buffered.borrow_mut().insert(part.place, clue);
        if part.view.is_sensitive {
            buffered::note_secret(clue);
        }
    }
}

/// The other reading of a scalar.
pub(super) fn converted<'de>(part: &Part<'de>) -> Option<Scalar<'de>> {
    match part.data {
        Data::Text(text) => match text.parse() {
            Ok(flag) => Some(Scalar::Bool(flag)),
            Err(_) => Scalar::of_number(&text.parse().ok()?).ok(),
        },
        _ => part.spelling().map(|text| Scalar::Text(text.into())),
    }
}
