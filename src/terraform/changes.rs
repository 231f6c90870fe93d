//! Whether an instance that has a state will change, and what follows from that.

use super::attributes::is_terraform_data;
use super::instances::instance_count;
use super::recorded::{agrees, is_same};
use super::session::{Declared, Instance, Job, Session};
use crate::code::Code;
use crate::code::ast::{ExprKind, StepKind};
use crate::error::{Error, ErrorKind, Result};
use crate::value::{Path, PathStep, Text, Value};

impl<'a> Session<'a> {
    /// The value of a [`Job::Changes`]: whether what is written differs from the state, or there is none.
    pub fn will_change(&self, instance: &Instance<'a>, address: &Path) -> Result<bool> {
        let Some(recorded) = self.overrides.recorded(address) else { return Ok(true) };
        if is_terraform_data(instance.of.item) {
            let input = self.attribute(instance, &"input".into())?;
            return Ok(self.is_replaced(instance, recorded)?
                || !is_same(&input, recorded.get("input").unwrap_or(&Value::NULL)));
        }
        let differs = |(name, _): &(Text, _)| {
            Ok(!agrees(
                &self.written(instance, name)?,
                recorded.get(name).unwrap_or(&Value::NULL),
                self.budget,
            )?)
        };
        Ok(self.gather(instance.written().iter().map(differs))?.contains(&true)
            || self.is_replaced(instance, recorded)?)
    }

    /// Whether `triggers_replace` or `replace_triggered_by` calls for a new object.
    pub fn is_replaced(&self, instance: &Instance<'a>, recorded: &Value) -> Result<bool> {
        if is_terraform_data(instance.of.item) {
            let triggers = self.attribute(instance, &"triggers_replace".into())?;
            if !is_same(&triggers, recorded.get("triggers_replace").unwrap_or(&Value::NULL)) {
                return Ok(true);
            }
        }
        let listed =
            instance.of.item.meta.code("replace_triggered_by").map_or(&[][..], |code| code.items());
        let is_triggered = |expr: &crate::code::ast::Expr| {
            // Its only computed indexes are `count.index` and `each.key`.
            let mut expr = expr.clone();
            if let (ExprKind::Access(access), Some(key)) = (&mut expr.kind, instance.key()) {
                let computed = access.steps.iter_mut().filter(|step| step.kind.literal().is_none());
                computed.for_each(|step| {
                    step.kind = StepKind::Attribute(key.key().unwrap_or_default())
                });
            }
            let mut path = Path::default();
            Code::of(&expr).for_each_reference(|it| path = it.literal_path());
            self.is_changed_at(&instance.of, &path)
        };
        Ok(self.gather(listed.iter().map(is_triggered))?.contains(&true))
    }

    /// Whether the resource, the instance or the attribute at `path` changes, and was there before.
    fn is_changed_at(&self, beside: &Declared<'a>, path: &[PathStep]) -> Result<bool> {
        let Some((item, rest)) = path
            .split_at_checked(2)
            .and_then(|(start, rest)| Some((beside.frame.folder.declarations.item(start)?, rest)))
        else {
            return Ok(false);
        };
        let changes = |instance: Instance<'a>| {
            let rest = match (instance.key(), rest.split_first()) {
                (Some(key), Some((wanted, _))) if !wanted.matches(&key) => return Ok(false),
                (Some(_), Some((_, rest))) => rest,
                _ => rest,
            };
            let Some(recorded) = self.overrides.recorded(&instance.address()) else {
                return Ok(false);
            };
            let Some(name) = rest.first().and_then(PathStep::key) else {
                return Ok(self.read(Job::Changes(instance))? == true.into());
            };
            Ok(!is_same(
                &self.attribute(&instance, &name)?,
                recorded.get(&name).unwrap_or(&Value::NULL),
            ))
        };
        let instances = self.instances(&Declared { frame: beside.frame.clone(), item })?;
        Ok(self.gather(instances.into_iter().map(changes))?.contains(&true))
    }

    /// The instances of a resource or call. Where their number is unknown, one stands for all.
    pub fn instances(&self, of: &Declared<'a>) -> Result<Vec<Instance<'a>>> {
        let expansion = self.read(Job::Expansion(of.clone()))?;
        let count = if expansion.is_null() || expansion.is_unknown() {
            1
        } else {
            instance_count(&expansion)
        };
        Ok((0..count)
            .map(|position| Instance { of: of.clone(), expansion: expansion.clone(), position })
            .collect())
    }

    /// Whether `value` is a list of the state, which records no types and so may have lost a set.
    pub fn is_stored_list(&self, value: &Value) -> bool {
        let (Some(state), true) =
            (&self.overrides.inputs.state, value.as_sequence().is_some_and(|it| it.is_tuple()))
        else {
            return false;
        };
        let all = || {
            let (mut found, mut pending) = (
                foldhash::HashSet::default(),
                Vec::from_iter(state.instances.iter().map(|it| &it.attributes)),
            );
            while let Some(value) = pending.pop() {
                found.extend(value.as_sequence().and(value.identity()));
                pending.extend(value.members());
            }
            found
        };
        value.identity().is_some_and(|it| self.stored_lists.get_or_init(all).contains(&it))
    }

    /// Notes that the attribute `name` is read, if it comes from the state of another instance.
    pub fn note_state_read(&self, instance: &Instance<'a>, name: &Text) {
        let (owner, reader) = (instance.address(), self.reader.get().map(|(_, item)| item));
        let is_stored = self.overrides.recorded(&owner).is_some_and(|it| it.get(name).is_some());
        let is_own = reader.is_some_and(|item| std::ptr::eq(item, instance.of.item));
        let mut reads = self.state_reads.borrow_mut();
        if is_stored
            && !is_own
            && instance.written_entry(name).is_none()
            && !is_terraform_data(instance.of.item)
            && !self.budget.effects.is_untaken()
            && reads.seen.insert(owner.join(name.clone()))
        {
            reads.unchecked.push((
                instance.clone(),
                owner.join(name.clone()),
                reader.unwrap_or(instance.of.item).location.clone(),
            ));
        }
    }

    /// Warns of those reads, from outside any job: deciding one could else make a cycle.
    pub fn check_state_reads(&self) {
        let reads = std::mem::take(&mut self.state_reads.borrow_mut().unchecked);
        let warnings = reads.into_iter().filter(|(instance, ..)| {
            self.worklist
                .drive(self, || self.read(Job::Changes(instance.clone())))
                .is_ok_and(|it| it == true.into())
        });
        let warnings = Vec::from_iter(warnings.flat_map(|(_, address, location)| {
            self.sandbox
                .place_at(Error::new(ErrorKind::StaleState).with_detail(address), &location)
                .into_warnings()
        }));
        self.diagnostics.borrow_mut().extend(warnings);
        // What deciding has read is no read of the caller's.
        let reads = &mut *self.state_reads.borrow_mut();
        reads.unchecked.drain(..).for_each(|(_, address, _)| _ = reads.seen.remove(&address));
    }

    /// Hands the warnings so far to the caller of the module.
    pub fn pass_on_warnings(&self) {
        self.check_state_reads();
        self.budget.effects.reports.borrow_mut().append(&mut self.diagnostics.borrow_mut().list);
    }
}
