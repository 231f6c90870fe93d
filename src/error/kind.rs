//! What can go wrong.

use std::borrow::Cow;

use crate::limits::Limit;
use crate::value::{ConversionError, NumberError, PathError, Text};

/// The kind of a [`Diagnostic`](crate::Diagnostic).
///
/// Variants hold names and types, never values, so a kind cannot print a secret.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A template or expression breaks the grammar.
    #[error("{0}")]
    Syntax(Cow<'static, str>),
    /// Data is not valid in its format, or cannot be written in the one asked for.
    #[error("{0}")]
    Format(Cow<'static, str>),
    /// Data does not fit the type that it is read into.
    #[error("{0}")]
    Deserialize(Cow<'static, str>),
    /// A file cannot be read or written.
    #[error("{0}")]
    Io(Cow<'static, str>),
    /// The caller's options cannot work, whatever the input.
    #[error("{0}")]
    Usage(Cow<'static, str>),
    /// Text that should be a path is not one.
    #[error(transparent)]
    Path(#[from] PathError),
    /// A name that neither the scope nor the document has.
    #[error("`{0}` is not defined")]
    Undefined(Text),
    /// A map or object lacks the key, or a list the index.
    #[error("{container} has no such {member}")]
    #[non_exhaustive]
    NoSuchMember {
        /// What was read from, such as "the object".
        container: &'static str,
        /// "attribute", "key" or "index".
        member: &'static str,
    },
    /// A value is used in a way that its type does not allow.
    #[error("{0}")]
    Invalid(Cow<'static, str>),
    /// A value does not convert to the type that its place needs.
    #[error(transparent)]
    Conversion(ConversionError),
    /// Arithmetic without a result.
    #[error(transparent)]
    Number(NumberError),
    /// A map would have the same key twice.
    #[error("duplicate key")]
    DuplicateKey,
    /// A call of a function that does not exist.
    #[error("there is no function named `{0}`")]
    UnknownFunction(Text),
    /// A function refuses its arguments.
    #[error("{function}(){}: {problem}", parameter.as_ref().map(|name| format!(", parameter `{name}`")).unwrap_or_default())]
    #[non_exhaustive]
    Call {
        /// The function's name.
        function: Text,
        /// The parameter in error, if it is one alone.
        parameter: Option<Text>,
        /// What is wrong.
        problem: Cow<'static, str>,
    },
    /// A value is needed that is not known yet.
    #[error("this value is not known yet")]
    Unknown,
    /// Values that each need the next one.
    #[error("these values refer to each other in a cycle")]
    Cycle,
    /// An expression reads the environment or a file, and the host has not allowed that.
    #[error("{0}")]
    NotAllowed(Cow<'static, str>),
    /// An error inside a value that is marked sensitive.
    #[error(
        "the template in this sensitive value fails; the reason is hidden, as it could quote the value"
    )]
    Hidden,
    /// The input goes past one of the [`Limits`](crate::Limits).
    #[error(transparent)]
    Limit(#[from] Limit),
    /// The host asked for the evaluation to stop.
    #[error("interrupted")]
    Interrupted,
    /// The host's [source](crate::Scope::source) with this root failed.
    #[error("the source `{0}` failed")]
    Source(Text),
    /// A mistake in hil-eval itself.
    #[error("hil-eval has a bug: {0}")]
    Internal(&'static str),
    /// A warning: a key with no value replaces the map of an earlier layer with null.
    #[error("this key is blank, so it replaces the map of an earlier layer with null")]
    BlankOverMap,
    /// A warning: a map lies over a marker that fails, and so merges with nothing.
    #[error("this map replaces the marker of an earlier layer, which fails")]
    MapOverFailure,
    /// A warning: a YAML number with a leading zero is written in another format.
    #[error("this number is written as a decimal, but YAML 1.1 reads its leading zero as octal")]
    LeadingZero,
    /// A warning: a variable in the shell's syntax has no value and no default.
    #[error("this variable is not set, so it is empty")]
    UnsetVariable,
    /// A warning: an override sets or removes a key that no layer has.
    #[error("no layer has this key")]
    NoSuchKey,
    /// A call of `required` was not overridden.
    #[error("a value is required")]
    Required,
    /// A call of `omit` stands where it can remove nothing.
    #[error("`omit()` works only as the whole value of a key, or as a branch of its conditional")]
    Omit,
    /// A validation, a precondition, a postcondition or an assertion is false. This is its message.
    #[error("{0}")]
    Condition(Cow<'static, str>),
    /// A warning: a module is read although something about it is amiss.
    #[error("{0}")]
    Module(Cow<'static, str>),
    /// A warning: an attribute is read from the state of an instance that will change.
    #[error("this is the state's value, but the instance will change")]
    StaleState,
    /// A warning: no other expression names this variable or local.
    #[error("nothing uses this")]
    Unused,
    /// A warning: a key under `env` takes the place of the environment's variable.
    #[error("this key hides the environment variable of its name from the keys that read it")]
    HidesVariable,
}

impl From<ConversionError> for ErrorKind {
    fn from(error: ConversionError) -> Self {
        if let ConversionError::Limit(limit) = error {
            Self::Limit(limit)
        } else {
            Self::Conversion(error)
        }
    }
}

impl From<NumberError> for ErrorKind {
    fn from(error: NumberError) -> Self {
        if let NumberError::Limit(limit) = error { Self::Limit(limit) } else { Self::Number(error) }
    }
}

/// How far an error travels, mildest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Propagation {
    /// `try` and `can` catch it.
    Ordinary,
    /// Only a branch that is not taken drops it.
    Uncatchable,
    /// Like `Uncatchable`, for a cycle of several jobs: it is none if one of them can do without.
    Cyclic,
    /// Nothing drops it.
    Fatal,
    /// Not a failure: code whose result may not matter came to something that it must not read.
    Blocked,
    /// Not a failure: the evaluation starts over once the values it needs are ready.
    Suspended,
}

impl ErrorKind {
    /// A name for this kind that never changes, such as `undefined`. The manual lists them all.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Syntax(_) => "syntax",
            Self::Format(_) => "format",
            Self::Deserialize(_) => "deserialize",
            Self::Io(_) => "io",
            Self::Usage(_) => "usage",
            Self::Path(_) => "path",
            Self::Undefined(_) => "undefined",
            Self::NoSuchMember { .. } => "no-such-member",
            Self::Invalid(_) => "invalid",
            Self::Conversion(_) => "conversion",
            Self::Number(_) => "arithmetic",
            Self::DuplicateKey => "duplicate-key",
            Self::UnknownFunction(_) => "unknown-function",
            Self::Call { .. } => "call",
            Self::Unknown => "not-known",
            Self::Cycle => "cycle",
            Self::NotAllowed(_) => "not-allowed",
            Self::Hidden => "hidden",
            Self::Limit(_) => "limit",
            Self::Interrupted => "interrupted",
            Self::Source(_) => "source",
            Self::Internal(_) => "internal",
            Self::BlankOverMap => "blank-over-map",
            Self::MapOverFailure => "map-over-failure",
            Self::LeadingZero => "leading-zero",
            Self::UnsetVariable => "unset-variable",
            Self::NoSuchKey => "no-such-key",
            Self::Required => "required",
            Self::Omit => "omit",
            Self::Condition(_) => "condition",
            Self::Module(_) => "module",
            Self::StaleState => "stale-state",
            Self::Unused => "unused",
            Self::HidesVariable => "hides-variable",
        }
    }

    pub(super) fn propagation(&self) -> Propagation {
        match self {
            Self::Limit(_) | Self::Interrupted | Self::Internal(_) => Propagation::Fatal,
            Self::Cycle | Self::NotAllowed(_) | Self::Source(_) => Propagation::Uncatchable,
            _ => Propagation::Ordinary,
        }
    }
}
