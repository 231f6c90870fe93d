//! Writing YAML in block style.

use super::quoting::{append_string, suits_a_block};
use crate::document::{Key, Shape, View};
use crate::error::{Error, ErrorKind, Result};
use crate::format::Format;
use crate::formats::scalar::append_number;
use crate::value::{Role, Spelling, Value};

/// YAML looks no further than 1024 characters for the `:` after a key.
const SIMPLE_KEY_BYTES_MAX: usize = 1000;
const INDENT: usize = 2;

/// One document, indented by two spaces, with a final line break and no `---`.
pub(crate) fn write(view: View<'_>) -> Result<String> {
    let mut writer = Writer { out: String::new(), style: Style::Block, step: INDENT };
    writer.value(view, 0)?;
    writer.out.push('\n');
    Ok(writer.out)
}

/// Writes `view` into a file that exists. Further lines start at column `indent`, and each level adds `step`.
pub(crate) fn write_part(
    view: View<'_>,
    style: Style,
    indent: usize,
    step: usize,
) -> Result<String> {
    let mut writer = Writer { out: String::new(), style, step };
    writer.value(view, indent).map(|()| writer.out)
}

/// Like [`write_part`], for a key with its `:`, and with the value if there is one.
pub(crate) fn write_entry(
    key: Key<'_>,
    value: Option<View<'_>>,
    style: Style,
    indent: usize,
    step: usize,
) -> Result<String> {
    let mut writer = Writer { out: String::new(), style, step };
    writer.key(key, indent)?;
    value.map_or(Ok(()), |value| writer.after_key(value, indent)).map(|()| writer.out)
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Style {
    Block,
    /// Each scalar takes one line, since a `|` block could swallow the comments below it.
    Lines,
    /// On one line, for the inside of brackets.
    Flow,
}

struct Writer {
    out: String,
    style: Style,
    step: usize,
}

impl Writer {
    /// Goes on where the output stands. Further lines start at column `indent`.
    fn value(&mut self, view: View<'_>, indent: usize) -> Result<()> {
        match view.shape() {
            Shape::Scalar(scalar) => return self.scalar(scalar, view, indent),
            Shape::Tagged(tag) => return self.tagged(tag, view.under_tag(), indent),
            Shape::Sequence(0) => self.out.push_str("[]"),
            Shape::Mapping(0) => self.out.push_str("{}"),
            _ if self.style == Style::Flow => return self.flow(view),
            Shape::Sequence(_) => return self.sequence(view, indent),
            Shape::Mapping(_) => return self.mapping(view, indent),
        }
        Ok(())
    }

    fn tagged(&mut self, tag: &str, content: View<'_>, indent: usize) -> Result<()> {
        self.out.push_str(tag);
        match content.shape() {
            Shape::Scalar(it)
                if self.style == Style::Block
                    && it.spelling().is_some_and(|it| it.text.is_empty()) =>
            {
                return Ok(());
            }
            Shape::Sequence(1..) | Shape::Mapping(1..) if self.style != Style::Flow => {
                self.new_line(indent)
            }
            _ => self.out.push(' '),
        }
        self.value(content, indent)
    }

    fn sequence(&mut self, view: View<'_>, indent: usize) -> Result<()> {
        for (index, item) in view.items().enumerate() {
            if index > 0 {
                self.new_line(indent);
            }
            self.out.push_str("- ");
            self.value(item, indent + INDENT).map_err(|error| error.prepend_key(index))?;
        }
        Ok(())
    }

    fn mapping(&mut self, view: View<'_>, indent: usize) -> Result<()> {
        for (index, (key, value)) in view.entries().enumerate() {
            if index > 0 {
                self.new_line(indent);
            }
            self.key(key, indent)?;
            self.after_key(value, indent).map_err(|error| error.prepend_key(key.step()))?;
        }
        Ok(())
    }

    #[inline]
    fn after_key(&mut self, value: View<'_>, indent: usize) -> Result<()> {
        match value.shape() {
            Shape::Sequence(1..) | Shape::Mapping(1..) if self.style != Style::Flow => {
                self.new_line(indent + self.step)
            }
            _ => self.out.push(' '),
        }
        self.value(value, indent + self.step)
    }

    fn flow(&mut self, view: View<'_>) -> Result<()> {
        let is_map = matches!(view.shape(), Shape::Mapping(_));
        self.out.push(if is_map { '{' } else { '[' });
        let members = view
            .items()
            .map(|item| (None, item))
            .chain(view.entries().map(|(key, value)| (Some(key), value)));
        for (index, (key, value)) in members.enumerate() {
            self.out.push_str(if index > 0 { ", " } else { "" });
            key.map_or(Ok(()), |key| self.key(key, 0).map(|()| self.out.push(' ')))?;
            self.value(value, 0)?;
        }
        self.out.push(if is_map { '}' } else { ']' });
        Ok(())
    }

    /// Whether text that has no quotes would end early, or be misread, between brackets.
    fn breaks_flow(&self, text: &str) -> bool {
        self.style == Style::Flow
            && !text.starts_with(['"', '\''])
            && text.contains([',', '[', ']', '{', '}', '?'])
    }

    fn one_line(&mut self, text: &str) {
        let start = self.out.len();
        append_string(&mut self.out, text);
        if self.breaks_flow(self.out.get(start..).unwrap_or_default()) {
            self.out.truncate(start);
            self.out.extend(["'", &text.replace('\'', "''"), "'"]);
        }
    }

    fn key(&mut self, key: Key<'_>, indent: usize) -> Result<()> {
        key.require_known()?;
        let start = self.out.len();
        // A bare `<<` that was a value must not become a merge key.
        let fits =
            |it: &&Spelling| it.format == Format::Yaml && (it.text != "<<" || it.role == Role::Key);
        match key.spelling().filter(fits).filter(|it| !self.breaks_flow(&it.text)) {
            Some(spelling) => self.out.push_str(&spelling.text),
            None => self.one_line(key.text),
        }
        if self.out.len() - start > SIMPLE_KEY_BYTES_MAX {
            self.out.insert_str(start, "? ");
            if self.style != Style::Flow {
                self.new_line(indent);
            }
        }
        self.out.push(':');
        Ok(())
    }

    fn scalar(&mut self, scalar: &Value, view: View<'_>, indent: usize) -> Result<()> {
        match (scalar, scalar.spelling().and_then(|spelling| spelling.value_in(Format::Yaml))) {
            // An omitted value needs no space after its `:` or `-`.
            (_, Some("")) if indent > 0 && self.style == Style::Block => _ = self.out.pop(),
            (_, Some(spelling)) if !spelling.is_empty() && !self.breaks_flow(spelling) => {
                self.out.push_str(spelling)
            }
            (Value::String(text), _) => self.string(text, indent),
            (Value::Null(_), _) => self.out.push_str("null"),
            _ if let Some(flag) = scalar.as_bool() => {
                self.out.push_str(if flag { "true" } else { "false" })
            }
            (Value::Number(number), _) if number.is_finite() => {
                append_number(&mut self.out, number, Format::Yaml)
                    .map_err(|error| error.at(view.span))?
            }
            (Value::Number(number), _) => {
                self.out.push_str(if number.is_negative() { "-.inf" } else { ".inf" });
            }
            _ => return Err(Error::new(ErrorKind::Unknown).at(view.span)),
        }
        Ok(())
    }

    fn string(&mut self, text: &str, indent: usize) {
        let starts_indented = text.trim_start_matches('\n').starts_with([' ', '\t']);
        // Readers disagree on what an indentation indicator means at the root.
        let is_ambiguous = starts_indented && indent == 0;
        if self.style != Style::Block
            || !suits_a_block(text)
            || is_ambiguous
            || is_mostly_margin(text, indent)
        {
            return self.one_line(text);
        }
        self.out.push_str(if starts_indented { "|2" } else { "|" });
        self.out.push_str(match text.as_bytes() {
            [.., b'\n', b'\n'] => "+",
            [.., b'\n'] => "",
            _ => "-",
        });
        for line in text.lines() {
            self.new_line(if line.is_empty() { 0 } else { indent.max(INDENT) });
            self.out.push_str(line);
        }
    }

    fn new_line(&mut self, indent: usize) {
        self.out.push('\n');
        self.out.extend(std::iter::repeat_n(' ', indent));
    }
}

/// Whether a block of many short lines, deep in the tree, would be many times the size of its text.
fn is_mostly_margin(text: &str, indent: usize) -> bool {
    const FREE_LINES: usize = 8;
    text.lines().skip(FREE_LINES).count().saturating_mul(indent) / 8 > text.len()
}
