//! Terraform's state, as it is stored (version 4) and as `terraform show -json` prints it.
//!
//! Such files hold secrets, so an error from here gives a position but never quotes the data.

mod address;
mod instance;
mod mask;
mod part;
mod shown;
mod stored;
#[cfg(feature = "terraform")]
mod types;

pub(crate) use instance::Instance;
pub(crate) use part::Part;
#[cfg(feature = "terraform")]
pub(crate) use {
    address::{InstanceKey, KeyedNames, Mode, names_of, path_of},
    types::read_type,
};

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

/// The outputs of the root module, with their marks.
#[cfg(feature = "terraform")]
pub(crate) fn outputs(
    document: &Document,
) -> Result<Vec<(crate::value::Text, crate::value::Value)>> {
    let root = Part::root(document);
    let holder = ["prior_state", "values"]
        .into_iter()
        .fold(root, |part, name| part.get(name).unwrap_or(part));
    let output = |output: Part<'_>| {
        let value = output
            .map()?
            .get("value")
            .map_or(crate::value::Value::NULL, |it| it.view.to_value().without_spellings());
        let typed = output.get("type").and_then(|ty| value.convert(&read_type(ty).ok()?).ok());
        Ok(typed
            .unwrap_or(value)
            .sensitive_if(output.get("sensitive").and_then(Part::scalar) == Some(&true.into())))
    };
    Ok(holder.optional("outputs", |all| all.entries(output))?.unwrap_or_default())
}
