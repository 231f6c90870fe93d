//! Nested blocks, written or `dynamic`, as lists of open-ended objects.

use std::rc::Rc;

use super::content::{Block, Content, Dynamic, Form};
use super::overrides::open_object;
use super::session::{Frame, Session};
use crate::error::{Error, Result};
use crate::eval::{Local, Locals};
use crate::value::{Path, Type, Value};

impl<'a> Session<'a> {
    /// The value of an attribute, or the list of the blocks of one name.
    pub fn form(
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
            self.budget.spend_members(collection.exposed().length_bounds().0)?;
            list.iterators(&collection).map_err(|error| self.sandbox.place(error, for_each))
        });
        for value in &self.kept(iterators, &mut list.failures)?.unwrap_or_default() {
            self.block(frame, content, address, Some(&Local { name, value, outer: locals }), list)?;
            // A mistake would only repeat.
            if list.failures.as_ref().is_some_and(|error| !error.diagnostics().is_empty()) {
                break;
            }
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
            other if other.is_null() || other.outer_type().is_primitive() => {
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

/// `each`, or the iterator of a `dynamic` block.
pub(super) fn iterator(key: Value, value: &Value) -> Value {
    Value::object([("key", key), ("value", value.clone())])
}

/// An unknown that waits for what `cause` waits for.
pub(super) fn undecided(cause: &Value) -> Value {
    Value::unknown_from(Type::Dynamic, [cause]).not_null().into()
}
