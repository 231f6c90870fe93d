//! A whole module as one document, keyed as its values are referred to.

use std::sync::Arc;

use foldhash::HashMap;

use super::content::{Block, Content, Form};
use super::declarations::{Declarations, Item, ItemKind};
use super::overrides::entries_of;
use super::session::Session;
use crate::document::{Document, Entry, Kind, Node, Sources};
use crate::error::{Location, Result, Span};
use crate::format::Format;
use crate::value::{Path, Text, Value};

/// How many written blocks are tried as the source of one value. A miss costs only the order of
/// its keys, and their positions.
const CANDIDATES_MAX: usize = 32;

impl Session<'_> {
    pub fn tree(&self) -> Result<Document> {
        let declarations = &*self.folders.root.declarations;
        let items = declarations.items_under(&[]);
        let values = self.values_of(&items)?;
        values.iter().try_for_each(|value| self.budget.spend_bytes(value.extent().bytes))?;

        let blank = || Node::scalar(Value::NULL, Span::default());
        let (mut document, mut offsets) =
            (Document::new(blank(), Sources::default()), HashMap::default());
        for file in &declarations.files {
            offsets.insert(Arc::as_ptr(file).addr(), document.sources.end() as u32);
            document
                .adopt(Document::new(blank(), Sources::one(file.clone(), Format::Hcl, None)))?;
        }
        let values = items.iter().map(|item| &item.address).zip(values).collect();
        document.root = Tree { declarations, offsets, values }.group(&Path::default());
        Ok(document)
    }
}

struct Tree<'a> {
    declarations: &'a Declarations,
    /// Where each file starts in the document's sources, by the file's address in memory.
    offsets: HashMap<usize, u32>,
    values: HashMap<&'a Path, Value>,
}

impl Tree<'_> {
    fn span(&self, Location { source, span }: &Location) -> Span {
        let offset = self.offsets.get(&Arc::as_ptr(source).addr());
        offset
            .map(|offset| Span { start: span.start + offset, end: span.end + offset })
            .unwrap_or_default()
    }

    fn group(&self, start: &Path) -> Node {
        if let Some((item, value)) = self.declarations.item(start).zip(self.values.get(start)) {
            return self.item(item, value);
        }
        let names = self.declarations.names_under(start).map_or(&[][..], |names| names);
        let entries = names.iter().map(|name| entry(name, self.group(&start.join(name.clone()))));
        Node::new(Kind::Mapping(entries.collect()), Span::default())
    }

    fn item(&self, item: &Item, value: &Value) -> Node {
        let code =
            ["value", "count", "for_each"].into_iter().find_map(|name| item.settings.code(name));
        let span = self.span(code.map_or(&item.location, |code| &code.location));
        if item.kind != ItemKind::Resource {
            return Node::scalar(value.clone(), span);
        }
        let instance = |value: &Value| self.object(value, &item.content, self.span(&item.location));
        let kind = match value.exposed() {
            Value::Sequence(instances) => Kind::Sequence(instances.iter().map(instance).collect()),
            Value::Mapping(instances) => Kind::Mapping(
                instances.iter().map(|(key, value)| entry(key, instance(value))).collect(),
            ),
            _ if code.is_none() => return instance(value),
            _ => return Node::scalar(value.clone(), span),
        };
        marked_like(value, Node::new(kind, span))
    }

    /// An instance or block as a map of what is known of it, in the order that it is written.
    fn object(&self, value: &Value, content: &Content, span: Span) -> Node {
        let Some(known) = entries_of(value) else { return Node::scalar(value.clone(), span) };
        let mut entries = Vec::with_capacity(known.len());
        for (name, argument) in content.iter() {
            let Some(value) = known.get(name) else { continue };
            let node = match &argument.form {
                Form::Code(code) => Node::scalar(value.clone(), self.span(&code.location)),
                Form::Blocks(blocks) => self.blocks(value, blocks, self.span(&argument.location)),
            };
            entries.push(entry(name, node));
        }
        let others = known.iter().filter(|(name, _)| content.position(name).is_none());
        entries.extend(others.map(|(name, value)| entry(name, Node::scalar(value.clone(), span))));
        marked_like(value, Node::new(Kind::Mapping(entries.into()), span))
    }

    fn blocks(&self, value: &Value, blocks: &[Block], span: Span) -> Node {
        let Some(items) = value.exposed().as_sequence() else {
            return Node::scalar(value.clone(), span);
        };
        let is_one_for_one = blocks.iter().all(|block| block.dynamic.is_none());
        let mut nodes = Vec::with_capacity(items.len());
        let mut candidates = blocks;
        for (index, item) in items.iter().enumerate() {
            // Blocks come in the order of the file, so each is from the first candidate that fits.
            let fits = |block: &Block| {
                entries_of(item).is_some_and(|known| {
                    known.iter().all(|(name, _)| block.content.position(name).is_some())
                })
            };
            let skipped = if is_one_for_one {
                usize::from(index > 0)
            } else {
                candidates.iter().take(CANDIDATES_MAX).position(fits).unwrap_or(0)
            };
            candidates = candidates.get(skipped..).unwrap_or_default();
            nodes.push(match candidates.first() {
                Some(block) => self.object(item, &block.content, span),
                None => Node::scalar(item.clone(), span),
            });
        }
        marked_like(value, Node::new(Kind::Sequence(nodes.into()), span))
    }
}

fn entry(name: &Text, value: Node) -> Entry {
    Entry { key: Node::scalar(name.clone(), value.span), value }
}

fn marked_like(value: &Value, node: Node) -> Node {
    if value.is_sensitive() { node.secret() } else { node }
}
