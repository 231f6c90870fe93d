//! One form for all the ways to write the same sets.
//!
//! A set comes out as a tuple, because a value of the set type would convert its elements and take
//! over their marks.

use std::fmt::Write;

use super::outline::Outline;
use super::rules::{Guide, members};
use crate::value::{Quoted, Value};

/// `value` with each set in order and without repeats, and each field that is sensitive in one of
/// its elements marked in all.
pub(super) fn canonical(value: &Value, guide: &Guide<'_>) -> Value {
    let plain = value.exposed();
    if guide.is_empty() || !matches!(plain, Value::Sequence(_) | Value::Mapping(_)) {
        return value.clone();
    }
    let mut inner = Vec::new();
    for (step, member) in members(plain) {
        inner.push(canonical(member, &guide.member(&step)));
    }
    let rebuilt = match plain {
        Value::Mapping(entries) => Value::object(entries.iter().map(|e| e.0.clone()).zip(inner)),
        _ if guide.identity().is_some() => set_of(inner),
        _ => Value::tuple(inner),
    };
    rebuilt.sensitive_if(value.is_sensitive())
}

/// The canonical set of elements that are canonical themselves.
pub(super) fn set_of(mut elements: Vec<Value>) -> Value {
    if let Some(secrets) = Outline::of_secrets(&elements) {
        elements.iter_mut().for_each(|element| *element = secrets.hide(element));
    }
    let mut elements = sorted(elements, |element| element);
    elements.dedup_by(|a, b| a.is_wholly_known() && a.total_cmp(b).is_eq());
    Value::tuple(elements)
}

/// The items in the order that Terraform gives to a set of their elements, which is stable. Types
/// play no part in it, and secrets only break ties, so that the order does not give them away.
pub(super) fn sorted<T>(items: Vec<T>, element: impl Fn(&T) -> &Value) -> Vec<T> {
    if items.len() < 2 {
        return items;
    }
    let mut forms = String::new();
    let mut keyed = Vec::with_capacity(items.len());
    for item in items {
        let start = forms.len();
        // Plain scalars have no form, and so go by their values.
        if !matches!(element(&item), Value::Bool(_) | Value::Number(_) | Value::String(_)) {
            write_form(&mut forms, element(&item));
        }
        keyed.push((start..forms.len(), item));
    }
    keyed.sort_by(|(a_form, a), (b_form, b)| {
        let form = |range: &std::ops::Range<usize>| forms.as_bytes().get(range.clone());
        let (a, b) = (element(a), element(b));
        (a.is_unknown().cmp(&b.is_unknown()))
            .then_with(|| form(a_form).cmp(&form(b_form)))
            .then_with(|| a.total_cmp(b))
    });
    keyed.into_iter().map(|(_, item)| item).collect()
}

fn write_form(out: &mut String, value: &Value) {
    match value {
        Value::Bool(_) | Value::SpelledBool(_) => {
            out.push(if value.as_bool() == Some(true) { 'T' } else { 'F' })
        }
        Value::Number(number) => number.write_ten_digits(out),
        Value::String(text) => _ = write!(out, "{}", Quoted(text)),
        Value::Null(_) => out.push('~'),
        Value::Tagged(tagged) => write_form(out, tagged.content()),
        Value::Unknown(_) | Value::Sensitive(_) => out.push('?'),
        Value::Sequence(_) | Value::Mapping(_) => {
            let mut keys = value.as_mapping().into_iter().flat_map(|entries| entries.iter());
            out.push('[');
            for member in value.members() {
                out.push_str(keys.next().map_or("", |(key, _)| key));
                write_form(out, member);
                out.push(';');
            }
            out.push(']');
        }
    }
}
