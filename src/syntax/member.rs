//! The tree of a body in HCL's native syntax.

use crate::code::ast::Expr;
use crate::source::Span;
use crate::value::Text;

/// One attribute or block.
pub(crate) struct Member {
    pub name: Name,
    /// The value with its quotes, or the body with its braces.
    pub span: Span,
    pub kind: MemberKind,
}

pub(crate) enum MemberKind {
    Attribute(Expr),
    Block { labels: Vec<Name>, body: Vec<Member> },
}

#[derive(Clone)]
pub(crate) struct Name {
    pub text: Text,
    pub span: Span,
}
