//! Sensitive marks.
//!
//! A mark is a variant that wraps the value, so code that forgets about marks cannot read through
//! one by accident: it fails to match instead.

use std::sync::Arc;

use super::model::{Sensitive, Value};

impl Sensitive {
    /// The value under the mark.
    pub fn exposed(&self) -> &Value {
        &self.0
    }
}

impl Value {
    /// Marks the value as sensitive. Everything derived from it will carry the mark.
    #[must_use]
    pub fn sensitive(self) -> Self {
        if self.is_sensitive() { self } else { Self::Sensitive(Sensitive(Arc::new(self))) }
    }

    #[inline]
    pub(crate) fn sensitive_if(self, is_sensitive: bool) -> Self {
        if is_sensitive { self.sensitive() } else { self }
    }

    /// Whether the value is marked as a whole.
    #[inline]
    pub fn is_sensitive(&self) -> bool {
        matches!(self, Self::Sensitive(_))
    }

    /// Whether there is a mark at any depth.
    #[inline]
    pub fn contains_sensitive(&self) -> bool {
        self.extent().has_sensitive()
    }

    /// The value without its outer mark. Marks on its members stay.
    #[inline]
    pub fn exposed(&self) -> &Self {
        if let Self::Sensitive(sensitive) = self { sensitive.exposed() } else { self }
    }

    /// The value without marks at any depth.
    #[must_use]
    pub fn without_marks(&self) -> Self {
        match self.exposed() {
            plain if !plain.contains_sensitive() => plain.clone(),
            container => container.map_parts(Self::without_marks),
        }
    }
}
