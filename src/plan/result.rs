//! The plan that a comparison gives.

use std::fmt;

use super::diff::Diff;
use super::edit::{Change, Edit, EditCollector};
use super::{json, text};
use crate::error::Diagnostic;
use crate::error::Result;
use crate::value::Text;

/// What would change, as [`Planner::plan`](super::Planner::plan) finds it.
///
/// ```
/// use hil_eval::plan::{Action, Planner};
/// use hil_eval::{Document, Format};
///
/// let earlier = Document::parse(r#"{"name": "web", "steps": ["b", "c"]}"#, Format::Json)?;
/// let new = Document::parse(r#"{"name": "web", "steps": ["a", "b", "c"]}"#, Format::Json)?;
/// let plan = Planner::new().plan(Some(&earlier), &new)?;
///
/// let [edit] = plan.edits() else { panic!("one insertion is one edit") };
/// assert_eq!((edit.action, edit.path.to_string()), (Action::Add, "steps[0]".into()));
/// assert_eq!(serde_json::json!(plan.output_changes()[0])["actions"][0], "no-op");
/// # Ok::<(), hil_eval::Error>(())
/// ```
#[derive(Clone)]
pub struct Plan {
    entries: Vec<(Text, Diff)>,
    edits: Vec<Edit>,
    max_bytes: u64,
    pub(crate) warnings: Vec<Diagnostic>,
    pub(crate) contains_sensitive: bool,
}

impl Plan {
    pub(super) fn new(
        entries: Vec<(Text, Diff)>,
        max_bytes: u64,
        contains_sensitive: bool,
    ) -> Result<Self> {
        let edits = EditCollector::collect(&entries, max_bytes)?;
        Ok(Self { edits, entries, max_bytes, warnings: Vec::new(), contains_sensitive })
    }

    /// The warnings of rendering the project, if it is [the plan of one](crate::ProjectBuilder::plan).
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// Whether [`Plan::to_json`] may show a sensitive value.
    pub fn contains_sensitive(&self) -> bool {
        self.contains_sensitive
    }

    /// Whether anything changes, or may change once it is known.
    pub fn has_changes(&self) -> bool {
        !self.edits.is_empty()
    }

    /// The edits, depth first: maps by key, lists by position and sets in canonical order.
    pub fn edits(&self) -> &[Edit] {
        &self.edits
    }

    /// The change of each top-level key of either side, sorted by key.
    pub fn output_changes(&self) -> Vec<Change> {
        self.entries.iter().map(|(key, diff)| Change::new(key, diff)).collect()
    }

    /// The text that Terraform would print, with secrets hidden. It fails only on the byte limit.
    pub fn to_text(&self, with_colour: bool) -> Result<String> {
        text::write(&self.entries, &self.edits, with_colour, self.max_bytes)
    }

    /// `{"format_version", "output_changes", "changes"}`, with exact numbers and sensitive data
    /// included. It fails on the byte limit, and on an infinity.
    pub fn to_json(&self) -> Result<String> {
        json::write(&self.output_changes(), &self.edits, self.max_bytes)
    }
}

/// Shows the edits, with secrets hidden.
impl fmt::Debug for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Plan").field(&self.edits).finish()
    }
}
