//! A module as hosts see it.

use std::fmt;
use std::sync::Arc;

use serde::Serialize;

use super::declarations::Item;
use super::load::{Folders, variable_files};
use super::outside::Caller;
use super::overrides::{Input, Inputs, ModuleOverrides};
use super::references;
use super::sandbox::Sandbox;
use super::session::Session;
use crate::code::Variable;
use crate::config::{Interpolated, RawConfig};
use crate::document::{Document, Shape};
use crate::error::{Error, ErrorKind, Result, suggest};
use crate::eval::{Budget, LazyModule, ModuleNames, Scope};
use crate::expression::Expression;
use crate::options::Options;
use crate::state;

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
    folders: Arc<Folders>,
    inputs: Arc<Inputs>,
    /// Whether its files or marks make anything sensitive.
    has_secrets: bool,
}

impl Module {
    /// Reads the module in `folder`, its automatic variable files, and the local modules it calls.
    pub fn open(folder: impl AsRef<std::path::Path>) -> Result<Self> {
        Self::open_with(folder, &Options::new())
    }

    /// Like [`Module::open`], with other limits, or marks by address. The markers are always `${…}`.
    pub fn open_with(folder: impl AsRef<std::path::Path>, options: &Options) -> Result<Self> {
        let has_marks = options.secrets().next().is_some();
        let folders = Folders::read(folder.as_ref(), &options.limits)
            .map_err(|error| if has_marks { error.without_excerpts() } else { error })?;
        let all = || folders.all().map(|folder| &folder.declarations);
        let files = || all().flat_map(|declarations| &declarations.files);
        let has_secrets = has_marks
            || all().any(|declarations| declarations.items.iter().any(Item::may_be_sensitive))
            || all().any(|declarations| declarations.calls.has_sensitive);
        let bytes = files().map(|file| file.text.len() as u64).sum();
        let inputs = Inputs { marks: options.marks.clone(), bytes, ..Inputs::default() };
        let mut module = Self { folders: Arc::new(folders), inputs: Arc::new(inputs), has_secrets };
        for file in variable_files(folder.as_ref(), &options.limits)? {
            module.set_variables(&file)?;
        }
        Ok(module)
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

    /// Takes the values of a variable file. Those that the module does not declare are skipped.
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
            }
        }
        Ok(())
    }

    fn set(&mut self, name: &str, input: Input) -> Result<()> {
        if !self.has_variable(name) {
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
        let instances = state::instances(state)?.into_iter().map(|instance| {
            let (address, attributes) = (instance.address.path(), instance.attributes.to_value());
            attributes.check_numbers().map_err(|limit| Error::new(limit).under_key(&address))?;
            Ok((address, attributes.without_spellings()))
        });
        let inputs = Arc::make_mut(&mut self.inputs);
        inputs.state = instances.collect::<Result<_>>()?;
        inputs.bytes += state.sources().end();
        self.has_secrets |= self.inputs.state.values().any(Value::contains_sensitive);
        Ok(())
    }

    /// Evaluates an expression as if it stood in the module. It may also read `output.name`, and
    /// look inside a local module: `module.net.aws_vpc.main.cidr_block`.
    pub fn evaluate(&self, expression: &Expression, scope: &Scope) -> Result<Value> {
        let budget = scope.budget(self.inputs.bytes + expression.text().len() as u64);
        self.in_session(scope, &budget, Some(expression), |session| {
            session.answer(expression, self.beside(scope))
        })
        .map(Value::for_host)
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
        let (tree, failures) =
            self.in_session(scope, &scope.budget(self.inputs.bytes), None, |it| {
                it.tree(keeps_going)
            })?;
        let max_bytes = scope.limits().bytes_for(tree.sources().end());
        Interpolated::new(tree, None, failures, max_bytes)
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

    fn in_session<T>(
        &self,
        scope: &Scope,
        budget: &Budget<'_>,
        query: Option<&Expression>,
        work: impl FnOnce(&Session<'_>) -> Result<T>,
    ) -> Result<T> {
        let overrides = ModuleOverrides::new(&self.inputs, scope)?;
        let sandbox = Sandbox::new(&self.folders, scope, query, self.has_secrets)?;
        work(&Session::new(&self.folders, &overrides, &sandbox, budget))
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
