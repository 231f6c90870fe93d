//! What a provider's schema makes of written values.

use std::borrow::Cow;

use super::schema::{Field, FieldContent, Nesting, Schema};
use crate::error::{Error, Result, suggest};
use crate::eval::Budget;
use crate::value::{Origin, Path, PathStep, Text, Unknown, Value};

impl Schema {
    pub fn field(&self, name: &Text) -> Result<&Field> {
        self.fields.get(name).ok_or_else(|| {
            let (name, names) = (name.clone(), Vec::from_iter(self.fields.keys().cloned()));
            Error::invalid(format!("the provider's schema has no `{name}` here"))
                .with_deferred_help(move || suggest(&name, names.iter().map(Text::as_str)))
        })
    }

    /// The field that `name` may be written for.
    pub fn writable(&self, name: &Text) -> Result<&Field> {
        let field = self.field(name)?;
        if field.is_writable {
            Ok(field)
        } else {
            Err(Error::invalid(format!("only the provider can set `{name}`")))
        }
    }

    /// Fails if a required field is not among those that are `written`.
    pub fn check_required(&self, is_written: impl Fn(&str) -> bool) -> Result<()> {
        let missing =
            self.fields.iter().filter(|(name, field)| field.is_required && !is_written(name));
        Error::gather(missing.map(|(name, _)| {
            Err::<(), _>(Error::invalid(format!("the provider requires `{name}`")))
        }))
        .map(drop)
    }

    /// A block or an object, with the fields that the provider computes. It is open-ended, since
    /// the provider may have defaults for the others.
    fn completed(&self, value: &Value, address: &mut Path, budget: &Budget<'_>) -> Result<Value> {
        let Some(written) = value.known_entries() else {
            return if value.is_unknown() || value.is_null() {
                Ok(value.clone())
            } else {
                Err(Error::invalid("expected a block or an object").under_key(address))
            };
        };
        budget.spend_members(self.fields.len())?;
        // An object may have attributes to spare, as in any conversion.
        if value.is_unknown() {
            written
                .iter()
                .try_for_each(|(name, _)| self.writable(name).map(drop))
                .map_err(|error| error.under_key(address))?;
        }
        self.check_required(|name| written.get(name).is_some())
            .map_err(|error| error.under_key(address))?;
        let entry = |(name, field): (&Text, &Field)| {
            address.push(name.clone());
            let value = written
                .get(name)
                .filter(|it| !it.is_null())
                .map(|it| field.conformed(it, address, budget));
            let left_out = |it: Value| match it.exposed().as_unknown() {
                Some(unknown) => {
                    Value::from(unknown.clone().with_origin(unknown.origin().clone().of_block()))
                        .sensitive_if(it.is_sensitive())
                }
                None => it,
            };
            let value = value.unwrap_or_else(|| Ok(left_out(field.unwritten(address))));
            address.pop();
            Ok((name.clone(), value?))
        };
        let entries = self.fields.iter().map(entry).collect::<Result<Vec<_>>>()?;
        let block = Unknown::open_object(entries.into_iter().filter(|(_, it)| !it.is_null()));
        Ok(Value::from(block.with_origin(Origin::input(address.clone()).of_block()))
            .sensitive_if(value.is_sensitive()))
    }
}

impl Field {
    /// What it is at `address` where nothing is written, and there is no state.
    pub fn unwritten(&self, address: &Path) -> Value {
        match &self.content {
            _ if self.is_computed => self.awaited(address),
            FieldContent::Nested(Nesting::List | Nesting::Set, _) if self.is_block => {
                Value::tuple(Vec::<Value>::new())
            }
            content => Value::null_of(content.ty()),
        }
    }

    pub fn awaited(&self, address: &Path) -> Value {
        Value::from(Unknown::new(self.content.ty()).with_origin(Origin::input(address.clone())))
            .sensitive_if(self.is_sensitive)
    }

    /// `value` with its types and marks. Blocks stay in the order that they are written in.
    pub fn conformed(
        &self,
        value: &Value,
        address: &mut Path,
        budget: &Budget<'_>,
    ) -> Result<Value> {
        let conformed = match (&self.content, value.exposed()) {
            (_, Value::Null(_)) => return Ok(value.clone()),
            (FieldContent::Plain(ty), _) => {
                let converted = budget.convert_and_keep(Cow::Borrowed(value), ty);
                converted
                    .map_err(|error| error.involving_secret(self.is_sensitive).under_key(address))?
                    .into_owned()
            }
            (FieldContent::Nested(Nesting::Single, schema), Value::Sequence(blocks)) => {
                match &**blocks {
                    [] => Value::NULL,
                    [only] => schema.completed(only, address, budget)?,
                    _ => {
                        return Err(Error::invalid("this block can be written only once")
                            .under_key(address));
                    }
                }
            }
            (FieldContent::Nested(Nesting::Single, schema), _) => {
                schema.completed(value, address, budget)?
            }
            (FieldContent::Nested(Nesting::Map, schema), Value::Mapping(entries)) => {
                let entry = |(key, it): &(Text, Value)| {
                    Ok((key.clone(), schema.completed(it, address, budget)?))
                };
                Value::object(entries.iter().map(entry).collect::<Result<Vec<_>>>()?)
            }
            (FieldContent::Nested(..), Value::Unknown(_)) if value.known_entries().is_none() => {
                value.clone()
            }
            (FieldContent::Nested(_, schema), blocks) => {
                // JSON may write a list of one block as the block.
                let blocks =
                    blocks.as_sequence().map_or(std::slice::from_ref(blocks), |blocks| blocks);
                let item = |(index, block)| {
                    address.push(PathStep::Index(index));
                    let block = schema.completed(block, address, budget);
                    address.pop();
                    block
                };
                Value::tuple(blocks.iter().enumerate().map(item).collect::<Result<Vec<_>>>()?)
            }
        };
        Ok(conformed.sensitive_if(self.is_sensitive || value.is_sensitive()))
    }

    /// A conformed or a stored `value` as references see it, with its sets and marks.
    pub fn as_read(&self, value: &Value) -> Value {
        let marked = match &self.content {
            FieldContent::Nested(nesting, schema) => {
                let block = |block: &Value| {
                    let Some(given) = block.known_entries() else { return block.clone() };
                    let read = |(name, field): (&Text, &Field)| {
                        (name.clone(), field.as_read(given.get(name).unwrap_or(&Value::NULL)))
                    };
                    Value::object(schema.fields.iter().map(read)).sensitive_if(block.is_sensitive())
                };
                if *nesting == Nesting::Single {
                    block(value)
                } else {
                    value.exposed().map_members(|_, it| block(it))
                }
            }
            FieldContent::Plain(_) => value.clone(),
        };
        let is_sensitive = value.is_sensitive() || self.is_sensitive && !value.is_null();
        marked.convert(&self.content.ty()).unwrap_or(marked).sensitive_if(is_sensitive)
    }
}
