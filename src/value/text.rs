//! `Text` and `Spelling`, which hold each other. Their methods are in `text_ops` and `spelling`.

use std::sync::Arc;

use smol_str::SmolStr;

use crate::format::Format;

/// An immutable string. Up to 23 bytes are stored inline, and longer ones are shared.
#[derive(Clone)]
pub struct Text(pub(super) Repr);

#[derive(Clone)]
pub(super) enum Repr {
    Plain(SmolStr),
    Rare(Arc<Rare>),
}

pub(super) enum Rare {
    Noted(Text, Note),
    /// So large that it keeps the buffer that it was built in, to spare a copy.
    Large(String),
}

/// What text remembers of where it came from. It plays no part in comparisons.
pub(super) enum Note {
    Spelling(Spelling),
    /// The name of an attribute of a sensitive object, in a type.
    SecretName,
}

/// The text that a file has for a scalar, where that is not its usual form: `0400`, `1.10`, `'a'`.
#[derive(Clone)]
pub(crate) struct Spelling {
    pub text: Text,
    pub format: Format,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Value,
    /// A bare `80` is text as a key, and would be a number as a value.
    Key,
    /// A value that may be used as text, so that it must be spelt alike there and in any format.
    Pinned,
}
