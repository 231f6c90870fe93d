//! Checking a module and those that it calls, without values.

use std::rc::Rc;

use foldhash::HashSet;

use super::content::{Content, Form};
use super::declarations::ItemKind;
use super::lint::{KEYWORDS, lint};
use super::session::{Declared, Frame, Instance, Job, Session};
use crate::check::Found;
use crate::error::{Error, ErrorKind, Result, Severity};
use crate::eval::{Local, Locals};
use crate::value::{Path, Unknown, Value};

/// `used` has what code outside the module names. Only a limit is an error.
pub(super) fn check(session: &Session<'_>, used: &[Path], found: &mut Found) -> Result<()> {
    let mut checker = Checker { session, used, found, linted: HashSet::default() };
    let outcome = checker.module(&session.root, true);
    found.failures.append(&mut session.diagnostics.take().list);
    outcome
}

struct Checker<'s, 'a> {
    session: &'s Session<'a>,
    used: &'s [Path],
    found: &'s mut Found,
    linted: HashSet<&'a std::path::Path>,
}

impl<'a> Checker<'_, 'a> {
    /// Unless it `may_exist`, only its mistakes count, and nothing is evaluated.
    fn module(&mut self, frame: &Rc<Frame<'a>>, may_exist: bool) -> Result<()> {
        let (session, declarations) = (self.session, &*frame.folder.declarations);
        let is_new = !frame.is_installed && self.linted.insert(&frame.folder.path);
        if is_new {
            lint(session, frame, frame.caller.is_none().then_some(self.used), self.found)?;
        } else if !may_exist {
            return Ok(());
        }
        for item in declarations.items.iter().chain(&declarations.scoped) {
            let of = Declared { frame: frame.clone(), item };
            match item.kind {
                ItemKind::Variable if may_exist => self.variable(&of)?,
                _ if frame.is_installed => {}
                ItemKind::Call(_) => self.call(&of, may_exist)?,
                _ if !may_exist => {}
                ItemKind::Resource => {
                    self.instances(&of)?.iter().try_for_each(|it| self.resource(it))?
                }
                _ => {
                    self.session.value(frame.is_uncertain, Job::Whole(of.clone()))?;
                    self.conditions(&of, "precondition", None, frame.is_uncertain);
                }
            }
        }
        for block in declarations.others.iter().filter(|_| may_exist && !frame.is_installed) {
            let key = frame.address.join(block.word.clone()).join(block.label.clone());
            match block.word.as_str() {
                "check" => session
                    .violations(frame, &block.content, "assert", None)
                    .into_iter()
                    .for_each(|it| session.report(it.under_key(&key), true)),
                "provider" if block.content.code("for_each").is_none() => {
                    self.optional(frame, &block.content, &key, None)?
                }
                _ => {}
            }
        }
        session.budget.spend_steps(1)
    }

    fn conditions(&self, of: &Declared<'a>, name: &str, locals: Locals<'_>, is_uncertain: bool) {
        let violations = self.session.violations(&of.frame, &of.item.meta, name, locals);
        violations
            .into_iter()
            .for_each(|error| self.session.report(error.under_key(&of.address()), is_uncertain));
    }

    #[inline(never)]
    fn variable(&self, of: &Declared<'a>) -> Result<()> {
        let (session, frame, name) = (self.session, &of.frame, of.item.name());
        let value = self.session.value(frame.is_uncertain, Job::Whole(of.clone()))?;
        if of.item.meta.blocks("validation").is_empty() {
            return Ok(());
        }
        // The argument is what to mend, and the condition may stand in an installed module.
        let argument =
            frame.caller.as_ref().and_then(|call| Some(&call.of.item.content.entry(&name)?.1));
        for found in session
            .violations(frame, &of.item.meta, "validation", None)
            .iter()
            .flat_map(Error::diagnostics)
        {
            let error = match (argument, &found.kind) {
                (Some(argument), ErrorKind::Condition(_)) => session
                    .sandbox
                    .place_at(Error::new(found.kind.clone()), &argument.location)
                    .with_note("the condition is", found.location.clone()),
                _ if found.severity() == Severity::Warning && frame.is_installed => continue,
                _ if found.severity() == Severity::Warning => Error::from(found.clone()).softened(),
                _ => found.clone().into(),
            };
            session.report(error.under_key(&of.address()), frame.is_uncertain);
        }
        if let (None, true, Ok(Some(default))) =
            (&frame.caller, value.is_unknown(), session.default_of(of.item))
        {
            let value = &Unknown::open_object([(name, default)]).into();
            self.conditions(
                of,
                "validation",
                Some(&Local { name: "var", value, outer: None }),
                true,
            );
        }
        Ok(())
    }

    fn instances(&self, of: &Declared<'a>) -> Result<Vec<Instance<'a>>> {
        Ok(self
            .session
            .attempt(of.frame.is_uncertain, || self.session.instances(of))?
            .unwrap_or_default())
    }

    fn call(&mut self, of: &Declared<'a>, may_exist: bool) -> Result<()> {
        let session = self.session;
        let instances = if may_exist { self.instances(of)? } else { Vec::new() };
        let none = instances.is_empty().then(|| Instance {
            of: of.clone(),
            expansion: Value::unknown(),
            position: usize::MAX,
        });
        for instance in instances.iter().chain(&none) {
            match session.called_frame(instance) {
                Err(error) if session.budget.is_spent() => return Err(error),
                Ok(Some(frame)) if frame.is_in_loop() => {
                    self.found.add_mistake(&session.loop_of_calls(of))
                }
                Ok(Some(frame)) => self.module(&frame, none.is_none())?,
                _ if none.is_some() => {}
                _ => self.arguments(instance)?,
            }
        }
        Ok(())
    }

    fn arguments(&self, instance: &Instance<'a>) -> Result<()> {
        let is_plain = |form: &Form| matches!(form, Form::Code(code) if code.literal().is_some());
        let has_schema = self.session.schema(instance.of.item).is_ok_and(|it| it.is_some());
        let mut entries =
            instance.of.item.content.iter().filter(|(_, it)| has_schema || !is_plain(&it.form));
        entries.try_for_each(|entry| {
            self.session
                .value(instance.is_uncertain(), Job::Argument(instance.clone(), entry))
                .map(drop)
        })
    }

    #[inline(never)]
    fn resource(&self, instance: &Instance<'a>) -> Result<()> {
        let (of, is_uncertain) = (&instance.of, instance.is_uncertain());
        self.arguments(instance)?;
        instance.with_locals(|outer| {
            self.conditions(of, "precondition", outer, is_uncertain);
            let with_self = Some(&Local { name: "self", value: &Value::unknown(), outer });
            self.conditions(of, "postcondition", with_self, is_uncertain);
            let mut blocks = ["provisioner", "connection"]
                .into_iter()
                .flat_map(|name| of.item.meta.blocks(name));
            blocks.try_for_each(|block| {
                self.optional(&of.frame, &block.content, &of.address(), with_self)
            })
        })
    }

    /// Checks the arguments of a block that Terraform does not always evaluate.
    fn optional(
        &self,
        frame: &Rc<Frame<'a>>,
        content: &Content,
        key: &Path,
        locals: Locals<'_>,
    ) -> Result<()> {
        for (name, argument) in
            content.iter().filter(|(name, _)| !KEYWORDS.contains(&name.as_str()))
        {
            let mut address = key.join(name.clone());
            self.session
                .attempt(true, || self.session.form(frame, &argument.form, &mut address, locals))?;
        }
        Ok(())
    }
}
