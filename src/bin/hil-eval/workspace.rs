//! From the flags and files of a call to a scope and the configs that it works on.

use std::path::{Path as FilePath, PathBuf};

use hil_eval::{
    Document, Error, Expression, Format, Interpolated, Options, Path, RawConfig, Reader, Result,
    Scope, Value, Variable,
};

use crate::flags::ScopeFlags;
use crate::output::usage;

pub struct Workspace {
    pub scope: Scope,
    pub options: Options,
    /// The merged layers: one config, or one for each document of a multi-document file.
    pub configs: Vec<RawConfig>,
}

impl Workspace {
    pub fn open(flags: &ScopeFlags, files: &[PathBuf]) -> Result<Self> {
        Self::open_beside(flags, files, |_| false)
    }

    /// For a call with data of its own, where a pattern may match instead.
    pub fn open_beside(
        flags: &ScopeFlags,
        files: &[PathBuf],
        matches_elsewhere: impl Fn(&Path) -> bool,
    ) -> Result<Self> {
        let sets = flags
            .as_set
            .iter()
            .map(|pattern| parse_path("--as-set", pattern))
            .collect::<Result<Vec<_>>>()?;
        let mut options = Options::new().limits(flags.limits());
        options = flags.delimiters().into_iter().fold(options, Options::delimiters);
        options = flags.sensitive.iter().cloned().fold(options, Options::sensitive);
        options = sets.iter().cloned().fold(options, Options::set);

        let (mut scope, configs) = both(read_scope(flags), read_configs(flags, files, &options))?;
        let mut unmatched = Vec::new();
        for pattern in &sets {
            unmatched.extend((!scope.mark_set(pattern)?).then_some(("--as-set", pattern)));
        }
        for pattern in &flags.sensitive {
            unmatched.extend((!scope.mark_sensitive(pattern)?).then_some(("--sensitive", pattern)));
        }
        unmatched.retain(|(_, pattern)| !matches_elsewhere(pattern));
        match unmatched
            .into_iter()
            .find(|(_, pattern)| !configs.iter().any(|config| config.matches(pattern, &scope)))
        {
            Some((flag, pattern)) => {
                Err(usage(format!("`{flag} {pattern}` matches nothing in the scope or the files")))
            }
            None => Ok(Self { scope, options, configs }),
        }
    }

    /// The format of the first file.
    pub fn format(&self) -> Option<Format> {
        self.configs.first()?.document().format()
    }

    pub fn evaluate(&self, expression: &Expression) -> Result<Value> {
        match self.configs.as_slice() {
            [] => expression.evaluate(&self.scope),
            [config] => config.evaluate(expression, &self.scope),
            _ => Err(usage("an expression can refer to one document, but the file holds several")),
        }
    }

    pub fn interpolate(&self) -> Result<Vec<Interpolated>> {
        if self.configs.is_empty() {
            return Err(usage("give at least one FILE"));
        }
        all(self.configs.iter().map(|config| config.interpolate(&self.scope)))
    }

    /// The references of each config in turn.
    pub fn variables(&self) -> Result<Vec<Variable>> {
        if self.configs.is_empty() {
            return Err(usage("give at least one FILE"));
        }
        Ok(self.configs.iter().flat_map(RawConfig::variables).collect())
    }
}

pub fn parse_path(flag: &str, text: &str) -> Result<Path> {
    text.parse().map_err(|error| usage(format!("{flag}: {error}")))
}

/// Reads the documents of a file, or of stdin for `-`.
pub fn read_documents(
    flags: &ScopeFlags,
    file: &FilePath,
    format: Option<Format>,
) -> Result<Vec<Document>> {
    let reader = format.into_iter().fold(Reader::new().limits(flags.limits()), Reader::format);
    let documents =
        if file == "-" { reader.stream("<stdin>", std::io::stdin()) } else { reader.file(file) };
    documents
        .map_err(|error| if flags.sensitive.is_empty() { error } else { error.without_excerpts() })
}

/// Reads plain data, such as a scope. It may hold secrets, so no error shows its text.
pub fn read_data(flags: &ScopeFlags, file: &FilePath) -> Result<Document> {
    let documents = read_documents(flags, file, Format::of_path(file).or(flags.format()));
    documents.and_then(Document::only).map_err(Error::without_excerpts)
}

fn read_scope(flags: &ScopeFlags) -> Result<Scope> {
    let mut scope = Scope::new();
    scope.set_limits(flags.limits());
    if flags.allow_env {
        scope.allow_env();
    }
    for folder in &flags.allow_read {
        scope.allow_read(folder)?;
    }
    for file in &flags.scope {
        scope
            .insert_all(read_data(flags, file)?.to_value())
            .map_err(|error| error.with_detail(file.display()))?;
    }
    for file in &flags.var_file {
        let values = read_data(flags, file)?.to_value();
        let not_a_map = || {
            Error::from(hil_eval::ErrorKind::Format(
                "a variable file must be a map of names".into(),
            ))
            .with_detail(file.display())
        };
        for (name, value) in values.as_mapping().ok_or_else(not_a_map)?.iter() {
            scope.insert(&format!("var.{name}"), value)?;
        }
    }
    for assignment in &flags.var {
        // The text may be a secret, so a mistake does not repeat it.
        let (name, text) =
            assignment.split_once('=').ok_or_else(|| usage("--var takes NAME=TEXT"))?;
        scope.insert_at(&parse_path("--var", &format!("var.{name}"))?, text)?;
    }
    flags.unknown.iter().try_for_each(|path| scope.mark_unknown(path))?;
    Ok(scope)
}

fn read_configs(
    flags: &ScopeFlags,
    files: &[PathBuf],
    options: &Options,
) -> Result<Vec<RawConfig>> {
    let mut files = all(files.iter().map(|file| read_documents(flags, file, flags.format())))?;
    match files.as_mut_slice() {
        [] => Ok(Vec::new()),
        [documents] => {
            all(documents.drain(..).map(|document| RawConfig::from_documents([document], options)))
        }
        _ => Ok(vec![RawConfig::from_documents(
            all(files.into_iter().map(Document::only))?,
            options,
        )?]),
    }
}

/// Both values, or the errors of both.
fn both<A, B>(first: Result<A>, second: Result<B>) -> Result<(A, B)> {
    match (first, second) {
        (Err(first), Err(second)) => Err(first.and(second)),
        (first, second) => Ok((first?, second?)),
    }
}

/// All the values, or all the errors.
pub fn all<T>(results: impl Iterator<Item = Result<T>>) -> Result<Vec<T>> {
    let mut values = Vec::new();
    let errors = results.filter_map(|result| result.map(|value| values.push(value)).err());
    errors.reduce(Error::and).map_or(Ok(values), Err)
}
