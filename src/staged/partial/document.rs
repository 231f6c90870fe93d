//! The document's side of partial evaluation: code for its nodes, and answers for its references.

use std::cell::Cell;

use super::evaluator::{Loops, PartialEvaluator};
use super::quote::{object_of, tuple_of};
use super::spelling::Fate;
use super::stage::{Stage, has_literal, is_settled, roots_of, secret_literal, tag_in_code};
use crate::code::Code;
use crate::code::ast::{Expr, StepKind};
use crate::config::{Beneath, Reached, SlotId, is_omitted};
use crate::document::{Kind, Members, NodeId, Tag};
use crate::error::{Error, Result};
use crate::eval::{Evaluation, Evaluator, Lookup, Need, Resolver};
use crate::functions::BUILTINS;
use crate::syntax;
use crate::value::{Mark, Path, PathStep, Value};

impl<'a> Stage<'_, 'a> {
    /// The code that `build` gives, fit to be printed.
    pub fn staged(&self, build: impl Fn() -> Result<Expr>) -> Result<Expr> {
        let attempt = |refers_to_spelled| -> Result<Result<Expr>> {
            self.refers_to_spelled.set(refers_to_spelled);
            let mut code = build()?;
            Ok(self.respell(&mut code, Fate::Moved).map(|()| code))
        };
        attempt(false)?.or_else(|_| attempt(true)?)
    }

    /// Code for the value of the node `id`.
    pub fn node(&self, id: NodeId) -> Result<Expr> {
        let tree = self.session.program.tree();
        if tree.tag(&tree[id]).is_some() { Err(tag_in_code()) } else { self.node_under_tag(id) }
    }

    /// Like [`Stage::node`], for a caller that puts the node's own tag in front of the code.
    pub fn node_under_tag(&self, id: NodeId) -> Result<Expr> {
        let value = self.session.compute(id)?;
        if is_omitted(&value) {
            return Ok(self.call("omit", Vec::new()));
        }
        if is_settled(&value) {
            return self.quote(&value);
        }
        let program = self.session.program;
        let slot = program
            .slot_of(id)
            .and_then(|slot| Some((slot, program.slots().get(slot as usize)?.code()?)));
        let (outer, levels) = (self.depth.get(), slot.map_or(1, |(_, code)| code.ast().depth()));
        self.session.budget.limits.check_nesting(outer + levels)?;
        self.depth.set(outer + levels.max(1));
        let code = match (slot, &program.tree()[id].kind) {
            (Some((slot, code)), _) => self.template(slot, code, id),
            (_, Kind::Sequence(items)) => {
                items.ids().map(|item| self.kept_member(item)).collect::<Result<_>>().map(tuple_of)
            }
            (_, Kind::Mapping(members)) => self.mapping(id, *members),
            _ => self.quote(&value),
        };
        self.depth.set(outer);
        self.with_marks(id, code?, &value)
    }

    fn kept_member(&self, id: NodeId) -> Result<Expr> {
        let is_kept = !self.session.program.may_omit(id)
            || self.session.compute(id).is_ok_and(|it| !it.is_unknown() && !is_omitted(&it));
        if is_kept {
            self.node(id)
        } else {
            Err(Error::invalid(
                "`omit()` cannot be staged inside a list or a map that becomes one template",
            ))
        }
    }

    fn mapping(&self, id: NodeId, members: Members) -> Result<Expr> {
        let entries =
            members.entries().map(|(key, value)| Ok((self.node(key)?, self.kept_member(value)?)));
        let written = object_of(entries.collect::<Result<_>>()?);
        if self.base(id)?.is_none() {
            return Ok(written);
        }
        // `merge` fails on what is no map, which then has nothing to add.
        let base = self
            .call("try", vec![self.call("merge", vec![self.beneath(id)?]), object_of(Vec::new())]);
        Ok(self.call("merge", vec![base, written]))
    }

    pub fn base(&self, map: NodeId) -> Result<Option<Value>> {
        self.session.drive(|| self.session.base(map))
    }

    /// Code for what lies under the node `id`.
    pub fn beneath(&self, id: NodeId) -> Result<Expr> {
        match self.session.program.beneath(id) {
            Some(Beneath::Layer { node, .. }) => self.node(*node),
            Some(Beneath::Inherited { parent, key }) => {
                Ok(self.beneath(*parent)?.with_steps([StepKind::Index(self.node(*key)?)]))
            }
            None => Err(Error::internal("nothing lies under this node")),
        }
    }

    /// `code` for the node `id`, with calls that do what its tag and its marks do.
    #[inline(never)]
    fn with_marks(&self, id: NodeId, mut code: Expr, value: &Value) -> Result<Expr> {
        let tree = self.session.program.tree();
        let conversion = match tree.code_at(id).and_then(|code| code.tag) {
            Some(Tag::Str) => Some("tostring"),
            // Of the built-ins, only `parseint` refuses a fraction.
            Some(Tag::Int) => {
                let digits = self.call("tostring", vec![self.call("tonumber", vec![code])]);
                code = self.call("parseint", vec![digits, Expr::literal(10)]);
                None
            }
            Some(Tag::Bool) => Some("tobool"),
            Some(Tag::Merge) => Some("merge"),
            Some(Tag::Float) => {
                return Err(Error::invalid(
                    "a staged file cannot keep `!!float` on a value that is not known yet",
                ));
            }
            None => tree[id].members().is_set.then_some("toset"),
        };
        code = conversion.into_iter().fold(code, |code, name| self.call(name, vec![code]));
        for (mark, pattern) in self.live_marks(id, value) {
            code = match (mark, pattern) {
                (Mark::Sensitive, _) => self.secret(code)?,
                (Mark::Set, []) => self.call("toset", vec![code]),
                (Mark::Set, _) => {
                    return Err(Error::invalid(
                        "a set inside a value that is not known yet cannot be staged",
                    )
                    .with_help(
                        "call `toset` in the template, in place of marking the path as a set",
                    ));
                }
            };
        }
        if tree[id].is_secret() { self.secret(code) } else { Ok(code) }
    }

    /// The marks that wait for `value`, the value of the node `id`, and may match in it. One may
    /// lead into a string, or be meant for the scope and only wait because a key is computed.
    pub fn live_marks(&self, id: NodeId, value: &Value) -> Vec<(Mark, &'a [PathStep])> {
        let program = self.session.program;
        let key =
            program.tables.computed_key_of.get(&id).map(|key| self.session.compute(*key).ok());
        let is_primitive =
            value.exposed().as_unknown().is_some_and(|unknown| unknown.ty().is_primitive());
        let live = |(mark, pattern): &'a (Mark, Path)| {
            let inside = match (&key, pattern.split_first()) {
                (Some(key), Some((step, rest))) => {
                    match key.as_ref().and_then(|key| key.exposed().as_str()) {
                        Some(key) => step.matches(&key.into()).then_some(rest)?,
                        None => self
                            .session
                            .scope
                            .inserted(&Path::from_iter([step.clone()]))
                            .is_none()
                            .then_some(rest)?,
                    }
                }
                _ => pattern,
            };
            (inside.is_empty() || !is_primitive).then_some((*mark, inside))
        };
        program.tree().notes(id).marks.iter().filter_map(live).collect()
    }

    #[inline(never)]
    fn template(&self, slot: SlotId, code: &'a Code, id: NodeId) -> Result<Expr> {
        let (session, resolver) = (self.session, Reader { stage: self, slot });
        let folder = session.program.document.sources().folder_at(session.program.tree()[id].span);
        let evaluator = |scope| {
            Evaluator::within(code, Evaluation { scope, ..session.evaluation }, &BUILTINS)
                .in_folder(folder)
        };
        let partial = Box::new(PartialEvaluator {
            stage: self,
            slot,
            evaluator: evaluator(session.scope).in_document(&resolver),
            deferring: evaluator(&self.deferring_scope).in_document(&resolver),
            is_in_kept_loop: Cell::new(false),
            scope_only: evaluator(&self.closed_scope),
            roots: roots_of(code).collect(),
        });
        partial.fold(code.ast(), Loops::default()).and_then(|folded| partial.code(folded))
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

    pub fn is_read(&self, node: NodeId) -> bool {
        self.read.borrow().contains(&node)
    }

    /// Notes that code refers to `path`, where the document may answer.
    pub(super) fn note_read(&self, path: &[PathStep], from: SlotId) -> Result<()> {
        let node = match self.reach(path, Some(from).filter(|_| is_relative(path)))? {
            Reached::Node { node, .. } => Some(node),
            Reached::Missing { container, .. } => {
                self.session.program.beneath(container).map(|_| container)
            }
        };
        self.read.borrow_mut().extend(node);
        Ok(())
    }

    /// What the slot `from` reads at `path` in a layer below its own, if it does.
    pub(super) fn in_lower_layer(&self, path: &[PathStep], from: SlotId) -> Result<Option<Lower>> {
        let program = self.session.program;
        Ok(match (self.reach(path, Some(from))?, self.reach(path, None)?) {
            (Reached::Node { node, used, .. }, _) if program.slot_of(node) == Some(from) => {
                self.session.drive(|| self.session.beneath(node))?.map(|_| Lower::Under(node, used))
            }
            (Reached::Node { node, .. }, Reached::Node { node: top, .. }) if node == top => None,
            _ if is_relative(path)
                && !program.slots().get(from as usize).is_some_and(|it| it.context.is_covered) =>
            {
                None
            }
            (Reached::Node { node, used, .. }, _) => Some(Lower::Node(node, used)),
            (Reached::Missing { .. }, _) => None,
        })
    }

    fn reach(&self, path: &[PathStep], from: Option<SlotId>) -> Result<Reached> {
        self.session.drive(|| self.session.reader(from).reach(path))
    }
}

/// A part of a lower layer, with the number of steps that lead to it.
pub(super) enum Lower {
    Node(NodeId, usize),
    /// What a marker below gives in the place of this node.
    Under(NodeId, usize),
}

/// Reads the document as the template in one slot sees it, from outside any job.
struct Reader<'r, 's, 'a> {
    stage: &'r Stage<'s, 'a>,
    slot: SlotId,
}

impl Resolver for Reader<'_, '_, '_> {
    fn has_root(&self, root: &str) -> bool {
        self.stage.session.program.roots.contains(root)
    }

    fn resolve(&self, path: &[PathStep], needs: &[Need]) -> Result<Lookup> {
        let session = self.stage.session;
        session.drive(|| session.reader(Some(self.slot)).resolve(path, needs))
    }
}

fn is_relative(path: &[PathStep]) -> bool {
    matches!(path.first(), Some(PathStep::Key(root)) if crate::code::levels_up(root) > 0)
}
