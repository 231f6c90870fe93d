//! The resources to work on, whichever format they came in.

use std::collections::HashMap;

use crate::code::ast::Expr;
use crate::document::Document;
use crate::error::{Error, Result};
use crate::eval::Budget;
use crate::source::{SourceMap, Span};
use crate::value::{Extent, Path, PathStep, Text, Value};

pub(super) const ID: &str = "id";
/// The outputs that name a resource, if no `id` does.
pub(super) const OTHER_IDENTITIES: [&str; 2] = ["arn", "self_link"];

/// The output that names a resource, if none of those does. It is an input too.
pub(super) const NAME: &str = "name";

#[derive(Default)]
pub(super) struct Inventory {
    pub resources: Vec<Resource>,
    pub rules: Vec<Rule>,
    /// The component directly around each group or component that has one. A rule may name a component.
    pub components: HashMap<Text, Text>,
}

pub(super) struct Resource {
    pub address: Path,
    /// What a [`Rule`] calls it: its type, its block in Terraform, its URN in Pulumi.
    pub group: Text,
    /// The position of the rule that limits it, if one does.
    pub rule: Option<usize>,
    /// Where the file records them, the rule of each input that may refer to anything.
    pub rules_of_inputs: Option<HashMap<Text, usize>>,
    pub sharing: Sharing,
    /// A map.
    pub inputs: Document,
    /// A map, with the `id` in it.
    pub outputs: Value,
    pub span: Span,
}

/// How to tell that a resource only shares a value with another, and has not got it from there.
#[derive(Clone, Copy)]
pub(super) struct Sharing {
    /// The other was given it too.
    pub by_inputs: bool,
    /// The other has it under the same last key.
    pub by_key: bool,
}

/// The groups that a resource may refer to.
pub(super) enum Rule {
    Only(Vec<Text>),
    AllBut(Vec<Text>),
}

impl Inventory {
    /// Gives the position of the new rule.
    pub fn add_rule(&mut self, rule: Rule) -> usize {
        self.rules.push(rule);
        self.rules.len() - 1
    }

    /// The rule for recorded dependencies. A resource without any is free.
    pub fn add_dependencies(&mut self, groups: Vec<Text>) -> Option<usize> {
        (!groups.is_empty()).then(|| self.add_rule(Rule::Only(groups)))
    }

    /// Sorts the resources by address, and makes sure that all fit into one tree.
    pub fn sorted(mut self, sources: &SourceMap) -> Result<Self> {
        self.resources.sort_by(|a, b| a.address.cmp(&b.address));
        let clashes = self.resources.array_windows().filter_map(|[first, second]| {
            let error =
                clash(&first.address, &second.address)?.located(sources.locate(second.span));
            Some(match sources.locate(first.span) {
                None => error,
                other => error.with_note("the other one", other),
            })
        });
        let shadowed = self.shadowed_by_a_type().map(|resource| {
            Error::format("a reference to this resource would read the type of the same name")
                .with_detail(&resource.address)
                .located(sources.locate(resource.span))
        });
        match clashes.chain(shadowed).reduce(Error::and) {
            Some(error) => Err(error.without_excerpts()),
            None => Ok(self),
        }
    }

    /// `self["a b"]` stands for the type `a b` if there is one, and not for a `self` of that name.
    fn shadowed_by_a_type(&self) -> impl Iterator<Item = &Resource> {
        self.resources.iter().filter(|resource| match &*resource.address {
            [PathStep::Key(root), name, ..] if root == "self" => {
                self.resources.binary_search_by(|it| it.address.first().cmp(&Some(name))).is_ok()
                    && Expr::reference_to(&Path::from_iter([name.clone()]))
                        == Expr::reference_to(&Path::from_iter([root.clone().into(), name.clone()]))
            }
            _ => false,
        })
    }
}

/// Why two addresses that are neighbours in sorted order cannot both be in a tree.
fn clash(first: &Path, second: &Path) -> Option<Error> {
    let shared = first.iter().zip(second.iter()).take_while(|(a, b)| a == b).count();
    let message = match (first.get(shared), second.get(shared)) {
        (None, None) => "two resources have the same address",
        (None, Some(_)) | (Some(PathStep::Key(_)), Some(PathStep::Index(_))) => {
            "these instances do not all have the same kind of key"
        }
        _ => return None,
    };
    Some(Error::format(message).with_detail(Path::from(first.get(..shared)?)))
}

/// Pays for a copy of `path`. A file can make many long paths out of few bytes.
pub(super) fn spend_path(budget: &Budget<'_>, path: &[PathStep]) -> Result<()> {
    let length = |step: &PathStep| if let PathStep::Key(key) = step { key.len() as u64 } else { 0 };
    budget.spend_bytes(Extent::of_members(path.len()) + path.iter().map(length).sum::<u64>())
}
