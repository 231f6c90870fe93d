//! From the flags and files of a call to a project.

use std::path::{Path as FilePath, PathBuf};

use hil_eval::{Error, Format, Input, Options, Path, Project, ProjectBuilder, Result, Scope};

use crate::flags::ScopeFlags;
use crate::messages::{self, usage};
use crate::overrides::assignment;

/// The project of a call that renders nothing, with its marks checked and its warnings printed.
pub fn open(flags: &ScopeFlags, files: &[PathBuf]) -> Result<Project> {
    let project = builder(flags, files)?.open()?;
    project.check_marks()?;
    messages::warn(flags, project.warnings())?;
    Ok(project)
}

pub fn builder(flags: &ScopeFlags, files: &[PathBuf]) -> Result<ProjectBuilder> {
    if flags.stdin_readers(files) > 1 {
        return Err(usage("`-` is given twice, but stdin can be read only once"));
    }
    let sets = flags.as_set.iter().map(|pattern| parse_path("--as-set", pattern));
    let options = sets.collect::<Result<Vec<_>>>()?.into_iter().fold(flags.options(), Options::set);
    let mut builder = Project::builder(scope(flags)?, options);
    for file in files {
        builder = builder.layer(input(file, flags.layer_format(file, files)));
    }
    builder =
        flags.scope.iter().map(|file| data(flags, file)).fold(builder, ProjectBuilder::scope_file);
    builder =
        flags.var_file.iter().map(|file| data(flags, file)).fold(builder, ProjectBuilder::var_file);
    for assignment in &flags.var {
        // The text may be a secret, so a mistake does not repeat it.
        let (name, text) =
            assignment.split_once('=').ok_or_else(|| usage("--var takes NAME=TEXT"))?;
        parse_path("--var", &format!("var.{name}"))?;
        builder = builder.var(name, text);
    }
    builder =
        flags.env_file.iter().map(|file| input(file, None)).fold(builder, ProjectBuilder::env_file);
    builder = flags.env_prefix.iter().fold(builder, |builder, prefix| builder.env_prefix(prefix));
    builder = flags.overrides.add_to(builder)?;
    for argument in &flags.merge_key {
        let given =
            assignment(argument).filter(|(.., fields)| !fields.split(',').any(str::is_empty));
        let (_, pattern, fields) = given.ok_or_else(|| {
            usage("--merge-key takes PATH=FIELD,..., such as `spec.containers=name`")
        })?;
        builder = builder.merge_key(pattern, fields.split(',').map(str::trim));
    }
    builder = flags.document_key.iter().cloned().fold(builder, ProjectBuilder::document_key);
    builder = flags
        .provider_schema
        .iter()
        .map(|file| input(file, None))
        .fold(builder, ProjectBuilder::provider_schema);
    builder = flags.mock.iter().fold(builder, ProjectBuilder::mock);
    builder = flags.unknown.iter().cloned().fold(builder, ProjectBuilder::unknown);
    builder = flags.state.iter().map(|file| input(file, None)).fold(builder, ProjectBuilder::state);
    Ok(flags.module.iter().fold(builder, ProjectBuilder::module))
}

fn scope(flags: &ScopeFlags) -> Result<Scope> {
    let mut scope = Scope::new();
    scope.set_limits(flags.limits());
    if flags.allow_env {
        scope.allow_env();
    }
    for folder in &flags.allow_read {
        scope.allow_read(folder)?;
    }
    Ok(scope)
}

/// Fails for a call with nothing to work on.
pub fn require_input(flags: &ScopeFlags, files: &[PathBuf]) -> Result<()> {
    match files.is_empty() && flags.module.is_none() {
        true => Err(usage("give at least one FILE, or `--module DIR`")),
        false => Ok(()),
    }
}

/// A file, or stdin for `-`.
pub fn input(file: &FilePath, format: Option<Format>) -> Input {
    format
        .into_iter()
        .fold(if file == "-" { Input::stdin() } else { Input::file(file) }, Input::format)
}

/// A file of plain data.
pub fn data(flags: &ScopeFlags, file: &FilePath) -> Input {
    input(file, flags.data_format(file))
}

pub fn parse_path(flag: &str, text: &str) -> Result<Path> {
    text.parse().map_err(|error| usage(format!("{flag}: {error}")))
}

/// All the values, or all the errors.
pub fn all<T>(results: impl Iterator<Item = Result<T>>) -> Result<Vec<T>> {
    let mut values = Vec::new();
    let errors = results.filter_map(|result| result.map(|value| values.push(value)).err());
    errors.reduce(Error::and).map_or(Ok(values), Err)
}
