//! The abstract syntax tree. Two trees are equal if they differ only in their spans.

use crate::source::Span;
use crate::value::{Text, Value, scan};

/// An expression, and where it stands in the text that was parsed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Expr {
    /// What it is.
    pub kind: ExprKind,
    /// Where it is, without any parentheses around it.
    pub span: Span,
}

/// The forms of an [`Expr`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum ExprKind {
    /// `null`, a bool, a number, or a string without interpolations.
    Literal(Value),
    /// A name, or names joined by dots: `var.network.id`.
    Reference(Text),
    /// Further attributes, indexes and splats: `a[0].b`, `f().*.id`.
    Access(Box<Access>),
    /// `-a` or `!a`.
    Unary(UnaryOperator, Box<Expr>),
    /// Operators applied from left to right: `a * b + c`. A chain is flat however long it is.
    Chain(Box<Expr>, Box<[(Operator, Expr)]>),
    /// `condition ? a : b`, in that order. `%{ if }` becomes this too.
    Conditional(Box<[Expr; 3]>),
    /// `f(a, b)`.
    Call(Box<Call>),
    /// `[a, b]`.
    Tuple(Box<[Expr]>),
    /// `{a = b}`.
    Object(Box<[ObjectItem]>),
    /// `[for …]`, `{for …}` or `%{ for }`.
    For(Box<For>),
    /// Parts that are converted to strings and joined.
    Template(Box<[Expr]>),
}

/// Steps into a value.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Access {
    /// What is read from.
    pub base: Expr,
    /// One or more steps.
    pub steps: Vec<Step>,
}

/// One step of an [`Access`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Step {
    /// What it is.
    pub kind: StepKind,
    /// Where it is.
    pub span: Span,
}

/// The forms of a [`Step`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum StepKind {
    /// `.name`.
    Attribute(Text),
    /// `.0`.
    DottedIndex(usize),
    /// `[key]`.
    Index(Expr),
    /// `.*`, which applies the dotted steps that follow it to each element.
    DottedSplat,
    /// `[*]`, which applies all the steps that follow it to each element.
    Splat,
}

/// A function call.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Call {
    /// The name, with any namespace: `core::upper`.
    pub name: Text,
    /// The arguments.
    pub arguments: Box<[Expr]>,
    /// Whether `...` follows the last argument.
    pub expands_last: bool,
}

/// `key = value` in an object.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ObjectItem {
    /// A bare name is a string literal here.
    pub key: Expr,
    /// The value.
    pub value: Expr,
    /// The key is `a.b` without parentheses or quotes, which is an error to evaluate.
    pub is_ambiguous: bool,
}

/// A loop over a collection.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct For {
    /// The first of two variables.
    pub key_name: Option<Text>,
    /// The only variable, or the second.
    pub value_name: Text,
    /// What is iterated.
    pub collection: Expr,
    /// What is built.
    pub output: ForOutput,
    /// What each element becomes.
    pub value: Expr,
    /// The `if` clause.
    pub condition: Option<Expr>,
}

/// What a [`For`] builds.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum ForOutput {
    /// `[for … : value]`.
    Tuple,
    /// `{for … : key => value}`, with the key.
    Object(Expr),
    /// `{for … : key => value...}`, with the key.
    Groups(Expr),
    /// `%{ for … }value%{ endfor }`.
    Text,
}

/// An operator before its operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum UnaryOperator {
    /// `-`.
    Negate,
    /// `!`.
    Not,
}

/// An operator between two operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Operator {
    /// `||`.
    Or,
    /// `&&`.
    And,
    /// `==`.
    Equal,
    /// `!=`.
    NotEqual,
    /// `<`.
    Less,
    /// `<=`.
    LessOrEqual,
    /// `>`.
    Greater,
    /// `>=`.
    GreaterOrEqual,
    /// `+`.
    Add,
    /// `-`.
    Subtract,
    /// `*`.
    Multiply,
    /// `/`.
    Divide,
    /// `%`.
    Remainder,
}

impl Operator {
    pub(crate) fn is_logic(self) -> bool {
        matches!(self, Self::And | Self::Or)
    }

    pub(crate) fn is_arithmetic(self) -> bool {
        matches!(self, Self::Add | Self::Subtract | Self::Multiply | Self::Divide | Self::Remainder)
    }

    pub(crate) fn is_equality(self) -> bool {
        matches!(self, Self::Equal | Self::NotEqual)
    }

    /// Higher binds tighter.
    pub(crate) fn precedence(self) -> u8 {
        match self {
            Self::Or => 1,
            Self::And => 2,
            Self::Equal | Self::NotEqual => 3,
            Self::Less | Self::LessOrEqual | Self::Greater | Self::GreaterOrEqual => 4,
            Self::Add | Self::Subtract => 5,
            Self::Multiply | Self::Divide | Self::Remainder => 6,
        }
    }
}

impl StepKind {
    /// Whether the step continues a dotted run, or the reach of a `.*`.
    pub(crate) fn is_dotted(&self) -> bool {
        matches!(self, Self::Attribute(_) | Self::DottedIndex(_) | Self::DottedSplat)
    }
}

impl For {
    /// The expression for each element's key, if this builds an object.
    pub fn key(&self) -> Option<&Expr> {
        if let ForOutput::Object(key) | ForOutput::Groups(key) = &self.output {
            Some(key)
        } else {
            None
        }
    }

    /// The parts that see the loop's variables.
    pub(crate) fn body(&self) -> impl Iterator<Item = &Expr> {
        self.key().into_iter().chain([&self.value]).chain(&self.condition)
    }
}

impl Expr {
    /// Calls `visit` on each expression directly inside this one, in the order of the text.
    pub fn for_each_child<'a>(&'a self, mut visit: impl FnMut(&'a Expr)) {
        match &self.kind {
            ExprKind::Literal(_) | ExprKind::Reference(_) => {}
            ExprKind::Access(access) => {
                visit(&access.base);
                access.indexes().for_each(visit);
            }
            ExprKind::Unary(_, operand) => visit(operand),
            ExprKind::Chain(first, rest) => {
                visit(first);
                rest.iter().for_each(|(_, operand)| visit(operand));
            }
            ExprKind::Conditional(parts) => parts.iter().for_each(visit),
            ExprKind::Call(call) => call.arguments.iter().for_each(visit),
            ExprKind::Tuple(parts) | ExprKind::Template(parts) => parts.iter().for_each(visit),
            ExprKind::Object(items) => {
                items.iter().flat_map(|item| [&item.key, &item.value]).for_each(visit)
            }
            ExprKind::For(for_) => {
                [&for_.collection].into_iter().chain(for_.body()).for_each(visit)
            }
        }
    }

    /// Whether a literal stands anywhere in it.
    pub(crate) fn has_literal(&self) -> bool {
        let mut has = matches!(self.kind, ExprKind::Literal(_));
        self.for_each_child(|child| has = has || child.has_literal());
        has
    }

    /// The levels that evaluating this takes, as the nesting limit counts them.
    pub(crate) fn depth(&self) -> usize {
        let mut deepest = 0;
        self.for_each_child(|child| deepest = deepest.max(child.depth() + 1));
        let ExprKind::Access(access) = &self.kind else { return deepest };
        deepest
            + access
                .steps
                .iter()
                .filter(|step| matches!(step.kind, StepKind::Splat | StepKind::DottedSplat))
                .count()
    }
}

impl Access {
    /// The expressions in brackets.
    pub(crate) fn indexes(&self) -> impl Iterator<Item = &Expr> {
        self.steps
            .iter()
            .filter_map(|step| if let StepKind::Index(key) = &step.kind { Some(key) } else { None })
    }
}

impl PartialEq for Expr {
    fn eq(&self, other: &Self) -> bool {
        self.kind == other.kind
    }
}

impl PartialEq for Step {
    fn eq(&self, other: &Self) -> bool {
        self.kind == other.kind
    }
}

/// The names in a dotted run that starts at `start`, each with its span.
pub(crate) fn names_in(run: &str, start: u32) -> Names<'_> {
    Names { rest: run, start }
}

#[derive(Clone)]
pub(crate) struct Names<'a> {
    rest: &'a str,
    start: u32,
}

impl<'a> Names<'a> {
    /// The dots of a relative reference are its first name.
    #[cold]
    fn leading_dots(&mut self) -> Option<(&'a str, Span)> {
        let (dots, rest) =
            self.rest.split_at(self.rest.len() - self.rest.trim_start_matches('.').len());
        let span = Span { start: self.start, end: self.start + dots.len() as u32 };
        (self.rest, self.start) = (rest, span.end);
        Some((dots, span))
    }
}

impl<'a> Iterator for Names<'a> {
    type Item = (&'a str, Span);

    // Names are short, so a plain scan beats `str::split`.
    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        if self.rest.is_empty() {
            return None;
        }
        let length = scan::first_dot(self.rest.as_bytes()).unwrap_or(self.rest.len());
        if length == 0 {
            return self.leading_dots();
        }
        let (name, span) =
            (self.rest.get(..length)?, Span { start: self.start, end: self.start + length as u32 });
        (self.rest, self.start) = (self.rest.get(length + 1..).unwrap_or_default(), span.end + 1);
        Some((name, span))
    }
}
