//! `check`, `explain`, `plan`, `infer` and the resources of a Terraform project.

use std::collections::HashMap;
use std::path::PathBuf;

use hil_eval::infer::Inference;
use hil_eval::plan::{Action, Identity, Planner};
use hil_eval::staged::Source;
use hil_eval::terraform::{Resource, Resources};
use hil_eval::{Error, Format, Location, PathStep, Value};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};

use crate::errors::{Outcome, diagnostics, range_in, warn};
use crate::input::text;
use crate::output::{Partial, object};
use crate::settings::{Settings, path, usage};

type Object<'py> = Bound<'py, PyAny>;

/// The keyword arguments of one of the package's data classes.
macro_rules! fields {
    ($py:expr, $($name:ident: $value:expr),* $(,)?) => {{
        let fields = PyDict::new($py);
        $(fields.set_item(pyo3::intern!($py, stringify!($name)), $value)?;)*
        fields
    }};
}

type Fields<'py> = Bound<'py, PyDict>;

fn texts<T: ToString>(items: impl IntoIterator<Item = T>) -> Vec<String> {
    items.into_iter().map(|it| it.to_string()).collect()
}

#[pyfunction]
pub fn check<'py>(
    py: Python<'py>,
    layers: Vec<Object<'py>>,
    settings: Settings<'py>,
) -> PyResult<Vec<Object<'py>>> {
    settings.call(py, |exit| {
        let builder = settings.builder(&layers, exit)?;
        Ok(diagnostics(py, &py.detach(|| builder.check())?)?)
    })
}

#[pyfunction]
pub fn explain<'py>(
    py: Python<'py>,
    key: Bound<'py, PyString>,
    layers: Vec<Object<'py>>,
    settings: Settings<'py>,
) -> PyResult<Fields<'py>> {
    settings.call(py, |exit| {
        let (builder, key) = (settings.builder(&layers, exit)?, text(&key)?);
        let (explanations, value, warnings) = py.detach(|| {
            let mut project = builder.open()?;
            project.check_marks()?;
            project.scope_mut().defer_impure_functions();
            let explanations = project.explain(key)?;
            let value = match explanations.first().filter(|it| it.known).map(|it| it.value.clone())
            {
                Some(None) => project
                    .evaluate(&hil_eval::Expression::parse_either(key, project.options())?)?,
                found => found.flatten().unwrap_or_else(Value::unknown),
            };
            Ok::<_, Error>((explanations, value, project.warnings()))
        })?;
        warn(py, &warnings)?;
        let [it] = explanations.as_slice() else {
            return Err(
                usage("`explain` takes one document, but the file holds several".into()).into()
            );
        };
        let source = |source: &Source| match source {
            Source::File(location) => range_in(py, location.file(), location),
            Source::Flag(name) | Source::Env(name) => name.into_bound_py_any(py),
            other => other.to_string().into_bound_py_any(py),
        };
        Ok(fields!(py,
            key: &it.key,
            known: it.known,
            value: object(py, &value, Partial::Unknown)?,
            waits_for: texts(&it.waits_for),
            residual: &it.residual,
            source: it.source.as_ref().map(source).transpose()?,
            overrides: it.overrides.iter().flatten().map(source).collect::<PyResult<Vec<_>>>()?,
            text: it.to_string(),
        ))
    })
}

#[pyfunction]
pub fn plan<'py>(
    py: Python<'py>,
    layers: Vec<Object<'py>>,
    before: Option<Object<'py>>,
    sets: Vec<(String, Vec<String>)>,
    ignore: Vec<String>,
    settings: Settings<'py>,
) -> PyResult<Fields<'py>> {
    settings.call(py, |exit| {
        let mut planner = Planner::new().limits(settings.limits());
        for (pattern, keys) in &sets {
            planner = planner.set(path(pattern)?, Identity::keys(keys.iter().map(|it| path(it)).collect::<Result<Vec<_>, _>>()?));
        }
        planner = ignore.iter().try_fold(planner, |planner, it| path(it).map(|it| planner.ignore(it)))?;
        let before = before.map(|it| settings.input(&it, Some(Format::Json))).transpose()?;
        let (builder, options) = (settings.builder(&layers, exit)?, settings.options()?);
        let (plan, text, json) = py.detach(|| {
            let plan = builder.plan(&planner, before.map(|it| it.read_data(&options)).transpose()?.as_ref())?;
            let (text, json) = (plan.to_text(false)?, plan.to_json()?);
            Ok::<_, Error>((plan, text, json))
        })?;
        warn(py, plan.warnings())?;
        let side = |value: &Option<Value>| value.as_ref().map(|it| object(py, it, Partial::Unknown)).transpose();
        let edits = plan.edits().iter().map(|edit| {
            let action = match edit.action {
                Action::Add => "add",
                Action::Remove => "remove",
                _ => "update",
            };
            Ok(fields!(py, action: action, path: edit.path.to_string(), before: side(&edit.before)?, after: side(&edit.after)?))
        });
        Ok(fields!(py, has_changes: plan.has_changes(), edits: edits.collect::<Outcome<Vec<_>>>()?, text: text, json: json))
    })
}

#[pyfunction]
pub fn infer<'py>(
    py: Python<'py>,
    resources: Object<'py>,
    settings: Settings<'py>,
) -> PyResult<Fields<'py>> {
    settings.call(py, |_| {
        let (input, options) =
            (settings.input(&resources, Some(Format::Json))?, settings.options()?);
        let (inference, config, outputs) = py.detach(|| {
            let inference = Inference::new(&input.read_data(&options)?, &options)?;
            let (config, outputs) =
                (inference.config().to_value(), inference.outputs()?.to_value());
            Ok::<_, Error>((inference, config, outputs))
        })?;
        let references =
            inference.references().iter().map(|it| (it.at.to_string(), it.to.to_string()));
        let skipped = inference
            .skipped()
            .iter()
            .map(|it| (it.at.to_string(), it.reason.to_string(), texts(&*it.candidates)));
        Ok(fields!(py,
            config: object(py, &config, Partial::Unknown)?,
            outputs: object(py, &outputs, Partial::Unknown)?,
            references: Vec::from_iter(references),
            skipped: Vec::from_iter(skipped),
        ))
    })
}

#[pyfunction]
pub fn rewrite(
    py: Python<'_>,
    state: Object<'_>,
    file: PathBuf,
    settings: Settings<'_>,
) -> PyResult<String> {
    settings.call(py, |_| {
        let (input, options) = (settings.input(&state, Some(Format::Json))?, settings.options()?);
        Ok(py.detach(|| hil_eval::infer::rewrite(&input.read_data(&options)?, file, &options))?)
    })
}

#[pyclass(frozen, module = "hil_eval._native")]
pub struct Listing(Resources);

#[pymethods]
impl Listing {
    #[new]
    fn new(py: Python<'_>, settings: Settings<'_>) -> PyResult<Self> {
        settings.call(py, |exit| {
            let builder = settings.builder(&[], exit)?;
            let resources = py.detach(|| builder.resources())?;
            warn(py, resources.diagnostics())?;
            Ok(Self(resources))
        })
    }

    fn fields<'py>(&self, py: Python<'py>, settings: Settings<'py>) -> PyResult<Fields<'py>> {
        settings.call(py, |_| {
            let mut files = Files { folder: settings.module.clone().unwrap_or_default(), names: HashMap::new() };
            let outputs = PyDict::new(py);
            for output in self.0.outputs() {
                outputs.set_item(&output.name, object(py, &output.after, Partial::Dict)?)?;
            }
            let unresolved = self.0.unresolved_modules().iter().map(|it| {
                Ok(fields!(py, address: &it.address, source: &it.source, arguments: object(py, &it.arguments, Partial::Dict)?))
            });
            Ok(fields!(py,
                resources: self.0.instances().iter().map(|it| resource(py, it, &mut files)).collect::<Outcome<Vec<_>>>()?,
                outputs: outputs,
                unresolved_modules: unresolved.collect::<Outcome<Vec<_>>>()?,
                diagnostics: diagnostics(py, self.0.diagnostics())?,
            ))
        })
    }

    fn to_json(&self, py: Python<'_>, settings: Settings<'_>) -> PyResult<String> {
        settings.call(py, |_| Ok(py.detach(|| self.0.to_json())?))
    }
}

/// Names files from the module's folder, which may take a look at the disk.
struct Files {
    folder: PathBuf,
    names: HashMap<String, String>,
}

impl Files {
    fn range<'py>(&mut self, py: Python<'py>, location: &Location) -> PyResult<Object<'py>> {
        let name = self
            .names
            .entry(location.file().into())
            .or_insert_with(|| location.relative_to(&self.folder).file().into());
        range_in(py, name, location)
    }
}

fn resource<'py>(py: Python<'py>, it: &Resource, files: &mut Files) -> Outcome<Fields<'py>> {
    let index = match &it.index {
        Some(PathStep::Index(index)) => index.into_bound_py_any(py)?,
        Some(PathStep::Key(key)) => key.as_str().into_bound_py_any(py)?,
        _ => py.None().into_bound(py),
    };
    let ranges = PyDict::new(py);
    for (path, location) in &it.ranges {
        ranges.set_item(path.to_string(), files.range(py, location)?)?;
    }
    Ok(fields!(py,
        address: &it.address,
        action: it.action.to_string(),
        range: it.location.as_ref().map(|it| files.range(py, it)).transpose()?,
        module_address: &it.module_address,
        mode: if it.is_data { "data" } else { "managed" },
        type: &it.type_name,
        name: &it.name,
        index: index,
        values: object(py, &it.after, Partial::Dict)?,
        before: object(py, &it.before, Partial::Dict)?,
        ranges: ranges,
        references: &*it.references,
        instances_known: it.instances_known,
    ))
}
