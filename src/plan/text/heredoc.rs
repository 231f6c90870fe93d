//! Strings of several lines, and the changes between their lines.

use std::fmt::{self, Write};

use super::page::{Page, Sign, near_changes};
use crate::plan::align::align;
use crate::plan::digest::{Digest, Digester};
use crate::plan::edit::Action;
use crate::value::Quoted;

/// The unchanged lines that are shown on each side of a changed one.
const CONTEXT_LINES: usize = 3;

impl Page {
    pub(super) fn heredoc(&mut self, text: &str) -> fmt::Result {
        self.open("<<-EOT")?;
        for line in text.strip_suffix('\n').unwrap_or(text).split('\n') {
            self.heredoc_line(None, line)?;
        }
        self.close("EOT")
    }

    pub(super) fn heredoc_changes(&mut self, before: &str, after: &str) -> fmt::Result {
        // A final line break that only one side has shows as an empty line.
        let trimmed = before.strip_suffix('\n').zip(after.strip_suffix('\n'));
        let (before, after) = trimmed.unwrap_or((before, after));
        let mut folded = 0;
        self.open("<<-EOT")?;
        let lines = signed_lines(before, after);
        for ((sign, line), is_shown) in near_changes(&lines, CONTEXT_LINES, |line| line.0.is_some())
        {
            if is_shown {
                self.fold(std::mem::take(&mut folded), "line")?;
                self.heredoc_line(*sign, line)?;
            } else {
                folded += 1;
            }
        }
        self.fold(folded, "line")?;
        self.close("EOT")
    }

    /// A control character would be invisible, or drive the terminal, so its line is quoted.
    fn heredoc_line(&mut self, sign: Sign, line: &str) -> fmt::Result {
        self.start_line(sign)?;
        match line.contains(|character: char| character.is_control() && character != '\t') {
            true => write!(self, "{}", Quoted(line)),
            false => self.write_str(line),
        }
    }
}

fn signed_lines<'t>(before: &'t str, after: &'t str) -> Vec<(Sign, &'t str)> {
    let mut digester = Digester::default();
    let [old, new] = [before, after]
        .map(|text| text.split('\n').map(|line| digester.of(line)).collect::<Vec<Digest>>());
    let (mut before, mut after) = (before.split('\n'), after.split('\n'));
    let mut lines = Vec::new();
    for gap in align(&old, &new) {
        lines.extend(
            before.by_ref().take(gap.before.len()).map(|line| (Some(Action::Remove), line)),
        );
        lines.extend(after.by_ref().take(gap.after.len()).map(|line| (Some(Action::Add), line)));
        lines.extend(before.next().and(after.next()).map(|line| (None, line)));
    }
    lines
}
