//! HCL's native syntax, read as a tree: labels nest as maps, and a repeated block becomes a list.

mod expression;
mod ordered;
mod plain;

use expression::Expressions;
pub(crate) use ordered::Ordered;

use crate::document::{Entry, Kind, Node, Sources};
use crate::error::{Result, Span};
use crate::eval::{Budget, Scope};
use crate::limits::Limits;
use crate::syntax::body::{self, Member, MemberKind, Name};
use crate::syntax::{self, Delimiters};

/// Reads a file. One with nothing in it is a blank document.
pub(crate) fn read(
    text: &str,
    sources: &Sources,
    delimiters: Delimiters,
    limits: &Limits,
) -> Result<Node> {
    let mut scope = Scope::new();
    scope.set_limits(*limits);
    let budget = Budget::new(&scope, text.len() as u64);
    let reader = Expressions { text, sources, delimiters, scope: &scope, budget: &budget };
    let root = body::parse(text, delimiters, limits).and_then(|members| {
        let span = if members.is_empty() { Span::default() } else { Span::new(0, text.len()) };
        let root = body_node(&reader, members, span, 1)?;
        // A block proves to be in a list, and so a level deeper, only once its like has come too.
        check_depth(&reader, &root, 1).map(|()| root)
    });
    root.map_err(
        |error| if syntax::may_mark_secrets(text) { error.without_excerpts() } else { error },
    )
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
    reader: &Expressions<'_>,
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
    sources: &Sources,
) -> Result<()> {
    let clash = |name: &Name, first: Span| sources.duplicate_key(&name.text, first, name.span);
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

fn finished(reader: &Expressions<'_>, drafts: Drafts, span: Span) -> Node {
    let mut entries = Vec::new();
    for (name, (span, draft)) in drafts.into_entries() {
        let value = match draft {
            Draft::Attribute(node) => node,
            Draft::Bodies(bodies) => match <[Node; 1]>::try_from(bodies) {
                Ok([only]) => only,
                Err(bodies) => Node::new(Kind::Sequence(bodies.into()), span),
            },
            Draft::Labelled(inner) => finished(reader, inner, span),
        };
        entries.push(Entry { key: reader.literal(name.into(), span), value });
    }
    Node::new(Kind::Mapping(entries.into()), span)
}

fn check_depth(reader: &Expressions<'_>, node: &Node, depth: usize) -> Result<()> {
    let (items, entries): (&[Node], &[Entry]) = match &node.kind {
        Kind::Sequence(items) => (items, &[]),
        Kind::Mapping(entries) => (&[], entries),
        _ => return Ok(()),
    };
    reader.check_nesting(depth, node.span)?;
    for member in items.iter().chain(entries.iter().map(|entry| &entry.value)) {
        check_depth(reader, member, depth + 1)?;
    }
    Ok(())
}
