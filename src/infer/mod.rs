//! Turning the literal values of imported resources back into references.
//!
//! [`Inference::new`] reads Terraform's state, the output of `terraform show -json` or of
//! `pulumi stack export`, or a plain list of resources. It gives a config in which each string that
//! another resource explains is a reference, and says what it left alone.

// Each module uses only those above it.
mod inventory;

mod read;

mod holders;

mod guess;

mod layout;

mod findings;

mod rewrite;

#[cfg(feature = "terraform")]
mod write_back;

pub use findings::{Reason, Reference, Skipped};
#[cfg(feature = "terraform")]
pub use write_back::rewrite;

use std::fmt;

use crate::document::{Document, Node, Tree};
use crate::error::{Error, Result};
use crate::eval::{Budget, Scope};
use crate::limits::Limits;
use crate::options::Options;
use crate::value::{Path, PathStep, Value};
use findings::Findings;
use holders::Holders;
use rewrite::Rewriter;

/// What each key and value of the input counts against the byte limit.
const NODE_BYTES: u64 = 32;

/// A config recovered from resources, with the references that were found and those that were not.
///
/// Nothing in it depends on the order of the resources. `Debug` redacts secrets.
///
/// ```
/// use hil_eval::infer::Inference;
/// use hil_eval::{Document, Options};
/// use serde_json::json;
///
/// let resources = Document::from_serialize(json!({"resources": [
///     {"type": "vpc", "name": "main", "id": "vpc-1", "inputs": {}},
///     {"type": "subnet", "name": "a", "id": "subnet-1", "inputs": {"vpc": "vpc-1"}},
/// ]}))?;
/// let inference = Inference::new(&resources, &Options::new())?;
/// assert_eq!(
///     json!(inference.config()),
///     json!({"subnet": {"a": {"vpc": "$<vpc.main.id>"}}, "vpc": {"main": {}}}),
/// );
/// assert_eq!(inference.references()[0].at, "subnet.a.vpc");
/// # Ok::<(), hil_eval::Error>(())
/// ```
#[derive(Clone)]
pub struct Inference {
    config: Document,
    findings: Findings,
    /// By address, sorted.
    outputs: Vec<(Path, Value)>,
    allowance: Allowance,
}

/// What it takes to start a budget.
#[derive(Clone, Copy)]
struct Allowance {
    limits: Limits,
    input_bytes: u64,
}

impl Allowance {
    fn spend<T>(self, work: impl FnOnce(&Budget<'_>) -> Result<T>) -> Result<T> {
        let mut scope = Scope::new();
        scope.set_limits(self.limits);
        work(&scope.budget(self.input_bytes))
    }
}

impl Inference {
    /// Infers the references among the resources of a document, whose format it tells by the content.
    ///
    /// Of the options, the delimiters and the limits apply. No error quotes the document's values.
    pub fn new(resources: &Document, options: &Options) -> Result<Self> {
        options.limits.check_parts(resources.tree().ids().count(), NODE_BYTES).map_err(
            |limit| {
                Error::new(limit).located(resources.location(&Path::default())).without_excerpts()
            },
        )?;
        let allowance =
            Allowance { limits: options.limits, input_bytes: resources.sources().end() };
        let delimiters = options.delimiters.unwrap_or_default();
        allowance.spend(|budget| {
            let inventory = read::inventory(resources, budget)?;
            let holders = Holders::new(&inventory);
            let guesses = guess::guesses(&inventory, &holders, budget)?;
            let mut rewriter = Rewriter::new(guesses, &holders, delimiters, budget);
            let inputs = inventory.resources.iter().map(|resource| rewriter.inputs_of(resource));
            let addresses = inventory.resources.iter().map(|resource| &resource.address);
            let inputs = addresses.zip(inputs).map(|(address, inputs)| Ok((address, inputs?)));
            let inputs = inputs.collect::<Result<Vec<_>>>()?;
            let (findings, tree) = rewriter.finish();
            let config = layout::document(
                tree,
                &inputs,
                &|key, _| rewrite::escaped(key, delimiters),
                budget,
            )?;
            let resources = inventory.resources.into_iter();
            let outputs = resources.map(|resource| (resource.address, resource.outputs)).collect();
            Ok(Self { config, findings, outputs, allowance })
        })
    }

    /// The inputs of each resource under its address, with references in place of the strings that
    /// they explain and all other markers escaped. What the document marks as secret is sensitive.
    pub fn config(&self) -> &Document {
        &self.config
    }

    /// The references in the config, in its order.
    pub fn references(&self) -> &[Reference] {
        &self.findings.references
    }

    /// The strings that other resources could explain but that stay literal, in the config's order.
    pub fn skipped(&self) -> &[Skipped] {
        &self.findings.skipped
    }

    /// The outputs of each resource under its address. With these as the scope, the config renders
    /// as the inputs that it was made from.
    ///
    /// ```
    /// use hil_eval::infer::Inference;
    /// use hil_eval::{Document, Options, RawConfig, Scope};
    ///
    /// let resources = Document::from_serialize(serde_json::json!({"resources": [
    ///     {"type": "vpc", "name": "main", "id": "vpc-1"},
    ///     {"type": "subnet", "name": "a", "inputs": {"vpc": "vpc-1"}},
    /// ]}))?;
    /// let inference = Inference::new(&resources, &Options::new())?;
    /// let scope = Scope::from_serialize(inference.outputs()?.to_value())?;
    /// let raw = RawConfig::from_documents([inference.config().clone()], &Options::new())?;
    /// let rendered = raw.interpolate(&scope)?;
    /// assert_eq!(rendered.config().get(&"subnet.a.vpc".parse()?), Some("vpc-1".into()));
    /// # Ok::<(), hil_eval::Error>(())
    /// ```
    pub fn outputs(&self) -> Result<Document> {
        let node = |outputs: &Value| Node::scalar(outputs.clone(), Default::default());
        let leaves: Vec<_> = self.outputs.iter().map(|(at, outputs)| (at, node(outputs))).collect();
        // The first keys of a scope are read as paths, so `a.b` has to be `["a.b"]` there.
        let spell = |key: &str, depth| {
            let path = Path::from_iter([PathStep::from(key)]);
            let is_clear = depth > 0 || key.parse::<Path>().is_ok_and(|parsed| parsed == path);
            if is_clear { key.into() } else { path.to_string().into() }
        };
        self.allowance.spend(|budget| layout::document(Tree::default(), &leaves, &spell, budget))
    }

    /// All in one document, as `hil-eval infer --report` prints it:
    /// `{"config", "references": [{"at", "to"}], "skipped": [{"at", "reason", "candidates"}]}`.
    pub fn report(&self) -> Result<Document> {
        self.allowance.spend(|budget| self.findings.report(&self.config, budget))
    }
}

impl fmt::Debug for Inference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Inference")
            .field("config", &self.config)
            .field("references", &self.references())
            .field("skipped", &self.skipped())
            .finish_non_exhaustive()
    }
}
