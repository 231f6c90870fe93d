//! Writing JSON.

use crate::document::{Shape, View};
use crate::error::{Error, ErrorKind, Result};
use crate::format::Format;
use crate::formats::scalar::{append_number, unwritable_tag};
use crate::value::{Value, append_json_string};

/// How much text gathers before it goes to a stream.
const CHUNK_BYTES: usize = 1 << 16;

/// Indented by two spaces, with a final line break.
pub(crate) fn write(view: View<'_>) -> Result<String> {
    Ok(write_part(view, true)? + "\n")
}

/// The text of [`write`], handed to `sink` in pieces. Check [`can_hold_all`] first.
pub(crate) fn stream(view: View<'_>, sink: &mut dyn FnMut(&str)) -> Result<()> {
    let mut writer =
        Writer { out: String::new(), line_start: Some("\n".into()), sink: Some(&mut *sink) };
    writer.value(view)?;
    let rest = writer.out + "\n";
    sink(&rest);
    Ok(())
}

pub(crate) fn write_compact(value: &Value) -> Result<String> {
    write_part(View::of_value(value), false)
}

/// A value for the inside of a file: indented, or on one line.
pub(crate) fn write_part(view: View<'_>, is_indented: bool) -> Result<String> {
    let mut writer =
        Writer { out: String::new(), line_start: is_indented.then(|| "\n".into()), sink: None };
    writer.value(view).map(|()| writer.out)
}

/// Whether writing `value` will succeed.
#[inline]
pub(crate) fn can_hold(value: &Value) -> bool {
    match value.exposed() {
        Value::Number(number) => number.is_finite() && number.spelling_for(Format::Json).is_ok(),
        Value::Unknown(_) | Value::Tagged(_) => false,
        Value::Sequence(_) | Value::Mapping(_) => value.exposed().members().all(can_hold),
        _ => true,
    }
}

/// Whether writing `view` will succeed.
pub(crate) fn can_hold_all(view: View<'_>) -> bool {
    match view.shape() {
        Shape::Scalar(scalar) => can_hold(scalar),
        Shape::Tagged(_) => false,
        Shape::Sequence(_) => view.items().all(can_hold_all),
        Shape::Mapping(_) => {
            view.entries().all(|(key, value)| !key.is_unknown() && can_hold_all(value))
        }
    }
}

struct Writer<'a> {
    out: String,
    /// A line break and the current indentation; `None` for compact output.
    line_start: Option<String>,
    sink: Option<&'a mut dyn FnMut(&str)>,
}

impl Writer<'_> {
    #[inline(always)]
    fn value(&mut self, view: View<'_>) -> Result<()> {
        match view.shape() {
            Shape::Scalar(Value::String(text)) => {
                append_json_string(&mut self.out, text);
                Ok(())
            }
            _ => self.other_value(&view),
        }
    }

    fn other_value(&mut self, view: &View<'_>) -> Result<()> {
        match view.shape() {
            Shape::Scalar(scalar) => return self.scalar(scalar, view),
            Shape::Tagged(_) => return Err(unwritable_tag(Format::Json, view.span)),
            Shape::Sequence(0) => self.out.push_str("[]"),
            Shape::Mapping(0) => self.out.push_str("{}"),
            Shape::Sequence(_) => {
                self.open('[');
                for (index, item) in view.items().enumerate() {
                    self.next_line(index > 0);
                    self.value(item).map_err(|error| error.prepend_key(index))?;
                }
                self.close(']');
            }
            Shape::Mapping(_) => {
                self.open('{');
                let mut is_first = true;
                for (key, value) in view.entries() {
                    self.next_line(!std::mem::take(&mut is_first));
                    append_json_string(&mut self.out, key.text);
                    self.out.push(':');
                    if self.line_start.is_some() {
                        self.out.push(' ');
                    }
                    key.require_known()?;
                    self.value(value).map_err(|error| error.prepend_key(key.step()))?;
                }
                self.close('}');
            }
        }
        Ok(())
    }

    #[inline]
    fn scalar(&mut self, scalar: &Value, view: &View<'_>) -> Result<()> {
        match scalar {
            Value::Null(_) => self.out.push_str("null"),
            Value::Number(number) if number.is_finite() => {
                append_number(&mut self.out, number, Format::Json)
                    .map_err(|error| error.at(view.span))?
            }
            Value::Number(_) => return Err(Error::format("JSON has no infinity").at(view.span)),
            other => match other.as_bool() {
                Some(flag) => self.out.push_str(if flag { "true" } else { "false" }),
                None => return Err(Error::new(ErrorKind::Unknown).at(view.span)),
            },
        }
        Ok(())
    }

    fn open(&mut self, bracket: char) {
        self.out.push(bracket);
        self.line_start.iter_mut().for_each(|start| start.push_str("  "));
    }

    #[inline]
    fn next_line(&mut self, needs_comma: bool) {
        if self.out.len() >= CHUNK_BYTES
            && let Some(sink) = &mut self.sink
        {
            sink(&self.out);
            self.out.clear();
        }
        if needs_comma {
            self.out.push(',');
        }
        self.out.push_str(self.line_start.as_deref().unwrap_or_default());
    }

    fn close(&mut self, bracket: char) {
        self.line_start.iter_mut().for_each(|start| start.truncate(start.len() - 2));
        self.next_line(false);
        self.out.push(bracket);
    }
}
