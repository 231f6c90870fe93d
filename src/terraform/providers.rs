//! Which provider a resource belongs to.

use super::declarations::{Declarations, Item};
use super::schema::TERRAFORM_DATA;
use crate::code::ast::ExprKind;

const DEFAULT_REGISTRY: &str = "registry.terraform.io";

/// The provider's name in the module, with any alias: `aws.backup`.
pub(super) fn key_of(resource: &Item) -> String {
    match resource.meta.code("provider").and_then(|code| code.ast.as_reference()) {
        Some((written, _)) => written.into(),
        None => key_of_type(&resource.resource_type().map(|(_, ty)| ty).unwrap_or_default()).into(),
    }
}

pub(super) fn key_of_type(ty: &str) -> &str {
    ty.split('_').next().unwrap_or(ty)
}

/// The provider's address: `registry.terraform.io/hashicorp/aws`.
pub(super) fn full_name(declarations: &Declarations, key: &str) -> String {
    let name = key.split('.').next().unwrap_or(key);
    let required = declarations
        .blocks("terraform")
        .flat_map(|block| block.content.blocks("required_providers"));
    let source = required.filter_map(|block| block.content.code(name)).find_map(|code| {
        let ExprKind::Object(items) = &code.ast.kind else { return None };
        items.iter().find_map(|item| match (&item.key.kind, &item.value.kind) {
            (ExprKind::Literal(key), ExprKind::Literal(source))
                if key.as_str() == Some("source") =>
            {
                source.as_str()
            }
            _ => None,
        })
    });
    let source = source.unwrap_or(name).to_lowercase();
    match source.matches('/').count() {
        0 if source == key_of_type(TERRAFORM_DATA) => "terraform.io/builtin/terraform".into(),
        0 => format!("{DEFAULT_REGISTRY}/hashicorp/{source}"),
        1 => format!("{DEFAULT_REGISTRY}/{source}"),
        _ => source,
    }
}
