//! Applying edits as their documentation says, with none of the planner's code.

use hil_eval::Value;
use hil_eval::plan::{Action, Edit, EditStep};

pub fn apply(earlier: &Value, edits: &[Edit]) -> Value {
    let (removals, others): (Vec<&Edit>, Vec<&Edit>) =
        edits.iter().partition(|edit| edit.action == Action::Remove);
    let in_order = removals.into_iter().rev().chain(others);
    in_order.fold(earlier.clone(), |value, edit| edited(&value, &edit.path, edit))
}

fn edited(container: &Value, steps: &[EditStep], edit: &Edit) -> Value {
    let (step, rest) = steps.split_first().unwrap();
    let is_insertion = rest.is_empty() && edit.action == Action::Add;
    let outcome = |old: &Value| match rest {
        [] => {
            assert_eq!(Some(&unordered(old)), edit.before.as_ref().map(unordered).as_ref());
            edit.after.clone()
        }
        _ => Some(edited(old, rest, edit)),
    };
    if let EditStep::Key(key) = step {
        let mut entries = container.as_mapping().unwrap().to_vec();
        let old = container.get(key);
        assert_eq!(old.is_none(), is_insertion, "{edit:?}");
        entries.retain(|(other, _)| other != key);
        entries.extend(old.map_or(edit.after.clone(), outcome).map(|new| (key.clone(), new)));
        return Value::object(entries);
    }
    let mut items = container.as_sequence().unwrap().to_vec();
    let is_meant = |item: &Value| match step {
        EditStep::Keys(keys) => {
            keys.iter().all(|(key, value)| item.get(&key.to_string()) == Some(value))
        }
        _ => Some(unordered(item)) == edit.before.as_ref().map(unordered),
    };
    let at = match step {
        EditStep::Index(index) => *index,
        _ if is_insertion => items.len(),
        _ => items.iter().position(is_meant).unwrap(),
    };
    let new = if is_insertion { edit.after.clone() } else { outcome(&items.remove(at)) };
    items.splice(at..at, new);
    Value::tuple(items)
}

/// `value` with every sequence sorted.
pub fn unordered(value: &Value) -> Value {
    match value {
        Value::Sequence(items) => {
            let mut items: Vec<Value> = items.iter().map(unordered).collect();
            items.sort_by_cached_key(Value::to_string);
            Value::tuple(items)
        }
        Value::Mapping(entries) => {
            Value::object(entries.iter().map(|(key, member)| (key.clone(), unordered(member))))
        }
        scalar => scalar.clone(),
    }
}
