//! The two calls whose meaning depends on how their argument is written, as ordinary code.

use foldhash::HashMap;

use super::declarations::{Declarations, ItemKind};
use crate::code::Code;
use crate::code::ast::{Expr, ExprKind};
use crate::value::{Path, Value};

/// Takes a value, and the text of a type.
pub(super) const CONVERT: &str = "terraform::convert";

pub(super) fn special_calls(declarations: &mut Declarations) {
    if !declarations.calls.has_special {
        return;
    }
    let ephemerals = Ephemerals::of(declarations);
    let Declarations { items, scoped, others, also_named, .. } = declarations;
    let of_items = items
        .iter_mut()
        .chain(scoped)
        .flat_map(|it| [&mut it.settings, &mut it.content, &mut it.meta]);
    for content in of_items.chain(others.iter_mut().map(|it| &mut it.content)) {
        content.for_each_ast_mut(&mut |ast| rewrite(ast, &ephemerals, also_named));
    }
}

fn rewrite(expr: &mut Expr, ephemerals: &Ephemerals, named: &mut Vec<Path>) {
    expr.for_each_child_mut(|child| rewrite(child, ephemerals, named));
    let ExprKind::Call(call) = &mut expr.kind else { return };
    match (call.name.trim_start_matches("core::"), &mut *call.arguments) {
        ("convert", [_, ty]) if is_type(ty) => {
            ty.kind = ExprKind::Literal(ty.to_string().into());
            call.name = CONVERT.into();
        }
        ("ephemeralasnull", [value]) => {
            Code::of(value).for_each_reference(|it| named.push(it.literal_path()));
            ephemerals.make_null(value)
        }
        _ => {}
    }
}

/// Any other second argument is for a host's own `convert`.
fn is_type(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Reference(word) => matches!(word.as_str(), "string" | "number" | "bool" | "any"),
        ExprKind::Call(call) => {
            matches!(call.name.as_str(), "list" | "set" | "map" | "object" | "tuple")
        }
        _ => false,
    }
}

/// The ephemeral variables and the locals that read something ephemeral, each with what is left of it.
struct Ephemerals(HashMap<Path, Expr>);

impl Ephemerals {
    fn of(declarations: &Declarations) -> Self {
        /// Each round follows one more local. What is left of one is copied into those that read it.
        const ROUNDS: usize = 8;
        let is_ephemeral = |code: &super::content::ModuleExpr| code.literal() == Some(&true.into());
        let variables = declarations.items.iter().filter(|it| {
            it.kind == ItemKind::Variable && it.settings.code("ephemeral").is_some_and(is_ephemeral)
        });
        let mut found =
            Self(variables.map(|it| (it.address.clone(), Expr::literal(Value::NULL))).collect());
        for _ in 0..ROUNDS {
            for local in declarations.items.iter().filter(|it| it.kind == ItemKind::Local) {
                let Some(code) = local.settings.code("value").filter(|it| {
                    !found.0.contains_key(&local.address) && found.are_read_by(&it.ast)
                }) else {
                    continue;
                };
                let mut left = code.ast.clone();
                found.make_null(&mut left);
                found.0.insert(
                    local.address.clone(),
                    if size(&left) > NODES_MAX { Expr::literal(Value::NULL) } else { left },
                );
            }
        }
        found
    }

    fn are_read_by(&self, expr: &Expr) -> bool {
        let mut are = false;
        Code::of(expr).for_each_reference(|it| {
            are |= it.root() == "ephemeral"
                || self.0.contains_key(&it.names().take(2).collect::<Path>())
        });
        are
    }

    fn make_null(&self, expr: &mut Expr) {
        let span = expr.span;
        match &mut expr.kind {
            ExprKind::Tuple(items) => items.iter_mut().for_each(|item| self.make_null(item)),
            ExprKind::Object(items) => {
                items.iter_mut().for_each(|item| self.make_null(&mut item.value))
            }
            ExprKind::Reference(run)
                if let Some(left) = self.0.get(&run.split('.').collect::<Path>()) =>
            {
                *expr = left.clone();
                expr.respan(&|_| span);
            }
            _ => {
                if self.are_read_by(expr) {
                    expr.kind = ExprKind::Literal(Value::NULL)
                }
            }
        }
    }
}

/// Locals that each name the one before twice would double in size.
const NODES_MAX: usize = 10_000;

fn size(expr: &Expr) -> usize {
    let mut total = 1;
    expr.for_each_child(|child| total += size(child));
    total
}
