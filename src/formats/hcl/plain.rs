//! HCL as plain data, as in a file of variables.

use super::expression::is_constant;
use crate::document::{Document, NodeId, Tag};
use crate::error::{Error, Result};
use crate::limits::Limits;
use crate::syntax;

impl Document {
    /// Fails on each HCL expression that has no value without interpolation.
    ///
    /// Such an expression reads as its own text, so call this before using a file as plain data.
    ///
    /// ```
    /// use hil_eval::{Document, Format};
    ///
    /// assert!(Document::parse("seconds = 5 * 60", Format::Hcl)?.require_constant().is_ok());
    /// assert!(Document::parse("env = prod", Format::Hcl)?.require_constant().is_err());
    /// # Ok::<(), hil_eval::Error>(())
    /// ```
    pub fn require_constant(&self) -> Result<()> {
        let mut failures = None;
        if self.fills().is_none() {
            self.find_code(self.root, &mut failures);
        }
        failures.map_or(Ok(()), |error| Err(error.without_excerpts()))
    }

    fn find_code(&self, id: NodeId, failures: &mut Option<Error>) {
        let node = &self.tree()[id];
        node.members().ids().for_each(|member| self.find_code(member, failures));
        let Some(code) = self.tree().code_at(id).filter(|code| code.tag != Some(Tag::Str)) else {
            return;
        };
        let parsed = syntax::parse(
            code.text(),
            code.entry,
            code.delimiters.unwrap_or_default(),
            &Limits::DEFAULT,
        );
        let error = match parsed.is_ok_and(|ast| is_constant(&ast)) {
            true => Error::format("this expression is not valid for the values in it"),
            false => Error::format("a file of values cannot hold a reference or a call")
                .with_help("put text in quotes, and write `${` in it as `$${`"),
        };
        error.located(self.sources().locate(node.span)).add_to(failures);
    }
}
