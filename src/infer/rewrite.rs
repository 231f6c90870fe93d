//! Writing the guesses into the inputs.

use std::sync::Arc;

use super::findings::{Findings, Reason, Reference, Skipped};
use super::guess::Guess;
use super::holders::{Holders, hidden};
use super::inventory::{Resource, spend_path};
use crate::code::ast::Expr;
use crate::document::{Node, Shape, Tree, View};
use crate::error::Result;
use crate::eval::Budget;
use crate::source::Span;
use crate::syntax::{Delimiters, print};
use crate::value::{Builder, Path, PathStep, Text, Value};

/// The nodes that it makes have no positions, so no later error can show a line of a state file.
pub(super) struct Rewriter<'a> {
    /// One for each string that is still to come.
    guesses: std::vec::IntoIter<Guess>,
    holders: &'a Holders<'a>,
    delimiters: Delimiters,
    budget: &'a Budget<'a>,
    /// The input at hand, fit for a report.
    at: Path,
    findings: Findings,
    tree: Tree,
}

impl<'a> Rewriter<'a> {
    pub fn new(
        guesses: Vec<Guess>,
        holders: &'a Holders<'a>,
        delimiters: Delimiters,
        budget: &'a Budget<'a>,
    ) -> Self {
        let (at, findings, tree) = Default::default();
        Self { guesses: guesses.into_iter(), holders, delimiters, budget, at, findings, tree }
    }

    /// To be called for each resource in turn.
    pub fn inputs_of(&mut self, resource: &Resource) -> Result<Node> {
        self.at = resource.address.clone();
        self.node(resource.inputs.view(), false).map_err(|error| error.under_key(&resource.address))
    }

    /// What was found, and the tree that the inputs are in.
    pub fn finish(self) -> (Findings, Tree) {
        (self.findings, self.tree)
    }

    fn node(&mut self, view: View<'_>, is_secret: bool) -> Result<Node> {
        let is_secret = is_secret || view.is_sensitive;
        let node = match view.shape() {
            Shape::Scalar(value) => self.scalar(value)?,
            Shape::Tagged(tag) => {
                let content = self.node(view.under_tag(), is_secret)?;
                self.tree.tagged(content, Some(tag))
            }
            Shape::Sequence(length) => {
                self.budget.limits.check_nesting(self.at.len() + 1)?;
                let mut items = Vec::with_capacity(length);
                for (index, item) in view.unmarked().items().enumerate() {
                    items.push(self.member(index.into(), item, is_secret)?);
                }
                self.tree.items(items)
            }
            Shape::Mapping(length) => {
                self.budget.limits.check_nesting(self.at.len() + 1)?;
                let mut entries = Vec::with_capacity(length);
                for (key, value) in view.unmarked().entries() {
                    let value = self.member(key.step(), value, is_secret)?;
                    entries.push((escaped(key.text, self.delimiters), value));
                }
                self.tree.entries(entries)
            }
        };
        Ok(node.secret_if(view.is_sensitive))
    }

    fn member(&mut self, step: PathStep, view: View<'_>, is_secret: bool) -> Result<Node> {
        self.at.push(if is_secret { hidden(&step) } else { step });
        let rewritten = self.node(view, is_secret);
        self.at.pop();
        rewritten
    }

    #[inline(never)]
    fn scalar(&mut self, value: &Value) -> Result<Node> {
        let unchanged = || Node::scalar(value.clone(), Span::default());
        let Some(text) = value.as_str() else { return Ok(unchanged()) };
        match self.guesses.next().unwrap_or(Guess::Literal) {
            Guess::Literal => {}
            Guess::Found(holding) => {
                let route = self.holders.route(holding);
                spend_path(self.budget, &route.path)?;
                let at = self.copy_of_path()?;
                self.findings.references.push(Reference { at, to: route.shown });
                let template = Expr::reference_to(&route.path).to_template(self.delimiters);
                let reference = Node::scalar(template, Span::default());
                return Ok(reference.secret_if(route.has_secret_key));
            }
            Guess::OnCycle(holding) => {
                let target = self.holders.route(holding).shown;
                spend_path(self.budget, &target)?;
                self.skip(Reason::Cycle, [target].into())?;
            }
            Guess::Ambiguous(candidates) => self.skip(Reason::Ambiguous, candidates)?,
        }
        Ok(if self.delimiters.occur_in(text) {
            Node::scalar(escaped(text, self.delimiters), Span::default())
        } else {
            unchanged()
        })
    }

    fn skip(&mut self, reason: Reason, candidates: Arc<[Path]>) -> Result<()> {
        let at = self.copy_of_path()?;
        self.findings.skipped.push(Skipped { at, reason, candidates });
        Ok(())
    }

    fn copy_of_path(&self) -> Result<Path> {
        spend_path(self.budget, &self.at).map(|()| self.at.clone())
    }
}

/// The template that gives exactly `text`.
pub(super) fn escaped(text: &str, delimiters: Delimiters) -> Text {
    if delimiters.occur_in(text) { print::escaped(text, delimiters).into() } else { text.into() }
}
