//! HCL's native syntax.

use super::{Format, Node, Sources};
use crate::error::Result;
use crate::limits::Limits;

pub(crate) fn read(_text: &str, _sources: &Sources, _limits: &Limits) -> Result<Node> {
    Err(super::document::unsupported(Format::Hcl))
}
