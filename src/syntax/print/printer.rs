//! The text printed so far, and the settings for the rest.

use crate::syntax::delimiters::Delimiters;

pub(super) struct Printer {
    pub out: String,
    pub delimiters: Delimiters,
    /// Whether `$<…>` is avoided or, failing that, written so that no `>` can be misread.
    pub is_wary: bool,
}

impl Printer {
    pub fn new(delimiters: Delimiters, is_wary: bool) -> Self {
        Self { out: String::new(), delimiters, is_wary }
    }

    pub fn put(&mut self, text: &str) {
        self.out.push_str(text);
    }
}
