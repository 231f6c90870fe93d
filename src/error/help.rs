//! Likely fixes.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use crate::limits::Limit;

/// How many diagnostics of one call get a nearest name. The search for one reads all the names.
pub(crate) const SUGGESTIONS_MAX: usize = 100;

/// A fix that lies with the caller, which each front end words in its own terms.
///
/// `Display` gives the words for a Rust program. See [`Diagnostic::reworded`](crate::Diagnostic::reworded).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Hint {
    /// Let expressions read the environment.
    AllowEnv,
    /// Let expressions read a folder.
    AllowRead,
    /// Raise this limit.
    RaiseLimit(Limit),
    /// Name the format of a file.
    GiveFormat,
    /// Give a variable a value, or make it unknown.
    GiveVariable,
    /// Take only `$<…>` for markers.
    AngleDelimiters,
    /// Ask what an unknown waits for.
    Explain,
    /// Mend a path that is to be marked as sensitive.
    CheckSensitivePath,
    /// Mend a path that is to be a set.
    CheckSetPath,
    /// Read variables in the shell's syntax.
    ShellDelimiters,
    /// Say which documents of several files belong together.
    GiveDocumentKey,
}

impl fmt::Display for Hint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::AllowEnv => "allow it with `Scope::allow_env`",
            Self::AllowRead => "allow a folder with `Scope::allow_read`",
            Self::RaiseLimit(limit) => {
                return write!(f, "if the input is sound, raise `Limits::{}`", limit.field());
            }
            Self::GiveFormat => "give it with `Reader::format`",
            Self::GiveVariable => "give it with `Scope::insert` or `Loader::value`, as an unknown if it comes later",
            Self::AngleDelimiters => "`Delimiters::Angle` leaves every `${…}` as text",
            Self::ShellDelimiters => "`Delimiters::Shell` fills it in from the environment",
Self::GiveDocumentKey => "`ProjectBuilder::document_key` says which documents merge",
Self::Explain => "`staged::explain` shows what it waits for",
            Self::CheckSensitivePath => "if it may be absent, use `Loader::sensitive_if_present` or `ProjectBuilder::optional_mark`",
            Self::CheckSetPath => "check the path given to `Options::set`",
        })
    }
}

/// A fix in words that suit every front end, a hint, or both.
#[derive(Clone, Default)]
pub(crate) struct Advice {
    pub text: Option<Cow<'static, str>>,
    pub hint: Option<Hint>,
}

impl Advice {
    pub fn text(text: impl Into<Cow<'static, str>>) -> Self {
        Self { text: Some(text.into()), hint: None }
    }

    pub fn hint(hint: Hint) -> Self {
        Self { text: None, hint: Some(hint) }
    }

    pub fn and(self, hint: Hint) -> Self {
        Self { hint: Some(hint), ..self }
    }

    /// The text, and then `hint_words`.
    pub fn worded(&self, hint_words: Option<String>) -> String {
        let parts: Vec<&str> =
            self.text.as_deref().into_iter().chain(hint_words.as_deref()).collect();
        parts.join("; ")
    }
}

#[derive(Clone)]
pub(crate) enum Help {
    /// Holds no data.
    Fixed(Advice),
    /// May quote data, and is only worked out if shown: most errors are caught or only counted.
    Deferred(Arc<dyn Fn() -> Option<Advice> + Send + Sync>),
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
