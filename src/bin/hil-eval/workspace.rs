//! From the flags and files of a call to a scope and the configs that it works on.

use std::borrow::Cow;
use std::path::{Path as FilePath, PathBuf};

use hil_eval::terraform::Module;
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
    module: Option<Module>,
}

impl Workspace {
    pub fn open(flags: &ScopeFlags, files: &[PathBuf]) -> Result<Self> {
        Self::read(flags, files, |_| false, |_| ())
    }

    /// For a call with data of its own, where a pattern may match instead. `adjust` sees the
    /// scope before anything is evaluated. Beside one config, a module's values join the scope, so
    /// that the caller can mark them too.
    pub fn open_beside(
        flags: &ScopeFlags,
        files: &[PathBuf],
        matches_elsewhere: impl Fn(&Path) -> bool,
        adjust: impl FnOnce(&mut Scope),
    ) -> Result<Self> {
        let mut workspace = Self::read(flags, files, matches_elsewhere, adjust)?;
        if let [config] = workspace.configs.as_slice()
            && let Some(module) = workspace.module.take()
        {
            workspace.scope = module.scope_for(config, &workspace.scope)?;
        }
        Ok(workspace)
    }

    fn read(
        flags: &ScopeFlags,
        files: &[PathBuf],
        matches_elsewhere: impl Fn(&Path) -> bool,
        adjust: impl FnOnce(&mut Scope),
    ) -> Result<Self> {
        if flags.stdin_readers(files) > 1 {
            return Err(usage("`-` is given twice, but stdin can be read only once"));
        }
        let sets = flags
            .as_set
            .iter()
            .map(|pattern| parse_path("--as-set", pattern))
            .collect::<Result<Vec<_>>>()?;
        let options = sets.iter().cloned().fold(flags.options(), Options::set);

        let inputs = read_module(flags, &options).and_then(|mut module| {
            Ok((read_scope(flags, module.as_mut(), !files.is_empty())?, module))
        });
        let ((mut scope, module), configs) = both(inputs, read_configs(flags, files, &options))?;
        adjust(&mut scope);
        let mut unmatched = Vec::new();
        for pattern in &sets {
            unmatched.extend((!scope.mark_set(pattern)?).then_some(("--as-set", pattern)));
        }
        for pattern in &flags.sensitive {
            unmatched.extend((!scope.mark_sensitive(pattern)?).then_some(("--sensitive", pattern)));
        }
        let workspace = Self { scope, options, configs, module };
        match unmatched.into_iter().find(|(_, it)| !matches_elsewhere(it) && !workspace.matches(it))
        {
            Some((flag, pattern)) => {
                Err(usage(format!("`{flag} {pattern}` matches nothing in the scope or the files")))
            }
            None => Ok(workspace),
        }
    }

    /// What cannot be evaluated counts as a match, and fails when it is asked for.
    fn matches(&self, pattern: &Path) -> bool {
        let is_in = |config: &RawConfig| {
            let scope = self.scope_for(config).unwrap_or(Cow::Borrowed(&self.scope));
            config.matches(pattern, &scope)
        };
        self.module.as_ref().is_some_and(|module| module.matches(pattern, &self.scope))
            || self.configs.iter().any(is_in)
    }

    /// The scope, with what `config` reads from the module.
    pub fn scope_for(&self, config: &RawConfig) -> Result<Cow<'_, Scope>> {
        let Some(module) = &self.module else { return Ok(Cow::Borrowed(&self.scope)) };
        module.scope_for(config, &self.scope).map(Cow::Owned)
    }

    /// The scope, with what `expression` reads from the module, itself or through `config`.
    pub fn scope_for_expression(
        &self,
        config: &RawConfig,
        expression: &Expression,
    ) -> Result<Cow<'_, Scope>> {
        let Some(module) = &self.module else { return Ok(Cow::Borrowed(&self.scope)) };
        module.scope_for_expression(config, expression, &self.scope).map(Cow::Owned)
    }

    /// The format of the first file.
    pub fn format(&self) -> Option<Format> {
        self.configs.first()?.document().format()
    }

    pub fn evaluate(&self, expression: &Expression) -> Result<Value> {
        match (self.configs.as_slice(), &self.module) {
            ([], None) => expression.evaluate(&self.scope),
            ([], Some(module)) => module.evaluate(expression, &self.scope),
            ([config], _) => {
                config.evaluate(expression, &*self.scope_for_expression(config, expression)?)
            }
            _ => Err(usage("an expression can refer to one document, but the file holds several")),
        }
    }

    pub fn interpolate(&self) -> Result<Vec<Interpolated>> {
        if self.configs.is_empty() {
            return Ok(vec![self.whole_module()?.interpolate(&self.scope)?]);
        }
        all(self.configs.iter().map(|config| config.interpolate(&*self.scope_for(config)?)))
    }

    /// The references of each config in turn.
    pub fn variables(&self) -> Result<Vec<Variable>> {
        if self.configs.is_empty() {
            return Ok(self.whole_module()?.variables());
        }
        Ok(self.configs.iter().flat_map(RawConfig::variables).collect())
    }

    /// What a call without files works on.
    pub fn whole_module(&self) -> Result<&Module> {
        self.module.as_ref().ok_or_else(|| usage("give at least one FILE, or `--module DIR`"))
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
    let reader = format.into_iter().fold(Reader::new().options(&flags.options()), Reader::format);
    if file == "-" { reader.stream("<stdin>", std::io::stdin()) } else { reader.file(file) }
}

/// Reads plain data, such as a scope. It may hold secrets, so no error shows its text.
pub fn read_data(flags: &ScopeFlags, file: &FilePath) -> Result<Document> {
    let documents = read_documents(flags, file, Format::of_path(file).or(flags.format()));
    let document = documents.and_then(Document::only).map_err(Error::without_excerpts)?;
    document.require_constant().map(|()| document)
}

fn read_module(flags: &ScopeFlags, options: &Options) -> Result<Option<Module>> {
    let Some(folder) = &flags.module else { return Ok(None) };
    let mut module = Module::open_with(folder, options)?;
    if let Some(file) = &flags.state {
        // A state is JSON under any name, such as `terraform.tfstate.backup`.
        let state = read_documents(flags, file, Some(Format::Json)).and_then(Document::only);
        module.set_state(&state.map_err(Error::without_excerpts)?)?;
    }
    Ok(Some(module))
}

/// The variables that `module` declares go to it instead, where a later value replaces an earlier.
fn read_scope(
    flags: &ScopeFlags,
    mut module: Option<&mut Module>,
    has_files: bool,
) -> Result<Scope> {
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
        let document = read_data(flags, file)?;
        let values = document.to_value();
        let not_a_map = || {
            Error::from(hil_eval::ErrorKind::Format(
                "a variable file must be a map of names".into(),
            ))
            .with_detail(file.display())
        };
        for (name, value) in values.as_mapping().ok_or_else(not_a_map)?.iter() {
            if module.as_ref().is_none_or(|module| has_files && !module.has_variable(name)) {
                scope.insert(&format!("var.{name}"), value)?;
            }
        }
        module.iter_mut().try_for_each(|module| module.set_variables(&document))?;
    }
    for assignment in &flags.var {
        // The text may be a secret, so a mistake does not repeat it.
        let (name, text) =
            assignment.split_once('=').ok_or_else(|| usage("--var takes NAME=TEXT"))?;
        let path = parse_path("--var", &format!("var.{name}"))?;
        match &mut module {
            Some(module) if module.has_variable(name) || !has_files && path.len() == 2 => {
                module.set_variable_text(name, text)?
            }
            _ => scope.insert_at(&path, text)?,
        }
    }
    flags.unknown.iter().try_for_each(|path| scope.mark_unknown(path))?;
    Ok(scope)
}

fn read_configs(
    flags: &ScopeFlags,
    files: &[PathBuf],
    options: &Options,
) -> Result<Vec<RawConfig>> {
    let read = |file: &PathBuf| read_documents(flags, file, flags.layer_format(file, files));
    let mut files = all(files.iter().map(read))?;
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
