//! The result of interpolating a raw config.

use std::fmt;

use super::layers::merge_top_level;
use super::prune::{Left, Removed, collect_unknown_paths, inlined, pruned};
use crate::document::Document;
use crate::error::{Error, ErrorKind, Result};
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
    /// What was interpolated, for [`Interpolated::value`].
    raw: Document,
    key: Option<Text>,
}

impl Interpolated {
    /// For a tree that is sure to hold no unknown and no computed key.
    pub(super) fn wholly_known(tree: Document, raw: Document, key: Option<Text>) -> Self {
        Self { config: tree.clone(), tree, unknown_keys: Vec::new(), raw, key }
    }

    /// `max_bytes` bounds the list of unknown keys.
    pub(crate) fn new(
        tree: &Document,
        raw: Document,
        key: Option<Text>,
        max_bytes: u64,
    ) -> Result<Self> {
        let tree = inlined(tree)?;
        let mut removed = Removed::within(max_bytes);
        let left = pruned(&tree.root, &mut Path::default(), false, &mut removed);
        let mut unknown_keys = removed.into_paths()?;
        unknown_keys.extend(matches!(left, Left::Nothing).then(Path::default));
        let config = match left {
            Left::Part(root) => Document::new(root, tree.sources.clone()),
            Left::All | Left::Nothing => tree.clone(),
        };
        Ok(Self { tree, config, unknown_keys: sorted(unknown_keys), raw, key })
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

    /// Whether nothing is unknown.
    pub fn is_wholly_known(&self) -> bool {
        self.unknown_keys.is_empty()
    }

    /// Fails with one diagnostic for each of the [`Interpolated::unknown_keys`].
    pub fn require_known(&self) -> Result<()> {
        // Finding a key is a search, and only the first errors are shown.
        const LOCATED_MAX: usize = 100;
        let errors = self.unknown_keys.iter().enumerate().map(|(position, key)| {
            let location = (position < LOCATED_MAX).then(|| self.tree.location(key)).flatten();
            let error = Error::new(ErrorKind::Unknown)
                .with_help("`hil-eval explain` (`staged::explain`) shows what it waits for");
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
    /// no stale value and no stale unknown key stays behind. Both must be maps.
    pub fn merge(&self, other: &Self) -> Result<Self> {
        let tree = merge_top_level(inlined(&self.tree)?, inlined(&other.tree)?)?;
        let raw =
            merge_top_level(self.raw.clone(), other.raw.clone()).unwrap_or_else(|_| tree.clone());
        // The unknown keys are among those that the two have listed already.
        Self::new(&tree, raw, self.key.clone().or_else(|| other.key.clone()), u64::MAX)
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
