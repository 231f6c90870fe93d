//! From code to its syntax tree.

use super::ast::{Access, Call, Expr, ExprKind, For, ForOutput, ObjectItem, Step, StepKind};
use super::op::{ForShape, Kind, Loop, Op, Ops};
use crate::value::Value;

impl Ops<'_> {
    pub fn expand(&self, op: &Op) -> Expr {
        let children = self.all(op.children());
        let kind = match op.kind {
            Kind::Constant(at) | Kind::DottedIndex(at) => {
                ExprKind::Literal(self.constant(at).clone())
            }
            Kind::Verbatim | Kind::Name { .. } => ExprKind::Literal(self.name(op).into()),
            Kind::DottedSplat | Kind::Splat => ExprKind::Literal("*".into()),
            Kind::Folded { written: inner, .. }
            | Kind::Shared { part: inner, .. }
            | Kind::Index { key: inner, .. } => {
                return self.expand(self.first(inner));
            }
            Kind::Reference(_) | Kind::Variable { .. } => self.reference(children),
            Kind::Access { is_split, .. } => self.access(&children[0], &children[1..], is_split),
            Kind::Unary(operator, operand) => {
                ExprKind::Unary(operator, self.expand(self.first(operand)).into())
            }
            Kind::Chain { .. } => self.chain(children),
            Kind::Conditional(_) => self.conditional(children),
            Kind::Call { expands_last, .. } => self.call(children, expands_last),
            Kind::Tuple(_) => ExprKind::Tuple(self.each(children).into()),
            Kind::Object(_) => self.object(children),
            Kind::For(head) => self.for_loop(head),
            Kind::Template(_) => ExprKind::Template(merge_text(self.each(children))),
        };
        Expr { kind, span: op.span }
    }

    fn each(&self, ops: &[Op]) -> Vec<Expr> {
        let mut exprs = Vec::with_capacity(ops.len());
        for op in ops {
            exprs.push(self.expand(op));
        }
        exprs
    }

    #[inline(never)]
    fn reference(&self, steps: &[Op]) -> ExprKind {
        let (names, steps) = steps.split_at(steps.iter().take_while(|it| it.is_in_run()).count());
        let mut run = String::new();
        names.iter().for_each(|name| super::push_name(&mut run, self.name(name)));
        let run = ExprKind::Reference(run.into());
        let Some((first, last)) = names.first().zip(names.last()).filter(|_| !steps.is_empty())
        else {
            return run;
        };
        let base = Expr { kind: run, span: first.span.to(last.span) };
        ExprKind::Access(Access { base, steps: self.steps(steps) }.into())
    }

    #[inline(never)]
    fn access(&self, base: &Op, steps: &[Op], is_split: bool) -> ExprKind {
        let (base, steps) = (self.expand(base), self.steps(steps));
        ExprKind::Access(match base.kind {
            ExprKind::Access(mut start) if is_split => {
                start.steps.extend(steps);
                start
            }
            _ => Access { base, steps }.into(),
        })
    }

    fn steps(&self, ops: &[Op]) -> Vec<Step> {
        let mut steps = Vec::with_capacity(ops.len());
        for op in ops {
            let kind = match op.kind {
                Kind::Name { .. } => StepKind::Attribute(self.name(op).into()),
                Kind::DottedIndex(at) if let Some(index) = position_in(self.constant(at)) => {
                    StepKind::DottedIndex(index)
                }
                Kind::DottedSplat => StepKind::DottedSplat,
                Kind::Splat => StepKind::Splat,
                _ => StepKind::Index(self.expand(op)),
            };
            steps.push(Step { kind, span: op.span });
        }
        steps
    }

    #[inline(never)]
    fn chain(&self, operands: &[Op]) -> ExprKind {
        let rest = operands[1..].iter().map(|it| it.operator).zip(self.each(&operands[1..]));
        ExprKind::Chain(self.expand(&operands[0]).into(), rest.collect())
    }

    #[inline(never)]
    fn conditional(&self, parts: &[Op]) -> ExprKind {
        ExprKind::Conditional(
            [self.expand(&parts[0]), self.expand(&parts[1]), self.expand(&parts[2])].into(),
        )
    }

    #[inline(never)]
    fn call(&self, parts: &[Op], expands_last: bool) -> ExprKind {
        let (name, arguments) = (self.name(&parts[0]).into(), self.each(&parts[1..]).into());
        ExprKind::Call(Call { name, arguments, expands_last }.into())
    }

    #[inline(never)]
    fn object(&self, members: &[Op]) -> ExprKind {
        let mut items = Vec::with_capacity(members.len() / 2);
        for [key, value] in members.as_chunks().0 {
            let is_ambiguous = key.is_ambiguous_key;
            items.push(ObjectItem {
                key: self.expand(key),
                value: self.expand(value),
                is_ambiguous,
            });
        }
        ExprKind::Object(items.into())
    }

    #[inline(never)]
    fn for_loop(&self, head: Loop) -> ExprKind {
        let parts = self.parts_of(head);
        let output = match (head.shape, parts.key.map(|key| self.expand(key))) {
            (ForShape::Groups, Some(key)) => ForOutput::Groups(key),
            (_, Some(key)) => ForOutput::Object(key),
            (ForShape::Text, None) => ForOutput::Text,
            (_, None) => ForOutput::Tuple,
        };
        let mut names = parts.names.iter().rev().map(|name| self.name(name).into());
        ExprKind::For(Box::new(For {
            value_name: names.next().unwrap_or_default(),
            key_name: names.next(),
            collection: self.expand(parts.collection),
            output,
            value: self.expand(parts.value),
            condition: parts.condition.map(|condition| self.expand(condition)),
        }))
    }
}

fn position_in(index: &Value) -> Option<usize> {
    index.as_number()?.to_u128()?.try_into().ok()
}

fn text_of(part: &Expr) -> Option<&str> {
    if let ExprKind::Literal(value) = &part.kind { value.as_str() } else { None }
}

/// Joins neighbouring strings and drops empty ones, so that equal templates have equal trees.
fn merge_text(parts: Vec<Expr>) -> Box<[Expr]> {
    let both_text = |a: &Expr, b: &Expr| text_of(a).is_some() && text_of(b).is_some();
    if parts.is_sorted_by(|a, b| !both_text(a, b))
        && parts.iter().all(|part| text_of(part) != Some(""))
    {
        return parts.into();
    }
    let mut merged = Vec::new();
    let mut parts = parts.into_iter().peekable();
    while let Some(mut part) = parts.next() {
        if let Some(mut text) = text_of(&part).map(String::from) {
            while let Some(next) = parts.next_if(|next| text_of(next).is_some()) {
                text.extend(text_of(&next));
                part.span = part.span.to(next.span);
            }
            part.kind = ExprKind::Literal(text.into());
        }
        merged.extend(Some(part).filter(|part| text_of(part) != Some("")));
    }
    merged.into()
}
