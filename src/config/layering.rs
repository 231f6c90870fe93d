//! From the documents of layers, and the overrides, to one tree.

use super::directives::{MergeKey, with_directives};
use super::layers::merge_deeply;
use super::merge_in::with_templates_below;
use super::overrides::{Override, Overrider};
use super::scan::scanned;
use crate::document::Document;
use crate::error::{Diagnostic, Error, ErrorKind, Result};
use crate::eval::Scope;
use crate::options::Options;
use crate::value::Path;

/// What decides how layers merge, beside their own tags.
#[derive(Clone, Copy, Default)]
pub(crate) struct Layering<'a> {
    /// What the paths of includes read. With none, no file is included.
    #[cfg_attr(not(feature = "files"), expect(dead_code))]
    pub scope: Option<&'a Scope>,
    pub merge_keys: &'a [MergeKey],
    pub overrides: &'a [Override],
}

/// A document to be merged.
pub(crate) struct Layer {
    pub document: Document,
    /// Its position in the first file, where merging tags are tags like any other.
    pub position: Option<usize>,
}

impl Layering<'_> {
    /// The merged tree, with code in place of its templates, and the warnings of merging it.
    pub(super) fn merge(
        self,
        layers: Vec<Layer>,
        options: &Options,
    ) -> Result<(Document, Vec<Diagnostic>)> {
        let shown = |key: &Path| -> Path {
            let around =
                options.secrets().filter(|secret| secret.overlaps(key)).map(|secret| secret.len());
            key.iter().take(around.min().unwrap_or(key.len())).cloned().collect()
        };
        let merge = |layers| {
            merge_deeply(layers)
                .map_err(|error| error.edit(|it| it.key = it.key.as_ref().map(shown)))
        };
        let (files, blanks) =
            merge(Error::gather(layers.into_iter().map(|layer| self.prepared(layer, options)))?)?;
        let blanks = blanks.into_iter().flat_map(|(key, span)| {
            Error::new(ErrorKind::BlankOverMap)
                .with_help("to keep the map, remove the key; to replace it, write `null`")
                .under_key(&shown(&key))
                .located(files.sources().locate(span))
                .into_warnings()
        });
        let mut warnings: Vec<Diagnostic> = blanks.collect();
        if self.overrides.is_empty() {
            return Ok((files, warnings));
        }
        let mut overrider = Overrider::new(&files, &options.limits);
        let overrides = Error::gather(self.overrides.iter().map(|given| overrider.layer(given)))?;
        warnings.append(&mut overrider.warnings);
        Ok((merge([files].into_iter().chain(overrides).collect())?.0, warnings))
    }

    fn prepared(self, Layer { document, position }: Layer, options: &Options) -> Result<Document> {
        let document = scanned(document, options);
        #[cfg(feature = "files")]
        let document = match self.scope {
            Some(scope) => super::include::with_includes(document, scope, options)?,
            None => document,
        };
        let document = with_templates_below(document);
        Ok(if position.is_some() { document } else { with_directives(document, self.merge_keys) })
    }
}
