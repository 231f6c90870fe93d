//! Deciding, for each string among the inputs, whether another resource explains it.

use std::collections::HashMap;
use std::sync::Arc;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use super::holders::{Holders, Holding, StringId};
use super::inventory::{Inventory, spend_path};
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
pub(super) fn guesses(
    inventory: &Inventory,
    holders: &Holders<'_>,
    budget: &Budget<'_>,
) -> Result<Vec<Guess>> {
    let mut guesser = Guesser { holders, budget, shared: HashMap::new() };
    let (mut guesses, mut edges) = (Vec::new(), Vec::new());
    for (asker, resource) in inventory.resources.iter().enumerate() {
        for_each_string(resource.inputs.view(), &mut |text| {
            let mut guess = guesser.guess(text, resource.rule)?;
            if let Guess::Found(holding) = guess {
                match holders.resource(holding) {
                    own if own == asker => guess = Guess::Literal,
                    target => edges.push(Edge { asker, target, guess: guesses.len() }),
                }
            }
            guesses.push(guess);
            Ok(())
        })?;
    }
    let components = components(inventory.resources.len(), &edges);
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
}

impl Guesser<'_> {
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
fn components(count: usize, edges: &[Edge]) -> Vec<usize> {
    let mut graph = DiGraph::<(), (), usize>::with_capacity(count, edges.len());
    (0..count).for_each(|_| _ = graph.add_node(()));
    for edge in edges {
        graph.add_edge(NodeIndex::new(edge.asker), NodeIndex::new(edge.target), ());
    }
    let mut components = vec![0; count];
    for (number, members) in kosaraju_scc(&graph).into_iter().enumerate() {
        members.into_iter().for_each(|member| components[member.index()] = number);
    }
    components
}

fn for_each_string(view: View<'_>, visit: &mut impl FnMut(&str) -> Result<()>) -> Result<()> {
    if let Some(text) = view.as_value().and_then(Value::as_str) {
        return visit(text);
    }
    let values = view.entries().map(|(_, value)| value);
    view.items().chain(values).try_for_each(|member| for_each_string(member, visit))
}
