//! The state file itself, in version 4.

use super::address::{Address, InstanceKey, module_in};
use super::instance::{Instance, marked_attributes};
use super::mask::Mask;
use super::part::Part;
use crate::code::step_for_key;
use crate::document::Shape;
use crate::error::Result;
use crate::value::Value;

const VERSION: i64 = 4;

pub(super) fn is_meant(root: Part<'_>) -> bool {
    let has = |name| root.get(name).is_some();
    let first = root.get("resources").and_then(|resources| resources.view.items().next());
    has("terraform_version")
        || has("lineage")
        || (has("version") && has("modules"))
        || first.is_some_and(|first| root.with_view(first).get("instances").is_some())
}

pub(super) fn instances(root: Part<'_>) -> Result<Vec<Instance>> {
    if root.get("encrypted_data").is_some() {
        return Err(root
            .error("this state is encrypted")
            .with_help("`tofu show -json` prints it in a form that can be read"));
    }
    root.required("version", |version| match version.scalar() {
        Some(number) if *number == Value::from(VERSION) => Ok(()),
        _ => Err(version
            .error(format!("expected version {VERSION} of Terraform's state"))
            .with_help("`terraform show -json` prints any state in a form that can be read")),
    })?;
    let mut instances = Vec::new();
    root.for_each_in("resources", |resource| {
        let module = resource.optional("module", module_in)?.unwrap_or_default();
        let block = Address::read(resource, module)?;
        resource.required("instances", |objects| {
            objects.for_each(|object| {
                if object.get("deposed").is_none() {
                    instances.push(instance(object, &block)?);
                }
                Ok(())
            })
        })
    })?;
    Ok(instances)
}

fn instance(object: Part<'_>, block: &Address) -> Result<Instance> {
    let address =
        Address { key: object.optional("index_key", InstanceKey::read)?, ..block.clone() };
    let mut mask = Mask::default();
    object.for_each_in("sensitive_attributes", |path| add_path(&mut mask, path))?;
    // An object that no provider has touched since Terraform 0.11 keeps its flat, dotted keys.
    let flat = object.optional("attributes_flat", Part::map)?;
    let attributes = object.optional("attributes", Part::map)?.or(flat);
    let marked = marked_attributes(attributes, &mask, |it| typed_value(it).unwrap_or(it));
    Ok(Instance {
        #[cfg(feature = "terraform")]
        types: attributes.into_iter().flat_map(recorded_types).collect(),
        ..Instance::new(object, address, marked)?
    })
}

#[cfg(feature = "terraform")]
fn recorded_types(
    attributes: Part<'_>,
) -> impl Iterator<Item = (crate::value::Text, crate::value::Type)> {
    attributes.view.entries().filter_map(move |(name, view)| {
        let attribute = attributes.with_view(view);
        typed_value(attribute)?;
        Some((name.text.into(), super::types::read_type(attribute.get("type")?).ok()?))
    })
}

/// A step is `{"type": "get_attr", "value": name}` or `{"type": "index", "value": typed key}`. The
/// key into a set is the element itself, so the path ends at the set.
fn add_path(mask: &mut Mask, path: Part<'_>) -> Result<()> {
    let (mut place, mut has_ended) = (Mask::ROOT, false);
    path.for_each(|step| {
        let key = step.required("value", |key| Ok(key.get("value").unwrap_or(key)))?;
        match key.scalar().and_then(step_for_key) {
            Some(step) if !has_ended => place = mask.descend(place, step),
            _ => has_ended = true,
        }
        Ok(())
    })?;
    mask.mark(place);
    Ok(())
}

/// An attribute that may have any type is stored as `{"value": …, "type": …}`. Only the provider's
/// schema says which those are, so one is known by a type that fits its value.
fn typed_value(attribute: Part<'_>) -> Option<Part<'_>> {
    let Shape::Mapping(2) = attribute.view.shape() else { return None };
    let value = attribute.with_view(attribute.view.member(&"value".into())?);
    let ty = attribute.get("type")?;
    let (name, has_parameter) = match ty.view.items().next() {
        Some(first) => (ty.with_view(first), true),
        None => (ty, false),
    };
    let fits = match (name.scalar()?.as_str()?, has_parameter) {
        ("string", false) => matches!(value.scalar(), Some(Value::String(_) | Value::Null(_))),
        ("number", false) => matches!(value.scalar(), Some(Value::Number(_) | Value::Null(_))),
        ("bool", false) => value.scalar().is_some_and(|it| it.is_null() || it.as_bool().is_some()),
        ("list" | "set" | "tuple" | "map" | "object", true) => {
            value.scalar().is_none_or(Value::is_null)
        }
        _ => false,
    };
    fits.then_some(value)
}
