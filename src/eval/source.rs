//! Values that the host looks up only when an expression reads them.

use std::sync::Arc;

use super::scope::Scope;
use crate::error::{Error, ErrorKind, Result};
use crate::value::{Path, PathStep, Text, Value};

impl Scope {
    /// Lets `lookup` answer the references that start with the name `root`, as a secret store would.
    ///
    /// It is given the path up to any splat, `root` included, and returns `None` if it has no such
    /// value. Within one evaluation it is asked once for each path, and only if the result needs
    /// that path. Inserted values come first. If it fails, `try` does not catch that, and its
    /// error is the [`source`](std::error::Error::source) of ours.
    ///
    /// ```
    /// use hil_eval::{Expression, Scope, Value};
    ///
    /// let mut scope = Scope::new();
    /// scope.source("vault", |path| Ok((*path == "vault.db").then(|| Value::from("x").sensitive())));
    /// assert!(Expression::parse("vault.db")?.evaluate(&scope)?.is_sensitive());
    /// assert_eq!(Expression::parse("try(vault.other, 1)")?.evaluate(&scope)?, 1.into());
    /// # Ok::<(), hil_eval::Error>(())
    /// ```
    pub fn source(
        &mut self,
        root: &str,
        lookup: impl Fn(&Path) -> Result<Option<Value>, Box<dyn std::error::Error + Send + Sync>>
        + Send
        + Sync
        + 'static,
    ) -> &mut Self {
        let name = Text::from(root);
        let source = move |path: &Path| {
            lookup(path)
                .map_err(|cause| Error::new(ErrorKind::Source(name.clone())).with_source(cause))
        };
        self.lazy.sources.retain(|(other, _)| other != root);
        self.lazy.sources.push((root.into(), Arc::new(source)));
        self
    }

    pub(super) fn ask_source(&self, path: &Path) -> Result<Option<Value>> {
        let root = path.first().and_then(PathStep::key).unwrap_or_default();
        let Some((_, source)) = self.lazy.sources.iter().find(|(name, _)| *name == root) else {
            return Ok(None);
        };
        source(path)?.map(|value| self.captured_at(path, value)).transpose()
    }
}
