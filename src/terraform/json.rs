//! Terraform's JSON syntax, turned into the attributes and blocks of the native one.

use super::content::File;
use super::declarations::{DECLARING_BLOCKS, OTHER_BLOCKS};
use crate::code::ast::{Expr, ExprKind, ObjectItem};
use crate::document::{Kind, Members, Node, Tree};
use crate::error::{Error, Result};
use crate::limits::Limits;
use crate::source::Span;
use crate::syntax::body::{Member, MemberKind, Name};
use crate::syntax::{self, Delimiters};
use crate::value::Value;

/// The key of a comment.
const COMMENT: &str = "//";

/// JSON does not tell blocks from objects, or code from text: their place does.
#[derive(Clone, Copy, PartialEq)]
enum Context {
    File,
    Variable,
    /// Where every key is an attribute.
    Attributes,
    Call,
    Resource,
    Dynamic,
    /// `lifecycle`, `moved` and the like, whose strings are addresses.
    Addresses,
    /// A block that holds conditions.
    Output,
    Terraform,
}

/// The labels of a block, its body, and where that is.
type LabelledBody = (Vec<Name>, Members, Span);

pub(super) struct Json<'a> {
    pub file: File<'a>,
    pub tree: &'a Tree,
    pub limits: &'a Limits,
}

impl Json<'_> {
    pub fn members(&self, root: &Node) -> Result<Vec<Member>> {
        let bodies =
            self.objects(root)?.into_iter().map(|(entries, _)| self.body(entries, Context::File));
        Ok(bodies.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }

    /// The name and the value of each entry that is no comment.
    fn named(&self, members: Members) -> impl Iterator<Item = (Name, &Node)> {
        let name = |key| Name { text: self.tree.key(key), span: self.tree[key].span };
        members
            .entries()
            .map(move |(key, value)| (name(key), &self.tree[value]))
            .filter(|(name, _)| name.text != COMMENT)
    }

    fn body(&self, entries: Members, context: Context) -> Result<Vec<Member>> {
        let mut members = Vec::new();
        for (name, value) in self.named(entries) {
            let key = name.text.clone();
            let is_block = matches!(value.kind, Kind::Mapping(_) | Kind::Sequence(_));
            let (labels, inner) = match (context, key.as_str()) {
                (Context::File, word) => {
                    let known =
                        DECLARING_BLOCKS.iter().chain(&OTHER_BLOCKS).find(|block| block.0 == word);
                    let Some(&(_, labels)) =
                        known.filter(|_| !matches!(word, "language" | "import" | "action"))
                    else {
                        let kind = MemberKind::Block { labels: Vec::new(), body: Vec::new() };
                        members.push(Member { name, span: value.span, kind });
                        continue;
                    };
                    match word {
                        "variable" => (labels, Context::Variable),
                        "module" => (labels, Context::Call),
                        "output" | "check" => (labels, Context::Output),
                        "moved" | "removed" => (labels, Context::Addresses),
                        "terraform" => (labels, Context::Terraform),
                        _ if labels == 2 => (labels, Context::Resource),
                        _ => (labels, Context::Attributes),
                    }
                }
                (Context::Resource, "dynamic") => (1, Context::Dynamic),
                (Context::Resource | Context::Call | Context::Addresses, "lifecycle")
                    if is_block =>
                {
                    (0, Context::Addresses)
                }
                (Context::Variable, "validation")
                | (Context::Output, "precondition" | "assert")
                | (Context::Addresses, "precondition" | "postcondition")
                    if is_block =>
                {
                    (0, Context::Attributes)
                }
                (Context::Terraform, "required_providers") if is_block => (0, Context::Terraform),
                (Context::Output, "data") => (2, Context::Resource),
                (Context::Dynamic, "content") => (0, Context::Resource),
                (Context::Resource, _) if self.holds_dynamic_block(value) => (0, Context::Resource),
                (_, word) => {
                    let kind = MemberKind::Attribute(self.attribute(context, word, value)?);
                    members.push(Member { name, span: value.span, kind });
                    continue;
                }
            };
            for (labels, entries, span) in self.labelled(value, labels)? {
                let kind = MemberKind::Block { labels, body: self.body(entries, inner)? };
                members.push(Member { name: name.clone(), span, kind });
            }
        }
        Ok(members)
    }

    /// Only a block can hold one, so `node` is no attribute then.
    fn holds_dynamic_block(&self, node: &Node) -> bool {
        let has = |body, wanted: &str| self.named(body).any(|(name, _)| name.text == wanted);
        let is_dynamic =
            |(_, body, _): &LabelledBody| has(*body, "for_each") && has(*body, "content");
        let may_be_block = |node: &Node| matches!(node.kind, Kind::Mapping(_) | Kind::Sequence(_));
        let holds = |(name, value): (Name, &Node)| match name.text.as_str() {
            "dynamic" => self.labelled(value, 1).is_ok_and(|it| it.iter().any(is_dynamic)),
            _ => self.holds_dynamic_block(value),
        };
        may_be_block(node)
            && self
                .objects(node)
                .is_ok_and(|it| it.into_iter().any(|(body, _)| self.named(body).any(holds)))
    }

    /// The bodies that lie `count` labels below `node`.
    fn labelled(&self, node: &Node, count: usize) -> Result<Vec<LabelledBody>> {
        let mut bodies = Vec::new();
        for (entries, span) in self.objects(node)? {
            let Some(fewer) = count.checked_sub(1) else {
                bodies.push((Vec::new(), entries, span));
                continue;
            };
            for (name, value) in self.named(entries) {
                for mut body in self.labelled(value, fewer)? {
                    body.0.insert(0, name.clone());
                    bodies.push(body);
                }
            }
        }
        Ok(bodies)
    }

    /// An object, or the objects in an array.
    fn objects(&self, node: &Node) -> Result<Vec<(Members, Span)>> {
        let object = |node: &Node| match &node.kind {
            Kind::Mapping(entries) => Ok((*entries, node.span)),
            _ => Err(self.file.error("expected an object, or an array of objects", node.span)),
        };
        match &node.kind {
            Kind::Sequence(items) => items.ids().map(|item| object(&self.tree[item])).collect(),
            Kind::Value(Value::Null(_)) => Ok(Vec::new()),
            _ => Ok(vec![object(node)?]),
        }
    }

    fn attribute(&self, context: Context, name: &str, value: &Node) -> Result<Expr> {
        let strings = match (context, name) {
            (Context::Variable | Context::Output, "type") | (Context::Dynamic, "iterator") => {
                Some(syntax::Entry::Expression)
            }
            (Context::Addresses, "from" | "to" | "ignore_changes" | "replace_triggered_by")
            | (Context::Resource, "provider")
            | (Context::Resource | Context::Call | Context::Output, "depends_on") => {
                return self
                    .expr(value, Some(syntax::Entry::Expression))
                    .or_else(|_| self.expr(value, None));
            }
            (Context::Variable | Context::Terraform, _) => None,
            (Context::Output, "description") => None,
            _ => Some(syntax::Entry::Template),
        };
        self.expr(value, strings)
    }

    /// `strings` is what they are parsed as, if they are.
    fn expr(&self, node: &Node, strings: Option<syntax::Entry>) -> Result<Expr> {
        let kind = match (&node.kind, strings) {
            (Kind::Value(Value::String(text)), Some(entry)) => {
                return self.parse(text, entry, node.span);
            }
            (Kind::Value(value), _) => {
                value.check_numbers().map_err(|limit| {
                    Error::new(limit).located(Some(self.file.locate(node.span)))
                })?;
                ExprKind::Literal(value.without_spellings())
            }
            (Kind::Sequence(items), _) => {
                let mut exprs = Vec::with_capacity(items.count());
                for item in items.ids() {
                    exprs.push(self.expr(&self.tree[item], strings)?);
                }
                ExprKind::Tuple(exprs.into())
            }
            (Kind::Mapping(entries), _) => {
                let mut items = Vec::with_capacity(entries.count() / 2);
                for (key, value) in entries.entries() {
                    let (key, value) = (
                        self.expr(&self.tree[key], strings)?,
                        self.expr(&self.tree[value], strings)?,
                    );
                    items.push(ObjectItem { key, value, is_ambiguous: false });
                }
                ExprKind::Object(items.into())
            }
            (Kind::Code { .. } | Kind::UnknownKey(_), _) => {
                return Err(Error::internal("a JSON file gave code"));
            }
        };
        Ok(Expr { kind, span: node.span })
    }

    #[inline(never)]
    fn parse(&self, text: &str, entry: syntax::Entry, span: Span) -> Result<Expr> {
        if entry == syntax::Entry::Template && !Delimiters::Brace.occur_in(text) {
            return Ok(Expr { kind: ExprKind::Literal(text.into()), span });
        }
        let offsets = offsets_in_file(text, span.of(&self.file.0.text), span.start);
        let offset = |at: u32| offsets.get(at as usize).copied().unwrap_or(span.end);
        let moved = |inner: Span| Span { start: offset(inner.start), end: offset(inner.end) };
        let mut ast =
            syntax::parse(text, entry, Delimiters::Brace, self.limits).map_err(|error| {
                error
                    .edit(|diagnostic| diagnostic.span = Some(diagnostic.span.map_or(span, moved)))
                    .in_source(self.file.0)
            })?;
        ast.respan(&moved);
        Ok(ast)
    }
}

/// Where each byte of `text`, and its end, is written in `quoted`, which starts at `start`.
fn offsets_in_file(text: &str, quoted: &str, start: u32) -> Vec<u32> {
    let (mut offsets, mut at) = (Vec::with_capacity(text.len() + 1), 1);
    for character in text.chars() {
        offsets.extend(std::iter::repeat_n(start + at as u32, character.len_utf8()));
        at += match quoted.as_bytes().get(at..) {
            Some([b'\\', b'u', ..]) => character.len_utf16() * r"\u0000".len(),
            Some([b'\\', ..]) => 2,
            _ => character.len_utf8(),
        };
    }
    offsets.push(start + at as u32);
    offsets
}
