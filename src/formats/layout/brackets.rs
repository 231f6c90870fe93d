//! Removing and adding members between brackets, with their commas.

use std::ops::Range;

use super::editor::Editor;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Comments {
    Slashes,

    Hash,
}

/// A written member, and whether it stays.
pub(super) type Member = (Range<usize>, bool);

impl Editor<'_> {
    fn starts_line_comment(&self, at: usize, comments: Comments) -> bool {
        self.after(at).starts_with(if comments == Comments::Hash { "#" } else { "//" })
    }

    /// Past white space and comments.
    pub(super) fn past_trivia(&self, mut at: usize, comments: Comments) -> usize {
        loop {
            at = self.text.len() - self.after(at).trim_ascii_start().len();
            at = match self.after(at).strip_prefix("/*").filter(|_| comments == Comments::Slashes) {
                Some(rest) => rest.find("*/").map_or(self.text.len(), |end| at + end + 4),
                None if self.starts_line_comment(at, comments) => self.line_end(at),
                None => return at,
            };
        }
    }

    /// The end of the line, if at most a comment lies between `at` and that.
    fn clear_line_end(&self, at: usize, comments: Comments) -> Option<usize> {
        let next = self.past_blanks(at);
        let is_clear =
            self.after(next).starts_with(['\n', '\r']) || self.starts_line_comment(next, comments);
        is_clear.then(|| self.line_end(next))
    }

    fn comma_after(&self, member: &Range<usize>, comments: Comments) -> Option<usize> {
        Some(self.past_trivia(member.end, comments)).filter(|at| self.after(*at).starts_with(','))
    }

    /// Removes the `members` that do not stay, and puts the `added` ones after the last that does.
    /// There is a trailing comma afterwards only if there was one before.
    pub(super) fn change_members(
        &mut self,
        members: &[Member],
        added: &[String],
        comments: Comments,
    ) {
        let Some((last_kept, _)) = members.iter().rfind(|(_, is_kept)| *is_kept) else { return };
        let has_trailing_comma =
            members.last().is_some_and(|(last, _)| self.comma_after(last, comments).is_some());
        let comma = self.comma_after(last_kept, comments);
        let indentation = self.indentation(last_kept.start);
        let past_comma = comma.map_or(last_kept.end, |comma| comma + 1);
        match indentation.zip(self.clear_line_end(past_comma, comments)) {
            Some((indentation, line_end)) if !added.is_empty() => {
                let lines = Vec::from_iter(
                    added
                        .iter()
                        .map(|it| format!("\n{it}").replace('\n', &format!("\n{indentation}"))),
                );
                self.insert(last_kept.end, if comma.is_none() { "," } else { "" });
                self.insert(
                    line_end,
                    &(lines.join(",") + if has_trailing_comma { "," } else { "" }),
                );
            }
            _ => {
                added.iter().for_each(|new| self.insert(last_kept.end, &format!(", {new}")));
                comma
                    .filter(|_| !has_trailing_comma)
                    .into_iter()
                    .for_each(|at| self.remove(at..at + 1));
            }
        }
        for (member, _) in members.iter().filter(|(_, is_kept)| !is_kept) {
            self.remove_member(member, member.start > last_kept.start, comments);
        }
    }

    fn remove_member(&mut self, member: &Range<usize>, is_at_end: bool, comments: Comments) {
        let comma = self.comma_after(member, comments);
        let end = comma.map_or(member.end, |comma| comma + 1);
        if self.indentation(member.start).is_some() && self.clear_line_end(end, comments).is_some()
        {
            self.remove_lines(member.start..end);
        } else if is_at_end && self.indentation(member.start).is_none() {
            self.remove(self.before_blanks(member.start)..end);
        } else {
            let next = self.past_blanks(end);
            self.remove(
                member.start..if self.starts_line_comment(next, comments) { end } else { next },
            );
        }
    }
}
