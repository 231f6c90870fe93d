//! Errors as people read them.

use std::borrow::Cow;
use std::fmt;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use super::{Diagnostic, Error, Excerpt, Location, Span};

const SHOWN_MAX: usize = 20;
/// Bytes kept on each side of an error, and of the error itself, when a line is long.
const CONTEXT_BYTES: usize = 60;
const CLIPPED_BYTES: usize = 240;

impl Error {
    /// The report for a terminal: what `Display` shows, each error headed `error:`.
    pub fn report(&self, with_colour: bool) -> String {
        self.render(&if with_colour { Renderer::styled() } else { Renderer::plain() }, Level::ERROR)
    }

    fn render(&self, renderer: &Renderer, level: Level<'_>) -> String {
        let shown = self.diagnostics().iter().take(SHOWN_MAX);
        let mut blocks: Vec<String> =
            shown.map(|diagnostic| diagnostic.render(renderer, level.clone())).collect();
        if let hidden @ 1.. = self.diagnostics().len().saturating_sub(SHOWN_MAX) {
            blocks.push(format!("… and {hidden} more"));
        }
        blocks.join("\n\n")
    }
}

impl Diagnostic {
    fn render<'a>(&'a self, renderer: &Renderer, level: Level<'a>) -> String {
        let snippet = |line: usize, (text, span): (String, Span)| {
            Snippet::source(text)
                .line_start(line)
                .annotation(AnnotationKind::Primary.span(span.range()))
        };
        let line_at = |location: &Location| {
            snippet(location.line(), clip_line(&location.source.text, location.span))
        };
        let mut group = Group::with_title(level.primary_title(self.to_string()));
        match (&self.excerpt, &self.location) {
            (Excerpt::Line, Some(location)) => group = group.element(line_at(location)),
            (Excerpt::Only(text, span), location) => {
                group = group.element(snippet(
                    location.as_ref().map_or(1, Location::line),
                    clip_line(text, *span),
                ));
            }
            _ => {}
        }
        let mut groups = Vec::new();
        for note in &self.notes {
            let place = note
                .location
                .as_ref()
                .map(|location| format!(", at {location}"))
                .unwrap_or_default();
            let text = format!("{}{place}", clipped(&note.text));
            match note.location.as_ref().filter(|place| self.has_second_excerpt(place)) {
                Some(place) => {
                    let second = Level::NOTE.secondary_title(text).element(line_at(place));
                    groups.push(std::mem::replace(&mut group, second));
                }
                None => group = group.element(Level::NOTE.message(text)),
            }
        }
        if let Some(help) = self.help() {
            group = group.element(Level::HELP.message(help));
        }
        groups.push(group);
        renderer.clone().term_width(4 * CONTEXT_BYTES).render(&groups)
    }

    /// A lone note shows its line too, unless it is about the text that is already shown.
    fn has_second_excerpt(&self, place: &Location) -> bool {
        matches!((&self.excerpt, self.notes.len()), (Excerpt::Line, 1))
            && !self.location().is_some_and(|diagnostic| place.contains(diagnostic))
    }
}

impl Excerpt {
    /// The line of a template that is in no file.
    pub(crate) fn line_of(text: &str, span: Span) -> Self {
        let (line, span) = clip_line(text, span);
        Self::Only(line, span)
    }
}

/// The line of `text` where `span` starts, cut down if it is long, and the span within the result.
fn clip_line(text: &str, span: Span) -> (String, Span) {
    let (before, from_error) = text.split_at(text.floor_char_boundary(span.start as usize));
    let before = before.rsplit(['\n', '\r']).next().unwrap_or_default();
    let from_error = from_error.split(['\n', '\r']).next().unwrap_or_default();
    let marked_bytes = from_error.floor_char_boundary(span.range().len().min(CONTEXT_BYTES));
    let (dropped_before, before) =
        before.split_at(before.ceil_char_boundary(before.len().saturating_sub(CONTEXT_BYTES)));
    let (kept, dropped_after) =
        from_error.split_at(from_error.floor_char_boundary(marked_bytes + CONTEXT_BYTES));
    let dots = |dropped: &str| if dropped.is_empty() { "" } else { "…" };
    let start = dots(dropped_before).len() + before.len();
    (
        format!("{}{before}{kept}{}", dots(dropped_before), dots(dropped_after)),
        Span::new(start, start + marked_bytes),
    )
}

/// `text`, cut short if it would drown the message.
pub(super) fn clipped(text: &str) -> Cow<'_, str> {
    match text.split_at(text.floor_char_boundary(CLIPPED_BYTES)) {
        (whole, "") => whole.into(),
        (start, _) => format!("{start}…").into(),
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(location) = self.location() {
            write!(f, "{location}: ")?;
        }
        if let Some(key) = self.key() {
            write!(f, "{}: ", clipped(&key.to_string()))?;
        }
        f.write_str(&clipped(&self.kind.to_string()))?;
        self.detail.as_ref().map_or(Ok(()), |detail| write!(f, ": {detail}"))
    }
}

impl fmt::Debug for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(&Renderer::plain(), Level::ERROR.no_name()))
    }
}

/// The same as `Display`, so that `?` in `main` prints something readable.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
