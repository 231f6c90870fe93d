//! Writing TOML.
//!
//! Nothing of a table can follow the `[section]` of a table inside it. To keep the order of keys,
//! only the tables that come last get sections, and earlier ones are written with dotted keys.

use toml_writer::{TomlStringBuilder, TomlWrite};

use crate::document::{Key, Shape, View};
use crate::error::{Error, ErrorKind, Result};
use crate::format::Format;
use crate::formats::scalar::{append_number, unwritable_tag};
use crate::value::Value;

/// Headers and dotted keys repeat their path. Past this length, tables are inline instead, so that
/// the output stays linear. It also keeps a path under the 80 parts that our reader takes.
const PATH_BYTES_MAX: usize = 150;

pub(crate) fn write(view: View<'_>) -> Result<String> {
    check_table(view)?;
    Writer::text(|writer| writer.table(view, ""))
}

pub(crate) fn check_table(view: View<'_>) -> Result<()> {
    if let Shape::Tagged(_) = view.shape() {
        return Err(unwritable_tag(Format::Toml, view.span));
    }
    if !matches!(view.shape(), Shape::Mapping(_)) {
        return Err(Error::format("a TOML document must be a map")
            .with_help("put the value under a key, or write it as JSON or YAML")
            .at(view.span));
    }
    Ok(())
}

pub(crate) struct Writer {
    out: String,
}

impl Writer {
    pub fn text(write: impl FnOnce(&mut Self) -> Result<()>) -> Result<String> {
        let mut writer = Self { out: String::new() };
        write(&mut writer).map(|()| writer.out)
    }
    /// The body of the section at `path`, and then the sections inside it.
    fn table(&mut self, view: View<'_>, path: &str) -> Result<()> {
        let lines = line_count(view, path);
        for (index, (key, value)) in view.entries().enumerate() {
            let written = if index < lines {
                self.lines(value, &joined("", key)?)
            } else {
                self.sections(value, &joined(path, key)?)
            };
            written.map_err(|error| error.prepend_key(key.step()))?;
        }
        Ok(())
    }

    pub fn sections(&mut self, view: View<'_>, path: &str) -> Result<()> {
        if let Shape::Mapping(length) = view.shape() {
            // A table that holds only sections is implied by theirs.
            if length == 0 || line_count(view, path) > 0 {
                self.header(["[", path, "]\n"]);
            }
            return self.table(view, path);
        }
        for (index, item) in view.items().enumerate() {
            self.item_section(item, path).map_err(|error| error.prepend_key(index))?;
        }
        Ok(())
    }

    pub fn item_section(&mut self, item: View<'_>, path: &str) -> Result<()> {
        self.header(["[[", path, "]]\n"]);
        self.table(item, path)
    }

    fn header(&mut self, parts: [&str; 3]) {
        if !self.out.is_empty() {
            self.out.push('\n');
        }
        self.out.extend(parts);
    }

    /// `dotted = value`, or one such line for each entry of a map.
    pub fn lines(&mut self, view: View<'_>, dotted: &str) -> Result<()> {
        if matches!(view.shape(), Shape::Mapping(1..)) && dotted.len() <= PATH_BYTES_MAX {
            for (key, value) in view.entries() {
                self.lines(value, &joined(dotted, key)?)
                    .map_err(|error| error.prepend_key(key.step()))?;
            }
            return Ok(());
        }
        self.out.extend([dotted, " = "]);
        if is_list_of_maps(view) {
            self.array(view, ["[\n  ", ",\n  ", ",\n]"])?;
        } else {
            self.inline(view)?;
        }
        self.out.push('\n');
        Ok(())
    }

    pub fn inline(&mut self, view: View<'_>) -> Result<()> {
        match view.shape() {
            Shape::Scalar(scalar) => return self.scalar(scalar, view),
            Shape::Tagged(_) => return Err(unwritable_tag(Format::Toml, view.span)),
            Shape::Sequence(_) => return self.array(view, ["[", ", ", "]"]),
            Shape::Mapping(0) => self.out.push_str("{}"),
            Shape::Mapping(_) => {
                for (index, (key, value)) in view.entries().enumerate() {
                    self.out.extend([
                        if index == 0 { "{ " } else { ", " },
                        &joined("", key)?,
                        " = ",
                    ]);
                    self.inline(value).map_err(|error| error.prepend_key(key.step()))?;
                }
                self.out.push_str(" }");
            }
        }
        Ok(())
    }

    fn array(&mut self, view: View<'_>, [opener, separator, closer]: [&str; 3]) -> Result<()> {
        self.out.push_str(opener);
        for (index, item) in view.items().enumerate() {
            if index > 0 {
                self.out.push_str(separator);
            }
            self.inline(item).map_err(|error| error.prepend_key(index))?;
        }
        self.out.push_str(closer);
        Ok(())
    }

    fn scalar(&mut self, scalar: &Value, view: View<'_>) -> Result<()> {
        match (scalar, scalar.spelling().and_then(|spelling| spelling.value_in(Format::Toml))) {
            (_, Some(spelling)) => self.out.push_str(spelling),
            (Value::String(text), _) => {
                _ = self.out.value(TomlStringBuilder::new(text).as_default())
            }
            _ if let Some(flag) = scalar.as_bool() => _ = self.out.value(flag),
            (Value::Number(number), _) if number.is_finite() => {
                append_number(&mut self.out, number, Format::Toml)
                    .map_err(|error| error.at(view.span))?
            }
            (Value::Number(number), _) => {
                self.out.push_str(if number.is_negative() { "-inf" } else { "inf" });
            }
            (Value::Null(_), _) => {
                return Err(Error::format("TOML has no null")
                    .with_help("give it a value, remove it, or write JSON or YAML")
                    .at(view.span));
            }
            _ => return Err(Error::new(ErrorKind::Unknown).at(view.span)),
        }
        Ok(())
    }
}

/// How many of a table's first entries are written as lines. The rest are sections.
fn line_count(table: View<'_>, path: &str) -> usize {
    let suits_a_section = |(key, value): (Key<'_>, View<'_>)| {
        path.len() + key.text.len() <= PATH_BYTES_MAX
            && (matches!(value.shape(), Shape::Mapping(_)) || is_list_of_maps(value))
    };
    let lines = table.entries().enumerate().filter(|(_, entry)| !suits_a_section(*entry));
    lines.last().map_or(0, |(index, _)| index + 1)
}

pub(crate) fn is_list_of_maps(view: View<'_>) -> bool {
    matches!(view.shape(), Shape::Sequence(1..))
        && view.items().all(|item| matches!(item.shape(), Shape::Mapping(_)))
}

/// `path.key`, with the key quoted if it must be.
fn joined(path: &str, key: Key<'_>) -> Result<String> {
    key.require_known().map(|()| joined_text(path, key.text))
}

pub(crate) fn joined_text(path: &str, key: &str) -> String {
    let mut joined = [path, if path.is_empty() { "" } else { "." }].concat();
    _ = joined.key(key);
    joined
}
