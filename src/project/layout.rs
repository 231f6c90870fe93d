//! Results as the text of their first file.

use std::fmt;

use crate::config::Interpolated;
use crate::error::Result;
use crate::format::Format;
use crate::formats::layout::Original;

/// How the first file of a project is written: its comments, blank lines, anchors and indentation.
///
/// ```
/// use std::num::NonZeroUsize;
/// use hil_eval::{Input, Options, Project, Scope};
///
/// let (results, layout) = Project::builder(Scope::new(), Options::new())
///     .layer(Input::text("app.json", r#"{ "port": "${8000 + 80}" } // why"#))
///     .render_with_layout(NonZeroUsize::MIN)?;
/// assert_eq!(layout.write(&results)?, r#"{ "port": 8080 } // why"#);
/// # Ok::<(), hil_eval::Error>(())
/// ```
pub struct Layout {
    pub(super) original: Original,
    /// The number of documents in the file.
    pub(super) documents: usize,
}

impl Layout {
    /// The format of the file, and so of the text that [`Layout::write`] gives.
    pub fn format(&self) -> Format {
        self.original.format
    }

    /// The file's own text with the data of `results`. Only what is computed, overridden or removed
    /// changes, and new keys come at the end of their map.
    pub fn write(&self, results: &[Interpolated]) -> Result<String> {
        let (mut kept, mut added) = (vec![None; self.documents], Vec::new());
        for done in results {
            match done.position.and_then(|position| kept.get_mut(position)) {
                Some(place) => *place = Some(done.config()),
                None => added.push(done.config()),
            }
        }
        self.original.write(&kept, &added)
    }
}

/// Shows no text, which may hold a secret.
impl fmt::Debug for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Layout").field("format", &self.format()).finish_non_exhaustive()
    }
}
