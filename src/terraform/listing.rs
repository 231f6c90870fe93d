//! Walking all the instances of a project, to list them.

use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashSet;

use super::attributes::is_terraform_data;
use super::configuration::configuration;
use super::declarations::{Item, ItemKind};
use super::providers::{full_name, key_of, key_of_type};
use super::recorded::{agrees, is_same, with_marks_of};
use super::resources::{Action, Output, Resource, Resources, UnresolvedModule, spelt};
use super::session::{Declared, Frame, Instance, Job, Session};
use super::stored::{Stored, address_in, modules_on, starts_with};
use crate::error::{Diagnostic, Error, Result};
use crate::eval::Local;
use crate::source::Location;
use crate::state::{KeyedNames, Mode, path_of};
use crate::value::{Path, PathStep, Text, Value};

/// Only a limit is an error. Unless it `is_full`, it leaves out all that a comparison does not
/// need: conditions, references and the configuration.
pub(super) fn list(session: &Session<'_>, is_full: bool) -> Result<Resources> {
    let (instances, unresolved, unsure) = Default::default();
    let mut lister = Lister { session, is_full, instances, unresolved, unsure };
    lister.module(&session.root)?;
    lister.add_removed();
    let (outputs, variables) = (lister.outputs()?, lister.values_under("var")?);
    let configuration = if is_full { configuration(session)? } else { Value::NULL };
    session.check_state_reads();
    session.budget.spend_steps(1)?;
    let Lister { mut instances, unresolved, .. } = lister;
    instances.sort_by(|a, b| {
        (&a.module_address.is_some(), &a.names).cmp(&(&b.module_address.is_some(), &b.names))
    });
    let variables = variables.into_iter().map(|(item, value)| (item.name(), value)).collect();
    let folder = super::load::joined(session.folders.given_root(), ".");
    let mut diagnostics = session.diagnostics.take().list;
    Diagnostic::limit_suggestions(&mut diagnostics);
    Ok(Resources { instances, outputs, unresolved, diagnostics, variables, configuration, folder })
}

struct Lister<'s, 'a> {
    session: &'s Session<'a>,
    is_full: bool,
    instances: Vec<Resource>,
    unresolved: Vec<UnresolvedModule>,
    /// The addresses under which there may be more than is listed.
    unsure: HashSet<Path>,
}

impl<'a> Lister<'_, 'a> {
    /// Notes the conditions that do not hold for what is at `address`.
    fn note(&self, violations: impl FnOnce() -> Option<Error>, address: &Path, is_uncertain: bool) {
        let errors = self.is_full.then(violations).flatten();
        errors
            .into_iter()
            .for_each(|error| self.session.report(error.under_key(address), is_uncertain));
    }

    fn module(&mut self, frame: &Rc<Frame<'a>>) -> Result<()> {
        let (session, declarations) = (self.session, &frame.folder.declarations);
        let late = declarations.late_failures.iter().filter(|_| self.is_full);
        declarations
            .failures
            .iter()
            .chain(late)
            .for_each(|error| session.report(error.clone(), false));
        self.unsure.extend(declarations.failures.is_some().then(|| frame.address.clone()));
        for item in declarations.items.iter().chain(&declarations.scoped) {
            let of = Declared { frame: frame.clone(), item };
            match item.kind {
                ItemKind::Resource => self.resource(&of)?,
                ItemKind::Call(_) => self.call(&of)?,
                _ if self.is_full => {
                    self.session.value(frame.is_uncertain, Job::Whole(of.clone()))?;
                    let name =
                        if item.kind == ItemKind::Variable { "validation" } else { "precondition" };
                    self.note(
                        || session.violations(frame, &item.meta, name, None),
                        &of.address(),
                        frame.is_uncertain,
                    );
                }
                _ => {}
            }
        }
        for check in declarations.blocks("check").filter(|_| self.is_full && !frame.is_uncertain) {
            let key = frame.address.join("check").join(check.label.clone());
            let violations = session.violations(frame, &check.content, "assert", None).into_iter();
            let warnings =
                Vec::from_iter(violations.flat_map(|error| error.under_key(&key).into_warnings()));
            session.diagnostics.borrow_mut().extend(warnings);
        }
        Ok(())
    }

    fn instances(&mut self, of: &Declared<'a>) -> Result<Vec<Instance<'a>>> {
        let is_repeated = ["count", "for_each", "enabled"]
            .iter()
            .any(|name| of.item.settings.code(name).is_some());
        let found = self.session.attempt(of.frame.is_uncertain, || self.session.instances(of))?;
        let mut instances = found.unwrap_or_else(|| {
            vec![Instance { of: of.clone(), expansion: Value::unknown(), position: 0 }]
        });
        for instance in instances.iter_mut().filter(|it| it.expansion.is_unknown()) {
            self.unsure.insert(of.address());
            if !is_repeated {
                instance.expansion = Value::NULL;
            }
        }
        Ok(instances)
    }

    fn call(&mut self, of: &Declared<'a>) -> Result<()> {
        let session = self.session;
        let is_hidden = session.overrides.given(&of.address()).is_some_and(|it| it.is_unknown());
        for instance in self.instances(of)? {
            let placed = |error: Error| {
                session.sandbox.place_at(error, &of.item.location).under_key(&of.address())
            };
            match self
                .session
                .attempt(false, || session.called_frame(&instance).map_err(placed))?
                .flatten()
                .filter(|_| !is_hidden)
            {
                Some(frame) if frame.is_in_loop() => {
                    session.report(session.loop_of_calls(of), false)
                }
                Some(frame) => {
                    self.module(&frame)?;
                    continue;
                }
                None if self.is_full => self.unresolved.push(self.unresolved_module(&instance)?),
                None => {}
            }
            self.unsure.insert(instance.address());
        }
        Ok(())
    }

    #[inline(never)]
    fn unresolved_module(&self, instance: &Instance<'a>) -> Result<UnresolvedModule> {
        let argument = |entry: &'a (Text, _)| {
            Ok((
                entry.0.clone(),
                self.session
                    .value(instance.is_uncertain(), Job::Argument(instance.clone(), entry))?,
            ))
        };
        let arguments = Value::object(
            instance.of.item.content.iter().map(argument).collect::<Result<Vec<_>>>()?,
        );
        let source =
            self.session.source(&instance.of).map_err(|error| self.session.report(error, false));
        Ok(UnresolvedModule {
            address: spelt(&instance.keyed_names()),
            source: source.ok().flatten(),
            arguments,
        })
    }

    #[inline(never)]
    fn resource(&mut self, of: &Declared<'a>) -> Result<()> {
        let (session, instances) = (self.session, self.instances(of)?);
        let (Some((mode, _)), false) = (of.item.resource_type(), instances.is_empty()) else {
            return Ok(());
        };
        let references: Arc<[String]> =
            if self.is_full { session.resources_read_by(of)?.into() } else { Arc::default() };
        let provider = full_name(&of.frame.folder.declarations, &key_of(of.item));
        if let Some(Some(schema)) = self.session.attempt(false, || session.schema(of.item))? {
            let missing =
                schema.check_required(|name| of.item.content.position(name).is_some()).err();
            missing.into_iter().for_each(|error| {
                session.report(
                    session.sandbox.place_at(error, &of.item.location).under_key(&of.address()),
                    false,
                )
            });
        }
        for instance in instances {
            let (address, is_uncertain) = (instance.address(), instance.is_uncertain());
            let stored = session
                .overrides
                .inputs
                .state
                .as_ref()
                .and_then(|state| state.get(&address))
                .filter(|_| !is_uncertain);
            let recorded = stored.filter(|it| !it.is_tainted).map(|it| &it.attributes);
            let after = self.attributes(&instance, &address, recorded)?;
            let action = match recorded {
                _ if mode == Mode::Data => Action::Read,
                None => Action::Create,
                Some(_)
                    if self.session.value(false, Job::Changes(instance.clone()))?
                        == false.into() =>
                {
                    Action::NoOp
                }
                Some(_) => Action::Update,
            };
            self.check_conditions(&instance, &address)?;
            session.budget.spend_bytes(
                after.extent().bytes + references.iter().map(|it| it.len() as u64).sum::<u64>(),
            )?;
            let before = recorded
                .filter(|_| mode == Mode::Managed)
                .map_or(Value::NULL, |it| with_marks_of(&self.marked(&address, it), &after));
            self.instances.push(Resource {
                before,
                after,
                location: Some(of.item.range.clone()),
                ranges: self.ranges(of.item, &address),
                references: references.clone(),
                instances_known: !is_uncertain,
                ..named(instance.keyed_names(), mode, action, provider.clone(), stored)
            });
        }
        Ok(())
    }

    /// What the state has, with the marks of the options and the schema.
    fn marked(&self, address: &Path, recorded: &Value) -> Value {
        let session = self.session;
        session
            .overrides
            .marked(&Path::default(), address, recorded.clone(), session.budget)
            .unwrap_or_else(|_| recorded.clone().sensitive())
    }

    fn attributes(
        &self,
        instance: &Instance<'a>,
        address: &Path,
        recorded: Option<&Value>,
    ) -> Result<Value> {
        let (session, is_uncertain) = (self.session, instance.is_uncertain());
        let schema = session.schema(instance.of.item).unwrap_or_default();
        let fields = schema.iter().flat_map(|it| &it.fields);
        let mut all = Vec::from_iter(
            fields
                .map(|(name, field)| (name.clone(), field.unwritten(&address.join(name.clone())))),
        );
        all.retain(|(_, value)| !value.is_null());
        let unwritten = self
            .session
            .attempt(is_uncertain, || session.unwritten(instance, address))?
            .unwrap_or_default();
        let is_secret = |name: &Text| {
            schema.as_ref().and_then(|it| it.fields.get(name)).is_some_and(|it| it.is_sensitive)
        };
        all.extend(
            session
                .overrides
                .attributes(address, unwritten)
                .into_iter()
                .map(|(name, it)| (name.clone(), it.sensitive_if(is_secret(&name)))),
        );
        for entry in instance.written() {
            let value = self.session.value(is_uncertain, Job::Argument(instance.clone(), entry))?;
            let old = recorded
                .and_then(|all| all.get(&entry.0))
                .filter(|_| !is_terraform_data(instance.of.item));
            match old {
                // The provider's form of the same value is no change.
                Some(old) if agrees(&value, old, session.budget)? => {
                    all.push((entry.0.clone(), with_marks_of(old, &value)))
                }
                // Null leaves it to the provider, which may have a default.
                _ if value.is_null() => {}
                _ => all.push((entry.0.clone(), value)),
            }
        }
        Ok(self.marked(address, &Value::object(all)))
    }

    fn check_conditions(&self, instance: &Instance<'a>, address: &Path) -> Result<()> {
        let (session, Declared { frame, item }, is_uncertain) =
            (self.session, &instance.of, instance.is_uncertain());
        self.note(
            || {
                instance.with_locals(|locals| {
                    session.violations(frame, &item.meta, "precondition", locals)
                })
            },
            address,
            is_uncertain,
        );
        if self.is_full && !item.meta.blocks("postcondition").is_empty() {
            let value = &self.session.value(is_uncertain, Job::Instance(instance.clone()))?;
            let check = |outer: Option<&Local<'_>>| {
                session.violations(
                    frame,
                    &item.meta,
                    "postcondition",
                    Some(&Local { name: "self", value, outer }),
                )
            };
            self.note(|| instance.with_locals(check), address, is_uncertain);
        }
        Ok(())
    }

    fn ranges(&self, item: &Item, address: &Path) -> Vec<(Path, Location)> {
        let mut ranges = Vec::from_iter(
            item.content.iter().map(|(name, it)| (Path::from_iter([name.clone()]), it.range())),
        );
        let nested = self.session.ranges.borrow();
        let own = nested
            .range(address.clone()..)
            .map_while(|(path, it)| Some((path.strip_prefix(&**address)?.into(), it.clone())));
        ranges.extend(own);
        ranges
    }

    /// Adds the instances that only the state has.
    fn add_removed(&mut self) {
        let (folders, Some(state)) = (self.session.folders, &self.session.overrides.inputs.state)
        else {
            return;
        };
        let listed: HashSet<KeyedNames> =
            self.instances.iter().map(|it| it.names.clone()).collect();
        for stored in state
            .instances
            .iter()
            .filter(|it| it.mode == Mode::Managed && !listed.contains(&it.names))
        {
            let (address, modules) = (path_of(&stored.names), modules_on(folders, &stored.names));
            if (0..=address.len())
                .any(|length| self.unsure.contains(&Path::from(&address[..length])))
            {
                continue;
            }
            let unkeyed = Vec::from_iter(stored.names.iter().map(|(name, _)| (name.clone(), None)));
            let is_kept = modules.iter().any(|(folder, at)| {
                folder.declarations.blocks("removed").any(|block| {
                    // OpenTofu lets the `lifecycle` be left out, and keeps the object then.
                    let destroys = block.content.blocks("lifecycle").iter().any(|it| {
                        it.content.code("destroy").and_then(|code| code.literal())
                            != Some(&false.into())
                    });
                    !destroys
                        && address_in(block, "from")
                            .is_some_and(|from| starts_with(&unkeyed[*at..], &from, false))
                })
            });
            let mut gone = named(
                stored.names.clone(),
                Mode::Managed,
                if is_kept { Action::Forget } else { Action::Delete },
                String::new(),
                Some(stored),
            );
            gone.provider = full_name(
                &modules.last().map_or(&folders.root, |(folder, _)| folder).declarations,
                key_of_type(&gone.type_name),
            );
            let schema = self
                .session
                .overrides
                .inputs
                .schemas
                .of(Mode::Managed, gone.type_name.as_str().into())
                .unwrap_or_default();
            let field = |name: PathStep| schema.as_ref()?.fields.get(&name.key()?);
            let attributes = stored.attributes.map_members(|name, it| {
                field(name)
                    .map_or_else(|| it.clone(), |field| with_marks_of(it, &field.as_read(it)))
            });
            gone.before = self.marked(&address, &attributes);
            self.instances.push(gone);
        }
    }

    fn values_under(&self, root: &str) -> Result<Vec<(&'a Item, Value)>> {
        let frame = &self.session.root;
        let items = frame.folder.declarations.items_under(&[root.into()]).into_iter();
        let is_lasting = |item: &&Item| {
            item.settings.code("ephemeral").and_then(|code| code.literal()) != Some(&true.into())
        };
        items
            .filter(is_lasting)
            .map(|item| {
                Ok((
                    item,
                    self.session
                        .value(false, Job::Whole(Declared { frame: frame.clone(), item }))?,
                ))
            })
            .collect()
    }

    fn outputs(&self) -> Result<Vec<Output>> {
        let stored = self
            .session
            .overrides
            .inputs
            .state
            .iter()
            .flat_map(|state| state.outputs.iter().cloned());
        let mut stored: std::collections::BTreeMap<Text, Value> = stored.collect();
        let mut outputs = Vec::new();
        for (item, after) in self.values_under("output")? {
            let before = stored.remove(&item.name());
            let action = match &before {
                _ if is_same(&after, before.as_ref().unwrap_or(&Value::NULL)) => Action::NoOp,
                None => Action::Create,
                Some(_) => Action::Update,
            };
            outputs.push(Output {
                name: item.name().to_string(),
                action,
                before: before.unwrap_or(Value::NULL),
                after,
            });
        }
        let gone = stored.into_iter().filter(|_| !self.unsure.contains(&Path::default()));
        outputs.extend(gone.map(|(name, before)| Output {
            name: name.to_string(),
            action: Action::Delete,
            before,
            after: Value::NULL,
        }));
        outputs.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(outputs)
    }
}

/// An instance with nothing but its names.
fn named(
    names: KeyedNames,
    mode: Mode,
    action: Action,
    provider: String,
    stored: Option<&Stored>,
) -> Resource {
    let (module, own) =
        names.split_at(names.len().saturating_sub(if mode == Mode::Data { 3 } else { 2 }));
    let [name, type_name] = [0, 1].map(|back| {
        own.iter().nth_back(back).map(|(name, _)| name.to_string()).unwrap_or_default()
    });
    Resource {
        address: spelt(&names),
        module_address: (!module.is_empty()).then(|| spelt(module)),
        is_data: mode == Mode::Data,
        type_name,
        name,
        index: own.last().and_then(|(_, key)| key.clone()).map(PathStep::from),
        action,
        before: Value::NULL,
        after: Value::NULL,
        location: None,
        ranges: Vec::new(),
        references: Arc::default(),
        instances_known: true,
        previous_address: stored.filter(|it| it.previous != it.names).map(|it| spelt(&it.previous)),
        provider,
        names,
    }
}
