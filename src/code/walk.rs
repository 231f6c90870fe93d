//! Finding the references in an expression, past its own loop variables.

use super::reference::Reference;
use crate::syntax::ast::{Expr, ExprKind};

/// Calls `visit` on each reference in `expr` that is not to one of its own loop variables.
pub(crate) fn for_each_reference<'a>(expr: &'a Expr, visit: &mut impl FnMut(Reference<'a>)) {
    walk(expr, None, visit);
}

/// The loops around an expression, innermost first.
struct Loops<'a> {
    names: [Option<&'a str>; 2],
    outer: Option<&'a Loops<'a>>,
}

fn walk<'a>(expr: &'a Expr, loops: Option<&Loops<'_>>, visit: &mut impl FnMut(Reference<'a>)) {
    if let Some(reference) = Reference::of(expr) {
        let mut around = std::iter::successors(loops, |loops| loops.outer);
        if !around.any(|loops| loops.names.contains(&Some(reference.root()))) {
            visit(reference);
        }
        if let ExprKind::Access(access) = &expr.kind {
            access.indexes().for_each(|index| walk(index, loops, visit));
        }
    } else if let ExprKind::For(for_) = &expr.kind {
        walk(&for_.collection, loops, visit);
        let inner =
            Loops { names: [for_.key_name.as_deref(), Some(&for_.value_name)], outer: loops };
        for_.body().for_each(|part| walk(part, Some(&inner), visit));
    } else {
        expr.for_each_child(|child| walk(child, loops, visit));
    }
}
