//! The plain format: a list of `resources`, and `ancestor_types`.

use std::collections::HashMap;

use super::build::built;
use crate::document::Node;
use crate::error::{Result, suggest};
use crate::infer::inventory::{ID, Inventory, Resource, Rule, Sharing};
use crate::state::Part;
use crate::value::{Path, Text, Value};

pub(super) const RESOURCES: &str = "resources";
const ANCESTOR_TYPES: &str = "ancestor_types";

pub(super) fn read(root: Part<'_>) -> Result<Inventory> {
    refuse_misspellings(root, &[ANCESTOR_TYPES])?;
    refuse_import_file(root)?;
    let mut inventory = Inventory::default();
    let rules = root.optional(ANCESTOR_TYPES, |types| add_rules(types, &mut inventory))?;
    let rules = rules.unwrap_or_default();
    root.for_each_in(RESOURCES, |entry| {
        refuse_misspellings(entry, &["inputs", "outputs"])?;
        let type_name = entry.required("type", Part::text)?;
        let name = entry.required("name", Part::text)?;
        let id = entry.optional(ID, |id| match id.scalar() {
            Some(_) => Ok((ID, id.view.to_value())),
            None => Err(id.expected("a string")),
        })?;
        let inputs = entry.optional("inputs", Part::map)?;
        let outputs = entry.optional("outputs", Part::map)?;
        let outputs = outputs.into_iter().flat_map(|outputs| outputs.view.entries());
        inventory.resources.push(Resource {
            address: Path::from_iter([type_name.clone(), name.clone()]),
            group: type_name.clone(),
            rule: rules.get(type_name).copied(),
            rules_of_inputs: None,
            sharing: Sharing { by_inputs: true, by_key: false },
            inputs: built(|tree| {
                Ok(inputs.map_or_else(Node::blank, |inputs| tree.copied(inputs.view)))
            })?,
            outputs: Value::object(outputs.map(|(key, it)| (key.text, it.to_value())).chain(id)),
            span: entry.view.span,
        });
        Ok(())
    })?;
    Ok(inventory)
}

/// Gives the position of the rule of each type that has one.
fn add_rules(types: Part<'_>, inventory: &mut Inventory) -> Result<HashMap<Text, usize>> {
    let mut rules = HashMap::new();
    let mut descendants: HashMap<&Text, Vec<Text>> = HashMap::new();
    for (key, list) in types.map()?.view.entries() {
        let mut ancestors = Vec::new();
        let read = types.with_view(list).for_each(|ancestor| {
            let ancestor = ancestor.text()?;
            descendants.entry(ancestor).or_default().push(key.text.into());
            ancestors.push(ancestor.clone());
            Ok(())
        });
        read.map_err(|error| error.prepend_key(key.step()))?;
        rules.insert(key.text.into(), inventory.add_rule(Rule::Only(ancestors)));
    }
    // A type's own list already says whether it may refer back.
    for (ancestor, forbidden) in descendants {
        rules
            .entry(ancestor.clone())
            .or_insert_with(|| inventory.add_rule(Rule::AllBut(forbidden)));
    }
    Ok(rules)
}

/// Other fields are ignored, so a slip in the name of an optional one would otherwise go unnoticed.
fn refuse_misspellings(map: Part<'_>, fields: &[&'static str]) -> Result<()> {
    let others = || map.view.entries().filter(|(key, _)| !fields.contains(&key.text));
    for missing in fields.iter().filter(|field| map.get(field).is_none()) {
        for (key, value) in others() {
            if let Some(help) = suggest(key.text, [*missing]) {
                let error = map.with_view(value).error("there is no such field");
                return Err(error.with_help(help).prepend_key(key.step()));
            }
        }
    }
    Ok(())
}

/// The file that `pulumi import` takes looks like ours, but has nothing to infer from.
fn refuse_import_file(root: Part<'_>) -> Result<()> {
    let Some(list) = root.get(RESOURCES).filter(|list| list.view.items().next().is_some()) else {
        return Ok(());
    };
    let is_import = |entry: Part<'_>| {
        let is_pulumis = entry
            .get("type")
            .and_then(Part::scalar)
            .and_then(Value::as_str)
            .is_some_and(|ty| ty.split(':').count() == 3 && !ty.contains("::"));
        is_pulumis && entry.get("inputs").is_none() && entry.get("outputs").is_none()
    };
    match list.view.items().all(|entry| is_import(list.with_view(entry))) {
        true => Err(list.error("this is Pulumi's import file, which holds no values").with_help(
            "run `pulumi import` with it, and give the output of `pulumi stack export`",
        )),
        false => Ok(()),
    }
}
