//! Terraform's state, as it is stored (version 4) and as `terraform show -json` prints it.
//!
//! Such files hold secrets, so an error from here gives a position but never quotes the data.

mod address;
mod instance;
mod mask;
mod part;
mod shown;
mod stored;

pub(crate) use instance::Instance;
pub(crate) use part::Part;

use crate::document::Document;
use crate::error::Result;

/// Whether `document` is meant as Terraform's state, of whatever version.
pub(crate) fn is_terraform(document: &Document) -> bool {
    let root = Part::root(document);
    shown::is_meant(root) || stored::is_meant(root)
}

/// The instances in a state, in the order of the file. Deposed objects are left out.
pub(crate) fn instances(document: &Document) -> Result<Vec<Instance>> {
    let root = Part::root(document);
    if !is_terraform(document) {
        Err(root
            .error("expected Terraform state (version 4) or the output of `terraform show -json`"))
    } else if shown::is_meant(root) {
        shown::instances(root)
    } else {
        stored::instances(root)
    }
}
