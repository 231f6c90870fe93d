//! What references from outside ask of a module: which items, instances and attributes.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::declarations::{Declarations, Item, ItemKind};
use crate::code::{Reference, literal_step};
use crate::syntax::ast::names_in;
use crate::value::{Path, PathStep, Text};

/// An address of three names, an instance and an attribute.
const STEPS_MAX: usize = 5;

/// A step of a reference, or `None` for an index that has to be computed. A wildcard is a splat.
pub(super) type WrittenStep = Option<PathStep>;

/// As much of a reference as decides what the module computes for it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Request {
    /// The address of an item, or of a group such as `var` that is read as a whole.
    pub start: Path,
    /// The instance and the attribute, or the step that is taken from a group.
    pub rest: Vec<WrittenStep>,
}

impl Request {
    pub fn of(reference: Reference<'_>, declarations: &Declarations) -> Self {
        let names = names_in(reference.run, 0).map(|(name, _)| Some(name.into()));
        let indexes = reference.steps.iter().map(|step| literal_step(&step.kind));
        let steps: Vec<WrittenStep> = names.chain(indexes).take(STEPS_MAX).collect();
        let plain =
            steps.iter().map_while(|step| step.clone().filter(|it| *it != PathStep::Wildcard));
        let plain: Path = plain.collect();
        let item = (1..=plain.len()).find_map(|length| declarations.item(plain.get(..length)?));
        let length = item.map_or(1, |item| match item.kind {
            ItemKind::Variable | ItemKind::Local | ItemKind::Output => 0,
            _ if has(item, "count") || has(item, "for_each") => 2,
            _ => 1,
        });
        let start = item.map_or(plain, |item| item.address.clone());
        Self { rest: steps.into_iter().skip(start.len()).take(length).collect(), start }
    }
}

fn has(item: &Item, setting: &str) -> bool {
    item.settings.code(setting).is_some()
}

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
        let (instance, attribute) = match steps.split_first() {
            Some((step, rest)) if has(item, "count") => {
                (step.as_ref().and_then(PathStep::index).map(PathStep::Index), rest.first())
            }
            // A splat takes a map for one element, so the next step is the key of an instance.
            Some((Some(PathStep::Wildcard), _)) => (None, None),
            Some((step, rest)) if has(item, "for_each") => {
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
