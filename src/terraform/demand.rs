//! Which attributes of a resource or module call some references can read.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::declarations::Item;
use crate::value::{PathStep, Text};

/// A step of a reference, or `None` for an index that has to be computed. A wildcard is a splat.
pub(super) type WrittenStep = Option<PathStep>;

#[derive(Default)]
pub(super) struct Demand {
    of_every_instance: Attributes,
    by_instance: HashMap<PathStep, Attributes>,
}

#[derive(Default)]
struct Attributes {
    is_all: bool,
    names: BTreeSet<Text>,
}

impl Demand {
    /// Adds a reference to `item` that goes on with `steps`.
    pub fn add(&mut self, item: &Item, steps: &[WrittenStep]) {
        let has = |setting| item.settings.code(setting).is_some();
        let (instance, attribute) = match steps.split_first() {
            Some((step, rest)) if has("count") => {
                (step.as_ref().and_then(PathStep::index).map(PathStep::Index), rest.first())
            }
            // A splat takes a map for one element, so the next step is the key of an instance.
            Some((Some(PathStep::Wildcard), _)) => (None, None),
            Some((step, rest)) if has("for_each") => {
                (step.as_ref().and_then(PathStep::key).map(PathStep::Key), rest.first())
            }
            _ => (None, steps.first()),
        };
        let attributes = match instance {
            Some(key) => self.by_instance.entry(key).or_default(),
            None => &mut self.of_every_instance,
        };
        match attribute {
            Some(Some(PathStep::Key(name))) => _ = attributes.names.insert(name.clone()),
            _ => attributes.is_all = true,
        }
    }

    /// The attributes that are read of the instance with `key`, unless it is read whole.
    pub fn of(&self, key: Option<PathStep>) -> Option<Vec<&Text>> {
        let own = key.and_then(|key| self.by_instance.get(&key));
        let both = || own.into_iter().chain([&self.of_every_instance]);
        let is_whole = both().any(|attributes| attributes.is_all);
        (!is_whole).then(|| both().flat_map(|attributes| &attributes.names).collect())
    }
}
