//! The document's side of partial evaluation: code for its nodes, and answers for its references.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use foldhash::HashSet;

use super::quote::{object_of, tuple_of};
use super::{Loops, PartialEvaluator, is_settled};
use crate::code::{Reference, for_each_reference};
use crate::config::{Reached, Session};
use crate::document::{Kind, Marked, Node, SlotId, Template};
use crate::error::{Error, ErrorKind, Propagation, Result};
use crate::eval::{Evaluator, Lookup, Resolver, Scope};
use crate::functions::BUILTINS;
use crate::options::Options;
use crate::syntax::ast::{Expr, ExprKind};
use crate::syntax::{self, Delimiters};
use crate::value::{Mark, Path, PathStep};

/// One partial evaluation of a document.
pub(in crate::staged) struct Stage<'a> {
    pub session: Session<'a>,
    /// The session's scope, with the impure functions left for later.
    deferring_scope: Scope,
    delimiters: Delimiters,
    /// `$<` is text only by the name of the source, which the staged file need not share.
    pub(super) hides_angles: bool,
    /// The first names of the references in lower layers, whose code may be moved into any loop.
    pub(super) covered_roots: HashSet<&'a str>,
    /// The addresses of the nodes that the code so far may refer to.
    read: RefCell<HashSet<usize>>,
    /// The levels taken by the templates and containers that wait for a lower layer's code.
    depth: Cell<usize>,
}

impl<'a> Stage<'a> {
    pub fn new(session: Session<'a>, options: &Options) -> Self {
        let input = session.program.document.sources.first();
        let by_format = input.map(|input| Delimiters::of_file(&input.source.name, input.format));
        let delimiters = options.delimiters.or(by_format).unwrap_or_default();
        let hides_angles = options.delimiters.is_none() && !delimiters.has_angle();
        let covered = session.program.slots.iter().filter(|slot| slot.place.is_covered);
        let covered_roots = covered.filter_map(|slot| slot.template()).flat_map(roots_of).collect();
        let (read, depth) = Default::default();
        let mut deferring_scope = session.scope.clone();
        deferring_scope.defer_impure_functions();
        Self { session, deferring_scope, delimiters, hides_angles, covered_roots, read, depth }
    }

    /// Code for the value of `node`.
    pub fn node(&self, node: &'a Node) -> Result<Expr> {
        let value = self.session.compute(node)?;
        if is_settled(&value) {
            return self.quote(&value);
        }
        let outer = self.depth.get();
        let levels =
            if let Kind::Template(_, template) = &node.kind { template.ast.depth() } else { 1 };
        self.session.budget.limits.check_nesting(outer + levels)?;
        self.depth.set(outer + levels.max(1));
        let code = match &node.kind {
            Kind::Value(_) | Kind::Spelled(_) => self.quote(&value),
            Kind::Template(slot, template) => self.template(*slot, template, node),
            _ => self.compound(node),
        };
        self.depth.set(outer);
        code
    }

    fn compound(&self, node: &'a Node) -> Result<Expr> {
        let mut parts = Vec::new();
        match &node.kind {
            Kind::Sequence(items) => {
                for item in items.iter() {
                    parts.push(self.node(item)?);
                }
                Ok(tuple_of(parts))
            }
            Kind::Mapping(entries) => {
                for part in entries.iter().flat_map(|entry| [&entry.key, &entry.value]) {
                    parts.push(self.node(part)?);
                }
                Ok(object_of(parts))
            }
            Kind::Layered(_, layers) => self.node(&layers[0]),
            Kind::Secret(inner) => self.secret(self.node(inner)?),
            Kind::Marked(_, marked) if self.is_idle(marked) => self.node(&marked.inner),
            Kind::Marked(_, marked) => match (marked.mark, marked.pattern.is_empty()) {
                (Mark::Sensitive, _) => self.secret(self.node(&marked.inner)?),
                (Mark::Set, true) => Ok(self.call("toset", vec![self.node(&marked.inner)?])),
                (Mark::Set, false) => Err(Error::invalid(
                    "a set inside a value that is not known yet cannot be staged",
                )
                .with_help("call `toset` in the template, in place of `--as-set`")),
            },
            Kind::Value(_) | Kind::Spelled(_) | Kind::Template(..) => self.node(node),
        }
    }

    /// Whether a mark has nothing to match: its path leads into a string, or was meant for the scope
    /// and only waits here because the map has computed keys.
    pub fn is_idle(&self, marked: &'a Marked) -> bool {
        let (Some(first), Ok(value)) =
            (marked.pattern.first(), self.session.compute(&marked.inner))
        else {
            return false;
        };
        let is_for_scope = || self.session.scope.get(&Path::from_iter([first.clone()])).is_some();
        match &marked.inner.kind {
            Kind::Mapping(_) => value.exposed().member(first).is_none() && is_for_scope(),
            Kind::Marked(_, inner) => {
                self.is_idle(inner) && value.exposed().member(first).is_none() && is_for_scope()
            }
            _ => value.exposed().as_unknown().is_some_and(|unknown| unknown.ty().is_primitive()),
        }
    }

    #[inline(never)]
    fn template(&self, slot: SlotId, template: &'a Template, node: &Node) -> Result<Expr> {
        let Session { program, scope, budget, .. } = self.session;
        let resolver = Reader { stage: self, slot };
        let evaluator = |scope| Evaluator::new(&template.ast, scope, &BUILTINS, budget);
        let in_document = |scope| {
            let folder = program.document.sources.folder_at(node.span);
            evaluator(scope).with_resolver(&resolver).in_folder(folder)
        };
        let folder = Box::new(PartialEvaluator {
            stage: self,
            slot,
            evaluator: in_document(scope),
            deferring: in_document(&self.deferring_scope),
            is_in_kept_loop: Cell::new(false),
            scope_only: evaluator(scope),
            roots: roots_of(template).collect(),
        });
        folder.fold(&template.ast, Loops::default()).and_then(|partial| folder.code(partial))
    }

    /// `code` with a sensitive mark, provided that it spells no part of the value.
    pub fn secret(&self, code: Expr) -> Result<Expr> {
        if has_literal(&code) {
            Err(secret_literal())
        } else {
            Ok(self.call("sensitive", vec![code]))
        }
    }

    /// The template for `code`, which is sure to be within the limits when it is read again.
    pub fn print(&self, code: &Expr) -> Result<String> {
        let text = code.to_template(self.delimiters);
        let limits = self.session.budget.limits;
        // In text, a level of the tree takes at most a bracket and a pair of parentheses.
        if limits.check_nesting(2 * (code.depth() + 1)).is_err() {
            syntax::parse(&text, syntax::Entry::Template, self.delimiters, limits)?;
        }
        Ok(text)
    }

    pub fn is_read(&self, node: &Node) -> bool {
        self.read.borrow().contains(&std::ptr::from_ref(node).addr())
    }

    /// Notes that code refers to `path`, where the document may answer.
    pub(super) fn note_read(&self, path: &[PathStep], from: SlotId) -> Result<()> {
        if let Reached::Node { node, .. } = self.follow(path, from, false)? {
            self.read.borrow_mut().insert(std::ptr::from_ref(node).addr());
        }
        Ok(())
    }

    /// The node that the slot `from` reads at `path` in a layer below its own, if it does, and the
    /// number of steps that lead to it.
    pub(super) fn in_lower_layer(
        &self,
        path: &[PathStep],
        from: SlotId,
    ) -> Result<Option<(&'a Node, usize)>> {
        Ok(match (self.follow(path, from, true)?, self.follow(path, from, false)?) {
            (Reached::Node { node, .. }, Reached::Node { node: top, .. })
                if std::ptr::eq(node, top) =>
            {
                None
            }
            (Reached::Node { node, used, .. }, _) => Some((node, used)),
            (Reached::Missing { .. }, _) => None,
        })
    }

    fn follow(&self, path: &[PathStep], from: SlotId, sees_below: bool) -> Result<Reached<'a>> {
        let is_key = |slot: SlotId, wanted: &str| {
            self.session.budget.spend_steps(1)?;
            let key = self.session.program.slots.get(slot as usize).filter(|_| slot != from);
            match key.map(|key| self.session.compute(&key.node)) {
                Some(Ok(key)) => Ok(key.exposed().as_str() == Some(wanted)),
                Some(Err(error)) if error.propagation() >= Propagation::Fatal => Err(error),
                _ => Ok(false),
            }
        };
        self.session.navigator.follow(path, sees_below.then_some(from), &is_key)
    }
}

/// Reads the document as the template in one slot sees it.
struct Reader<'f, 'a> {
    stage: &'f Stage<'a>,
    slot: SlotId,
}

impl Reader<'_, '_> {
    /// Whether the slot's own value is part of `node`, which `path` leads to.
    fn lies_in(&self, node: &Node, path: &[PathStep]) -> Result<bool> {
        if let Kind::Template(slot, _) = node.kind {
            return Ok(slot == self.slot);
        }
        let path = Path::from(path.strip_prefix(&["self".into()]).unwrap_or(path));
        let key = self.stage.session.program.keys().get(self.slot as usize);
        Ok(key.is_some_and(|key| path.len() < key.len() && path.overlaps(key))
            && self.stage.in_lower_layer(&path, self.slot)?.is_none())
    }
}

impl Resolver for Reader<'_, '_> {
    fn has_root(&self, root: &str) -> bool {
        self.stage.session.program.roots.contains(root)
    }

    fn resolve(&self, path: &[PathStep]) -> Result<Lookup> {
        match self.stage.follow(path, self.slot, true)? {
            Reached::Missing { matched, .. } => {
                Ok(Lookup::Missing { matched, names: Arc::default() })
            }
            // The slot has a value by now, but had none when its template was evaluated.
            Reached::Node { node, .. } if self.lies_in(node, path)? => Err(ErrorKind::Cycle.into()),
            Reached::Node { node, used, is_secret } => {
                let value = self.stage.session.compute(node)?.sensitive_if(is_secret);
                Ok(Lookup::Found { value, used })
            }
        }
    }
}

fn roots_of(template: &Template) -> impl Iterator<Item = &str> {
    let mut roots = Vec::new();
    for_each_reference(&template.ast, &mut |reference| roots.push(reference.root()));
    roots.into_iter()
}

/// Whether `code` spells any data. The path of a reference is none.
pub(super) fn has_literal(code: &Expr) -> bool {
    let mut does = matches!(code.kind, ExprKind::Literal(_));
    if Reference::of(code).is_none() {
        code.for_each_child(|child| does = does || has_literal(child));
    }
    does
}

pub(super) fn secret_literal() -> Error {
    Error::invalid("a staged file would hold this sensitive value, or a part of it")
        .with_help("give it in the scope and mark it there, as with `--sensitive var.NAME`, so that it stays a reference")
}
