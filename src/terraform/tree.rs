//! A whole module as one document, keyed as its values are referred to.

use std::cell::RefCell;
use std::sync::Arc;

use foldhash::HashMap;

use super::content::{Block, Content, Form};
use super::declarations::{Declarations, Item, ItemKind};
use super::overrides::open_object;
use super::session::{Declared, Instance, Job, Session};
use crate::config::Failures;
use crate::document::{Document, Node, Tree};
use crate::error::Result;
use crate::format::Format;
use crate::source::SourceMap;
use crate::source::{Location, Span};
use crate::value::{Path, Text, Value};

/// How many written blocks are tried as the source of one value. A miss costs only the order of
/// its keys, and their positions.
const CANDIDATES_MAX: usize = 32;

impl<'a> Session<'a> {
    /// If it `keeps_going`, each attribute or other value that fails has a stand-in.
    pub fn tree(&self, keeps_going: bool) -> Result<(Document, Failures)> {
        let declarations = &*self.folders.root.declarations;
        let (items, failures) = (declarations.items_under(&[]), RefCell::<Failures>::default());
        let values = match self.values_of(&items) {
            Err(_) if keeps_going && !self.budget.is_spent() => {
                let value = |item| {
                    self.what_works_of(Declared { frame: self.root.clone(), item }, &failures)
                };
                items
                    .iter()
                    .copied()
                    .map(value)
                    .collect::<Result<_>>()
                    .map_err(|error| self.worklist.explained(error))?
            }
            outcome => outcome?,
        };
        values.iter().try_for_each(|value| self.budget.spend_bytes(value.extent().bytes))?;
        self.pass_on_warnings();
        let (mut sources, mut offsets) = (SourceMap::default(), HashMap::default());
        for file in &declarations.files {
            offsets.insert(
                Arc::as_ptr(file).addr(),
                sources.append(&SourceMap::one(file.clone(), Format::Hcl, None))?,
            );
        }
        sources.holds_secrets = self.sandbox.holds_secrets;
        let values = items.iter().map(|item| &item.address).zip(values).collect();
        let mut layout = Layout { declarations, offsets, values, tree: Tree::default() };
        let (root, mut failures) = (layout.group(&Path::default()), failures.into_inner());
        failures.of_jobs = self.worklist.failures();
        Ok((Document::new(layout.tree, root, sources), failures))
    }

    /// The value of an item, with stand-ins for the smallest parts of it that fail.
    fn what_works_of(&self, of: Declared<'a>, failures: &RefCell<Failures>) -> Result<Value> {
        let attempt = |job: Job<'a>| match self.worklist.drive(self, || self.read(job.clone())) {
            Err(error) if self.budget.is_spent() => Err(error),
            outcome => Ok(outcome),
        };
        let value_of =
            |job| Ok(attempt(job)?.unwrap_or_else(|error| failures.borrow_mut().stand_in(error)));
        let has_instances = matches!(of.item.kind, ItemKind::Resource | ItemKind::Call(_));
        if !has_instances
            || attempt(Job::Expansion(of.clone()))?.is_err()
            || attempt(Job::Whole(of.clone()))?.is_ok()
        {
            return value_of(Job::Whole(of));
        }
        let in_parts = |instance: Instance<'a>| {
            let address = instance.address();
            let value = match self.called_frame(&instance) {
                Ok(Some(frame)) => {
                    let output = |item: &'a Item| {
                        Ok((
                            item.name(),
                            value_of(Job::Whole(Declared { frame: frame.clone(), item }))?,
                        ))
                    };
                    let outputs = frame.folder.declarations.items_under(&["output".into()]);
                    Value::object(outputs.into_iter().map(output).collect::<Result<Vec<_>>>()?)
                }
                Ok(None) => {
                    let unwritten =
                        self.worklist.drive(self, || self.unwritten(&instance, &address));
                    let mut known =
                        self.overrides.attributes(&address, unwritten.unwrap_or_default());
                    for entry in instance.written() {
                        let value = value_of(Job::Argument(instance.clone(), entry))?;
                        known.extend((!value.is_null()).then(|| (entry.0.clone(), value)));
                    }
                    open_object(address.clone(), known)
                }
                Err(_) => return value_of(Job::Instance(instance)),
            };
            self.overrides.marked(&Path::default(), &address, value, self.budget)
        };
        self.overrides.marked(
            &Path::default(),
            &of.address(),
            self.all_instances(&of, in_parts)?,
            self.budget,
        )
    }
}

/// Gives values the order and the positions of their blocks.
struct Layout<'a> {
    tree: Tree,
    declarations: &'a Declarations,
    /// Where each file starts in the document's sources, by the file's address in memory.
    offsets: HashMap<usize, u32>,
    values: HashMap<&'a Path, Value>,
}

impl Layout<'_> {
    fn span(&self, Location { source, span, .. }: &Location) -> Span {
        let offset = self.offsets.get(&Arc::as_ptr(source).addr());
        offset
            .map(|offset| Span { start: span.start + offset, end: span.end + offset })
            .unwrap_or_default()
    }

    fn group(&mut self, start: &Path) -> Node {
        if let Some((item, value)) = self.declarations.item(start).zip(self.values.remove(start)) {
            return self.item(item, &value);
        }
        let names = self.declarations.names_under(start).map_or(&[][..], |names| names);
        let entries: Vec<_> =
            names.iter().map(|name| entry(name, self.group(&start.join(name.clone())))).collect();
        self.tree.mapping(entries, Span::default())
    }

    fn item(&mut self, item: &Item, value: &Value) -> Node {
        let code =
            ["value", "count", "for_each"].into_iter().find_map(|name| item.settings.code(name));
        let span = self.span(code.map_or(&item.location, |code| &code.location));
        if item.kind != ItemKind::Resource {
            return Node::scalar(value.clone(), span);
        }
        let block = self.span(&item.location);
        let mut instance = |value: &Value| self.object(value, &item.content, block);
        let node = match value.exposed() {
            Value::Sequence(instances) => {
                let items: Vec<_> = instances.iter().map(instance).collect();
                self.tree.sequence(items, span)
            }
            Value::Mapping(instances) => {
                let entries: Vec<_> =
                    instances.iter().map(|(key, value)| entry(key, instance(value))).collect();
                self.tree.mapping(entries, span)
            }
            _ if code.is_none() => return instance(value),
            _ => return Node::scalar(value.clone(), span),
        };
        node.secret_if(value.is_sensitive())
    }

    /// An instance or block as a map of what is known of it, in the order that it is written.
    fn object(&mut self, value: &Value, content: &Content, span: Span) -> Node {
        let Some(known) = value.known_entries() else { return Node::scalar(value.clone(), span) };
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
        self.tree.mapping(entries, span).secret_if(value.is_sensitive())
    }

    fn blocks(&mut self, value: &Value, blocks: &[Block], span: Span) -> Node {
        let Some(items) = value.exposed().as_sequence() else {
            return Node::scalar(value.clone(), span);
        };
        let is_one_for_one = blocks.iter().all(|block| block.dynamic.is_none());
        let mut nodes = Vec::with_capacity(items.len());
        let mut candidates = blocks;
        for (index, item) in items.iter().enumerate() {
            // Blocks come in the order of the file, so each is from the first candidate that fits.
            let fits = |block: &Block| {
                item.known_entries().is_some_and(|known| {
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
        self.tree.sequence(nodes, span).secret_if(value.is_sensitive())
    }
}

fn entry(name: &Text, value: Node) -> [Node; 2] {
    [Node::scalar(name.clone(), value.span), value]
}
