//! A tree of data that remembers its file, as hosts see it.

use std::convert::Infallible;
use std::fmt;
use std::sync::Arc;

use serde::{Serialize, Serializer};

use super::node::{Kind, Node, NodeId};
use super::tree::{Loose, Tree};
use super::view::{Content, Fills, Shape, View};
use crate::error::{Error, Result};
use crate::format::Format;
use crate::limits::Limits;
use crate::options::Options;
use crate::source::{Location, Source, SourceKind, SourceMap, Span};
use crate::value::{Path, SENSITIVE_TEXT, UNKNOWN_TEXT, Value, capture};

/// A tree of data with the position of each part, and its keys in the order that they are written.
///
/// Reading one interpolates nothing. It is cheap to clone. `Debug` redacts sensitive parts, while
/// [`Document::to_text`] and `Serialize` write them.
///
/// ```
/// use hil_eval::{Document, Format};
///
/// let document = Document::parse(r#"{"z": 1.10, "a": [true]}"#, Format::Json)?;
/// assert_eq!(document.get(&"a[0]".parse()?), Some(true.into()));
/// assert!(document.to_text(Format::Json)?.starts_with("{\n  \"z\": 1.10,"));
/// # Ok::<(), hil_eval::Error>(())
/// ```
#[derive(Clone)]
pub struct Document {
    content: Content,
    pub(crate) root: NodeId,
}

impl Document {
    pub(crate) fn new(mut tree: Tree, root: impl Into<Loose>, sources: SourceMap) -> Self {
        let root = tree.push(root);
        Self::at_root(tree, root, sources)
    }

    pub(crate) fn at_root(tree: impl Into<Arc<Tree>>, root: NodeId, sources: SourceMap) -> Self {
        Self { content: Content { tree: tree.into(), sources, fills: None }, root }
    }

    /// A document of any `Serialize` data, with its keys in the order that they are given.
    pub fn from_serialize(data: impl Serialize) -> Result<Self> {
        Self::capture(data, &Limits::DEFAULT)
    }

    /// Like [`Document::from_serialize`], within the limits of `options`.
    pub fn from_serialize_with(data: impl Serialize, options: &Options) -> Result<Self> {
        Self::capture(data, &options.limits)
    }

    pub(crate) fn capture(data: impl Serialize, limits: &Limits) -> Result<Self> {
        let mut tree = Tree::default();
        let root = capture(&mut tree, &data, limits)?;
        Ok(Self::new(tree, root, SourceMap::default()))
    }

    /// The one document among those of a file.
    pub fn only(documents: Vec<Document>) -> Result<Self> {
        let mut documents = documents.into_iter();
        match (documents.next(), documents.next()) {
            (Some(only), None) => Ok(only),
            (_, second) => Err(Error::format("expected one document, found several")
                .located(second.and_then(|second| second.location(&Path::default())))
                .without_excerpts()),
        }
    }

    /// The format of the first file that went into it.
    pub fn format(&self) -> Option<Format> {
        self.sources().first().map(|input| input.format)
    }

    /// All the data.
    pub fn to_value(&self) -> Value {
        self.view().to_value().for_host()
    }

    /// The data at `path`.
    pub fn get(&self, path: &Path) -> Option<Value> {
        self.view_at(path).map(|view| view.to_value().for_host())
    }

    /// The part at `path` as a document, whose errors still point into the file.
    ///
    /// ```
    /// use hil_eval::{Document, Format};
    ///
    /// let all = Document::parse(r#"{"db": {"port": "high"}}"#, Format::Json)?;
    /// let db = all.at(&"db".parse()?).unwrap();
    /// let error = db.deserialize::<std::collections::HashMap<String, u16>>().unwrap_err();
    /// assert!(error.to_string().starts_with("<input>:1:17: port:"));
    /// # Ok::<(), hil_eval::Error>(())
    /// ```
    pub fn at(&self, path: &Path) -> Option<Self> {
        let mut part = self.copy_of(self.view_at(path)?);
        part.sources_mut().holds_secrets |= self.view().holds_secret();
        Some(part)
    }

    /// Where the value at `path` is written. For a computed value, that is its template.
    pub fn location(&self, path: &Path) -> Option<Location> {
        self.sources().locate(self.view_at(path)?.span)
    }

    /// Whether any part of it is marked as sensitive.
    pub fn contains_sensitive(&self) -> bool {
        self.view().holds_secret()
    }

    /// A copy for logs, with fixed text in place of each sensitive part and each unknown.
    ///
    /// ```
    /// use hil_eval::{Document, Value};
    ///
    /// let login = Value::object([("user", "ada".into()), ("pw", Value::from("x").sensitive())]);
    /// let shown = serde_json::json!(Document::from(login).redacted());
    /// assert_eq!(shown, serde_json::json!({"pw": "(sensitive value)", "user": "ada"}));
    /// ```
    #[must_use]
    pub fn redacted(&self) -> Self {
        fn copy(tree: &mut Tree, view: View<'_>) -> Node {
            let is_unknown = view.as_value().is_some_and(Value::is_unknown)
                || view.entries().any(|(key, _)| key.is_unknown());
            if view.is_sensitive || is_unknown {
                let text = if view.is_sensitive { SENSITIVE_TEXT } else { UNKNOWN_TEXT };
                return Node::scalar(text, view.span);
            }
            let Ok(node) =
                tree.rebuilt(view, |tree, _, it| Ok::<_, Infallible>(Some(copy(tree, it))));
            node
        }
        let mut tree = Tree::default();
        let root = copy(&mut tree, self.view().ordered_for(self.format()));
        let mut redacted = Self::new(tree, root, self.sources().clone());
        redacted.sources_mut().holds_secrets |= self.contains_sensitive();
        redacted
    }

    /// The same data as plain text that no scan takes for templates, with `name` for its place.
    pub(crate) fn into_literal(self, name: &str) -> Self {
        let (mut tree, root, _) = self.into_parts();
        tree.is_scanned = true;
        tree.ids().for_each(|id| tree[id].span = Span::new(0, name.len().max(1)));
        let mut sources = SourceMap::one(Source::named(name, SourceKind::Data), Format::Json, None);
        sources.holds_moved_spellings = true;
        Self::at_root(tree, root, sources)
    }

    #[inline]
    pub(crate) fn tree(&self) -> &Tree {
        &self.content.tree
    }

    #[inline]
    pub(crate) fn sources(&self) -> &SourceMap {
        &self.content.sources
    }

    pub(crate) fn sources_mut(&mut self) -> &mut SourceMap {
        &mut self.content.sources
    }

    pub(crate) fn fills(&self) -> Option<&Fills> {
        self.content.fills.as_deref()
    }

    pub(crate) fn with_fills(&self, fills: Fills) -> Self {
        let mut filled = self.clone();
        filled.content.fills = Some(Arc::new(fills));
        filled
    }

    pub(crate) fn view(&self) -> View<'_> {
        View::of_root(&self.content, self.root)
    }

    pub(crate) fn view_at(&self, path: &Path) -> Option<View<'_>> {
        path.iter().try_fold(self.view(), View::member)
    }

    fn copy_of(&self, view: View<'_>) -> Self {
        let mut tree = Tree::default();
        let root = tree.copied(view);
        Self::new(tree, root, self.sources().clone())
    }

    /// The tree, to be changed: its fills are in place, and each place has a node of its own.
    pub(crate) fn into_parts(self) -> (Tree, NodeId, SourceMap) {
        if self.content.fills.is_some() {
            return self.copy_of(self.view()).into_parts();
        }
        let Content { tree, sources, .. } = self.content;
        if !tree.has_shared_nodes {
            return (Arc::unwrap_or_clone(tree), self.root, sources);
        }
        let mut copy = Tree::default();
        let root = copy.unshared(&tree, &tree[self.root]);
        let root = copy.push(root);
        copy.is_scanned = tree.is_scanned;
        (copy, root, sources)
    }

    /// Whether the file had no data in it.
    pub(crate) fn is_blank(&self) -> bool {
        let root = &self.tree()[self.root];
        matches!(root.kind, Kind::Mapping(entries) if entries.count() == 0)
            && root.span.range().is_empty()
    }
}

impl From<Value> for Document {
    fn from(value: Value) -> Self {
        Self::new(Tree::default(), Node::scalar(value, Span::default()), SourceMap::default())
    }
}

impl fmt::Debug for Document {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_value().fmt(f)
    }
}

impl Serialize for Document {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let view = self.view().ordered_for(Some(Format::Json));
        view.serialize(serializer).map_err(|error| match view.first_tagged() {
            Some(key) if !key.is_empty() => serde::ser::Error::custom(format!(
                "{key}: a value with a YAML tag cannot be serialised"
            )),
            _ => error,
        })
    }
}

impl Serialize for View<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        use serde::ser::{Error, SerializeMap, SerializeSeq};

        match self.shape() {
            Shape::Scalar(_) | Shape::Tagged(_) => self.to_value().serialize(serializer),
            Shape::Sequence(length) => {
                let mut sequence = serializer.serialize_seq(Some(length))?;
                self.items().try_for_each(|item| sequence.serialize_element(&item))?;
                sequence.end()
            }
            Shape::Mapping(_) if self.entries().any(|(key, _)| key.is_unknown()) => {
                Err(S::Error::custom("an unknown key cannot be serialised"))
            }
            Shape::Mapping(length) => {
                let mut mapping = serializer.serialize_map(Some(length))?;
                self.entries()
                    .try_for_each(|(key, value)| mapping.serialize_entry(key.text, &value))?;
                mapping.end()
            }
        }
    }
}
