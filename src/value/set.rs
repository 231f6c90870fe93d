//! The canonical order of a set's elements, which is Terraform's.
//!
//! Strings, numbers and bools sort by value. Compound elements sort by the bytes of a text form, so
//! `[10]` comes before `[9]`. Unknowns follow the known elements, and null is last.

use std::cmp::Ordering;
use std::fmt::Write;

use super::model::Value;
use super::quoted::Quoted;

/// Sorts elements of one type and drops repeats. Those that hold an unknown never merge.
pub(super) fn canonical(mut items: Vec<Value>) -> Vec<Value> {
    if items.iter().any(|item| matches!(item, Value::Sequence(_) | Value::Mapping(_))) {
        items = sorted_by_text_form(items);
    } else {
        items.sort_by(Value::total_cmp);
    }
    items.dedup_by(|a, b| a.is_wholly_known() && a == b);
    items
}

fn sorted_by_text_form(items: Vec<Value>) -> Vec<Value> {
    let mut forms = String::new();
    let mut keyed = Vec::with_capacity(items.len());
    for item in items {
        let start = forms.len();
        write_form(&mut forms, &item);
        keyed.push((start..forms.len(), item));
    }
    let rank = |item: &Value| (item.is_null(), item.is_unknown());
    keyed.sort_by(|(a_form, a), (b_form, b)| {
        let form = |range: &std::ops::Range<usize>| forms.as_bytes().get(range.clone());
        // The form rounds numbers, so equal forms do not mean equal values.
        (rank(a), form(a_form)).cmp(&(rank(b), form(b_form))).then_with(|| a.total_cmp(b))
    });
    keyed.into_iter().map(|(_, item)| item).collect()
}

fn write_form(out: &mut String, value: &Value) {
    match value {
        Value::Null(_) => out.push('~'),
        Value::Unknown(_) => out.push('?'),
        Value::Bool(flag) => out.push(if *flag { 'T' } else { 'F' }),
        Value::Number(number) => number.write_ten_digits(out),
        Value::String(text) => _ = write!(out, "{}", Quoted(text)),
        Value::SpelledBool(flag) => write_form(out, flag.plain()),
        Value::Tagged(tagged) => write_form(out, tagged.content()),
        Value::Sensitive(marked) => write_form(out, marked.exposed()),
        Value::Mapping(entries) if !entries.is_object() => {
            out.push('{');
            for (key, member) in entries.iter() {
                _ = write!(out, "{}:", Quoted(key));
                write_form(out, member);
                out.push(';');
            }
            out.push('}');
        }
        Value::Sequence(_) | Value::Mapping(_) => {
            let is_collection = value.as_sequence().is_some_and(|items| !items.is_tuple());
            out.push(if is_collection { '[' } else { '<' });
            for member in value.members() {
                write_form(out, member);
                out.push(';');
            }
            out.push(if is_collection { ']' } else { '>' });
        }
    }
}

impl Value {
    /// A total order on the data alone: types and marks play no part.
    pub(crate) fn total_cmp(&self, other: &Value) -> Ordering {
        let rank = |value: &Value| match value {
            Value::Bool(_) | Value::SpelledBool(_) => 0,
            Value::Number(_) => 1,
            Value::String(_) => 2,
            Value::Sequence(_) => 3,
            Value::Mapping(_) => 4,
            Value::Unknown(_) | Value::Sensitive(_) => 5,
            Value::Null(_) => 6,
            Value::Tagged(_) => 7,
        };
        match (self.exposed(), other.exposed()) {
            (Self::Number(a), Self::Number(b)) => a.cmp(b),
            (Self::String(a), Self::String(b)) => a.cmp(b),
            (Self::Sequence(a), Self::Sequence(b)) => lexicographic(a, b, Value::total_cmp),
            (Self::Mapping(a), Self::Mapping(b)) => {
                lexicographic(a, b, |a, b| a.0.cmp(&b.0).then_with(|| a.1.total_cmp(&b.1)))
            }
            (Self::Tagged(a), Self::Tagged(b)) => {
                a.tag().cmp(b.tag()).then_with(|| a.content().total_cmp(b.content()))
            }
            (a, b) => (rank(a), a.as_bool()).cmp(&(rank(b), b.as_bool())),
        }
    }
}

fn lexicographic<T>(a: &[T], b: &[T], compare: impl Fn(&T, &T) -> Ordering) -> Ordering {
    let difference = a.iter().zip(b).map(|(a, b)| compare(a, b)).find(|order| order.is_ne());
    difference.unwrap_or_else(|| a.len().cmp(&b.len()))
}
