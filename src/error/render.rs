//! Errors as people read them.

use std::fmt;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use super::diagnostic::{Diagnostic, Severity};
use super::disclosure::Excerpt;
use super::report::{Error, clipped};
use crate::source::{Location, Span};

const SHOWN_MAX: usize = 20;
/// Bytes kept on each side of an error, and of the error itself, when a line is long.
const CONTEXT_BYTES: usize = 60;

impl Error {
    /// The report for a terminal: what `Display` shows, each error headed `error:`.
    pub fn report(&self, with_colour: bool) -> String {
        Diagnostic::report(self.diagnostics().iter().cloned(), with_colour)
    }
}

/// The first diagnostics as `render` gives them, and a count of the others.
fn listed<D>(
    mut diagnostics: impl ExactSizeIterator<Item = D>,
    render: impl Fn(D) -> String,
) -> String {
    let mut blocks: Vec<String> = diagnostics.by_ref().take(SHOWN_MAX).map(render).collect();
    if let hidden @ 1.. = diagnostics.len() {
        blocks.push(format!("… and {hidden} more"));
    }
    blocks.join("\n\n")
}

impl Diagnostic {
    /// A report for a terminal: the first 20 with their excerpts, each headed `error:` or
    /// `warning:`, and then a count.
    pub fn report(
        diagnostics: impl ExactSizeIterator<Item = Diagnostic>,
        with_colour: bool,
    ) -> String {
        let renderer = if with_colour { Renderer::styled() } else { Renderer::plain() };
        listed(diagnostics, |diagnostic| {
            let is_error = diagnostic.severity() == Severity::Error;
            diagnostic.render(&renderer, if is_error { Level::ERROR } else { Level::WARNING })
        })
    }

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
        match (self.disclosure().excerpt, &self.location, &self.exposure.code) {
            (Excerpt::Line, Some(location), _) => group = group.element(line_at(location)),
            (Excerpt::Code(part), location, Some(code))
                if let Some((text, span)) = code.masked(part) =>
            {
                let line = location.as_ref().map_or(1, Location::line);
                group = group.element(snippet(line, clip_line(&text, span)));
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
        let shows_line = |at| self.exposure.disclosure(&self.kind, at).excerpt == Excerpt::Line;
        self.notes.len() == 1
            && shows_line(self.location())
            && shows_line(Some(place))
            && !self.location().is_some_and(|diagnostic| place.contains(diagnostic))
    }
}

/// The line of `text` where `span` starts, cut down if it is long, and the span within the result.
fn clip_line(text: &str, span: Span) -> (String, Span) {
    let (before, from_error) = text.split_at(text.floor_char_boundary(span.start as usize));
    // Enough to tell whether the line is cut, without reading all of a long one.
    let before =
        &before[before.floor_char_boundary(before.len().saturating_sub(2 * CONTEXT_BYTES))..];
    let from_error = &from_error[..from_error.ceil_char_boundary(3 * CONTEXT_BYTES)];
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

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(location) = self.location() {
            write!(f, "{location}: ")?;
        }
        if let Some(key) = self.key() {
            write!(f, "{}: ", clipped(&key.to_string()))?;
        }
        f.write_str(&clipped(&self.kind().to_string()))?;
        self.shown_detail().map_or(Ok(()), |detail| write!(f, ": {detail}"))
    }
}

impl fmt::Debug for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let render = |it: &Diagnostic| it.render(&Renderer::plain(), Level::ERROR.no_name());
        f.write_str(&listed(self.diagnostics().iter(), render))
    }
}

/// The same as `Display`, so that `?` in `main` prints something readable.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
