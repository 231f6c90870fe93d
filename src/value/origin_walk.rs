//! Gathering and changing the origins of the unknowns inside a value.

use super::model::{Mapping, MappingKind, Value};
use super::origin::Origin;

impl Origin {
    /// The origin of a value computed from every unknown in `values`, at any depth.
    pub fn of_all<'a>(values: impl IntoIterator<Item = &'a Value>) -> Self {
        let mut origins = Vec::new();
        values.into_iter().for_each(|value| value.collect_origins(&mut origins));
        Self::all(origins)
    }
}

impl Value {
    /// Adds the origin of each unknown, at any depth.
    pub(crate) fn collect_origins(&self, origins: &mut Vec<Origin>) {
        match self.exposed() {
            Value::Unknown(unknown) => {
                origins.push(unknown.origin().clone());
                let known = unknown.known_attributes().map_or(&[][..], |known| known);
                known.iter().for_each(|(_, attribute)| attribute.collect_origins(origins));
            }
            known if known.is_wholly_known() => {}
            container => container.members().for_each(|member| member.collect_origins(origins)),
        }
    }

    /// The value with the origin of each unknown changed, at any depth.
    pub(crate) fn with_each_origin(&self, change: &impl Fn(&Origin) -> Origin) -> Self {
        match self {
            known if known.is_wholly_known() => known.clone(),
            Self::Sensitive(secret) => secret.exposed().with_each_origin(change).sensitive(),
            Self::Unknown(unknown) => {
                let changed = unknown.clone().with_origin(change(unknown.origin()));
                let Some(known) = unknown.known_attributes() else { return changed.into() };
                let known = known
                    .iter()
                    .map(|(name, value)| (name.clone(), value.with_each_origin(change)));
                changed.with_attributes(Mapping::new(MappingKind::Object, known.collect())).into()
            }
            container => container.map_members(|_, member| member.with_each_origin(change)),
        }
    }
}
