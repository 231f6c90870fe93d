//! Values with a YAML tag that is meant for another program, such as `!Ref Bucket`.
//!
//! What such a value stands for is not ours to know, so it can be moved and nothing else. It is a
//! variant of its own, so code that forgets about tags fails to match instead of dropping one.

use std::sync::Arc;

use super::model::{Tagged, Value};
use super::text::Text;
use super::types::Type;

impl Tagged {
    /// As YAML writes it, with its `!`.
    pub(crate) fn tag(&self) -> &Text {
        &self.0.0
    }

    /// Wholly known, and without marks.
    pub(crate) fn content(&self) -> &Value {
        &self.0.1
    }
}

impl Value {
    /// The value with `tag` on it, if there is one. An unknown or a mark inside moves to the whole,
    /// so that no walk for those has to look under a tag.
    #[must_use]
    pub(crate) fn tagged(self, tag: Option<&Text>) -> Self {
        let Some(tag) = tag else { return self };
        let whole = match self.is_wholly_known() {
            true => Self::Tagged(Tagged(Arc::new((tag.clone(), self.without_marks())))),
            false => Self::unknown_from(Type::Dynamic, [&self]).not_null().into(),
        };
        whole.sensitive_if(self.contains_sensitive())
    }

    /// The tag on this value, marked or not.
    #[inline]
    pub(crate) fn tag(&self) -> Option<&Text> {
        if let Self::Tagged(tagged) = self.exposed() { Some(tagged.tag()) } else { None }
    }

    /// What is under the tag of an unmarked value, or else the value itself.
    #[inline]
    pub(crate) fn under_tag(&self) -> &Self {
        if let Self::Tagged(tagged) = self { tagged.content() } else { self }
    }
}
