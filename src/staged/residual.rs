//! The document that is left once all that is known is filled in.

use std::collections::VecDeque;

use super::partial::{Stage, is_settled, late_scope};
use crate::config::{Program, RawConfig, Session};
use crate::document::{Document, Entry, Kind, Node, first_repeat};
use crate::error::{Error, Result};
use crate::eval::{Budget, Scope};
use crate::options::Options;
use crate::syntax::Delimiters;
use crate::value::{Path, PathStep, Type, Value};

/// The config as a plain document with all that is known filled in, and a simpler template for
/// each key that is not.
///
/// Interpolating that with just the late values gives what interpolating `config` with all values
/// would. Sensitive scope values and `env.*` count as late, and a sensitive literal in the config
/// is an error, so the document holds no secret. `options` are those that the config was read
/// with; they pick the markers.
///
/// ```
/// use hil_eval::{Options, RawConfig, Scope, Value, staged};
/// use serde_json::json;
///
/// let raw = RawConfig::new(json!({"dsn": "$<var.user>:$<var.password>", "n": "$<6 * 7>"}))?;
/// let mut scope = Scope::from_serialize(json!({"var.user": "ada"}))?;
/// scope.insert("var.password", Value::from("hunter2").sensitive())?;
/// let rest = staged::residual(&raw, &scope, &Options::new())?;
/// assert_eq!(json!(rest), json!({"dsn": "ada:$<var.password>", "n": 42}));
/// # Ok::<(), hil_eval::Error>(())
/// ```
pub fn residual(config: &RawConfig, scope: &Scope, options: &Options) -> Result<Document> {
    let program = &*config.program;
    let scope = late_scope(scope, program);
    let budget = Budget::new(&scope, program.input_bytes);
    let stage = Stage::new(Session::new(program, &scope, &budget, None), options);
    stage.session.fills()?;

    // The templates come first, since they decide which known values must keep their types.
    let mut writer =
        Writer { stage, templates: VecDeque::new(), path: Path::default(), failures: None };
    writer.stage_unknowns(&program.document.root);
    writer.failures.take().map_or(Ok(()), Err)?;
    let root = writer.node(&program.document.root, false)?;
    Ok(Document::new(root, program.document.sources.clone()))
}

/// The template for what `rest` reads from `node`.
pub(super) fn residual_at(
    program: &Program,
    node: &Node,
    rest: &[PathStep],
    is_secret: bool,
    scope: &Scope,
    options: &Options,
) -> Result<String> {
    let scope = late_scope(scope, program);
    let budget = Budget::new(&scope, program.input_bytes);
    let stage = Stage::new(Session::new(program, &scope, &budget, None), options);
    let code = stage.node(node)?;
    let code = if is_secret { stage.secret(code)? } else { code };
    stage.print(&code.with_path(rest))
}

struct Writer<'a> {
    stage: Stage<'a>,
    /// For the parts that are not known, in the order of the document.
    templates: VecDeque<String>,
    path: Path,
    failures: Option<Error>,
}

impl<'a> Writer<'a> {
    fn stage_unknowns(&mut self, node: &'a Node) {
        match &node.kind {
            _ if self.stage.session.budget.is_spent() => {}
            Kind::Sequence(items) => items.iter().enumerate().for_each(|(index, item)| {
                self.path.push(index);
                self.stage_unknowns(item);
                self.path.pop();
            }),
            Kind::Mapping(entries) => entries.iter().for_each(|entry| {
                self.path.push(entry.key.key());
                self.stage_unknowns(&entry.key);
                self.stage_unknowns(&entry.value);
                self.path.pop();
            }),
            Kind::Layered(_, layers) => self.stage_unknowns(&layers[0]),
            Kind::Marked(_, marked) if self.stage.is_idle(marked) => {
                self.stage_unknowns(&marked.inner)
            }
            _ if self.known(node).is_some() => {}
            _ => self.stage_leaf(node),
        }
    }

    fn stage_leaf(&mut self, node: &'a Node) {
        match self.stage.node(node).and_then(|code| self.stage.print(&code)) {
            Ok(template) => self.templates.push_back(template),
            Err(error) => {
                let error = self.stage.session.program.place_at_node(node, error, true);
                error.under_key(&self.path).add_to(&mut self.failures);
            }
        }
    }

    fn known(&self, node: &'a Node) -> Option<Value> {
        self.stage.session.compute(node).ok().filter(is_settled)
    }

    /// `is_read` tells that a template refers to something around `node`.
    fn node(&mut self, node: &'a Node, is_read: bool) -> Result<Node> {
        let is_read = is_read || self.stage.is_read(node);
        let kind = match &node.kind {
            Kind::Sequence(items) => {
                let mut written = Vec::with_capacity(items.len());
                for item in items.iter() {
                    written.push(self.node(item, is_read)?);
                }
                Kind::Sequence(written.into())
            }
            Kind::Mapping(entries) => self.mapping(entries, is_read)?,
            Kind::Layered(_, layers) => return self.node(&layers[0], is_read),
            Kind::Marked(_, marked) if self.stage.is_idle(marked) => {
                return self.node(&marked.inner, is_read);
            }
            Kind::Spelled(spelled) if !spelled.value.as_str().is_some_and(has_marker) => {
                node.kind.clone()
            }
            _ => return self.leaf(node, is_read),
        };
        Ok(Node::new(kind, node.span))
    }

    fn mapping(&mut self, entries: &'a [Entry], is_read: bool) -> Result<Kind> {
        let mut written = Vec::with_capacity(entries.len());
        for Entry { key, value } in entries {
            written.push(Entry { key: self.node(key, false)?, value: self.node(value, is_read)? });
        }
        let program = self.stage.session.program;
        match program.summary.has_computed_keys.then(|| first_repeat(&written)).flatten() {
            Some((first, second)) => {
                let sources = &program.document.sources;
                Err(sources
                    .duplicate_key(first.key_text(), first.span, second.span)
                    .without_excerpts())
            }
            None => Ok(Kind::Mapping(written.into())),
        }
    }

    fn leaf(&mut self, node: &'a Node, is_read: bool) -> Result<Node> {
        let Some(value) = self.known(node) else {
            return Ok(Node::scalar(self.templates.pop_front().unwrap_or_default(), node.span));
        };
        let mut written = Node::scalar(value, node.span);
        self.spell(&mut written, is_read)
            .map_err(|error| self.stage.session.program.place_at_node(node, error, true))?;
        Ok(written)
    }

    /// Escapes a known value. Where plain data would lose something that matters, it becomes code.
    fn spell(&self, node: &mut Node, is_read: bool) -> Result<()> {
        let Kind::Value(value) = &node.kind else { return Ok(()) };
        let needs_code = match value {
            Value::String(text) => has_marker(text),
            Value::Number(number) => !number.is_finite() || is_read && !number.has_finite_decimal(),
            Value::Null(null) => is_read && *null.ty() != Type::Dynamic,
            Value::Sequence(items) => is_read && !items.is_tuple(),
            Value::Mapping(entries) => is_read && !entries.is_object(),
            _ => false,
        };
        let mut outcome = Ok(());
        if needs_code {
            *node = Node::scalar(self.stage.print(&self.stage.quote(value)?)?, node.span);
        } else if let Some(opened) = Node::opened(value, node.span) {
            *node = opened;
            node.for_each_child_mut(|child| {
                if outcome.is_ok() {
                    outcome = self.spell(child, is_read);
                }
            });
        }
        outcome
    }
}

fn has_marker(text: &str) -> bool {
    Delimiters::Both.occur_in(text)
}
