//! The operations of code. They lie in one list, with the children of each side by side.

use std::ops::Range;

use super::ast::{Operator, UnaryOperator};
use crate::source::Span;
use crate::value::{LastPosition, Value};

#[derive(Clone)]
pub(crate) struct Op {
    pub kind: Kind,
    /// Without any parentheses around it.
    pub span: Span,
    /// The one before it, if it is a later operand of a chain.
    pub operator: Operator,
    /// It is the key `a.b` of an object, without parentheses or quotes.
    pub is_ambiguous_key: bool,
}

#[derive(Clone)]
pub(crate) enum Kind {
    /// With its position among the constants.
    Constant(u32),
    /// A tuple or an object of constants, which is built once. The child is how it is written.
    Folded {
        constant: u32,
        written: Children,
    },
    /// A part of a template that is the text at its span.
    Verbatim,
    /// Its steps, of which the first is a name.
    Reference(Children),
    /// A reference that starts at a variable of the loop `up` levels out.
    Variable {
        steps: Children,
        up: u16,
        is_key: bool,
    },
    /// A base, and then steps. If it `is_split`, the base is the start of the same reference.
    Access {
        parts: Children,
        is_split: bool,
    },
    Unary(UnaryOperator, Children),
    /// Operands, taken from left to right.
    Chain {
        operands: Children,
        has_logic: bool,
    },
    Conditional(Children),
    /// The name, and then the arguments.
    Call {
        parts: Children,
        expands_last: bool,
    },
    Tuple(Children),
    /// Keys and values by turns.
    Object(Children),
    For(Loop),
    Template(Children),
    /// A part that is the same in every round of the loop `up` levels out, which keeps its value.
    Shared {
        part: Children,
        slot: u32,
        up: u16,
    },

    /// An attribute, or the name of a function or a loop variable. The run of a reference is its
    /// first names, as in `a.b` of `a.b[0].c`.
    Name {
        text: Span,
        position: LastPosition,
        is_in_run: bool,
    },
    /// `.0`, with its constant.
    DottedIndex(u32),
    Index {
        key: Children,
        position: LastPosition,
    },
    DottedSplat,
    Splat,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Children {
    pub(super) first: u32,
    pub(super) count: u32,
}

#[derive(Clone, Copy)]
pub(crate) struct Loop {
    /// The names of the variables, the collection, and then the body.
    pub(super) parts: Children,
    /// How many shared parts it keeps.
    pub slots: u32,
    pub shape: ForShape,
    pub has_key_name: bool,
    pub(super) has_condition: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ForShape {
    Tuple,
    Object,
    Groups,
    Text,
}

pub(crate) struct LoopParts<'c> {
    pub head: Loop,
    pub names: &'c [Op],
    pub collection: &'c Op,
    /// The next three, which see the variables.
    pub body: &'c [Op],
    pub key: Option<&'c Op>,
    pub value: &'c Op,
    pub condition: Option<&'c Op>,
}

/// The key of a step that needs no evaluating. `a["b"]` has the same as `a.b`.
pub(crate) enum WrittenKey<'c> {
    Name(&'c [u8], &'c LastPosition),
    Position(usize),
}

/// All that the operations of one expression refer to.
#[derive(Clone, Copy)]
pub(crate) struct Ops<'c> {
    pub(super) text: &'c str,
    pub(super) ops: &'c [Op],
    pub(super) constants: &'c [Value],
}

impl Children {
    #[inline]
    pub(super) fn range(self) -> Range<usize> {
        self.first as usize..self.first as usize + self.count as usize
    }
}

impl Loop {
    pub(super) fn name_count(self) -> usize {
        1 + usize::from(self.has_key_name)
    }
}

impl Op {
    #[inline]
    pub fn new(kind: Kind, span: Span) -> Self {
        Self { kind, span, operator: Operator::Add, is_ambiguous_key: false }
    }

    /// The name at `text`.
    #[inline]
    pub fn name(text: Span, span: Span, is_in_run: bool) -> Self {
        Self::new(Kind::Name { text, position: LastPosition::default(), is_in_run }, span)
    }

    /// In the order of the text.
    #[inline]
    pub fn children(&self) -> Children {
        match self.kind {
            Kind::Folded { written: children, .. }
            | Kind::Reference(children)
            | Kind::Variable { steps: children, .. }
            | Kind::Access { parts: children, .. }
            | Kind::Unary(_, children)
            | Kind::Chain { operands: children, .. }
            | Kind::Conditional(children)
            | Kind::Call { parts: children, .. }
            | Kind::Tuple(children)
            | Kind::Object(children)
            | Kind::For(Loop { parts: children, .. })
            | Kind::Template(children)
            | Kind::Shared { part: children, .. }
            | Kind::Index { key: children, .. } => children,
            Kind::Constant(_)
            | Kind::Verbatim
            | Kind::Name { .. }
            | Kind::DottedIndex(_)
            | Kind::DottedSplat
            | Kind::Splat => Children::default(),
        }
    }

    /// Whether this step continues a dotted run, or the reach of a `.*`.
    pub fn is_dotted(&self) -> bool {
        matches!(self.kind, Kind::Name { .. } | Kind::DottedIndex(_) | Kind::DottedSplat)
    }

    pub fn is_splat(&self) -> bool {
        matches!(self.kind, Kind::Splat | Kind::DottedSplat)
    }

    #[inline]
    pub fn is_in_run(&self) -> bool {
        matches!(self.kind, Kind::Name { is_in_run: true, .. })
    }
}

impl<'c> Ops<'c> {
    #[inline]
    pub fn all(&self, children: Children) -> &'c [Op] {
        &self.ops[children.range()]
    }

    #[inline]
    pub fn first(&self, children: Children) -> &'c Op {
        &self.ops[children.first as usize]
    }

    #[inline]
    pub fn constant(&self, position: u32) -> &'c Value {
        &self.constants[position as usize]
    }

    #[inline]
    pub fn bytes(&self, text: Span) -> &'c [u8] {
        &self.text.as_bytes()[text.range()]
    }

    #[inline(always)]
    pub fn written_key<'s>(&self, step: &'s Op) -> Option<WrittenKey<'s>>
    where
        'c: 's,
    {
        match &step.kind {
            Kind::Name { text, position, .. } => {
                Some(WrittenKey::Name(self.bytes(*text), position))
            }
            _ => self.constant_key(step),
        }
    }

    #[inline(always)]
    fn constant_key<'s>(&self, step: &'s Op) -> Option<WrittenKey<'s>>
    where
        'c: 's,
    {
        let (key, last) = match &step.kind {
            Kind::Index { key, position } if let Kind::Constant(key) = self.first(*key).kind => {
                (key, Some(position))
            }
            Kind::DottedIndex(key) => (*key, None),
            _ => return None,
        };
        match self.constant(key) {
            Value::String(name) => Some(WrittenKey::Name(name.as_unnoted()?.as_bytes(), last?)),
            Value::Number(index) => Some(WrittenKey::Position(index.to_i64()?.try_into().ok()?)),
            _ => None,
        }
    }

    /// The text of a name, or of a part of a template. Any other operation has none.
    #[inline(always)]
    pub fn text_of(&self, op: &Op) -> Option<&'c str> {
        match op.kind {
            Kind::Name { text, .. } => Some(text.of(self.text)),
            Kind::Verbatim => Some(self.verbatim(op)),
            Kind::Constant(position) => self.constant(position).as_str(),
            _ => None,
        }
    }

    #[inline(always)]
    pub fn verbatim(&self, op: &Op) -> &'c str {
        op.span.of(self.text)
    }

    #[inline]
    pub fn name(&self, op: &Op) -> &'c str {
        self.text_of(op).unwrap_or_default()
    }

    #[inline]
    pub fn parts_of(&self, head: Loop) -> LoopParts<'c> {
        let (names, rest) = self.all(head.parts).split_at(head.name_count());
        let (collection, body) = (&rest[0], &rest[1..]);
        let has_key = matches!(head.shape, ForShape::Object | ForShape::Groups);
        let (key, value) = (body.first().filter(|_| has_key), &body[usize::from(has_key)]);
        let condition = body.last().filter(|_| head.has_condition);
        LoopParts { head, names, collection, body, key, value, condition }
    }
}
