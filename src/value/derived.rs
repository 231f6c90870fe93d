//! What a container remembers, so that work on a value that is read again and again is done once.

use super::model::{Derived, Sequence, Value};

/// A shorter sequence is searched about as quickly without an index.
const INDEXED_MIN: usize = 32;

impl Value {
    fn derived(&self) -> Option<&Derived> {
        let cell = match self {
            Self::Sequence(items) => &items.0.derived,
            Self::Mapping(entries) => &entries.0.derived,
            _ => return None,
        };
        Some(cell.get_or_init(Box::default))
    }

    /// This container as a list, set or map. For a tuple or an object, `convert` is asked once.
    #[inline]
    pub(crate) fn as_collection<E>(
        &self,
        convert: impl FnOnce() -> Result<Option<Value>, E>,
    ) -> Result<Option<&Value>, E> {
        if self.element_type().is_some() {
            return Ok(Some(self));
        }
        let Some(Derived { collection, .. }) = self.derived() else { return Ok(None) };
        if collection.get().is_none() {
            _ = collection.set(convert()?);
        }
        Ok(collection.get().and_then(Option::as_ref))
    }
}

impl Sequence {
    /// The first position of `wanted`, where neither side holds an unknown or a mark. `pay` is given the steps
    /// beforehand. A long sequence gets an index when it is searched for the second time.
    pub(crate) fn position_of<E>(
        &self,
        wanted: &Value,
        pay: impl Fn(u64) -> Result<(), E>,
    ) -> Result<Option<usize>, E> {
        let positions = self.0.derived.get().map(|derived| &derived.positions);
        let is_indexed = positions.is_some_and(|positions| positions.get().is_some());
        pay(if is_indexed { wanted.extent() } else { self.0.extent }.steps())?;
        if self.len() >= INDEXED_MIN {
            self.0.derived.get_or_init(Box::default);
            if let Some(positions) = positions {
                let build = || self.iter().cloned().zip(0..self.len()).rev().collect();
                return Ok(positions.get_or_init(build).get(wanted).copied());
            }
        }
        Ok(match wanted {
            Value::String(text) => {
                self.iter().position(|item| matches!(item, Value::String(it) if it == text))
            }
            _ => self.iter().position(|item| item == wanted),
        })
    }
}
