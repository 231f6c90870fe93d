//! The raw config: parsed once, and never changed.

use std::fmt;
use std::sync::Arc;

use serde::Serialize;

use super::interpolated::Interpolated;
use super::layering::{Layer, Layering};
use super::layers::merge_top_level;
use super::marks::Marker;
use super::navigate::{Navigator, Reached};
use super::one_shot::{HeadStart, OneShot};
use super::program::Program;

use super::session::Session;
use super::slots::SlotId;
use crate::check::Found;
use crate::code::ast::Expr;
use crate::code::{Variable, Variables};
use crate::document::{Document, Kind};
use crate::error::{Diagnostic, Error, Result};
use crate::eval::Scope;
use crate::expression::Expression;
use crate::limits::Limits;
use crate::options::Options;
use crate::source::Location;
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
    /// Those of merging the layers.
    pub(crate) warnings: Arc<[Diagnostic]>,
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
    /// Maps merge at every depth, all else is replaced by the later layer, and a layer that is
    /// empty or null adds nothing. A key that refers to itself sees the layer below, and a map
    /// merges with the map that a lone marker below it gives. In any layer but the first, the YAML tags
    /// `!reset`, `!override` and `!append` remove a key, replace a map and add to a list.
    pub fn from_documents(
        layers: impl IntoIterator<Item = Document>,
        options: &Options,
    ) -> Result<Self> {
        let layers = layers
            .into_iter()
            .enumerate()
            .map(|(position, document)| Layer { document, position: (position == 0).then_some(0) });
        let config =
            Self::with_syntax_errors(layers.collect(), Layering::default(), options, None)?;
        config.program.check_syntax().map(|()| config)
    }

    /// Like [`RawConfig::from_documents`], but a template that does not parse fails only when it is run.
    pub(crate) fn with_syntax_errors(
        layers: Vec<Layer>,
        layering: Layering<'_>,
        options: &Options,
        one_shot: Option<OneShot<'_>>,
    ) -> Result<Self> {
        let (document, warnings) = layering.merge(layers, options)?;
        let mut document = marked(document, &options.marks);
        document.sources_mut().holds_secrets |= options.secrets().next().is_some();
        let (document, head_start) = match one_shot {
            Some(one_shot) => one_shot.fill(document, &options.limits),
            None => (document, HeadStart::default()),
        };
        let program = Program::after(head_start, document, options.limits);
        program.check_size()?;
        Ok(Self { warnings: warnings.into(), program: Arc::new(program), key: None })
    }

    /// For a tree that has code in place of its templates.
    pub(super) fn of_scanned(document: Document, limits: Limits, key: Option<Text>) -> Self {
        Self { program: Arc::new(Program::new(document, limits)), key, warnings: Arc::default() }
    }

    /// The same config with further marks.
    #[cfg(feature = "plan")]
    pub(crate) fn with_marks(&self, marks: &[(Mark, Path)]) -> Self {
        let program = Program::new(marked(self.document().clone(), marks), self.program.limits);
        Self { program: Arc::new(program), ..self.clone() }
    }

    pub(crate) fn in_session<T>(
        &self,
        scope: &Scope,
        more_bytes: usize,
        work: impl FnOnce(Session<'_>) -> Result<T>,
    ) -> Result<T> {
        scope.evaluation(self.program.input_bytes + more_bytes as u64, |it| {
            it.budget.take_over(self.program.spent)?;
            self.program.in_session(it, work)
        })
    }

    /// Fills in every expression. All errors come at once, and `self` stays as it is.
    ///
    /// A reference is looked up in the scope and, where that lacks the path, in the document.
    pub fn interpolate(&self, scope: &Scope) -> Result<Interpolated> {
        self.render(scope, false)
    }

    /// If it `keeps_going`, what fails is left out of the result, and only a limit is an error.
    pub(crate) fn render(&self, scope: &Scope, keeps_going: bool) -> Result<Interpolated> {
        let mut done = self.in_session(scope, 0, |session| session.render(keeps_going))?;
        done.warnings.splice(..0, self.warnings.iter().cloned());
        done.key.clone_from(&self.key);
        Ok(done)
    }

    /// Adds what is wrong with it for every input. `scope` is prepared for that.
    pub(crate) fn check(&self, scope: &Scope, found: &mut Found) -> Result<()> {
        found.mistakes.extend_from_slice(&self.warnings);
        self.in_session(scope, 0, |session| session.check(found))
    }

    /// Evaluates an expression that may refer to this document. Only what it reads is computed.
    pub fn evaluate(&self, expression: &Expression, scope: &Scope) -> Result<Value> {
        self.evaluate_with_warnings(expression, scope).map(|(value, _)| value)
    }

    pub(crate) fn evaluate_with_warnings(
        &self,
        expression: &Expression,
        scope: &Scope,
    ) -> Result<(Value, Vec<Diagnostic>)> {
        self.in_session(scope, expression.text().len(), |session| {
            Ok((session.answer(expression)?.for_host(), session.budget.effects.reports.take()))
        })
    }

    /// What the templates refer to, once each, sorted by full key. A loop's variables never count.
    pub fn variables(&self) -> Vec<Variable> {
        self.variables_where(|_| true)
    }

    /// `shows_root` is asked about each reference that may be stray text in a secret.
    pub(crate) fn variables_where(&self, shows_root: impl Fn(&str) -> bool) -> Vec<Variable> {
        let program = &*self.program;
        let (tree, navigator, mut variables) =
            (program.tree(), Navigator::new(program), Variables::default());
        for ((slot, key), id) in program.slots().iter().zip(program.keys()).zip(0 as SlotId..) {
            let Some((code, template)) = slot.code().zip(tree.code_at(slot.node)) else { continue };
            let secrets = template.as_text().secrets();
            let mut latest = None;
            code.for_each_shell_variable(code.root(), &mut |name, span| {
                // `${V:-d}` reads its variable twice.
                if latest.replace(span) != Some(span) && !slot.context.is_secret {
                    let location = program.document.sources().locate_in_string(
                        tree[slot.node].span,
                        template.text(),
                        span,
                    );
                    variables.add_shell_variable(name, key, span, location);
                }
            });
            code.for_each_reference(|reference| {
                let (root, at) = (reference.root(), reference.dotted_span().start);
                let is_marked = secrets
                    .get(secrets.partition_point(|it| it.end <= at))
                    .is_some_and(|it| it.start <= at);
                let is_key = || {
                    matches!(
                        navigator.follow_written(&[root.into()], None),
                        Some(Reached::Node { .. })
                    )
                };
                let is_stray_word = is_marked && reference.names().count() == 1 && !is_key();
                if (slot.context.is_secret || is_stray_word) && !shows_root(root) {
                    return;
                }
                let sources = program.document.sources();
                let location = sources.locate_in_string(
                    tree[slot.node].span,
                    template.text(),
                    reference.dotted_span(),
                );
                let path: Path = reference
                    .dotted_path()
                    .iter()
                    .take_while(|step| **step != PathStep::Wildcard)
                    .cloned()
                    .collect();
                let is_in_document = match navigator.follow_written(&path, Some(id)) {
                    Some(Reached::Node { node, .. }) if node == slot.node => {
                        program.beneath(node).is_some()
                    }
                    Some(Reached::Node { node, used, .. }) => {
                        used == path.len() || !matches!(tree[node].kind, Kind::Value(_))
                    }
                    Some(Reached::Missing { container, matched, .. }) => {
                        matched > 0 && program.beneath(container).is_some()
                    }
                    None => false,
                };
                variables.add(reference, key, location, is_in_document);
            });
        }
        variables.into_sorted()
    }

    /// The parsed strings, in the order of the document.
    pub fn interpolations(&self) -> impl Iterator<Item = Interpolation<'_>> {
        let tree = self.program.tree();
        self.program.slots().iter().zip(self.program.keys()).filter_map(|(slot, key)| {
            let (ast, text) = (slot.code()?.ast(), tree.code_at(slot.node)?.text());
            Some(Interpolation {
                key,
                text,
                ast,
                location: self.document().sources().locate(tree[slot.node].span),
            })
        })
    }

    /// The tree as it was written.
    pub fn document(&self) -> &Document {
        &self.program.document
    }

    /// Whether `pattern` matches anything in the document. A template on the way is computed; if
    /// it fails, is unknown, or needs a lazy source or an impure call, it counts as a match.
    pub fn matches(&self, pattern: &Path, scope: &Scope) -> bool {
        self.in_session(scope, 0, |session| Ok(session.matches(pattern))).unwrap_or(true)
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
        let (own, others) = (self.program.limits, other.program.limits);
        let limits = Limits {
            nesting: own.nesting.max(others.nesting),
            number_bits: own.number_bits.max(others.number_bits),
            ..own
        };
        let merged =
            Self::of_scanned(merged, limits, self.key.clone().or_else(|| other.key.clone()));
        Ok(Self { warnings: [&*self.warnings, &*other.warnings].concat().into(), ..merged })
    }
}

fn marked(document: Document, marks: &[(Mark, Path)]) -> Document {
    let (mut tree, root, sources) = document.into_parts();
    let mut marker = Marker::new(&mut tree);
    // A set takes over the marks of its elements, so those come first.
    for wanted in [Mark::Sensitive, Mark::Set] {
        let patterns = marks.iter().filter(|(mark, _)| *mark == wanted);
        patterns.for_each(|(mark, pattern)| marker.mark_at(root, pattern, *mark));
    }
    Document::at_root(tree, root, sources)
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
