//! The settings that give a raw tree its meaning.

use crate::limits::Limits;
use crate::source::{Disk, SourceMap};
use crate::syntax::Delimiters;
use crate::value::{Mark, Path};

/// How templates are read, and which paths of a document are sensitive or sets.
///
/// ```
/// use hil_eval::{Delimiters, Options, RawConfig, Scope};
///
/// let options = Options::new().delimiters(Delimiters::Angle).sensitive("token".parse()?);
/// let tree = serde_json::json!({"token": "hunter2", "run": "curl -u $<token> ${HOST}"});
/// let done = RawConfig::with_options(tree, &options)?.interpolate(&Scope::new())?;
/// assert!(done.config().get(&"run".parse()?).unwrap().is_sensitive());
/// # Ok::<(), hil_eval::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub(crate) delimiters: Option<Delimiters>,
    pub(crate) limits: Limits,
    pub(crate) marks: Vec<(Mark, Path)>,
    pub(crate) disk: Disk,
}

impl Options {
    /// Only those that say how files are opened.
    pub(crate) fn for_plain_files(&self) -> Self {
        Self { limits: self.limits, disk: self.disk.clone(), ..Self::default() }
    }
    /// Both kinds of marker (in Terraform's own files, braces only), and the default limits.
    pub fn new() -> Self {
        Self::default()
    }

    /// Picks the markers.
    #[must_use]
    pub fn delimiters(self, delimiters: Delimiters) -> Self {
        Self { delimiters: Some(delimiters), ..self }
    }

    /// Sets the limits of reading and parsing. Those of evaluation are the [`Scope`](crate::Scope)'s.
    #[must_use]
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Marks whatever `pattern` matches in the document as sensitive, computed values included.
    #[must_use]
    pub fn sensitive(mut self, pattern: Path) -> Self {
        self.marks.push((Mark::Sensitive, pattern));
        self
    }

    /// Turns the lists that `pattern` matches in the document into sets, computed ones included.
    #[must_use]
    pub fn set(mut self, pattern: Path) -> Self {
        self.marks.push((Mark::Set, pattern));
        self
    }

    /// The markers that were picked, or else those that suit the first of `sources`.
    pub(crate) fn delimiters_for(&self, sources: &SourceMap) -> Option<Delimiters> {
        self.delimiters
            .or_else(|| sources.first().map(|it| Delimiters::of_file(&it.source.name, it.format)))
    }

    /// The patterns that were marked sensitive.
    pub(crate) fn secrets(&self) -> impl Iterator<Item = &Path> {
        self.marks.iter().filter(|(mark, _)| *mark == Mark::Sensitive).map(|(_, pattern)| pattern)
    }
}
