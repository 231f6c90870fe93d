//! A plan as people read it, in the form that Terraform prints.

mod heredoc;
mod page;

use std::fmt::{self, Write};

use page::{Page, Sign, near_changes};

use super::diff::{Diff, SetDiff};
use super::edit::{Action, Edit};
use super::path::EditStep;
use crate::error::Result;
use crate::limits::Limit;
use crate::value::{Path, PathStep, Quoted, Text, Value, is_identifier};

/// Equals signs line up after keys of at most this many characters.
const ALIGNED_KEY_MAX: usize = 60;

/// The keys that identify an element, which are shown even when they have not changed.
type IdentityKeys = [(Path, Value)];

pub(super) fn write(
    entries: &[(Text, Diff)],
    edits: &[Edit],
    has_colour: bool,
    max_bytes: u64,
) -> Result<String> {
    if edits.is_empty() {
        return Ok("No changes.\n".into());
    }
    let [added, updated, removed] = [Action::Add, Action::Update, Action::Remove]
        .map(|action| edits.iter().filter(|edit| edit.action == action).count());
    let mut page = Page::new(has_colour, max_bytes);
    page.entries(entries, &[])
        .and_then(|()| {
            writeln!(page, "\n\nPlan: {added} to add, {updated} to change, {removed} to remove.")
        })
        .map_err(|fmt::Error| Limit::Bytes(max_bytes))?;
    Ok(page.text)
}

impl Page {
    fn diff(&mut self, diff: &Diff, identity: &IdentityKeys) -> fmt::Result {
        match diff {
            Diff::Same(value) | Diff::Added(value) | Diff::Removed(value) => {
                self.value(value, diff.action())
            }
            Diff::Replaced(before, after) => self.replacement(before, after),
            Diff::Mapping(entries) => {
                self.open("{")?;
                self.entries(entries, identity)?;
                self.close("}")
            }
            Diff::List(items) => self.list(items),
            Diff::Set(set) => self.set(set),
        }
    }

    fn entries(&mut self, entries: &[(Text, Diff)], identity: &IdentityKeys) -> fmt::Result {
        let is_shown = |(key, diff): &&(Text, Diff)| {
            !diff.is_same() || identity.iter().any(|(path, _)| attribute(path) == Some(key))
        };
        let shown = entries.iter().filter(is_shown);
        let width = key_width(shown.clone().map(|(key, _)| key));
        for (key, diff) in shown.clone() {
            self.start_entry(diff.action(), key, width)?;
            self.diff(diff, &[])?;
            if let Diff::Removed(_) = diff {
                self.dimmed(" -> null")?;
            }
        }
        self.fold(entries.len() - shown.count(), "attribute")
    }

    fn list(&mut self, items: &[Diff]) -> fmt::Result {
        let mut folded = 0;
        self.open("[")?;
        for (item, is_shown) in near_changes(items, 1, |item| !item.is_same()) {
            if is_shown {
                self.fold(std::mem::take(&mut folded), "element")?;
                self.element(item, &[])?;
            } else {
                folded += 1;
            }
        }
        self.fold(folded, "element")?;
        self.close("]")
    }

    fn set(&mut self, set: &SetDiff) -> fmt::Result {
        self.open("[")?;
        for (step, diff) in &set.changed {
            let identity: &IdentityKeys = match step {
                EditStep::Keys(keys) if keys.iter().all(|(key, _)| attribute(key).is_some()) => {
                    keys
                }
                _ => &[],
            };
            if identity.is_empty() && diff.action() == Some(Action::Update) {
                self.start_line(None)?;
                self.dimmed(format_args!("# {step}"))?;
            }
            self.element(diff, identity)?;
        }
        self.fold(set.unchanged.len(), "element")?;
        self.close("]")
    }

    fn element(&mut self, diff: &Diff, identity: &IdentityKeys) -> fmt::Result {
        self.start_line(diff.action())?;
        self.diff(diff, identity)?;
        self.write_char(',')
    }

    fn replacement(&mut self, before: &Value, after: &Value) -> fmt::Result {
        match (before, after) {
            (Value::String(old), Value::String(new))
                if old.contains('\n') || new.contains('\n') =>
            {
                self.heredoc_changes(old, new)
            }
            (Value::Sensitive(_), Value::Sensitive(_)) if !after.is_unknown() => {
                self.value(after, None)
            }
            _ => {
                self.value(before, Some(Action::Remove))?;
                self.write_str(" -> ")?;
                self.value(after, Some(Action::Add))
            }
        }
    }

    /// A whole value, with `sign` on each of its members.
    fn value(&mut self, value: &Value, sign: Sign) -> fmt::Result {
        match value {
            Value::Sequence(items) if items.is_empty() => self.write_str("[]"),
            Value::Mapping(entries) if entries.is_empty() => self.write_str("{}"),
            Value::Sequence(items) => {
                self.open("[")?;
                for item in items.iter() {
                    self.start_line(sign)?;
                    self.value(item, sign)?;
                    self.write_char(',')?;
                }
                self.close("]")
            }
            Value::Mapping(entries) => {
                let width = key_width(entries.iter().map(|(key, _)| key));
                self.open("{")?;
                for (key, member) in entries.iter() {
                    self.start_entry(sign, key, width)?;
                    self.value(member, sign)?;
                }
                self.close("}")
            }
            Value::String(text) if text.contains('\n') => self.heredoc(text),
            Value::Null(_) => self.write_str("null"),
            scalar => write!(self, "{scalar}"),
        }
    }

    fn start_entry(&mut self, sign: Sign, key: &Text, width: usize) -> fmt::Result {
        self.start_line(sign)?;
        write!(self, "{:width$} = ", label(key))
    }
}

/// The key, if `path` is just that of an entry.
fn attribute(path: &Path) -> Option<&Text> {
    if let [PathStep::Key(key)] = &**path { Some(key) } else { None }
}

fn label(key: &Text) -> Text {
    if is_identifier(key) { key.clone() } else { Quoted(key).to_string().into() }
}

fn key_width<'k>(keys: impl Iterator<Item = &'k Text>) -> usize {
    let widths = keys.map(|key| label(key).chars().count());
    widths.filter(|width| *width <= ALIGNED_KEY_MAX).max().unwrap_or(0)
}
