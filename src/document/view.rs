//! One way to read a document's data, whether a part was written or computed.

use std::slice;

use super::{Entry, Format, Kind, Node, Spelled};
use crate::error::{self, ErrorKind, Span};
use crate::value::{Mark, PathStep, Text, Value};

/// A part of a document. Templates show their value if there is one, and else their text.
#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    target: Target<'a>,
    /// Empty for a document that is not interpolated.
    fills: &'a [Value],
    /// Inside a computed value, that of its template.
    pub span: Span,
    /// Whether this part, or one around it, is marked.
    pub is_sensitive: bool,
    pub spelling: Option<&'a Spelled>,
}

#[derive(Clone, Copy)]
enum Target<'a> {
    /// Never a marked one.
    Value(&'a Value),
    Items(&'a [Node]),
    Entries(&'a [Entry]),
}

pub(crate) enum Shape<'a> {
    /// Null, a bool, a number, a string or an unknown.
    Scalar(&'a Value),
    /// With the number of items.
    Sequence(usize),
    /// With the number of entries.
    Mapping(usize),
}

/// The key of an entry.
#[derive(Clone, Copy)]
pub(crate) struct Key<'a> {
    /// For an unknown key, the text of its template.
    pub text: &'a str,
    pub span: Span,
    pub is_unknown: bool,
    pub is_sensitive: bool,
    #[cfg_attr(not(feature = "yaml"), expect(dead_code))]
    pub spelling: Option<&'a Spelled>,
}

impl Key<'_> {
    /// Fails for a key that is not known yet, which no format can write.
    #[inline]
    pub fn require_known(&self) -> error::Result<()> {
        if self.is_unknown {
            return Err(error::Error::new(ErrorKind::Unknown)
                .at(self.span)
                .prepend_key(self.step()));
        }
        Ok(())
    }

    /// The step to this entry, fit for a message.
    pub fn step(&self) -> PathStep {
        if self.is_sensitive { PathStep::Sensitive } else { self.text.into() }
    }
}

impl<'a> View<'a> {
    pub(crate) fn of_root(root: &'a Node, fills: &'a [Value]) -> Self {
        Self { fills, ..Self::of_value(const { &Value::NULL }) }.of_node(root)
    }

    pub fn of_value(value: &'a Value) -> Self {
        Self {
            target: Target::Value(value.exposed()),
            fills: &[],
            span: Span::default(),
            is_sensitive: value.is_sensitive(),
            spelling: None,
        }
    }

    #[inline(always)]
    fn of_node(self, node: &'a Node) -> Self {
        let view = Self { span: node.span, spelling: None, ..self };
        match &node.kind {
            Kind::Value(value) => view.of_member(value),
            Kind::Sequence(items) => Self { target: Target::Items(items), ..view },
            Kind::Mapping(entries) => Self { target: Target::Entries(entries), ..view },
            Kind::Template(slot, _) if let Some(value) = self.fills.get(*slot as usize) => {
                view.of_member(value)
            }
            _ => view.of_rare_node(node),
        }
    }

    #[inline(never)]
    fn of_rare_node(self, mut node: &'a Node) -> Self {
        let mut view = self;
        loop {
            node = match &node.kind {
                Kind::Spelled(spelled) => {
                    return Self { spelling: Some(spelled), ..view.of_member(&spelled.value) };
                }
                Kind::Template(slot, _) | Kind::Marked(slot, _)
                    if let Some(value) = self.fills.get(*slot as usize) =>
                {
                    return view.of_member(value);
                }
                Kind::Template(_, template) => return view.of_member(template.text.value()),
                Kind::Marked(_, marked) => {
                    view.is_sensitive |= marked.mark == Mark::Sensitive;
                    &marked.inner
                }
                Kind::Layered(_, layers) => &layers[0],
                Kind::Secret(inner) => {
                    view.is_sensitive = true;
                    inner
                }
                _ => return Self { span: self.span, ..view.of_node(node) },
            };
        }
    }

    #[inline]
    fn of_member(self, value: &'a Value) -> Self {
        Self {
            target: Target::Value(value.exposed()),
            is_sensitive: self.is_sensitive || value.is_sensitive(),
            spelling: None,
            ..self
        }
    }

    #[inline]
    pub fn shape(&self) -> Shape<'a> {
        match self.target {
            Target::Items(items) => Shape::Sequence(items.len()),
            Target::Entries(entries) => Shape::Mapping(entries.len()),
            Target::Value(Value::Sequence(items)) => Shape::Sequence(items.len()),
            Target::Value(Value::Mapping(entries)) => Shape::Mapping(entries.len()),
            Target::Value(scalar) => Shape::Scalar(scalar),
        }
    }

    /// How the scalar was written, if that was in `format` and is not its usual form.
    #[inline]
    pub fn spelling_in(&self, format: Format) -> Option<&'a str> {
        self.spelling?.text_in(format)
    }

    /// The items of a sequence; none for any other shape.
    pub fn items(self) -> impl Iterator<Item = View<'a>> {
        let (nodes, values): (&[Node], &[Value]) = match self.target {
            Target::Items(nodes) => (nodes, &[]),
            Target::Value(Value::Sequence(values)) => (&[], values),
            _ => (&[], &[]),
        };
        Items { parent: self, written: nodes.iter(), computed: values.iter() }
    }

    /// The entries of a mapping, in the document's order; none for any other shape.
    pub fn entries(self) -> impl Iterator<Item = (Key<'a>, View<'a>)> {
        let (written, computed): (&[Entry], &[(Text, Value)]) = match self.target {
            Target::Entries(entries) => (entries, &[]),
            Target::Value(Value::Mapping(entries)) => (&[], entries),
            _ => (&[], &[]),
        };
        Entries { parent: self, written: written.iter(), computed: computed.iter() }
    }

    /// The member at `step`.
    pub fn member(self, step: &PathStep) -> Option<View<'a>> {
        match self.shape() {
            Shape::Sequence(_) => self.items().nth(step.index()?),
            _ => step
                .key()
                .and_then(|wanted| self.entries().find(|(key, _)| wanted == key.text))
                .map(|(_, value)| value),
        }
    }

    /// The data as a value. A map with an unknown key becomes an open-ended unknown.
    pub fn to_value(self) -> Value {
        let plain = Self { is_sensitive: false, ..self };
        let value = match self.target {
            Target::Value(value) => value.clone(),
            Target::Items(_) => Value::tuple(plain.items().map(Self::to_value)),
            Target::Entries(entries) => {
                let key = |entry: &Entry| match &entry.key.kind {
                    Kind::Spelled(spelled) => spelled.value.clone(),
                    _ => entry.key.key_text().into(),
                };
                Value::from_computed_entries(
                    entries
                        .iter()
                        .map(|entry| (key(entry), plain.of_node(&entry.value).to_value())),
                )
            }
        };
        value.sensitive_if(self.is_sensitive)
    }
}

// Writers spend most of their time in these two, so they are types whose steps can be inlined.

struct Items<'a> {
    parent: View<'a>,
    written: slice::Iter<'a, Node>,
    computed: slice::Iter<'a, Value>,
}

impl<'a> Iterator for Items<'a> {
    type Item = View<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        match self.written.next() {
            Some(node) => Some(self.parent.of_node(node)),
            None => self.computed.next().map(|value| self.parent.of_member(value)),
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        exactly(self.written.len() + self.computed.len())
    }
}

struct Entries<'a> {
    parent: View<'a>,
    written: slice::Iter<'a, Entry>,
    computed: slice::Iter<'a, (Text, Value)>,
}

impl<'a> Iterator for Entries<'a> {
    type Item = (Key<'a>, View<'a>);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let View { span, is_sensitive, .. } = self.parent;
        let plain = |text| Key { text, span, is_unknown: false, is_sensitive, spelling: None };
        let Some(Entry { key, value }) = self.written.next() else {
            let (text, value) = self.computed.next()?;
            return Some((plain(text), self.parent.of_member(value)));
        };
        let spelling = if let Kind::Spelled(spelled) = &key.kind { Some(&**spelled) } else { None };
        let is_unknown = spelling.is_some_and(|spelled| spelled.value.is_unknown());
        let key = Key { span: key.span, is_unknown, spelling, ..plain(key.key_text()) };
        Some((key, self.parent.of_node(value)))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        exactly(self.written.len() + self.computed.len())
    }
}

fn exactly(count: usize) -> (usize, Option<usize>) {
    (count, Some(count))
}
