//! One error, and all that is known about where it is and how to mend it.

use std::borrow::Cow;
use std::sync::Arc;

use super::{ErrorKind, Location, Span};
use crate::value::Path;

/// One error. `Display` gives its first line: `file:line:column: key: message`.
#[derive(Clone)]
pub struct Diagnostic {
    pub(crate) kind: ErrorKind,
    /// Quotes data, so it goes when anything sensitive was involved.
    pub(crate) detail: Option<String>,
    pub(crate) help: Option<Help>,
    /// The failing part of the template, until the caller turns it into a location.
    pub(crate) span: Option<Span>,
    pub(crate) location: Option<Location>,
    pub(crate) key: Option<Path>,
    pub(crate) excerpt: Excerpt,
    pub(crate) notes: Vec<Note>,
}

#[derive(Clone)]
pub(crate) enum Help {
    /// Holds no data.
    Fixed(Cow<'static, str>),
    /// May quote data, and is only worked out if shown: most errors are caught or only counted.
    Deferred(Arc<dyn Fn() -> Option<String> + Send + Sync>),
}

/// How much source text a message may show.
#[derive(Clone)]
pub(crate) enum Excerpt {
    /// The line at the location.
    Line,
    /// Just this text, with the span underlined.
    Only(String, Span),
    None,
}

/// Another place that bears on the error, such as the first of two equal keys.
#[derive(Clone)]
pub(crate) struct Note {
    pub text: String,
    pub location: Option<Location>,
}

impl Diagnostic {
    pub(super) fn new(kind: ErrorKind) -> Self {
        let help = match kind {
            ErrorKind::Limit(limit) => {
                let (flag, field) = limit.settings();
                Some(Help::Fixed(
                    format!("if the input is sound, raise it with `{flag}` (`Limits::{field}`)")
                        .into(),
                ))
            }
            _ => None,
        };
        Self {
            kind,
            detail: None,
            help,
            span: None,
            location: None,
            key: None,
            excerpt: Excerpt::Line,
            notes: Vec::new(),
        }
    }

    /// What went wrong.
    pub fn kind(&self) -> &ErrorKind {
        &self.kind
    }

    /// The message, without the position or the key.
    pub fn message(&self) -> String {
        match &self.detail {
            Some(detail) => format!("{}: {detail}", self.kind),
            None => self.kind.to_string(),
        }
    }

    /// Where the error is, if the input came from text.
    pub fn location(&self) -> Option<&Location> {
        self.location.as_ref()
    }

    /// The key of the document that has the error.
    pub fn key(&self) -> Option<&Path> {
        self.key.as_ref().filter(|key| !key.is_empty())
    }

    /// A fix, where one is likely.
    pub fn help(&self) -> Option<String> {
        match self.help.as_ref()? {
            Help::Fixed(text) => Some(text.to_string()),
            Help::Deferred(work_out) => work_out(),
        }
    }

    /// Drops all that may quote data.
    pub(crate) fn redact(&mut self) {
        self.detail = None;
        self.help.take_if(|help| matches!(help, Help::Deferred(_)));
    }

    /// Drops all that may quote the template too, because that is itself a secret.
    pub(crate) fn hide(&mut self) {
        self.redact();
        self.excerpt = Excerpt::None;
        if matches!(
            self.kind,
            ErrorKind::Syntax(_) | ErrorKind::Undefined(_) | ErrorKind::UnknownFunction(_)
        ) {
            self.kind = ErrorKind::Hidden;
            self.help = Some(Help::Fixed(
                "if a marker in it is meant as text, write `$${` or `$$<`".into(),
            ));
        }
    }
}

/// "did you mean …?", if one of `candidates` is close to `name`.
pub(crate) fn suggest<'a>(
    name: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<String> {
    const NAME_BYTES_MAX: usize = 100;
    let name = Some(name).filter(|name| name.len() <= NAME_BYTES_MAX)?.to_lowercase();
    let tolerance = (name.chars().count() / 3).clamp(1, 3);
    let (distance, nearest) = candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(name.len()) <= tolerance)
        .map(|candidate| (strsim::osa_distance(&name, &candidate.to_lowercase()), candidate))
        .min()?;
    (distance <= tolerance && distance < name.chars().count())
        .then(|| format!("did you mean `{nearest}`?"))
}
