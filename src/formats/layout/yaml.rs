//! The layout of a YAML file: its documents, and the values that stay or are replaced.
//!
//! The walk follows the text with a cursor, which finds the indicators, anchors and tags that lie
//! between the parts of the outline.

use std::ops::Range;

use super::brackets::Comments;
use super::editor::Editor;
use super::pairing::{is_same, is_same_scalar};
use crate::document::{Shape, View};
use crate::error::Result;
use crate::formats::yaml::{Form, Outline, Part, Style, suits_a_block, write, write_part};
use crate::value::Value;

/// Makes each document hold its value in `kept`, or removes it, and adds the others at the end.
pub(super) fn edit<'a>(
    editor: &mut Editor<'a>,
    outline: &'a Outline,
    kept: &[Option<View<'a>>],
    added: &[View<'_>],
) -> Result<()> {
    let (anchors, defined) = Default::default();
    let mut walk = Walk {
        editor,
        parts: &outline.parts,
        at: 0,
        kept_end: 0,
        is_after_block: false,
        step: None,
        anchors,
        defined,
    };
    let has_directives = walk.editor.text.lines().any(|line| line.starts_with('%'));
    for (position, (marker, root)) in outline.documents.iter().enumerate() {
        let new = kept.get(position).copied().flatten();
        walk.at = marker.range().end;
        let range = walk.value(*root, Place::Root, new)?;
        if new.is_none() {
            // A directive needs its `---`.
            let start =
                if has_directives && walk.at > 0 { range.start } else { marker.range().start };
            let end = if has_directives { range.end } else { walk.editor.next_line(range.end) };
            walk.remove_lines(start..end, 0);
        }
    }
    let mut has_earlier =
        kept.iter().any(Option::is_some) && !outline.documents.is_empty() || has_directives;
    for new in added {
        let separator = if std::mem::replace(&mut has_earlier, true) { "---\n" } else { "" };
        let text = separator.to_owned() + &write(*new)?;
        editor.insert_lines(editor.text.len(), &text);
    }
    Ok(())
}

pub(super) struct Walk<'e, 'a> {
    pub editor: &'e mut Editor<'a>,
    pub parts: &'a [Part],
    /// The end of the latest token.
    pub at: usize,
    /// The end of the latest value that stays, or is replaced.
    pub kept_end: usize,
    /// Whether that is a block scalar, to which the lines after it could come to belong.
    pub is_after_block: bool,
    /// By how much the file indents a map.
    pub step: Option<usize>,
    /// What each anchor that stays stands for now, and whether that is as it was.
    pub anchors: foldhash::HashMap<u32, (View<'a>, bool)>,
    /// Their numbers in order, to take them back.
    defined: Vec<u32>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    Root,
    Flow,
    /// In a block map whose keys are in this column.
    Value(usize),
    /// In a block list whose dashes are in this column.
    Item(usize),
}

impl<'a> Walk<'_, 'a> {
    pub fn next_token(&self) -> usize {
        self.editor.past_trivia(self.at, Comments::Hash)
    }

    /// Goes past `indicator` if it comes next, and tells where it was.
    pub fn take(&mut self, indicator: char) -> Option<usize> {
        let at = self.next_token();
        self.editor.after(at).starts_with(indicator).then(|| self.at = at + 1).map(|()| at)
    }

    pub fn step(&self) -> usize {
        self.step.unwrap_or(2)
    }

    pub fn define(&mut self, anchor: u32, view: View<'a>, is_as_it_was: bool) {
        if anchor != 0 {
            self.anchors.insert(anchor, (view, is_as_it_was));
            self.defined.push(anchor);
        }
    }

    /// Goes past the anchor and the tag of `part`, and gives the start of the first and the anchor's text.
    fn properties(&mut self, part: &Part) -> (Option<usize>, &'a str) {
        let (mut start, mut anchor) = (None, "");
        for _ in 0..usize::from(part.anchor != 0) + usize::from(part.has_tag) {
            let at = self.next_token();
            let rest = self.editor.after(at);
            let length = match rest.starts_with("!<") {
                true => rest.find('>').map(|end| end + 1),
                false => rest.find([' ', '\t', '\n', '\r', ',', '[', ']', '{', '}']),
            };
            (start, self.at) = (start.or(Some(at)), at + length.unwrap_or(rest.len()));
            anchor = if rest.starts_with('&') { self.editor.slice(at..self.at) } else { anchor };
        }
        (start, anchor)
    }

    /// Goes past the part at `index`, and gives its range. With `new`, it makes the part hold that.
    pub fn value(
        &mut self,
        index: usize,
        place: Place,
        new: Option<View<'a>>,
    ) -> Result<Range<usize>> {
        let (part, lead) = (&self.parts[index], self.at);
        let (edits, anchors) = (self.editor.count(), self.defined.len());
        let (properties, anchor) = self.properties(part);
        let content = if part.form == Form::Omitted { self.at } else { self.next_token() };
        let tag =
            new.and_then(|new| if let Shape::Tagged(tag) = new.shape() { Some(tag) } else { None });
        let inside = new.filter(|_| tag == part.kept_tag()).map(View::under_tag);
        let can_stay = match part.form {
            Form::Sequence { is_flow } => self.items(
                index,
                is_flow,
                inside.filter(|it| matches!(it.shape(), Shape::Sequence(_))),
            )?,
            Form::Mapping { is_flow } => self.entries(
                index,
                is_flow,
                place,
                inside.filter(|it| matches!(it.shape(), Shape::Mapping(_))),
            )?,
            form => {
                self.at = match form {
                    Form::Omitted => self.at,
                    Form::Block => self.block_end(content, part.span.range().end),
                    _ => part.span.range().end,
                };
                new.is_some_and(|new| match form {
                    Form::Alias(anchor) => {
                        self.anchors.get(&anchor).is_some_and(|(now, _)| is_same(*now, new))
                    }
                    _ => part.value.as_ref().is_some_and(|written| is_same_scalar(written, new)),
                })
            }
        };
        let range = properties.unwrap_or(content)..self.at;
        let Some(new) = new else { return Ok(range) };
        if !can_stay {
            self.undo(edits, anchors);
            self.replace(part, place, lead, range.clone(), (content, anchor), new)?;
        }
        if !can_stay
            || !matches!(
                part.form,
                Form::Sequence { is_flow: false } | Form::Mapping { is_flow: false }
            )
        {
            (self.kept_end, self.is_after_block) = (self.at, part.form == Form::Block);
        }
        self.define(part.anchor, new, self.editor.count() == edits);
        Ok(range)
    }

    fn undo(&mut self, edits: usize, anchors: usize) {
        self.editor.undo(edits);
        self.defined.drain(anchors..).for_each(|anchor| _ = self.anchors.remove(&anchor));
    }

    /// The end of the last line of the block scalar at `header`, which the parser read up to `read`.
    fn block_end(&self, header: usize, read: usize) -> usize {
        let header_end = self.editor.line_end(header);
        let body = self.editor.slice(header_end..read.max(header_end));
        let keeps_blank_lines = self
            .editor
            .slice(header..header_end)
            .split([' ', '\t'])
            .next()
            .is_some_and(|it| it.contains('+'));
        let lines = match body.trim_end_matches(' ') {
            lines if read < self.editor.text.len() || lines.len() == body.len() => lines,
            _ => body,
        };
        let lines = match keeps_blank_lines {
            true => lines
                .strip_suffix("\r\n")
                .or_else(|| lines.strip_suffix(['\n', '\r']))
                .unwrap_or(lines),
            false => lines.trim_end_matches(['\n', '\r']),
        };
        header_end + lines.len()
    }

    /// Writes `new` over `range`, with the anchor that is there. `lead` is past the indicator before it.
    #[inline(never)]
    fn replace(
        &mut self,
        part: &Part,
        place: Place,
        lead: usize,
        range: Range<usize>,
        (content, anchor): (usize, &str),
        new: View<'_>,
    ) -> Result<()> {
        let indent = match place {
            Place::Value(column) => column + self.step(),
            Place::Item(column) => column + 2,
            Place::Root | Place::Flow => 0,
        };
        let style = if place == Place::Flow { Style::Flow } else { Style::Lines };
        let as_block = (part.form == Form::Block && place != Place::Root)
            .then(|| self.block_scalar(content..range.end, new));
        let mut text =
            as_block.flatten().map_or_else(|| write_part(new, style, indent, self.step()), Ok)?;
        let has_lines = style != Style::Flow
            && matches!(new.under_tag().shape(), Shape::Sequence(1..) | Shape::Mapping(1..));
        let was_block = matches!(
            part.form,
            Form::Sequence { is_flow: false } | Form::Mapping { is_flow: false }
        );
        let fits_here = anchor.is_empty()
            && match place {
                Place::Root => self.editor.indentation(range.start) == Some(""),
                _ => matches!(place, Place::Item(_)),
            };
        if has_lines && !fits_here && !matches!(new.shape(), Shape::Tagged(_)) {
            text.insert_str(0, &format!("\n{:indent$}", ""));
        }
        if !anchor.is_empty() {
            text.insert_str(0, &[anchor, if text.starts_with('\n') { "" } else { " " }].concat());
        }
        // What follows an indicator on its line stays as far from it as it was.
        let start = match place {
            Place::Value(_) | Place::Item(_) if has_lines || was_block => lead,
            _ if text.starts_with('\n') => self.editor.before_blanks(range.start),
            _ => range.start,
        };
        let is_after_indicator = start == lead
            && (place != Place::Flow || self.editor.slice(0..lead).ends_with(':'))
            && self.editor.indentation(start) != Some("");
        if is_after_indicator && !text.starts_with('\n') {
            text.insert(0, ' ');
        }
        match text.find('\n').filter(|_| has_lines).map(|at| text.split_at(at)) {
            // A comment stays on the first line.
            Some((first, rest)) => {
                self.editor.replace(start..range.end, first);
                self.editor.insert(self.editor.line_end(range.end), rest);
            }
            None => self.editor.replace(start..range.end, &text),
        }
        Ok(())
    }

    /// `new` as a block with the indentation and the comment of the `old` one, if that holds it exactly.
    fn block_scalar(&self, old: Range<usize>, new: View<'_>) -> Option<String> {
        let (header, body) = self.editor.slice(old).split_once('\n')?;
        let (indicators, comment) =
            header.split_at(header.find([' ', '\t', '\r']).unwrap_or(header.len()));
        let first = body.lines().find(|line| !line.trim_start_matches(' ').is_empty())?;
        let margin = first.strip_suffix(first.trim_start_matches(' '))?;
        let text = new.under_tag().as_value().and_then(Value::as_str)?;
        let is_exact =
            !text.trim_start_matches('\n').starts_with([' ', '\t']) && !text.ends_with("\n\n");
        if !suits_a_block(text) || !is_exact || indicators.contains(|it: char| it.is_ascii_digit())
        {
            return None;
        }
        let tag = if let Shape::Tagged(tag) = new.shape() {
            format!("{} ", tag.as_str())
        } else {
            String::new()
        };
        let header =
            [tag.as_str(), if text.ends_with('\n') { "|" } else { "|-" }, comment.trim_end()];
        let lines =
            text.lines().flat_map(|line| ["\n", if line.is_empty() { "" } else { margin }, line]);
        Some(header.into_iter().chain(lines).collect())
    }

    /// Removes `range`, and what would then join a block scalar above it: blank lines, and comments past `column`.
    pub fn remove_lines(&mut self, mut range: Range<usize>, column: usize) {
        while self.is_after_block && range.end < self.editor.text.len() {
            let first = self.editor.past_blanks(range.end);
            let rest = self.editor.slice(first..self.editor.line_end(first));
            if !(rest.is_empty() || rest.starts_with('#') && first - range.end > column) {
                break;
            }
            range.end = self.editor.next_line(first);
        }
        self.editor.remove(range);
    }
}
