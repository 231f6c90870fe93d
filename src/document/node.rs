//! The parts of a [`Tree`](super::Tree). They name each other by number.

use std::sync::Arc;

use crate::code::{self, Code};
use crate::error::Result;
use crate::limits::Limits;
use crate::source::Span;
use crate::syntax::{self, CodeText, Delimiters, Entry};
use crate::value::{Text, Value};

const OMIT: &str = "core::omit()";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct NodeId(pub(super) u32);

#[derive(Clone, Copy)]
pub(crate) struct CodeId(pub(super) u32);

#[derive(Clone)]
pub(crate) struct Node {
    pub kind: Kind,
    /// In the document's sources, quotes included. The default span stands for nowhere.
    pub span: Span,
}

#[derive(Clone)]
pub(crate) enum Kind {
    /// A scalar with its spelling, or something computed.
    Value(Value),
    Sequence(Members),
    /// Keys and values come by turns. A key is a string, code, or an unknown key.
    Mapping(Members),
    Code {
        id: CodeId,
        is_secret: bool,
    },
    UnknownKey(Arc<UnknownKey>),
}

/// The nodes directly inside a container, which lie side by side.
#[derive(Clone, Copy, Default)]
pub(crate) struct Members {
    pub(super) first: u32,
    pub(super) count: u32,
    pub is_secret: bool,
    /// Whether a sequence becomes a set once it is computed.
    pub is_set: bool,
    /// Whether the container has a [tag](super::Tree::tag).
    pub is_tagged: bool,
}

/// Text that is to be evaluated.
#[derive(Clone)]
pub(crate) struct Template {
    /// A string with any tag that passes through, which is what the raw document shows.
    pub(super) written: Value,
    pub entry: Entry,
    /// `None` until the document becomes a config, whose options pick them.
    pub delimiters: Option<Delimiters>,
    pub tag: Option<Tag>,
}

/// One of YAML's standard tags, which converts the result of code.
#[derive(Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Tag {
    Str,
    Int,
    Float,
    Bool,
    /// The template after `<<`, which gives a map.
    Merge,
}

/// A computed key that is not known yet. It goes by the text of its template.
pub(crate) struct UnknownKey {
    pub text: Text,
    pub value: Value,
    /// Whether the text spells a secret.
    pub is_secret: bool,
}

impl NodeId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl CodeId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Members {
    /// The number of nodes, which for a mapping counts keys too.
    pub fn count(self) -> usize {
        self.count as usize
    }

    pub fn ids(self) -> impl ExactSizeIterator<Item = NodeId> + Clone {
        (self.first..self.first + self.count).map(NodeId)
    }

    pub fn get(self, index: usize) -> Option<NodeId> {
        (index < self.count()).then(|| NodeId(self.first + index as u32))
    }

    /// The keys of a mapping, each with its value.
    pub fn entries(self) -> impl ExactSizeIterator<Item = (NodeId, NodeId)> + Clone {
        let key = move |index| self.first + 2 * index;
        (0..self.count / 2).map(move |index| (NodeId(key(index)), NodeId(key(index) + 1)))
    }
}

impl Template {
    pub fn new(text: impl Into<Text>, entry: Entry, delimiters: Option<Delimiters>) -> Self {
        Self { written: text.into().into(), entry, delimiters, tag: None }
    }

    #[inline]
    pub fn text(&self) -> &str {
        self.written.under_tag().as_str().unwrap_or_default()
    }

    /// Moves it out, and leaves one without text.
    pub fn take(&mut self) -> Self {
        Self { written: std::mem::replace(&mut self.written, Value::NULL), ..*self }
    }

    pub fn compile(&self, limits: &Limits) -> Result<Code> {
        let written = self.written.under_tag();
        let text = if let Value::String(text) = written { text } else { &Text::default() };
        syntax::compile(text, self.entry, self.delimiters.unwrap_or_default(), limits)
    }

    /// What stands for a removed key where a marker below could bring it back.
    pub fn omitting() -> Self {
        Self::new(OMIT, Entry::Expression, Some(Delimiters::Both))
    }

    /// Whether it is a lone marker, or an expression of an HCL file, that is no string.
    pub fn may_give_map(&self, limits: &Limits) -> bool {
        use code::Kind::{Constant, Template, Verbatim};
        let is_no_text =
            |code: Code| !matches!(code.root().kind, Template(_) | Constant(_) | Verbatim);
        match self.tag {
            None => self.text() != OMIT && self.compile(limits).is_ok_and(is_no_text),
            tag => tag == Some(Tag::Merge),
        }
    }

    pub fn as_text(&self) -> CodeText<'_> {
        let delimiters = self.delimiters.unwrap_or_default();
        CodeText { text: self.text(), entry: self.entry, delimiters }
    }
}

impl Node {
    pub fn new(kind: Kind, span: Span) -> Self {
        Self { kind, span }
    }

    #[inline]
    pub fn scalar(value: impl Into<Value>, span: Span) -> Self {
        Self::new(Kind::Value(value.into()), span)
    }

    /// The root of a file with no data in it.
    pub fn blank() -> Self {
        Self::new(Kind::Mapping(Members::default()), Span::default())
    }

    pub fn is_secret(&self) -> bool {
        match &self.kind {
            Kind::Value(value) => value.is_sensitive(),
            Kind::Sequence(members) | Kind::Mapping(members) => members.is_secret,
            Kind::Code { is_secret, .. } => *is_secret,
            Kind::UnknownKey(_) => false,
        }
    }

    #[must_use]
    pub fn secret_if(mut self, is_marked: bool) -> Self {
        match &mut self.kind {
            Kind::Value(value) if is_marked => *value = value.clone().sensitive(),
            Kind::Sequence(Members { is_secret, .. })
            | Kind::Mapping(Members { is_secret, .. })
            | Kind::Code { is_secret, .. } => *is_secret |= is_marked,
            _ => {}
        }
        self
    }

    /// The nodes directly inside this one, keys too.
    pub fn members(&self) -> Members {
        match self.kind {
            Kind::Sequence(members) | Kind::Mapping(members) => members,
            _ => Members::default(),
        }
    }

    pub fn is_code(&self) -> bool {
        matches!(self.kind, Kind::Code { .. })
    }
}
