//! Terraform's state, where the attributes are both inputs and outputs.

use super::build::built;
use crate::document::Document;
use crate::error::Result;
use crate::eval::Budget;
use crate::infer::inventory::{ID, Inventory, OTHER_IDENTITIES, Resource, Sharing, spend_path};
use crate::state;
use crate::value::PathStep;

pub(super) fn read(document: &Document, budget: &Budget<'_>) -> Result<Inventory> {
    let mut inventory = Inventory::default();
    for instance in state::instances(document)? {
        let address = instance.address.path();
        spend_path(budget, &address)?;
        let inputs = built(|tree| {
            tree.rebuilt(instance.attributes.view(), |tree, name, attribute| {
                Ok((!is_identity(&name)).then(|| tree.copied(attribute)))
            })
        })?;
        let rule = inventory.add_dependencies(instance.dependencies);
        inventory.resources.push(Resource {
            address,
            group: instance.address.block(),
            rule,
            rules_of_inputs: None,
            sharing: Sharing { by_inputs: false, by_key: true },
            inputs,
            outputs: instance.attributes.to_value(),
            span: instance.span,
        });
    }
    Ok(inventory)
}

fn is_identity(name: &PathStep) -> bool {
    matches!(name, PathStep::Key(name) if name == ID || OTHER_IDENTITIES.contains(&name.as_str()))
}
