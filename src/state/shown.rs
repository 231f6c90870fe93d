//! The state as `terraform show -json` prints it.

use super::address::{Address, InstanceKey, module_in};
use super::instance::{Instance, marked_attributes};
use super::mask::Mask;
use super::part::Part;
use crate::document::View;
use crate::error::Result;
use crate::value::{Path, Value};

pub(super) fn is_meant(root: Part<'_>) -> bool {
    root.get("format_version").is_some() && root.get("resources").is_none()
}

pub(super) fn instances(root: Part<'_>) -> Result<Vec<Instance>> {
    root.required("format_version", |version| match version.text()?.split('.').next() {
        Some("0" | "1") => Ok(()),
        _ => Err(version.error("expected version 1 of the format of `terraform show -json`")),
    })?;
    if let Some(prior) = root.optional("prior_state", values)? {
        return Ok(prior);
    }
    // An empty state is printed as its versions alone.
    let is_version = |name: &str| name.ends_with("_version");
    if root.get("values").is_none() && !root.view.entries().all(|(key, _)| is_version(key.text)) {
        return Err(root
            .error("this holds no state: expected `values`, or a plan's `prior_state`")
            .with_help("run `terraform show -json` without a plan file"));
    }
    values(root)
}

fn values(state: Part<'_>) -> Result<Vec<Instance>> {
    let mut instances = Vec::new();
    state.optional("values", |values| {
        values.optional("root_module", |root| add_module(root, &mut instances))
    })?;
    Ok(instances)
}

fn add_module(module: Part<'_>, instances: &mut Vec<Instance>) -> Result<()> {
    add_resources(module, instances)?;
    module.for_each_in("child_modules", |child| {
        child.required("address", Part::text)?;
        add_module(child, instances)
    })
}

fn add_resources(module: Part<'_>, instances: &mut Vec<Instance>) -> Result<()> {
    let calls = module.optional("address", module_in)?.unwrap_or_default();
    module.for_each_in("resources", |object| {
        if object.get("deposed_key").is_some() {
            return Ok(());
        }
        let key = object.optional("index", InstanceKey::read)?;
        let address = Address { key, ..Address::read(object, calls.clone())? };
        let mut mask = Mask::default();
        if let Some(mirror) = object.get("sensitive_values") {
            add_marks(&mut mask, mirror.view, &mut Path::default());
        }
        let attributes = marked_attributes(object.optional("values", Part::map)?, &mask, |it| it);
        Instance::new(object, address, attributes).map(|new| instances.push(new))
    })
}

/// `mirror` has the shape of the values, with `true` for each sensitive part.
fn add_marks(mask: &mut Mask, mirror: View<'_>, path: &mut Path) {
    if mirror.as_value().and_then(Value::as_bool) == Some(true) {
        let place = path.iter().fold(Mask::ROOT, |place, step| mask.descend(place, step.clone()));
        mask.mark(place);
    }
    for (step, member) in mirror.members() {
        path.push(step);
        add_marks(mask, member, path);
        path.pop();
    }
}
