//! Resources and module calls: `count` and `for_each`, instances, attributes and nested blocks.

use std::rc::Rc;

use super::content::{Argument, Block, Content, Dynamic, Form};
use super::declarations::ItemKind;
use super::load::Folder;
use super::outside::{awaited, entries_of, open_object};
use super::session::{Declared, Frame, Instance, JOB_BYTES, Job, Session};
use crate::error::{Error, Result, suggest};
use crate::eval::{Local, Locals};
use crate::value::{Path, Text, Type, Unknown, Value};

impl Instance<'_> {
    /// Calls `evaluate` with `count` or `each` in reach.
    pub fn with_locals<T>(&self, evaluate: impl FnOnce(Locals<'_>) -> T) -> T {
        let entry =
            self.expansion.as_mapping().and_then(|entries| entries.iter().nth(self.position));
        let (name, value) = match (entry, &self.expansion) {
            (Some((key, value)), _) => ("each", iterator(key.clone().into(), value)),
            (_, Value::Number(_)) => ("count", Value::object([("index", self.position)])),
            _ => return evaluate(None),
        };
        evaluate(Some(&Local { name, value: &value, outer: None }))
    }
}

fn iterator(key: Value, value: &Value) -> Value {
    Value::object([("key", key), ("value", value.clone())])
}

/// An unknown that waits for what `cause` waits for.
fn undecided(cause: &Value) -> Value {
    Value::unknown_from(Type::Dynamic, [cause]).not_null().into()
}

impl<'a> Session<'a> {
    /// The value of a [`Job::Expansion`].
    pub fn expansion(&self, of: &Declared<'a>, address: &Path) -> Result<Value> {
        if let Some(unknown) = self.outside.given(address).filter(Value::is_unknown) {
            return Ok(unknown);
        }
        self.check_call(of)?;
        let settings = &of.item.settings;
        let (code, interpret): (_, fn(&Value) -> Result<Value>) =
            match (settings.code("count"), settings.code("for_each")) {
                (Some(code), _) => (code, count),
                (_, Some(code)) => (code, for_each),
                _ => return Ok(Value::NULL),
            };
        let value = self.evaluate(&of.frame, code, None)?;
        let expansion =
            self.budget.spend_walk(&value).and_then(|()| interpret(&value)).and_then(|expansion| {
                self.budget
                    .check_bytes((instance_count(&expansion) as u64).saturating_mul(JOB_BYTES))?;
                Ok(expansion)
            });
        expansion.map_err(|error| self.sandbox.place(error, code))
    }

    pub fn all_instances(&self, of: &Declared<'a>) -> Result<Value> {
        let expansion = self.read(Job::Expansion(of.clone()))?;
        let read = |position| {
            self.read(Job::Instance(Instance {
                of: of.clone(),
                expansion: expansion.clone(),
                position,
            }))
        };
        let instances = || self.gather((0..instance_count(&expansion)).map(read));
        match &expansion {
            Value::Null(_) => read(0),
            Value::Number(_) => Ok(Value::tuple(instances()?)),
            Value::Mapping(entries) => {
                Ok(Value::object(entries.iter().map(|(key, _)| key.clone()).zip(instances()?)))
            }
            unknown => Ok(unknown.clone()),
        }
    }

    pub fn instance(&self, instance: &Instance<'a>, address: &Path) -> Result<Value> {
        if let Some(frame) = self.called_frame(instance)? {
            return self.group(&frame, &Path::from_iter(["output"]));
        }
        let mut known = self.outside.attributes(address);
        let written = instance.written().iter().map(|entry| {
            self.read(Job::Argument(instance.clone(), entry)).map(|value| (entry.0.clone(), value))
        });
        known.extend(self.gather(written)?.into_iter().filter(|(_, value)| !value.is_null()));
        self.budget.spend_members(known.len() + address.len())?;
        Ok(open_object(address.clone(), known))
    }

    /// One attribute, without the others. Null leaves it to the provider, as leaving it out does.
    pub fn attribute(&self, instance: &Instance<'a>, name: &Text) -> Result<Value> {
        let item = instance.of.item;
        if let Some(entry) = item.content.entry(name).filter(|_| item.kind == ItemKind::Resource) {
            let value = self.read(Job::Argument(instance.clone(), entry))?;
            if !value.is_null() {
                return Ok(value);
            }
        }
        let owner = instance.address();
        let address = owner.join(name.clone());
        self.budget.spend_members(address.len())?;
        let recorded = self.outside.recorded(&owner, name).cloned();
        let value = self.outside.or_computed(&address, || {
            Ok(recorded.unwrap_or_else(|| awaited(address.clone()).into()))
        })?;
        self.outside.marked(&address, value, self.budget)
    }

    pub fn argument(
        &self,
        instance: &Instance<'a>,
        name: &Text,
        argument: &Argument,
    ) -> Result<Value> {
        let owner = instance.address();
        let mut address = owner.join(name.clone());
        let value = instance.with_locals(|locals| {
            self.form(&instance.of.frame, &argument.form, &mut address, locals)
        })?;
        Ok(match (&argument.form, self.outside.recorded(&owner, name)) {
            (Form::Blocks(_), Some(recorded)) => completed(&value, recorded),
            _ => value,
        })
    }

    fn form(
        &self,
        frame: &Rc<Frame<'a>>,
        form: &Form,
        address: &mut Path,
        locals: Locals<'_>,
    ) -> Result<Value> {
        let blocks = match form {
            Form::Code(code) => {
                return self
                    .evaluate(frame, code, locals)
                    .map_err(|error| error.under_key(address));
            }
            Form::Blocks(blocks) => blocks,
        };
        let mut list = List::default();
        for Block { content, dynamic } in blocks {
            match dynamic {
                Some(dynamic) => {
                    self.generate(frame, content, dynamic, address, locals, &mut list)?
                }
                None => self.block(frame, content, address, locals, &mut list)?,
            }
        }
        list.finish()
    }

    #[inline(never)]
    fn generate(
        &self,
        frame: &Rc<Frame<'a>>,
        content: &Content,
        Dynamic { for_each, iterator: name }: &Dynamic,
        address: &mut Path,
        locals: Locals<'_>,
        list: &mut List,
    ) -> Result<()> {
        let iterators = self.evaluate(frame, for_each, locals).and_then(|collection| {
            list.iterators(&collection).map_err(|error| self.sandbox.place(error, for_each))
        });
        for value in &self.kept(iterators, &mut list.failures)?.unwrap_or_default() {
            self.block(frame, content, address, Some(&Local { name, value, outer: locals }), list)?;
        }
        Ok(())
    }

    fn block(
        &self,
        frame: &Rc<Frame<'a>>,
        content: &Content,
        address: &mut Path,
        locals: Locals<'_>,
        list: &mut List,
    ) -> Result<()> {
        self.budget.spend_members(content.len() + address.len())?;
        address.push(list.blocks.len());
        let mut known = Vec::with_capacity(content.len());
        for (name, argument) in content.iter() {
            address.push(name.clone());
            let value = self.form(frame, &argument.form, address, locals);
            address.pop();
            let value = self.kept(value, &mut list.failures)?.filter(|value| !value.is_null());
            known.extend(value.map(|value| (name.clone(), value)));
        }
        list.blocks.push(self.budget.admit(open_object(address.clone(), known))?);
        address.pop();
        Ok(())
    }

    /// Sets a failure aside, so that the others are found too, unless nothing more can be done.
    fn kept<T>(&self, outcome: Result<T>, failures: &mut Option<Error>) -> Result<Option<T>> {
        match outcome {
            Err(error) if !self.budget.is_spent() => {
                error.add_to(failures);
                Ok(None)
            }
            outcome => outcome.map(Some),
        }
    }

    fn called_folder(&self, of: &Declared<'a>) -> Result<Option<&'a Folder>> {
        let ItemKind::Call(Some(number)) = of.item.kind else { return Ok(None) };
        self.folders
            .called
            .get(number)
            .map(|folder| folder.as_ref().map_err(Error::clone))
            .transpose()
    }

    /// The module that `instance` is, if it is a call of a local one.
    pub fn called_frame(&self, instance: &Instance<'a>) -> Result<Option<Rc<Frame<'a>>>> {
        self.called_folder(&instance.of)?.map(|folder| self.frame(instance, folder)).transpose()
    }

    /// A misspelt argument must not leave its variable at the default unnoticed.
    fn check_call(&self, of: &Declared<'a>) -> Result<()> {
        let Some(folder) = self.called_folder(of)? else { return Ok(()) };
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

impl<'a> Instance<'a> {
    /// The arguments that are attributes too. Those of a module call are not.
    fn written(&self) -> &'a [(Text, Argument)] {
        if self.of.item.kind == ItemKind::Resource { &self.of.item.content } else { &[] }
    }
}

/// The nested blocks of one name, as they are made.
#[derive(Default)]
struct List {
    blocks: Vec<Value>,
    /// The collections of `dynamic` blocks that are not known yet.
    undecided: Vec<Value>,
    is_sensitive: bool,
    failures: Option<Error>,
}

impl List {
    /// The value of the iterator for each block that `collection` makes.
    fn iterators(&mut self, collection: &Value) -> Result<Vec<Value>> {
        let is_sensitive = collection.is_sensitive();
        self.is_sensitive |= is_sensitive;
        let entry = |key: Value, value| iterator(key, value).sensitive_if(is_sensitive);
        Ok(match collection.exposed() {
            Value::Sequence(items) if !items.is_unsettled() => {
                let key = |index: usize, item: &Value| {
                    if items.is_set() { item.clone() } else { index.into() }
                };
                items
                    .iter()
                    .enumerate()
                    .map(|(index, item)| entry(key(index, item), item))
                    .collect()
            }
            Value::Mapping(entries) => {
                entries.iter().map(|(key, value)| entry(key.clone().into(), value)).collect()
            }
            other if other.is_null() || other.ty().is_primitive() => {
                return Err(Error::invalid(format!(
                    "the `for_each` of a dynamic block must be a collection, not {}",
                    other.noun()
                )));
            }
            unknown => {
                self.undecided.push(unknown.clone());
                Vec::new()
            }
        })
    }

    fn finish(self) -> Result<Value> {
        self.failures.map_or(Ok(()), Err)?;
        let value = match self.undecided.is_empty() {
            true => Value::tuple(self.blocks),
            false => undecided(&Value::tuple(self.undecided)),
        };
        Ok(value.sensitive_if(self.is_sensitive))
    }
}

fn instance_count(expansion: &Value) -> usize {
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

/// Written blocks with what the state adds to each. A provider may keep blocks in another order,
/// so one of several is completed only if the state agrees with all that is written in it.
fn completed(written: &Value, recorded: &Value) -> Value {
    let (Some(blocks), Some(records)) = (written.as_sequence(), recorded.exposed().as_sequence())
    else {
        return written.clone();
    };
    if blocks.is_empty() {
        return recorded.clone();
    }
    if blocks.len() != records.len() || !blocks.iter().all(|block| block.is_unknown()) {
        return written.clone();
    }
    Value::tuple(blocks.iter().zip(records.iter()).map(|(block, record)| {
        let (Some(open), Some(known), Some(all)) =
            (block.as_unknown(), entries_of(block), entries_of(record))
        else {
            return block.clone();
        };
        let agrees = |(name, value): &(Text, Value)| {
            !value.is_wholly_known() || all.get(name) == Some(value)
        };
        if blocks.len() > 1 && !known.iter().all(agrees) {
            return block.clone();
        }
        let is_sensitive = recorded.is_sensitive() || record.is_sensitive();
        let added = all
            .iter()
            .map(|(name, value)| (name.clone(), value.clone().sensitive_if(is_sensitive)));
        let kept = known.iter().map(|(name, value)| {
            (
                name.clone(),
                all.get(name).map_or_else(
                    || value.clone(),
                    |inner| completed(value, &inner.clone().sensitive_if(is_sensitive)),
                ),
            )
        });
        Unknown::open_object(added.chain(kept)).with_origin(open.origin().clone()).into()
    }))
}
