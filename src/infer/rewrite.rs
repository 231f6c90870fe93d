//! Writing the guesses into the inputs.

use std::sync::Arc;

use super::findings::{Findings, Reason, Reference, Skipped};
use super::guess::{Guess, text_of};
use super::holders::{Holders, hidden};
use super::inventory::{Resource, spend_path};
use crate::document::{Entry, Kind, Node};
use crate::error::{Result, Span};
use crate::eval::Budget;
use crate::syntax::ast::Expr;
use crate::syntax::{Delimiters, print};
use crate::value::{Path, PathStep, Text};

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
}

impl<'a> Rewriter<'a> {
    pub fn new(
        guesses: Vec<Guess>,
        holders: &'a Holders<'a>,
        delimiters: Delimiters,
        budget: &'a Budget<'a>,
    ) -> Self {
        let (at, findings) = Default::default();
        Self { guesses: guesses.into_iter(), holders, delimiters, budget, at, findings }
    }

    /// To be called for each resource in turn.
    pub fn inputs_of(&mut self, resource: &Resource) -> Result<Node> {
        self.at = resource.address.clone();
        self.node(&resource.inputs, false).map_err(|error| error.under_key(&resource.address))
    }

    pub fn into_findings(self) -> Findings {
        self.findings
    }

    /// The template that gives exactly `text`.
    pub fn escaped(&self, text: &str) -> Text {
        if self.delimiters.occur_in(text) {
            print::escaped(text, self.delimiters).into()
        } else {
            text.into()
        }
    }

    fn node(&mut self, node: &Node, is_secret: bool) -> Result<Node> {
        let kind = match &node.kind {
            Kind::Secret(inner) => return self.node(inner, true).map(Node::secret),
            Kind::Sequence(items) => {
                self.budget.limits.check_nesting(self.at.len() + 1)?;
                let mut rewritten = Vec::with_capacity(items.len());
                for (index, item) in items.iter().enumerate() {
                    rewritten.push(self.member(index.into(), item, is_secret)?);
                }
                Kind::Sequence(rewritten.into())
            }
            Kind::Mapping(entries) => {
                self.budget.limits.check_nesting(self.at.len() + 1)?;
                let mut rewritten = Vec::with_capacity(entries.len());
                for Entry { key, value } in entries.iter() {
                    let value = self.member(key.key().into(), value, is_secret)?;
                    let key = Node::scalar(self.escaped(key.key_text()), Span::default());
                    rewritten.push(Entry { key, value });
                }
                Kind::Mapping(rewritten.into())
            }
            _ => return self.scalar(node),
        };
        Ok(Node::new(kind, Span::default()))
    }

    fn member(&mut self, step: PathStep, node: &Node, is_secret: bool) -> Result<Node> {
        self.at.push(if is_secret { hidden(&step) } else { step });
        let rewritten = self.node(node, is_secret);
        self.at.pop();
        rewritten
    }

    #[inline(never)]
    fn scalar(&mut self, node: &Node) -> Result<Node> {
        let unchanged = || Node::new(node.kind.clone(), Span::default());
        let Some(text) = text_of(node) else { return Ok(unchanged()) };
        match self.guesses.next().unwrap_or(Guess::Literal) {
            Guess::Literal => {}
            Guess::Found(holding) => {
                let route = self.holders.route(holding);
                spend_path(self.budget, &route.path)?;
                let at = self.copy_of_path()?;
                self.findings.references.push(Reference { at, to: route.shown });
                let template = Expr::reference_to(&route.path).to_template(self.delimiters);
                let reference = Node::scalar(template, Span::default());
                return Ok(if route.has_secret_key { reference.secret() } else { reference });
            }
            Guess::OnCycle(holding) => {
                let target = self.holders.route(holding).shown;
                spend_path(self.budget, &target)?;
                self.skip(Reason::Cycle, [target].into())?;
            }
            Guess::Ambiguous(candidates) => self.skip(Reason::Ambiguous, candidates)?,
        }
        Ok(if self.delimiters.occur_in(text) {
            Node::scalar(self.escaped(text), Span::default())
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
