//! The errors behind the parts of a result that have no value.

use std::collections::BTreeMap;

use crate::error::Error;
use crate::eval::JobId;
use crate::value::{Origin, Type, Unknown, Value};

#[derive(Default)]
pub(crate) struct Failures {
    /// The error of each part, by the number in its stand-in. One may only name jobs that failed.
    of_parts: Vec<Error>,
    pub of_jobs: BTreeMap<JobId, Error>,
}

impl Failures {
    /// What takes the place of a part that failed. It is left out of a result as an unknown is.
    pub fn stand_in(&mut self, error: Error) -> Value {
        self.of_parts.push(error);
        Unknown::new(Type::Dynamic).with_origin(Origin::failure(self.of_parts.len() - 1)).into()
    }

    pub fn all(&self) -> Option<Error> {
        self.joined(self.of_parts.iter())
    }

    /// The errors behind the stand-ins in `value`.
    pub fn within(&self, value: &Value) -> Option<Error> {
        self.joined(failed_parts(value).filter_map(|part| self.of_parts.get(part)))
    }

    fn joined<'e>(&self, errors: impl Iterator<Item = &'e Error>) -> Option<Error> {
        Some(errors.cloned().reduce(Error::and)?.after_upstream(|job| self.of_jobs.get(&job)))
    }
}

/// The numbers of the stand-ins in `value`.
pub(super) fn failed_parts(value: &Value) -> impl Iterator<Item = usize> {
    let mut origins = Vec::new();
    value.collect_origins(&mut origins);
    origins.into_iter().filter_map(|origin| origin.failed_part())
}
