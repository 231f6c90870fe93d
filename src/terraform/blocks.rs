//! Nested blocks, written or `dynamic`, as lists of open-ended objects.

use std::rc::Rc;

use super::content::{Block, Dynamic, Form};

use super::session::{Frame, Session};
use crate::error::{Error, Propagation, Result};
use crate::eval::{Local, Locals};
use crate::value::{Origin, Path, Type, Unknown, Value};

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
        for block in blocks {
            match &block.dynamic {
                Some(dynamic) => {
                    self.generate(frame, block, dynamic, address, locals, &mut list)?
                }
                None => self.block(frame, block, address, locals, &mut list)?,
            }
        }
        list.finish()
    }

    #[inline(never)]
    fn generate(
        &self,
        frame: &Rc<Frame<'a>>,
        block: &Block,
        Dynamic { for_each, iterator: name }: &Dynamic,
        address: &mut Path,
        locals: Locals<'_>,
        list: &mut List,
    ) -> Result<()> {
        let iterators = self.evaluate(frame, for_each, locals).and_then(|collection| {
            if let Some(open) = collection
                .exposed()
                .as_unknown()
                .filter(|it| self.is_checking && !it.ty().is_primitive())
            {
                let (key, value) = open.any_entry();
                self.check_block(
                    frame,
                    block,
                    address,
                    Some(&Local { name, value: &iterator(key, &value), outer: locals }),
                )?;
            }
            self.budget.spend_members(collection.exposed().length_bounds().0)?;
            list.iterators(&collection).map_err(|error| self.sandbox.place(error, for_each))
        });
        let iterators = iterators.or_else(|error| {
            self.set_aside(error).map(|unknown| {
                list.undecided.push(unknown);
                Vec::new()
            })
        });
        for value in &self.kept(iterators, &mut list.failures)?.unwrap_or_default() {
            self.block(frame, block, address, Some(&Local { name, value, outer: locals }), list)?;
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
        block: &Block,
        address: &mut Path,
        locals: Locals<'_>,
        list: &mut List,
    ) -> Result<()> {
        let content = &block.content;
        self.budget.spend_members(content.len() + address.len())?;
        address.push(list.blocks.len());
        self.note_ranges(address, block);
        let mut known = Vec::with_capacity(content.len());
        for (name, argument) in content.iter() {
            address.push(name.clone());
            let value = self.form(frame, &argument.form, address, locals);
            address.pop();
            let value = self
                .kept(value.or_else(|error| self.set_aside(error)), &mut list.failures)?
                .filter(|value| !value.is_null());
            known.extend(value.map(|value| (name.clone(), value)));
        }
        let origin = Origin::input(address.clone()).of_block();
        list.blocks
            .push(self.budget.admit(Unknown::open_object(known).with_origin(origin).into())?);
        address.pop();
        Ok(())
    }

    /// Checks a block of which there may be none.
    #[inline(never)]
    fn check_block(
        &self,
        frame: &Rc<Frame<'a>>,
        block: &Block,
        address: &mut Path,
        locals: Locals<'_>,
    ) -> Result<()> {
        let (outer, mut list) = (self.passed.take(), List::default());
        let outcome = self.block(frame, block, address, locals, &mut list);
        let found = self.passed.replace(outer);
        self.passed.borrow_mut().extend(found.into_iter().map(Error::softened));
        outcome.and(
            list.failures.filter(|it| it.propagation() >= Propagation::Fatal).map_or(Ok(()), Err),
        )
    }

    /// For a listing, notes where the block at `address` and its attributes are written.
    fn note_ranges(&self, address: &Path, block: &Block) {
        if self.keeps_going && !self.is_checking {
            let attributes =
                block.content.iter().filter(|(_, it)| matches!(it.form, Form::Code(_)));
            let attributes = attributes.map(|(name, it)| (address.join(name.clone()), it.range()));
            self.ranges
                .borrow_mut()
                .extend(attributes.chain([(address.clone(), block.range.clone())]));
        }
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
