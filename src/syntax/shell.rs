//! The shell's forms as ordinary code, so that nothing after the parser has to know them.

use super::builder::Builder;
use super::piece::PieceKind;
use super::template::Layout;
use crate::code::ast::Operator;
use crate::code::{Kind, Op, SHELL_VARIABLE};
use crate::error::Result;
use crate::source::Span;
use crate::value::Value;

const FAIL: &str = "core::required";

impl Builder<'_> {
    /// `$V` is `shellvar("V")`.
    pub fn shell_variable(&mut self, marker: Span) -> Result<()> {
        self.variable(marker.of(self.text).trim_matches(['$', '{', '}']), None, marker)?;
        self.shell_marker(marker);
        Ok(())
    }

    /// `${V:-word}` is `shellvar("V", "") != "" ? shellvar("V", "") : word`.
    /// The pieces of the word start at `first`.
    pub fn shell_choice(&mut self, open: Span, first: usize, close: Span) -> Result<()> {
        let (head, marker) = (open.of(self.text).trim_start_matches(['$', '{']), open.to(close));
        let name = head.trim_end_matches([':', '-', '+', '?']);
        self.template(first, Layout::Quoted, marker)?;
        if head.ends_with('?') {
            self.built_in(FAIL, 1, marker)?;
        }
        let word = self.pop()?;
        let unset = if head.contains(':') { "".into() } else { Value::NULL };
        self.variable(name, Some(unset.clone()), marker)?;
        self.literal(unset, marker);
        self.operator(Operator::NotEqual);
        self.chain(2)?;
        if head.ends_with('+') {
            self.operands.push(word);
            self.literal("", marker);
        } else {
            self.variable(name, Some("".into()), marker)?;
            self.operands.push(word);
        }
        self.conditional()?;
        self.shell_marker(marker);
        Ok(())
    }

    fn variable(&mut self, name: &str, default: Option<Value>, marker: Span) -> Result<()> {
        let count = 1 + usize::from(default.is_some());
        self.literal(name, marker);
        default.into_iter().for_each(|default| self.literal(default, marker));
        self.built_in(SHELL_VARIABLE, count, marker)
    }

    /// A call with the last `count` operands.
    fn built_in(&mut self, function: &str, count: usize, span: Span) -> Result<()> {
        self.code.note_call(function);
        let name = Op::new(Kind::Constant(self.code.constant(function.into())), span);
        self.named_call(name, count, false, span)
    }

    fn shell_marker(&mut self, marker: Span) {
        let (open, close) =
            (Span { end: marker.start, ..marker }, Span { start: marker.end - 1, ..marker });
        self.marker(PieceKind::Value, open, close);
    }
}
