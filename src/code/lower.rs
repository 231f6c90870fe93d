//! From a syntax tree to code, for expressions that were built or changed as trees.

use super::assemble::Assembler;
use super::ast::{
    Access, Call, Expr, ExprKind, For, ForOutput, ObjectItem, Operator, StepKind, names_in,
};
use super::op::{Children, ForShape, Kind, Op};
use super::whole::Code;
use crate::source::Span;

impl Code {
    pub fn of(expr: &Expr) -> Self {
        // A literal of a tree can be any value, a secret too.
        let parts = Assembler { may_mark: true, ..Assembler::default() };
        let mut lowering = Lowering { names: String::new(), parts };
        let root = lowering.op(expr);
        let depth = expr.depth().try_into().unwrap_or(u16::MAX);
        Self::new(lowering.names.into(), lowering.parts, root, depth)
    }
}

struct Lowering {
    names: String,
    parts: Assembler,
}

impl Lowering {
    fn op(&mut self, expr: &Expr) -> Op {
        let kind = match &expr.kind {
            ExprKind::Literal(value) => Kind::Constant(self.parts.constant(value.clone())),
            ExprKind::Reference(run) => {
                let names = self.run(run, expr.span);
                Kind::Reference(self.parts.children(names))
            }
            ExprKind::Access(access) => self.access(access),
            ExprKind::Chain(first, rest) => self.chain(first, rest),
            ExprKind::Call(call) => self.call(call, expr.span),
            ExprKind::Object(items) => self.object(items),
            ExprKind::For(for_) => self.for_loop(for_, expr.span),
            ExprKind::Unary(operator, operand) => {
                Kind::Unary(*operator, self.each(Vec::new(), [&**operand]))
            }
            ExprKind::Conditional(parts) => Kind::Conditional(self.each(Vec::new(), &**parts)),
            ExprKind::Tuple(items) => Kind::Tuple(self.each(Vec::new(), items)),
            ExprKind::Template(parts) => Kind::Template(self.each(Vec::new(), parts)),
        };
        match Op::new(kind, expr.span) {
            container @ Op { kind: Kind::Tuple(_) | Kind::Object(_), .. } => {
                self.parts.folded(container)
            }
            other => other,
        }
    }

    /// `ops`, and then those of `exprs`.
    fn each<'e>(
        &mut self,
        mut ops: Vec<Op>,
        exprs: impl IntoIterator<Item = &'e Expr>,
    ) -> Children {
        for expr in exprs {
            ops.push(self.op(expr));
        }
        self.parts.children(ops)
    }

    fn name(&mut self, name: &str, span: Span, is_in_run: bool) -> Op {
        self.names.push_str(name);
        Op::name(Span::new(self.names.len() - name.len(), self.names.len()), span, is_in_run)
    }

    fn run(&mut self, run: &str, span: Span) -> Vec<Op> {
        // Escapes in a file can make the run longer than its names.
        let placed = |name: Span| match name.end - span.start == run.len() as u32 {
            true => Span { end: span.end.max(name.start), ..name },
            false => name,
        };
        names_in(run, span.start).map(|(name, at)| self.name(name, placed(at), true)).collect()
    }

    #[inline(never)]
    fn access(&mut self, Access { base, steps }: &Access) -> Kind {
        let mut ops = match &base.kind {
            ExprKind::Reference(run) => self.run(run, base.span),
            _ => vec![self.op(base)],
        };
        for step in steps {
            let kind = match &step.kind {
                StepKind::Attribute(name) => self.name(name, step.span, false).kind,
                StepKind::DottedIndex(index) => {
                    Kind::DottedIndex(self.parts.constant((*index).into()))
                }
                StepKind::Index(key) => {
                    let key = self.op(key);
                    self.parts.index(key)
                }
                StepKind::DottedSplat => Kind::DottedSplat,
                StepKind::Splat => Kind::Splat,
            };
            ops.push(Op::new(kind, step.span));
        }
        match (&base.kind, self.parts.children(ops)) {
            (ExprKind::Reference(_), steps) => Kind::Reference(steps),
            (_, parts) => Kind::Access { parts, is_split: false },
        }
    }

    #[inline(never)]
    fn chain(&mut self, first: &Expr, rest: &[(Operator, Expr)]) -> Kind {
        let mut ops = vec![self.op(first)];
        for (operator, operand) in rest {
            ops.push(Op { operator: *operator, ..self.op(operand) });
        }
        let operands = self.parts.children(ops);
        self.parts.chain(operands)
    }

    #[inline(never)]
    fn call(&mut self, call: &Call, span: Span) -> Kind {
        let name = vec![self.name(&call.name, span, false)];
        Kind::Call { parts: self.each(name, &call.arguments), expands_last: call.expands_last }
    }

    #[inline(never)]
    fn object(&mut self, items: &[ObjectItem]) -> Kind {
        let mut ops = Vec::with_capacity(2 * items.len());
        for ObjectItem { key, value, is_ambiguous } in items {
            ops.push(Op { is_ambiguous_key: *is_ambiguous, ..self.op(key) });
            ops.push(self.op(value));
        }
        Kind::Object(self.parts.children(ops))
    }

    #[inline(never)]
    fn for_loop(&mut self, for_: &For, span: Span) -> Kind {
        let shape = match for_.output {
            ForOutput::Tuple => ForShape::Tuple,
            ForOutput::Object(_) => ForShape::Object,
            ForOutput::Groups(_) => ForShape::Groups,
            ForOutput::Text => ForShape::Text,
        };
        let names = for_.key_name.iter().chain([&for_.value_name]);
        let names = names.map(|name| self.name(name, span, false)).collect();
        let parts = self.each(names, [&for_.collection].into_iter().chain(for_.body()));
        self.parts.for_loop(
            &self.names,
            parts,
            shape,
            for_.key_name.is_some(),
            for_.condition.is_some(),
        )
    }
}
