//! `for` expressions, and the `%{ for }` directive.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::evaluator::{Evaluator, Local, Locals};
use super::plain::Plain;
use crate::error::{Error, ErrorKind, Propagation, Result};
use crate::syntax::ast::{Expr, For, ForOutput};
use crate::value::{MappingKind, Origin, Quoted, SequenceKind, Text, Type, Value};

/// What a loop has gathered so far.
#[derive(Default)]
struct Gathered {
    keys: Vec<Text>,
    values: Vec<Value>,
    /// The unknowns that leave the result's shape open, and what would go into it.
    undecided: Vec<Value>,
    is_sensitive: bool,
}

impl Evaluator<'_> {
    #[inline(never)]
    pub(super) fn for_loop(&self, for_: &For, locals: Locals<'_>) -> Result<Value> {
        let collection = self.eval(&for_.collection, locals)?;
        let mut gathered =
            Gathered { is_sensitive: collection.is_sensitive(), ..Gathered::default() };
        let was_in_secret_loop = self.budget.is_in_secret_loop.get();
        self.budget.is_in_secret_loop.set(was_in_secret_loop || collection.is_sensitive());
        let outcome = self.gather(for_, collection.exposed(), locals, &mut gathered);
        self.budget.is_in_secret_loop.set(was_in_secret_loop);
        let is_sensitive = gathered.is_sensitive;
        let result = outcome.and_then(|()| self.assemble(for_, collection.exposed(), gathered));
        let mut result = result.map_err(|error| error.involving_secret(is_sensitive))?;
        // The variables carry no mark, so a path that they index would spell them.
        if collection.is_sensitive() && !collection.is_unknown() && !result.is_wholly_known() {
            self.budget.spend_rewrite(&result)?;
            result = result.with_each_origin(&Origin::chosen_by_secret);
        }
        Ok(result.sensitive_if(is_sensitive))
    }

    fn gather(
        &self,
        for_: &For,
        collection: &Value,
        locals: Locals<'_>,
        gathered: &mut Gathered,
    ) -> Result<()> {
        match collection {
            Value::Sequence(items) if !items.is_empty() => {
                items.iter().enumerate().try_for_each(|(index, item)| {
                    let key = if for_.key_name.is_none() || items.is_set() {
                        item
                    } else {
                        &Value::from(index)
                    };
                    with_variables(for_, key, item, locals, |locals| {
                        self.iterate(for_, locals, gathered)
                    })
                })
            }
            Value::Mapping(entries) if !entries.is_empty() => {
                entries.iter().try_for_each(|(key, value)| {
                    let key =
                        if for_.key_name.is_some() { key.clone().into() } else { Value::NULL };
                    with_variables(for_, &key, value, locals, |locals| {
                        self.iterate(for_, locals, gathered)
                    })
                })
            }
            _ => self.gather_nothing(for_, collection, locals, gathered),
        }
    }

    /// With no element to try it on, the `if` clause is still checked, as in Terraform. For an
    /// unknown collection the body is tried too, to learn what else the result will wait for.
    #[inline(never)]
    fn gather_nothing(
        &self,
        for_: &For,
        collection: &Value,
        locals: Locals<'_>,
        gathered: &mut Gathered,
    ) -> Result<()> {
        let ty = collection.ty();
        if collection.is_null() || ty.is_primitive() {
            return Err(Error::invalid(format!("{} cannot be iterated", collection.noun()))
                .at(for_.collection.span));
        }
        with_variables(for_, &Value::unknown(), &Value::unknown(), locals, |locals| {
            if let Some(condition) = for_.condition.as_ref().filter(|_| ty != Type::Dynamic)
                && let Err(error) = self.condition(condition, locals)
                // A real element might pass where its stand-in fails.
                && (error.waits_for().is_none() || error.propagation() > Propagation::Ordinary)
            {
                return Err(error);
            }
            if collection.is_unknown() {
                gathered.undecided.push(collection.clone());
                self.try_out(for_.body(), locals, gathered)?;
            }
            Ok(())
        })
    }

    fn try_out<'e>(
        &self,
        parts: impl Iterator<Item = &'e Expr>,
        locals: Locals<'_>,
        gathered: &mut Gathered,
    ) -> Result<()> {
        for part in parts {
            gathered.undecided.extend(self.attempt(part, locals)?.map(Cow::into_owned));
        }
        Ok(())
    }

    fn condition<'v>(&'v self, condition: &'v Expr, locals: Locals<'v>) -> Result<Cow<'v, Value>> {
        self.require(self.eval(condition, locals)?, &Type::Bool, "an `if` clause", condition.span)
    }

    /// Whether the `if` clause keeps the element. An undecided one does not, but leaves its mark.
    #[inline(never)]
    fn keeps(
        &self,
        for_: &For,
        condition: &Expr,
        locals: Locals<'_>,
        gathered: &mut Gathered,
    ) -> Result<bool> {
        let keeps = self.condition(condition, locals)?;
        gathered.is_sensitive |= keeps.is_sensitive();
        if keeps.is_unknown() {
            gathered.undecided.push(keeps.as_ref().clone());
            self.try_out(for_.key().into_iter().chain([&for_.value]), locals, gathered)?;
        }
        Ok(keeps.exposed().as_bool() == Some(true))
    }

    #[inline]
    fn iterate(&self, for_: &For, locals: Locals<'_>, gathered: &mut Gathered) -> Result<()> {
        self.budget.spend_steps(1)?;
        if let Some(condition) = &for_.condition {
            let is_kept = match self.plain(condition, locals) {
                Some(Plain::Bool(is_kept)) => is_kept,
                _ => self.keeps(for_, condition, locals, gathered)?,
            };
            if !is_kept {
                return Ok(());
            }
        }
        self.budget.spend_members(1)?;
        if let Some(key) = for_.key() {
            let key = self.require(self.eval(key, locals)?, &Type::String, "a key", key.span)?;
            gathered.is_sensitive |= key.is_sensitive();
            let Value::String(text) = key.exposed() else {
                gathered.undecided.push(key.into_owned());
                return self.try_out([&for_.value].into_iter(), locals, gathered);
            };
            self.budget.spend_text(text)?;
            gathered.keys.push(text.clone());
        }
        gathered.values.push(self.eval(&for_.value, locals)?.into_owned());
        Ok(())
    }

    #[inline(never)]
    fn assemble(&self, for_: &For, collection: &Value, gathered: Gathered) -> Result<Value> {
        let Gathered { keys, values, mut undecided, .. } = gathered;
        // The elements of such a set may yet merge or swap, which only a lone result survives.
        let is_unsettled = collection.as_sequence().is_some_and(|items| items.is_unsettled());
        let (result, has_order) = match &for_.output {
            ForOutput::Tuple => {
                let has_order = values.len() > 1;
                (Value::sequence(SequenceKind::Tuple, values), has_order)
            }
            ForOutput::Text => {
                let text =
                    self.join(|text| values.iter().try_for_each(|value| text.push(value)))?;
                (text, values.iter().filter(|value| value.as_str() != Some("")).count() > 1)
            }
            ForOutput::Groups(_) => {
                let mut groups: BTreeMap<Text, Vec<Value>> = BTreeMap::new();
                keys.into_iter()
                    .zip(values)
                    .for_each(|(key, value)| groups.entry(key).or_default().push(value));
                let has_order = groups.values().any(|group| group.len() > 1);
                (
                    Value::object(
                        groups.into_iter().map(|(key, group)| (key, Value::tuple(group))),
                    ),
                    has_order,
                )
            }
            ForOutput::Object(key) => {
                let mut entries: Vec<_> = keys.into_iter().zip(values).collect();
                entries.sort_by(|a, b| a.0.cmp(&b.0));
                let repeated = entries
                    .array_windows()
                    .find(|[a, b]| a.0 == b.0)
                    .map(|[(key, _), _]| key.clone());
                if let (Some(repeated), false) = (&repeated, is_unsettled) {
                    return Err(Error::new(ErrorKind::DuplicateKey)
                        .with_detail(Quoted(repeated))
                        .with_help("to group the values of equal keys, write `...` after the value")
                        .at(key.span));
                }
                (Value::mapping(MappingKind::Object, entries), repeated.is_some())
            }
        };
        let result = self.budget.admit(result)?;
        if is_unsettled && (has_order || !undecided.is_empty()) {
            undecided.push(collection.clone());
        }
        if undecided.is_empty() {
            return Ok(result);
        }
        undecided.push(result);
        self.unknown_from(
            if for_.output == ForOutput::Text { Type::String } else { Type::Dynamic },
            &undecided,
        )
    }
}

#[inline]
fn with_variables<T>(
    for_: &For,
    key: &Value,
    value: &Value,
    outer: Locals<'_>,
    body: impl FnOnce(Locals<'_>) -> T,
) -> T {
    let key = for_.key_name.as_deref().map(|name| Local { name, value: key, outer });
    body(Some(&Local { name: &for_.value_name, value, outer: key.as_ref().or(outer) }))
}
