//! Which resources a block reads, followed through locals, variables and outputs.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::content::ModuleExpr;
use super::declarations::{Item, ItemKind};
use super::resources::spelt;
use super::session::{Declared, Frame, Instance, Session};
use crate::error::Result;
use crate::value::{PathStep, Value};

impl<'a> Session<'a> {
    /// Their addresses, with an instance's key only where the reference spells one.
    pub fn resources_read_by(&self, of: &Declared<'a>) -> Result<Vec<String>> {
        let (mut found, mut seen, mut pending) =
            (BTreeSet::new(), foldhash::HashSet::default(), Vec::new());
        of.item.for_each_code(|code| pending.push((of.frame.clone(), code)));
        while let Some((frame, code)) = pending.pop() {
            if !seen.insert((Rc::as_ptr(&frame).addr(), std::ptr::from_ref(code).addr())) {
                continue;
            }
            for path in code.paths() {
                self.budget.spend_steps(1)?;
                let path = path.strip_prefix(&["resource".into()]).unwrap_or(path);
                let declarations = &frame.folder.declarations;
                let Some(item) =
                    declarations.position_on(path).and_then(|at| declarations.items.get(at))
                else {
                    continue;
                };
                let rest = path.get(item.address.len()..).unwrap_or_default();
                match item.kind {
                    ItemKind::Resource => {
                        found.extend(item.resource_type().map(|_| address(&frame, item, rest)))
                    }
                    ItemKind::Call(_) => self.add_outputs(
                        Declared { frame: frame.clone(), item },
                        rest,
                        &mut pending,
                    )?,
                    ItemKind::Variable => add_argument(&frame, item, &mut pending),
                    _ => pending
                        .extend(item.settings.code("value").map(|code| (frame.clone(), code))),
                }
            }
        }
        Ok(found.into_iter().collect())
    }

    /// Adds the code of the outputs that `rest` reads from a call.
    fn add_outputs(
        &self,
        call: Declared<'a>,
        rest: &[PathStep],
        pending: &mut Pending<'a>,
    ) -> Result<()> {
        let (key, name) =
            if is_keyed(call.item) { (rest.first(), rest.get(1)) } else { (None, rest.first()) };
        let start = Vec::from_iter(["output".into()].into_iter().chain(name.cloned()));
        for instance in self.worklist.drive(self, || self.instances(&call)).unwrap_or_default() {
            self.budget.spend_steps(1)?;
            if key.zip(instance.key()).is_none_or(|(wanted, key)| wanted.matches(&key))
                && let Ok(Some(frame)) = self.called_frame(&instance)
                && !frame.is_in_loop()
            {
                let outputs = frame.folder.declarations.items_under(&start).into_iter();
                pending.extend(
                    outputs.filter_map(|it| Some((frame.clone(), it.settings.code("value")?))),
                );
            }
        }
        Ok(())
    }
}

type Pending<'a> = Vec<(Rc<Frame<'a>>, &'a ModuleExpr)>;

fn is_keyed(item: &Item) -> bool {
    ["count", "for_each"].iter().any(|name| item.settings.code(name).is_some())
}

/// Adds the code that gives `variable` its value.
fn add_argument<'a>(frame: &Frame<'a>, variable: &Item, pending: &mut Pending<'a>) {
    let Some(Instance { of: call, .. }) = &frame.caller else { return };
    let Some(code) = call.item.content.code(&variable.name()) else { return };
    let reads_each = code.paths().iter().any(|path| path.first() == Some(&"each".into()));
    let collection = call.item.settings.code("for_each").filter(|_| reads_each);
    pending.extend([code].into_iter().chain(collection).map(|code| (call.frame.clone(), code)));
}

fn address<'a>(frame: &Rc<Frame<'a>>, item: &'a Item, rest: &[PathStep]) -> String {
    let mut names = Instance {
        of: Declared { frame: frame.clone(), item },
        expansion: Value::NULL,
        position: 0,
    }
    .keyed_names();
    let key = rest
        .first()
        .filter(|_| is_keyed(item))
        .cloned()
        .and_then(crate::state::InstanceKey::of_step);
    names.last_mut().into_iter().for_each(|last| last.1.clone_from(&key));
    spelt(&names)
}
