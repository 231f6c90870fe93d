//! Paths into a tree, which print as the reference that reads them.

use std::fmt;
use std::ops::Deref;
use std::str::FromStr;

use logos::Logos;

use super::display::SENSITIVE_TEXT;
use super::extent::Extent;
use super::number::Number;
use super::quoted::append_json_string;
use super::text::Text;

/// A place in a tree: `disks[0].id`, `tags["a.b/c"]`.
///
/// As input, `disks.0.id`, `disks.*.id` and `disks[*].id` are accepted as well. A path
/// dereferences to its steps, and the empty one is the root.
///
/// ```
/// use hil_eval::Path;
///
/// let path: Path = r#"disks.0["mount point"]"#.parse()?;
/// assert_eq!(path, r#"disks[0]["mount point"]"#);
/// # Ok::<(), hil_eval::PathError>(())
/// ```
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Path(Vec<PathStep>);

/// One step of a [`Path`].
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum PathStep {
    /// An entry of a map.
    Key(Text),
    /// An element of a list. In a pattern it also matches the key with these digits.
    Index(usize),
    /// Every member, in a pattern.
    Wildcard,
    /// An entry whose key is secret.
    Sensitive,
}

/// Text that is not a path.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "`{text}` is not a path: at character {column}, expected a step like `.name`, `[0]` or `[\"key\"]`"
)]
pub struct PathError {
    text: String,
    column: usize,
}

impl PathStep {
    /// Whether this step of a pattern selects `step`.
    pub(crate) fn matches(&self, step: &PathStep) -> bool {
        *self == Self::Wildcard
            || self == step
            || self.key().is_some_and(|key| Some(key) == step.key())
    }

    /// The map key that this step reads.
    pub(crate) fn key(&self) -> Option<Text> {
        match self {
            Self::Key(key) => Some(key.clone()),
            Self::Index(index) => Some(itoa::Buffer::new().format(*index).into()),
            _ => None,
        }
    }

    /// The list position that this step reads.
    pub(crate) fn index(&self) -> Option<usize> {
        match self {
            Self::Index(index) => Some(*index),
            Self::Key(key) => key.parse::<Number>().ok()?.to_i64()?.try_into().ok(),
            _ => None,
        }
    }
}

impl From<Text> for PathStep {
    fn from(key: Text) -> Self {
        Self::Key(key)
    }
}

impl From<&str> for PathStep {
    fn from(key: &str) -> Self {
        Self::Key(key.into())
    }
}

impl From<usize> for PathStep {
    fn from(index: usize) -> Self {
        Self::Index(index)
    }
}

impl Path {
    /// What a copy counts for in the byte budget.
    pub(crate) fn bytes(&self) -> u64 {
        let text = |step: &PathStep| if let PathStep::Key(key) = step { key.len() } else { 0 };
        Extent::of_members(self.len()) + self.iter().map(text).sum::<usize>() as u64
    }

    /// The path one step further.
    #[must_use]
    pub fn join(&self, step: impl Into<PathStep>) -> Self {
        self.iter().cloned().chain([step.into()]).collect()
    }

    pub(crate) fn push(&mut self, step: impl Into<PathStep>) {
        self.0.push(step.into());
    }

    pub(crate) fn pop(&mut self) {
        self.0.pop();
    }

    /// Whether one of the two lies within the other, taking `self` as a pattern.
    pub(crate) fn overlaps(&self, path: &[PathStep]) -> bool {
        self.iter().zip(path).all(|(pattern, step)| pattern.matches(step))
    }
}

impl Deref for Path {
    type Target = [PathStep];

    fn deref(&self) -> &[PathStep] {
        &self.0
    }
}

impl<Step: Into<PathStep>> FromIterator<Step> for Path {
    fn from_iter<I: IntoIterator<Item = Step>>(steps: I) -> Self {
        Self(steps.into_iter().map(Into::into).collect())
    }
}

impl From<&[PathStep]> for Path {
    fn from(steps: &[PathStep]) -> Self {
        Self(steps.to_vec())
    }
}

/// Compares the printed form.
impl PartialEq<&str> for Path {
    fn eq(&self, printed: &&str) -> bool {
        self.to_string().as_str() == *printed
    }
}

#[derive(Logos, PartialEq)]
enum Word {
    #[regex(r"[\p{XID_Start}_][\p{XID_Continue}\-]*")]
    Identifier,
}

/// Whether `text` can follow a dot in a reference.
pub(crate) fn is_identifier(text: &str) -> bool {
    let mut words = Word::lexer(text);
    words.next() == Some(Ok(Word::Identifier)) && words.remainder().is_empty()
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, step) in self.iter().enumerate() {
            match step {
                PathStep::Key(key) if is_identifier(key) => {
                    write!(f, "{}{key}", if position > 0 { "." } else { "" })
                }
                PathStep::Key(key) => {
                    let mut quoted = String::new();
                    append_json_string(&mut quoted, key);
                    write!(f, "[{quoted}]")
                }
                PathStep::Index(index) => write!(f, "[{index}]"),
                PathStep::Wildcard => f.write_str("[*]"),
                PathStep::Sensitive => write!(f, "[{SENSITIVE_TEXT}]"),
            }?;
        }
        Ok(())
    }
}

impl fmt::Debug for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{self}`")
    }
}

impl serde::Serialize for Path {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[derive(Logos, Clone, Copy, PartialEq)]
enum Piece {
    #[token(".")]
    Dot,
    /// More than an identifier, so that a flat key such as `tags.a/b` needs no quotes.
    #[regex(r"[^.\[\]]+")]
    Bare,
    #[regex(r"\[([0-9]+|\*)\]")]
    Bracketed,
    #[regex(r#"\["([^"\\]|\\.)*"\]"#)]
    Quoted,
}

impl FromStr for Path {
    type Err = PathError;

    fn from_str(text: &str) -> Result<Self, PathError> {
        let diagnostic = |at: usize| PathError {
            text: text.into(),
            column: text.char_indices().take_while(|c| c.0 < at).count() + 1,
        };
        let mut pieces = Piece::lexer(text);
        let mut path = Self::default();
        let mut is_after_dot = false;
        while let Some(piece) = pieces.next() {
            let inside = pieces.slice().trim_start_matches('[').trim_end_matches(']');
            let step = match piece {
                Ok(Piece::Dot) if !is_after_dot && !path.is_empty() => {
                    is_after_dot = true;
                    continue;
                }
                Ok(Piece::Bare) if is_after_dot || path.is_empty() => Some(bare_step(inside)),
                Ok(Piece::Bracketed) if !is_after_dot => Some(bare_step(inside)),
                Ok(Piece::Quoted) if !is_after_dot => quoted_step(inside),
                _ => None,
            };
            path.push(step.ok_or_else(|| diagnostic(pieces.span().start))?);
            is_after_dot = false;
        }
        if is_after_dot || path.is_empty() { Err(diagnostic(text.len())) } else { Ok(path) }
    }
}

fn bare_step(text: &str) -> PathStep {
    match text.parse() {
        Ok(index) if itoa::Buffer::new().format(index) == text => PathStep::Index(index),
        _ if text == "*" => PathStep::Wildcard,
        _ => text.into(),
    }
}

fn quoted_step(quoted: &str) -> Option<PathStep> {
    use hifijson::str::LexAlloc;
    let key = hifijson::SliceLexer::new(quoted.strip_prefix('"')?.as_bytes()).str_string().ok()?;
    Some(key.as_ref().into())
}
