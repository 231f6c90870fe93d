//! The tree of a document, with what a `Value` lacks: positions, key order and spellings.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use super::{Format, TemplateText};
use crate::error::Span;
use crate::syntax::ast::Expr;
use crate::syntax::{self, Delimiters};
use crate::value::{Mark, Path, Text, Tree, Value};

/// The number of a part that interpolation computes. Its value is found under that number.
pub(crate) type SlotId = u32;

#[derive(Clone)]
pub(crate) struct Node {
    pub kind: Kind,
    /// In the document's sources, quotes included. The default span stands for nowhere.
    pub span: Span,
}

#[derive(Clone)]
pub(crate) enum Kind {
    /// A scalar, or something computed.
    Value(Value),
    Spelled(Arc<Spelled>),
    Sequence(Arc<[Node]>),
    Mapping(Arc<[Entry]>),
    /// All that is inside is sensitive.
    Secret(Arc<Node>),
    Template(SlotId, Arc<Template>),
    Marked(SlotId, Arc<Marked>),
    /// A template that refers to its own key, and what the layer below has there. The slots of
    /// both lie in the range.
    Layered(Range<SlotId>, Arc<[Node; 2]>),
}

#[derive(Clone)]
pub(crate) struct Entry {
    /// A string or a template. Once interpolated, it may be a `Spelled` unknown.
    pub key: Node,
    pub value: Node,
}

/// A scalar that would be written back in another way, such as `0644` or `1.10`.
#[derive(Clone)]
pub(crate) struct Spelled {
    pub value: Value,
    pub text: Text,
    /// The format that `text` is valid in. `None` for an unknown key, where it is the template.
    pub format: Option<Format>,
}

pub(crate) struct Template {
    /// The string that was parsed. The tree's spans count from its start.
    pub text: TemplateText,
    pub ast: Expr,
    pub entry: syntax::Entry,
    pub delimiters: Delimiters,
}

/// A mark that can only be applied once `inner` is computed.
#[derive(Clone)]
pub(crate) struct Marked {
    pub mark: Mark,
    /// Where, inside the value.
    pub pattern: Path,
    pub inner: Node,
}

impl Node {
    pub fn new(kind: Kind, span: Span) -> Self {
        Self { kind, span }
    }

    pub fn scalar(value: impl Into<Value>, span: Span) -> Self {
        Self::new(Kind::Value(value.into()), span)
    }

    /// The root of a file with no data in it.
    pub fn blank() -> Self {
        Self::new(Kind::Mapping([].into()), Span::default())
    }

    /// A number, bool or null from a file, which keeps `text` if that is not its usual form.
    pub fn spelled(value: Value, text: &str, format: Format, span: Span) -> Self {
        let is_usual = match value.as_number().and_then(|number| number.to_i64()) {
            Some(whole) => itoa::Buffer::new().format(whole) == text,
            None => value.to_string() == text,
        };
        if is_usual {
            Self::scalar(value, span)
        } else {
            Self::written_as(value, text, format, span)
        }
    }

    /// A string that the file writes as `raw`. It keeps that, unless it may be a template.
    #[cfg(any(feature = "yaml", feature = "toml"))]
    pub(crate) fn spelled_string(text: &str, raw: &str, format: Format, span: Span) -> Self {
        if Delimiters::Both.occur_in(text) {
            Self::scalar(text, span)
        } else {
            Self::written_as(text.into(), raw, format, span)
        }
    }

    fn written_as(value: Value, text: &str, format: Format, span: Span) -> Self {
        Self::new(
            Kind::Spelled(Arc::new(Spelled { value, text: text.into(), format: Some(format) })),
            span,
        )
    }

    #[must_use]
    pub fn secret(self) -> Self {
        let span = self.span;
        if matches!(self.kind, Kind::Secret(_)) {
            self
        } else {
            Self::new(Kind::Secret(Arc::new(self)), span)
        }
    }

    /// The text of a key. For a template, or a key that is unknown, that is its source.
    #[inline]
    pub fn key_text(&self) -> &str {
        if let Kind::Value(Value::String(text)) = &self.kind { text } else { self.odd_key_text() }
    }

    #[inline(never)]
    fn odd_key_text(&self) -> &str {
        match &self.kind {
            Kind::Value(value) => value.exposed().as_str().unwrap_or_default(),
            Kind::Spelled(spelled) => spelled.value.as_str().unwrap_or(&spelled.text),
            Kind::Template(_, template) => template.text(),
            _ => "",
        }
    }

    /// [`Node::key_text`], without a copy where the text can be shared.
    #[inline]
    pub fn key(&self) -> Text {
        if let Kind::Value(Value::String(text)) = &self.kind {
            text.clone()
        } else {
            self.key_text().into()
        }
    }

    /// A container value as one level of nodes, with its own span on each; `None` for all else.
    pub fn opened(value: &Value, span: Span) -> Option<Self> {
        let member = |value: &Value| Self::scalar(value.clone(), span);
        let kind = match value {
            Value::Sensitive(secret) => Kind::Secret(Arc::new(member(secret.exposed()))),
            Value::Sequence(items) => Kind::Sequence(items.iter().map(member).collect()),
            Value::Mapping(entries) => Kind::Mapping(
                entries
                    .iter()
                    .map(|(key, value)| Entry {
                        key: Self::scalar(key.clone(), span),
                        value: member(value),
                    })
                    .collect(),
            ),
            _ => return None,
        };
        Some(Self::new(kind, span))
    }

    /// Calls `visit` on each node directly inside this one, keys too, copying what is shared.
    pub fn for_each_child_mut(&mut self, mut visit: impl FnMut(&mut Node)) {
        match &mut self.kind {
            Kind::Value(_) | Kind::Spelled(_) | Kind::Template(..) => {}
            Kind::Sequence(items) => Arc::make_mut(items).iter_mut().for_each(visit),
            Kind::Mapping(entries) => Arc::make_mut(entries)
                .iter_mut()
                .flat_map(|entry| [&mut entry.key, &mut entry.value])
                .for_each(visit),
            Kind::Secret(inner) => visit(Arc::make_mut(inner)),
            Kind::Marked(_, marked) => visit(&mut Arc::make_mut(marked).inner),
            Kind::Layered(_, layers) => Arc::make_mut(layers).iter_mut().for_each(visit),
        }
    }

    /// Moves every position, for a tree whose sources now follow another's.
    pub(crate) fn shift(&mut self, offset: u32) {
        if self.span != Span::default() {
            self.span = Span { start: self.span.start + offset, end: self.span.end + offset };
        }
        self.for_each_child_mut(|child| child.shift(offset));
    }
}

impl Spelled {
    /// The spelling, if it is valid in `format`.
    pub fn text_in(&self, format: Format) -> Option<&str> {
        (self.format == Some(format)).then_some(&self.text)
    }
}

impl Template {
    pub fn text(&self) -> &str {
        self.text.value().as_str().unwrap_or_default()
    }
}

impl Tree for Node {
    /// A value becomes nodes all the way down, so that its strings can be templates.
    fn from_value(value: Value) -> Self {
        let Some(mut node) = Self::opened(&value, Span::default()) else {
            return Self::scalar(value, Span::default());
        };
        node.for_each_child_mut(|child| {
            if let Kind::Value(member) = &child.kind {
                *child = Self::from_value(member.clone());
            }
        });
        if value.as_sequence().is_some_and(|items| items.is_set()) {
            let marked = Marked { mark: Mark::Set, pattern: Path::default(), inner: node };
            return Self::new(Kind::Marked(0, Arc::new(marked)), Span::default());
        }
        node
    }

    fn from_items(items: Vec<Self>) -> Self {
        Self::new(Kind::Sequence(items.into()), Span::default())
    }

    fn from_entries(entries: Vec<(Text, Self)>) -> Self {
        let entries = entries
            .into_iter()
            .map(|(key, value)| Entry { key: Self::scalar(key, Span::default()), value });
        Self::new(Kind::Mapping(entries.collect()), Span::default())
    }
}

/// The first two keys among `entries` that are the same, in their order.
pub(crate) fn first_repeat(entries: &[Entry]) -> Option<(&Node, &Node)> {
    const PAIRWISE_MAX: usize = 16;
    let keys = || entries.iter().map(|entry| &entry.key);
    if entries.len() <= PAIRWISE_MAX {
        // A bit for each key's length and last byte rules out most comparisons.
        let mut bits = 0u64;
        return keys().enumerate().find_map(|(index, key)| {
            let text = key.key_text();
            let bit = 1 << ((text.len() * 5 + usize::from(text.bytes().last().unwrap_or(0))) % 64);
            let is_suspect = bits & bit != 0;
            bits |= bit;
            let earlier =
                is_suspect.then(|| keys().take(index).find(|earlier| earlier.key_text() == text));
            Some((earlier??, key))
        });
    }
    let mut seen = HashMap::with_capacity(entries.len());
    keys().find_map(|key| Some((seen.insert(key.key_text(), key)?, key)))
}
