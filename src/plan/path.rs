//! Paths that can name an element of a set.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use super::canonical::canonical;
use super::digest::{Digest, Digester, Ignored};
use super::outline::Outline;
use super::rules::{Guide, Identity};
use crate::formats::json::write_compact;
use crate::value::{Path, PathStep, SENSITIVE_TEXT, Text, Value, is_identifier};

/// Where an [`Edit`](super::Edit) is: `steps[2]`, `disks[device="a"].gb`.
///
/// It dereferences to its steps, and prints with secrets hidden.
#[derive(Clone, PartialEq, Eq)]
pub struct EditPath(pub(super) Vec<EditStep>);

/// One step of an [`EditPath`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum EditStep {
    /// An entry of a map.
    Key(Text),
    /// An element of a list: by its earlier position in a removal, and else by its new one.
    Index(usize),
    /// The element of a set that has these values at these keys.
    Keys(Arc<[(Path, Value)]>),
    /// The element of a set for which the host's function gives this.
    Identity(Value),
    /// The element of a set that the edit itself holds. It prints as nothing.
    Element,
}

impl EditStep {
    /// The step to an element, or else the identity key that it lacks.
    pub(super) fn to_element<'a>(
        element: &Value,
        identity: &'a Identity,
        guide: &Guide<'_>,
    ) -> Result<Self, &'a Path> {
        let named = match identity {
            Identity::Whole => None,
            Identity::Keys(keys) => {
                let read =
                    |key: &'a Path| Ok((key.clone(), value_at(key, element, guide).ok_or(key)?));
                let values: Arc<[_]> = keys.iter().map(read).collect::<Result<_, &Path>>()?;
                values
                    .iter()
                    .all(|(_, value)| value.is_wholly_known())
                    .then_some(Self::Keys(values))
            }
            Identity::Function(_) if element.is_unknown() => None,
            Identity::Function(identify) => {
                let value = identify(&canonical(element, guide).without_marks());
                let value = value.sensitive_if(element.contains_sensitive());
                value.is_wholly_known().then_some(Self::Identity(value))
            }
        };
        Ok(named.unwrap_or(Self::Element))
    }

    /// Marks the parts of the identity that lie on `secrets` of the element.
    pub(super) fn hide(&mut self, secrets: &Outline) {
        match self {
            Self::Keys(keys) => {
                for (key, value) in Arc::make_mut(keys) {
                    let inner = key.iter().try_fold(secrets, Outline::secrets_at);
                    *value = value.clone().sensitive_if(inner.is_some());
                }
            }
            Self::Identity(value) => *value = value.clone().sensitive(),
            _ => {}
        }
    }

    /// The digest of the identity, if this step names one.
    pub(super) fn digest(&self, digester: &mut Digester) -> Option<Digest> {
        let values = match self {
            Self::Keys(keys) => Value::tuple(keys.iter().map(|(_, value)| value.clone())),
            Self::Identity(value) => value.clone(),
            _ => return None,
        };
        Some(digester.of_value(&values, &Guide::at_root(&[]), Ignored::Included))
    }
}

fn value_at(key: &[PathStep], value: &Value, guide: &Guide<'_>) -> Option<Value> {
    match key.split_first() {
        Some((step, rest)) if !value.is_unknown() => {
            let found = value_at(rest, value.exposed().member(step)?, &guide.member(step))?;
            Some(found.sensitive_if(value.is_sensitive()))
        }
        _ => Some(canonical(value, guide)),
    }
}

/// The step as it is written after another.
impl fmt::Display for EditStep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Key(key) if is_identifier(key) => write!(f, ".{key}"),
            Self::Key(key) => Path::from_iter([key.clone()]).fmt(f),
            Self::Index(index) => write!(f, "[{index}]"),
            Self::Keys(keys) => {
                for (position, (key, value)) in keys.iter().enumerate() {
                    write!(
                        f,
                        "{}{key}={}",
                        if position == 0 { '[' } else { ',' },
                        one_line(value)
                    )?;
                }
                f.write_str("]")
            }
            Self::Identity(value) => write!(f, "[{}]", one_line(value)),
            Self::Element => Ok(()),
        }
    }
}

fn one_line(value: &Value) -> String {
    match value.contains_sensitive() {
        true => SENSITIVE_TEXT.into(),
        false => write_compact(value).unwrap_or_else(|_| value.to_string()),
    }
}

impl Deref for EditPath {
    type Target = [EditStep];

    fn deref(&self) -> &[EditStep] {
        &self.0
    }
}

impl fmt::Display for EditPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.iter().enumerate().try_for_each(|(position, step)| match step {
            EditStep::Key(key) if position == 0 && is_identifier(key) => f.write_str(key),
            step => step.fmt(f),
        })
    }
}

impl fmt::Debug for EditPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{self}`")
    }
}
