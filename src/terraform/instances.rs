//! Resources and module calls: `count` and `for_each`, and their instances.

use std::rc::Rc;

use super::blocks::{iterator, undecided};
use super::content::{Argument, Form};
use super::declarations::{Item, ItemKind};
use super::load::{Folder, Target};
use super::session::{Declared, Frame, Instance, JOB_BYTES, Job, Session};
use crate::error::{Error, Result, suggest};
use crate::eval::{Local, Locals};
use crate::value::{Path, Text, Type, Unknown, Value};

impl<'a> Instance<'a> {
    /// The arguments that are attributes too. Those of a module call are not.
    pub fn written(&self) -> &'a [(Text, Argument)] {
        if self.of.item.kind == ItemKind::Resource { &self.of.item.content } else { &[] }
    }

    pub fn written_entry(&self, name: &str) -> Option<&'a (Text, Argument)> {
        self.written().get(self.of.item.content.position(name)?)
    }

    /// Calls `evaluate` with `count` or `each` in reach.
    pub fn with_locals<T>(&self, evaluate: impl FnOnce(Locals<'_>) -> T) -> T {
        let entry = self.expansion.as_mapping().and_then(|entries| (**entries).get(self.position));
        let (name, value) = match (entry, &self.expansion) {
            (Some((key, value)), _) => ("each", iterator(key.clone().into(), value)),
            (_, Value::Number(_)) => ("count", Value::object([("index", self.position)])),
            (_, Value::Unknown(_)) if self.of.item.settings.code("count").is_some() => {
                ("count", Value::object([("index", Unknown::new(Type::Number).not_null())]))
            }
            (_, Value::Unknown(all)) if self.of.item.settings.code("for_each").is_some() => {
                let key = Value::from(Unknown::new(Type::String).not_null());
                let value =
                    if matches!(all.ty(), Type::Set(_)) { key.clone() } else { all.any_entry().1 };
                ("each", iterator(key, &value))
            }
            _ => return evaluate(None),
        };
        evaluate(Some(&Local { name, value: &value, outer: None }))
    }
}

impl<'a> Session<'a> {
    /// The value of a [`Job::Expansion`].
    pub fn expansion(&self, of: &Declared<'a>, address: &Path) -> Result<Value> {
        if let Some(unknown) = self.overrides.given(address).filter(Value::is_unknown) {
            return Ok(unknown);
        }
        self.check_call(of).or_else(|error| {
            match self.spares_installed && self.is_installed(of) {
                true => {
                    self.diagnostics.borrow_mut().extend(error.into_warnings());
                    Ok(())
                }
                false => self.set_aside(error).map(drop),
            }
        })?;
        let settings = &of.item.settings;
        let (code, interpret): (_, fn(&Value) -> Result<Value>) =
            match ["count", "for_each", "enabled"].map(|name| settings.code(name)) {
                [Some(code), ..] => (code, count),
                [_, Some(code), _] => (code, for_each),
                [.., Some(code)] => (code, enabled),
                _ => return Ok(Value::NULL),
            };
        let mut value = self.evaluate(&of.frame, code, None)?;
        if settings.code("for_each").is_some() && self.is_stored_list(&value) {
            value = Value::set(value.members().cloned()).unwrap_or(value);
        }
        let expansion =
            self.budget.spend_walk(&value).and_then(|()| interpret(&value)).and_then(|expansion| {
                self.budget
                    .check_bytes((instance_count(&expansion) as u64).saturating_mul(JOB_BYTES))?;
                Ok(expansion)
            });
        // A check knows the type of `each.value`.
        let keeps_type =
            self.is_checking && value.is_unknown() && settings.code("for_each").is_some();
        expansion
            .map(|it| if keeps_type { value.exposed().clone() } else { it })
            .map_err(|error| self.sandbox.place(error, code))
    }

    /// The value of a resource or call, given that of each instance.
    pub fn all_instances(
        &self,
        of: &Declared<'a>,
        value_of: impl Fn(Instance<'a>) -> Result<Value>,
    ) -> Result<Value> {
        let expansion = self.read(Job::Expansion(of.clone()))?;
        let read = |position| {
            value_of(Instance { of: of.clone(), expansion: expansion.clone(), position })
        };
        let instances = || self.gather((0..instance_count(&expansion)).map(read));
        match &expansion {
            Value::Null(_) => read(0),
            Value::Bool(_) => Ok(Value::NULL),
            Value::Number(_) => Ok(Value::tuple(instances()?)),
            Value::Mapping(entries) => {
                Ok(Value::object(entries.iter().map(|(key, _)| key.clone()).zip(instances()?)))
            }
            _ if self.is_checking => Ok(Unknown::new(type_of_all(of.item, Type::Dynamic)).into()),
            unknown => Ok(unknown.clone()),
        }
    }

    pub fn instance(&self, instance: &Instance<'a>, address: &Path) -> Result<Value> {
        if let Some(frame) = self.called_frame(instance)? {
            return self.group(&frame, &Path::from_iter(["output"]));
        }
        self.with_arguments(instance, address, instance.written().iter())
    }

    /// An instance without the attributes, or the outputs, other than `name`.
    pub fn with_only(&self, instance: Instance<'a>, name: Option<&Text>) -> Result<Value> {
        let Some(name) = name else { return Ok(Value::object(Vec::<(Text, Value)>::new())) };
        let Some(frame) = self.called_frame(&instance)? else {
            return self
                .with_arguments(
                    &instance,
                    &instance.address(),
                    instance.written_entry(name).into_iter(),
                )
                .inspect(|_| self.note_state_read(&instance, name));
        };
        match frame.folder.declarations.item(&["output".into(), name.clone().into()]) {
            Some(item) => Ok(Value::object([(
                name.clone(),
                self.read(Job::Whole(Declared { frame, item }))?,
            )])),
            // The error for a misspelt output suggests one of the others.
            None => self.read(Job::Instance(instance)),
        }
    }

    pub fn called_folder(&self, of: &Declared<'a>) -> Result<Option<(&'a Folder, Target)>> {
        let Some(target) = self.graph.target(of.frame.site, of.item) else { return Ok(None) };
        match self.folders.called.get(target.number) {
            Some(Err(error)) if target.is_installed && self.spares_installed => {
                self.diagnostics.borrow_mut().extend(error.clone().into_warnings());
                Ok(None)
            }
            folder => folder
                .map(|it| it.as_ref().map(|folder| (folder, target)).map_err(Error::clone))
                .transpose(),
        }
    }

    /// The module that `instance` is, if it is a call of one that is there.
    pub fn called_frame(&self, instance: &Instance<'a>) -> Result<Option<Rc<Frame<'a>>>> {
        self.called_folder(&instance.of)?
            .map(|(folder, target)| self.frame(instance, folder, &target))
            .transpose()
    }

    /// A misspelt argument must not leave its variable at the default unnoticed.
    pub fn check_call(&self, of: &Declared<'a>) -> Result<()> {
        // A variable may be declared in a file that is broken.
        let Some((folder, _)) =
            self.called_folder(of)?.filter(|(it, _)| it.declarations.failures.is_none())
        else {
            return Ok(());
        };
        let variables = Path::from_iter(["var"]);
        let check = |(name, argument): &(Text, Argument)| {
            self.budget.spend_steps(1)?;
            let error =
                match (&argument.form, folder.declarations.item(&variables.join(name.clone()))) {
                    (Form::Code(_), Some(_)) => return Ok(()),
                    (Form::Blocks(_), _) => {
                        Error::invalid("a module call holds no blocks; write `=` after the name")
                    }
                    (_, None) => {
                        let (name, names) =
                            (name.clone(), folder.declarations.names_under(&variables).cloned());
                        Error::invalid(format!("the called module has no variable `{name}`"))
                            .with_deferred_help(move || {
                                suggest(&name, names.as_ref()?.iter().map(Text::as_str))
                            })
                    }
                };
            Err(self.sandbox.place_at(error, &argument.location))
        };
        self.gather(of.item.content.iter().map(check)).map(drop)
    }
}

/// The type of all the instances of `item`, where their number is not known.
pub(super) fn type_of_all(item: &Item, instance: Type) -> Type {
    match ["count", "for_each"].map(|name| item.settings.code(name).is_some()) {
        [true, _] => Type::list(instance),
        [_, true] => Type::map(instance),
        _ => Type::Dynamic,
    }
}

pub(super) fn instance_count(expansion: &Value) -> usize {
    match expansion {
        Value::Number(count) => {
            count.to_i64().and_then(|count| count.try_into().ok()).unwrap_or(usize::MAX)
        }
        other => other.members().count(),
    }
}

fn count(value: &Value) -> Result<Value> {
    let count = value.exposed().convert(&Type::Number)?;
    match &count {
        Value::Unknown(_) => Ok(undecided(&count)),
        Value::Number(number) if number.to_integer().is_some() && !number.is_negative() => {
            Ok(count)
        }
        _ => Err(Error::invalid("`count` must be a whole number from 0 up")),
    }
}

fn enabled(value: &Value) -> Result<Value> {
    match value.exposed().convert(&Type::Bool)? {
        Value::Bool(true) => Ok(Value::NULL),
        Value::Bool(false) => Ok(false.into()),
        Value::Unknown(_) => Ok(Value::unknown_from(Type::Dynamic, [value.exposed()]).into()),
        _ => Err(Error::invalid("`enabled` must be true or false")),
    }
}

fn for_each(value: &Value) -> Result<Value> {
    let wrong = |found: &str| {
        Error::invalid(format!("`for_each` must be a map or a set of strings, not {found}"))
    };
    match value.exposed() {
        Value::Unknown(unknown)
            if matches!(unknown.ty(), Type::Dynamic | Type::Set(_))
                || unknown.ty().is_mapping() =>
        {
            Ok(undecided(value))
        }
        _ if value.is_sensitive() => {
            Err(Error::invalid("`for_each` cannot be sensitive, as its keys are shown")
                .with_help("if the keys are no secret, pass them through `nonsensitive`"))
        }
        Value::Mapping(_) => Ok(value.clone()),
        Value::Sequence(items) if items.is_set() && !value.is_wholly_known() => {
            Ok(undecided(value))
        }
        Value::Sequence(items) if items.is_set() => {
            let entry = |item: &Value| match item {
                Value::String(key) => Ok((key.clone(), item.clone())),
                other => Err(wrong(&format!("a set that holds {}", other.noun()))),
            };
            Ok(Value::object(items.iter().map(entry).collect::<Result<Vec<_>>>()?))
        }
        Value::Sequence(_) => {
            Err(wrong(value.noun()).with_help("turn a list into a set with `toset`"))
        }
        other => Err(wrong(other.noun())),
    }
}
