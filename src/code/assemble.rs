//! Adding operations to a list, children first. The parser and the lowering of a tree both do so.

use super::loops::{Binder, Dependence};
use super::op::{Children, ForShape, Kind, Loop, Op, Ops};
use crate::value::{LastPosition, Value};

/// The built-ins whose result can be sensitive although no argument is.
const MARKING_FUNCTIONS: [&str; 3] = ["sensitive", "templatestring", "templatefile"];

#[derive(Clone, Default)]
pub(crate) struct Assembler {
    pub(super) ops: Vec<Op>,
    pub(super) constants: Vec<Value>,
    /// Whether the code itself can give rise to a secret.
    pub(super) may_mark: bool,
}

impl Assembler {
    /// With room for the code of a text of this length, unless that is long.
    #[inline]
    pub fn for_text(bytes: usize) -> Self {
        Self { ops: Vec::with_capacity((bytes / 3).clamp(4, 32)), ..Self::default() }
    }

    #[inline]
    pub fn view<'c>(&'c self, text: &'c str) -> Ops<'c> {
        Ops { text, ops: &self.ops, constants: &self.constants }
    }

    /// Forgets all operations. The constants stay.
    #[cfg(feature = "hcl")]
    pub fn clear(&mut self) {
        self.ops.clear();
    }

    #[inline]
    pub fn children(&mut self, ops: impl IntoIterator<Item = Op>) -> Children {
        let first = self.ops.len();
        self.ops.extend(ops);
        Children { first: first as u32, count: (self.ops.len() - first) as u32 }
    }

    /// `earlier`, and then `more`.
    pub fn extended(&mut self, earlier: Children, more: impl IntoIterator<Item = Op>) -> Children {
        if earlier.range().end != self.ops.len() {
            self.ops.extend_from_within(earlier.range());
        }
        let more = self.children(more);
        Children { first: more.first - earlier.count, count: earlier.count + more.count }
    }

    #[inline]
    pub fn constant(&mut self, value: Value) -> u32 {
        self.constants.push(value);
        self.constants.len() as u32 - 1
    }

    pub fn index(&mut self, key: Op) -> Kind {
        Kind::Index { key: self.children([key]), position: LastPosition::default() }
    }

    pub fn chain(&self, operands: Children) -> Kind {
        let has_logic = self.ops[operands.range()].iter().skip(1).any(|it| it.operator.is_logic());
        Kind::Chain { operands, has_logic }
    }

    pub fn note_call(&mut self, name: &str) {
        self.may_mark |= MARKING_FUNCTIONS.contains(&name.strip_prefix("core::").unwrap_or(name));
    }

    /// A tuple or an object, with its value if all that it holds is constant.
    pub fn folded(&mut self, container: Op) -> Op {
        let constant = |op: &Op| match op.kind {
            Kind::Constant(at) => {
                Some(&self.constants[at as usize]).filter(|it| it.extent().depth == 0)
            }
            Kind::Folded { constant, .. } => Some(&self.constants[constant as usize]),
            _ => None,
        };
        let members = &self.ops[container.children().range()];
        if !members.iter().all(|member| constant(member).is_some()) {
            return container;
        }
        let entry = |[key, value]: &[Op; 2]| match constant(key)? {
            Value::String(key) => Some((key.clone(), constant(value)?.clone())),
            _ => None,
        };
        let value = match container.kind {
            Kind::Tuple(_) => Some(Value::tuple(members.iter().filter_map(constant).cloned())),
            _ => members
                .as_chunks()
                .0
                .iter()
                .map(entry)
                .collect::<Option<Vec<_>>>()
                .map(Value::object),
        };
        let (Some(value), span) = (value, container.span) else { return container };
        Op::new(
            Kind::Folded { constant: self.constant(value), written: self.children([container]) },
            span,
        )
    }

    /// A loop of these `parts`, with the references to its variables numbered.
    pub fn for_loop(
        &mut self,
        text: &str,
        parts: Children,
        shape: ForShape,
        has_key_name: bool,
        has_condition: bool,
    ) -> Kind {
        let head = Loop { parts, slots: 0, shape, has_key_name, has_condition };
        let name = |at: usize| match self.ops[parts.range().start + at].kind {
            Kind::Name { text: name, .. } => name.of(text),
            _ => "",
        };
        let (value_name, key_name) = (name(head.name_count() - 1), has_key_name.then(|| name(0)));
        let dependence = |root: &str| match root {
            _ if root == value_name => Dependence::Variable { is_key: false },
            _ if Some(root) == key_name => Dependence::Variable { is_key: true },
            _ => Dependence::None,
        };
        let body = parts.range().skip(head.name_count() + 1);
        Kind::For(Loop { slots: Binder::bind(&mut self.ops, text, body, &dependence), ..head })
    }
}
