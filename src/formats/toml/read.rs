//! Reading TOML. The toml crate parses; order, exact numbers and depth are ours.

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::errors::{span_of, to_error};
use crate::document::{Kind, Node, Tree};
use crate::error::{Error, Result};
use crate::format::Format;
use crate::formats::{number, scalar};
use crate::limits::Limits;
use crate::source::{SourceMap, Span};
use crate::value::{Number, Spelling, Value};

/// Reads a file. One without keys is a blank document.
pub(crate) fn read(
    text: &str,
    tree: &mut Tree,
    sources: &SourceMap,
    limits: &Limits,
) -> Result<Node> {
    super::weight::check(text, limits)?;
    let root = DeTable::parse(text).map_err(|problem| to_error(&problem, text, sources))?;
    if root.get_ref().is_empty() {
        return Ok(Node::blank());
    }
    let (kind, _) = Converter { text, tree, limits }.table(root.get_ref(), 1)?;
    Ok(Node::new(kind, Span::new(0, text.len())))
}

struct Converter<'a> {
    text: &'a str,
    tree: &'a mut Tree,
    limits: &'a Limits,
}

/// Where something first appears in the file. A table may be used before its own header.
type FirstOffset = u32;

impl Converter<'_> {
    fn value(&mut self, value: &Spanned<DeValue<'_>>, depth: usize) -> Result<(Node, FirstOffset)> {
        let span = span_of(value.span());
        let (kind, first) = match value.get_ref() {
            DeValue::Table(table) => self.table(table, self.deeper(depth, span)?)?,
            DeValue::Array(items) => (self.array(items, self.deeper(depth, span)?)?, span.start),
            scalar => (self.scalar(scalar, span).map_err(|error| error.at(span))?.kind, span.start),
        };
        Ok((Node::new(kind, span), first))
    }

    fn deeper(&self, depth: usize, span: Span) -> Result<usize> {
        self.limits.check_nesting(depth + 1).map_err(|limit| Error::new(limit).at(span))?;
        Ok(depth + 1)
    }

    fn array(&mut self, items: &[Spanned<DeValue<'_>>], depth: usize) -> Result<Kind> {
        let mut nodes = Vec::with_capacity(items.len());
        for item in items {
            nodes.push(self.value(item, depth)?.0);
        }
        Ok(Kind::Sequence(self.tree.members(nodes)))
    }

    /// The parser sorts keys by name, so they are put back in the order of the file.
    fn table(&mut self, table: &DeTable<'_>, depth: usize) -> Result<(Kind, FirstOffset)> {
        let mut entries = Vec::with_capacity(table.len());
        for (key, value) in table {
            let key = Node::scalar(&**key.get_ref(), span_of(key.span()));
            let (value, first) = self.value(value, depth)?;
            entries.push((first.min(key.span.start), [key, value]));
        }
        entries.sort_by_key(|(first, _)| *first);
        let first = entries.first().map_or(FirstOffset::MAX, |(first, _)| *first);
        Ok((
            Kind::Mapping(self.tree.members(entries.into_iter().flat_map(|(_, entry)| entry))),
            first,
        ))
    }

    #[inline(never)]
    fn scalar(&self, scalar: &DeValue<'_>, span: Span) -> Result<Node> {
        let raw = span.of(self.text);
        let number = match scalar {
            DeValue::String(text) => return Ok(string(text, raw, span)),
            DeValue::Boolean(flag) => return Ok(Node::scalar(*flag, span)),
            DeValue::Float(float) if float.as_str().ends_with("nan") => {
                return Err(number::not_a_number());
            }
            DeValue::Float(float) => Number::parse(float.as_str(), self.limits.number_bits),
            DeValue::Integer(whole) if whole.radix() == 10 => {
                Number::parse(whole.as_str(), self.limits.number_bits)
            }
            DeValue::Integer(whole) => number::in_radix(whole.as_str(), whole.radix(), self.limits),
            // A date or a time is text to expressions, and is written back without quotes.
            _ => return Ok(spelled_string(raw, raw, span)),
        };
        Ok(Node::scalar(scalar::number(number, raw, Format::Toml)?, span))
    }
}

fn string(text: &str, raw: &str, span: Span) -> Node {
    // The line breaks of a file saved on Windows are not part of its strings; an escaped `\r` is.
    if raw.contains("\r\n") {
        let clean = raw.replace("\r\n", "\n");
        if let Ok(value) = DeValue::parse(&clean)
            && let Some(text) = value.get_ref().as_str()
        {
            return spelled_string(text, &clean, span);
        }
    }
    if raw.starts_with('"') && raw.len() == text.len() + 2 {
        Node::scalar(text, span)
    } else {
        spelled_string(text, raw, span)
    }
}

fn spelled_string(text: &str, raw: &str, span: Span) -> Node {
    Node::scalar(Value::from(text).spelled(Spelling::of_value(raw, Format::Toml)), span)
}
