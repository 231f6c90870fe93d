//! From a tree back to text. Parsing what is printed gives the same tree.

mod code;
mod printer;
mod text;

use std::fmt;

use super::delimiters::Delimiters;
use super::lexer::Entry;
use super::parser::parse;
use crate::code::ast::Expr;
use crate::limits::Limits;
use printer::Printer;
use text::Quoting;

/// The expression as code on one line, with both kinds of marker escaped in its strings.
///
/// ```
/// let parsed = hil_eval::Expression::parse("((1+2)) * max( a.b,[for x in y:x]... )")?;
/// assert_eq!(parsed.ast().to_string(), "(1 + 2) * max(a.b, [for x in y : x]...)");
/// # Ok::<(), hil_eval::Error>(())
/// ```
impl fmt::Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut printer = Printer::new(Delimiters::Both, false);
        printer.code(self);
        f.write_str(&printer.out)
    }
}

impl Expr {
    /// The expression as a string of a document: text, with markers where they are needed.
    ///
    /// `$<…>` is preferred where both markers work. With [`Delimiters::Angle`] there is no
    /// `%{ for }`, so such a loop becomes a call of `join`.
    ///
    /// ```
    /// use hil_eval::{Delimiters, Expression};
    ///
    /// let parsed = Expression::parse(r#""$${HOME}/${name}""#)?;
    /// assert_eq!(parsed.ast().to_template(Delimiters::Both), "$${HOME}/$<name>");
    /// assert_eq!(parsed.ast().to_template(Delimiters::Angle), "${HOME}/$<name>");
    /// # Ok::<(), hil_eval::Error>(())
    /// ```
    pub fn to_template(&self, delimiters: Delimiters) -> String {
        let print = |is_wary| {
            let mut printer = Printer::new(delimiters, is_wary);
            printer.template(self, Quoting::None);
            printer.out
        };
        let plain = print(false);
        // Whether a later `>` casts doubt on a closing one is for the parser to say.
        let is_clear = !delimiters.has_angle()
            || plain.matches('>').nth(1).is_none()
            || parse(&plain, Entry::Template, delimiters, &Limits::DEFAULT).is_ok();
        if is_clear { plain } else { print(true) }
    }
}

/// The template that gives exactly `text`.
#[cfg(feature = "infer")]
pub(crate) fn escaped(text: &str, delimiters: Delimiters) -> String {
    let mut printer = Printer::new(delimiters, false);
    printer.text(text, Quoting::None);
    printer.out
}
