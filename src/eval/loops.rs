//! `for` expressions, and the `%{ for }` directive.

use std::borrow::Cow;
use std::collections::BTreeMap;

use smallvec::SmallVec;

use super::evaluator::{EMPTY, Evaluator, Round, Rounds, SharedPart, Slot, take};
use super::template::TextBuilder;

use crate::code::{ForShape, Loop, LoopParts, Op};
use crate::error::{Error, ErrorKind, Propagation, Result};
use crate::value::{Mapping, MappingKind, Origin, Quoted, SequenceKind, Text, Type, Value};

/// The room that a loop with an `if` clause starts with.
const FILTERED_ROOM: usize = 32;
const CLAUSE: &str = "an `if` clause";

/// What a loop has gathered so far.
#[derive(Default)]
struct Gathered {
    /// For a loop with keys.
    entries: Vec<(Text, Value)>,
    /// For a loop that builds a tuple.
    values: Vec<Value>,
    /// For a directive, the rounds that have written anything.
    writing_rounds: usize,
    /// The unknowns that leave the result's shape open, and what would go into it.
    undecided: Vec<Value>,
    is_sensitive: bool,
}

impl Evaluator<'_> {
    #[inline(never)]
    pub(super) fn for_loop(
        &self,
        head: Loop,
        rounds: Rounds<'_>,
        out: &mut Slot<'_>,
    ) -> Result<()> {
        let (for_, mut collection) = (&self.ops.parts_of(head), EMPTY);
        self.put(for_.collection, rounds, &mut collection)?;
        self.loop_over(for_, &collection, rounds, out)
    }

    #[inline]
    pub(super) fn loop_over(
        &self,
        for_: &LoopParts<'_>,
        collection: &Value,
        rounds: Rounds<'_>,
        out: &mut Slot<'_>,
    ) -> Result<()> {
        let mut gathered =
            Gathered { is_sensitive: collection.is_sensitive(), ..Gathered::default() };
        let was_in_secret_loop = self.budget.is_in_secret_loop.get();
        self.budget.is_in_secret_loop.set(was_in_secret_loop || collection.is_sensitive());
        let mut gather = |text: Option<&mut TextBuilder<'_>>| {
            self.gather(for_, collection.exposed(), rounds, text, &mut gathered)
        };
        let outcome = if for_.head.shape == ForShape::Text {
            self.join(|text| gather(Some(text)), out)
        } else {
            gather(None)
        };
        self.budget.is_in_secret_loop.set(was_in_secret_loop);
        let is_sensitive = gathered.is_sensitive;
        let result =
            outcome.and_then(|()| self.assemble(for_, collection.exposed(), gathered, out));
        let mut result = result.map_err(|error| error.involving_secret(is_sensitive))?;
        // The variables carry no mark, so a path that they index would spell them.
        if collection.is_sensitive() && !collection.is_unknown() && !result.is_wholly_known() {
            self.budget.spend_rewrite(&result)?;
            result = result.with_each_origin(&Origin::chosen_by_secret);
        }
        *out = Cow::Owned(result.sensitive_if(is_sensitive));
        Ok(())
    }

    fn gather(
        &self,
        for_: &LoopParts<'_>,
        collection: &Value,
        outer: Rounds<'_>,
        mut text: Option<&mut TextBuilder<'_>>,
        gathered: &mut Gathered,
    ) -> Result<()> {
        let Some(count @ 1..) = collection.member_count() else {
            return self.gather_nothing(for_, collection, outer, gathered);
        };
        let room = if for_.condition.is_some() { count.min(FILTERED_ROOM) } else { count };
        match for_.key {
            Some(_) => gathered.entries.reserve_exact(room),
            None if text.is_none() => gathered.values.reserve_exact(room),
            None => {}
        }
        let shared =
            &SmallVec::<[_; 2]>::from_elem(SharedPart::default(), for_.head.slots as usize);
        let (items, entries) = (collection.as_sequence(), collection.as_mapping());
        let mut own_key = Value::NULL;
        for index in 0..count {
            let value = match (items, entries) {
                (Some(items), _) => &items[index],
                (_, Some(entries)) => &entries[index].1,
                _ => break,
            };
            if for_.head.has_key_name {
                own_key = match entries {
                    Some(entries) => entries[index].0.clone().into(),
                    None if items.is_some_and(|items| items.is_set()) => value.clone(),
                    None => index.into(),
                };
            }
            let rounds = Some(&Round { key: &own_key, value, shared, outer });
            self.budget.spend_steps(1)?;
            match &mut text {
                Some(text) => {
                    gathered.writing_rounds += usize::from(text.write_inner(for_.value, rounds)?)
                }
                None => self.iterate(for_, rounds, gathered)?,
            }
        }
        Ok(())
    }

    /// With no element to try it on, the `if` clause is still checked, as in Terraform. For an
    /// unknown collection the body is tried too, to learn what else the result will wait for.
    #[inline(never)]
    fn gather_nothing(
        &self,
        for_: &LoopParts<'_>,
        collection: &Value,
        rounds: Rounds<'_>,
        gathered: &mut Gathered,
    ) -> Result<()> {
        let ty = collection.ty();
        if collection.is_null() || ty.is_primitive() || collection.tag().is_some() {
            return Err(Error::invalid(format!("{} cannot be iterated", collection.noun()))
                .at(for_.collection.span));
        }
        if for_.condition.is_none() && !collection.is_unknown() {
            return Ok(());
        }
        let (key, value) = (&Value::unknown(), &Value::unknown());
        let rounds = Some(&Round { key, value, shared: &[], outer: rounds });
        if let Some(condition) = for_.condition.filter(|_| ty != Type::Dynamic)
            && let Err(error) = self.put_required(condition, &Type::Bool, CLAUSE, rounds, &mut { EMPTY })
// A real element might pass where its stand-in fails.
            && (error.waits_for().is_none() || error.propagation() > Propagation::Ordinary)
        {
            return Err(error);
        }
        if collection.is_unknown() {
            gathered.undecided.push(collection.clone());
            self.try_out(for_.body.iter(), rounds, gathered)?;
        }
        Ok(())
    }

    fn try_out<'e>(
        &self,
        parts: impl Iterator<Item = &'e Op>,
        rounds: Rounds<'_>,
        gathered: &mut Gathered,
    ) -> Result<()> {
        for part in parts {
            gathered
                .undecided
                .extend(self.if_reached(|| self.attempt(part, rounds))?.map(Cow::into_owned));
        }
        Ok(())
    }

    /// Whether the `if` clause keeps the element. An undecided one does not, but leaves its mark.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn keeps(
        &self,
        for_: &LoopParts<'_>,
        condition: &Op,
        rounds: Rounds<'_>,
        gathered: &mut Gathered,
    ) -> Result<bool> {
        let mut keeps = EMPTY;
        self.put_required(condition, &Type::Bool, CLAUSE, rounds, &mut keeps)?;
        if let Value::Bool(is_kept) = *keeps {
            return Ok(is_kept);
        }
        gathered.is_sensitive |= keeps.is_sensitive();
        if keeps.is_unknown() {
            gathered.undecided.push(keeps.as_ref().clone());
            self.try_out(for_.key.into_iter().chain([for_.value]), rounds, gathered)?;
        }
        Ok(keeps.exposed().as_bool() == Some(true))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn iterate(
        &self,
        for_: &LoopParts<'_>,
        rounds: Rounds<'_>,
        gathered: &mut Gathered,
    ) -> Result<()> {
        if let Some(condition) = for_.condition
            && !self.keeps(for_, condition, rounds, gathered)?
        {
            return Ok(());
        }
        self.budget.spend_members(1)?;
        let mut value = EMPTY;
        let Some(written) = for_.key else {
            self.put(for_.value, rounds, &mut value)?;
            gathered.values.push(take(&mut value));
            return Ok(());
        };
        let mut key = EMPTY;
        self.put_required(written, &Type::String, "a key", rounds, &mut key)?;
        gathered.is_sensitive |= key.is_sensitive();
        let Value::String(text) = key.exposed() else {
            gathered.undecided.push(key.into_owned());
            return self.try_out([for_.value].into_iter(), rounds, gathered);
        };
        self.budget.spend_text(text)?;
        self.put(for_.value, rounds, &mut value)?;
        gathered.entries.push((text.clone(), take(&mut value)));
        Ok(())
    }

    #[inline(never)]
    fn assemble(
        &self,
        for_: &LoopParts<'_>,
        collection: &Value,
        gathered: Gathered,
        text: &Value,
    ) -> Result<Value> {
        let Gathered { mut entries, values, writing_rounds, mut undecided, .. } = gathered;
        // The elements of such a set may yet merge or swap, which only a lone result survives.
        let is_unsettled = collection.as_sequence().is_some_and(|items| items.is_unsettled());
        let (result, has_order) = match for_.head.shape {
            ForShape::Tuple => {
                let has_order = values.len() > 1;
                (Value::sequence(SequenceKind::Tuple, values), has_order)
            }
            ForShape::Text => (text.clone(), writing_rounds > 1),
            ForShape::Groups => {
                let mut groups: BTreeMap<Text, Vec<Value>> = BTreeMap::new();
                entries
                    .into_iter()
                    .for_each(|(key, value)| groups.entry(key).or_default().push(value));
                let has_order = groups.values().any(|group| group.len() > 1);
                (
                    Value::object(
                        groups.into_iter().map(|(key, group)| (key, Value::tuple(group))),
                    ),
                    has_order,
                )
            }
            ForShape::Object => {
                entries.sort_by(|a, b| a.0.cmp(&b.0));
                let repeated = entries
                    .array_windows()
                    .find(|[a, b]| a.0 == b.0)
                    .map(|[(key, _), _]| key.clone());
                if let (Some(repeated), false) = (&repeated, is_unsettled) {
                    return Err(Error::new(ErrorKind::DuplicateKey)
                        .with_detail(Quoted(repeated))
                        .with_help("to group the values of equal keys, write `...` after the value")
                        .at(for_.key.unwrap_or(for_.value).span));
                }
                let build =
                    if repeated.is_some() { Mapping::new } else { Mapping::of_distinct_sorted };
                (Value::Mapping(build(MappingKind::Object, entries)), repeated.is_some())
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
            if for_.head.shape == ForShape::Text { Type::String } else { Type::Dynamic },
            &undecided,
        )
    }
}
