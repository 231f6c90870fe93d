//! What answers a reference.

use std::cell::Cell;
use std::sync::Arc;

use crate::code::{Kind, Op, Ops, Reference};
use crate::error::{Error, Result};

use crate::value::{PathStep, Text, Value};

/// One of the places where a reference is looked up.
pub(crate) trait Resolver {
    /// Whether `root` may be the first name of a path that it has.
    fn has_root(&self, root: &str) -> bool;

    /// The answer to the names that a reference starts with, where that is quick to find.
    fn peek(&self, _: Reference<'_>) -> Option<Result<Value>> {
        None
    }

    /// Reads as little as it must to answer `path`, given what is needed of the value there.
    /// While a value is pending, the error says that the evaluation is suspended.
    fn resolve(&self, path: &[PathStep], needs: &[Need]) -> Result<Lookup>;

    /// For code in a dotenv file, the value of the entry `name` above it.
    fn earlier_entry(&self, _name: &str) -> Result<Option<Value>> {
        Ok(None)
    }

    /// Its first names, to suggest one.
    fn roots(&self) -> Option<Arc<[Text]>> {
        None
    }

    /// Whether its answer to `path` already takes in what the scope has there.
    fn covers_scope(&self, _path: &[PathStep]) -> bool {
        false
    }
}

pub(crate) enum Lookup {
    /// The value at the first `used` steps. The evaluator takes the others.
    Found { value: Value, used: usize },
    /// Only the first `matched` steps exist. `names` are the keys there, to suggest one.
    Missing { matched: usize, names: Option<Arc<[Text]>> },
    /// The path leads to the very key that reads it. This is the error if nothing else answers.
    Itself(Error),
}

impl Lookup {
    pub const NOTHING: Self = Self::Missing { matched: 0, names: None };
}

/// One step of what is read from a value. With none left, all of it is. A resolver may put
/// anything in place of the members that are not read.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Need {
    Member(PathStep),
    /// Each element of a sequence, or else the value itself.
    Splat,
    /// A member that there is no telling of yet.
    AnyMember,
    /// The keys of a map, or the length of a sequence.
    Shape,
}

impl Need {
    /// What `steps` read.
    pub fn of_steps<'c>(code: Ops<'c>, steps: &'c [Op]) -> impl Iterator<Item = Need> + use<'c> {
        // An index in brackets ends the reach of a `.*`, and applies to its result.
        let mut is_in_dotted_splat = false;
        steps.iter().map_while(move |step| {
            is_in_dotted_splat |= matches!(step.kind, Kind::DottedSplat);
            (step.is_dotted() || !is_in_dotted_splat).then(|| match code.literal_step(step) {
                Some(PathStep::Wildcard) => Self::Splat,
                Some(step) => Self::Member(step),
                None => Self::AnyMember,
            })
        })
    }

    /// What `reference` reads of the value at its literal path.
    pub fn after_literal_path(Reference { code, steps }: Reference<'_>) -> Vec<Need> {
        let is_literal = |step: &&Op| !step.is_splat() && code.literal_step(step).is_some();
        let rest = &steps[steps.iter().take_while(is_literal).count()..];
        Self::trimmed(&Vec::from_iter(Self::of_steps(code, rest))).into()
    }

    /// `needs` without the last ones that rule nothing out.
    pub fn trimmed(needs: &[Need]) -> &[Need] {
        let last = needs.iter().rposition(|need| matches!(need, Self::Member(_) | Self::Shape));
        last.map_or(&[], |last| &needs[..=last])
    }
}

/// What a Terraform module answers for a config beside it.
pub(crate) struct ModuleNames<'a> {
    /// Its variables, locals, resources, calls and outputs.
    pub declared: &'a dyn Resolver,
    /// `path` and `terraform`, which are common keys in a config too.
    pub built_in: &'a dyn Resolver,
    /// For code that fails once the flag is set: it may count on a block that a provider adds.
    pub second_reading: Option<(&'a Cell<bool>, &'a ModuleNames<'a>)>,
}
