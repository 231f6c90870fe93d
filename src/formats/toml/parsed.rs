//! The toml crate's tree, held so that no depth of it can overflow the stack.

use std::ops::Range;

use toml::de::{DeTable, DeValue};

use crate::error::Span;

pub(super) struct Parsed<'a> {
    /// After an error, as much as could be read.
    pub root: DeTable<'a>,
    pub problem: Option<toml::de::Error>,
}

impl<'a> Parsed<'a> {
    pub fn new(text: &'a str) -> Self {
        let (root, problems) = DeTable::parse_recoverable(text);
        Self { root: root.into_inner(), problem: problems.into_iter().next() }
    }
}

/// The parser bounds brackets and dotted keys apart, so together they nest thousands deep.
impl Drop for Parsed<'_> {
    fn drop(&mut self) {
        let mut pending = vec![DeValue::Table(std::mem::take(&mut self.root))];
        while let Some(value) = pending.pop() {
            match value {
                DeValue::Table(table) => {
                    pending.extend(table.into_iter().map(|(_, value)| value.into_inner()));
                }
                DeValue::Array(items) => {
                    pending.extend(items.into_iter().map(toml::Spanned::into_inner));
                }
                _ => {}
            }
        }
    }
}

pub(super) fn span_of(bytes: Range<usize>) -> Span {
    Span::new(bytes.start, bytes.end)
}
