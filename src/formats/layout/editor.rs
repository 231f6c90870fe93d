//! A text, its lines, and the changes to it.

use std::ops::Range;

pub(crate) struct Editor<'a> {
    pub text: &'a str,
    /// What goes, and the part of `added` that takes its place.
    edits: Vec<(Range<usize>, Range<usize>)>,
    added: String,
}

impl<'a> Editor<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, edits: Vec::new(), added: String::new() }
    }

    pub fn replace(&mut self, range: Range<usize>, new: &str) {
        let start = self.added.len();
        self.added.push_str(new);
        self.edits.push((range, start..self.added.len()));
    }

    pub fn insert(&mut self, at: usize, new: &str) {
        self.replace(at..at, new);
    }

    pub fn remove(&mut self, range: Range<usize>) {
        self.replace(range, "");
    }

    /// Removes each line that `range` touches.
    pub fn remove_lines(&mut self, range: Range<usize>) {
        self.remove(self.line_start(range.start)..self.next_line(range.end));
    }

    /// Adds whole lines at `at`, which starts a line or ends the text.
    pub fn insert_lines(&mut self, at: usize, lines: &str) {
        match self.line_start(at) == at {
            _ if lines.is_empty() => {}
            true => self.insert(at, lines),
            false => self.insert(at, &format!("\n{}", lines.strip_suffix('\n').unwrap_or(lines))),
        }
    }

    /// The number of edits, for [`Editor::undo`].
    pub fn count(&self) -> usize {
        self.edits.len()
    }

    /// Takes back all edits but the first `count`.
    pub fn undo(&mut self, count: usize) {
        self.edits.truncate(count);
    }

    pub fn slice(&self, range: Range<usize>) -> &'a str {
        self.text.get(range).unwrap_or_default()
    }

    pub fn after(&self, at: usize) -> &'a str {
        self.slice(at..self.text.len())
    }

    pub fn line_start(&self, at: usize) -> usize {
        memchr::memrchr2(b'\n', b'\r', self.slice(0..at).as_bytes()).map_or(0, |end| end + 1)
    }

    /// Before the line break.
    pub fn line_end(&self, at: usize) -> usize {
        memchr::memchr2(b'\n', b'\r', self.after(at).as_bytes())
            .map_or(self.text.len(), |end| at + end)
    }

    pub fn next_line(&self, at: usize) -> usize {
        let end = self.line_end(at);
        self.text.len().min(end + if self.after(end).starts_with("\r\n") { 2 } else { 1 })
    }

    /// Before the spaces and tabs that end at `at`.
    pub fn before_blanks(&self, at: usize) -> usize {
        self.slice(0..at).trim_end_matches([' ', '\t']).len()
    }

    pub fn past_blanks(&self, at: usize) -> usize {
        self.text.len() - self.after(at).trim_start_matches([' ', '\t']).len()
    }

    /// The indentation before `at`, if nothing else is before it on its line.
    pub fn indentation(&self, at: usize) -> Option<&'a str> {
        let start = self.before_blanks(at);
        (start == 0 || self.slice(0..start).ends_with(['\n', '\r'])).then(|| self.slice(start..at))
    }

    /// The changed text, after `start`. New lines end as the first one does.
    pub fn finish(mut self, start: &str) -> String {
        let has_crlf = self.after(self.line_end(0)).starts_with("\r\n");
        let mut out = String::with_capacity(start.len() + self.text.len() + self.added.len());
        out.push_str(start);
        self.edits.sort_by_key(|(old, _)| (old.start, old.end));
        let mut copied = 0;
        for (old, new) in &self.edits {
            out.push_str(self.slice(copied..old.start.max(copied)));
            match self.added.get(new.clone()).unwrap_or_default() {
                new if has_crlf && new.contains('\n') => out.push_str(&new.replace('\n', "\r\n")),
                new => out.push_str(new),
            }
            copied = copied.max(old.end);
        }
        out + self.after(copied)
    }
}
