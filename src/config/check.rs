//! Checking a whole program without values.

use super::navigate::Reached;
use super::omit::is_in_place;
use super::session::Session;
use super::slots::{Slot, SlotId, Work};
use crate::check::Found;
use crate::code::{Code, Kind as OpKind, Op, Reference};
use crate::document::{Kind, NodeId};
use crate::error::{Error, ErrorKind, Result};
use crate::syntax::{Entry, with_later_errors};
use crate::value::{Path, PathStep};

impl Session<'_> {
    /// Only a limit is an error.
    pub(super) fn check(&self, found: &mut Found) -> Result<()> {
        let (program, has_secrets) = (self.program, self.scope.has_sensitive());
        let place = |id, error| program.place(id, error, has_secrets);
        for id in program.broken_slots() {
            found.add_mistake(&place(id, self.syntax_errors(&program.slots()[id])));
        }
        self.compute_all(true)?;
        for (id, slot) in program.slots().iter().enumerate() {
            let Some(code) = slot.code() else { continue };
            let reader = self.reader(Some(id as SlotId));
            let evaluator = self.evaluator(code, Some(slot.node)).in_document(&reader);
            let mut judge = |reference: Reference<'_>, is_caught| {
                if is_caught { Ok(()) } else { evaluator.check_name(reference) }
            };
            let mistakes =
                self.drive(|| evaluator.mistakes(&mut judge)).map_err(|error| place(id, error))?;
            mistakes.into_iter().for_each(|error| found.add_mistake(&place(id, error)));
            self.warn_of_hidden_variables(code, id as SlotId, found);
        }
        self.check_other_nodes(program.document.root, &mut Path::default(), false, found)?;
        let failures = self.worklist.failures().into_iter().filter(|(id, _)| {
            !matches!(program.slots().get(*id), Some(Slot { work: Work::Broken(_), .. }))
        });
        failures.for_each(|(_, error)| found.failures.extend_from_slice(error.diagnostics()));
        for (id, errors) in self.warnings.take() {
            let slot = &program.slots()[id];
            let is_contested =
                program.keys().get(id).is_some_and(|key| self.may_be_overridden(key, None));
            for error in errors {
                let error = match error.kind() {
                    ErrorKind::Omit
                        if slot.may_omit
                            && slot.code().is_some_and(|code| is_in_place(code, &error)) =>
                    {
                        continue;
                    }
                    ErrorKind::Required if slot.context.is_covered => continue,
                    // The layer above may do without it.
                    _ if slot.context.is_covered || is_contested => error.softened(),
                    _ => error,
                };
                found.failures.extend_from_slice(place(id, error).diagnostics());
            }
        }
        Ok(())
    }

    fn syntax_errors(&self, slot: &Slot) -> Error {
        let (Work::Broken(first), Some(template)) =
            (&slot.work, self.program.tree().code_at(slot.node))
        else {
            return Error::internal("a slot is not broken");
        };
        match template.as_text() {
            code if code.entry == Entry::Template => {
                with_later_errors(first.clone(), code.text, code.delimiters, &self.program.limits)
            }
            _ => first.clone(),
        }
    }

    /// Checks what no slot stands for: the calls in layers that are replaced, and the keys of maps.
    fn check_other_nodes(
        &self,
        top: NodeId,
        path: &mut Path,
        is_secret: bool,
        found: &mut Found,
    ) -> Result<()> {
        let (program, tree) = (self.program, self.program.tree());
        for id in tree.layers(top) {
            let is_secret = is_secret || tree[id].is_secret();
            let mut inside = |step: PathStep, ids: &[NodeId]| {
                path.push(step);
                ids.iter()
                    .try_for_each(|id| self.check_other_nodes(*id, path, is_secret, found))
                    .map(|()| path.pop())
            };
            match tree[id].kind {
                Kind::Sequence(items) => items
                    .ids()
                    .enumerate()
                    .try_for_each(|(index, item)| inside(index.into(), &[item]))?,
                Kind::Mapping(members) => {
                    members.entries().try_for_each(|(key, value)| {
                        inside(tree.step_of(key, is_secret), &[key, value])
                    })?;
                    let may_clash = id == top && tree.has_computed_key(members);
                    let keys = members.entries().filter(|_| may_clash);
                    let keys = keys.map(|(key, _)| {
                        if tree[key].is_code() {
                            self.value_so_far(key)
                        } else {
                            self.read(key).ok()
                        }
                    });
                    let clash = keys
                        .collect::<Option<Vec<_>>>()
                        .and_then(|keys| self.check_keys(members, keys.iter()).err());
                    clash.into_iter().for_each(|error| found.add_mistake(&error));
                }
                Kind::Code { .. } if program.slot_of(id).is_none() => {
                    self.check_replaced(id, path, is_secret, found)?
                }
                _ => {}
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn check_replaced(
        &self,
        id: NodeId,
        key: &Path,
        is_secret: bool,
        found: &mut Found,
    ) -> Result<()> {
        let (program, tree) = (self.program, self.program.tree());
        let Some((template, Ok(code))) =
            tree.code_at(id).map(|it| (it, it.compile(&program.limits)))
        else {
            return Ok(());
        };
        let locate = |inner| {
            program.document.sources().locate_in_string(tree[id].span, template.text(), inner)
        };
        for error in self.evaluator(&code, Some(id)).mistakes(&mut |_, _| Ok(()))? {
            let has_secrets = self.scope.has_sensitive() || program.holds_secrets();
            found.add_mistake(
                &template
                    .as_text()
                    .place(error.under_key(key), has_secrets, locate)
                    .in_secret(is_secret),
            );
        }
        Ok(())
    }

    /// Warns of each key under `env` that `code` reads, where the environment may be meant.
    fn warn_of_hidden_variables(&self, code: &Code, from: SlotId, found: &mut Found) {
        let (program, tree) = (self.program, self.program.tree());
        code.for_each_reference(|reference| {
            let path = Some(reference).filter(|it| it.root() == "env").map(|it| it.literal_path());
            let Some(path @ [_, PathStep::Key(name)]) = path.as_ref().and_then(|it| it.get(..2))
            else {
                return;
            };
            let Some(Reached::Node { node, used: 2, is_secret }) =
                self.navigator.follow_written(path, None)
            else {
                return;
            };
            let mut slots = tree.layers(node).filter_map(|layer| program.slot_of(layer));
            let reads_it = |slot: SlotId| {
                slot == from
                    || program.slots()[slot as usize]
                        .code()
                        .is_some_and(|own| reads_variable(own, own.root(), name))
            };
            if !slots.any(reads_it) && self.scope.inserted(&path.into()).is_none() {
                let key = if is_secret { &path[..1] } else { path };
                let warning = Error::new(ErrorKind::HidesVariable).with_help(
                    "read the variable with `env(\"NAME\")`, or the key with `self.env.NAME`",
                );
                // The line holds the variable's value, which is often a password.
                found.mistakes.extend(
                    program
                        .place_at_node(node, warning.under_key(&key.into()), true)
                        .into_warnings(),
                );
            }
        });
    }
}

/// Whether `op` reads the environment's variable `name`, in any of the ways to.
fn reads_variable(code: &Code, op: &Op, name: &str) -> bool {
    let (ops, children) = (code.ops(), code.ops().all(op.children()));
    let is_name = |op: &Op| ops.literal_step(op) == Some(name.into());
    match (&op.kind, children) {
        (OpKind::Reference(_), [root, step, ..]) if ops.name(root) == "env" && is_name(step) => {
            true
        }
        (OpKind::Call { .. }, [function, first, ..])
            if matches!(ops.name(function).trim_start_matches("core::"), "env" | "shellvar")
                && is_name(first) =>
        {
            true
        }
        _ => children.iter().any(|child| reads_variable(code, child, name)),
    }
}
