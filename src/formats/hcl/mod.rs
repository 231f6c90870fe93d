//! HCL's native syntax, read as a tree: labels nest as maps, and a repeated block becomes a list.

mod expression;
mod ordered;
mod plain;

use expression::Expressions;
pub(crate) use ordered::Ordered;

use crate::document::{Kind, Node, Tree};
use crate::error::{Error, Result};
use crate::eval::Scope;
use crate::limits::Limits;
use crate::source::{SourceMap, Span};
use crate::syntax::Delimiters;
use crate::syntax::body::{self, Member, MemberKind, Name};

/// Reads a file. One with nothing in it is a blank document.
pub(crate) fn read(
    text: &str,
    tree: &mut Tree,
    sources: &SourceMap,
    delimiters: Delimiters,
    limits: &Limits,
) -> Result<Node> {
    let mut scope = Scope::new();
    scope.set_limits(*limits);
    let budget = scope.budget(text.len() as u64);
    let mut reader =
        Expressions { text, tree, sources, delimiters, scope: &scope, budget: &budget };
    body::parse(text, delimiters, limits).and_then(|members| {
        let span = if members.is_empty() { Span::default() } else { Span::new(0, text.len()) };
        let root = body_node(&mut reader, members, span, 1)?;
        // A block proves to be in a list, and so a level deeper, only once its like has come too.
        check_depth(&reader, &root, 1).map(|()| root)
    })
}

/// A map that later blocks may still add to. Each entry has the span of its first name.
type Drafts = Ordered<(Span, Draft)>;

enum Draft {
    Attribute(Node),
    Bodies(Vec<Node>),
    Labelled(Drafts),
}

/// `depth` is that of the body's own map.
fn body_node(
    reader: &mut Expressions<'_>,
    members: Vec<Member>,
    span: Span,
    depth: usize,
) -> Result<Node> {
    reader.check_nesting(depth, span)?;
    let mut drafts = Drafts::default();
    for Member { name, span, kind } in members {
        let (labels, draft) = match kind {
            MemberKind::Attribute(expr) => {
                (Vec::new(), Draft::Attribute(reader.node(&expr, span)?))
            }
            MemberKind::Block { labels, body } => {
                let body = body_node(reader, body, span, depth + labels.len() + 1)?;
                (labels, Draft::Bodies(vec![body]))
            }
        };
        add(&mut drafts, name, labels, draft, reader.sources)?;
    }
    Ok(finished(reader, drafts, span))
}

#[inline(never)]
fn add(
    mut drafts: &mut Drafts,
    mut name: Name,
    labels: Vec<Name>,
    draft: Draft,
    sources: &SourceMap,
) -> Result<()> {
    let clash =
        |name: &Name, first: Span| Error::duplicate_key(sources, &name.text, first, name.span);
    for label in labels {
        match drafts.get_or_push(&name.text, || (name.span, Draft::Labelled(Drafts::default()))) {
            (_, Draft::Labelled(inner)) => (drafts, name) = (inner, label),
            (first, _) => return Err(clash(&name, *first)),
        }
    }
    match (drafts.get_mut(&name.text), draft) {
        (Some((_, Draft::Bodies(earlier))), Draft::Bodies(later)) => earlier.extend(later),
        (Some((first, _)), _) => return Err(clash(&name, *first)),
        (None, draft) => drafts.insert(name.text, (name.span, draft)),
    }
    Ok(())
}

fn finished(reader: &mut Expressions<'_>, drafts: Drafts, span: Span) -> Node {
    let mut entries = Vec::new();
    for (name, (span, draft)) in drafts.into_entries() {
        let value = match draft {
            Draft::Attribute(node) => node,
            Draft::Bodies(bodies) => match <[Node; 1]>::try_from(bodies) {
                Ok([only]) => only,
                Err(bodies) => reader.tree.sequence(bodies, span),
            },
            Draft::Labelled(inner) => finished(reader, inner, span),
        };
        entries.push([reader.literal(name.into(), span), value]);
    }
    reader.tree.mapping(entries, span)
}

fn check_depth(reader: &Expressions<'_>, node: &Node, depth: usize) -> Result<()> {
    let (Kind::Sequence(members) | Kind::Mapping(members)) = node.kind else { return Ok(()) };
    reader.check_nesting(depth, node.span)?;
    members.ids().try_for_each(|id| check_depth(reader, &reader.tree[id], depth + 1))
}
