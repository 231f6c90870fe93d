//! A project whose files are read, and what can be asked of it.

use std::fmt;

use crate::code::Variable;
use crate::config::{Interpolated, RawConfig, view_matches};
use crate::error::{Diagnostic, Error, ErrorKind, Hint, Result};
use crate::eval::Scope;
use crate::expression::Expression;
use crate::options::Options;
#[cfg(feature = "plan")]
use crate::plan::Planner;
#[cfg(feature = "terraform")]
use crate::terraform::Module;
use crate::value::{Mark, Path, Value};

/// Layered files, with the values and the Terraform module that they refer to.
///
/// The command and [`Loader`](crate::Loader) both work through it.
///
/// ```
/// use hil_eval::{Input, Options, Project, Scope};
///
/// let project = Project::builder(Scope::new(), Options::new())
///     .layer(Input::text("app.json", r#"{"url": "//${var.host}", "port": "${1 + true}"}"#))
///     .var("host", "db")
///     .keep_going()
///     .open()?;
/// let done = &project.interpolate()?[0];
/// assert_eq!(done.outcome(&"url".parse()?).unwrap()?, "//db".into());
/// let error = done.outcome(&"port".parse()?).unwrap().unwrap_err();
/// assert_eq!(error.diagnostics()[0].location().unwrap().to_string(), "app.json:1:41");
/// # Ok::<(), hil_eval::Error>(())
/// ```
#[derive(Clone)]
pub struct Project {
    pub(super) scope: Scope,
    pub(super) options: Options,
    pub(super) configs: Vec<RawConfig>,
    /// For each config, the document of the first file that it starts from.
    pub(super) positions: Vec<Option<usize>>,
    #[cfg(feature = "terraform")]
    pub(super) module: Option<Module>,
    /// The marks that must match something, and match nothing in the scope.
    pub(super) unmatched: Vec<(Mark, Path)>,
    pub(super) keeps_going: bool,
    /// Those of the dotenv files and the module.
    pub(super) warnings: Vec<Diagnostic>,
}

impl Project {
    /// The values, with the marks on them and the module among them.
    pub fn scope(&self) -> &Scope {
        &self.scope
    }

    /// The scope, for giving further values.
    pub fn scope_mut(&mut self) -> &mut Scope {
        &mut self.scope
    }

    /// The options that it was read with.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// The merged layers: one config, or one for each document of a lone file that holds several.
    pub fn configs(&self) -> &[RawConfig] {
        &self.configs
    }

    /// Makes the project fit for `planner`: it defers impure functions, and does
    /// [`Planner::prepare`] to each config and [`Planner::prepare_scope`] to the scope.
    #[cfg(feature = "plan")]
    pub(super) fn prepare_for(&mut self, planner: &Planner) -> Result<()> {
        self.scope.defer_impure_functions();
        self.configs.iter_mut().for_each(|config| *config = planner.prepare(config));
        planner.prepare_scope(&mut self.scope)
    }

    /// The Terraform module, with its variables set.
    #[cfg(feature = "terraform")]
    pub fn module(&self) -> Option<&Module> {
        self.module.as_ref()
    }

    /// The warnings of reading and merging the files. Each result has them too.
    pub fn warnings(&self) -> Vec<Diagnostic> {
        self.warnings
            .iter()
            .chain(self.configs.iter().flat_map(|config| &*config.warnings))
            .cloned()
            .collect()
    }

    /// Evaluates an expression that may refer to the config, the scope and the module.
    pub fn evaluate(&self, expression: &Expression) -> Result<Value> {
        self.evaluate_with_warnings(expression).map(|(value, _)| value)
    }

    /// Like [`Project::evaluate`], with the warnings of the module's values that it has read.
    pub fn evaluate_with_warnings(
        &self,
        expression: &Expression,
    ) -> Result<(Value, Vec<Diagnostic>)> {
        match self.configs.as_slice() {
            #[cfg(feature = "terraform")]
            [] if let Some(module) = &self.module => {
                module.evaluate_with_warnings(expression, &self.scope)
            }
            [] => Ok((expression.evaluate(&self.scope)?, Vec::new())),
            [config] => config.evaluate_with_warnings(expression, &self.scope),
            _ => Err(ErrorKind::Usage(
                "an expression can refer to one document, but the file holds several".into(),
            )
            .into()),
        }
    }

    /// Fills in each config, or the module if there is none. All errors come at once, unless the
    /// project [keeps going](crate::ProjectBuilder::keep_going). A document that `omit()` removes has no result.
    pub fn interpolate(&self) -> Result<Vec<Interpolated>> {
        // An error could show what a misspelt mark was meant to hide, so the marks are checked first.
        let keeps_going = self.keeps_going || !self.unmatched.is_empty();
        let mut results = match self.configs.as_slice() {
            #[cfg(feature = "terraform")]
            [] if let Some(module) = &self.module => vec![module.render(&self.scope, keeps_going)?],
            configs => {
                Error::gather(configs.iter().map(|config| config.render(&self.scope, keeps_going)))?
            }
        };
        self.check_marks_by(|pattern| {
            results.iter().any(|done| view_matches(done.tree().view(), pattern))
                || self.is_in_module(pattern)
        })?;
        results
            .iter_mut()
            .zip(&self.positions)
            .for_each(|(done, position)| done.position = *position);
        results.retain(|done| !done.is_omitted);
        if let Some(first) = results.first_mut() {
            first.warnings.splice(..0, self.warnings.iter().cloned());
        }
        if self.keeps_going {
            Ok(results)
        } else {
            Error::gather(results.into_iter().map(Interpolated::or_errors))
        }
    }

    /// Fails on a sensitive path or a set that matches nothing, as it is likely misspelt.
    ///
    /// Opening finds those that miss all that is written, and interpolating finds the rest. This
    /// finds them too, and computes only the values that they lead into.
    pub fn check_marks(&self) -> Result<()> {
        self.check_marks_by(|pattern| {
            self.is_in_module(pattern)
                || self.configs.iter().any(|config| config.matches(pattern, &self.scope))
        })
    }

    pub(super) fn check_marks_by(&self, matches: impl Fn(&Path) -> bool) -> Result<()> {
        let Some((mark, pattern)) = self.unmatched.iter().find(|(_, pattern)| !matches(pattern))
        else {
            return Ok(());
        };
        let (what, hint) = match mark {
            Mark::Sensitive => ("sensitive path", Hint::CheckSensitivePath),
            Mark::Set => ("set", Hint::CheckSetPath),
        };
        let message = format!("the {what} `{pattern}` matches nothing in the scope or the files");
        Err(Error::new(ErrorKind::Usage(message.into())).with_hint(hint))
    }

    #[cfg_attr(not(feature = "terraform"), expect(unused_variables))]
    fn is_in_module(&self, pattern: &Path) -> bool {
        #[cfg(feature = "terraform")]
        if let Some(module) = &self.module {
            return module.matches(pattern, &self.scope);
        }
        false
    }

    /// What each config in turn refers to, or the module if there is none.
    ///
    /// The text of a sensitive key may only look like a reference, so of those in one, only the
    /// ones that start with a name of the scope are listed. The same goes for a lone undefined
    /// name inside a call of `sensitive`.
    pub fn variables(&self) -> Vec<Variable> {
        #[cfg(feature = "terraform")]
        if let (Some(module), []) = (&self.module, self.configs.as_slice()) {
            return module.variables();
        }
        let shown = |config: &RawConfig| config.variables_where(|root| self.scope.is_root(root));
        self.configs.iter().flat_map(shown).collect()
    }
}

/// Shows no text, which may hold a secret.
impl fmt::Debug for Project {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Project")
            .field("scope", &self.scope)
            .field("configs", &self.configs)
            .finish_non_exhaustive()
    }
}
