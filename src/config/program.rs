//! A parsed tree, with its computed parts numbered so that interpolation can fill them in.

use std::sync::OnceLock;

use super::layers::explain_self_reference;
use super::parse::{Parser, Site};
use super::roots::Roots;
use super::slots::{Slot, TreeSummary, number};
use crate::document::{Document, Kind, Node};
use crate::error::{Error, Result};
use crate::limits::{Limit, Limits};
use crate::options::Options;
use crate::syntax;
use crate::value::{Extent, Path, PathStep};

pub(crate) struct Program {
    pub document: Document,
    /// In the order of the document.
    pub slots: Vec<Slot>,
    /// The size of the files, and of the parts that came from none.
    pub input_bytes: u64,
    pub roots: Roots,
    pub summary: TreeSummary,
    /// Only errors and reports need these, so they are worked out on demand.
    keys: OnceLock<Vec<Path>>,
    is_guarded: OnceLock<bool>,
}

impl Program {
    /// For a tree whose templates are parsed.
    pub fn new(document: Document) -> Self {
        Self::numbered(document, None)
    }

    /// Replaces each string that has markers with its template. All syntax errors come at once.
    pub fn parse(document: Document, options: &Options) -> Result<Self> {
        let parser = Parser::new(&document, options);
        let program = Self::numbered(document, Some(&parser));
        if program.summary.has_syntax_errors {
            parser.check(&program.document.root)?;
        }
        // Errors and reports hold the whole path of each template, which a deep tree multiplies.
        let steps = program.slots.iter().map(|slot| usize::from(slot.place.depth)).sum();
        let allowed = options.limits.bytes_for(program.input_bytes).max(Limits::DEFAULT.bytes);
        if Extent::of_members(steps) > allowed {
            let error = Error::new(Limit::Bytes(allowed)).with_detail("the keys of the templates");
            let place = program.document.sources.locate(program.document.root.span);
            return Err(error.located(place).without_excerpts());
        }
        Ok(program)
    }

    fn numbered(mut document: Document, parser: Option<&Parser<'_>>) -> Self {
        let roots = Roots::of(&document.root);
        let (slots, summary) = number(&mut document.root, &roots, parser);
        Self {
            input_bytes: document.sources.end() + summary.bytes_from_no_file,
            document,
            slots,
            roots,
            summary,
            keys: OnceLock::new(),
            is_guarded: OnceLock::new(),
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
            self.summary.has_secrets || makes_secrets() || self.document.sources.may_mark_secrets()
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
        site.place(
            error.edit(explain_self_reference),
            &self.document.sources,
            is_scope_guarded || self.is_guarded(),
        )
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
