//! Python's functions, for expressions to call.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use hil_eval::{Arguments, Error, ErrorKind, Function, Limits, Param, Value};
use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::errors::{Failure, Outcome, defined};
use crate::input::Data;
use crate::output::{Partial, object};

/// An exception such as `KeyboardInterrupt`, which ends the evaluation and which `try` must not catch.
#[derive(Clone, Default)]
pub struct Exit {
    pub flag: Arc<AtomicBool>,
    pub exception: Arc<OnceLock<PyErr>>,
}

pub fn function(
    name: &str,
    callable: Bound<'_, PyAny>,
    limits: Limits,
    exit: Exit,
) -> PyResult<Function> {
    let is_impure = callable.is_instance(&defined(callable.py(), "impure")?)?;
    let callable = callable.unbind();
    let body = move |arguments: &Arguments<'_>| {
        if exit.flag.load(Ordering::Relaxed) {
            return Err(ErrorKind::Interrupted.into());
        }
        Python::attach(|py| {
            call(callable.bind(py), arguments, &limits).map_err(|failure| match failure {
                Failure::Engine(error) => error,
                Failure::Python(exception) => error_for(py, exception, arguments, &exit),
            })
        })
    };
    let function =
        Function::new(name, body).variadic(Param::any("arguments").allow_null()).may_return_null();
    Ok(if is_impure { function.impure() } else { function })
}

fn call(callable: &Bound<'_, PyAny>, arguments: &Arguments<'_>, limits: &Limits) -> Outcome<Value> {
    let py = callable.py();
    let objects =
        arguments.iter().map(|it| object(py, it, Partial::Unknown)).collect::<Outcome<Vec<_>>>()?;
    Ok(Data::read(&callable.call1(PyTuple::new(py, objects)?)?, limits)?.into_value())
}

fn error_for(py: Python<'_>, exception: PyErr, arguments: &Arguments<'_>, exit: &Exit) -> Error {
    if !exception.is_instance_of::<PyException>(py) {
        exit.exception.get_or_init(|| exception);
        exit.flag.store(true, Ordering::Relaxed);
        return ErrorKind::Interrupted.into();
    }
    let name = exception.get_type(py).name().map(|it| it.to_string()).unwrap_or_default();
    arguments.fail("it raised an exception").with_detail(name).with_source(exception)
}
