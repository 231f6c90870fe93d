//! What Terraform takes a file for, by its name.

use std::path::Path;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum FileKind {
    Code,
    /// A variable file that Terraform reads unasked.
    AutomaticVariables,
    Variables,
}

impl FileKind {
    pub fn of(file: &Path) -> Option<Self> {
        let name = file.file_name()?.to_string_lossy();
        Some(match name.strip_suffix(".json").unwrap_or(&name).rsplit_once('.')? {
            (_, "tf" | "tofu") => Self::Code,
            (stem, "tfvars") if stem == "terraform" || stem.ends_with(".auto") => {
                Self::AutomaticVariables
            }
            (_, "tfvars") => Self::Variables,
            _ => return None,
        })
    }
}
