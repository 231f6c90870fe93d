//! Errors, warnings and positions, as Python objects and in Python's words.

use std::error::Error as _;

use hil_eval::{Diagnostic, Error, Hint, Limit, Location, Severity};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;

/// Why a call gives no result.
pub enum Failure {
    Engine(Error),
    Python(PyErr),
}

pub type Outcome<T> = Result<T, Failure>;

impl From<PyErr> for Failure {
    fn from(error: PyErr) -> Self {
        Self::Python(error)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Engine(error)
    }
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Python(error) => error,
            Failure::Engine(error) => {
                Python::attach(|py| exception(py, &error).unwrap_or_else(|other| other))
            }
        }
    }
}

/// One of the names that the package defines in Python, for this part to use.
pub fn defined<'py>(py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyAny>> {
    static BASE: PyOnceLock<Py<PyModule>> = PyOnceLock::new();
    BASE.get_or_try_init(py, || py.import("hil_eval._base").map(Bound::unbind))?
        .bind(py)
        .getattr(name)
}

fn exception(py: Python<'_>, error: &Error) -> PyResult<PyErr> {
    let cause = error.source().and_then(|it| it.downcast_ref::<PyErr>()).map(|it| it.clone_ref(py));
    let worded =
        error.diagnostics().iter().map(|it| Error::from(with_keywords(it))).reduce(Error::and);
    let arguments =
        (worded.as_ref().unwrap_or(error).to_string(), diagnostics(py, error.diagnostics())?);
    let exception = PyErr::from_value(defined(py, "Error")?.call1(arguments)?);
    if cause.is_some() {
        exception.set_cause(py, cause);
    }
    Ok(exception)
}

pub fn diagnostics<'py>(py: Python<'py>, all: &[Diagnostic]) -> PyResult<Vec<Bound<'py, PyAny>>> {
    let one = |it: &Diagnostic| {
        let severity = if it.severity() == Severity::Error { "error" } else { "warning" };
        let (key, help) = (it.key().map(ToString::to_string), with_keywords(it).help());
        defined(py, "Diagnostic")?.call1((
            severity,
            it.kind().code(),
            it.message(),
            key,
            range(py, it.location())?,
            help,
        ))
    };
    all.iter().map(one).collect()
}

pub fn warn(py: Python<'_>, all: &[Diagnostic]) -> PyResult<()> {
    if all.is_empty() {
        Ok(())
    } else {
        defined(py, "warn")?.call1((diagnostics(py, all)?,)).map(drop)
    }
}

pub fn range<'py>(
    py: Python<'py>,
    location: Option<&Location>,
) -> PyResult<Option<Bound<'py, PyAny>>> {
    location.map(|start| range_in(py, start.file(), start)).transpose()
}

pub fn range_in<'py>(py: Python<'py>, file: &str, start: &Location) -> PyResult<Bound<'py, PyAny>> {
    let end = start.end();
    defined(py, "Range")?.call1((file, start.line(), start.column(), end.line(), end.column()))
}

/// The diagnostic, with a help that names our keyword arguments.
fn with_keywords(diagnostic: &Diagnostic) -> Diagnostic {
    diagnostic.reworded(|hint| {
        Some(match hint {
            Hint::AllowEnv => "allow it with `allow_env=True`".into(),
            Hint::AllowRead => "allow a folder with `allow_read`".into(),
            Hint::RaiseLimit(limit) => {
                format!("if the input is sound, raise it with `{}`", keyword_of(limit)?)
            }
            Hint::GiveFormat => "give it with `format`".into(),
            Hint::GiveVariable => "give it with `variables` or `var_files`".into(),
            Hint::AngleDelimiters => "`delimiters=\"angle\"` leaves every `${…}` as text".into(),
            Hint::ShellDelimiters => {
                "`delimiters=\"shell\"` fills it in from the environment".into()
            }
            Hint::GiveDocumentKey => "each file must hold one document".into(),
            Hint::Explain => "`hil_eval.explain` shows what it waits for".into(),
            Hint::CheckSensitivePath => "check the path given to `sensitive`".into(),
            Hint::CheckSetPath => "check the path given to `as_set`".into(),
            _ => return None,
        })
    })
}

fn keyword_of(limit: Limit) -> Option<&'static str> {
    Some(match limit {
        Limit::Nesting(_) => "max_nesting",
        Limit::FileBytes(_) => "max_file_bytes",
        Limit::Bytes(_) => "max_bytes",
        Limit::Steps(_) => "max_steps",
        Limit::NumberBits(_) => "max_number_bits",
        _ => return None,
    })
}
