//! The diagnostics of one call, and the ways to add to them as they travel.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use super::diagnostic::{Diagnostic, Note, Severity};
use super::help::{Advice, Help, Hint};
use super::kind::{ErrorKind, Propagation};
use crate::limits::Limit;
use crate::source::{Location, Source, SourceMap, Span};
use crate::value::{
    CaptureError, ConversionError, NumberError, Path, PathError, PathStep, Quoted, Value,
};

const CLIPPED_BYTES: usize = 240;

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
pub struct Error(pub(super) Box<Report>);

#[derive(Clone)]
pub(super) struct Report {
    diagnostics: Vec<Diagnostic>,
    propagation: Propagation,
    /// The failed jobs of a worklist that this evaluation read. Their diagnostics stay with them.
    upstream: Vec<usize>,
    /// An unknown, if the failure may go away once that is known.
    pub(super) waits_for: Option<Value>,
}

impl Error {
    /// For any use of a value with a YAML tag other than moving it.
    #[cold]
    pub(crate) fn computes_with_tag() -> Self {
        Self::invalid("a value with a YAML tag can be moved, but not computed with")
            .with_help("only the program that knows the tag can tell what the value stands for")
    }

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

    /// For a state that the code around it rules out.
    #[cold]
    pub(crate) fn internal(what: &'static str) -> Self {
        Self::new(ErrorKind::Internal(what))
    }

    pub(crate) fn blocked() -> Self {
        Self(Box::new(Report {
            diagnostics: Vec::new(),
            propagation: Propagation::Blocked,
            upstream: Vec::new(),
            waits_for: None,
        }))
    }

    /// A missing member, for code whose failure nobody will read.
    pub(crate) fn unworded() -> Self {
        Self::blocked().with_propagation(Propagation::Ordinary)
    }

    pub(crate) fn is_missing_member(&self) -> bool {
        self.diagnostics()
            .first()
            .is_none_or(|it| matches!(it.kind(), ErrorKind::NoSuchMember { .. }))
    }

    pub(crate) fn is_undefined(&self) -> bool {
        self.diagnostics().first().is_some_and(|it| matches!(it.kind, ErrorKind::Undefined(_)))
    }

    pub(crate) fn is_blocked(&self) -> bool {
        self.propagation() == Propagation::Blocked
    }

    pub(crate) fn with_propagation(mut self, propagation: Propagation) -> Self {
        self.0.propagation = propagation;
        self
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
        self.edit(|diagnostic| diagnostic.detail = Some(clipped(&detail.to_string()).into()))
    }

    /// Adds the host's own error, which is then the [`source`](std::error::Error::source) of this
    /// one. Its words stay out of the message, as they may quote a secret.
    #[must_use]
    pub fn with_source(self, source: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        let source = Arc::from(source.into());
        self.edit(|diagnostic| diagnostic.cause = Some(Arc::clone(&source)))
    }

    /// Keeps the positions but shows no source text, for a file that may hold secrets.
    #[must_use]
    pub fn without_excerpts(self) -> Self {
        self.edit(|diagnostic| diagnostic.exposure.is_in_data = true)
    }

    /// The diagnostics of both errors.
    #[must_use]
    pub fn and(mut self, other: Error) -> Self {
        self.0.diagnostics.extend(other.0.diagnostics);
        self.0.upstream.extend(other.0.upstream);
        self.0.waits_for = self.0.waits_for.take().or(other.0.waits_for);
        self.0.propagation = self.0.propagation.max(other.0.propagation);
        self
    }

    /// All the values, or all the errors.
    pub(crate) fn gather<T>(outcomes: impl IntoIterator<Item = Result<T>>) -> Result<Vec<T>> {
        let mut values = Vec::new();
        let errors = outcomes
            .into_iter()
            .filter_map(|outcome| outcome.map(|value| values.push(value)).err());
        errors.reduce(Error::and).map_or(Ok(values), Err)
    }

    /// Both values, or the errors of both.
    pub(crate) fn both<A, B>(first: Result<A>, second: Result<B>) -> Result<(A, B)> {
        match (first, second) {
            (Err(first), Err(second)) => Err(first.and(second)),
            (first, second) => Ok((first?, second?)),
        }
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
        self.with_advice(Advice::text(help))
    }

    pub(crate) fn with_hint(self, hint: Hint) -> Self {
        self.with_advice(Advice::hint(hint))
    }

    pub(crate) fn with_advice(self, advice: Advice) -> Self {
        self.edit(|diagnostic| diagnostic.help = Some(Help::Fixed(advice.clone())))
    }

    /// Adds a likely fix that may quote data, and is worked out only if it is shown.
    pub(crate) fn with_deferred_help(
        self,
        help: impl Fn() -> Option<String> + Send + Sync + 'static,
    ) -> Self {
        self.with_deferred_advice(move || help().map(Advice::text))
    }

    pub(crate) fn with_deferred_advice(
        self,
        advice: impl Fn() -> Option<Advice> + Send + Sync + 'static,
    ) -> Self {
        let help = Help::Deferred(Arc::new(advice));
        self.edit(|diagnostic| diagnostic.help = Some(help.clone()))
    }

    pub(crate) fn with_note(self, text: impl Into<String>, location: Option<Location>) -> Self {
        let note = Note { text: text.into(), location };
        self.edit(|diagnostic| diagnostic.notes.push(note.clone()))
    }

    /// Notes that a sensitive value took part in what failed, if one did.
    #[cold]
    pub(crate) fn involving_secret(self, is_sensitive: bool) -> Self {
        if is_sensitive {
            self.edit(|it| it.exposure.involves_secret = true).waiting_in_secret()
        } else {
            self
        }
    }

    /// Notes that the text around the error's location holds a secret, if it does.
    pub(crate) fn near_secret(self, is_near: bool) -> Self {
        self.edit(|diagnostic| {
            diagnostic.location.iter_mut().for_each(|it| it.is_near_secret |= is_near)
        })
    }

    /// Notes that the template that failed is itself a sensitive value, if it is.
    pub(crate) fn in_secret(self, is_secret: bool) -> Self {
        self.edit(|diagnostic| diagnostic.exposure.is_in_secret |= is_secret)
    }

    /// For a failure that some input avoids, which a check reports as a warning.
    pub(crate) fn softened(self) -> Self {
        self.edit(|diagnostic| diagnostic.severity = Severity::Warning)
    }

    /// The same diagnostics, as warnings.
    pub(crate) fn into_warnings(self) -> impl Iterator<Item = Diagnostic> {
        self.0.diagnostics.into_iter().map(|it| Diagnostic { severity: Severity::Warning, ..it })
    }

    /// The diagnostics of the jobs that this error came of, in the order of the jobs, and then its own.
    pub(crate) fn after_upstream<'e>(self, error_of: impl Fn(usize) -> Option<&'e Error>) -> Self {
        let (mut pending, mut failed) =
            (self.0.upstream.clone(), std::collections::BTreeMap::new());
        while let Some(job) = pending.pop() {
            if let Some(error) = error_of(job).filter(|error| failed.insert(job, *error).is_none())
            {
                pending.extend(error.upstream());
            }
        }
        let earlier = failed.into_values().flat_map(|error| error.diagnostics().iter().cloned());
        let mut diagnostics = Vec::from_iter(earlier.chain(self.0.diagnostics.iter().cloned()));
        Diagnostic::limit_suggestions(&mut diagnostics);
        Self(Box::new(Report { diagnostics, upstream: Vec::new(), ..*self.0 }))
    }

    #[cfg(feature = "terraform")]
    pub(crate) fn first_alone(mut self) -> Self {
        self.0.diagnostics.truncate(1);
        self
    }

    /// The error for two keys that are the same, which shows both.
    #[cold]
    pub(crate) fn duplicate_key(sources: &SourceMap, key: &str, first: Span, second: Span) -> Self {
        let error = Self::new(ErrorKind::DuplicateKey)
            .with_detail(Quoted(key))
            .located(sources.locate(second));
        match sources.locate(first) {
            Some(first) => error.with_note("it is first defined", Some(first)),
            None => error,
        }
    }
}

impl std::error::Error for Error {
    /// The host's own error, if a [source](crate::Scope::source) or a function failed with one.
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.diagnostics().iter().find_map(|it| it.cause.as_deref()).map(|cause| cause as _)
    }
}

/// An error of one diagnostic, even if that was a warning.
impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        let propagation = diagnostic.kind.propagation();
        let diagnostics = vec![Diagnostic { severity: Severity::Error, ..diagnostic }];
        Self(Box::new(Report { diagnostics, propagation, upstream: Vec::new(), waits_for: None }))
    }
}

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

/// `text`, cut short if it would drown the message.
pub(super) fn clipped(text: &str) -> Cow<'_, str> {
    match text.split_at(text.floor_char_boundary(CLIPPED_BYTES)) {
        (whole, "") => whole.into(),
        (start, _) => format!("{start}…").into(),
    }
}
