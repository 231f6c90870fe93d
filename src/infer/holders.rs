//! Which resources have a string among their outputs, and which of those a resource may refer to.
//!
//! Resources are ranked so that each group is a run. A rule is then a few ranges of ranks, and
//! finding the allowed holders of a string takes a few binary searches, however many there are.

use std::collections::HashMap;
use std::ops::Range;

use smallvec::SmallVec;

use super::inventory::{ID, Inventory, NAME, OTHER_IDENTITIES, Resource, Rule};
use crate::error::Result;
use crate::eval::Budget;
use crate::limits::Limits;
use crate::value::{Path, PathStep, Text, UNKNOWN_SENTINEL, Value};

/// The most holders that a search gives.
const CANDIDATES_MAX: usize = 10;

pub(super) struct Holders<'a> {
    resources: &'a [Resource],
    /// The positions of the resources, by rank.
    ranked: Vec<usize>,
    /// For each rule, the ranks that it allows, in order.
    allowed: Vec<Vec<Range<usize>>>,
    places: Vec<OutputRef<'a>>,
    strings: HashMap<&'a str, StringId>,
    /// For each string, one entry for each resource that has it, sorted by claim and rank.
    holdings: Vec<SmallVec<[Holding; 1]>>,
}

/// Stands for a string that some resource has.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct StringId(usize);

/// The best output at which one resource has a string.
#[derive(Clone, Copy)]
pub(super) struct Holding {
    pub claim: Claim,
    rank: usize,
    place: usize,
}

/// Strongest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Claim {
    Id,
    OtherIdentity,
    Name,
    Output,
}

/// An output at any depth. Paths are only spelled out for the few that are used.
struct OutputRef<'a> {
    value: &'a Value,
    /// The place around it, and its position in there.
    parent: Option<(usize, usize)>,
}

/// The way to an output.
pub(super) struct Route {
    pub path: Path,
    /// The same, with the keys of secret maps hidden.
    pub shown: Path,
    pub has_secret_key: bool,
}

impl<'a> Holders<'a> {
    pub fn new(inventory: &'a Inventory) -> Self {
        let resources = inventory.resources.as_slice();
        let (ranked, allowed) = rank(inventory);
        let outputs = resources.iter().map(|resource| resource.outputs.extent().nodes as usize);
        let mut holders = Self {
            resources,
            ranked,
            allowed,
            places: Vec::with_capacity(outputs.sum()),
            strings: HashMap::with_capacity(2 * resources.len()),
            holdings: Vec::new(),
        };
        (0..resources.len()).for_each(|rank| holders.add_outputs(rank));
        holders.holdings.iter_mut().for_each(|list| list.sort_by_key(|holding| holding.claim));
        holders
    }

    /// Goes breadth first through sorted keys, so a string is first met at its shortest path.
    fn add_outputs(&mut self, rank: usize) {
        let root = self.places.len();
        self.places
            .push(OutputRef { value: &self.resources[self.ranked[rank]].outputs, parent: None });
        let mut next = root;
        while let Some(&OutputRef { value, .. }) = self.places.get(next) {
            let members = value.exposed().members().enumerate();
            self.places
                .extend(members.map(|(at, value)| OutputRef { value, parent: Some((next, at)) }));
            next += 1;
        }
        let names = self.places[root].value.as_mapping().map_or(&[][..], |entries| entries);
        let others = OTHER_IDENTITIES.map(|name| (name, Claim::OtherIdentity));
        for (name, claim) in
            [(ID, Claim::Id)].into_iter().chain(others).chain([(NAME, Claim::Name)])
        {
            if let Ok(position) = names.binary_search_by(|(key, _)| key.as_str().cmp(name)) {
                self.add(Holding { claim, rank, place: root + 1 + position });
            }
        }
        (root..next).for_each(|place| self.add(Holding { claim: Claim::Output, rank, place }));
    }

    fn add(&mut self, holding: Holding) {
        let text = self.places[holding.place].value.exposed().as_str();
        // In a scope the sentinel is an unknown, so a reference would not give it back.
        let Some(text) = text.filter(|text| !text.is_empty() && *text != UNKNOWN_SENTINEL) else {
            return;
        };
        let StringId(id) = *self.strings.entry(text).or_insert_with(|| {
            self.holdings.push(SmallVec::new());
            StringId(self.holdings.len() - 1)
        });
        let list = &mut self.holdings[id];
        if list.last().is_none_or(|last| last.rank != holding.rank) {
            list.push(holding);
        }
    }

    pub fn find(&self, text: &str) -> Option<StringId> {
        self.strings.get(text).copied()
    }

    pub fn is_shared(&self, string: StringId) -> bool {
        self.holdings[string.0].len() > 1
    }

    /// The first few holders that `rule` allows, among those with the strongest claim that it allows.
    pub fn candidates(
        &self,
        string: StringId,
        rule: Option<usize>,
        budget: &Budget<'_>,
    ) -> Result<SmallVec<[Holding; CANDIDATES_MAX]>> {
        let everyone = 0..self.resources.len();
        let allowed = rule.map_or(std::slice::from_ref(&everyone), |rule| &self.allowed[rule]);
        let mut found = SmallVec::new();
        let mut weaker = self.holdings[string.0].as_slice();
        while let Some(strongest) = weaker.first().filter(|_| found.is_empty()) {
            let (mut holdings, mut ranges);
            (holdings, weaker) =
                weaker.split_at(weaker.partition_point(|other| other.claim == strongest.claim));
            ranges = allowed;
            // Each list in turn leaps to where the other one stands.
            while let ([holding, rest @ ..], [range, ..]) = (holdings, ranges)
                && found.len() < CANDIDATES_MAX
            {
                budget.spend_steps(1)?;
                if holding.rank < range.start {
                    holdings = &holdings[holdings.partition_point(|it| it.rank < range.start)..];
                } else if holding.rank >= range.end {
                    ranges = &ranges[ranges.partition_point(|it| it.end <= holding.rank)..];
                } else {
                    found.push(*holding);
                    holdings = rest;
                }
            }
        }
        Ok(found)
    }

    /// The position of the holder among the resources.
    pub fn resource(&self, holding: Holding) -> usize {
        self.ranked[holding.rank]
    }

    pub fn route(&self, holding: Holding) -> Route {
        let first = self.places[holding.place].parent;
        let upwards = std::iter::successors(first, |(place, _)| self.places[*place].parent);
        let upwards: SmallVec<[_; 4]> = upwards.collect();
        let address = self.resources[self.resource(holding)].address.iter().cloned();
        let steps = upwards.iter().rev().map(|(place, position)| {
            match self.places[*place].value.exposed().as_mapping() {
                Some(entries) => PathStep::Key(entries[*position].0.clone()),
                None => PathStep::Index(*position),
            }
        });
        let path: Path = address.chain(steps).collect();
        let secret =
            upwards.iter().rposition(|(place, _)| self.places[*place].value.is_sensitive());
        let open_steps = path.len() - secret.map_or(0, |last| last + 1);
        let shown: Path = (path.iter().enumerate())
            .map(|(at, step)| if at < open_steps { step.clone() } else { hidden(step) })
            .collect();
        Route { has_secret_key: shown.contains(&PathStep::Sensitive), path, shown }
    }
}

/// A step inside a secret, fit for a report.
pub(super) fn hidden(step: &PathStep) -> PathStep {
    if let PathStep::Key(_) = step { PathStep::Sensitive } else { step.clone() }
}

/// The resources by rank, and the ranks that each rule allows. Groups are in the order of their
/// components, and then of their first addresses.
fn rank(inventory: &Inventory) -> (Vec<usize>, Vec<Vec<Range<usize>>>) {
    let count = inventory.resources.len();
    let mut numbers: HashMap<&Text, usize> = HashMap::new();
    let mut groups: Vec<SmallVec<[usize; 2]>> = Vec::new();
    for (position, resource) in inventory.resources.iter().enumerate() {
        let number = *numbers.entry(&resource.group).or_insert_with(|| {
            groups.push(SmallVec::new());
            groups.len() - 1
        });
        groups[number].push(position);
    }
    let group_of = |members: &[usize]| &inventory.resources[members[0]].group;
    // A file may make a loop of components.
    let around = |group| {
        std::iter::successors(inventory.components.get(group), |it| inventory.components.get(*it))
            .take(Limits::DEFAULT.nesting.into())
    };
    if !inventory.components.is_empty() {
        groups.sort_by_cached_key(|members| {
            Vec::from_iter(Vec::from_iter(around(group_of(members))).into_iter().rev())
        });
    }
    let (mut ranked, mut runs) =
        (Vec::with_capacity(count), HashMap::<&Text, Range<usize>>::with_capacity(groups.len()));
    for members in &groups {
        let start = ranked.len();
        ranked.extend_from_slice(members);
        for name in [group_of(members)].into_iter().chain(around(group_of(members))) {
            runs.entry(name).or_insert(start..start).end = ranked.len();
        }
    }
    let runs_of = |names: &[Text]| {
        let mut listed: Vec<_> = names.iter().filter_map(|name| runs.get(name).cloned()).collect();
        listed.sort_unstable_by_key(|run| (run.start, std::cmp::Reverse(run.end)));
        listed.dedup_by(|inner, outer| inner.end <= outer.end);
        listed
    };
    let allowed = inventory.rules.iter().map(|rule| match rule {
        Rule::Only(names) => runs_of(names),
        Rule::AllBut(names) => {
            let barred = runs_of(names);
            let starts = [0].into_iter().chain(barred.iter().map(|run| run.end));
            let ends = barred.iter().map(|run| run.start).chain([count]);
            starts.zip(ends).map(|(start, end)| start..end).filter(|gap| !gap.is_empty()).collect()
        }
    });
    let allowed = allowed.collect();
    (ranked, allowed)
}
