//! From granit-parser's events to trees: nesting, anchors and the budget for aliases.
//!
//! What a scalar means and how a map is put together is left to a [`Dialect`], as files and
//! `yamldecode` differ in both.

use std::borrow::Cow;
use std::collections::HashMap;

use granit_parser::{Event, Parser, ScalarStyle, Tag};

use super::errors::to_error;
use crate::document::{Kind, Members, Node, Tree};
use crate::error::{Error, Result};
use crate::limits::{Limit, Limits};
use crate::source::Span;
use crate::value::Extent;

/// The rules that give YAML's syntax a meaning.
pub(crate) trait Dialect {
    fn value(&self, scalar: &Scalar<'_>, tree: &mut Tree) -> Result<Node>;

    /// A node that holds text, or `None` for a merge key.
    fn key(&self, scalar: &Scalar<'_>) -> Result<Option<Node>>;

    fn mapping(&self, pairs: impl Iterator<Item = Pair>, tree: &mut Tree) -> Result<Members>;

    /// What each copy of `text` will take up beyond its length.
    fn overhead(&self, _text: &str) -> u64 {
        0
    }

    /// Hears of each alias, with the number of nodes that it stands for, and may refuse it.
    fn admit_alias(&self, _nodes: u64) -> Result<()> {
        Ok(())
    }
}

/// A scalar whose type is not decided yet.
#[derive(Clone)]
pub(crate) struct Scalar<'a> {
    /// With escapes and folding undone.
    pub text: Cow<'a, str>,
    pub style: ScalarStyle,
    /// The name of a standard tag, such as `int` for `!!int`.
    pub tag: Option<String>,
    pub span: Span,
}

/// A key and its value.
pub(crate) enum Pair {
    Entry([Node; 2]),
    Merge { key: Span, value: Node },
}

/// The root of each document, or `None` where one is empty.
pub(crate) fn compose(
    text: &str,
    tree: &mut Tree,
    dialect: &impl Dialect,
    limits: &Limits,
) -> Result<Vec<Option<Node>>> {
    let options = granit_parser::options! {
        emit_comments: false,
        // As in libyaml, which most programs read these files with.
        block_scalar_eof_without_line_feed: true,
        flow_nesting_limit: usize::from(limits.nesting) + 1,
        block_nesting_limit: usize::from(limits.nesting) + 1,
    };
    let mut composer = Composer {
        text,
        tree,
        dialect,
        limits,
        open: Vec::new(),
        items: Vec::new(),
        pairs: Vec::new(),
        anchors: HashMap::new(),
        aliased_bytes: 0,
        last: Span::default(),
        roots: Vec::new(),
    };
    for step in Parser::new_from_str_with_options(text, options) {
        let (event, place) = step.map_err(|error| to_error(&error, text, limits))?;
        composer.take(event, place)?;
    }
    Ok(composer.roots)
}

struct Composer<'a, D> {
    text: &'a str,
    tree: &'a mut Tree,
    dialect: &'a D,
    limits: &'a Limits,
    open: Vec<Open>,
    /// The finished members of the open collections.
    items: Vec<Node>,
    pairs: Vec<Pair>,
    anchors: HashMap<usize, Anchored<'a>>,
    /// What the aliases so far would take up if they were written out.
    aliased_bytes: u64,
    /// The latest scalar or alias.
    last: Span,
    roots: Vec<Option<Node>>,
}

/// A collection whose end has not come yet.
struct Open {
    next: Next,
    /// Where its members start, in `items` or `pairs`.
    first: usize,
    anchor: usize,
    /// Whether it, or a collection around it, has an anchor.
    may_be_copied: bool,
    span: Span,
    size: Size,
}

/// What the next node is to its collection.
enum Next {
    Item,
    Key,
    ValueOf(Node),
    MergedAt(Span),
}

#[derive(Clone)]
enum Anchored<'a> {
    /// Kept undecided, as it may be a key in one place and a value in another.
    Scalar(Scalar<'a>),
    Collection(Node, Size),
}

/// The measure of a node with its aliases written out.
#[derive(Clone, Copy)]
struct Size {
    bytes: u64,
    nodes: u64,
    levels: usize,
}

impl Size {
    fn of_text(text: &str) -> Self {
        Self { bytes: Extent::of_members(1) + text.len() as u64, nodes: 1, levels: 0 }
    }

    fn bytes_at(self, depth: usize) -> u64 {
        self.bytes.saturating_add(self.nodes.saturating_mul(2 * depth as u64))
    }

    fn add_member(&mut self, member: Self) {
        self.bytes = self.bytes.saturating_add(member.bytes_at(1));
        self.nodes = self.nodes.saturating_add(member.nodes);
        self.levels = self.levels.max(member.levels + 1);
    }
}

impl<'a, D: Dialect> Composer<'a, D> {
    fn take(&mut self, event: Event<'a>, place: granit_parser::Span) -> Result<()> {
        let span = span_of(place);
        let name = |tag: Option<Cow<'_, Tag>>, untagged: &str| {
            let at = || place.tag_span().map_or(span, span_of);
            tag.map(|tag| standard_name(&tag, untagged).ok_or_else(|| custom_tag().at(at())))
                .transpose()
        };
        match event {
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let text = if style.is_omitted() { "".into() } else { value };
                let span = self.whole_span(span, style, &text);
                let scalar = Scalar { text, style, tag: name(tag, "str")?, span };
                if anchor_id != 0 {
                    self.anchors.insert(anchor_id, Anchored::Scalar(scalar.clone()));
                }
                self.last = span;
                self.add_scalar(&scalar)
            }
            Event::Alias { anchor_id, .. } => self.alias(anchor_id, span),
            Event::SequenceStart { anchor_id, tag, .. } => {
                self.start(Next::Item, anchor_id, name(tag, "seq")?, span)
            }
            Event::MappingStart { anchor_id, tag, .. } => {
                self.start(Next::Key, anchor_id, name(tag, "map")?, span)
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => self.end(span),
            _ => Ok(()),
        }
    }

    /// The parser leaves out a block scalar's header, and puts an omitted value at the next token.
    fn whole_span(&self, span: Span, style: ScalarStyle, text: &str) -> Span {
        if style.is_omitted() {
            return match self.open.last() {
                Some(Open { next: Next::ValueOf(_), .. }) => self.last,
                _ => span,
            };
        }
        if !(style.is_literal() || style.is_folded()) || text.trim_ascii().is_empty() {
            return span;
        }
        let gap = Span { start: self.last.end, end: span.start }.of(self.text).trim_ascii_end();
        let line = gap.rsplit(['\n', '\r']).next().unwrap_or_default();
        let before_header: usize = line
            .split_inclusive([' ', '\t'])
            .take_while(|word| !word.starts_with(['|', '>']))
            .map(str::len)
            .sum();
        let start = self.last.range().end + gap.len() - line.len() + before_header;
        Span::new(start, span.range().start + span.of(self.text).trim_ascii_end().len())
    }

    fn may_be_copied(&self) -> bool {
        self.open.last().is_some_and(|open| open.may_be_copied)
    }

    fn size_of_copy(&self, text: &str) -> Size {
        let size = Size::of_text(text);
        Size { bytes: size.bytes + self.dialect.overhead(text), ..size }
    }

    fn add_scalar(&mut self, scalar: &Scalar<'_>) -> Result<()> {
        let size = match self.may_be_copied() {
            true => self.size_of_copy(&scalar.text),
            false => Size::of_text(&scalar.text),
        };
        let place = |error: Error| error.at(scalar.span);
        match self.open.last_mut() {
            Some(open @ Open { next: Next::Key, .. }) => {
                let key = self.dialect.key(scalar).map_err(place)?;
                open.next = key.map_or(Next::MergedAt(scalar.span), Next::ValueOf);
                open.size.add_member(size);
            }
            None if scalar.style.is_omitted() && scalar.tag.is_none() => self.roots.push(None),
            _ => {
                let value = self.dialect.value(scalar, self.tree).map_err(place)?;
                self.add(value, size, scalar.span)?
            }
        }
        Ok(())
    }

    /// Adds anything but a scalar key. `written` is where, which for an alias is not the node's span.
    fn add(&mut self, value: Node, mut size: Size, written: Span) -> Result<()> {
        let Some(open) = self.open.last_mut() else {
            self.roots.push(Some(value));
            return Ok(());
        };
        match std::mem::replace(&mut open.next, Next::Key) {
            Next::Item => {
                open.next = Next::Item;
                self.items.push(value);
            }
            Next::ValueOf(key) => self.pairs.push(Pair::Entry([key, value])),
            Next::MergedAt(key) => {
                let dissolved = if matches!(value.kind, Kind::Sequence(_)) { 2 } else { 1 };
                size.levels = size.levels.saturating_sub(dissolved);
                self.pairs.push(Pair::Merge { key, value });
            }
            Next::Key => {
                return Err(Error::format("a key must be text, not a list or a map")
                    .with_help("if the brackets are meant as text, put the whole value in quotes")
                    .at(written));
            }
        }
        open.size.add_member(size);
        Ok(())
    }

    fn alias(&mut self, anchor: usize, span: Span) -> Result<()> {
        self.last = span;
        let anchored = self.anchors.get(&anchor).cloned().ok_or_else(|| {
            Error::format("this alias is inside the value that it stands for").at(span)
        })?;
        let size = match &anchored {
            Anchored::Scalar(scalar) => self.size_of_copy(&scalar.text),
            Anchored::Collection(_, size) => *size,
        };
        self.check_nesting(size.levels, span)?;
        self.aliased_bytes = self.aliased_bytes.saturating_add(size.bytes_at(self.open.len()));
        let max_bytes = self.limits.bytes_for(self.text.len() as u64);
        if self.aliased_bytes > max_bytes {
            return Err(Error::new(Limit::Bytes(max_bytes)).at(span));
        }
        self.dialect.admit_alias(size.nodes)?;
        self.tree.has_shared_nodes = true;
        // The copy keeps the anchor's positions: that is where its text is.
        match anchored {
            Anchored::Scalar(scalar) => self.add_scalar(&scalar),
            Anchored::Collection(node, _) => self.add(node, size, span),
        }
    }

    fn check_nesting(&self, levels: usize, span: Span) -> Result<()> {
        self.limits
            .check_nesting(self.open.len() + levels)
            .map_err(|limit| Error::new(limit).at(span))
    }

    fn start(&mut self, next: Next, anchor: usize, tag: Option<String>, span: Span) -> Result<()> {
        let (own_tag, first) = match next {
            Next::Item => ("seq", self.items.len()),
            _ => ("map", self.pairs.len()),
        };
        if tag.is_some_and(|tag| tag != own_tag) {
            return Err(Error::format(format!("only the tag `!!{own_tag}` fits here")).at(span));
        }
        self.check_nesting(1, span)?;
        let size = Size { levels: 1, ..Size::of_text("") };
        let may_be_copied = anchor != 0 || self.may_be_copied();
        self.open.push(Open { next, first, anchor, may_be_copied, span, size });
        Ok(())
    }

    fn end(&mut self, closer: Span) -> Result<()> {
        let Some(open) = self.open.pop() else { return Ok(()) };
        let kind = match open.next {
            Next::Item => Kind::Sequence(self.tree.members(self.items.drain(open.first..))),
            _ => Kind::Mapping(self.dialect.mapping(self.pairs.drain(open.first..), self.tree)?),
        };
        // A block has no closing bracket, and ends with its last member.
        let end = if matches!(closer.of(self.text), "]" | "}") { closer } else { self.last };
        let node = Node::new(kind, Span { end: end.end.max(open.span.end), ..open.span });
        if open.anchor != 0 {
            self.anchors.insert(open.anchor, Anchored::Collection(node.clone(), open.size));
        }
        let span = node.span;
        self.add(node, open.size, span)
    }
}

fn span_of(place: granit_parser::Span) -> Span {
    place.byte_range().map(|bytes| Span::new(bytes.start, bytes.end)).unwrap_or_default()
}

/// The name of a tag in YAML's own namespace. A bare `!` stands for `untagged`.
fn standard_name(tag: &Tag, untagged: &str) -> Option<String> {
    match tag.parts() {
        ("", "!") | ("!", "") => Some(untagged.into()),
        _ => tag.suffix_in_namespace("tag:yaml.org,2002:").map(Cow::into_owned),
    }
}

/// The tag is not named, as it may be a password that starts with `!`.
fn custom_tag() -> Error {
    Error::format("a custom YAML tag is not supported")
        .with_help("remove the tag; if the `!` is part of the text, put the value in quotes")
}
