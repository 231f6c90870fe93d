//! An attribute's expression as nodes: data where it is data, and a template where it must wait.

use std::sync::{Arc, LazyLock};

use super::Ordered;
use crate::code::for_each_reference;
use crate::document::{Entry, Kind, Node, Sources, Spelled, Template, first_repeat};
use crate::error::{Error, Propagation, Result, Span};
use crate::eval::{Budget, Evaluator, Functions, Scope};
use crate::format::Format;
use crate::syntax::ast::{Expr, ExprKind, ObjectItem};
use crate::syntax::{self, Delimiters};
use crate::value::{Type, Value};

pub(super) struct Expressions<'a> {
    pub text: &'a str,
    pub sources: &'a Sources,
    pub delimiters: Delimiters,
    /// Empty. Constants are computed in it.
    pub scope: &'a Scope,
    pub budget: &'a Budget<'a>,
}

impl Expressions<'_> {
    pub fn check_nesting(&self, depth: usize, span: Span) -> Result<()> {
        self.budget.limits.check_nesting(depth).map_err(|limit| Error::new(limit).at(span))
    }

    pub fn node(&self, expr: &Expr, span: Span) -> Result<Node> {
        let kind = match &expr.kind {
            ExprKind::Literal(value) => return Ok(self.literal(value.clone(), span)),
            ExprKind::Tuple(items) => {
                let mut nodes = Vec::with_capacity(items.len());
                for item in items {
                    nodes.push(self.node(item, item.span)?);
                }
                Kind::Sequence(nodes.into())
            }
            ExprKind::Object(items) if let Some(keys) = self.written_keys(items) => {
                let mut entries = Vec::with_capacity(items.len());
                for (key, ObjectItem { value, .. }) in keys.into_iter().zip(items) {
                    entries.push(Entry { key, value: self.node(value, value.span)? });
                }
                mapping(entries)
            }
            _ => return self.computed(expr, span),
        };
        Ok(Node::new(kind, span))
    }

    /// A string has had its markers read. One that is `Spelled` is not searched for them again.
    pub fn literal(&self, value: Value, span: Span) -> Node {
        let has_marker = |text| self.delimiters.occur_in(text) || Delimiters::Brace.occur_in(text);
        if !value.as_str().is_some_and(has_marker) {
            return Node::scalar(value, span);
        }
        let spelled = Spelled { value, text: span.of(self.text).into(), format: Some(Format::Hcl) };
        Node::new(Kind::Spelled(Arc::new(spelled)), span)
    }

    /// The keys, unless one has to be computed.
    #[inline(never)]
    fn written_keys(&self, items: &[ObjectItem]) -> Option<Vec<Node>> {
        let key = |item: &ObjectItem| match &item.key.kind {
            ExprKind::Literal(key) if !key.is_null() => {
                Some(self.literal(key.convert(&Type::String).ok()?, item.key.span))
            }
            _ => None,
        };
        items.iter().map(key).collect()
    }

    #[inline(never)]
    fn computed(&self, expr: &Expr, span: Span) -> Result<Node> {
        if is_constant(expr) {
            match Evaluator::new(expr, self.scope, &LazyLock::new(Functions::default), self.budget)
                .run()
            {
                Ok(value) => return Ok(self.literal(value, span)),
                Err(error) if error.propagation() >= Propagation::Fatal => return Err(error),
                // It fails again if it is read, with its key and among the other errors.
                Err(_) => {}
            }
        }
        // A template's spans count from its own text, which is also all that is stored of it.
        let text = span.of(self.text).replace("\r\n", "\n");
        let (entry, delimiters) = (syntax::Entry::Expression, self.delimiters);
        let ast = syntax::parse(&text, entry, delimiters, self.budget.limits)
            .map_err(|error| error.located(self.sources.locate(span)))?;
        let template = Template { text: text.as_str().into(), ast, entry, delimiters };
        Ok(Node::new(Kind::Template(0, Arc::new(template)), span))
    }
}

/// An object is an expression, in which the last of equal keys wins.
#[inline(never)]
fn mapping(entries: Vec<Entry>) -> Kind {
    if first_repeat(&entries).is_none() {
        return Kind::Mapping(entries.into());
    }
    let mut distinct = Ordered::default();
    entries.into_iter().for_each(|entry| distinct.insert(entry.key.key(), entry));
    Kind::Mapping(distinct.into_entries().into_iter().map(|(_, entry)| entry).collect())
}

/// Whether `expr` needs neither a scope nor a function.
pub(super) fn is_constant(expr: &Expr) -> bool {
    let mut has_reference = false;
    for_each_reference(expr, &mut |_| has_reference = true);
    !has_reference && !has_call(expr)
}

fn has_call(expr: &Expr) -> bool {
    let mut found = matches!(expr.kind, ExprKind::Call(_));
    expr.for_each_child(|child| found = found || has_call(child));
    found
}
