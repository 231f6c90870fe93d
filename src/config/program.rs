//! A parsed tree, with its computed parts numbered so that interpolation can fill them in.

use std::sync::{Arc, OnceLock};

use super::navigate::Navigator;
use super::parse::Site;
use crate::error::{Error, Span};
use crate::formats::{Document, Kind, Node, SlotId, Template};
use crate::references::for_each_reference;
use crate::syntax;
use crate::value::{Mark, Path, PathStep};

pub(crate) struct Program {
    pub document: Document,
    /// In the order of the document.
    pub slots: Vec<Slot>,
    /// The size of the files, and of the parts that came from none.
    pub input_bytes: u64,
    pub has_computed_keys: bool,
    /// The host can put unknowns straight into a tree.
    pub has_unknown_literals: bool,
    has_secrets: bool,
    /// Only errors and reports need these, so they are worked out on demand.
    keys: OnceLock<Vec<Path>>,
    is_guarded: OnceLock<bool>,
}

pub(crate) struct Slot {
    /// A `Template` or a `Marked`.
    pub node: Node,
    pub place: Place,
    /// Whether it may read the document, and so has inputs to compute first.
    pub reads_document: bool,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Place {
    pub depth: u16,
    pub is_key: bool,
    pub is_secret: bool,
    /// The value of an entry whose key is the nearest key slot before it.
    pub is_under_computed_key: bool,
    /// In a layer below, or inside another slot, so that the output does not show it directly.
    pub is_covered: bool,
}

impl Slot {
    pub fn template(&self) -> Option<&Template> {
        if let Kind::Template(_, template) = &self.node.kind { Some(template) } else { None }
    }
}

impl Program {
    pub fn new(mut document: Document) -> Self {
        let mut root = document.root;
        document.root = Node::scalar(false, root.span);
        let mut program = Self {
            input_bytes: 0,
            document,
            slots: Vec::new(),
            has_computed_keys: false,
            has_unknown_literals: false,
            has_secrets: false,
            keys: OnceLock::new(),
            is_guarded: OnceLock::new(),
        };
        program.number(&mut root, Place::default());
        let navigator = Navigator::new(&root);
        for slot in &mut program.slots {
            let mut reads_document = false;
            match slot.template() {
                Some(template) => for_each_reference(&template.ast, &mut |reference| {
                    reads_document |= navigator.has_root(reference.root())
                }),
                None => reads_document = true,
            }
            slot.reads_document = reads_document;
        }
        drop(navigator);
        program.input_bytes += program.document.sources.end();
        program.document.root = root;
        program
    }

    fn number(&mut self, node: &mut Node, place: Place) {
        let next = self.slots.len() as SlotId;
        let deeper =
            Place { depth: place.depth.saturating_add(1), is_under_computed_key: false, ..place };
        match &mut node.kind {
            Kind::Value(value) => {
                let extent = value.extent();
                self.input_bytes += if node.span == Span::default() { extent.bytes } else { 0 };
                self.has_unknown_literals |= extent.has_unknown;
            }
            Kind::Spelled(_) => {}
            Kind::Sequence(items) => {
                Arc::make_mut(items).iter_mut().for_each(|item| self.number(item, deeper))
            }
            Kind::Mapping(entries) => {
                for entry in Arc::make_mut(entries) {
                    self.number(&mut entry.key, Place { is_key: true, ..deeper });
                    let is_under_computed_key = matches!(entry.key.kind, Kind::Template(..));
                    self.number(&mut entry.value, Place { is_under_computed_key, ..deeper });
                }
            }
            Kind::Secret(inner) => {
                self.has_secrets = true;
                self.number(Arc::make_mut(inner), Place { is_secret: true, ..place });
            }
            Kind::Template(slot, template) => {
                *slot = next;
                if node.span == Span::default() {
                    self.input_bytes += template.text().len() as u64;
                }
                self.has_computed_keys |= place.is_key;
                self.slots.push(Slot { node: node.clone(), place, reads_document: false });
            }
            Kind::Marked(slot, marked) => {
                *slot = next;
                self.has_secrets |= marked.mark == Mark::Sensitive;
                self.slots.push(Slot {
                    node: Node::scalar(false, node.span),
                    place,
                    reads_document: false,
                });
                self.number(&mut Arc::make_mut(marked).inner, Place { is_covered: true, ..place });
                self.slots
                    .get_mut(next as usize)
                    .into_iter()
                    .for_each(|slot| slot.node = node.clone());
            }
            Kind::Layered(slots, layers) => {
                let [top, below] = Arc::make_mut(layers);
                self.number(top, place);
                self.number(below, Place { is_covered: true, ..place });
                *slots = next..self.slots.len() as SlotId;
            }
        }
    }

    /// The path of each slot, with the keys inside a secret redacted.
    pub fn keys(&self) -> &[Path] {
        self.keys.get_or_init(|| {
            let mut keys = Vec::with_capacity(self.slots.len());
            collect_keys(&self.document.root, &mut Path::default(), false, &mut keys);
            keys
        })
    }

    /// Whether the document holds or makes secrets.
    pub fn is_guarded(&self) -> bool {
        let makes_secrets = || {
            self.slots
                .iter()
                .filter_map(Slot::template)
                .any(|template| syntax::may_mark_secrets(template.text()))
        };
        *self.is_guarded.get_or_init(|| {
            self.has_secrets || makes_secrets() || self.document.sources.may_mark_secrets()
        })
    }

    /// Gives an error of the slot `id` its key and its place in the file.
    #[cold]
    pub fn place(&self, id: usize, error: Error, is_scope_guarded: bool) -> Error {
        let (Some(slot), false) = (self.slots.get(id), error.diagnostics().is_empty()) else {
            return error;
        };
        let (key, span) = (self.keys().get(id).cloned().unwrap_or_default(), slot.node.span);
        let Some(template) = slot.template() else {
            return self.place_at_node(&slot.node, error, is_scope_guarded).under_key(&key);
        };
        let (entry, delimiters, is_secret) =
            (template.entry, template.delimiters, slot.place.is_secret);
        let site = Site { text: template.text(), entry, delimiters, span, key: &key, is_secret };
        site.place(error, &self.document.sources, is_scope_guarded || self.is_guarded())
    }

    pub fn place_at_node(&self, node: &Node, error: Error, is_scope_guarded: bool) -> Error {
        let error = error.located(self.document.sources.locate(node.span));
        if is_scope_guarded || self.is_guarded() { error.without_excerpts() } else { error }
    }
}

fn collect_keys(node: &Node, path: &mut Path, is_secret: bool, keys: &mut Vec<Path>) {
    let mut inside = |step: PathStep, nodes: &[&Node], keys: &mut Vec<Path>| {
        path.push(step);
        nodes.iter().for_each(|node| collect_keys(node, path, is_secret, keys));
        path.pop();
    };
    match &node.kind {
        Kind::Value(_) | Kind::Spelled(_) => {}
        Kind::Sequence(items) => {
            items.iter().enumerate().for_each(|(index, item)| inside(index.into(), &[item], keys))
        }
        Kind::Mapping(entries) => entries.iter().for_each(|entry| {
            inside(
                if is_secret { PathStep::Sensitive } else { entry.key.key().into() },
                &[&entry.key, &entry.value],
                keys,
            );
        }),
        Kind::Secret(inner) => collect_keys(inner, path, true, keys),
        Kind::Template(..) => keys.push(path.clone()),
        Kind::Marked(_, marked) => {
            keys.push(path.clone());
            collect_keys(&marked.inner, path, is_secret, keys);
        }
        Kind::Layered(_, layers) => {
            layers.iter().for_each(|layer| collect_keys(layer, path, is_secret, keys))
        }
    }
}
