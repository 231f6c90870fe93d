//! From the inputs of a project to its scope, its module and its configs.

use std::fmt;
use std::num::NonZeroUsize;

use super::documents::{grouped, one_of_each, read_layers};
use super::environment::EnvFiles;
use super::input::Input;
use super::layout::Layout;
use super::open::Project;
use crate::config::{Change, Interpolated, Layering, MergeKey, OneShot, Override, RawConfig};

use crate::error::{Diagnostic, Error, ErrorKind, Result};
use crate::eval::Scope;
use crate::options::Options;
use crate::source::{Source, SourceKind};

use crate::value::{Mark, Path, Text, Value};

/// The inputs of a [`Project`]. Opening it again reads them again.
///
/// Values are given in this order, and a later one wins: the scope, scope files, variable files,
/// single variables, unknowns.
#[derive(Clone, Default)]
#[must_use]
pub struct ProjectBuilder {
    pub(super) scope: Scope,
    pub(super) options: Options,
    pub(super) layers: Vec<Input>,
    pub(super) env_files: Vec<Input>,
    pub(super) env_prefixes: Vec<String>,
    pub(super) overrides: Vec<Override>,
    pub(super) merge_keys: Vec<MergeKey>,
    pub(super) document_keys: Vec<Path>,
    pub(super) scope_files: Vec<Input>,
    pub(super) var_files: Vec<Input>,
    pub(super) vars: Vec<(String, Given)>,
    pub(super) unknowns: Vec<Path>,
    /// The marks that may match nothing.
    pub(super) optional_marks: Vec<Path>,
    #[cfg(feature = "terraform")]
    pub(super) module: Option<std::path::PathBuf>,
    #[cfg(feature = "terraform")]
    pub(super) state: Option<Input>,
    #[cfg(feature = "terraform")]
    pub(super) schemas: Vec<Input>,
    #[cfg(feature = "terraform")]
    pub(super) mocks: Vec<std::path::PathBuf>,
    /// Whether a file of the module that cannot be read only gives a diagnostic.
    #[cfg(feature = "terraform")]
    pub(super) is_for_listing: bool,
    /// Whether other projects get the same variables, so that a module may lack some, and report
    /// beside this one, so that its files keep their full names.
    pub(super) is_one_of_many: bool,
    pub(super) keeps_going: bool,
    /// Whether the layers always make one config, even if they are none.
    pub(super) wants_one_config: bool,
}

/// What a single variable is given.
#[derive(Clone)]
pub(super) enum Given {
    Text(String),
    Value(Value),
}

impl Project {
    /// Starts from the values, functions, permissions and limits of `scope`. The marks of `options`
    /// apply to the layers, the values and the module alike.
    pub fn builder(scope: Scope, options: Options) -> ProjectBuilder {
        ProjectBuilder { scope, options, ..ProjectBuilder::default() }
    }
}

impl ProjectBuilder {
    /// Lays a file over those added so far.
    pub fn layer(mut self, input: Input) -> Self {
        self.layers.push(input);
        self
    }

    /// Gives `env.NAME` the variables of a dotenv file. A later file wins, and so do the variables
    /// that the scope allows.
    pub fn env_file(mut self, input: Input) -> Self {
        self.env_files.push(input);
        self
    }

    /// Lays the variables that start with `prefix` over the files: with `APP_`, `APP_DB__HOST`
    /// overrides `db.host`. They come from the process, or [`Scope::set_env`], and the dotenv files.
    pub fn env_prefix(mut self, prefix: &str) -> Self {
        self.env_prefixes.push(prefix.into());
        self
    }

    /// Overrides the key at `path`, over the files and the environment. Messages call the override
    /// `name`. A string in `value` is never a template.
    pub fn set(self, name: &str, path: Path, value: impl Into<Value>) -> Self {
        self.with_override(name, path, Change::Data(value.into()))
    }

    /// Like [`ProjectBuilder::set`], for `text` as a person types it. Over a written string it is
    /// text. Elsewhere a number, `true`, `false`, `null`, `[…]` or `{…}` is read as such.
    pub fn set_parsed(self, name: &str, path: Path, text: &str) -> Self {
        self.with_override(name, path, Change::Text(text.into()))
    }

    /// Like [`ProjectBuilder::set`], but it removes the key.
    pub fn unset(self, name: &str, path: Path) -> Self {
        self.with_override(name, path, Change::Unset)
    }

    pub(super) fn with_override(mut self, flag: &str, path: Path, change: Change) -> Self {
        self.overrides.push(Override {
            source: Source::named(flag, SourceKind::Flag),
            path,
            change,
        });
        self
    }

    /// Merges the lists that `pattern` matches item by item: those that agree in `fields` merge in
    /// place, and the others are added at the end.
    pub fn merge_key(
        mut self,
        pattern: Path,
        fields: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Self {
        let fields = fields.into_iter().map(|field| field.as_ref().into()).collect();
        self.merge_keys.push(MergeKey { pattern, fields });
        self
    }

    /// Lets any file hold several documents, and merges those that agree at each path given here.
    pub fn document_key(mut self, path: Path) -> Self {
        self.document_keys.push(path);
        self
    }

    /// Gives the values of a file, whose keys are first names or flat dotted keys.
    pub fn scope_file(mut self, input: Input) -> Self {
        self.scope_files.push(input);
        self
    }

    /// Gives the values of a file under `var`.
    pub fn var_file(mut self, input: Input) -> Self {
        self.var_files.push(input);
        self
    }

    /// Gives `var.NAME` a string, which a module reads as Terraform's `-var` does.
    pub fn var(mut self, name: &str, text: &str) -> Self {
        self.vars.push((name.into(), Given::Text(text.into())));
        self
    }

    /// Gives `var.NAME` a value of any type, in order with [`ProjectBuilder::var`].
    pub fn var_value(mut self, name: &str, value: Value) -> Self {
        self.vars.push((name.into(), Given::Value(value)));
        self
    }

    /// Makes `path` unknown, as [`Scope::mark_unknown`] does.
    pub fn unknown(mut self, path: Path) -> Self {
        self.unknowns.push(path);
        self
    }

    /// Lets the mark with this `pattern` match nothing, which is otherwise an error.
    pub fn optional_mark(mut self, pattern: Path) -> Self {
        self.optional_marks.push(pattern);
        self
    }

    /// Reads the Terraform module in `folder`. It takes the variables that it declares.
    #[cfg(feature = "terraform")]
    pub fn module(self, folder: impl Into<std::path::PathBuf>) -> Self {
        Self { module: Some(folder.into()), ..self }
    }

    /// Fills in the module's unknown attributes from a state.
    #[cfg(feature = "terraform")]
    pub fn state(self, state: Input) -> Self {
        Self { state: Some(state), ..self }
    }

    /// Gives the module the output of `terraform providers schema -json`.
    #[cfg(feature = "terraform")]
    pub fn provider_schema(mut self, input: Input) -> Self {
        self.schemas.push(input);
        self
    }

    /// Gives the module the mocks and overrides of a file such as `aws.tfmock.hcl`.
    #[cfg(feature = "terraform")]
    pub fn mock(mut self, file: impl Into<std::path::PathBuf>) -> Self {
        self.mocks.push(file.into());
        self
    }

    /// Gives what [`Module::resources`](crate::terraform::Module::resources) does. Even a file that cannot be read spoils only what depends on it.
    #[cfg(feature = "terraform")]
    pub fn resources(&self) -> Result<crate::terraform::Resources> {
        let project = Self { is_for_listing: true, layers: Vec::new(), ..self.clone() }.open()?;
        project.check_marks()?;
        let no_module =
            || Error::new(ErrorKind::Usage("there is no module whose resources to list".into()));
        project.module().ok_or_else(no_module)?.resources(project.scope())
    }

    /// Leaves the keys that fail out of a result, and gives the rest with
    /// [their errors](crate::Interpolated::errors). A template that does not parse is such a key.
    pub fn keep_going(self) -> Self {
        Self { keeps_going: true, ..self }
    }

    /// Reads and merges the files, and evaluates nothing. All errors come at once.
    pub fn open(&self) -> Result<Project> {
        self.open_for(None, None)
    }

    /// Gives what [`ProjectBuilder::open`] and then [`Project::interpolate`] do, in less time and
    /// memory, since it keeps no code for a second run.
    ///
    /// A large config is shared among up to `threads` threads, the calling one included. Their
    /// number changes neither the results nor the errors.
    ///
    /// ```
    /// use std::num::NonZeroUsize;
    /// use hil_eval::{Input, Options, Project, Scope};
    ///
    /// let done = Project::builder(Scope::new(), Options::new())
    ///     .layer(Input::text("app.json", r#"{"port": "${8000 + 80}"}"#))
    ///     .render(NonZeroUsize::MIN)?;
    /// assert_eq!(done[0].config().get(&"port".parse()?), Some(8080.into()));
    /// # Ok::<(), hil_eval::Error>(())
    /// ```
    pub fn render(&self, threads: NonZeroUsize) -> Result<Vec<Interpolated>> {
        self.open_for(Some(threads), None)?.interpolate()
    }

    /// Like [`ProjectBuilder::render`], with what it takes to write the results in the [`Layout`] of the first file.
    pub fn render_with_layout(&self, threads: NonZeroUsize) -> Result<(Vec<Interpolated>, Layout)> {
        let mut layout = None;
        let results = self.open_for(Some(threads), Some(&mut layout))?.interpolate()?;
        Ok((
            results,
            layout.ok_or_else(|| {
                Error::new(ErrorKind::Usage("there is no file whose layout to keep".into()))
            })?,
        ))
    }

    /// With `threads`, the project is fit for one interpolation and nothing else.
    fn open_for(
        &self,
        threads: Option<NonZeroUsize>,
        layout: Option<&mut Option<Layout>>,
    ) -> Result<Project> {
        #[cfg(feature = "terraform")]
        if self.module.is_some()
            && self.layers.is_empty()
            && !(self.overrides.is_empty() && self.env_prefixes.is_empty())
        {
            return Err(ErrorKind::Usage(
                "an override changes a config file; a module takes variables".into(),
            )
            .into());
        }
        let env_files = EnvFiles::read(&self.env_files, &self.scope, &self.options)?;
        let mut overrides = Error::gather(
            self.env_prefixes
                .iter()
                .map(|prefix| env_files.overrides(prefix, &self.scope, &self.options)),
        )?
        .concat();
        overrides.extend(self.overrides.iter().cloned());
        let mut project = self.with_values(env_files);
        let marked = project.as_mut().map_or(Ok(()), |project| self.complete_scope(project));
        let scope = project.as_ref().ok().filter(|_| marked.is_ok()).map(Project::scope);
        let layering = Layering { scope, merge_keys: &self.merge_keys, overrides: &overrides };
        let one_shot = scope.zip(threads).map(|(scope, threads)| OneShot { scope, threads });
        let configs = self.configs(layering, one_shot, layout);
        let (mut project, configs) = Error::both(project, configs)?;
        let (positions, configs): (_, Vec<_>) = configs.into_iter().unzip();
        project.positions = positions;
        marked?;
        let is_written = |pattern| configs.iter().any(|it| it.program.surely_matches(pattern));
        project.unmatched = Vec::from_iter(
            project.unmatched.iter().filter(|(_, pattern)| !is_written(pattern)).cloned(),
        );
        project.warnings.extend(self.unused_merge_keys(&configs));
        project.configs = configs;
        project.check_marks_by(|pattern| {
            project.scope.lazy.module.as_ref().is_some_and(|module| module.reaches(pattern))
                || project.configs.iter().any(|config| config.program.may_match(pattern))
        })?;
        Ok(project)
    }

    /// Puts the marks on the scope, and the module into it.
    fn complete_scope(&self, project: &mut Project) -> Result<()> {
        // A set takes over the marks of its elements, so those come last.
        for wanted in [Mark::Set, Mark::Sensitive] {
            for (mark, pattern) in self.options.marks.iter().filter(|(mark, _)| *mark == wanted) {
                let has_matched = match mark {
                    Mark::Set => project.scope.mark_set(pattern)?,
                    Mark::Sensitive => project.scope.mark_sensitive(pattern)?,
                };
                let is_settled = has_matched
                    || self.optional_marks.contains(pattern)
                    || *mark == Mark::Sensitive && self.may_override(pattern);
                project.unmatched.extend((!is_settled).then(|| (*mark, pattern.clone())));
            }
        }
        #[cfg(feature = "terraform")]
        if let Some(module) = &project.module {
            project.scope = module.beside(&project.scope);
        }
        Ok(())
    }

    /// Whether `pattern` names a variable that a prefix would pick.
    fn may_override(&self, pattern: &Path) -> bool {
        let is_picked = |name: Text| self.env_prefixes.iter().any(|it| name.starts_with(it));
        matches!(&pattern[..], [root, name] if *root == "env".into() && name.key().is_some_and(is_picked))
    }

    /// A list that a mistyped merge key misses is replaced, and loses items unseen.
    fn unused_merge_keys(&self, configs: &[RawConfig]) -> Vec<Diagnostic> {
        let is_used = |key: &MergeKey| configs.iter().any(|it| it.program.may_match(&key.pattern));
        let unused = self.merge_keys.iter().filter(|key| !self.is_one_of_many && !is_used(key));
        let warnings = unused.flat_map(|MergeKey { pattern, .. }| {
            let message = format!("the merge key for `{pattern}` matches nothing in the files");
            Error::new(ErrorKind::Usage(message.into()))
                .with_help("give the whole path of the list, from the top of its document")
                .into_warnings()
        });
        warnings.collect()
    }

    /// Each config, with the position of its lowest layer in the first file.
    fn configs(
        &self,
        layering: Layering<'_>,
        one_shot: Option<OneShot<'_>>,
        layout: Option<&mut Option<Layout>>,
    ) -> Result<Vec<(Option<usize>, RawConfig)>> {
        if self.layers.is_empty() && !self.wants_one_config && layering.overrides.is_empty() {
            return Ok(Vec::new());
        }
        let files = read_layers(&self.layers, &self.options, layout)?;
        let groups = if self.wants_one_config {
            vec![one_of_each(files)?]
        } else {
            grouped(files, &self.document_keys)?
        };
        Error::gather(groups.into_iter().map(|layers| {
            let position = layers.first().and_then(|lowest| lowest.position);
            let config = RawConfig::with_syntax_errors(layers, layering, &self.options, one_shot)?;
            if !self.keeps_going {
                config.program.check_syntax()?;
            }
            Ok((position, config))
        }))
    }
}

/// Shows no text, which may hold a secret.
impl fmt::Debug for ProjectBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ProjectBuilder")
            .field("layers", &self.layers)
            .field("scope", &self.scope)
            .finish_non_exhaustive()
    }
}
