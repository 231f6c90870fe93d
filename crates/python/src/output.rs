//! From values to Python's objects.

use hil_eval::{Error, ErrorKind, Mapping, Number, SequenceKind, Value};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFrozenSet, PyList, PySet, PyTuple};

use crate::errors::{Outcome, defined};

/// What becomes of an object of which only some attributes are known.
#[derive(Clone, Copy, PartialEq)]
pub enum Partial {
    Unknown,
    /// A dict of those attributes, as a resource's nested block has in a plan.
    Dict,
}

pub fn object<'py>(py: Python<'py>, value: &Value, partial: Partial) -> Outcome<Bound<'py, PyAny>> {
    Ok(match value.exposed() {
        Value::Mapping(entries) => dict(py, entries, partial)?,
        Value::Unknown(open)
            if let (Some(known), Partial::Dict) = (open.known_attributes(), partial) =>
        {
            dict(py, known, partial)?
        }
        Value::Sequence(items)
            if matches!(items.kind(), SequenceKind::Set(_)) && items.iter().all(is_hashable) =>
        {
            PySet::new(py, hashable_items(py, items)?)?.into_any()
        }
        Value::Sequence(items) => {
            let list = PyList::empty(py);
            for item in items.iter() {
                list.append(object(py, item, partial)?)?;
            }
            list.into_any()
        }
        other => scalar(py, other)?,
    })
}

fn dict<'py>(py: Python<'py>, entries: &Mapping, partial: Partial) -> Outcome<Bound<'py, PyAny>> {
    let dict = PyDict::new(py);
    for (key, value) in entries.in_written_order() {
        dict.set_item(key.as_str(), object(py, value, partial)?)?;
    }
    Ok(dict.into_any())
}

#[inline(never)]
fn scalar<'py>(py: Python<'py>, value: &Value) -> Outcome<Bound<'py, PyAny>> {
    Ok(match value {
        Value::String(text) => text.as_str().into_bound_py_any(py)?,
        Value::Number(value) => number(py, value)?,
        Value::Null(_) => py.None().into_bound(py),
        Value::Unknown(_) => defined(py, "UNKNOWN")?,
        other if let Some(flag) = other.as_bool() => flag.into_bound_py_any(py)?,
        _ => {
            return Err(Error::from(ErrorKind::Format(
                "a value with a YAML tag has no form in Python".into(),
            ))
            .into());
        }
    })
}

fn number<'py>(py: Python<'py>, number: &Number) -> PyResult<Bound<'py, PyAny>> {
    match (number.is_integer(), number.to_i64()) {
        (true, Some(small)) => small.into_bound_py_any(py),
        // `int` refuses a long text, but not a long decimal.
        (true, None) => {
            defined(py, "Decimal")?.call1((number.to_string(),))?.call_method0("__int__")
        }
        _ if number.to_f64().is_finite() || !number.is_finite() => {
            number.to_f64().into_bound_py_any(py)
        }
        // No float holds it. Most likely it is a commit id, such as 52e98341.
        _ => number.to_string().into_bound_py_any(py),
    }
}

/// A set of anything else becomes a list.
fn is_hashable(value: &Value) -> bool {
    match value.exposed() {
        Value::Sequence(items) => items.iter().all(is_hashable),
        other => !matches!(other, Value::Mapping(_) | Value::Unknown(_)),
    }
}

fn hashable_items<'py>(py: Python<'py>, items: &[Value]) -> Outcome<Vec<Bound<'py, PyAny>>> {
    let hashable = |item: &Value| match item.exposed() {
        Value::Sequence(inner) if matches!(inner.kind(), SequenceKind::Set(_)) => {
            Ok(PyFrozenSet::new(py, hashable_items(py, inner)?)?.into_any())
        }
        Value::Sequence(inner) => Ok(PyTuple::new(py, hashable_items(py, inner)?)?.into_any()),
        other => scalar(py, other),
    };
    items.iter().map(hashable).collect()
}
