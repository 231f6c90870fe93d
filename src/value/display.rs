//! What the printed forms of values, types and paths have in common.

use std::fmt::{self, Write};

pub(crate) const UNKNOWN_TEXT: &str = "(known after apply)";
pub(crate) const SENSITIVE_TEXT: &str = "(sensitive value)";

pub(super) fn new_line(f: &mut fmt::Formatter<'_>, indent: usize) -> fmt::Result {
    f.write_char('\n')?;
    (0..indent).try_for_each(|_| f.write_char(' '))
}
