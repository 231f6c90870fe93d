//! A plan as JSON, which readers of Terraform's `output_changes` understand.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};

use super::edit::{Action, Change, Edit};
use super::masked::Masked;
use crate::document::Document;
use crate::error::Result;
use crate::format::Format;
use crate::limits::{Limit, Limits};
use crate::value::Value;

#[derive(Serialize)]
struct PlanObject<'a> {
    format_version: &'static str,
    output_changes: BTreeMap<&'a str, &'a Change>,
    changes: &'a [Edit],
}

#[derive(Serialize)]
struct ChangeObject {
    actions: [&'static str; 1],
    before: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    after: Option<Value>,
    after_unknown: Value,
    before_sensitive: Value,
    after_sensitive: Value,
}

#[derive(Serialize)]
struct EditObject {
    action: &'static str,
    path: String,
    before: Value,
    after: Value,
    #[serde(skip_serializing_if = "is_false")]
    after_unknown: Value,
    #[serde(skip_serializing_if = "is_false")]
    before_sensitive: Value,
    #[serde(skip_serializing_if = "is_false")]
    after_sensitive: Value,
}

fn is_false(mask: &Value) -> bool {
    mask.as_bool() == Some(false)
}

fn masked(side: &Option<Value>) -> Masked {
    Masked::of(side.as_ref().unwrap_or(const { &Value::NULL }))
}

/// Terraform's change object, sensitive data included.
impl Serialize for Change {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (before, after) = (masked(&self.before), masked(&self.after));
        let object = ChangeObject {
            actions: [match self.action {
                None => "no-op",
                Some(Action::Add) => "create",
                Some(Action::Remove) => "delete",
                Some(Action::Update) => "update",
            }],
            before: before.data,
            after: (after.unknown.as_bool() != Some(true)).then_some(after.data),
            after_unknown: after.unknown,
            before_sensitive: before.sensitive,
            after_sensitive: after.sensitive,
        };
        object.serialize(serializer)
    }
}

/// `action`, `path`, `before` and `after`, sensitive data included, and those masks that mark
/// anything.
impl Serialize for Edit {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (before, after) = (masked(&self.before), masked(&self.after));
        let object = EditObject {
            action: match self.action {
                Action::Add => "add",
                Action::Remove => "remove",
                Action::Update => "update",
            },
            path: self.path.to_string(),
            before: before.data,
            after: after.data,
            after_unknown: after.unknown,
            before_sensitive: before.sensitive,
            after_sensitive: after.sensitive,
        };
        object.serialize(serializer)
    }
}

pub(super) fn write(changes: &[Change], edits: &[Edit], max_bytes: u64) -> Result<String> {
    // A long key is written again in the path of each edit under it.
    let paths = edits.iter().map(|edit| edit.path.to_string().len() as u64);
    let sides = changes.iter().flat_map(|change| change.before.iter().chain(&change.after));
    paths.chain(sides.map(|side| side.extent().bytes)).try_fold(max_bytes, |left, bytes| {
        left.checked_sub(bytes).ok_or(Limit::Bytes(max_bytes))
    })?;
    let object = PlanObject {
        format_version: "1.0",
        output_changes: changes.iter().map(|change| (change.key.as_str(), change)).collect(),
        changes: edits,
    };
    // Both sides are within the nesting limit, which the levels around them do not count against.
    Document::capture(object, &Limits { nesting: u16::MAX, ..Limits::DEFAULT })?
        .to_text(Format::Json)
}
