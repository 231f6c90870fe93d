//! One error or warning, and all that is known about where it is and how to mend it.

use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;

use serde::Serialize;

use super::disclosure::{Disclosure, Exposure};
use super::help::{Advice, Help, Hint, SUGGESTIONS_MAX};
use super::kind::ErrorKind;
use crate::source::{Location, Span};
use crate::value::Path;

/// One error or warning. `Display` gives its first line: `file:line:column: key: message`.
///
/// Serde writes its `severity`, `code` and `message`, and any `key`, `help` and `range`.
#[derive(Clone)]
pub struct Diagnostic {
    pub(crate) kind: ErrorKind,
    pub(super) severity: Severity,
    /// Words that may quote data.
    pub(crate) detail: Option<String>,
    pub(crate) help: Option<Help>,
    /// The failing part of the template, until the caller turns it into a location.
    pub(crate) span: Option<Span>,
    pub(crate) location: Option<Location>,
    pub(crate) key: Option<Path>,
    pub(crate) notes: Vec<Note>,
    pub(crate) exposure: Exposure,
    /// The host's own error.
    pub(crate) cause: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

// The cause and deferred help are only ever read, so a panic cannot leave them half changed.
// Without these, no result that holds warnings could cross `catch_unwind`.
impl UnwindSafe for Diagnostic {}
impl RefUnwindSafe for Diagnostic {}

/// Whether a [`Diagnostic`] keeps a result from being given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Severity {
    /// It does.
    Error,
    /// The result stands, but may not be what was meant.
    Warning,
}

/// Another place that bears on the error, such as the first of two equal keys.
#[derive(Clone)]
pub(crate) struct Note {
    pub text: String,
    pub location: Option<Location>,
}

impl Diagnostic {
    /// Of one kind. Each warning holds its whole key, and a file may have the same slip on every line.
    pub(crate) const WARNINGS_MAX: usize = 100;
    /// In one file or template. More suggest that it is in another language.
    pub(crate) const SYNTAX_ERRORS_MAX: usize = 100;
    pub(super) fn new(kind: ErrorKind) -> Self {
        let help = match kind {
            ErrorKind::Limit(limit) => Some(Help::Fixed(Advice::hint(Hint::RaiseLimit(limit)))),
            _ => None,
        };
        Self {
            kind,
            severity: Severity::Error,
            detail: None,
            help,
            span: None,
            location: None,
            key: None,
            notes: Vec::new(),
            exposure: Exposure::default(),
            cause: None,
        }
    }

    pub(super) fn disclosure(&self) -> Disclosure {
        self.exposure.disclosure(&self.kind, self.location())
    }

    /// What went wrong. [`ErrorKind::code`] names it.
    pub fn kind(&self) -> &ErrorKind {
        if self.disclosure().hides_kind { &ErrorKind::Hidden } else { &self.kind }
    }

    /// Whether it is an error or a warning.
    pub fn severity(&self) -> Severity {
        self.severity
    }

    pub(super) fn shown_detail(&self) -> Option<&str> {
        self.detail.as_deref().filter(|_| self.disclosure().shows_data)
    }

    /// The message, without the position or the key.
    pub fn message(&self) -> String {
        match self.shown_detail() {
            Some(detail) => format!("{}: {detail}", self.kind()),
            None => self.kind().to_string(),
        }
    }

    /// Where it is, if the input came from text.
    pub fn location(&self) -> Option<&Location> {
        self.location.as_ref()
    }

    /// A copy whose files are named from `folder`.
    #[cfg(feature = "terraform")]
    pub(crate) fn relative_to(&self, folder: &std::path::Path) -> Self {
        let renamed =
            |location: &Option<Location>| location.as_ref().map(|it| it.relative_to(folder));
        let notes = self
            .notes
            .iter()
            .map(|note| Note { text: note.text.clone(), location: renamed(&note.location) });
        Self { location: renamed(&self.location), notes: notes.collect(), ..self.clone() }
    }

    /// The key of the document that it is about.
    pub fn key(&self) -> Option<&Path> {
        self.key.as_ref().filter(|key| !key.is_empty())
    }

    pub(crate) fn advice(&self) -> Option<Advice> {
        let disclosure = self.disclosure();
        if disclosure.hides_kind {
            return Some(Advice::text("if a marker in it is meant as text, write `$${` or `$$<`"));
        }
        match self.help.as_ref()? {
            Help::Fixed(advice) => Some(advice.clone()),
            Help::Deferred(work_out) => disclosure.shows_data.then(|| work_out())?,
        }
    }

    /// A fix, where one is likely.
    pub fn help(&self) -> Option<String> {
        self.advice().map(|advice| advice.worded(advice.hint.map(|hint| hint.to_string())))
    }

    pub(crate) fn limit_suggestions(all: &mut [Self]) {
        let searching = all.iter_mut().filter(|it| matches!(it.help, Some(Help::Deferred(_))));
        searching.skip(SUGGESTIONS_MAX).for_each(|it| it.help = None);
    }

    /// A copy whose help has the caller's `words` for its [`Hint`], if it has one and they are given.
    ///
    /// ```
    /// use hil_eval::{Expression, Hint, Scope};
    ///
    /// let error = Expression::parse("env.HOME")?.evaluate(&Scope::new()).unwrap_err();
    /// let words = |hint| (hint == Hint::AllowEnv).then(|| "tick \"Read variables\"".into());
    /// assert_eq!(error.diagnostics()[0].reworded(words).help().unwrap(), "tick \"Read variables\"");
    /// # Ok::<(), hil_eval::Error>(())
    /// ```
    #[must_use]
    pub fn reworded(&self, words: impl FnOnce(Hint) -> Option<String>) -> Self {
        let text = self.advice().and_then(|advice| Some(advice.worded(Some(words(advice.hint?)?))));
        let help = text.map(|text| Help::Fixed(Advice::text(text))).or_else(|| self.help.clone());
        Self { help, ..self.clone() }
    }
}

impl Serialize for Diagnostic {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        #[serde(rename = "Diagnostic")]
        struct Fields<'a> {
            severity: Severity,
            code: &'static str,
            message: String,
            #[serde(skip_serializing_if = "Option::is_none")]
            key: Option<&'a Path>,
            #[serde(skip_serializing_if = "Option::is_none")]
            help: Option<String>,
            #[serde(skip_serializing_if = "Option::is_none")]
            range: Option<&'a Location>,
        }

        let (severity, code, message) = (self.severity, self.kind().code(), self.message());
        let (key, help, range) = (self.key(), self.help(), self.location());
        Fields { severity, code, message, key, help, range }.serialize(serializer)
    }
}
