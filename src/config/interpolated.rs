//! The result of interpolating a raw config.

use std::fmt;
use std::sync::Arc;

use serde::Deserialize;

use super::failures::Failures;
use super::layers::merge_top_level;
use super::prune::{Left, Pruner, collect_unknown_paths};
use crate::document::Document;
use crate::error::{Diagnostic, Error, ErrorKind, Hint, Result};
use crate::value::{Path, Text, Value};

/// A config with its expressions filled in, some of them perhaps with unknowns.
///
/// ```
/// use hil_eval::{RawConfig, Scope, Value};
///
/// let raw = RawConfig::new(serde_json::json!({"net": {"ip": "${ip}/32", "mtu": 1500}}))?;
/// let mut scope = Scope::new();
/// scope.insert("ip", Value::unknown())?;
/// let done = raw.interpolate(&scope)?;
/// assert_eq!(done.unknown_keys(), ["net.ip"]);
/// assert_eq!(serde_json::json!(done.config()), serde_json::json!({"net": {"mtu": 1500}}));
/// # Ok::<(), hil_eval::Error>(())
/// ```
#[derive(Clone)]
pub struct Interpolated {
    tree: Document,
    config: Document,
    unknown_keys: Vec<Path>,
    failed_keys: Vec<Path>,
    failures: Option<(Error, Arc<Failures>)>,
    pub(crate) warnings: Vec<Diagnostic>,
    /// Whether `omit()` has removed the whole document, which is null then.
    pub(crate) is_omitted: bool,
    /// Which document of a project's first file it comes from.
    pub(crate) position: Option<usize>,
    /// What was interpolated, for [`Interpolated::value`].
    raw: Document,
    pub(super) key: Option<Text>,
}

impl Interpolated {
    /// For a tree that is sure to hold no unknown.
    pub(super) fn wholly_known(tree: Document, raw: Document) -> Self {
        let (unknown_keys, failed_keys, failures, warnings, key, is_omitted, position) =
            Default::default();
        Self {
            config: tree.clone(),
            tree,
            unknown_keys,
            failed_keys,
            failures,
            warnings,
            is_omitted,
            position,
            raw,
            key,
        }
    }

    /// For a tree that may hold unknowns, and stand-ins for the `failures`. `max_bytes` bounds the
    /// list of the keys that are left out.
    pub(crate) fn new(
        tree: Document,
        raw: Option<Document>,
        failures: Failures,
        max_bytes: u64,
    ) -> Result<Self> {
        let format = tree.format();
        let (mut nodes, root, sources) = tree.into_parts();
        let mut pruner = Pruner::new(&mut nodes, format, max_bytes);
        let left = pruner.node(root, false);
        let mut removed = pruner.into_removed().map_err(|limit| failures.all().unwrap_or(limit))?;
        let known_root = match left {
            Left::All => root,
            Left::Part(part) => nodes.push(part),
            Left::Nothing { has_failed } => {
                removed.push((Path::default(), has_failed));
                root
            }
        };
        let nodes = Arc::new(nodes);
        let [tree, config] =
            [root, known_root].map(|root| Document::at_root(nodes.clone(), root, sources.clone()));
        let (failed, unknown): (Vec<_>, Vec<_>) =
            removed.into_iter().partition(|(_, has_failed)| *has_failed);
        let [failed_keys, unknown_keys] =
            [failed, unknown].map(|keys| sorted(keys.into_iter().map(|(key, _)| key).collect()));
        let failures = failures.all().map(|all| (all, Arc::new(failures)));
        let raw = raw.unwrap_or_else(|| tree.clone());
        Ok(Self { config, unknown_keys, failed_keys, failures, ..Self::wholly_known(tree, raw) })
    }

    /// This result, or its errors if it has any.
    pub(crate) fn or_errors(self) -> Result<Self> {
        self.errors().cloned().map_or(Ok(self), Err)
    }

    /// The tree without its unknowns, so that it still decodes into a struct.
    ///
    /// An unknown removes the nearest map entry around it, so a list that directly holds one goes
    /// whole. If there is no such entry, the unknown stays, and writing the document fails.
    pub fn config(&self) -> &Document {
        &self.config
    }

    /// The entries that [`Interpolated::config`] leaves out, once each, sorted as they print.
    ///
    /// An entry whose key is unknown is listed under the key's source text. An unknown with no
    /// entry around it is listed as the empty path.
    pub fn unknown_keys(&self) -> &[Path] {
        &self.unknown_keys
    }

    /// The whole tree, with its unknowns in place.
    pub fn tree(&self) -> &Document {
        &self.tree
    }

    /// The exact path of each unknown in [`Interpolated::tree`], sorted as they print.
    pub fn unknown_paths(&self) -> Vec<Path> {
        let mut paths = Vec::new();
        collect_unknown_paths(self.tree.view(), &mut Path::default(), &mut paths);
        sorted(paths)
    }

    /// Whether nothing is unknown, and nothing has failed.
    pub fn is_wholly_known(&self) -> bool {
        self.unknown_keys.is_empty() && self.failures.is_none()
    }

    /// What may not be what was meant, although the result stands.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// All that went wrong. Only a [`Project`](crate::Project) that keeps going gives a result with errors.
    pub fn errors(&self) -> Option<&Error> {
        self.failures.as_ref().map(|(all, _)| all)
    }

    /// The entries that [`Interpolated::config`] leaves out because of an error, sorted as they print.
    pub fn failed_keys(&self) -> &[Path] {
        &self.failed_keys
    }

    /// The value at `key`, or the errors that it has none for. `None` if there is no such key.
    pub fn outcome(&self, key: &Path) -> Option<Result<Value>> {
        let mut view = self.tree.view();
        let error_in = |value: &Value| self.failures.as_ref()?.1.within(value);
        for step in key.iter() {
            match view.member(step) {
                Some(member) => view = member,
                None => return error_in(view.as_value()?).map(Err),
            }
        }
        let value = view.to_value();
        Some(error_in(&value).map_or_else(|| Ok(value.for_host()), Err))
    }

    /// Fails with one diagnostic for each of the [`Interpolated::unknown_keys`].
    pub fn require_known(&self) -> Result<()> {
        // Finding a key is a search, and only the first errors are shown.
        const LOCATED_MAX: usize = 100;
        let errors = self.unknown_keys.iter().enumerate().map(|(position, key)| {
            let location = (position < LOCATED_MAX).then(|| self.tree.location(key)).flatten();
            let error = Error::new(ErrorKind::Unknown).with_hint(Hint::Explain);
            error.under_key(key).located(location).without_excerpts()
        });
        errors.reduce(Error::and).map_or(Ok(()), Err)
    }

    /// The key given to [`RawConfig::with_key`](crate::RawConfig::with_key).
    pub fn key(&self) -> Option<&str> {
        self.key.as_deref()
    }

    /// The entry under [`Interpolated::key`]: interpolated if it is wholly known, and else raw.
    pub fn value(&self) -> Option<Value> {
        let path = Path::from_iter([self.key.clone()?]);
        self.tree.get(&path).filter(Value::is_wholly_known).or_else(|| self.raw.get(&path))
    }

    /// A config in which each top-level key of `other` replaces this one's, with all its state:
    /// no stale value and no stale unknown key stays behind. Both must be maps, without errors.
    pub fn merge(&self, other: &Self) -> Result<Self> {
        [self, other]
            .into_iter()
            .filter_map(Self::errors)
            .cloned()
            .reduce(Error::and)
            .map_or(Ok(()), Err)?;
        let tree = merge_top_level(self.tree.clone(), other.tree.clone())?;
        let raw = merge_top_level(self.raw.clone(), other.raw.clone()).ok();
        // The unknown keys are among those that the two have listed already.
        let merged = Self::new(tree, raw, Failures::default(), u64::MAX)?;
        let (key, warnings) = (
            self.key.clone().or_else(|| other.key.clone()),
            [self.warnings(), other.warnings()].concat(),
        );
        Ok(Self { key, warnings, ..merged })
    }

    /// Reads the whole tree into `T`, by the rules of [`Document::deserialize`].
    ///
    /// It fails on an unknown that `T` reads, even as an `Option`. To read the known part alone,
    /// deserialize [`Interpolated::config`].
    ///
    /// ```
    /// use hil_eval::{ErrorKind, Loader, Value};
    ///
    /// #[derive(Debug, serde::Deserialize)]
    /// struct Draft {
    ///     url: Option<String>,
    /// }
    ///
    /// let loader = Loader::new().layer(serde_json::json!({"url": "https://$<lb.address>/"}));
    /// let done = loader.value("lb.address", Value::unknown()).interpolate()?;
    /// assert_eq!(done.deserialize::<Draft>().unwrap_err().kind(), &ErrorKind::Unknown);
    /// assert_eq!(done.config().deserialize::<Draft>()?.url, None);
    /// # Ok::<(), hil_eval::Error>(())
    /// ```
    pub fn deserialize<'de, T: Deserialize<'de>>(&'de self) -> Result<T> {
        self.errors().cloned().map_or_else(|| self.tree().deserialize(), Err)
    }
}

fn sorted(mut paths: Vec<Path>) -> Vec<Path> {
    paths.sort_by_cached_key(Path::to_string);
    paths.dedup();
    paths
}

impl fmt::Debug for Interpolated {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Interpolated")
            .field("config", &self.config)
            .field("unknown_keys", &self.unknown_keys)
            .finish()
    }
}
