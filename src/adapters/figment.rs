//! The adapter for figment.

use figment::value::{Dict, Map, Tag, Value};
use figment::{Figment, Metadata, Profile, Provider};

use crate::error::{Error, Result};
use crate::{Interpolated, Loader, Options, RawConfig, Scope};

const NAME: &str = "hil-eval";

/// Fills in the expressions of a figment's selected profile.
///
/// Each value keeps its metadata, so figment's errors still name the provider that it came from.
/// The result has no other profile.
///
/// ```
/// use figment::Figment;
/// use hil_eval::{Options, Scope, adapters::interpolate_figment};
///
/// let layers = Figment::from(("url", "http://localhost:$<port>")).merge(("port", 8080));
/// let filled = interpolate_figment(&layers, &Scope::new(), &Options::new())?;
/// assert_eq!(filled.extract_inner::<String>("url")?, "http://localhost:8080");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn interpolate_figment(figment: &Figment, scope: &Scope, options: &Options) -> Result<Figment> {
    let unreadable = |error| Error::format("figment cannot merge its providers").with_detail(error);
    let merged = figment.find_value("").map_err(unreadable)?;
    let done = RawConfig::with_options(&merged, options)?.interpolate(scope)?;
    let entries = entries_of(&done, Some(&merged))?;
    // Focusing on a key that is not there drops the values, and keeps the metadata and the profile.
    Ok(figment.focus("\0").merge(Filled { profile: figment.profile().clone(), entries }))
}

struct Filled {
    profile: Profile,
    entries: Dict,
}

impl Provider for Filled {
    fn metadata(&self) -> Metadata {
        Metadata::named(NAME)
    }

    fn data(&self) -> figment::Result<Map<Profile, Dict>> {
        Ok(self.profile.collect(self.entries.clone()))
    }
}

/// Provides the interpolated layers, in the default profile.
impl Provider for Loader {
    fn metadata(&self) -> Metadata {
        Metadata::named(NAME)
    }

    fn data(&self) -> figment::Result<Map<Profile, Dict>> {
        let entries = self.interpolate().and_then(|done| entries_of(&done, None));
        Ok(Profile::Default.collect(entries.map_err(|error| error.to_string())?))
    }
}

fn entries_of(done: &Interpolated, written: Option<&Value>) -> Result<Dict> {
    let mut entries: Dict = done.deserialize()?;
    for (key, value) in &mut entries {
        retag(value, written.and_then(|written| written.as_dict()?.get(key)), Tag::Default);
    }
    Ok(entries)
}

/// Gives `value` the tags of what was `written` in its place, or else around it.
fn retag(value: &mut Value, written: Option<&Value>, around: Tag) {
    let tag = written.map_or(around, Value::tag);
    match value {
        Value::Dict(own, entries) => {
            *own = tag;
            for (key, member) in entries {
                retag(member, written.and_then(|written| written.as_dict()?.get(key)), tag);
            }
        }
        Value::Array(own, items) => {
            *own = tag;
            for (index, item) in items.iter_mut().enumerate() {
                retag(item, written.and_then(|written| written.as_array()?.get(index)), tag);
            }
        }
        Value::String(own, _)
        | Value::Char(own, _)
        | Value::Bool(own, _)
        | Value::Num(own, _)
        | Value::Empty(own, _) => *own = tag,
    }
}
