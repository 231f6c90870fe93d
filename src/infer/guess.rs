//! Deciding, for each string among the inputs, whether another resource explains it.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use super::holders::{Claim, Holders, Holding, StringId};
use super::inventory::{Inventory, NAME, Resource, spend_path};
use crate::document::View;
use crate::error::Result;
use crate::eval::Budget;
use crate::value::{Path, Value};

#[derive(Clone)]
pub(super) enum Guess {
    Literal,
    Found(Holding),
    OnCycle(Holding),
    Ambiguous(Arc<[Path]>),
}

/// One guess for each string among the inputs, in the order of the resources and of their inputs.
pub(super) fn guesses<'a>(
    inventory: &'a Inventory,
    holders: &'a Holders<'a>,
    budget: &'a Budget<'a>,
) -> Result<Vec<Guess>> {
    let mut guesser = Guesser { holders, budget, shared: HashMap::new(), held: HashMap::new() };
    let (mut guesses, mut edges) = (Vec::new(), Vec::new());
    for (asker, resource) in inventory.resources.iter().enumerate() {
        for_each_string(resource.inputs.view(), &mut |string| {
            let mut guess =
                match resource.rules_of_inputs.as_ref().map(|rules| rules.get(string.input)) {
                    None => guesser.guess(string.text, resource.rule)?,
                    Some(None) => Guess::Literal,
                    Some(rule) => guesser.guess(string.text, rule.copied())?,
                };
            if let Guess::Found(holding) = guess {
                match holders.resource(holding) {
                    own if own == asker => guess = Guess::Literal,
                    other
                        if guesser.is_only_shared(
                            resource,
                            string,
                            holding.claim,
                            (other, &inventory.resources[other]),
                        ) =>
                    {
                        guess = Guess::Literal
                    }
                    target => edges.push(Edge { asker, target, guess: guesses.len() }),
                }
            }
            guesses.push(guess);
            Ok(())
        })?;
    }
    let components =
        components(inventory.resources.len(), edges.iter().map(|edge| (edge.asker, edge.target)));
    for edge in edges.iter().filter(|edge| components[edge.asker] == components[edge.target]) {
        if let Guess::Found(holding) = guesses[edge.guess] {
            guesses[edge.guess] = Guess::OnCycle(holding);
        }
    }
    Ok(guesses)
}

struct Guesser<'a> {
    holders: &'a Holders<'a>,
    budget: &'a Budget<'a>,
    /// By string and rule, since thousands of resources may ask the same question.
    shared: HashMap<(StringId, Option<usize>), Guess>,
    /// For each candidate so far, the strings of its inputs, and those of its outputs with their last keys.
    held: HashMap<usize, HashSet<(&'a str, Option<&'a str>)>>,
}

impl<'a> Guesser<'a> {
    /// Whether `asker` and the only candidate merely have the same tag, region or name.
    fn is_only_shared(
        &mut self,
        asker: &Resource,
        string: InputString<'a>,
        claim: Claim,
        (position, other): (usize, &'a Resource),
    ) -> bool {
        match claim {
            Claim::Id | Claim::OtherIdentity => false,
            Claim::Name => {
                string.input == NAME && string.is_whole_input && asker.rules_of_inputs.is_none()
            }
            Claim::Output => {
                let held = self.held.entry(position).or_insert_with(|| {
                    let mut held = HashSet::new();
                    _ = for_each_string(other.inputs.view(), &mut |it| {
                        held.insert((it.text, None));
                        Ok(())
                    });
                    _ = for_each_string(View::of_value(&other.outputs), &mut |it| {
                        held.insert((it.text, Some(it.last_key)));
                        Ok(())
                    });
                    held
                });
                asker.sharing.by_inputs && held.contains(&(string.text, None))
                    || asker.sharing.by_key && held.contains(&(string.text, Some(string.last_key)))
            }
        }
    }
    /// The asker counts as a holder like any other, so the answer does not depend on who it is.
    fn guess(&mut self, text: &str, rule: Option<usize>) -> Result<Guess> {
        let Some(string) = self.holders.find(text) else { return Ok(Guess::Literal) };
        if !self.holders.is_shared(string) {
            return self.search(string, rule);
        }
        if let Some(known) = self.shared.get(&(string, rule)) {
            return Ok(known.clone());
        }
        let guess = self.search(string, rule)?;
        self.shared.insert((string, rule), guess.clone());
        Ok(guess)
    }

    fn search(&self, string: StringId, rule: Option<usize>) -> Result<Guess> {
        Ok(match self.holders.candidates(string, rule, self.budget)?.as_slice() {
            [] => Guess::Literal,
            [only] => Guess::Found(*only),
            several => {
                let mut paths: Vec<Path> =
                    several.iter().map(|holding| self.holders.route(*holding).shown).collect();
                paths.iter().try_for_each(|path| spend_path(self.budget, path))?;
                paths.sort_unstable();
                Guess::Ambiguous(paths.into())
            }
        })
    }
}

/// A guess that one resource refers to another.
struct Edge {
    asker: usize,
    target: usize,
    guess: usize,
}

/// The strongly connected component of each resource. An edge is on a cycle if it stays within one.
pub(super) fn components(
    count: usize,
    edges: impl ExactSizeIterator<Item = (usize, usize)>,
) -> Vec<usize> {
    let mut graph = DiGraph::<(), (), usize>::with_capacity(count, edges.len());
    (0..count).for_each(|_| _ = graph.add_node(()));
    for (from, to) in edges {
        graph.add_edge(NodeIndex::new(from), NodeIndex::new(to), ());
    }
    let mut components = vec![0; count];
    for (number, members) in kosaraju_scc(&graph).into_iter().enumerate() {
        members.into_iter().for_each(|member| components[member.index()] = number);
    }
    components
}

/// A string among the inputs of a resource.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct InputString<'a> {
    pub text: &'a str,
    /// The name of the input that it is in.
    pub input: &'a str,
    pub last_key: &'a str,
    is_whole_input: bool,
}

pub(super) fn for_each_string<'a>(
    inputs: View<'a>,
    visit: &mut impl FnMut(InputString<'a>) -> Result<()>,
) -> Result<()> {
    fn walk<'a>(
        view: View<'a>,
        at: InputString<'a>,
        visit: &mut impl FnMut(InputString<'a>) -> Result<()>,
    ) -> Result<()> {
        let view = view.under_tag();
        if let Some(text) = view.as_value().and_then(Value::as_str) {
            return visit(InputString { text, ..at });
        }
        let inside = InputString { is_whole_input: false, ..at };
        view.items().try_for_each(|item| walk(item, inside, visit))?;
        view.entries().try_for_each(|(key, value)| {
            walk(value, InputString { last_key: key.text, ..inside }, visit)
        })
    }
    inputs.entries().try_for_each(|(key, value)| {
        walk(
            value,
            InputString { text: "", input: key.text, last_key: key.text, is_whole_input: true },
            visit,
        )
    })
}
