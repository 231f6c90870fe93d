//! An attribute's expression as nodes: data where it is data, and a template where it must wait.

use std::sync::LazyLock;

use super::ordered::Ordered;
use crate::code::Code;
use crate::code::ast::{Expr, ExprKind, ObjectItem};
use crate::document::{Node, Template, Tree};
use crate::error::{Error, Propagation, Result};
use crate::eval::{Budget, Evaluator, Functions, Scope};
use crate::format::Format;
use crate::source::{SourceMap, Span};
use crate::syntax::{self, Delimiters};
use crate::value::{Spelling, Type, Value};

pub(super) struct Expressions<'a> {
    pub text: &'a str,
    pub tree: &'a mut Tree,
    pub sources: &'a SourceMap,
    pub delimiters: Delimiters,
    /// Empty. Constants are computed in it.
    pub scope: &'a Scope,
    pub budget: &'a Budget<'a>,
}

impl Expressions<'_> {
    pub fn check_nesting(&self, depth: usize, span: Span) -> Result<()> {
        self.budget.limits.check_nesting(depth).map_err(|limit| Error::new(limit).at(span))
    }

    pub fn node(&mut self, expr: &Expr, span: Span) -> Result<Node> {
        match &expr.kind {
            ExprKind::Literal(value) => Ok(self.literal(value.clone(), span)),
            ExprKind::Tuple(items) => {
                let mut nodes = Vec::with_capacity(items.len());
                for item in items {
                    nodes.push(self.node(item, item.span)?);
                }
                Ok(self.tree.sequence(nodes, span))
            }
            // An object is an expression, in which the last of equal keys wins.
            ExprKind::Object(items) if let Some(keys) = self.written_keys(items) => {
                let mut entries = Ordered::default();
                for (key, ObjectItem { value, .. }) in keys.into_iter().zip(items) {
                    let value = self.node(value, value.span)?;
                    entries.insert(self.tree.key_text(&key).into(), [key, value]);
                }
                Ok(self
                    .tree
                    .mapping(entries.into_entries().into_iter().map(|(_, entry)| entry), span))
            }
            _ => self.computed(expr, span),
        }
    }

    /// A string has had its markers read. One that is spelt as HCL is not searched for them again.
    pub fn literal(&self, value: Value, span: Span) -> Node {
        let has_marker = |text| self.delimiters.occur_in(text) || Delimiters::Brace.occur_in(text);
        if !value.as_str().is_some_and(has_marker) {
            return Node::scalar(value, span);
        }
        Node::scalar(value.spelled(Spelling::of_value(span.of(self.text), Format::Hcl)), span)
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
    fn computed(&mut self, expr: &Expr, span: Span) -> Result<Node> {
        if is_constant(expr) {
            match Evaluator::new(
                &Code::of(expr),
                self.scope,
                &LazyLock::new(Functions::default),
                self.budget,
            )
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
        Ok(self
            .tree
            .code(Template::new(text, syntax::Entry::Expression, Some(self.delimiters)), span))
    }
}

/// Whether `expr` needs neither a scope nor a function.
pub(super) fn is_constant(expr: &Expr) -> bool {
    let mut has_reference = false;
    Code::of(expr).for_each_reference(|_| has_reference = true);
    !has_reference && !has_call(expr)
}

fn has_call(expr: &Expr) -> bool {
    let mut found = matches!(expr.kind, ExprKind::Call(_));
    expr.for_each_child(|child| found = found || has_call(child));
    found
}
