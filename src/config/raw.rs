//! The raw config: parsed once, and never changed.

use std::fmt;
use std::sync::Arc;

use serde::Serialize;

use super::layers::{merge_deeply, merge_top_level};
use super::marks::mark_at;
use super::navigate::{Navigator, Reached};

use super::prune::inlined;
use super::{Interpolated, Program, Session};
use crate::code::{Variable, Variables, for_each_reference};
use crate::document::{Document, Kind, Node, Sources};
use crate::error::{Error, Location, Result};
use crate::eval::{Budget, Scope};
use crate::expression::Expression;
use crate::options::Options;
use crate::syntax::ast::Expr;
use crate::value::{Mark, Path, PathStep, Text, Value};

/// A configuration tree whose strings, keys included, may hold `$<…>` and `${…}`.
///
/// It is parsed once and never changes, so it is cheap to clone and can be interpolated many
/// times, from many threads. Serde stores the raw form only.
///
/// ```
/// use hil_eval::{RawConfig, Scope};
///
/// let raw = RawConfig::new(serde_json::json!({"name": "web-$<var.env>", "url": "http://${name}"}))?;
/// let mut scope = Scope::new();
/// for variable in raw.variables().iter().filter(|variable| !variable.is_in_document()) {
///     scope.insert(variable.full_key(), "prod")?;
/// }
/// let done = raw.interpolate(&scope)?;
/// assert_eq!(done.config().get(&"url".parse()?), Some("http://web-prod".into()));
/// # Ok::<(), hil_eval::Error>(())
/// ```
#[derive(Clone)]
pub struct RawConfig {
    pub(crate) program: Arc<Program>,
    pub(super) key: Option<Text>,
}

/// One parsed string of a [`RawConfig`].
#[derive(Clone)]
#[non_exhaustive]
pub struct Interpolation<'a> {
    /// The key that it is the value, or the name, of.
    pub key: &'a Path,
    /// The string.
    pub text: &'a str,
    /// Its syntax tree, whose spans count from the start of `text`.
    pub ast: &'a Expr,
    /// Where the string is, if it came from a file.
    pub location: Option<Location>,
}

impl RawConfig {
    /// Parses the strings of any `Serialize` tree. All syntax errors come at once.
    pub fn new(tree: impl Serialize) -> Result<Self> {
        Self::with_options(tree, &Options::new())
    }

    /// Like [`RawConfig::new`], with other delimiters, limits or marks.
    pub fn with_options(tree: impl Serialize, options: &Options) -> Result<Self> {
        Self::from_documents([Document::capture(tree, &options.limits)?], options)
    }

    /// Parses documents, whose positions go into errors, and merges them as layers.
    ///
    /// Maps merge at every depth, all else is replaced by the later layer, and an empty file adds
    /// nothing. A key that refers to itself sees the layer below.
    pub fn from_documents(
        layers: impl IntoIterator<Item = Document>,
        options: &Options,
    ) -> Result<Self> {
        let mut failures = None;
        let mut programs = Vec::new();
        for layer in layers {
            let layer = if layer.fills.is_some() { inlined(&layer)? } else { layer };
            match Program::parse(layer, options) {
                Ok(program) => programs.push(program),
                Err(error) => error.add_to(&mut failures),
            }
        }
        failures.map_or(Ok(()), Err)?;
        let is_complete = programs.len() == 1 && options.marks.is_empty();
        if let Some(program) = programs.pop_if(|_| is_complete) {
            return Ok(Self { program: Arc::new(program), key: None });
        }
        let mut layers = programs.into_iter().map(|program| program.document);
        let merged = layers.next().map(|first| layers.try_fold(first, merge_deeply)).transpose()?;
        let mut document =
            merged.unwrap_or_else(|| Document::new(Node::blank(), Sources::default()));
        // Secrets first, while the tree is still as it was written.
        for wanted in [Mark::Sensitive, Mark::Set] {
            let patterns = options.marks.iter().filter(|(mark, _)| *mark == wanted);
            patterns.for_each(|(mark, pattern)| mark_at(&mut document.root, pattern, *mark));
        }
        Ok(Self::of_parsed(document, None))
    }

    pub(crate) fn of_parsed(document: Document, key: Option<Text>) -> Self {
        Self { program: Arc::new(Program::new(document)), key }
    }

    /// Fills in every expression. All errors come at once, and `self` stays as it is.
    ///
    /// A reference is looked up in the scope and, where that lacks the path, in the document.
    pub fn interpolate(&self, scope: &Scope) -> Result<Interpolated> {
        let program = &*self.program;
        let budget = Budget::new(scope, program.input_bytes);
        let fills = Session::new(program, scope, &budget, None).fills()?;
        let is_plain = !program.summary.has_computed_keys
            && !program.summary.has_literals_beyond_json
            && fills.iter().all(Value::is_wholly_known);
        let tree = Document { fills: Some(Arc::new(fills)), ..program.document.clone() };
        if is_plain {
            return Ok(Interpolated::wholly_known(
                tree,
                program.document.clone(),
                self.key.clone(),
            ));
        }
        let is_guarded = || scope.has_sensitive() || program.is_guarded();
        let max_bytes = scope.limits().bytes_for(program.input_bytes);
        Interpolated::new(&tree, program.document.clone(), self.key.clone(), max_bytes).map_err(
            |error| {
                if is_guarded() { error.redacted_if(true).without_excerpts() } else { error }
            },
        )
    }

    /// Evaluates an expression that may refer to this document. Only what it reads is computed.
    pub fn evaluate(&self, expression: &Expression, scope: &Scope) -> Result<Value> {
        let budget = Budget::new(scope, self.program.input_bytes + expression.text().len() as u64);
        Session::new(&self.program, scope, &budget, Some(expression)).answer()
    }

    /// What the templates refer to, once each, sorted by full key. A loop's variables never count.
    pub fn variables(&self) -> Vec<Variable> {
        let program = &*self.program;
        let navigator = Navigator::new(&program.document.root);
        let mut variables = Variables::default();
        for (id, (slot, key)) in program.slots.iter().zip(program.keys()).enumerate() {
            let Some(template) = slot.template() else { continue };
            for_each_reference(&template.ast, &mut |reference| {
                let location = program.document.sources.locate_in_string(
                    slot.node.span,
                    template.text(),
                    reference.dotted_span(),
                );
                let path: Path = reference
                    .dotted_path()
                    .iter()
                    .take_while(|step| **step != PathStep::Wildcard)
                    .cloned()
                    .collect();
                let is_in_document = match navigator.follow_written(&path, Some(id as u32)) {
                    Some(Reached::Node {
                        node: Node { kind: Kind::Value(_) | Kind::Spelled(_), .. },
                        used,
                        ..
                    }) => used == path.len(),
                    Some(Reached::Node {
                        node: Node { kind: Kind::Template(own, _), .. }, ..
                    }) => *own as usize != id,
                    reached => matches!(reached, Some(Reached::Node { .. })),
                };
                variables.add(reference, key, location, is_in_document);
            });
        }
        variables.into_sorted()
    }

    /// The parsed strings, in the order of the document.
    pub fn interpolations(&self) -> impl Iterator<Item = Interpolation<'_>> {
        self.program.slots.iter().zip(self.program.keys()).filter_map(|(slot, key)| {
            let location = self.program.document.sources.locate(slot.node.span);
            slot.template().map(|template| Interpolation {
                key,
                text: template.text(),
                ast: &template.ast,
                location,
            })
        })
    }

    /// The tree as it was written.
    pub fn document(&self) -> &Document {
        &self.program.document
    }

    /// Whether `pattern` matches anything in the document. A template on the way is computed; if
    /// it fails or is unknown, it counts as a match.
    pub fn matches(&self, pattern: &Path, scope: &Scope) -> bool {
        let budget = Budget::new(scope, self.program.input_bytes);
        matches_under(
            &Session::new(&self.program, scope, &budget, None),
            &self.program.document.root,
            pattern,
        )
    }

    /// Names the top-level entry that [`RawConfig::value`] and [`Interpolated::value`] give.
    #[must_use]
    pub fn with_key(self, key: &str) -> Self {
        Self { key: Some(key.into()), ..self }
    }

    /// The key given to [`RawConfig::with_key`].
    pub fn key(&self) -> Option<&str> {
        self.key.as_deref()
    }

    /// The entry under [`RawConfig::key`], as it was written.
    pub fn value(&self) -> Option<Value> {
        self.document().get(&Path::from_iter([self.key.clone()?]))
    }

    /// A config in which each top-level key of `other` replaces this one's, with its own
    /// delimiters and marks. Both must be maps. The key is this one's, or else the other's.
    pub fn merge(&self, other: &Self) -> Result<Self, Error> {
        let merged = merge_top_level(self.document().clone(), other.document().clone())?;
        Ok(Self::of_parsed(merged, self.key.clone().or_else(|| other.key.clone())))
    }
}

fn matches_under<'a>(session: &Session<'a>, node: &'a Node, pattern: &[PathStep]) -> bool {
    let Some((step, rest)) = pattern.split_first() else { return true };
    let is_wildcard_over_nothing = |length: usize| length == 0 && *step == PathStep::Wildcard;
    match &node.kind {
        Kind::Sequence(items) => {
            is_wildcard_over_nothing(items.len())
                || items.iter().enumerate().any(|(index, item)| {
                    step.matches(&index.into()) && matches_under(session, item, rest)
                })
        }
        Kind::Mapping(entries)
            if entries.iter().all(|entry| !matches!(entry.key.kind, Kind::Template(..))) =>
        {
            is_wildcard_over_nothing(entries.len())
                || entries.iter().any(|entry| {
                    step.matches(&entry.key.key().into())
                        && matches_under(session, &entry.value, rest)
                })
        }
        Kind::Secret(inner) => matches_under(session, inner, pattern),
        _ => !session
            .compute(node)
            .is_ok_and(|value| matches!(value.marked_at(pattern, Mark::Sensitive), Ok(None))),
    }
}

/// Shows no text, which may hold a secret.
impl fmt::Debug for RawConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RawConfig")
            .field("key", &self.key)
            .field("templates", &self.program.keys())
            .finish_non_exhaustive()
    }
}

impl fmt::Debug for Interpolation<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Interpolation")
            .field("key", self.key)
            .field("location", &self.location)
            .finish_non_exhaustive()
    }
}
