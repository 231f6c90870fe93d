//! Types as Terraform writes them in JSON: `"string"`, `["set", "string"]`.

use super::part::Part;
use crate::error::Result;
use crate::value::Type;

pub(crate) fn read_type(ty: Part<'_>) -> Result<Type> {
    let mut items = ty.view.items().map(|item| ty.with_view(item));
    let (name, inner) = (items.next().unwrap_or(ty).text()?, items.next());
    Ok(match (name.as_str(), inner) {
        ("string", None) => Type::String,
        ("number", None) => Type::Number,
        ("bool", None) => Type::Bool,
        ("dynamic", None) => Type::Dynamic,
        ("list", Some(element)) => Type::list(read_type(element)?),
        ("set", Some(element)) => Type::set(read_type(element)?),
        ("map", Some(element)) => Type::map(read_type(element)?),
        ("tuple", Some(all)) => Type::tuple(
            all.view.items().map(|it| read_type(all.with_view(it))).collect::<Result<Vec<_>>>()?,
        ),
        ("object", Some(all)) => Type::object(all.entries(read_type)?),
        _ => {
            return Err(
                ty.error("expected a type, such as `\"string\"` or `[\"list\", \"string\"]`")
            );
        }
    })
}
