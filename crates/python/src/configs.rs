//! Loading layers, evaluating an expression, and raw configs.

use std::num::NonZeroUsize;

use hil_eval::{
    Document, Error, ErrorKind, Expression, Path, PathStep, ProjectBuilder, RawConfig, Type, Value,
};
use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::errors::{Failure, range, warn};
use crate::input::text;
use crate::output::{Partial, object};
use crate::settings::{Settings, path, usage};

type Object<'py> = Bound<'py, PyAny>;
/// Its key, its kind, the keys that use it, and whether the tree has it.
type Variable = (String, String, Vec<String>, bool);

/// A loaded config, which tells where each of its values comes from.
#[pyclass(frozen, module = "hil_eval._native")]
pub struct Loaded(Document, Value);

#[derive(FromPyObject)]
pub enum Step {
    Index(usize),
    Key(String),
}

#[pymethods]
impl Loaded {
    /// The key and the range of as much of a path as is there and may be shown, and whether it
    /// leads to a secret. Steps that name nothing are skipped.
    fn describe<'py>(
        &self,
        py: Python<'py>,
        steps: Vec<Step>,
    ) -> PyResult<(String, Option<Object<'py>>, bool)> {
        let (mut path, mut value) = (Path::default(), &self.1);
        for step in steps.into_iter().map(PathStep::from) {
            let member = match &step {
                PathStep::Index(index) => value.as_sequence().and_then(|items| items.get(*index)),
                PathStep::Key(key) => value.get(key),
                _ => None,
            };
            if let Some(member) = member {
                (path, value) = (path.join(step), member);
            }
        }

        Ok((
            path.to_string(),
            range(py, self.0.location(&path).as_ref())?,
            value.contains_sensitive(),
        ))
    }

    /// A scalar as text, with a number spelt as in its file.
    fn text(&self, steps: Vec<Step>) -> Option<String> {
        let value = self.0.get(&steps.into_iter().map(PathStep::from).collect())?;
        value.exposed().convert(&Type::String).ok()?.as_str().map(String::from)
    }
}

impl From<Step> for PathStep {
    fn from(step: Step) -> Self {
        match step {
            Step::Index(index) => index.into(),
            Step::Key(key) => key.as_str().into(),
        }
    }
}

#[pyfunction]
pub fn load<'py>(
    py: Python<'py>,
    layers: Vec<Object<'py>>,
    settings: Settings<'py>,
) -> PyResult<(Object<'py>, Loaded)> {
    settings.call(py, |exit| {
        let builder = settings.builder(&layers, exit)?;
        let results = py.detach(|| builder.render(NonZeroUsize::MIN))?;
        let [done] = results.as_slice() else {
            return Err(usage(format!(
                "`load` gives one document, but there are {}",
                results.len()
            ))
            .into());
        };
        warn(py, done.warnings())?;
        let value = py.detach(|| done.require_known().map(|()| done.config().to_value()))?;
        Ok((object(py, &value, Partial::Unknown)?, Loaded(done.config().clone(), value)))
    })
}

#[pyfunction]
pub fn evaluate<'py>(
    py: Python<'py>,
    expression: Bound<'py, PyString>,
    layers: Vec<Object<'py>>,
    settings: Settings<'py>,
) -> PyResult<Object<'py>> {
    settings.call(py, |exit| {
        let (builder, text) = (settings.builder(&layers, exit)?, text(&expression)?);
        let (value, warnings) = py.detach(|| {
            let project = builder.open()?;
            project.check_marks()?;
            let (value, warnings) = project
                .evaluate_with_warnings(&Expression::parse_either(text, project.options())?)?;
            Ok::<_, Error>((value, [project.warnings(), warnings].concat()))
        })?;
        warn(py, &warnings)?;
        object(py, &value, Partial::Unknown)
    })
}

#[pyclass(frozen, module = "hil_eval._native")]
pub struct Raw(RawConfig);

/// The config without its unknown keys, the tree with them, and those keys.
type Done<'py> = (Object<'py>, Object<'py>, Vec<String>);

#[pymethods]
impl Raw {
    #[new]
    fn new(py: Python<'_>, tree: Object<'_>, settings: Settings<'_>) -> PyResult<Self> {
        settings.call(py, |_| {
            let (data, options) = (settings.data(&tree)?, settings.options()?);
            Ok(Self(py.detach(|| RawConfig::with_options(data, &options))?))
        })
    }

    #[staticmethod]
    fn from_stored(py: Python<'_>, stored: &str, settings: Settings<'_>) -> PyResult<Self> {
        settings
            .call(py, |_| py.detach(|| serde_json::from_str(stored)).map(Self).map_err(not_stored))
    }

    fn to_stored(&self, py: Python<'_>, settings: Settings<'_>) -> PyResult<String> {
        settings.call(py, |_| py.detach(|| serde_json::to_string(&self.0)).map_err(not_stored))
    }

    fn variables(&self, py: Python<'_>, settings: Settings<'_>) -> PyResult<Vec<Variable>> {
        let variables = settings.call(py, |_| Ok(py.detach(|| self.0.variables())))?;
        let described = variables.iter().map(|it| {
            (
                it.full_key().into(),
                it.kind().to_string(),
                it.used_by().iter().map(ToString::to_string).collect(),
                it.is_in_document(),
            )
        });
        Ok(described.collect())
    }

    /// The marks in `optional` are the tree's own, so they need not match anything in the scope.
    fn interpolate<'py>(
        &self,
        py: Python<'py>,
        settings: Settings<'py>,
        optional: Vec<String>,
    ) -> PyResult<Done<'py>> {
        settings.call(py, |exit| {
            let optional = optional.iter().map(|it| path(it)).collect::<Result<Vec<_>, _>>()?;
            let builder = optional
                .into_iter()
                .fold(settings.builder(&[], exit)?, ProjectBuilder::optional_mark);
            let (done, [config, tree], warnings) = py.detach(|| {
                let project = builder.open()?;
                project.check_marks()?;
                let done = self.0.interpolate(project.scope())?;
                let (values, warnings) = (
                    [done.config(), done.tree()].map(Document::to_value),
                    [&project.warnings(), done.warnings()].concat(),
                );
                Ok::<_, Error>((done, values, warnings))
            })?;
            warn(py, &warnings)?;
            let config = object(py, &config, Partial::Unknown)?;
            let tree = if done.is_wholly_known() {
                config.clone()
            } else {
                object(py, &tree, Partial::Unknown)?
            };
            Ok((config, tree, done.unknown_keys().iter().map(ToString::to_string).collect()))
        })
    }
}

fn not_stored(error: serde_json::Error) -> Failure {
    // Only our own errors are sure not to quote the text.
    let text = error.to_string();
    let message = if text.starts_with("this raw config") {
        text
    } else {
        "this raw config is damaged".into()
    };
    Error::from(ErrorKind::Format(message.into())).into()
}
