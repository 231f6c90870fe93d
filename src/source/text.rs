//! A text that spans refer to.

use std::sync::{Arc, OnceLock};

use crate::value::Text;

/// A named text that positions refer to.
pub(crate) struct Source {
    pub name: String,
    pub text: Text,
    pub kind: SourceKind,
    line_starts: Arc<OnceLock<Vec<u32>>>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum SourceKind {
    File,
    /// Data that the host has given a name.
    Data,
    Flag,
    Variable,
}

impl Source {
    pub fn new(name: impl Into<String>, text: impl Into<Text>) -> Arc<Self> {
        Arc::new(Self {
            name: name.into(),
            text: text.into(),
            kind: SourceKind::File,
            line_starts: Arc::default(),
        })
    }

    /// For what an override gives. Its text is its name, since the value may be a secret.
    pub fn named(name: &str, kind: SourceKind) -> Arc<Self> {
        Arc::new(Self { name: name.into(), text: name.into(), kind, line_starts: Arc::default() })
    }

    pub(super) fn renamed(&self, name: String) -> Arc<Self> {
        Arc::new(Self {
            name,
            text: self.text.clone(),
            kind: self.kind,
            line_starts: self.line_starts.clone(),
        })
    }

    /// The number, from 1, and the start of the line that holds `offset`.
    pub(super) fn line_of(&self, offset: u32) -> (usize, usize) {
        let starts = self.line_starts.get_or_init(|| {
            // A carriage return ends a line too, unless a line feed follows to do so.
            let bytes = self.text.as_bytes();
            let ends = self
                .text
                .match_indices(['\n', '\r'])
                .filter(|(at, end)| *end == "\n" || bytes.get(at + 1) != Some(&b'\n'));
            [0].into_iter().chain(ends.map(|(at, _)| at as u32 + 1)).collect()
        });
        let number = starts.partition_point(|start| *start <= offset);
        (number, starts.get(number - 1).map_or(0, |start| *start as usize))
    }
}
