//! One way to read a document's data, whether a part was written or computed.

use std::slice;
use std::sync::Arc;

use super::node::{CodeId, Kind, Members, Node, NodeId};
use super::tree::Tree;
use crate::error::{self, ErrorKind};
use crate::format::Format;
use crate::source::{SourceMap, Span};
use crate::value::{Mark, Path, PathStep, Spelling, Text, Value};

/// The values of a tree's code. A result shares the raw tree and adds these, instead of copying it.
pub(crate) struct Fills {
    /// For each piece of code, its position in `values`.
    pub positions: Arc<[u32]>,
    pub values: Vec<Option<Value>>,
}

/// A tree with all that it takes to read it.
#[derive(Clone)]
pub(crate) struct Content {
    pub tree: Arc<Tree>,
    pub sources: SourceMap,
    pub fills: Option<Arc<Fills>>,
}

/// A part of a document. Code shows its value if there is one, and else its text.
#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    target: Target<'a>,
    /// Inside a computed value, that of its template.
    pub span: Span,
    /// Whether this part, or one around it, is marked.
    pub is_sensitive: bool,
    /// A computed map keeps the order of its keys if it comes from a file of this format.
    order: Option<Format>,
}

#[derive(Clone, Copy)]
enum Target<'a> {
    /// Never a marked one.
    Value(&'a Value),
    Items(&'a Content, Members),
    Entries(&'a Content, Members),
}

pub(crate) enum Shape<'a> {
    /// Null, a bool, a number, a string or an unknown.
    Scalar(&'a Value),
    /// With the number of items.
    Sequence(usize),
    /// With the number of entries.
    Mapping(usize),
    /// Anything with this YAML tag. [`View::under_tag`] gives the rest.
    Tagged(&'a Text),
}

/// The key of an entry.
#[derive(Clone, Copy)]
pub(crate) struct Key<'a> {
    /// For an unknown key, the text of its template.
    pub text: &'a str,
    pub span: Span,
    pub is_sensitive: bool,
    written: WrittenKey<'a>,
}

#[derive(Clone, Copy)]
enum WrittenKey<'a> {
    Text(&'a Text),
    Other(&'a Kind),
}

impl<'a> Key<'a> {
    #[inline]
    pub fn is_unknown(&self) -> bool {
        matches!(self.written, WrittenKey::Other(Kind::UnknownKey(_)))
    }

    /// Fails for a key that is not known yet, which no format can write.
    #[inline]
    pub fn require_known(&self) -> error::Result<()> {
        if self.is_unknown() {
            return Err(error::Error::new(ErrorKind::Unknown)
                .at(self.span)
                .prepend_key(self.step()));
        }
        Ok(())
    }

    /// The step to this entry, fit for a message.
    pub fn step(&self) -> PathStep {
        let spells_secret =
            matches!(self.written, WrittenKey::Other(Kind::UnknownKey(key)) if key.is_secret);
        if self.is_sensitive || spells_secret { PathStep::Sensitive } else { self.text.into() }
    }

    #[cfg_attr(not(feature = "yaml"), expect(dead_code))]
    pub fn spelling(&self) -> Option<&'a Spelling> {
        if let WrittenKey::Text(text) = self.written { text.spelling() } else { None }
    }

    /// A string or an unknown.
    pub fn to_value(self) -> Value {
        match self.written {
            WrittenKey::Text(text) => text.clone().into(),
            WrittenKey::Other(Kind::UnknownKey(unknown)) => unknown.value.clone(),
            WrittenKey::Other(_) => self.text.into(),
        }
    }

    /// A node that suits any tree.
    pub fn to_node(self) -> Node {
        match self.written {
            WrittenKey::Other(unknown @ Kind::UnknownKey(_)) => {
                Node::new(unknown.clone(), self.span)
            }
            _ => Node::scalar(self.to_value(), self.span),
        }
    }
}

impl Content {
    #[inline]
    fn value_of(&self, code: CodeId) -> &Value {
        let fill = self.fills.as_deref().and_then(|fills| {
            fills.values.get(*fills.positions.get(code.index())? as usize)?.as_ref()
        });
        fill.unwrap_or_else(|| &self.tree[code].written)
    }

    /// Raw text that a computed secret will come from counts as secret already.
    #[cold]
    fn awaits_secret(&self, id: NodeId) -> bool {
        self.fills.is_none()
            && self.tree.notes(id).marks.iter().any(|(mark, _)| *mark == Mark::Sensitive)
    }
}

impl<'a> View<'a> {
    pub(super) fn of_root(content: &'a Content, root: NodeId) -> Self {
        Self::of_value(const { &Value::NULL }).of_node(content, root, &content.tree[root])
    }

    pub fn of_value(value: &'a Value) -> Self {
        let (target, is_sensitive) = (Target::Value(value.exposed()), value.is_sensitive());
        Self { target, span: Span::default(), is_sensitive, order: None }
    }

    /// The same part, with keys in the order that they take in a file of `format`.
    pub fn ordered_for(self, format: Option<Format>) -> Self {
        Self { order: format, ..self }
    }

    /// The same part, without the mark that is on it or around it.
    pub fn unmarked(self) -> Self {
        Self { is_sensitive: false, ..self }
    }

    #[inline(always)]
    fn of_node(self, content: &'a Content, id: NodeId, node: &'a Node) -> Self {
        let is_sensitive =
            self.is_sensitive || content.tree.has_notes() && content.awaits_secret(id);
        let view = |target, is_secret: bool| Self {
            target,
            span: node.span,
            is_sensitive: is_sensitive || is_secret,
            order: self.order,
        };
        let of_value = |value: &'a Value, is_secret: bool| {
            view(Target::Value(value.exposed()), is_secret || value.is_sensitive())
        };
        match &node.kind {
            Kind::Value(value) => of_value(value, false),
            Kind::Sequence(items) => view(Target::Items(content, *items), items.is_secret),
            Kind::Mapping(entries) => view(Target::Entries(content, *entries), entries.is_secret),
            Kind::Code { id, is_secret } => of_value(content.value_of(*id), *is_secret),
            Kind::UnknownKey(key) => of_value(&key.value, false),
        }
    }

    #[inline]
    fn of_member(self, value: &'a Value) -> Self {
        let is_sensitive = self.is_sensitive || value.is_sensitive();
        Self { target: Target::Value(value.exposed()), is_sensitive, ..self }
    }

    #[inline]
    pub fn shape(&self) -> Shape<'a> {
        match self.target {
            Target::Items(content, members) | Target::Entries(content, members)
                if let Some(tag) = content.tree.tag_of_members(members) =>
            {
                Shape::Tagged(tag)
            }
            Target::Value(Value::Tagged(tagged)) => Shape::Tagged(tagged.tag()),
            Target::Items(_, items) => Shape::Sequence(items.count()),
            Target::Entries(_, entries) => Shape::Mapping(entries.count() / 2),
            Target::Value(Value::Sequence(items)) => Shape::Sequence(items.len()),
            Target::Value(Value::Mapping(entries)) => Shape::Mapping(entries.len()),
            Target::Value(scalar) => Shape::Scalar(scalar),
        }
    }

    /// The same part, without its tag.
    pub fn under_tag(self) -> Self {
        let bare = |members| Members { is_tagged: false, ..members };
        let target = match self.target {
            Target::Value(value) => Target::Value(value.under_tag()),
            Target::Items(content, members) => Target::Items(content, bare(members)),
            Target::Entries(content, members) => Target::Entries(content, bare(members)),
        };
        Self { target, ..self }
    }

    /// The path of the first part that has a tag, fit for a message.
    pub fn first_tagged(self) -> Option<Path> {
        if let Shape::Tagged(_) = self.shape() {
            return Some(Path::default());
        }
        self.members().find_map(|(step, member)| {
            Some([&step].into_iter().chain(member.first_tagged()?.iter()).cloned().collect())
        })
    }

    /// The value, without its mark, if this part is a scalar or was computed.
    pub fn as_value(&self) -> Option<&'a Value> {
        if let Target::Value(value) = self.target { Some(value) } else { None }
    }

    /// The items of a sequence; none for any other shape.
    pub fn items(self) -> impl Iterator<Item = View<'a>> {
        let (written, computed): (_, &[Value]) = match self.target {
            Target::Items(content, members) => (Some(Written::of(content, members)), &[]),
            Target::Value(Value::Sequence(values)) => (None, values),
            _ => (None, &[]),
        };
        Items { parent: self, written, computed: computed.iter() }
    }

    /// The entries of a mapping, in the document's order; none for any other shape.
    pub fn entries(self) -> impl Iterator<Item = (Key<'a>, View<'a>)> {
        let (written, computed, order): (_, &[(Text, Value)], _) = match self.target {
            Target::Entries(content, members) => (Some(Written::of(content, members)), &[], None),
            Target::Value(Value::Mapping(entries)) => (None, entries, entries.order_in(self.order)),
            _ => (None, &[], None),
        };
        Entries { parent: self, written, computed, order, taken: 0 }
    }

    /// Each item or entry with its step, fit for a message.
    pub fn members(self) -> impl Iterator<Item = (PathStep, View<'a>)> {
        let items = self.items().enumerate().map(|(index, item)| (index.into(), item));
        items.chain(self.entries().map(|(key, value)| (key.step(), value)))
    }

    /// The member at `step`.
    pub fn member(self, step: &PathStep) -> Option<View<'a>> {
        match self.target {
            Target::Items(content, items) => {
                let id = items.get(step.index()?)?;
                Some(self.of_node(content, id, &content.tree[id]))
            }
            Target::Entries(..) => {
                let wanted = step.key()?;
                self.entries().find(|(key, _)| wanted == key.text).map(|(_, value)| value)
            }
            Target::Value(Value::Unknown(_)) => None,
            Target::Value(value) => value.member(step).map(|member| self.of_member(member)),
        }
    }

    /// Whether there is a mark at any depth.
    pub fn holds_secret(self) -> bool {
        self.is_sensitive
            || match self.target {
                Target::Value(value) => value.contains_sensitive(),
                Target::Items(..) => self.items().any(Self::holds_secret),
                Target::Entries(..) => self.entries().any(|(_, value)| value.holds_secret()),
            }
    }

    /// The data as a value. A map with an unknown key becomes an open-ended unknown.
    pub fn to_value(self) -> Value {
        let value = match self.target {
            Target::Value(value) => value.clone(),
            _ if let Shape::Tagged(tag) = self.shape() => {
                self.under_tag().unmarked().to_value().tagged(Some(tag))
            }
            Target::Items(..) => Value::tuple(self.unmarked().items().map(Self::to_value)),
            Target::Entries(content, _) => {
                let entries =
                    self.unmarked().entries().map(|(key, it)| (key.to_value(), it.to_value()));
                // No tree is written as text, so only a host sees the order of data that has no file.
                Value::from_computed_entries(
                    entries,
                    content.sources.format_at(self.span).or(Some(Format::Text)),
                )
            }
        };
        value.sensitive_if(self.is_sensitive)
    }
}

// Writers spend most of their time in these iterators, so they are types whose steps can be inlined.
struct Written<'a> {
    content: &'a Content,
    next: NodeId,
    nodes: slice::Iter<'a, Node>,
}

impl<'a> Written<'a> {
    #[inline]
    fn of(content: &'a Content, members: Members) -> Self {
        Self { content, next: NodeId(members.first), nodes: content.tree.slice(members).iter() }
    }

    #[inline(always)]
    fn take(&mut self) -> Option<(NodeId, &'a Node)> {
        let taken = (self.next, self.nodes.next()?);
        self.next.0 += 1;
        Some(taken)
    }
}

struct Items<'a> {
    parent: View<'a>,
    written: Option<Written<'a>>,
    computed: slice::Iter<'a, Value>,
}

impl<'a> Iterator for Items<'a> {
    type Item = View<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        match &mut self.written {
            Some(written) => {
                written.take().map(|(id, it)| self.parent.of_node(written.content, id, it))
            }
            None => self.computed.next().map(|value| self.parent.of_member(value)),
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        exactly(self.written.as_ref().map_or(self.computed.len(), |written| written.nodes.len()))
    }
}

struct Entries<'a> {
    parent: View<'a>,
    written: Option<Written<'a>>,
    computed: &'a [(Text, Value)],
    order: Option<&'a [u32]>,
    taken: usize,
}

impl<'a> Iterator for Entries<'a> {
    type Item = (Key<'a>, View<'a>);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let View { span, is_sensitive, .. } = self.parent;
        let Some(written) = &mut self.written else {
            let position =
                self.order.map_or(Some(self.taken), |it| Some(*it.get(self.taken)? as usize));
            let (text, value) = self.computed.get(position?)?;
            self.taken += 1;
            let key = Key { text, span, is_sensitive, written: WrittenKey::Text(text) };
            return Some((key, self.parent.of_member(value)));
        };
        let ((_, key), (id, value), content) = (written.take()?, written.take()?, written.content);
        let (text, written) = match &key.kind {
            Kind::Value(Value::String(text)) => (text.as_str(), WrittenKey::Text(text)),
            other => (content.tree.key_text(key), WrittenKey::Other(other)),
        };
        let key = Key { text, span: key.span, is_sensitive, written };
        Some((key, self.parent.of_node(content, id, value)))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let computed = self.computed.len() - self.taken;
        exactly(self.written.as_ref().map_or(computed, |written| written.nodes.len() / 2))
    }
}

fn exactly(count: usize) -> (usize, Option<usize>) {
    (count, Some(count))
}
