//! Written values beside those of a state: what that adds to them, and whether the two agree.

use foldhash::HashMap;

use super::content::{Block, Form};

use crate::error::Result;
use crate::eval::Budget;
use crate::formats::json;
use crate::value::{PathStep, Text, Unknown, Value};

/// The names of the blocks that are written inside some blocks, and so on down.
#[derive(Default)]
struct Nesting<'a>(HashMap<&'a str, Nesting<'a>>);

impl<'a> Nesting<'a> {
    fn add(&mut self, blocks: &'a [Block], budget: &Budget<'_>) -> Result<()> {
        for (name, argument) in blocks.iter().flat_map(|block| block.content.iter()) {
            budget.spend_steps(1)?;
            if let Form::Blocks(inner) = &argument.form {
                self.0.entry(name).or_default().add(inner, budget)?;
            }
        }
        budget.spend_steps(blocks.len() as u64)
    }

    fn list(&self, written: &Value, recorded: &Value) -> Value {
        let (Some(blocks), Some(records)) =
            (written.as_sequence(), recorded.exposed().as_sequence())
        else {
            return written.clone();
        };
        if blocks.is_empty() {
            return recorded.clone();
        }
        if blocks.len() != records.len() {
            return written.clone();
        }
        Value::tuple(blocks.iter().zip(records.iter()).map(|(block, record)| {
            self.block(block, record, blocks.len() == 1).unwrap_or_else(|| block.clone())
        }))
    }

    /// A provider may keep blocks in another order, so one of several is completed only if the
    /// state agrees with all that is written in it.
    fn block(&self, block: &Value, record: &Value, is_only: bool) -> Option<Value> {
        let (open, written, all) =
            (block.as_unknown()?, block.known_entries()?, record.known_entries()?);
        let agrees = |(name, value): &(Text, Value)| {
            let recorded = all.get(name).map(Value::without_marks);
            !value.is_wholly_known() || recorded == Some(value.without_marks())
        };
        if !is_only && !written.iter().all(agrees) {
            return None;
        }
        let kept = written.iter().map(|(name, value)| {
            let inner = self.0.get(name.as_str()).zip(all.get(name));
            let value =
                inner.map_or(value.clone(), |(inner, recorded)| inner.list(value, recorded));
            (name.clone(), value)
        });
        Some(reopened(open, all.iter().cloned().chain(kept)))
    }
}

/// `written`, which `blocks` gave, with the attributes that the state adds to each block. The marks
/// around those are left to [`with_marks_of`].
pub(super) fn completed(
    written: &Value,
    blocks: &[Block],
    recorded: &Value,
    budget: &Budget<'_>,
) -> Result<Value> {
    let mut nesting = Nesting::default();
    nesting.add(blocks, budget)?;
    Ok(nesting.list(written, recorded))
}

/// `value`, with each part marked that the state marks. That is how a provider's secrets are known.
pub(super) fn with_marks_of(value: &Value, recorded: &Value) -> Value {
    let member = |step: PathStep, member: &Value| {
        recorded.member(&step).map_or(member.clone(), |inner| with_marks_of(member, inner))
    };
    match value {
        _ if !recorded.contains_sensitive() => value.clone(),
        _ if recorded.is_sensitive() => value.clone().sensitive(),
        // Its elements have no positions to go by.
        Value::Sequence(items) if items.is_set() => value.clone().sensitive(),
        Value::Unknown(open) if let Some(known) = open.known_attributes() => reopened(
            open,
            known.iter().map(|(name, value)| (name.clone(), member(name.clone().into(), value))),
        ),
        other => other.map_members(member),
    }
}

fn reopened(open: &Unknown, known: impl Iterator<Item = (Text, Value)>) -> Value {
    Unknown::open_object(known).with_origin(open.origin().clone()).into()
}

/// `value`, with what the state has at `path` in place of its own.
pub(super) fn with_part_of(value: &Value, recorded: &Value, path: &[PathStep]) -> Value {
    let Some((step, rest)) = path.split_first() else { return recorded.clone() };
    let old =
        recorded.exposed().member(step).map(|it| it.clone().sensitive_if(recorded.is_sensitive()));
    let changed = match (value.known_entries(), step.key()) {
        (Some(entries), Some(key)) => {
            let new = match (entries.get(&key), old) {
                (Some(own), Some(old)) => Some(with_part_of(own, &old, rest)),
                (own, old) => {
                    if rest.is_empty() {
                        old
                    } else {
                        own.cloned()
                    }
                }
            };
            let entries = entries
                .iter()
                .filter(|(other, _)| *other != key)
                .cloned()
                .chain(new.map(|new| (key.clone(), new)));
            match value.exposed().as_unknown() {
                Some(open) => reopened(open, entries),
                None => {
                    let object = Value::object(entries);
                    if value.exposed().as_mapping().is_some_and(|it| it.is_object()) {
                        object
                    } else {
                        object.convert(&value.ty()).unwrap_or(object)
                    }
                }
            }
        }
        _ => value.exposed().map_members(|at, own| {
            old.as_ref()
                .filter(|_| step.matches(&at))
                .map_or_else(|| own.clone(), |old| with_part_of(own, old, rest))
        }),
    };
    changed.sensitive_if(value.is_sensitive())
}

/// Whether `value` is known, and exactly what the state has. The form of `terraform show` loses types.
pub(super) fn is_same(value: &Value, recorded: &Value) -> bool {
    let (value, recorded) = (value.without_marks(), recorded.without_marks());
    let is_untyped = recorded.element_type().is_none() && value.element_type().is_some();
    value.is_wholly_known()
        && (value == recorded
            || value.is_null() && recorded.is_null()
            || is_untyped && recorded.convert(&value.ty()).is_ok_and(|it| it == value))
}

/// Whether a provider would find nothing to change from `recorded` to `written`. With no word from
/// it, this allows for what providers do: convert, sort sets, and fill in what is left out.
pub(super) fn agrees(written: &Value, recorded: &Value, budget: &Budget<'_>) -> Result<bool> {
    budget.spend_steps(1)?;
    let (written, recorded) = (written.exposed(), recorded.exposed());
    let all = |pairs: &mut dyn Iterator<Item = (&Value, &Value)>| -> Result<bool> {
        for (written, recorded) in pairs {
            if !agrees(written, recorded, budget)? {
                return Ok(false);
            }
        }
        Ok(true)
    };
    let is_empty = |value: &Value| {
        value.is_null() || value.member_count() == Some(0) || value.as_str() == Some("")
    };
    Ok(match (written, recorded) {
        (Value::Null(_), _) => true,
        _ if is_empty(written) && is_empty(recorded) => true,
        // What a schema leaves to the provider is marked as a part of its block.
        (Value::Unknown(unknown), _) if unknown.known_attributes().is_none() => {
            unknown.origin().is_block
        }
        (Value::Sequence(one), Value::Mapping(_)) if let [block] = &**one => {
            agrees(block, recorded, budget)?
        }
        (Value::Mapping(_), Value::Sequence(one)) if let [block] = &**one => agrees(
            &Unknown::open_object(
                written.known_entries().into_iter().flat_map(|it| it.iter().cloned()),
            )
            .into(),
            block,
            budget,
        )?,
        (_, Value::Mapping(old)) if let Some(new) = written.known_entries() => {
            let has_lost_key = !written.is_unknown()
                && old.iter().any(|(key, it)| new.get(key).is_none() && !it.is_null());
            !has_lost_key
                && all(&mut new.iter().map(|(key, it)| (it, old.get(key).unwrap_or(&Value::NULL))))?
        }
        (Value::Sequence(new), Value::Sequence(old)) if new.len() == old.len() => {
            let may_be_set = new.is_set()
                || old.iter().all(|it| it.exposed().as_mapping().is_some())
                || old.is_sorted_by(|a, b| a.total_cmp(b).is_lt());
            all(&mut new.iter().zip(old.iter()))?
                || may_be_set && {
                    let mut left = Vec::from_iter(old.iter());
                    for item in new.iter() {
                        let found = left
                            .iter()
                            .map(|old| agrees(item, old, budget))
                            .enumerate()
                            .find(|(_, it)| !matches!(it, Ok(false)));
                        let Some((at, agrees)) = found else { return Ok(false) };
                        agrees?;
                        left.swap_remove(at);
                    }
                    true
                }
        }
        (Value::String(new), Value::String(old))
            if new != old && new.trim_start().starts_with('{') =>
        {
            let decoded = |text: &Text| json::read_value(text, budget.limits).ok();
            decoded(new).is_some_and(|new| Some(new) == decoded(old))
        }
        _ => {
            written == recorded
                || recorded.outer_type().is_primitive()
                    && written.convert(&recorded.ty()).is_ok_and(|it| it == *recorded)
        }
    })
}
