//! `yamldecode`: Terraform's mix of YAML 1.1 and 1.2, on the reader that documents use.

use super::timestamp;
use crate::document::{Document, Kind, Members, Node, Tree};
use crate::error::{Error, Propagation, Result};
use crate::eval::Arguments;
use crate::formats::yaml::{Dialect, Pair, Scalar, compose, core_scalar};
use crate::source::{SourceMap, Span};
use crate::value::Value;

pub(super) fn decode(args: &Arguments<'_>) -> Result<Value> {
    let text = args.string(0);
    args.spend_steps(text.len() as u64)?;
    let mut tree = Tree::default();
    let documents = compose(text, &mut tree, &Terraform { args }, args.budget.limits, None)
        .map_err(|error| restated(error, args))?;
    match documents.as_slice() {
        [] => Err(args.invalid(0, "it holds no YAML document")),
        [None] => Ok(Value::NULL),
        [Some(root)] => Ok(Document::new(tree, root.clone(), SourceMap::default()).to_value()),
        _ => Err(args.invalid(0, "it holds more than one YAML document")),
    }
}

/// The reader's spans count in the argument's value, not in the expression, so they become words.
fn restated(error: Error, args: &Arguments<'_>) -> Error {
    match error.diagnostics().first() {
        Some(diagnostic) if error.propagation() == Propagation::Ordinary => {
            let before = Span { start: 0, end: diagnostic.span.unwrap_or_default().start };
            let line = before.of(args.string(0)).matches('\n').count() + 1;
            args.invalid(0, "it cannot be read as YAML")
                .with_detail(format_args!("on its line {line}, {}", diagnostic.message()))
        }
        _ => error.edit(|diagnostic| diagnostic.span = None),
    }
}

struct Terraform<'a> {
    args: &'a Arguments<'a>,
}

impl Dialect for Terraform<'_> {
    fn value(&self, scalar: &Scalar<'_>, _: &mut Tree) -> Result<Node> {
        self.resolve(scalar).map(|value| Node::scalar(value, scalar.span))
    }

    fn key(&self, scalar: &Scalar<'_>) -> Result<Option<Node>> {
        if scalar.text == "<<" && scalar.tag.is_none() {
            return Ok(None);
        }
        let text: Value = match self.resolve(scalar)? {
            Value::Null(_) => return Err(Error::format("a key cannot be null")),
            Value::Bool(flag) => flag.to_string().into(),
            Value::Number(number) => number.to_string().into(),
            text => text,
        };
        Ok(Some(Node::scalar(text, scalar.span)))
    }

    /// Keys may repeat, merged or not, and the last one wins once the map becomes a value.
    fn mapping(&self, pairs: impl Iterator<Item = Pair>, tree: &mut Tree) -> Result<Members> {
        let mut entries = Vec::new();
        for pair in pairs {
            match pair {
                Pair::Entry(entry) => entries.extend(entry),
                Pair::Merge { value: Node { kind: Kind::Mapping(merged), .. }, .. } => {
                    entries.extend(merged.ids().map(|id| tree[id].clone()));
                }
                Pair::Merge { key, .. } => return Err(Error::format("`<<` takes one map").at(key)),
            }
        }
        Ok(tree.members(entries))
    }

    fn admit_alias(&self, nodes: u64) -> Result<()> {
        self.args.spend_steps(nodes)
    }
}

impl Terraform<'_> {
    fn resolve(&self, scalar: &Scalar<'_>) -> Result<Value> {
        let (text, style) = (&*scalar.text, scalar.style);
        if style.is_double_quoted() && has_escaped_slash(scalar.span.of(self.args.string(0))) {
            return Err(Error::format(r"Terraform's YAML has no `\/` escape"));
        }
        let is_quoted = style.is_single_quoted() || style.is_double_quoted();
        let mismatch = || Error::format("a value does not fit its tag");
        match scalar.tag.as_deref() {
            None if style.is_plain() => Ok(self.typed(text)?.unwrap_or_else(|| text.into())),
            None | Some("str") => Ok(text.into()),
            Some("binary") => is_base64(text).then(|| text.into()).ok_or_else(mismatch),
            Some("null" | "bool" | "int" | "float" | "timestamp") if is_quoted => Ok(text.into()),
            Some("null") => Ok(Value::NULL),
            Some("bool" | "int" | "float" | "timestamp") => self.typed(text)?.ok_or_else(mismatch),
            Some(_) => Err(Error::format("a scalar has a tag that is not supported")),
        }
    }

    /// What unquoted text stands for, unless that is just itself.
    fn typed(&self, text: &str) -> Result<Option<Value>> {
        Ok(match text {
            "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => Some(true.into()),
            "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => Some(false.into()),
            _ => match core_scalar(text, self.args.budget.limits)? {
                Some(value) => value.check_numbers().map(|()| Some(value.without_spellings()))?,
                None => timestamp::to_rfc3339(text).map(Value::from),
            },
        })
    }
}

fn has_escaped_slash(raw: &str) -> bool {
    raw.split(r"\\").any(|part| part.contains(r"\/"))
}

fn is_base64(text: &str) -> bool {
    let joined = text.replace(['\n', '\r'], "");
    let digits = joined.trim_end_matches('=');
    joined.len().is_multiple_of(4)
        && joined.len() - digits.len() <= 2
        && digits.bytes().all(|digit| digit.is_ascii_alphanumeric() || b"+/".contains(&digit))
}
