//! Changing a syntax tree in place.

use crate::code::ast::{Expr, ExprKind, ForOutput, StepKind};
use crate::source::Span;

impl Expr {
    /// Replaces each span in the tree.
    pub(crate) fn respan(&mut self, moved: &impl Fn(Span) -> Span) {
        self.span = moved(self.span);
        if let ExprKind::Access(access) = &mut self.kind {
            access.steps.iter_mut().for_each(|step| step.span = moved(step.span));
        }
        self.for_each_child_mut(|child| child.respan(moved));
    }

    pub(crate) fn for_each_child_mut(&mut self, mut visit: impl FnMut(&mut Expr)) {
        match &mut self.kind {
            ExprKind::Literal(_) | ExprKind::Reference(_) => {}
            ExprKind::Access(access) => {
                visit(&mut access.base);
                for step in &mut access.steps {
                    if let StepKind::Index(key) = &mut step.kind {
                        visit(key);
                    }
                }
            }
            ExprKind::Unary(_, operand) => visit(operand),
            ExprKind::Chain(first, rest) => {
                visit(first);
                rest.iter_mut().for_each(|(_, operand)| visit(operand));
            }
            ExprKind::Conditional(parts) => parts.iter_mut().for_each(visit),
            ExprKind::Call(call) => call.arguments.iter_mut().for_each(visit),
            ExprKind::Tuple(parts) | ExprKind::Template(parts) => parts.iter_mut().for_each(visit),
            ExprKind::Object(items) => {
                items.iter_mut().flat_map(|item| [&mut item.key, &mut item.value]).for_each(visit)
            }
            ExprKind::For(for_) => {
                if let ForOutput::Object(key) | ForOutput::Groups(key) = &mut for_.output {
                    visit(key);
                }
                let parts = [&mut for_.collection, &mut for_.value];
                parts.into_iter().chain(&mut for_.condition).for_each(visit);
            }
        }
    }
}
