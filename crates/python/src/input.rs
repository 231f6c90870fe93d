//! From Python's objects to data that needs no interpreter.

use hil_eval::{Error, ErrorKind, Limit, Limits, Number, Value};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{
    PyBool, PyByteArray, PyBytes, PyDict, PyFloat, PyFrozenSet, PyInt, PyList, PyMapping,
    PyMemoryView, PySequence, PySet, PyString, PyTuple,
};
use serde::{Serialize, Serializer};

use crate::errors::{Failure, Outcome, defined};

/// What one object counts for, beside its text. A list may hold itself many times over.
const BYTES_PER_OBJECT: u64 = 16;

/// Unlike a [`Value`], it keeps the order of its keys.
pub enum Data {
    Leaf(Value),
    List(Vec<Data>),
    Map(Vec<(String, Data)>),
}

impl Data {
    pub fn read(object: &Bound<'_, PyAny>, limits: &Limits) -> Outcome<Self> {
        Reader { limits, bytes: 0 }.data(object, 0)
    }

    pub fn into_value(self) -> Value {
        match self {
            Self::Leaf(value) => value,
            Self::List(items) => Value::tuple(items.into_iter().map(Self::into_value)),
            Self::Map(entries) => {
                Value::object(entries.into_iter().map(|(key, it)| (key, it.into_value())))
            }
        }
    }
}

impl Serialize for Data {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Leaf(value) => value.serialize(serializer),
            Self::List(items) => serializer.collect_seq(items),
            Self::Map(entries) => serializer.collect_map(entries.iter().map(|(key, it)| (key, it))),
        }
    }
}

/// The text of a string. Python's own error would quote it, and it may be a secret.
pub fn text<'a>(string: &'a Bound<'_, PyString>) -> Outcome<&'a str> {
    string
        .to_str()
        .map_err(|_| refusal("a string holds a lone surrogate, so it is no Unicode text"))
}

fn refusal(problem: &'static str) -> Failure {
    Error::from(ErrorKind::Format(problem.into())).into()
}

fn wrong_type(expected: &str, found: &Bound<'_, PyAny>) -> Failure {
    found
        .get_type()
        .name()
        .map_or_else(
            |error| error,
            |name| PyTypeError::new_err(format!("expected {expected}, not {name}")),
        )
        .into()
}

struct Reader<'l> {
    limits: &'l Limits,
    bytes: u64,
}

impl Reader<'_> {
    fn data(&mut self, object: &Bound<'_, PyAny>, depth: u16) -> Outcome<Data> {
        if let Some(value) = self.scalar(object)? {
            return Ok(Data::Leaf(value));
        }
        if depth >= self.limits.nesting {
            return Err(Error::from(Limit::Nesting(self.limits.nesting))
                .with_detail("the data is that deep, or holds itself")
                .into());
        }
        let is_builtin_list =
            object.is_instance_of::<PyList>() || object.is_instance_of::<PyTuple>();
        if !is_builtin_list
            && (object.is_instance_of::<PyDict>() || object.cast::<PyMapping>().is_ok())
        {
            return self.entries(object, depth + 1);
        }
        let is_bytes = object.is_instance_of::<PyBytes>()
            || object.is_instance_of::<PyByteArray>()
            || object.is_instance_of::<PyMemoryView>();
        if is_builtin_list || !is_bytes && object.cast::<PySequence>().is_ok() {
            return self.items(object, depth + 1).map(Data::List);
        }
        if object.is_instance_of::<PySet>()
            || object.is_instance_of::<PyFrozenSet>()
            || object.is_instance(&defined(object.py(), "Set")?)?
        {
            let items = self.items(object, depth + 1)?.into_iter().map(Data::into_value);
            return Ok(Data::Leaf(Value::set(items).map_err(Error::from)?));
        }
        self.rare_scalar(object).map(Data::Leaf)
    }

    fn spend(&mut self, bytes: usize) -> Outcome<()> {
        self.bytes += bytes as u64;
        match self.bytes > self.limits.file_bytes {
            true => Err(Error::from(Limit::FileBytes(self.limits.file_bytes))
                .with_detail("the data that is given")
                .into()),
            false => Ok(()),
        }
    }

    fn text<'a>(&mut self, string: &'a Bound<'_, PyString>) -> Outcome<&'a str> {
        let text = text(string)?;
        self.spend(text.len()).map(|()| text)
    }

    #[inline(never)]
    fn scalar(&mut self, object: &Bound<'_, PyAny>) -> Outcome<Option<Value>> {
        self.spend(BYTES_PER_OBJECT as usize)?;
        Ok(Some(if let Ok(string) = object.cast::<PyString>() {
            self.text(string)?.into()
        } else if object.is_none() {
            Value::NULL
        } else if let Ok(flag) = object.cast::<PyBool>() {
            flag.is_true().into()
        } else if object.is_instance_of::<PyInt>() {
            object.extract::<i64>().map(Value::from).or_else(|_| self.large_integer(object))?
        } else if let Ok(float) = object.cast::<PyFloat>() {
            Number::from_f64(float.value()).ok_or_else(|| refusal("NaN is not a number"))?.into()
        } else {
            return Ok(None);
        }))
    }

    fn large_integer(&mut self, integer: &Bound<'_, PyAny>) -> Outcome<Value> {
        if integer.call_method0("bit_length")?.extract::<u64>()? > self.limits.number_bits.into() {
            return Err(Error::from(Limit::NumberBits(self.limits.number_bits)).into());
        }
        self.number(&defined(integer.py(), "Decimal")?.call1((integer,))?)
    }

    fn number(&mut self, decimal: &Bound<'_, PyAny>) -> Outcome<Value> {
        let mut scope = hil_eval::Scope::new();
        scope.set_limits(*self.limits).insert("digits", self.text(&decimal.str()?)?)?;
        // Unlike `str::parse`, this heeds a raised limit.
        let number = hil_eval::Expression::parse("tonumber(digits)")?.evaluate(&scope);
        number.map_err(|error| match error.kind() {
            ErrorKind::Limit(limit) => Error::from(*limit).into(),
            _ => refusal("NaN is not a number"),
        })
    }

    #[inline(never)]
    fn rare_scalar(&mut self, object: &Bound<'_, PyAny>) -> Outcome<Value> {
        let py = object.py();
        if object.is(defined(py, "UNKNOWN")?) {
            Ok(Value::unknown())
        } else if object.is_instance(&defined(py, "Decimal")?)? {
            self.number(object)
        } else if object.hasattr("__fspath__")? {
            let path = object.call_method0("__fspath__")?;
            Ok(self
                .text(path.cast::<PyString>().map_err(|_| wrong_type("a path of text", &path))?)?
                .into())
        } else {
            Err(wrong_type(
                "a mapping, a sequence, a set, a string, a number, a bool or None",
                object,
            ))
        }
    }

    fn items(&mut self, iterable: &Bound<'_, PyAny>, depth: u16) -> Outcome<Vec<Data>> {
        let mut items = Vec::new();
        for item in iterable.try_iter()? {
            items.push(self.data(&item?, depth)?);
        }
        Ok(items)
    }

    fn entries(&mut self, mapping: &Bound<'_, PyAny>, depth: u16) -> Outcome<Data> {
        let mut entries = Vec::new();
        for entry in mapping.call_method0("items")?.try_iter()? {
            let (key, value): (Bound<'_, PyAny>, Bound<'_, PyAny>) = entry?.extract()?;
            let key = self
                .text(key.cast::<PyString>().map_err(|_| wrong_type("a string as a key", &key))?)?
                .to_owned();
            entries.push((key, self.data(&value, depth)?));
        }
        Ok(Data::Map(entries))
    }
}
