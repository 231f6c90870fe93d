//! The code of one whole expression or template.

use std::sync::OnceLock;

use super::assemble::Assembler;
use super::ast::Expr;
use super::op::{Kind, Op, Ops};
use super::reference::Reference;
use crate::source::Span;
use crate::value::Text;

/// The form in which every expression runs.
#[derive(Clone)]
pub(crate) struct Code {
    /// What was parsed. For code that is made from a tree, only its names.
    text: Text,
    parts: Assembler,
    root: Op,
    /// The levels that evaluating it takes, as the nesting limit counts them.
    pub depth: u16,
    ast: OnceLock<Box<Expr>>,
}

/// The function that `$NAME` calls.
pub(crate) const SHELL_VARIABLE: &str = "core::shellvar";

impl Code {
    #[inline]
    pub fn new(text: Text, parts: Assembler, root: Op, depth: u16) -> Self {
        Self { text, parts, root, depth, ast: OnceLock::new() }
    }

    #[inline]
    pub fn text(&self) -> &Text {
        &self.text
    }

    #[inline]
    pub fn root(&self) -> &Op {
        &self.root
    }

    #[inline]
    pub fn ops(&self) -> Ops<'_> {
        self.parts.view(&self.text)
    }

    /// Whether it can give rise to a secret where none is given.
    #[inline]
    pub fn may_mark(&self) -> bool {
        self.parts.may_mark
    }

    /// The syntax tree, which is built when it is first asked for.
    pub fn ast(&self) -> &Expr {
        self.ast.get_or_init(|| self.ops().expand(&self.root).into())
    }

    /// Gives back the room that it does not need, before it is kept for long.
    pub fn shrink(&mut self) {
        self.parts.ops.shrink_to_fit();
        self.parts.constants.shrink_to_fit();
    }

    /// If this is a call of `function` with one argument, the code of that argument.
    pub fn argument_of(&self, function: &str) -> Option<Self> {
        let Kind::Call { parts, expands_last: false } = self.root.kind else { return None };
        let [name, argument] = self.ops().all(parts) else { return None };
        (self.ops().name(name) == function)
            .then(|| Self::new(self.text.clone(), self.parts.clone(), argument.clone(), self.depth))
    }

    /// Calls `visit` on the name and the marker of each variable in the shell's syntax.
    pub fn for_each_shell_variable(&self, op: &Op, visit: &mut impl FnMut(&str, Span)) {
        let (ops, children) = (self.ops(), self.ops().all(op.children()));
        match (&op.kind, children) {
            (Kind::Call { .. }, [function, name, ..]) if ops.name(function) == SHELL_VARIABLE => {
                ops.text_of(name).into_iter().for_each(|name| visit(name, op.span))
            }
            _ => children.iter().for_each(|child| self.for_each_shell_variable(child, visit)),
        }
    }

    /// Calls `visit` on each reference that is not to one of its own loop variables.
    pub fn for_each_reference<'c>(&'c self, mut visit: impl FnMut(Reference<'c>)) {
        self.ops().for_each_reference(&self.root, &mut visit);
    }

    /// Makes it the body of a loop that the caller runs, and gives the number of its shared parts.
    /// `varies` tells from its first name whether a reference may differ between rounds.
    #[cfg(feature = "terraform")]
    pub fn share_across(&mut self, varies: impl Fn(&str) -> bool) -> u32 {
        use super::loops::{Binder, Dependence};
        let judge = |root: &str| {
            if varies(root) { Dependence::ByName } else { Dependence::None }
        };
        let part = self.parts.children([self.root.clone()]);
        // Wrapped, so that even a loop is shared as a whole. With no cell, the wrapper does nothing.
        let body = self
            .parts
            .children([Op::new(Kind::Shared { part, slot: u32::MAX, up: 0 }, self.root.span)]);
        let slots = Binder::bind(&mut self.parts.ops, &self.text, body.range(), &judge);
        self.root = self.ops().first(body).clone();
        slots
    }
}
