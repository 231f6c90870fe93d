//! The adapter for config-rs.

use config::{Config, ConfigError, Map, Source, Value, ValueKind};
use serde::{Serialize, Serializer};

use crate::error::Result;
use crate::{Interpolated, Loader, Options, RawConfig, Scope};

/// Fills in the expressions of a built `Config`.
///
/// Each value keeps its origin, so the errors of config-rs still name the source that it came from.
///
/// ```
/// use config::Config;
/// use hil_eval::{Options, Scope, adapters::interpolate_config};
///
/// let layers = Config::builder().set_default("url", "http://localhost:$<port>")?;
/// let layers = layers.set_override("port", 8080)?.build()?;
/// let filled = interpolate_config(&layers, &Scope::new(), &Options::new())?;
/// assert_eq!(filled.get_string("url")?, "http://localhost:8080");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn interpolate_config(config: &Config, scope: &Scope, options: &Options) -> Result<Config> {
    let done = RawConfig::with_options(Data(&config.cache), options)?.interpolate(scope)?;
    let mut filled = Config::default();
    filled.cache = Value::new(None, table_of(&done)?);
    keep_origins(&mut filled.cache, Some(&config.cache), None);
    Ok(filled)
}

/// Collects the interpolated layers. An error is `ConfigError::Foreign`, around this crate's.
impl Source for Loader {
    fn clone_into_box(&self) -> Box<dyn Source + Send + Sync> {
        Box::new(self.clone())
    }

    fn collect(&self) -> Result<Map<String, Value>, ConfigError> {
        let table = self.interpolate().and_then(|done| table_of(&done));
        table.map_err(|error| ConfigError::Foreign(Box::new(error)))
    }
}

fn table_of(done: &Interpolated) -> Result<Map<String, Value>> {
    done.deserialize()
}

/// Gives `value` the origins of what was `written` in its place, or else around it.
fn keep_origins(value: &mut Value, written: Option<&Value>, around: Option<&str>) {
    let origin = written.and_then(Value::origin).or(around);
    let mut kind = std::mem::take(&mut value.kind);
    let written = written.map(|written| &written.kind);
    match &mut kind {
        ValueKind::Table(entries) => entries.iter_mut().for_each(|(key, member)| {
            let old = if let Some(ValueKind::Table(old)) = written { old.get(key) } else { None };
            keep_origins(member, old, origin);
        }),
        ValueKind::Array(items) => items.iter_mut().enumerate().for_each(|(index, item)| {
            let old = if let Some(ValueKind::Array(old)) = written { old.get(index) } else { None };
            keep_origins(item, old, origin);
        }),
        _ => {}
    }
    *value = Value::new(origin.map(String::from).as_ref(), kind);
}

/// A value of config-rs, which has no `Serialize` of its own.
struct Data<'a>(&'a Value);

impl Serialize for Data<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.0.kind {
            ValueKind::Nil => serializer.serialize_unit(),
            ValueKind::Boolean(flag) => flag.serialize(serializer),
            ValueKind::I64(integer) => integer.serialize(serializer),
            ValueKind::I128(integer) => integer.serialize(serializer),
            ValueKind::U64(integer) => integer.serialize(serializer),
            ValueKind::U128(integer) => integer.serialize(serializer),
            ValueKind::Float(float) => float.serialize(serializer),
            ValueKind::String(text) => text.serialize(serializer),
            ValueKind::Array(items) => serializer.collect_seq(items.iter().map(Data)),
            ValueKind::Table(entries) => {
                // A table is unordered, and errors should come in the same order each time.
                let mut sorted: Vec<_> = entries.iter().collect();
                sorted.sort_unstable_by_key(|(key, _)| *key);
                serializer.collect_map(sorted.into_iter().map(|(key, value)| (key, Data(value))))
            }
        }
    }
}
