//! From granit-parser's events to trees: nesting, anchors and the budget for aliases.
//!
//! What a scalar means and how a map is put together is left to a [`Dialect`], as files and
//! `yamldecode` differ in both.

use std::borrow::Cow;
use std::collections::HashMap;

use granit_parser::{ErrorKind as Problem, Event, Parser, ScalarStyle, Tag};

use super::dashes::{STAND_IN, with_stand_ins};
use super::errors::to_error;
use super::outline::Outline;
use super::tags::{custom_tag, self_contained, standard_name, tagged_key};
use crate::document::{Kind, Members, Node, Tree};
use crate::error::{Error, Result};
use crate::limits::{Limit, Limits};
use crate::source::Span;
use crate::value::{Extent, Text};

/// The rules that give YAML's syntax a meaning.
pub(crate) trait Dialect {
    /// Whether a block scalar that ends the text reads as if a line break followed. libyaml adds none.
    const ENDS_LAST_LINE: bool = false;
    fn value(&self, scalar: &Scalar<'_>, tree: &mut Tree) -> Result<Node>;

    /// A node that holds text, or `None` for a merge key.
    fn key(&self, scalar: &Scalar<'_>) -> Result<Option<Node>>;

    fn mapping(&self, pairs: impl Iterator<Item = Pair>, tree: &mut Tree) -> Result<Members>;

    /// Whether a tag stays on its node. `name` is that of a standard one, such as `binary`.
    fn keeps_tag(&self, _name: Option<&str>) -> bool {
        false
    }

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
    /// A tag that stays on the node, and has no say in its value.
    kept_tag: Option<Text>,
    pub span: Span,
}

/// A key and its value.
pub(crate) enum Pair {
    Entry([Node; 2]),
    Merge { key: Span, value: Node },
}

/// The root of each document, or `None` where one is empty. It fills in the `outline`, if given.
pub(crate) fn compose<D: Dialect>(
    text: &str,
    tree: &mut Tree,
    dialect: &D,
    limits: &Limits,
    mut outline: Option<&mut Outline>,
) -> Result<Vec<Option<Node>>> {
    let options = || {
        granit_parser::options! {
            emit_comments: false,
            block_scalar_eof_without_line_feed: !D::ENDS_LAST_LINE,
            flow_nesting_limit: usize::from(limits.nesting) + 1,
            block_nesting_limit: usize::from(limits.nesting) + 1,
        }
    };
    let mut attempt = |parsed: &str| {
        *tree = Tree::default();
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
            outline: outline.is_some().then(Outline::default),
        };
        for step in Parser::new_from_str_with_options(parsed, options()) {
            let (event, place) = match step {
                Ok(step) => step,
                Err(error) => return Ok(Err(error)),
            };
            composer.take(event, place)?;
        }
        outline.as_deref_mut().zip(composer.outline).into_iter().for_each(|(to, from)| *to = from);
        Ok::<_, Error>(Ok(composer.roots))
    };
    let outcome = match attempt(text)? {
        Err(error) if matches!(error.kind(), Problem::PlainScalarStartsWithDashFlowIndicator) => {
            attempt(&with_stand_ins(text, options()))?
        }
        outcome => outcome,
    };
    outcome.map_err(|error| to_error(&error, text, limits))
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
    outline: Option<Outline>,
}

/// The name of a standard tag that the dialect reads, or else a tag that stays on the node.
type Tags = (Option<String>, Option<Text>);

/// A collection whose end has not come yet.
struct Open {
    next: Next,
    /// Where its members start, in `items` or `pairs`.
    first: usize,
    anchor: usize,
    kept_tag: Option<Text>,
    /// Whether it, or a collection around it, has an anchor.
    may_be_copied: bool,
    /// Its position in the outline.
    part: usize,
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
        if let Some(outline) = &mut self.outline {
            outline.begin(&event, span, self.text);
        }
        match event {
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let text = match value {
                    _ if style.is_omitted() => "".into(),
                    _ if value == STAND_IN && span.of(self.text) == "-" => "-".into(),
                    _ => value,
                };
                let span = self.whole_span(span, style, &text);
                let (tag, kept_tag) = self.sorted(tag, "str", place)?;
                let scalar = Scalar { text, style, tag, kept_tag, span };
                if anchor_id != 0 {
                    self.anchors.insert(anchor_id, Anchored::Scalar(scalar.clone()));
                }
                self.last = span;
                self.add_scalar(&scalar)
            }
            Event::Alias { anchor_id, .. } => self.alias(anchor_id, span),
            Event::SequenceStart { anchor_id, tag, .. } => {
                let tags = self.sorted(tag, "seq", place)?;
                self.start(Next::Item, anchor_id, tags, span)
            }
            Event::MappingStart { anchor_id, tag, .. } => {
                let tags = self.sorted(tag, "map", place)?;
                self.start(Next::Key, anchor_id, tags, span)
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => self.end(span),
            _ => Ok(()),
        }
    }

    /// A bare `!` stands for `untagged`.
    #[inline]
    fn sorted(
        &mut self,
        tag: Option<Cow<'_, Tag>>,
        untagged: &str,
        place: granit_parser::Span,
    ) -> Result<Tags> {
        let Some(tag) = tag else { return Ok((None, None)) };
        let (name, at) =
            (standard_name(&tag, untagged), span_of(place.tag_span().unwrap_or(place)));
        if !self.dialect.keeps_tag(name.as_deref()) {
            return Ok((Some(name.ok_or_else(|| custom_tag().at(at))?), None));
        }
        let kept = self_contained(&tag, at.of(self.text));
        self.spend_bytes(kept.len().saturating_sub(at.range().len()) as u64, at)?;
        Ok((None, Some(kept)))
    }

    /// Counts text that the file does not spell out.
    fn spend_bytes(&mut self, bytes: u64, span: Span) -> Result<()> {
        self.aliased_bytes = self.aliased_bytes.saturating_add(bytes);
        let max_bytes = self.limits.bytes_for(self.text.len() as u64);
        if self.aliased_bytes > max_bytes {
            return Err(Error::new(Limit::Bytes(max_bytes)).at(span));
        }
        Ok(())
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

    fn size_of_copy(&self, scalar: &Scalar<'_>) -> Size {
        let size = Size::of_text(&scalar.text);
        let tag_bytes = scalar.kept_tag.as_ref().map_or(0, |tag| tag.len() as u64);
        Size { bytes: size.bytes + tag_bytes + self.dialect.overhead(&scalar.text), ..size }
    }

    fn add_scalar(&mut self, scalar: &Scalar<'_>) -> Result<()> {
        let size = match self.may_be_copied() {
            true => self.size_of_copy(scalar),
            false => Size::of_text(&scalar.text),
        };
        let place = |error: Error| error.at(scalar.span);
        match self.open.last_mut() {
            Some(Open { next: Next::Key, .. }) if scalar.kept_tag.is_some() => {
                return Err(place(tagged_key()));
            }
            Some(open @ Open { next: Next::Key, .. }) => {
                let key = self.dialect.key(scalar).map_err(place)?;
                if let (Some(part), Some(key)) =
                    (self.outline.as_mut().and_then(|it| it.parts.last_mut()), &key)
                {
                    part.note(key, self.tree, false);
                }
                open.next = key.map_or(Next::MergedAt(scalar.span), Next::ValueOf);
                open.size.add_member(size);
            }
            None if scalar.style.is_omitted()
                && scalar.tag.is_none()
                && scalar.kept_tag.is_none() =>
            {
                self.outline.iter_mut().for_each(Outline::drop_document);
                self.roots.push(None)
            }
            _ => {
                let value = self.dialect.value(scalar, self.tree).map_err(place)?;
                let value = self.tree.tagged(value, scalar.kept_tag.as_ref());
                self.add(value, size, scalar.span, None)?
            }
        }
        Ok(())
    }

    /// Adds anything but a scalar key. `written` is where, which for an alias is not the node's span.
    /// `part` is its position in the outline, unless it is the last there.
    fn add(
        &mut self,
        value: Node,
        mut size: Size,
        written: Span,
        part: Option<usize>,
    ) -> Result<()> {
        if let Some(outline) = &mut self.outline {
            let is_merged = matches!(self.open.last(), Some(Open { next: Next::MergedAt(_), .. }));
            outline.end(part, &value, self.tree, is_merged);
        }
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
            Anchored::Scalar(scalar) => self.size_of_copy(scalar),
            Anchored::Collection(_, size) => *size,
        };
        self.check_nesting(size.levels, span)?;
        self.spend_bytes(size.bytes_at(self.open.len()), span)?;
        self.dialect.admit_alias(size.nodes)?;
        self.tree.has_shared_nodes = true;
        // The copy keeps the anchor's positions: that is where its text is.
        match anchored {
            Anchored::Scalar(scalar) => self.add_scalar(&scalar),
            Anchored::Collection(node, _) => self.add(node, size, span, None),
        }
    }

    fn check_nesting(&self, levels: usize, span: Span) -> Result<()> {
        self.limits
            .check_nesting(self.open.len() + levels)
            .map_err(|limit| Error::new(limit).at(span))
    }

    fn start(
        &mut self,
        next: Next,
        anchor: usize,
        (tag, kept_tag): Tags,
        span: Span,
    ) -> Result<()> {
        let (own_tag, first) = match next {
            Next::Item => ("seq", self.items.len()),
            _ => ("map", self.pairs.len()),
        };
        if tag.is_some_and(|tag| tag != own_tag) {
            return Err(Error::format(format!("only the tag `!!{own_tag}` fits here")).at(span));
        }
        self.check_nesting(1, span)?;
        let size = Size { levels: 1, ..Size::of_text(kept_tag.as_deref().unwrap_or_default()) };
        let may_be_copied = anchor != 0 || self.may_be_copied();
        let part = self.outline.as_ref().map_or(0, |it| it.parts.len() - 1);
        self.open.push(Open { next, first, anchor, kept_tag, may_be_copied, part, span, size });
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
        let node = self.tree.tagged(node, open.kept_tag.as_ref());
        if open.anchor != 0 {
            self.anchors.insert(open.anchor, Anchored::Collection(node.clone(), open.size));
        }
        let span = node.span;
        self.add(node, open.size, span, Some(open.part))
    }
}

fn span_of(place: granit_parser::Span) -> Span {
    place.byte_range().map(|bytes| Span::new(bytes.start, bytes.end)).unwrap_or_default()
}
