//! The scope of the first stage, in which secrets and the environment are not known yet.

use crate::eval::{Environment, Scope};
use crate::value::{Mapping, MappingKind, Origin, Path, Type, Unknown, Value};

pub(super) fn late_scope(scope: &Scope) -> Scope {
    let mut late = scope.clone();
    if scope.has_sensitive() {
        late.change_values(|value, path| {
            value.contains_sensitive().then(|| without_secrets(value, path, false))
        });
    }
    late.lazy.conceal = Some(|value, path| without_secrets(value, path, false));
    late.host_mut().environment =
        Environment::Deferred { is_allowed: scope.host().environment.is_allowed() };
    late
}

/// The type of a secret tells its keys and length, so it is kept only where a list or map around
/// it shows that type anyway (`is_type_shown`).
fn without_secrets(value: &Value, path: &mut Path, is_type_shown: bool) -> Value {
    match value {
        Value::Sensitive(_) => {
            let ty = Some(value.ty()).filter(|ty| is_type_shown || ty.is_primitive());
            Unknown::new(ty.unwrap_or(Type::Dynamic))
                .with_origin(Origin::input(path.clone()))
                .into()
        }
        _ if !value.contains_sensitive() => value.clone(),
        Value::Unknown(open) => {
            let known = open.known_attributes().map_or(&[][..], |known| known);
            let known = without_secrets(&Value::object(known.iter().cloned()), path, false);
            let entries = known.as_mapping().map_or(&[][..], |entries| entries);
            open.clone().with_attributes(Mapping::new(MappingKind::Object, entries.to_vec())).into()
        }
        container => {
            let is_collection = container.as_sequence().is_some_and(|items| !items.is_tuple())
                || container.as_mapping().is_some_and(|entries| !entries.is_object());
            container.map_members(|step, member| {
                path.push(step);
                let changed = without_secrets(member, path, is_type_shown || is_collection);
                path.pop();
                changed
            })
        }
    }
}
