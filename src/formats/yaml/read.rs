//! What a YAML file means: the core schema of YAML 1.2, keys as text, and merge keys.

use std::collections::HashSet;

use super::compose::{Dialect, Pair, Scalar, compose};
use super::outline::Outline;
use super::quoting::looks_typed;
use super::tags::merges_tagged;
use crate::document::{Kind, Members, Node, Tag, Template, Tree};
use crate::error::{Error, Result};
use crate::format::Format;
use crate::formats::hint::NO_BREAK_SPACE;
use crate::formats::{number, scalar};
use crate::limits::Limits;
use crate::source::{SourceMap, Span};
use crate::syntax::{Delimiters, Entry};
use crate::value::{Number, Role, Spelling, Text, Value};

/// About what a parsed template takes up: at the least, and for each byte of dense code.
const TEMPLATE_BYTES: u64 = 64;
const TREE_BYTES_PER_BYTE: u64 = 8;

/// Reads the documents of a file. Empty ones are skipped, and a file with no other is blank.
pub(crate) fn read(
    text: &str,
    tree: &mut Tree,
    sources: &SourceMap,
    limits: &Limits,
    outline: Option<&mut Outline>,
) -> Result<Vec<Node>> {
    let documents = compose(text, tree, &File { text, sources, limits }, limits, outline)?;
    let roots: Vec<Node> = documents.into_iter().flatten().collect();
    Ok(if roots.is_empty() { vec![Node::blank()] } else { roots })
}

/// The null, bool or number that unquoted text stands for in the core schema, with its spelling.
/// `None` for a string.
pub(crate) fn core_scalar(text: &str, limits: &Limits) -> Result<Option<Value>> {
    let word = |value: Value| Ok(Some(scalar::spelled(value, text, Format::Yaml)));
    let number = match text {
        "" | "~" | "null" | "Null" | "NULL" => return word(Value::NULL),
        "true" | "True" | "TRUE" => return word(true.into()),
        "false" | "False" | "FALSE" => return word(false.into()),
        ".nan" | ".NaN" | ".NAN" => return Err(number::not_a_number()),
        _ if !text.starts_with(|first| matches!(first, '0'..='9' | '-' | '+' | '.')) => {
            return Ok(None);
        }
        _ if matches!(text.strip_prefix(['-', '+']).unwrap_or(text), ".inf" | ".Inf" | ".INF") => {
            Ok(Number::infinity(text.starts_with('-')))
        }
        _ if let Some(digits) = text.strip_prefix("0x") => number::in_radix(digits, 16, limits),
        _ if let Some(digits) = text.strip_prefix("0o") => number::in_radix(digits, 8, limits),
        _ if text.bytes().all(|byte| byte.is_ascii_digit() || b"+-.eE".contains(&byte)) => {
            Number::parse(text, limits.number_bits)
        }
        _ => return Ok(None),
    };
    Ok(scalar::number(number, text, Format::Yaml).ok())
}

struct File<'a> {
    text: &'a str,
    sources: &'a SourceMap,
    limits: &'a Limits,
}

impl Dialect for File<'_> {
    const ENDS_LAST_LINE: bool = true;
    fn value(&self, scalar: &Scalar<'_>, tree: &mut Tree) -> Result<Node> {
        self.check_spaces(scalar)?;
        let typed = match scalar.tag.as_deref() {
            None if scalar.style.is_plain() => core_scalar(&scalar.text, self.limits)?,
            Some(name) if let Some(tag) = tag_of_code(name, &scalar.text) => {
                let mut code = Template::new(&*scalar.text, Entry::Template, None);
                code.tag = Some(tag);
                return Ok(tree.code(code, scalar.span));
            }
            None | Some("str") => None,
            Some(tag) => Some(self.tagged(tag, &scalar.text)?),
        };
        Ok(typed
            .map_or_else(|| self.string(scalar, Role::Value), |it| Node::scalar(it, scalar.span)))
    }

    fn key(&self, scalar: &Scalar<'_>) -> Result<Option<Node>> {
        self.check_spaces(scalar)?;
        match scalar.tag.as_deref() {
            None if scalar.style.is_plain() && scalar.text == "<<" => return Ok(None),
            Some("merge") => return Ok(None),
            None | Some("str") => {}
            Some(tag) => _ = self.tagged(tag, &scalar.text)?,
        }
        Ok(Some(self.string(scalar, Role::Key)))
    }

    fn keeps_tag(&self, name: Option<&str>) -> bool {
        !matches!(name, Some("str" | "int" | "float" | "bool" | "null" | "seq" | "map" | "merge"))
    }

    /// Each copy of a template gets a syntax tree of its own.
    fn overhead(&self, text: &str) -> u64 {
        if Delimiters::Both.occur_in(text) {
            TEMPLATE_BYTES + TREE_BYTES_PER_BYTE * text.len() as u64
        } else {
            0
        }
    }

    /// Merged entries stand where the `<<` does. The map's own keys win, then the earlier source.
    fn mapping(&self, pairs: impl Iterator<Item = Pair>, tree: &mut Tree) -> Result<Members> {
        let mut entries = Vec::with_capacity(pairs.size_hint().0);
        let mut merge: Option<(Span, Node, usize)> = None;
        for pair in pairs {
            match (pair, &merge) {
                (Pair::Entry(entry), _) => entries.push(entry),

                (Pair::Merge { key, value }, _) if merges_tagged(tree, &value) => {
                    entries.push([merge_key(key), value])
                }
                (
                    Pair::Merge {
                        key,
                        value: Node { kind: Kind::Value(Value::String(text)), span },
                    },
                    _,
                ) if Delimiters::Both.occur_in(&text) => {
                    let mut template = Template::new(text.plain(), Entry::Template, None);
                    template.tag = Some(Tag::Merge);
                    entries.push([merge_key(key), tree.code(template, span)]);
                }
                (Pair::Merge { key, value }, None) => merge = Some((key, value, entries.len())),
                (Pair::Merge { key, .. }, Some((first, ..))) => {
                    let error = Error::duplicate_key(self.sources, "<<", *first, key);
                    return Err(error.with_help("merge several maps with `<<: [*one, *two]`"));
                }
            }
        }
        let Some((key, value, position)) = merge else {
            let own = tree.members(entries.into_iter().flatten());
            return tree.check_keys(own, self.sources).map(|()| own);
        };
        let inherited = inherited(tree, &value, &entries).ok_or_else(|| {
            Error::format("`<<` merges a map or a list of maps, and this is neither")
                .with_help("to merge computed maps, write `<<: ${merge(one, two)}`")
                .at(key)
        })?;
        entries.splice(position..position, inherited);
        let all = tree.members(entries.into_iter().flatten());
        tree.check_keys(all, self.sources).map(|()| all)
    }
}

impl File<'_> {
    /// Quotes are kept, and so is their absence where it matters: the program that the file is
    /// meant for may take a bare `yes` for true.
    fn string(&self, scalar: &Scalar<'_>, role: Role) -> Node {
        let (style, raw) = (scalar.style, scalar.span.of(self.text));
        let keeps_spelling = if style.is_plain() {
            scalar.tag.is_none() && !style.is_omitted() && looks_typed(raw)
        } else {
            style.is_single_quoted() || style.is_double_quoted()
        };
        if keeps_spelling && !raw.contains(['\n', '\r']) {
            let spelling = Spelling { text: raw.into(), format: Format::Yaml, role };
            Node::scalar(Value::from(&*scalar.text).spelled(spelling), scalar.span)
        } else {
            Node::scalar(&*scalar.text, scalar.span)
        }
    }

    /// Text pasted from a web page may have no-break spaces as indentation, or after `:` or `-`.
    /// That is valid YAML, with another structure than it seems to have.
    fn check_spaces(&self, scalar: &Scalar<'_>) -> Result<()> {
        if !scalar.style.is_plain() || scalar.text.is_ascii() {
            return Ok(());
        }
        let Some((start, _)) = scalar.text.split_once(NO_BREAK_SPACE) else { return Ok(()) };
        let before = Span { start: 0, end: scalar.span.start }.of(self.text);
        let starts_line = matches!(
            before.trim_end_matches([' ', '-']).chars().next_back(),
            None | Some('\n' | '\r')
        );
        if starts_line && (matches!(start, "" | "-") || start.ends_with(':')) {
            return Err(Error::format(
                "this line has a no-break space (U+00A0) where YAML needs a space",
            )
            .with_help("retype it; if it is meant as text, put the value in quotes"));
        }
        Ok(())
    }

    fn tagged(&self, tag: &str, text: &str) -> Result<Value> {
        let fits: fn(&Value) -> bool = match tag {
            "null" => Value::is_null,
            "bool" => |value| value.as_bool().is_some(),
            "int" => |value| value.as_number().and_then(Number::to_integer).is_some(),
            "float" => |value| value.as_number().is_some(),
            _ => {
                return Err(Error::format("this YAML tag is not supported on a scalar")
                    .with_help("remove it, or use `!!str`, `!!int`, `!!float` or `!!bool`"));
            }
        };
        let value = core_scalar(text, self.limits)?.filter(fits);
        let value = value.ok_or_else(|| Error::format(format!("this is not a valid `!!{tag}`")))?;
        Ok(if tag == "float" { value.into_float() } else { value.without_spellings() })
    }
}

/// A `<<` that stays in its map.
fn merge_key(span: Span) -> Node {
    let bare = Spelling { text: "<<".into(), format: Format::Yaml, role: Role::Key };
    Node::scalar(Value::from("<<").spelled(bare), span)
}

/// The entries that merging `value` adds to `own`. `None` if it cannot be merged.
fn inherited(tree: &Tree, value: &Node, own: &[[Node; 2]]) -> Option<Vec<[Node; 2]>> {
    let maps = match value.kind {
        Kind::Sequence(maps) => maps.ids().map(|id| &tree[id]).collect(),
        _ => vec![value],
    };
    let mut taken: HashSet<Text> = own.iter().map(|[key, _]| tree.key_text(key).into()).collect();
    let mut inherited = Vec::new();
    for map in maps {
        let Kind::Mapping(members) = map.kind else { return None };
        let entries = members.entries().filter(|(key, _)| taken.insert(tree.key(*key)));
        inherited.extend(entries.map(|(key, value)| [tree[key].clone(), tree[value].clone()]));
    }
    Some(inherited)
}

/// The tag `name`, if it is for the result of markers in `text`.
fn tag_of_code(name: &str, text: &str) -> Option<Tag> {
    let tag = match name {
        "str" => Tag::Str,
        "int" => Tag::Int,
        "float" => Tag::Float,
        "bool" => Tag::Bool,
        _ => return None,
    };
    Delimiters::Both.occur_in(text).then_some(tag)
}
