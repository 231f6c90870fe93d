//! Printing code, with only the parentheses that the tree needs.

use std::fmt::Write;

use super::printer::Printer;
use super::text::Quoting;
use crate::code::ast::{
    Access, Call, Expr, ExprKind, For, ForOutput, ObjectItem, Operator, StepKind, UnaryOperator,
};
use crate::value::{Value, is_identifier};

/// Right after a bracket or brace, this name starts a loop.
const FOR: &str = "for";

impl Printer {
    pub(super) fn code(&mut self, expr: &Expr) {
        match &expr.kind {
            ExprKind::Literal(Value::String(_)) | ExprKind::Template(_) => self.quoted(expr),
            ExprKind::Literal(value) => _ = write!(self.out, "{value}"),
            ExprKind::Reference(run) if run == FOR => self.put("(for)"),
            ExprKind::Reference(run) => self.put(run),
            ExprKind::Access(access) => self.access(access),
            ExprKind::Unary(operator, operand) => {
                self.put(if *operator == UnaryOperator::Not { "!" } else { "-" });
                self.grouped_if(is_operation(operand), operand);
            }
            ExprKind::Chain(first, rest) => self.chain(first, rest),
            ExprKind::Conditional(parts) => self.conditional(parts),
            ExprKind::Call(call) => self.call(call),
            ExprKind::Tuple(items) => {
                self.put("[");
                self.separated(items, Self::code);
                self.put("]");
            }
            ExprKind::Object(items) => {
                self.put("{");
                self.separated(items, Self::item);
                self.put("}");
            }
            ExprKind::For(for_) => self.for_loop(for_),
        }
    }

    fn quoted(&mut self, expr: &Expr) {
        self.put("\"");
        self.template(expr, Quoting::Double);
        self.put("\"");
    }

    fn grouped_if(&mut self, is_grouped: bool, expr: &Expr) {
        self.put(if is_grouped { "(" } else { "" });
        self.code(expr);
        self.put(if is_grouped { ")" } else { "" });
    }

    fn separated<T>(&mut self, items: &[T], print: fn(&mut Self, &T)) {
        for (position, item) in items.iter().enumerate() {
            self.put(if position > 0 { ", " } else { "" });
            print(self, item);
        }
    }

    fn access(&mut self, Access { base, steps }: &Access) {
        let is_grouped = match &base.kind {
            ExprKind::Reference(_) => {
                steps.first().is_some_and(|step| matches!(step.kind, StepKind::Attribute(_)))
            }
            ExprKind::Literal(Value::Number(_)) | ExprKind::Access(_) | ExprKind::Unary(..) => true,
            _ => is_operation(base),
        };
        self.grouped_if(is_grouped, base);
        for step in steps {
            match &step.kind {
                StepKind::Attribute(name) => _ = write!(self.out, ".{name}"),
                StepKind::DottedIndex(index) => _ = write!(self.out, ".{index}"),
                StepKind::DottedSplat => self.put(".*"),
                StepKind::Splat => self.put("[*]"),
                StepKind::Index(key) => {
                    self.put("[");
                    self.code(key);
                    self.put("]");
                }
            }
        }
    }

    fn chain(&mut self, first: &Expr, rest: &[(Operator, Expr)]) {
        self.grouped_if(is_operation(first), first);
        for (operator, operand) in rest {
            _ = write!(self.out, " {} ", symbol(*operator));
            let is_looser = match &operand.kind {
                ExprKind::Chain(_, inner) => {
                    inner.last().is_some_and(|(last, _)| last.precedence() <= operator.precedence())
                }
                _ => is_conditional(operand),
            };
            self.grouped_if(is_looser, operand);
        }
    }

    fn conditional(&mut self, [condition, yes, no]: &[Expr; 3]) {
        self.grouped_if(is_conditional(condition), condition);
        self.put(" ? ");
        self.code(yes);
        self.put(" : ");
        self.code(no);
    }

    fn call(&mut self, call: &Call) {
        let is_grouped = call.name.split("::").next() == Some(FOR);
        self.put(if is_grouped { "(" } else { "" });
        self.put(&call.name);
        self.put("(");
        self.separated(&call.arguments, Self::code);
        self.put(if call.expands_last { "...)" } else { ")" });
        self.put(if is_grouped { ")" } else { "" });
    }

    fn item(&mut self, ObjectItem { key, value, is_ambiguous }: &ObjectItem) {
        match &key.kind {
            ExprKind::Literal(Value::String(name)) if is_identifier(name) && name != FOR => {
                self.put(name)
            }
            ExprKind::Literal(Value::String(_)) | ExprKind::Template(_) => self.quoted(key),
            _ => self.grouped_if(!is_ambiguous, key),
        }
        self.put(" = ");
        self.code(value);
    }

    fn for_loop(&mut self, for_: &For) {
        let (open, close) = match for_.output {
            ForOutput::Tuple => ("[", "]"),
            ForOutput::Object(_) | ForOutput::Groups(_) => ("{", "}"),
            ForOutput::Text => ("join(\"\", [", "])"),
        };
        self.put(open);
        self.loop_head(for_);
        self.put(" : ");
        if let Some(key) = for_.key() {
            self.code(key);
            self.put(" => ");
        }
        self.code(&for_.value);
        self.put(if matches!(for_.output, ForOutput::Groups(_)) { "..." } else { "" });
        if let Some(condition) = &for_.condition {
            self.put(" if ");
            self.code(condition);
        }
        self.put(close);
    }

    pub(super) fn loop_head(&mut self, for_: &For) {
        self.put("for ");
        if let Some(key_name) = &for_.key_name {
            _ = write!(self.out, "{key_name}, ");
        }
        _ = write!(self.out, "{} in ", for_.value_name);
        self.code(&for_.collection);
    }
}

fn is_conditional(expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::Conditional(_))
}

fn is_operation(expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::Chain(..) | ExprKind::Conditional(_))
}

fn symbol(operator: Operator) -> &'static str {
    match operator {
        Operator::Or => "||",
        Operator::And => "&&",
        Operator::Equal => "==",
        Operator::NotEqual => "!=",
        Operator::Less => "<",
        Operator::LessOrEqual => "<=",
        Operator::Greater => ">",
        Operator::GreaterOrEqual => ">=",
        Operator::Add => "+",
        Operator::Subtract => "-",
        Operator::Multiply => "*",
        Operator::Divide => "/",
        Operator::Remainder => "%",
    }
}
