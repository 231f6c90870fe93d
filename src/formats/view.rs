//! One way to read a document's data, whether a part was written or computed.

use super::{Entry, Format, Kind, Node, Spelled};
use crate::error::{self, ErrorKind, Span};
use crate::value::{Mark, PathStep, Text, Value};

/// A part of a document. Templates show their value if there is one, and else their text.
#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    target: Target<'a>,
    fills: Option<&'a [Value]>,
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
    pub fn require_known(&self) -> error::Result<()> {
        if self.is_unknown {
            return Err(error::Error::new(ErrorKind::Unknown).at(self.span).inside(self.step()));
        }
        Ok(())
    }

    /// The step to this entry, fit for a message.
    pub fn step(&self) -> PathStep {
        if self.is_sensitive { PathStep::Sensitive } else { self.text.into() }
    }
}

impl<'a> View<'a> {
    pub(super) fn of_root(root: &'a Node, fills: Option<&'a [Value]>) -> Self {
        Self { fills, ..Self::of_value(const { &Value::NULL }) }.of_node(root)
    }

    pub fn of_value(value: &'a Value) -> Self {
        Self {
            target: Target::Value(value.exposed()),
            fills: None,
            span: Span::default(),
            is_sensitive: value.is_sensitive(),
            spelling: None,
        }
    }

    #[inline]
    fn of_node(self, node: &'a Node) -> Self {
        match &node.kind {
            Kind::Value(value) => Self { span: node.span, ..self.of_member(value) },
            _ => self.of_other_node(node),
        }
    }

    fn of_other_node(self, mut node: &'a Node) -> Self {
        let mut view = Self { span: node.span, spelling: None, ..self };
        let fill = |slot: u32| self.fills.and_then(|fills| fills.get(slot as usize));
        loop {
            node = match &node.kind {
                Kind::Value(value) => return view.of_member(value),
                Kind::Spelled(spelled) => {
                    return Self { spelling: Some(spelled), ..view.of_member(&spelled.value) };
                }
                Kind::Sequence(items) => return Self { target: Target::Items(items), ..view },
                Kind::Mapping(entries) => return Self { target: Target::Entries(entries), ..view },
                Kind::Template(slot, template) => {
                    return view.of_member(fill(*slot).unwrap_or_else(|| template.text.value()));
                }
                Kind::Marked(slot, _) if let Some(value) = fill(*slot) => {
                    return view.of_member(value);
                }
                Kind::Marked(_, marked) => {
                    view.is_sensitive |= marked.mark == Mark::Sensitive;
                    &marked.inner
                }
                Kind::Layered(_, layers) => &layers[0],
                Kind::Secret(inner) => {
                    view.is_sensitive = true;
                    inner
                }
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
        nodes
            .iter()
            .map(move |node| self.of_node(node))
            .chain(values.iter().map(move |value| self.of_member(value)))
    }

    /// The entries of a mapping, in the document's order; none for any other shape.
    pub fn entries(self) -> impl Iterator<Item = (Key<'a>, View<'a>)> {
        let (written, computed): (&[Entry], &[(Text, Value)]) = match self.target {
            Target::Entries(entries) => (entries, &[]),
            Target::Value(Value::Mapping(entries)) => (&[], entries),
            _ => (&[], &[]),
        };
        let key = move |text, span, spelling: Option<&'a Spelled>| Key {
            text,
            span,
            spelling,
            is_unknown: spelling.is_some_and(|spelled| spelled.value.is_unknown()),
            is_sensitive: self.is_sensitive,
        };
        let written = written.iter().map(move |entry| {
            let spelling =
                if let Kind::Spelled(spelled) = &entry.key.kind { Some(&**spelled) } else { None };
            (key(entry.key.key_text(), entry.key.span, spelling), self.of_node(&entry.value))
        });
        written.chain(
            computed
                .iter()
                .map(move |(text, value)| (key(text, self.span, None), self.of_member(value))),
        )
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
