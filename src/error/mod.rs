//! Errors: what went wrong, where, and how to show it.

mod diagnostic;
mod kind;
mod render;
mod source;
mod undecided;

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

pub use diagnostic::Diagnostic;
pub(crate) use diagnostic::{Excerpt, Help, Note, suggest};
pub use kind::ErrorKind;
pub(crate) use kind::Propagation;
pub(crate) use source::Source;
pub use source::{Location, Span};

use crate::limits::Limit;
use crate::value::{CaptureError, ConversionError, NumberError, Path, PathError, PathStep, Value};

/// The result of anything here that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Everything that went wrong in one call: one or more [`Diagnostic`]s.
///
/// `Display` and `Debug` show the first 20 with their excerpts, then a count.
///
/// ```
/// use hil_eval::{ErrorKind, RawConfig, Scope};
///
/// let raw = RawConfig::new(serde_json::json!({"a": "${nope}", "b": "${1 + true}"}))?;
/// let error = raw.interpolate(&Scope::new()).unwrap_err();
/// assert!(matches!(error.diagnostics()[0].kind(), ErrorKind::Undefined(_)));
/// assert_eq!(error.diagnostics()[1].key().unwrap(), &"b");
/// # Ok::<(), hil_eval::Error>(())
/// ```
#[derive(Clone)]
pub struct Error(Box<Report>);

#[derive(Clone)]
struct Report {
    diagnostics: Vec<Diagnostic>,
    propagation: Propagation,
    /// The failed jobs of a worklist that this evaluation read. Their diagnostics stay with them.
    upstream: Vec<usize>,
    /// An unknown, if the failure may go away once that is known.
    waits_for: Option<Value>,
}

impl Error {
    #[cold]
    pub(crate) fn new(kind: impl Into<ErrorKind>) -> Self {
        let kind = kind.into();
        let propagation = kind.propagation();
        Self(Box::new(Report {
            diagnostics: vec![Diagnostic::new(kind)],
            propagation,
            upstream: Vec::new(),
            waits_for: None,
        }))
    }

    #[cold]
    pub(crate) fn syntax(message: impl Into<Cow<'static, str>>, span: Span) -> Self {
        Self::new(ErrorKind::Syntax(message.into())).at(span)
    }

    #[cold]
    pub(crate) fn format(message: impl Into<Cow<'static, str>>) -> Self {
        Self::new(ErrorKind::Format(message.into()))
    }

    #[cold]
    pub(crate) fn invalid(message: impl Into<Cow<'static, str>>) -> Self {
        Self::new(ErrorKind::Invalid(message.into()))
    }

    /// Stands for the outcome of another job, without a diagnostic of its own.
    pub(crate) fn because_of(job: usize, propagation: Propagation) -> Self {
        Self(Box::new(Report {
            diagnostics: Vec::new(),
            propagation,
            upstream: vec![job],
            waits_for: None,
        }))
    }

    /// The errors, in the order of the document.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.0.diagnostics
    }

    /// The kind of the first error.
    pub fn kind(&self) -> &ErrorKind {
        self.diagnostics().first().map_or(&ErrorKind::Interrupted, Diagnostic::kind)
    }

    /// Adds words that may quote data. They are dropped if anything sensitive was involved.
    #[must_use]
    pub fn with_detail(self, detail: impl fmt::Display) -> Self {
        self.edit(|diagnostic| {
            diagnostic.detail = Some(render::clipped(&detail.to_string()).into())
        })
    }

    /// Keeps the positions but shows no source text, for a file that may hold secrets.
    #[must_use]
    pub fn without_excerpts(self) -> Self {
        self.edit(|diagnostic| diagnostic.excerpt = Excerpt::None)
    }

    /// The errors of both errors.
    #[must_use]
    pub fn and(mut self, other: Error) -> Self {
        self.0.diagnostics.extend(other.0.diagnostics);
        self.0.upstream.extend(other.0.upstream);
        self.0.waits_for = self.0.waits_for.take().or(other.0.waits_for);
        self.0.propagation = self.0.propagation.max(other.0.propagation);
        self
    }

    /// Adds this error to those gathered so far.
    pub(crate) fn add_to(self, gathered: &mut Option<Error>) {
        *gathered = Some(match gathered.take() {
            Some(earlier) => earlier.and(self),
            None => self,
        });
    }

    pub(crate) fn propagation(&self) -> Propagation {
        self.0.propagation
    }

    pub(crate) fn upstream(&self) -> &[usize] {
        &self.0.upstream
    }

    pub(crate) fn edit(mut self, edit: impl FnMut(&mut Diagnostic)) -> Self {
        self.0.diagnostics.iter_mut().for_each(edit);
        self
    }

    /// Points at a part of the template, unless a smaller part is already to blame.
    #[cold]
    pub(crate) fn at(self, span: Span) -> Self {
        self.edit(|diagnostic| _ = diagnostic.span.get_or_insert(span))
    }

    /// Points into a file, unless the error already does.
    pub(crate) fn located(self, location: Option<Location>) -> Self {
        self.edit(|diagnostic| {
            diagnostic.location = diagnostic.location.take().or_else(|| location.clone())
        })
    }

    /// Turns spans into locations, for spans that count from the start of `source`.
    pub(crate) fn in_source(self, source: &Arc<Source>) -> Self {
        self.edit(|diagnostic| {
            let span = diagnostic.span.take().unwrap_or_default();
            diagnostic.location.get_or_insert_with(|| Location::new(source, span));
        })
    }

    /// Names the key of the document that has the error, unless one is named already.
    pub(crate) fn under_key(self, key: &Path) -> Self {
        self.edit(|diagnostic| _ = diagnostic.key.get_or_insert_with(|| key.clone()))
    }

    /// Puts `step` in front of the key, as the error travels out of a tree.
    #[cold]
    pub(crate) fn prepend_key(self, step: impl Into<PathStep>) -> Self {
        let step = step.into();
        self.edit(|diagnostic| {
            diagnostic.key = Some(
                [&step]
                    .into_iter()
                    .chain(diagnostic.key.iter().flat_map(|key| key.iter()))
                    .cloned()
                    .collect(),
            )
        })
    }

    /// Adds a likely fix, which must not quote data.
    pub(crate) fn with_help(self, help: impl Into<Cow<'static, str>>) -> Self {
        let help = Help::Fixed(help.into());
        self.edit(|diagnostic| diagnostic.help = Some(help.clone()))
    }

    /// Adds a likely fix that may quote data, and is worked out only if it is shown.
    pub(crate) fn with_deferred_help(
        self,
        help: impl Fn() -> Option<String> + Send + Sync + 'static,
    ) -> Self {
        let help = Help::Deferred(Arc::new(help));
        self.edit(|diagnostic| diagnostic.help = Some(help.clone()))
    }

    pub(crate) fn with_note(self, text: impl Into<String>, location: Option<Location>) -> Self {
        let note = Note { text: text.into(), location };
        self.edit(|diagnostic| diagnostic.notes.push(note.clone()))
    }

    /// Drops all that may quote data, if a sensitive value was involved.
    #[cold]
    pub(crate) fn redacted_if(self, is_sensitive: bool) -> Self {
        if is_sensitive { self.edit(Diagnostic::redact).waiting_in_secret() } else { self }
    }
}

impl std::error::Error for Error {}

macro_rules! from_kinds {
    ($($source:ty),*) => {$(
        impl From<$source> for Error {
            fn from(source: $source) -> Self {
                Self::new(source)
            }
        }
    )*};
}

from_kinds!(ErrorKind, Limit, ConversionError, NumberError, PathError);

impl From<CaptureError> for Error {
    fn from(error: CaptureError) -> Self {
        match error {
            CaptureError::Limit(limit) => limit.into(),
            CaptureError::Refused(reason) => {
                Self::format("the data cannot be represented").with_detail(reason)
            }
        }
    }
}
