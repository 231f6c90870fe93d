//! Null, which keeps its type and its spelling.

use std::fmt;
use std::sync::Arc;

use super::extent::{Extent, SPELLING};
use super::text::Spelling;
use super::types::Type;

/// A null and its type, as in `tostring(null)`.
#[derive(Clone)]
pub struct Null(Option<Arc<(Type, Extent, Option<Spelling>)>>);

impl fmt::Debug for Null {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Null").field(self.ty()).finish()
    }
}

impl Null {
    pub(super) const UNTYPED: Self = Self(None);

    pub(super) fn of(ty: Type) -> Self {
        let extent = Extent::of_type(&ty);
        Self((ty != Type::Dynamic).then(|| Arc::new((ty, extent, None))))
    }

    /// The type that a value in this place would have.
    pub fn ty(&self) -> &Type {
        self.0.as_deref().map_or(&Type::Dynamic, |(ty, ..)| ty)
    }

    pub(super) fn spelled(self, spelling: Spelling) -> Self {
        Self(Some(Arc::new((self.ty().clone(), self.extent().holding(SPELLING), Some(spelling)))))
    }

    pub(super) fn spelling(&self) -> Option<&Spelling> {
        self.0.as_deref()?.2.as_ref()
    }

    pub(super) fn extent(&self) -> Extent {
        self.0.as_deref().map_or(Extent::SCALAR, |(_, extent, _)| *extent)
    }
}
