//! What a state adds to the values that are written: the rest of nested blocks, and marks.

use foldhash::HashMap;

use super::content::{Block, Form};

use crate::error::Result;
use crate::eval::Budget;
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
