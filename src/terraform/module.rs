//! A module as hosts see it.

use std::fmt;
use std::sync::Arc;

use serde::Serialize;

#[cfg(feature = "plan")]
use super::comparison::Comparison;
use super::declarations::{Item, is_local};
use super::installed::Installed;
use super::listing;
use super::load::{Folders, Target, joined, variable_files};
use super::outside::Caller;
use super::overrides::{Input, Inputs, ModuleOverrides};
use super::references;
use super::resources::Resources;
use super::sandbox::Sandbox;
use super::session::Session;
use super::sources::{KnownSource, is_computed};
use super::stored::State;
use super::version;
use crate::check::Found;
use crate::code::Variable;
use crate::config::{Interpolated, RawConfig};
use crate::document::{Document, Shape};
use crate::error::{Diagnostic, Error, ErrorKind, Result, suggest};
use crate::eval::{Budget, LazyModule, ModuleNames, Scope};
use crate::expression::Expression;
use crate::limits::Limits;
use crate::options::Options;

use crate::value::{Mark, Path, Text, Value};

/// A Terraform module, read from its folder with no init, provider or network.
///
/// Written attributes are known, and all others unknown. Only what is asked for is evaluated, so
/// one bad local blocks nothing else. It can be evaluated many times, from many threads.
///
/// The [`Scope`] gives functions, permissions and limits. A value that it has at an address, such
/// as `var.env` or `aws_vpc.main.id`, takes the place of the module's; a map is laid over it.
///
/// ```
/// use hil_eval::terraform::Module;
/// use hil_eval::{Expression, Scope};
///
/// let mut module = Module::open("examples/terraform/shop")?;
/// module.set_variable("env", "prod")?;
/// let ask = |text| module.evaluate(&Expression::parse(text)?, &Scope::new());
/// assert_eq!(ask("aws_vpc.main.tags.Name")?, "shop-prod".into());
/// assert!(ask("aws_vpc.main.id")?.is_unknown());
/// # Ok::<(), hil_eval::Error>(())
/// ```
#[derive(Clone)]
pub struct Module {
    pub(super) folders: Arc<Folders>,
    pub(super) inputs: Arc<Inputs>,
    /// Whether its files or marks make anything sensitive.
    has_secrets: bool,
    installed: Arc<Installed>,
    /// The warnings of reading it and, if it keeps going, the errors.
    diagnostics: Vec<Diagnostic>,
    limits: Limits,
}

impl Module {
    /// Reads the module in `folder`, its automatic variable files, and the modules that it calls:
    /// local ones, and those that `terraform init` has installed.
    pub fn open(folder: impl AsRef<std::path::Path>) -> Result<Self> {
        Self::open_with(folder, &Options::new())
    }

    /// Like [`Module::open`], with other limits, or marks by address. The markers are always `${…}`.
    pub fn open_with(folder: impl AsRef<std::path::Path>, options: &Options) -> Result<Self> {
        Self::open_in(folder.as_ref(), options, &Scope::new(), false)
    }

    /// `scope` may name another data folder. If it `keeps_going`, a broken file spoils only what it declares.
    pub(crate) fn open_in(
        folder: &std::path::Path,
        options: &Options,
        scope: &Scope,
        keeps_going: bool,
    ) -> Result<Self> {
        let (has_marks, limits) = (options.secrets().next().is_some(), options.limits);
        let mut folders = Folders::read(folder, options, keeps_going)
            .map_err(|error| if has_marks { error.without_excerpts() } else { error })?;
        let mut diagnostics = Vec::from_iter(version::warnings(&folders.root.declarations));
        let installed = Installed::read(&folders, scope, &limits, &mut diagnostics);
        installed.add_all(&mut folders, &mut diagnostics);
        let (has_secrets, bytes) = measure(&folders);
        let inputs = Inputs {
            marks: options.marks.clone(),
            bytes,
            workspace: installed.workspace.clone(),
            ..Inputs::default()
        };
        let (folders, inputs, installed) =
            (Arc::new(folders), Arc::new(inputs), Arc::new(installed));
        let mut module = Self {
            folders,
            inputs,
            has_secrets: has_secrets || has_marks,
            installed,
            diagnostics,
            limits,
        };
        for file in variable_files(folder, options)? {
            let taken = file.and_then(|file| module.set_variables(&file));
            taken.or_else(|error| {
                if keeps_going {
                    module.lose_variables(error);
                    Ok(())
                } else {
                    Err(error)
                }
            })?;
        }
        Ok(module)
    }

    /// The warnings of reading the module and its variable files.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// For a listing, notes that a file beside the module could not be read.
    pub(crate) fn note(&mut self, error: &Error) {
        self.diagnostics.extend_from_slice(error.diagnostics());
    }

    /// The same for a variable file.
    pub(crate) fn lose_variables(&mut self, error: Error) {
        self.note(&error);
        Arc::make_mut(&mut self.inputs).has_lost_variables = true;
    }

    /// Whether the module has a `variable` block of this name.
    pub fn has_variable(&self, name: &str) -> bool {
        self.folders.root.declarations.item(&["var".into(), name.into()]).is_some()
    }

    /// The names that can follow `start` in the addresses that the module declares: `local` and the
    /// resource types after the empty path, the locals' names after `local`.
    pub fn names_under(&self, start: &Path) -> Vec<&str> {
        let names = self.folders.root.declarations.names_under(start);
        names.into_iter().flat_map(|names| names.iter()).map(|name| name.as_str()).collect()
    }

    /// Gives a variable a value, in place of any earlier one. It is converted when it is read.
    pub fn set_variable(&mut self, name: &str, value: impl Serialize) -> Result<()> {
        self.set(name, Input::Value(with_unknowns(name, value)?, None))
    }

    /// Gives a variable text, as Terraform's `-var` does: an expression, unless the variable's type
    /// is a string, a number or a bool, or is not declared.
    pub fn set_variable_text(&mut self, name: &str, text: &str) -> Result<()> {
        match with_unknowns(name, text)? {
            Value::String(text) => self.set(name, Input::Text(text)),
            unknown => self.set(name, Input::Value(unknown, None)),
        }
    }

    /// Takes the values of a variable file. One that the module does not declare gives a [warning](Module::warnings).
    pub fn set_variables(&mut self, file: &Document) -> Result<()> {
        file.require_constant()?;
        let (root, locate) = (file.view(), |span| file.sources().locate(span));
        if !matches!(root.shape(), Shape::Mapping(_)) {
            let error = Error::format("a variable file must be a map of names");
            return Err(error.located(locate(root.span)).without_excerpts());
        }
        Arc::make_mut(&mut self.inputs).bytes += file.sources().end();
        for (key, value) in root.entries() {
            if self.has_variable(key.text) {
                let location = locate(value.span);
                let value = with_unknowns(key.text, value.to_value())
                    .map_err(|error| error.located(location.clone()).without_excerpts())?;
                self.set(key.text, Input::Value(value, location))?;
            } else if self.folders.root.declarations.failures.is_none() {
                let warning = Error::new(ErrorKind::Module(
                    format!("the module has no variable `{}`", key.text).into(),
                ));
                let names = self.names_under(&Path::from_iter(["var"]));
                let warning = suggest(key.text, names).into_iter().fold(warning, Error::with_help);
                self.diagnostics
                    .extend(warning.located(locate(key.span)).without_excerpts().into_warnings());
            }
        }
        Ok(())
    }

    fn set(&mut self, name: &str, input: Input) -> Result<()> {
        if !self.has_variable(name) && self.folders.root.declarations.failures.is_none() {
            let names = self.folders.root.declarations.names_under(&["var".into()]).cloned();
            let (message, name) = (format!("the module has no variable `{name}`"), name.to_owned());
            return Err(Error::new(ErrorKind::Usage(message.into())).with_deferred_help(
                move || suggest(&name, names.as_ref()?.iter().map(Text::as_str)),
            ));
        }
        self.has_secrets |= matches!(&input, Input::Value(value, _) if value.contains_sensitive());
        Arc::make_mut(&mut self.inputs).variables.insert(name.into(), input);
        Ok(())
    }

    /// Takes the attributes that are not written from Terraform's state (version 4), or from the
    /// output of `terraform show -json`.
    pub fn set_state(&mut self, state: &Document) -> Result<()> {
        let mut read = State::read(state)?;
        read.follow_moves(&self.folders);
        self.has_secrets |= read.has_secrets();
        let inputs = Arc::make_mut(&mut self.inputs);
        (inputs.state, inputs.bytes) = (Some(Arc::new(read)), inputs.bytes + state.sources().end());
        Ok(())
    }

    /// Takes the output of `terraform providers schema -json`. Written attributes then get their
    /// types and marks, and one that is misspelt is an error.
    pub(crate) fn add_provider_schema(&mut self, schemas: &Document) -> Result<()> {
        let inputs = Arc::make_mut(&mut self.inputs);
        inputs.schemas = Arc::new(inputs.schemas.with(schemas)?);
        inputs.bytes += schemas.sources().end();
        self.has_secrets = true;
        Ok(())
    }

    /// Reads the `mock_data`, `mock_resource`, `override_data` and `override_resource` blocks of a file.
    /// They give the attributes that are neither written nor in the state.
    pub(crate) fn add_mocks(&mut self, file: impl AsRef<std::path::Path>) -> Result<()> {
        Arc::make_mut(&mut self.inputs).mocks.add_file(file.as_ref(), &self.limits)
    }

    /// Evaluates an expression as if it stood in the module. It may also read `output.name`, and
    /// look inside a local module: `module.net.aws_vpc.main.cidr_block`.
    pub fn evaluate(&self, expression: &Expression, scope: &Scope) -> Result<Value> {
        self.evaluate_with_warnings(expression, scope).map(|(value, _)| value)
    }

    pub(crate) fn evaluate_with_warnings(
        &self,
        expression: &Expression,
        scope: &Scope,
    ) -> Result<(Value, Vec<Diagnostic>)> {
        let budget = scope.budget(self.inputs.bytes + expression.text().len() as u64);
        self.in_session(scope, &budget, Some(expression), |session| {
            session.answer(expression, self.beside(scope))
        })
        .map(|value| (value.for_host(), budget.effects.reports.take()))
    }

    /// Evaluates the whole module, into a tree keyed as its values are referred to. A resource
    /// shows what is written or in the state, and a module call its outputs.
    ///
    /// ```
    /// use hil_eval::Scope;
    /// use hil_eval::terraform::Module;
    ///
    /// let done = Module::open("examples/terraform/shop")?.interpolate(&Scope::new())?;
    /// assert_eq!(done.unknown_keys()[0], "aws_subnet.zone[0].vpc_id");
    /// # Ok::<(), hil_eval::Error>(())
    /// ```
    pub fn interpolate(&self, scope: &Scope) -> Result<Interpolated> {
        self.render(scope, false)
    }

    /// If it `keeps_going`, what fails is left out of the result, and only a limit is an error.
    pub(crate) fn render(&self, scope: &Scope, keeps_going: bool) -> Result<Interpolated> {
        let budget = scope.budget(self.inputs.bytes);
        let (tree, failures) = self.in_session(scope, &budget, None, |it| it.tree(keeps_going))?;
        let max_bytes = scope.limits().bytes_for(tree.sources().end());
        let mut done = Interpolated::new(tree, None, failures, max_bytes)?;
        done.warnings = budget.effects.reports.take();
        Ok(done)
    }

    /// Lists every resource instance, those of called modules too, and checks the conditions.
    ///
    /// What fails is unknown, with its error among the [diagnostics](Resources::diagnostics). Only a limit is an error.
    ///
    /// ```
    /// use hil_eval::Scope;
    /// use hil_eval::terraform::{Action, Module};
    ///
    /// let resources = Module::open("examples/terraform/shop")?.resources(&Scope::new())?;
    /// let first = &resources.instances()[0];
    /// assert_eq!((first.address.as_str(), first.action), ("aws_subnet.zone[0]", Action::Create));
    /// assert_eq!(*first.references, ["aws_vpc.main"]);
    /// # Ok::<(), hil_eval::Error>(())
    /// ```
    pub fn resources(&self, scope: &Scope) -> Result<Resources> {
        self.list(scope, true)
    }

    /// The instances and the root outputs beside those of the state. It checks no condition.
    #[cfg(feature = "plan")]
    pub(crate) fn compare_with_state(&self, scope: &Scope) -> Result<Comparison> {
        self.list(scope, false).and_then(Comparison::of)
    }

    fn list(&self, scope: &Scope, is_full: bool) -> Result<Resources> {
        let budget = scope.budget(self.inputs.bytes);
        self.in_session(scope, &budget, None, |session| {
            (session.keeps_going, session.spares_installed) = (is_full, !is_full);
            session
                .diagnostics
                .get_mut()
                .extend(self.diagnostics.iter().cloned().chain(budget.effects.reports.take()));
            listing::list(session, is_full)
        })
    }

    /// Adds what is wrong with it for every input. `scope` is prepared for that, and `used` has what
    /// the configs beside it name.
    pub(crate) fn check(&self, scope: &Scope, used: Vec<Path>, found: &mut Found) -> Result<()> {
        let budget = scope.budget(self.inputs.bytes);
        self.in_session(scope, &budget, None, |session| {
            session.graph.counts_depends_on = true;
            super::check::check(session, &used, found)
        })
    }

    /// Whether `document` is meant as Terraform's state, or as the output of `terraform show -json`.
    #[cfg(feature = "plan")]
    pub(crate) fn is_state(document: &Document) -> bool {
        crate::state::is_terraform(document)
    }

    /// What the module's own files refer to, once each, sorted by full key. In the keys that use
    /// them, `[*]` stands for every instance. A span counts from the start of its file.
    pub fn variables(&self) -> Vec<Variable> {
        references::variables(&self.folders.root.declarations)
    }

    /// `scope` with this module in it, so that any config or expression can refer to its values.
    ///
    /// Each is computed when it is read, and one that fails is an error only there.
    ///
    /// ```
    /// use hil_eval::terraform::Module;
    /// use hil_eval::{RawConfig, Scope};
    ///
    /// let module = Module::open("examples/terraform/shop")?;
    /// let raw = RawConfig::new(serde_json::json!({"allow": "${aws_vpc.main.cidr_block}"}))?;
    /// let done = raw.interpolate(&module.scope_for(&raw, &Scope::new())?)?;
    /// assert_eq!(done.config().get(&"allow".parse()?), Some("10.0.0.0/16".into()));
    /// # Ok::<(), hil_eval::Error>(())
    /// ```
    pub fn scope_for(&self, _config: &RawConfig, scope: &Scope) -> Result<Scope> {
        Ok(self.beside(scope))
    }

    /// The same as [`Module::scope_for`].
    pub fn scope_for_expression(
        &self,
        config: &RawConfig,
        _expression: &Expression,
        scope: &Scope,
    ) -> Result<Scope> {
        self.scope_for(config, scope)
    }

    pub(crate) fn beside(&self, scope: &Scope) -> Scope {
        let mut scope = scope.clone();
        scope.lazy.module = Some(Arc::new(self.clone()));
        scope
    }

    /// Whether `pattern` matches anything in the module. What fails, is unknown or needs an
    /// impure call counts as a match.
    pub fn matches(&self, pattern: &Path, scope: &Scope) -> bool {
        let found = self.in_session(scope, &scope.budget(self.inputs.bytes), None, |session| {
            let mut items = session.folders.root.declarations.items_under(&[]);
            items.retain(|item| pattern.overlaps(&item.address));
            let holds = |(item, value): (&&Item, Value)| {
                let inside = pattern.get(item.address.len()..).unwrap_or_default();
                !matches!(value.marked_at(inside, Mark::Sensitive), Ok(None))
            };
            let values = session.budget.effects.untaken(|| session.values_of(&items))?;
            Ok(items.iter().zip(values).any(holds))
        });
        found.unwrap_or(true)
    }

    pub(super) fn in_session<T>(
        &self,
        scope: &Scope,
        budget: &Budget<'_>,
        query: Option<&Expression>,
        work: impl FnOnce(&mut Session<'_>) -> Result<T>,
    ) -> Result<T> {
        let has_computed_source =
            self.folders.all().any(|it| it.declarations.items.iter().any(is_computed));
        let resolved =
            has_computed_source.then(|| self.with_computed_sources(scope, budget)).transpose()?;
        resolved.as_ref().unwrap_or(self).in_plain_session(scope, budget, query, work)
    }

    fn in_plain_session<T>(
        &self,
        scope: &Scope,
        budget: &Budget<'_>,
        query: Option<&Expression>,
        work: impl FnOnce(&mut Session<'_>) -> Result<T>,
    ) -> Result<T> {
        let overrides = ModuleOverrides::new(&self.inputs, scope)?;
        let sandbox = Sandbox::new(&self.folders, scope, query, self.has_secrets)?;
        work(&mut Session::new(&self.folders, &overrides, &sandbox, budget))
    }

    /// This module with the folders of the calls whose `source` reads a variable.
    fn with_computed_sources(&self, scope: &Scope, budget: &Budget<'_>) -> Result<Self> {
        let mut module = self.clone();
        loop {
            let (mut folders, mut warnings) = (Folders::clone(&module.folders), Vec::new());
            module.in_plain_session(scope, budget, None, |session| {
                let mut found = Vec::new();
                session.find_sources(&session.root, &mut found);
                for KnownSource { key, caller, call, source } in found {
                    if is_local(&source) {
                        let from_root = caller
                            .path
                            .strip_prefix(&folders.root.path)
                            .map(|it| folders.given_root().join(it));
                        let number = folders.add(
                            joined(&from_root.unwrap_or_else(|_| caller.path.clone()), &source),
                            caller.bounds.clone(),
                        );
                        folders.resolved.insert(
                            key,
                            Target { number, is_installed: false, relative_path: source },
                        );
                    } else {
                        self.installed.add(&mut folders, &key, call, &source, &mut warnings);
                    }
                }
                budget.spend_steps(1)
            })?;
            if folders.resolved.len() == module.folders.resolved.len() {
                budget.effects.reports.borrow_mut().extend(warnings);
                return Ok(module);
            }
            self.installed.add_all(&mut folders, &mut Vec::new());
            module.has_secrets |= measure(&folders).0;
            Arc::make_mut(&mut module.inputs)
                .state
                .iter_mut()
                .for_each(|state| Arc::make_mut(state).follow_moves(&folders));
            module.folders = Arc::new(folders);
        }
    }
}

impl LazyModule for Module {
    fn input_bytes(&self) -> u64 {
        self.inputs.bytes
    }

    fn roots(&self) -> Option<&Arc<[Text]>> {
        self.folders.root.declarations.names_under(&[])
    }

    fn reaches(&self, pattern: &Path) -> bool {
        self.folders.root.declarations.items.iter().any(|item| pattern.overlaps(&item.address))
    }

    fn open(
        &self,
        scope: &Scope,
        budget: &Budget<'_>,
        work: &mut dyn FnMut(&ModuleNames<'_>),
    ) -> Result<()> {
        self.in_session(scope, budget, None, |session| {
            session.with_names(Caller::Config, work);
            Ok(())
        })
    }
}

/// Whether the files make anything sensitive, and their size.
fn measure(folders: &Folders) -> (bool, u64) {
    let all = || folders.all().map(|folder| &folder.declarations);
    let has_secrets =
        all().any(|it| it.calls.has_sensitive || it.items.iter().any(Item::may_be_sensitive));
    (has_secrets, all().flat_map(|it| &it.files).map(|file| file.text.len() as u64).sum())
}

/// The value as OpenTofu would read it, with each sentinel made unknown.
fn with_unknowns(name: &str, value: impl Serialize) -> Result<Value> {
    let address = Path::from_iter(["var", name]);
    let value = Scope::new().captured_at(&address, value)?;
    value.check_numbers().map_err(|limit| Error::new(limit).under_key(&address))?;
    Ok(value.without_spellings())
}

/// Shows no values, which may be secret.
impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Module").field("folder", &self.folders.root.path).finish_non_exhaustive()
    }
}
