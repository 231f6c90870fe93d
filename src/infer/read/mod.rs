//! From a document in any of the formats to an inventory.

mod build;
mod plain;
mod pulumi;
mod terraform;

use super::inventory::Inventory;
use crate::document::Document;
use crate::error::Result;
use crate::eval::Budget;
use crate::state::{self, Part};

pub(super) fn inventory(document: &Document, budget: &Budget<'_>) -> Result<Inventory> {
    let root = Part::root(document);
    let inventory = if pulumi::is_meant(root) {
        pulumi::read(root, budget.limits)
    } else if state::is_terraform(document) {
        terraform::read(document, budget)
    } else if root.get(plain::RESOURCES).is_some() {
        plain::read(root)
    } else {
        Err(root
            .error(
                "expected Terraform state (version 4), the output of `terraform show -json` or of \
                 `pulumi stack export`, or a map with a list of `resources`",
            )
            .with_help(
                "each of `resources` has a `type`, a `name`, an `id`, `inputs` and `outputs`",
            ))
    };
    inventory?.sorted(document.sources())
}
