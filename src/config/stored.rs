//! The serialised form of a raw config.
//!
//! The tree is a flat list of tokens in pre-order, with numbers as text. So it keeps its key order
//! and exact numbers in any serde format, self-describing or not, whatever that format's depth limit.
//! Formats that number their variants rely on the order here: add new ones at the end.

use std::sync::Arc;

use serde::de::Error as _;
use serde::ser::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::RawConfig;
use crate::document::{
    Document, Entry, Kind, Marked, Node, Sources, Spelled, Template, first_repeat,
};
use crate::error::{Error, Result, Span};
use crate::format::Format;
use crate::limits::Limits;
use crate::syntax::{self, Delimiters};
use crate::value::{Mark, Number, Path, Type, Value};

const VERSION: u32 = 1;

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
}

fn known_version<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u32, D::Error> {
    match u32::deserialize(deserializer)? {
        VERSION => Ok(VERSION),
        other => Err(D::Error::custom(format!(
            "this raw config has format version {other}, and this release reads {VERSION}"
        ))),
    }
}

/// Fails on what it could not give back: an unknown or a typed null, or more than the default
/// [`Limits`] can read.
impl Serialize for RawConfig {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut tree = Vec::new();
        let stored = flatten(&self.document().root, &mut tree).and_then(|()| rebuild(&tree));
        stored.map_err(|error| {
            S::Error::custom(format!("this raw config cannot be stored: {}", error.kind()))
        })?;
        Stored { version: VERSION, key: self.key().map(String::from), tree }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for RawConfig {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Stored { key, tree, .. } = Stored::deserialize(deserializer)?;
        let root = rebuild(&tree).map_err(|error| {
            D::Error::custom(format!("this raw config is damaged: {}", error.kind()))
        })?;
        Ok(Self::of_parsed(Document::new(root, Sources::default()), key.map(Into::into)))
    }
}

fn flatten(node: &Node, tokens: &mut Vec<Token>) -> Result<()> {
    match &node.kind {
        Kind::Value(value) if let Some(opened) = Node::opened(value, node.span) => {
            tokens.extend(
                value
                    .as_sequence()
                    .is_some_and(|items| items.is_set())
                    .then(|| Token::Set(String::new())),
            );
            flatten(&opened, tokens)?;
        }
        Kind::Value(value) => tokens.push(scalar_token(value)?),
        Kind::Spelled(spelled) => {
            tokens.extend(
                spelled.format.map(|format| Token::Spelled(spelled.text.to_string(), format)),
            );
            tokens.push(scalar_token(&spelled.value)?);
        }
        Kind::Sequence(items) => {
            tokens.push(Token::List(items.len()));
            items.iter().try_for_each(|item| flatten(item, tokens))?;
        }
        Kind::Mapping(entries) => {
            tokens.push(Token::Map(entries.len()));
            entries
                .iter()
                .flat_map(|entry| [&entry.key, &entry.value])
                .try_for_each(|node| flatten(node, tokens))?;
        }
        Kind::Secret(inner) => {
            tokens.push(Token::Sensitive(String::new()));
            flatten(inner, tokens)?;
        }
        Kind::Template(_, template) => tokens.push(match template.entry {
            syntax::Entry::Template => Token::Template(template.text().into(), template.delimiters),
            syntax::Entry::Expression => Token::Code(template.text().into(), template.delimiters),
        }),
        Kind::Marked(_, marked) => {
            let pattern = marked.pattern.to_string();
            tokens.push(if marked.mark == Mark::Set {
                Token::Set(pattern)
            } else {
                Token::Sensitive(pattern)
            });
            flatten(&marked.inner, tokens)?;
        }
        Kind::Layered(_, layers) => {
            tokens.push(Token::Layered);
            layers.iter().try_for_each(|layer| flatten(layer, tokens))?;
        }
    }
    Ok(())
}

fn scalar_token(value: &Value) -> Result<Token> {
    Ok(match value {
        Value::Null(null) if *null.ty() == Type::Dynamic => Token::Null,
        Value::Bool(flag) => Token::Bool(*flag),
        Value::Number(number) => Token::Number(number.to_exact_text()),
        Value::String(text) => Token::Text(text.to_string()),
        _ => return Err(Error::format("it holds an unknown or a typed null")),
    })
}

fn rebuild(tokens: &[Token]) -> Result<Node> {
    let mut tokens = tokens.iter();
    let root = next_node(&mut tokens, 0, 0)?;
    if tokens.next().is_some() {
        Err(Error::format("its tree goes on after its end"))
    } else {
        Ok(root)
    }
}

fn next_node(
    tokens: &mut std::slice::Iter<'_, Token>,
    depth: usize,
    wrappers: usize,
) -> Result<Node> {
    Limits::DEFAULT.check_nesting(depth)?;
    let token = tokens
        .next()
        .filter(|_| wrappers <= WRAPPERS_MAX)
        .ok_or_else(|| Error::format("its tree ends too early"))?;
    let kind = match token {
        Token::List(length) => Kind::Sequence(
            (0..*length).map(|_| next_node(tokens, depth + 1, wrappers)).collect::<Result<_>>()?,
        ),
        Token::Map(length) => next_mapping(tokens, *length, depth + 1, wrappers)?,
        Token::Layered => Kind::Layered(
            0..0,
            Arc::new([
                next_node(tokens, depth, wrappers + 1)?,
                next_node(tokens, depth, wrappers + 1)?,
            ]),
        ),
        Token::Spelled(..) | Token::Sensitive(_) | Token::Set(_) => {
            wrapped(token, next_node(tokens, depth, wrappers + 1)?)?
        }
        leaf => leaf_kind(leaf)?,
    };
    Ok(Node::new(kind, Span::default()))
}

fn next_mapping(
    tokens: &mut std::slice::Iter<'_, Token>,
    length: usize,
    depth: usize,
    wrappers: usize,
) -> Result<Kind> {
    let mut entries = Vec::new();
    for _ in 0..length {
        entries.push(Entry {
            key: next_node(tokens, depth, wrappers)?,
            value: next_node(tokens, depth, wrappers)?,
        });
    }
    let is_text = |key: &Node| match &key.kind {
        Kind::Spelled(spelled) => spelled.value.as_str().is_some(),
        other => matches!(other, Kind::Value(Value::String(_)) | Kind::Template(..)),
    };
    if !entries.iter().all(|entry| is_text(&entry.key)) || first_repeat(&entries).is_some() {
        return Err(Error::format("a key is repeated, or is not text"));
    }
    Ok(Kind::Mapping(entries.into()))
}

fn wrapped(token: &Token, inner: Node) -> Result<Kind> {
    let marked = |mark, pattern: &str, inner| {
        let pattern = if pattern.is_empty() { Path::default() } else { pattern.parse()? };
        Ok(Kind::Marked(0, Arc::new(Marked { mark, pattern, inner })))
    };
    match (token, &inner.kind) {
        (Token::Spelled(text, format), Kind::Value(value)) => {
            Ok(Kind::Spelled(Arc::new(Spelled {
                value: value.clone(),
                text: text.as_str().into(),
                format: Some(*format),
            })))
        }
        (Token::Sensitive(pattern), _) if pattern.is_empty() => Ok(inner.secret().kind),
        (Token::Sensitive(pattern), _) => marked(Mark::Sensitive, pattern, inner),
        (Token::Set(pattern), _) => marked(Mark::Set, pattern, inner),
        _ => Err(Error::format("a spelling belongs to no scalar")),
    }
}

fn leaf_kind(token: &Token) -> Result<Kind> {
    let template = |text: &str, entry, delimiters| {
        let ast = syntax::parse(text, entry, delimiters, &Limits::DEFAULT)?;
        Ok(Kind::Template(0, Arc::new(Template { text: text.into(), ast, entry, delimiters })))
    };
    Ok(Kind::Value(match token {
        Token::Template(text, delimiters) => {
            return template(text, syntax::Entry::Template, *delimiters);
        }
        Token::Code(text, delimiters) => {
            return template(text, syntax::Entry::Expression, *delimiters);
        }
        Token::Bool(flag) => Value::Bool(*flag),
        Token::Number(text) => Number::from_exact_text(text)?.into(),
        Token::Text(text) => text.as_str().into(),
        _ => Value::NULL,
    }))
}
