//! Reading a dotted run such as `var.app.port` one name at a time, without splitting it first.

use super::model::Value;
use super::scan;
use super::sorted::LINEAR_SEARCH_MAX;
use super::text::Text;

/// The names of a dotted run that are still to be read.
#[derive(Clone, Copy)]
pub(crate) struct Dotted<'a>(&'a [u8]);

impl<'a> Dotted<'a> {
    #[inline]
    pub fn new(run: &'a str) -> Self {
        Self(run.as_bytes())
    }

    #[inline]
    pub fn is_done(self) -> bool {
        self.0.is_empty()
    }

    /// The names after the first, if the first is the identifier `name`. Against a single name,
    /// this is quicker than finding the dot.
    #[inline]
    pub fn after(self, name: &str) -> Option<Self> {
        let (first, rest) = match self.0.split_at_checked(name.len())? {
            (first, [b'.', rest @ ..]) | (first, rest @ []) => (first, rest),
            _ => return None,
        };
        first.iter().zip(name.as_bytes()).all(|(a, b)| a == b).then_some(Self(rest))
    }

    /// The first name, and those after it.
    #[inline]
    pub fn split_first(self) -> (&'a str, Self) {
        let (first, rest) = self.split_bytes();
        (str::from_utf8(first).unwrap_or_default(), rest)
    }

    #[inline]
    fn split_bytes(self) -> (&'a [u8], Self) {
        match scan::first_dot(self.0).and_then(|dot| self.0.split_at_checked(dot)) {
            Some((first, [_, rest @ ..])) => (first, Self(rest)),
            _ => (self.0, Self(&[])),
        }
    }

    /// The entry whose key is the first name, and the names after it.
    #[inline]
    pub fn find<T>(self, entries: &[(Text, T)]) -> Option<(&T, Self)> {
        let (name, rest) = self.split_bytes();
        entries.iter().find(|(key, _)| key.has_bytes(name)).map(|(_, entry)| (entry, rest))
    }

    /// What the names lead to from `value`, through plain maps only.
    #[inline]
    pub fn follow(mut self, mut value: &Value) -> Option<&Value> {
        while !self.is_done() {
            let entries = value.as_mapping()?;
            (value, self) = if entries.len() <= LINEAR_SEARCH_MAX {
                self.find(entries)?
            } else {
                let (name, rest) = self.split_first();
                (entries.get(name)?, rest)
            };
        }
        Some(value)
    }
}
