//! Attributes, indexes and splats.

use std::borrow::Cow;

use super::evaluator::{EMPTY, Evaluated, Evaluator, Rounds, Slot};
use crate::code::{Kind, Op, WrittenKey, step_for_key};
use crate::error::{Error, ErrorKind, Propagation, Result, suggest};
use crate::source::Span;

use crate::value::{
    LastPosition, Mapping, Number, Origin, PathStep, Quoted, Refinement, SequenceKind, Type,
    Unknown, Value,
};

/// Replaces the value in `slot` with a part of it, and goes on borrowing if that was borrowed.
#[inline]
pub(super) fn enter(
    slot: &mut Slot<'_>,
    read: impl for<'x> Fn(&'x Value) -> Evaluated<'x>,
) -> Result<()> {
    *slot = match slot {
        Cow::Borrowed(value) => read(value)?,
        Cow::Owned(value) => Cow::Owned(read(value)?.into_owned()),
    };
    Ok(())
}

/// What it costs to take the steps that are written at `span`: names are compared by their bytes.
#[inline(always)]
pub(super) fn steps_for(span: Span) -> u64 {
    1 + u64::from(span.end.saturating_sub(span.start) / 16)
}

/// The outcome of reading something sensitive, or with a sensitive key.
fn marked<'v>(outcome: Evaluated<'_>) -> Evaluated<'v> {
    outcome
        .map(|member| Cow::Owned(member.into_owned().sensitive()))
        .map_err(|error| error.involving_secret(true))
}

#[cold]
fn no_such_key(entries: &Mapping, name: &str) -> Error {
    let (container, member) =
        if entries.is_object() { ("the object", "attribute") } else { ("the map", "key") };
    let (entries, wanted) = (entries.clone(), name.to_owned());
    Error::new(ErrorKind::NoSuchMember { container, member })
        .with_detail(Quoted(name))
        .with_deferred_help(move || suggest(&wanted, entries.iter().map(|(key, _)| key.as_str())))
}

impl Evaluator<'_> {
    #[inline(never)]
    pub(super) fn access<'v>(
        &'v self,
        parts: &'v [Op],
        rounds: Rounds<'v>,
        out: &mut Slot<'v>,
    ) -> Result<()> {
        self.put(&parts[0], rounds, out)?;
        self.take_steps(&parts[1..], rounds, out)
    }

    /// Takes as many of `steps` as name a member that is there, and gives the others. Unless it
    /// `SEARCHES`, it stops at a name that is not where it last was.
    #[inline(always)]
    pub(super) fn members<'v, const SEARCHES: bool>(
        &self,
        mut value: &'v Value,
        mut steps: &'v [Op],
    ) -> (&'v Value, &'v [Op]) {
        while let Some((step, rest)) = steps.split_first()
            && let Some(member) = self.member::<SEARCHES>(value, step)
        {
            (value, steps) = (member, rest);
        }
        (value, steps)
    }

    #[inline(always)]
    fn member<'v, const SEARCHES: bool>(&self, value: &'v Value, step: &Op) -> Option<&'v Value> {
        match self.ops.written_key(step)? {
            WrittenKey::Name(name, last) if SEARCHES => value.as_mapping()?.get_near(name, last),
            WrittenKey::Name(name, last) => last.guess_in_sorted(value.as_mapping()?, name),
            WrittenKey::Position(at) => {
                value.as_sequence().filter(|items| !items.is_set())?.get(at)
            }
        }
    }

    /// Whether `step`, which [`Evaluator::members`] has stopped at, fails whatever becomes known.
    #[inline]
    pub(super) fn is_missing(&self, value: &Value, step: &Op) -> bool {
        matches!(
            (value, self.ops.written_key(step)),
            (Value::Mapping(_), Some(WrittenKey::Name(..)))
                | (Value::Sequence(_), Some(WrittenKey::Position(_)))
                | (Value::Null(_), Some(_))
        )
    }

    pub(super) fn steps<'v>(
        &'v self,
        mut value: Cow<'v, Value>,
        steps: &'v [Op],
        rounds: Rounds<'v>,
    ) -> Evaluated<'v> {
        self.take_steps(steps, rounds, &mut value).map(|()| value)
    }

    /// Replaces the value in `slot` with what `steps` read from it.
    pub(super) fn take_steps<'v>(
        &'v self,
        mut steps: &'v [Op],
        rounds: Rounds<'v>,
        slot: &mut Slot<'v>,
    ) -> Result<()> {
        self.budget.spend_steps(steps.len() as u64)?;
        while let Some((step, rest)) = steps.split_first() {
            steps = rest;
            let outcome = match &step.kind {
                Kind::Name { position, .. } => {
                    enter(slot, |value| self.attribute(value, self.ops.name(step), position))
                }
                Kind::DottedIndex(key) => {
                    enter(slot, |value| self.index(value, self.ops.constant(*key)))
                }
                Kind::Index { key: code, position } => {
                    let mut key = EMPTY;
                    self.put(self.ops.first(*code), rounds, &mut key)?;
                    enter(slot, |value| self.index_near(value, &key, position))
                }
                splat => {
                    let reach = rest
                        .iter()
                        .take_while(|step| matches!(splat, Kind::Splat) || step.is_dotted());
                    let each;
                    (each, steps) = rest.split_at(reach.count());
                    self.splat(slot, each, rounds).map(|splatted| *slot = Cow::Owned(splatted))
                }
            };
            outcome.map_err(|error| error.at(step.span))?;
        }
        Ok(())
    }

    #[inline]
    fn index_near<'v>(
        &self,
        container: &'v Value,
        key: &Value,
        last: &LastPosition,
    ) -> Evaluated<'v> {
        match (container, key) {
            (Value::Mapping(_), Value::String(key)) => self.attribute(container, key, last),
            (Value::Sequence(items), Value::Number(index)) if !items.is_set() => {
                element(items, index)
                    .map(Cow::Borrowed)
                    .ok_or_else(|| self.miss(|| no_such_index(container, index)))
            }
            _ => self.index_of_other(container, key),
        }
    }

    #[inline]
    pub(super) fn attribute<'v>(
        &self,
        value: &'v Value,
        name: &str,
        last: &LastPosition,
    ) -> Evaluated<'v> {
        self.budget.spend_text(name)?;
        match value {
            Value::Mapping(entries) => entries
                .get_near(name.as_bytes(), last)
                .map(Cow::Borrowed)
                .ok_or_else(|| self.miss(|| no_such_key(entries, name))),
            _ => self.attribute_of_other(value, name, last),
        }
    }

    /// The error that `word` gives, unless nobody will read it.
    #[cold]
    pub(super) fn miss(&self, word: impl FnOnce() -> Error) -> Error {
        if self.is_quiet.get() { Error::unworded() } else { word() }
    }

    #[inline(never)]
    fn attribute_of_other<'v>(
        &self,
        value: &'v Value,
        name: &str,
        last: &LastPosition,
    ) -> Evaluated<'v> {
        match value {
            Value::Sensitive(secret) => marked(self.attribute(secret.exposed(), name, last)),
            Value::Tagged(tagged) => self.attribute(tagged.content(), name, last),
            // Only a provider's schema could tell whether a block that is written once is a list.
            Value::Sequence(items)
                if let [block] = &**items
                    && block.exposed().as_unknown().is_some_and(|it| it.origin().is_block) =>
            {
                self.attribute(block, name, last)
            }
            Value::Unknown(unknown)
                if unknown.ty().is_mapping() || *unknown.ty() == Type::Dynamic =>
            {
                self.unknown_member(unknown, &name.into())
            }
            _ => {
                let error = Error::invalid(format!("{} has no attributes", value.noun()));
                Err(match value.outer_type().is_sequence() {
                    true => error
                        .with_help("to read the attribute of each element, write `[*]` before it"),
                    false => error,
                })
            }
        }
    }

    #[inline(never)]
    fn unknown_member<'v>(&self, unknown: &'v Unknown, step: &PathStep) -> Evaluated<'v> {
        let key = step.key().unwrap_or_default();
        self.budget.spend_text(&key)?;
        if let Some(known) = unknown.known_attributes().and_then(|known| known.get(&key)) {
            return Ok(Cow::Borrowed(known));
        }
        let (ty, container, member) = match unknown.ty() {
            Type::Tuple(types) => {
                (step.index().and_then(|index| types.get(index)), "the tuple", "index")
            }
            object @ Type::Object(_) => (object.attribute(&key), "the object", "attribute"),
            other => (Some(other.element().unwrap_or(other)), "", ""),
        };
        let ty = ty.ok_or_else(|| {
            Error::new(ErrorKind::NoSuchMember { container, member }).with_detail(&key)
        })?;
        let member =
            Unknown::new(ty.clone()).with_origin(unknown.origin().member(step.clone())).into();
        self.budget.spend_walk(&member)?;
        Ok(Cow::Owned(member))
    }

    pub(super) fn index<'v>(&self, container: &'v Value, key: &Value) -> Evaluated<'v> {
        self.index_near(container, key, &LastPosition::default())
    }

    #[inline(never)]
    fn index_of_other<'v>(&self, container: &'v Value, key: &Value) -> Evaluated<'v> {
        match (container, key) {
            (_, Value::Sensitive(secret)) if !container.is_wholly_known() => {
                self.index_by_secret(container, secret.exposed()).map(Cow::Owned)
            }
            (Value::Sensitive(_), _) | (_, Value::Sensitive(_)) => {
                marked(self.index(container.exposed(), key.exposed()))
            }
            (Value::Tagged(tagged), _) => self.index(tagged.content(), key),
            (_, Value::Tagged(_)) => Err(Error::computes_with_tag()),
            (Value::Null(_), _) => Err(Error::invalid("null cannot be indexed")),
            (_, Value::Null(_)) => Err(Error::invalid("an index cannot be null")),
            _ if key.is_untyped_unknown() => {
                self.unknown_from(Type::Dynamic, [container, key]).map(Cow::Owned)
            }
            _ => self.index_after_converting(container, key),
        }
    }

    fn index_by_secret(&self, container: &Value, key: &Value) -> Result<Value> {
        let member = marked(self.index(container.exposed(), key))?;
        self.picked_by_secret(&member, [container, key].into_iter())
    }

    /// The path of an unknown in `member` would spell the secret, so it waits for all of `inputs`.
    pub(super) fn picked_by_secret<'i>(
        &self,
        member: &Value,
        inputs: impl Iterator<Item = &'i Value> + Clone,
    ) -> Result<Value> {
        if member.is_wholly_known() {
            return Ok(member.clone());
        }
        inputs.clone().try_for_each(|input| self.budget.spend_walk(input))?;
        self.budget.spend_rewrite(member)?;
        let origin = Origin::of_all(inputs);
        self.budget.spend_bytes(origin.unshared_bytes())?;
        Ok(member.with_each_origin(&|_| origin.clone()))
    }

    fn index_after_converting<'v>(&self, container: &'v Value, key: &Value) -> Evaluated<'v> {
        let ty = container.outer_type();
        let key_type = match &ty {
            Type::List(_) | Type::Tuple(_) => Type::Number,
            Type::Map(_) | Type::Object(_) => Type::String,
            Type::Dynamic => Type::Dynamic,
            Type::Set(_) => {
                return Err(Error::invalid("a set has no index, since its elements have no positions")
                    .with_help("pick an element by its content: `[for item in the_set : item if item.name == \"x\"][0]`"));
            }
            _ => return Err(Error::invalid(format!("{} cannot be indexed", ty.noun()))),
        };
        let key = self.convert(Cow::Borrowed(key), &key_type)?.without_spellings();
        match (container, step_for_key(&key), &key) {
            (Value::Unknown(unknown), Some(step), _) => self.unknown_member(unknown, &step),
            (Value::Unknown(_), None, Value::Number(index)) if matches!(ty, Type::Tuple(_)) => {
                Err(no_such_index(container, index))
            }
            (Value::Unknown(_), ..) | (.., Value::Unknown(_)) => {
                let element = ty.element().cloned().unwrap_or(Type::Dynamic);
                self.unknown_from(element, [container, &key]).map(Cow::Owned)
            }
            _ => self.index(container, &key),
        }
    }

    /// Applies `each` to every element. What is not a sequence counts as one of one element.
    pub(super) fn splat(&self, source: &Value, each: &[Op], rounds: Rounds<'_>) -> Result<Value> {
        let apply =
            |item: &Value| self.steps(Cow::Borrowed(item), each, rounds).map(Cow::into_owned);
        let applied_type = |ty: &Type| apply(&Unknown::new(ty.clone()).into());
        let splatted = match source {
            Value::Sensitive(secret) => {
                return marked(self.splat(secret.exposed(), each, rounds).map(Cow::Owned))
                    .map(Cow::into_owned);
            }
            Value::Tagged(_) => return Err(Error::computes_with_tag()),
            Value::Null(null) if null.ty().is_sequence() => {
                return Err(Error::invalid("a null list, set or tuple cannot be splatted"));
            }
            Value::Null(_) => Value::sequence(SequenceKind::Tuple, Vec::new()),
            Value::Unknown(unknown) if unknown.known_attributes().is_none() => {
                self.budget.spend_walk(source)?;
                return self
                    .budget
                    .admit_built(self.if_reached(|| self.splat_unknown(source, unknown, &apply))?);
            }
            Value::Sequence(items) => {
                self.budget.spend_members(items.len())?;
                let mut results = Vec::with_capacity(items.len());
                let text_steps = each
                    .first()
                    .zip(each.last())
                    .map_or(0, |(a, b)| steps_for(a.span.around(b.span)));
                self.budget.spend_steps(text_steps.saturating_mul(items.len() as u64))?;
                for item in items.iter() {
                    results.push(match self.members::<true>(item, each) {
                        (member, []) => member.clone(),
                        (member, rest) => {
                            self.steps(Cow::Borrowed(member), rest, rounds)?.into_owned()
                        }
                    });
                }
                match items.element_type() {
                    None => Value::sequence(SequenceKind::Tuple, results),
                    Some(element) if results.is_empty() => {
                        self.budget.spend_walk(source)?;
                        Value::list_of(applied_type(element)?.ty(), results)
                    }
                    Some(_) => self.splatted_list(source, results)?,
                }
            }
            single => Value::tuple([apply(single)?]),
        };
        self.budget.admit(splatted)
    }

    fn splatted_list(&self, source: &Value, results: Vec<Value>) -> Result<Value> {
        results.iter().try_for_each(|result| self.budget.spend_walk(result))?;
        let list =
            self.budget.spend_converting(|converter| Value::list_of_alike(results, converter))?;
        if !source.as_sequence().is_some_and(|items| items.is_unsettled()) {
            return Ok(list);
        }
        self.budget.admit_built(list_of_unknown_length(list.ty(), source, &list))
    }

    #[inline(never)]
    fn splat_unknown(
        &self,
        source: &Value,
        unknown: &Unknown,
        apply: &dyn Fn(&Value) -> Result<Value>,
    ) -> Result<Value> {
        let element = |ty: &Type, step| {
            apply(&Unknown::new(ty.clone()).with_origin(unknown.origin().member(step)).into())
        };
        match unknown.ty() {
            Type::List(ty) | Type::Set(ty) => {
                let result = element(ty, PathStep::Wildcard)?;
                Ok(list_of_unknown_length(Type::list(result.ty()), source, &result))
            }
            Type::Tuple(types) => {
                let results = types.iter().enumerate().map(|(index, ty)| element(ty, index.into()));
                let results = Value::tuple(results.collect::<Result<Vec<_>>>()?);
                let tuple = Value::unknown_from(results.ty(), [source, &results]).not_null();
                Ok(Value::from(tuple).sensitive_if(results.contains_sensitive()))
            }
            Type::Dynamic => match element(&Type::Dynamic, PathStep::Wildcard) {
                Err(error) if error.propagation() >= Propagation::Fatal => Err(error),
                result => self.unknown_from(Type::Dynamic, [result.as_ref().unwrap_or(source)]),
            },
            _ if unknown.is_not_null() => Ok(Value::tuple([apply(source)?])),
            _ => {
                // Null gives an empty tuple. An unknown without an origin only stands for a type.
                let may_be_null = (!unknown.origin().is_empty()).then_some(source);
                let result = apply(source).map_err(|error| error.waiting_for(may_be_null))?;
                self.unknown_from(Type::Dynamic, [source, &result])
            }
        }
    }
}

/// A list with as many elements as `source` turns out to have, each of them like `content`.
fn list_of_unknown_length(ty: Type, source: &Value, content: &Value) -> Value {
    let (min, max) = source.length_bounds();
    let list =
        Value::unknown_from(ty, [source, content]).not_null().refined(Refinement::Length(min, max));
    list.collapsed().sensitive_if(content.contains_sensitive())
}

fn element<'v>(items: &'v [Value], index: &Number) -> Option<&'v Value> {
    items.get(usize::try_from(index.to_i64()?).ok()?)
}

#[cold]
fn no_such_index(sequence: &Value, index: &Number) -> Error {
    let container =
        if matches!(sequence.outer_type(), Type::Tuple(_)) { "the tuple" } else { "the list" };
    let (length, _) = sequence.length_bounds();
    Error::new(ErrorKind::NoSuchMember { container, member: "index" })
        .with_detail(format_args!("{index} (its length is {length})"))
}
