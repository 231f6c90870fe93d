//! The serialised form of a raw config.
//!
//! The tree is a flat list of tokens in pre-order, with numbers as text. So it keeps its key order
//! and exact numbers in any serde format, self-describing or not, whatever that format's depth limit.
//! Formats that number their variants rely on the order here: add new ones at the end.

use serde::de::Error as _;
use serde::ser::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::merger::Merger;
use super::program::Program;
use super::raw::RawConfig;
use super::slots::Beneath;
use crate::document::{Document, Kind, Loose, Node, NodeId, Tag, Template, Tree};
use crate::error::{Error, Result};
use crate::format::Format;
use crate::limits::{Limit, Limits};
use crate::source::{SourceMap, Span};
use crate::syntax::{Delimiters, Entry};
use crate::value::{Mark, Number, Path, Role, Spelling, Type, Value};

/// A config is stored in the earliest version that can hold it.
const LATEST_VERSION: u32 = 3;

/// Marks and layers wrap a node without being a level of the document.
const WRAPPERS_MAX: usize = 250;

#[derive(Serialize, Deserialize)]
#[serde(rename = "RawConfig")]
struct Stored {
    #[serde(deserialize_with = "known_version")]
    version: u32,
    key: Option<String>,
    tree: Vec<Token>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Token {
    Null,
    Bool(bool),
    /// A decimal, `+Inf`, `-Inf`, or `numerator/denominator`.
    Number(String),
    /// Text that is never scanned for markers.
    Text(String),
    Template(String, Delimiters),
    /// An expression without markers around it, from an HCL file.
    Code(String, Delimiters),
    /// That many nodes follow.
    List(usize),
    /// That many keys follow, each with its value.
    Map(usize),
    /// How the next node, a scalar, is written in this format.
    Spelled(String, Format),
    /// The next node is sensitive at this path within it; all of it, if the path is empty.
    Sensitive(String),
    /// The next node is a set at this path within it.
    Set(String),
    /// A template follows, then the layer below it.
    Layered,
    // These came with version 2.
    /// A map follows, then the lone marker below it.
    OverMarker,
    /// That many maps follow, to be merged as layers. They have computed keys.
    Merged(usize),
    /// The next node, a template, has this tag.
    Tagged(Tag),
    /// A number past the limit, which is nothing but this spelling.
    Oversized(String, Format),
    // These came with version 3.
    /// The next node has this YAML tag, which passes through.
    KeptTag(String),
}

impl Token {
    /// The first version that has it.
    fn version(&self) -> u32 {
        match self {
            Self::KeptTag(_)
            | Self::Tagged(Tag::Merge)
            | Self::Template(_, Delimiters::Shell)
            | Self::Code(_, Delimiters::Shell) => 3,
            Self::OverMarker | Self::Merged(_) | Self::Tagged(_) | Self::Oversized(..) => 2,
            _ => 1,
        }
    }
}

fn known_version<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u32, D::Error> {
    match u32::deserialize(deserializer)? {
        known @ 1..=LATEST_VERSION => Ok(known),
        other => Err(D::Error::custom(format!(
            "this raw config has format version {other}, and this release reads 1 to {LATEST_VERSION}"
        ))),
    }
}

/// Fails on what it could not give back: an unknown or a typed null, or more than the default
/// [`Limits`] can read.
impl Serialize for RawConfig {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut writer =
            Writer { program: &self.program, tokens: Vec::new(), is_in_unmerged: false };
        let stored = self
            .program
            .dotenv_variable("it holds a variable of a dotenv file")
            .map_or_else(|| writer.layers(self.document().root), Err)
            .and_then(|()| rebuild(&writer.tokens, None));
        stored.map_err(|error| {
            S::Error::custom(format!("this raw config cannot be stored: {}", error.kind()))
        })?;
        let version = writer.tokens.iter().map(Token::version).max().unwrap_or(1);
        Stored { version, key: self.key().map(String::from), tree: writer.tokens }
            .serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for RawConfig {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Stored { key, tree, .. } = Stored::deserialize(deserializer)?;
        rebuild(&tree, key).map_err(|error| {
            D::Error::custom(format!("this raw config is damaged: {}", error.kind()))
        })
    }
}

struct Writer<'a> {
    program: &'a Program,
    tokens: Vec<Token>,
    is_in_unmerged: bool,
}

impl Writer<'_> {
    /// The node `top`, and the layers below it that it reads.
    fn layers(&mut self, top: NodeId) -> Result<()> {
        let tree = self.program.tree();
        for id in tree.layers(top) {
            let reads_below = matches!(self.program.beneath(id), Some(Beneath::Layer { .. }))
                || self.is_in_unmerged && tree.notes(id).below.is_some();
            // What a map has replaced also keeps it from inheriting through its parent.
            let stops_inheriting = self.program.tables.summary.has_maps_over_markers
                && matches!(tree[id].kind, Kind::Mapping(_))
                && tree.notes(id).below.is_some();
            if !reads_below {
                self.tokens.extend(stops_inheriting.then_some(Token::OverMarker));
                self.node(id, Role::Value)?;
                self.tokens.extend(stops_inheriting.then_some(Token::Null));
                return Ok(());
            }
            self.tokens.push(if tree[id].is_code() { Token::Layered } else { Token::OverMarker });
            self.node(id, Role::Value)?;
        }
        Ok(())
    }

    fn node(&mut self, id: NodeId, role: Role) -> Result<()> {
        let (tree, tokens) = (self.program.tree(), &mut self.tokens);
        let (node, notes) = (&tree[id], tree.notes(id));
        tokens.extend(notes.marks.iter().rev().map(|(mark, pattern)| match mark {
            Mark::Sensitive => Token::Sensitive(pattern.to_string()),
            Mark::Set => Token::Set(pattern.to_string()),
        }));
        tokens.extend(node.is_secret().then(|| Token::Sensitive(String::new())));
        if self.is_in_unmerged && (notes.directive.is_some() || tree.is_merged_in(id)) {
            return Err(Error::format(
                "how its layers merge is not known before it is interpolated",
            ));
        }
        let tag = tree.tag(node).filter(|_| notes.unmerged.is_empty());
        tokens.extend(tag.map(|tag| Token::KeptTag(tag.to_string())));
        match &node.kind {
            Kind::Value(value) => self.value(value.exposed().under_tag(), role),
            Kind::UnknownKey(key) => self.value(&key.value, role),
            Kind::Sequence(items) => {
                tokens.extend(items.is_set.then(|| Token::Set(String::new())));
                tokens.push(Token::List(items.count()));
                items.ids().try_for_each(|item| self.layers(item))
            }
            Kind::Mapping(members) if notes.unmerged.is_empty() => {
                tokens.push(Token::Map(members.count() / 2));
                members.entries().try_for_each(|(key, value)| {
                    self.node(key, Role::Key).and_then(|()| self.layers(value))
                })
            }
            Kind::Mapping(_) => {
                tokens.push(Token::Merged(notes.unmerged.len()));
                let outer = std::mem::replace(&mut self.is_in_unmerged, true);
                let written =
                    notes.unmerged.iter().try_for_each(|map| self.node(*map, Role::Value));
                self.is_in_unmerged = outer;
                written
            }
            Kind::Code { id, .. } => {
                let code = tree[*id].as_text();
                tokens.extend(tree[*id].tag.map(Token::Tagged));
                tokens.push(match code.entry {
                    Entry::Template => Token::Template(code.text.into(), code.delimiters),
                    Entry::Expression => Token::Code(code.text.into(), code.delimiters),
                });
                Ok(())
            }
        }
    }

    fn value(&mut self, value: &Value, role: Role) -> Result<()> {
        let spelling =
            value.spelling().filter(|spelling| role == Role::Key || spelling.role != Role::Key);
        let token = match (value, spelling) {
            (Value::Sensitive(secret), _) => {
                self.tokens.push(Token::Sensitive(String::new()));
                return self.value(secret.exposed(), role);
            }
            (Value::Tagged(tagged), _) => {
                self.tokens.push(Token::KeptTag(tagged.tag().to_string()));
                return self.value(tagged.content(), role);
            }
            (Value::Sequence(items), _) => {
                self.tokens.extend(items.is_set().then(|| Token::Set(String::new())));
                self.tokens.push(Token::List(items.len()));
                return items.iter().try_for_each(|item| self.value(item, Role::Value));
            }
            (Value::Mapping(entries), _) => {
                self.tokens.push(Token::Map(entries.len()));
                return entries.iter().try_for_each(|(key, value)| {
                    self.value(&key.clone().into(), Role::Key)
                        .and_then(|()| self.value(value, Role::Value))
                });
            }
            (Value::Number(number), Some(spelling)) if number.value().is_err() => {
                self.tokens.push(Token::Oversized(spelling.text.to_string(), spelling.format));
                return Ok(());
            }
            (Value::Number(number), _) => Token::Number(number.to_exact_text()),
            (Value::Null(null), _) if *null.ty() == Type::Dynamic => Token::Null,
            (Value::String(text), _) => Token::Text(text.to_string()),
            (other, _) => Token::Bool(
                other
                    .as_bool()
                    .ok_or_else(|| Error::format("it holds an unknown or a typed null"))?,
            ),
        };
        self.tokens.extend(
            spelling.map(|spelling| Token::Spelled(spelling.text.to_string(), spelling.format)),
        );
        self.tokens.push(token);
        Ok(())
    }
}

fn rebuild(tokens: &[Token], key: Option<String>) -> Result<RawConfig> {
    let mut reader = Reader { tokens: tokens.iter(), tree: Tree::default() };
    let root = reader.node(Level::default())?;
    if reader.tokens.next().is_some() {
        return Err(Error::format("its tree goes on after its end"));
    }
    let document = Document::new(reader.tree, root, SourceMap::default());
    let config = RawConfig::of_scanned(document, Limits::DEFAULT, key.map(Into::into));
    config.program.check_syntax().map(|()| config)
}

struct Reader<'t> {
    tokens: std::slice::Iter<'t, Token>,
    tree: Tree,
}

/// What lies around a node.
#[derive(Clone, Copy, Default)]
struct Level {
    depth: usize,
    wrappers: usize,
    is_key: bool,
}

impl Reader<'_> {
    fn node(&mut self, level: Level) -> Result<Loose> {
        Limits::DEFAULT.check_nesting(level.depth)?;
        let token = self.tokens.next().filter(|_| level.wrappers <= WRAPPERS_MAX);
        let token = token.ok_or_else(|| Error::format("its tree ends too early"))?;
        let deeper = Level { depth: level.depth + 1, is_key: false, ..level };
        let wrapped = Level { wrappers: level.wrappers + 1, ..level };
        match token {
            Token::List(length) => {
                let items = (0..*length).map(|_| self.node(deeper)).collect::<Result<Vec<_>>>()?;
                Ok(Node::new(Kind::Sequence(self.tree.members_with_notes(items)), Span::default())
                    .into())
            }
            Token::Map(length) => self.mapping(*length, deeper),
            Token::Merged(count) => self.merged(*count, wrapped),
            Token::Layered | Token::OverMarker => {
                let (mut top, below) = (self.node(wrapped)?, self.node(wrapped)?);
                top.notes.below = Some(self.tree.push(below));
                Ok(top)
            }
            Token::Spelled(..)
            | Token::Sensitive(_)
            | Token::Set(_)
            | Token::Tagged(_)
            | Token::KeptTag(_) => {
                let inner = self.node(wrapped)?;
                self.wrapped(token, inner, level)
            }
            leaf => self.leaf(leaf).map(Loose::from),
        }
    }

    #[inline(never)]
    fn mapping(&mut self, length: usize, level: Level) -> Result<Loose> {
        let mut members = Vec::new();
        for _ in 0..length {
            members.extend([self.node(Level { is_key: true, ..level })?, self.node(level)?]);
        }
        let is_text = |key: &Loose| {
            matches!(key.node.kind, Kind::Value(Value::String(_)) | Kind::Code { .. })
        };
        let has_text_keys = members.iter().step_by(2).all(is_text);
        let members = self.tree.members_with_notes(members);
        if !has_text_keys || self.tree.first_repeat(members).is_some() {
            return Err(Error::format("a key is repeated, or is not text"));
        }
        Ok(Node::new(Kind::Mapping(members), Span::default()).into())
    }

    #[inline(never)]
    fn merged(&mut self, count: usize, level: Level) -> Result<Loose> {
        let maps = (0..count)
            .map(|_| self.node(level).map(|map| self.tree.push(map)))
            .collect::<Result<Vec<_>>>()?;
        let mut merger = Merger::new(&mut self.tree);
        match maps.iter().all(|map| merger.is_map(*map)) {
            true => Ok(merger.maps(&maps, false)),
            false => Err(Error::format("a layer of a map is no map")),
        }
    }

    #[inline(never)]
    fn wrapped(&mut self, token: &Token, mut inner: Loose, level: Level) -> Result<Loose> {
        let parsed =
            |pattern: &str| if pattern.is_empty() { Ok(Path::default()) } else { pattern.parse() };
        let takes_tag = !level.is_key && self.tree.tag(&inner.node).is_none();
        match (token, &mut inner.node.kind) {
            (Token::KeptTag(tag), _)
                if takes_tag
                    && tag.starts_with('!')
                    && tag.bytes().all(|it| it.is_ascii_graphic()) =>
            {
                inner.node = self.tree.tagged(inner.node, Some(&tag.as_str().into()))
            }
            (Token::Spelled(text, format), Kind::Value(value)) => {
                let role = if level.is_key { Role::Key } else { Role::Value };
                *value = value.clone().spelled(Spelling {
                    text: text.as_str().into(),
                    format: *format,
                    role,
                });
            }
            (Token::Tagged(tag), Kind::Code { id, .. }) => {
                self.tree.codes_mut()[id.index()].tag = Some(*tag)
            }
            (Token::Sensitive(pattern), _) if pattern.is_empty() => {
                inner.node = inner.node.secret_if(true)
            }
            (Token::Set(pattern), Kind::Sequence(items)) if pattern.is_empty() => {
                items.is_set = true
            }
            (Token::Sensitive(pattern), _) => {
                inner.notes.marks.push((Mark::Sensitive, parsed(pattern)?))
            }
            (Token::Set(pattern), _) => inner.notes.marks.push((Mark::Set, parsed(pattern)?)),
            _ => {
                return Err(Error::format(
                    "a spelling belongs to no scalar, or a tag does not fit its place",
                ));
            }
        }
        Ok(inner)
    }

    #[inline(never)]
    fn leaf(&mut self, token: &Token) -> Result<Node> {
        let mut code = |text: &str, entry, delimiters| {
            Ok(self.tree.code(Template::new(text, entry, Some(delimiters)), Span::default()))
        };
        let value: Value = match token {
            Token::Template(text, delimiters) => return code(text, Entry::Template, *delimiters),
            Token::Code(text, delimiters) => return code(text, Entry::Expression, *delimiters),
            Token::Null => Value::NULL,
            Token::Bool(flag) => (*flag).into(),
            Token::Number(text) => Number::from_exact_text(text)?.into(),
            Token::Oversized(text, format) => Number::spelled(
                Err(Limit::NumberBits(Limits::DEFAULT.number_bits)),
                Spelling::of_value(text, *format),
            )
            .into(),
            Token::Text(text) => text.as_str().into(),
            _ => return Err(Error::internal("a stored container was read as a scalar")),
        };
        Ok(Node::scalar(value, Span::default()))
    }
}
