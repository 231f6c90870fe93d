//! From the keyword arguments of a call to a project.

use std::cell::Cell;
use std::path::PathBuf;

use hil_eval::{
    Delimiters, Document, Error, ErrorKind, Format, Input, Limits, Options, Path, Project,
    ProjectBuilder, Scope,
};
use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::errors::Outcome;
use crate::functions::{Exit, function};
use crate::input::{Data, text};

/// The stack that a level of nesting may take, and what a call takes beside its levels.
const STACK_BYTES_PER_LEVEL: usize = 12 << 10;
const STACK_BYTES_MIN: usize = 512 << 10;
/// How often a host function may call back into the package, one call inside another.
const CALLS_MAX: u8 = 32;

type Entries<'py> = Vec<(Bound<'py, PyString>, Bound<'py, PyAny>)>;

/// The fields of the class `Settings` in Python.
#[derive(FromPyObject)]
pub struct Settings<'py> {
    scope: Option<Bound<'py, PyAny>>,
    variables: Entries<'py>,
    var_files: Vec<PathBuf>,
    overrides: Entries<'py>,
    unset: Vec<String>,
    env_prefix: Vec<String>,
    env_files: Vec<PathBuf>,
    allow_env: bool,
    allow_read: Vec<PathBuf>,
    functions: Entries<'py>,
    unknown: Vec<String>,
    sensitive: Vec<String>,
    as_set: Vec<String>,
    merge_keys: Vec<(String, Vec<String>)>,
    delimiters: Option<String>,
    format: Option<String>,
    pub module: Option<PathBuf>,
    state: Option<Bound<'py, PyAny>>,
    provider_schemas: Vec<PathBuf>,
    mocks: Vec<PathBuf>,
    max_nesting: Option<u16>,
    max_file_bytes: Option<u64>,
    max_bytes: Option<u64>,
    max_steps: Option<u64>,
    max_number_bits: Option<u32>,
}

pub fn usage(message: String) -> Error {
    ErrorKind::Usage(message.into()).into()
}

pub fn path(text: &str) -> hil_eval::Result<Path> {
    Ok(text.parse()?)
}

impl<'py> Settings<'py> {
    /// Runs all of one call, with the stack that its limits ask for. Python's threads may have little.
    pub fn call<T>(&self, py: Python<'_>, work: impl FnOnce(&Exit) -> Outcome<T>) -> PyResult<T> {
        thread_local!(static CALLS: Cell<u8> = const { Cell::new(0) });
        let (outer, exit) = (CALLS.get(), Exit::default());
        let bytes = STACK_BYTES_MIN + usize::from(self.limits().nesting) * STACK_BYTES_PER_LEVEL;
        CALLS.set(outer + 1);
        let outcome = match outer < CALLS_MAX {
            true => stacker::maybe_grow(bytes, 2 * bytes, || work(&exit)),
            false => Err(usage(format!(
                "host functions have called back into hil_eval {CALLS_MAX} levels deep"
            ))
            .into()),
        };
        CALLS.set(outer);
        exit.exception.get().map_or_else(|| Ok(outcome?), |exception| Err(exception.clone_ref(py)))
    }

    /// A budget that is given is the whole budget: the input's size adds nothing to it.
    pub fn limits(&self) -> Limits {
        let mut limits = Limits::default();
        limits.nesting = self.max_nesting.unwrap_or(limits.nesting);
        limits.file_bytes = self.max_file_bytes.unwrap_or(limits.file_bytes);
        limits.number_bits = self.max_number_bits.unwrap_or(limits.number_bits);
        (limits.bytes, limits.bytes_per_input_byte) =
            self.max_bytes.map_or((limits.bytes, limits.bytes_per_input_byte), |bytes| (bytes, 0));
        (limits.steps, limits.steps_per_input_byte) =
            self.max_steps.map_or((limits.steps, limits.steps_per_input_byte), |steps| (steps, 0));
        limits
    }

    pub fn options(&self) -> Outcome<Options> {
        let mut options = Options::new().limits(self.limits());
        options = match self.delimiters.as_deref() {
            None => options,
            Some("angle") => options.delimiters(Delimiters::Angle),
            Some("brace") => options.delimiters(Delimiters::Brace),
            Some("both") => options.delimiters(Delimiters::Both),
            Some("shell") => options.delimiters(Delimiters::Shell),
            Some(_) => {
                return Err(usage(
                    "`delimiters` is \"angle\", \"brace\", \"both\" or \"shell\"".into(),
                )
                .into());
            }
        };
        options = self
            .sensitive
            .iter()
            .try_fold(options, |options, it| path(it).map(|it| options.sensitive(it)))?;
        Ok(self
            .as_set
            .iter()
            .try_fold(options, |options, it| path(it).map(|it| options.set(it)))?)
    }

    pub fn data(&self, object: &Bound<'_, PyAny>) -> Outcome<Data> {
        Data::read(object, &self.limits())
    }

    /// A file for a string, which is in `format` unless its name tells another, and else data.
    pub fn input(&self, source: &Bound<'_, PyAny>, format: Option<Format>) -> Outcome<Input> {
        if !source.is_instance_of::<PyString>() {
            return Ok(Document::from_serialize_with(
                self.data(source)?,
                &Options::new().limits(self.limits()),
            )?
            .into());
        }
        let file: PathBuf = source.extract()?;
        let format = format.filter(|_| Format::of_path(&file).is_none());
        Ok(format.into_iter().fold(Input::file(file), Input::format))
    }

    pub fn format(&self) -> Outcome<Option<Format>> {
        Ok(Some(match self.format.as_deref() {
            None => return Ok(None),
            Some("json") => Format::Json,
            Some("yaml") => Format::Yaml,
            Some("toml") => Format::Toml,
            Some("hcl") => Format::Hcl,
            Some("env") => Format::Env,
            Some("text") => Format::Text,
            Some(_) => {
                return Err(usage(
                    "`format` is \"json\", \"yaml\", \"toml\", \"hcl\", \"env\" or \"text\"".into(),
                )
                .into());
            }
        }))
    }

    fn scope(&self, exit: &Exit) -> Outcome<Scope> {
        let mut scope = Scope::new();
        scope.set_limits(self.limits()).set_interrupt(exit.flag.clone());
        if self.allow_env {
            scope.allow_env();
        }
        self.allow_read.iter().try_for_each(|folder| scope.allow_read(folder).map(drop))?;
        if let Some(values) = self.scope.as_ref().filter(|it| !it.is_instance_of::<PyString>()) {
            scope.insert_all(self.data(values)?)?;
        }
        for (name, callable) in &self.functions {
            scope.register(function(text(name)?, callable.clone(), self.limits(), exit.clone())?);
        }
        Ok(scope)
    }

    pub fn builder(&self, layers: &[Bound<'_, PyAny>], exit: &Exit) -> Outcome<ProjectBuilder> {
        let mut builder = Project::builder(self.scope(exit)?, self.options()?);
        for layer in layers {
            builder = builder
                .layer(self.format()?.into_iter().fold(self.input(layer, None)?, Input::format));
        }
        if let Some(file) = self.scope.as_ref().filter(|it| it.is_instance_of::<PyString>()) {
            builder = builder.scope_file(self.input(file, None)?);
        }
        for (name, value) in &self.variables {
            builder = builder.var_value(text(name)?, self.data(value)?.into_value());
        }
        for (key, value) in &self.overrides {
            builder = builder.set(
                &format!("overrides[{:?}]", text(key)?),
                path(text(key)?)?,
                self.data(value)?.into_value(),
            );
        }
        for key in &self.unset {
            builder = builder.unset(&format!("unset[{key:?}]"), path(key)?);
        }
        for (pattern, fields) in &self.merge_keys {
            builder = builder.merge_key(path(pattern)?, fields);
        }
        builder = self.var_files.iter().map(Input::file).fold(builder, ProjectBuilder::var_file);
        builder = self.env_files.iter().map(Input::file).fold(builder, ProjectBuilder::env_file);
        builder =
            self.env_prefix.iter().fold(builder, |builder, prefix| builder.env_prefix(prefix));
        builder = self
            .unknown
            .iter()
            .try_fold(builder, |builder, it| path(it).map(|it| builder.unknown(it)))?;
        builder = self
            .provider_schemas
            .iter()
            .map(Input::file)
            .fold(builder, ProjectBuilder::provider_schema);
        builder = self.mocks.iter().fold(builder, ProjectBuilder::mock);
        let state = self.state.as_ref().map(|state| self.input(state, None)).transpose()?;
        builder = state.into_iter().fold(builder, ProjectBuilder::state);
        Ok(self.module.iter().fold(builder, ProjectBuilder::module))
    }
}
