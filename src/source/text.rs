//! A text that spans refer to.

use std::sync::{Arc, OnceLock};

use crate::value::Text;

/// A named text that positions refer to.
pub(crate) struct Source {
    pub name: String,
    pub text: Text,
    pub kind: SourceKind,
    index: Arc<Index>,
}

/// Built when a position is first printed.
#[derive(Default)]
struct Index {
    line_starts: OnceLock<Vec<u32>>,
    /// The number of characters before each block, since a line may be the whole file.
    characters: OnceLock<Vec<usize>>,
}

const BLOCK_BYTES: usize = 1024;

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
            index: Arc::default(),
        })
    }

    /// For what an override gives. Its text is its name, since the value may be a secret.
    pub fn named(name: &str, kind: SourceKind) -> Arc<Self> {
        Arc::new(Self { name: name.into(), text: name.into(), kind, index: Arc::default() })
    }

    pub(super) fn renamed(&self, name: String) -> Arc<Self> {
        Arc::new(Self { name, text: self.text.clone(), kind: self.kind, index: self.index.clone() })
    }

    /// The number of characters between two offsets.
    pub(super) fn characters_in(&self, start: usize, end: usize) -> usize {
        let (text, floor) = (&self.text, |offset| self.text.floor_char_boundary(offset));
        let count = |start, end| text[floor(start)..floor(end)].chars().count();
        if end - start <= BLOCK_BYTES {
            return count(start, end);
        }
        let totals = self.index.characters.get_or_init(|| {
            let blocks =
                (0..=text.len()).step_by(BLOCK_BYTES).map(|at| count(at, at + BLOCK_BYTES));
            blocks.scan(0, |total, more| Some(std::mem::replace(total, *total + more))).collect()
        });
        let before = |at: usize| totals[at / BLOCK_BYTES] + count(at - at % BLOCK_BYTES, at);
        before(end) - before(start)
    }

    /// The number, from 1, and the start of the line that holds `offset`.
    pub(super) fn line_of(&self, offset: u32) -> (usize, usize) {
        let starts = self.index.line_starts.get_or_init(|| {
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
