//! Reading a document or a value into the host's types.
//!
//! A failure carries only the place that it belongs to. Its key and position are looked up
//! once, at the end, so a read that succeeds pays nothing for them.

mod access;
mod buffered;
mod deserializer;
mod dropped;
mod failure;
mod part;
mod pass;
mod scalar;
mod value;

use serde::Deserialize;

use crate::document::{Document, View};
use crate::error::Result;
use crate::source::SourceMap;
use crate::value::Value;
use failure::Failure;
use part::{Part, PartId};
use pass::Plan;

/// Each conversion inside one of serde's buffers costs a pass over the data.
const PASSES_MAX: usize = 256;

impl Document {
    /// Reads the data into `T`, converting by the type that each field asks for: `"8080"` fits a
    /// `u16`, and `1.10` fits a `String` as it is spelled. A number is never rounded or wrapped.
    ///
    /// A failure names the key and its position, and never shows a sensitive value. It is
    /// [`ErrorKind::Unknown`](crate::ErrorKind::Unknown) if `T` reads an unknown, even as an
    /// `Option`. Only a field of type [`Value`] takes one.
    ///
    /// ```
    /// use std::collections::HashMap;
    /// use hil_eval::{Document, Format};
    ///
    /// let ports = Document::parse(r#"{"web": "8080", "db": 70000}"#, Format::Json)?;
    /// assert_eq!(ports.deserialize::<HashMap<String, u32>>()?["web"], 8080);
    /// let error = ports.deserialize::<HashMap<String, u16>>().unwrap_err();
    /// assert!(error.to_string().starts_with("<input>:1:23: db: expected u16"));
    /// # Ok::<(), hil_eval::Error>(())
    /// ```
    pub fn deserialize<'de, T: Deserialize<'de>>(&'de self) -> Result<T> {
        deserialize(self.view().ordered_for(self.format()), self.sources())
    }
}

impl Value {
    /// Reads the value into `T`, by the rules of [`Document::deserialize`].
    ///
    /// ```
    /// use hil_eval::{Expression, Scope};
    ///
    /// let value = Expression::parse(r#"[80, "443"]"#)?.evaluate(&Scope::new())?;
    /// assert_eq!(value.deserialize::<Vec<u16>>()?, [80, 443]);
    /// # Ok::<(), hil_eval::Error>(())
    /// ```
    pub fn deserialize<'de, T: Deserialize<'de>>(&'de self) -> Result<T> {
        deserialize(View::of_value(self), &SourceMap::default())
    }
}

fn deserialize<'de, T: Deserialize<'de>>(view: View<'de>, sources: &SourceMap) -> Result<T> {
    let root = Part::root(view);
    read(&root).map_err(|failure| failure.into_error(&root, sources))
}

/// Passes over the data until `T` accepts it, or refuses something that no conversion mends.
fn read<'de, T: Deserialize<'de>>(root: &Part<'de>) -> Result<T, Failure> {
    let (mut plan, mut dropped) = (Plan::default(), dropped::Search::default());
    loop {
        let outcome = plan.run::<T>(root);
        if let Some(place) = outcome.unknown_read {
            let labelled = Plan { labels_unknowns: true, ..plan }.run::<T>(root);
            return Err(Failure::unknown().at(labelled.unknown_read.unwrap_or(place)));
        }
        let failure = match outcome.result {
            Ok(_) => {
                let Some(culprit) = dropped.next(&mut plan, root, &outcome) else {
                    return outcome.result;
                };
                plan.converted.insert(culprit);
                Failure::unconverted().at(culprit)
            }
            Err(failure) => {
                let suspects = failure.suspects(root, &outcome.buffered);
                let Some(culprit) = plan.culprit::<T>(root, &failure, &suspects) else {
                    return Err(failure.maybe_inside_if(!outcome.buffered.is_empty()));
                };
                let failure = failure.narrowed_to(culprit);
                if !failure.is_wrong_type() || !plan.converted.insert(culprit) {
                    return Err(failure);
                }
                failure
            }
        };
        if plan.passes.get() >= PASSES_MAX {
            return Err(failure.past_conversion_limit());
        }
    }
}

impl Plan {
    /// Which of several equal scalars was refused: the one that is refused in the same words when
    /// a label stands in for it.
    fn culprit<'de, T: Deserialize<'de>>(
        &mut self,
        root: &Part<'de>,
        failure: &Failure,
        suspects: &[PartId],
    ) -> Option<PartId> {
        if let [only] = suspects {
            return Some(*only);
        }
        let affordable = PASSES_MAX.saturating_sub(self.passes.get());
        let culprit = suspects.iter().copied().take(affordable).find(|suspect| {
            self.probed = Some(*suspect);
            self.run::<T>(root).result.is_err_and(|again| again.repeats(failure, *suspect))
        });
        self.probed = None;
        culprit
    }
}
