//! HCL as plain data, as in a file of variables.

use super::expression::is_constant;
use crate::document::{Document, Kind, Node};
use crate::error::{Error, Result};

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
        if self.fills.is_none() {
            self.find_templates(&self.root, &mut failures);
        }
        failures.map_or(Ok(()), |error| Err(error.without_excerpts()))
    }

    fn find_templates(&self, node: &Node, failures: &mut Option<Error>) {
        match &node.kind {
            Kind::Sequence(items) => {
                items.iter().for_each(|item| self.find_templates(item, failures))
            }
            Kind::Mapping(entries) => {
                entries.iter().for_each(|entry| self.find_templates(&entry.value, failures))
            }
            Kind::Template(_, template) => {
                let error = match is_constant(&template.ast) {
                    true => Error::format("this expression is not valid for the values in it"),
                    false => Error::format("a file of values cannot hold a reference or a call")
                        .with_help("put text in quotes, and write `${` in it as `$${`"),
                };
                error.located(self.sources.locate(node.span)).add_to(failures);
            }
            _ => {}
        }
    }
}
