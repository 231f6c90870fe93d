//! What the host lets expressions see of the world, apart from the scope's values.

#[cfg(feature = "time")]
mod clock;
#[cfg(feature = "files")]
mod folders;

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::{Functions, Scope};
use crate::error::Hint;

use crate::error::{Error, ErrorKind, Result};
use crate::limits::Limits;
use crate::value::{Origin, Path, Type, Unknown, Value};

#[derive(Clone, Default)]
pub(crate) struct Host {
    pub limits: Limits,
    pub functions: Functions,
    pub environment: Environment,
    /// The sensitive patterns that reach into the environment, such as `env.TOKEN`.
    pub secret_variables: Vec<Path>,
    #[cfg(feature = "files")]
    pub readable: folders::Folders,
    #[cfg(feature = "time")]
    pub clock: clock::Clock,
    pub has_impure_functions: bool,
    pub defers_impure: bool,
    pub interrupt: Option<Arc<AtomicBool>>,
}

#[derive(Clone, Default)]
pub(crate) enum Environment {
    #[default]
    Closed,
    Process,
    Given(Arc<HashMap<String, String>>),
    /// Every variable is unknown, to be read at a later stage.
    Deferred {
        is_allowed: bool,
    },
}

impl Host {
    /// Keeps `pattern` if it names variables of an open environment, whether or not they are set.
    pub fn mark_variables(&mut self, pattern: &Path) -> bool {
        let does_match = self.environment.is_allowed()
            && pattern.len() <= 2
            && pattern.first() == Some(&"env".into());
        self.secret_variables.extend(does_match.then(|| pattern.clone()));
        does_match
    }

    /// The environment's variable `name`, if it is set, with its mark.
    pub fn variable(&self, name: &str) -> Result<Option<Value>> {
        let path = ["env".into(), name.into()];
        let is_secret = self.secret_variables.iter().any(|pattern| pattern.overlaps(&path));
        Ok(self.environment.read(name)?.map(|value| value.sensitive_if(is_secret)))
    }
}

impl Environment {
    pub fn is_allowed(&self) -> bool {
        !matches!(self, Self::Closed | Self::Deferred { is_allowed: false })
    }

    /// The variable `name`, if it is set.
    pub fn read(&self, name: &str) -> Result<Option<Value>> {
        match self {
            Self::Closed => Err(Error::new(ErrorKind::NotAllowed(
                "reading the environment is not allowed".into(),
            ))
            .with_hint(Hint::AllowEnv)),
            Self::Deferred { .. } => {
                let origin = Origin::input(["env", name].into_iter().collect());
                Ok(Some(Unknown::new(Type::String).with_origin(origin).into()))
            }
            Self::Given(variables) => Ok(variables.get(name).map(|text| text.as_str().into())),
            // No variable has such a name, and the system would refuse to look for it.
            Self::Process if name.is_empty() || name.contains(['=', '\0']) => Ok(None),
            Self::Process => match std::env::var(name) {
                Ok(text) => Ok(Some(text.into())),
                Err(std::env::VarError::NotPresent) => Ok(None),
                Err(_) => {
                    Err(ErrorKind::NotAllowed("this environment variable is not UTF-8".into())
                        .into())
                }
            },
        }
    }
}

#[cfg(any(feature = "crypto", feature = "hashes", feature = "time"))]
impl super::Function {
    /// A function that gives another string on each call, or unknown if the host defers it.
    pub(crate) fn varying(name: &str, body: fn(&super::Arguments<'_>) -> Result<Value>) -> Self {
        use crate::value::Type;
        Self::new(name, move |args| match args.evaluator.scope.host().defers_impure {
            true => Ok(args.unknown(Type::String).into()),
            false => body(args),
        })
        .returns(Type::String)
    }
}

impl Scope {
    /// Adds a function. It takes the place of a built-in of the same name, which stays available
    /// as `core::name`. [`Function`](super::Function) has an example.
    pub fn register(&mut self, function: super::Function) -> &mut Self {
        self.host_mut().has_impure_functions |= function.is_impure;
        self.host_mut().functions.insert(super::Function { is_hosts: true, ..function });
        self
    }

    /// Lets `env.NAME` and `env()` read the process's environment.
    pub fn allow_env(&mut self) -> &mut Self {
        self.host_mut().environment = Environment::Process;
        self
    }

    /// Lets `env.NAME` read these variables, and no others.
    ///
    /// ```
    /// use hil_eval::{Expression, Scope};
    ///
    /// let mut scope = Scope::new();
    /// scope.set_env([("REGION", "eu")]);
    /// let code = Expression::parse(r#""${env.REGION}-${try(env.PATH, 1)}""#)?;
    /// assert_eq!(code.evaluate(&scope)?, "eu-1".into());
    /// # Ok::<(), hil_eval::Error>(())
    /// ```
    pub fn set_env(
        &mut self,
        variables: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>,
    ) -> &mut Self {
        let variables = variables.into_iter().map(|(name, text)| (name.into(), text.into()));
        self.host_mut().environment = Environment::Given(Arc::new(variables.collect()));
        self
    }

    /// Makes the functions whose result differs from call to call give unknown, as a plan needs.
    /// They are `timestamp`, `uuid`, `bcrypt`, and the host's [impure](super::Function::impure) ones.
    ///
    /// ```
    /// use hil_eval::{Expression, Scope};
    ///
    /// let mut scope = Scope::new();
    /// scope.defer_impure_functions();
    /// # #[cfg(feature = "hashes")]
    /// assert!(Expression::parse("uuid()")?.evaluate(&scope)?.is_unknown());
    /// # Ok::<(), hil_eval::Error>(())
    /// ```
    pub fn defer_impure_functions(&mut self) -> &mut Self {
        self.host_mut().defers_impure = true;
        self
    }

    /// The limits of evaluation.
    pub fn limits(&self) -> &Limits {
        &self.host().limits
    }

    /// Replaces the limits of evaluation.
    pub fn set_limits(&mut self, limits: Limits) -> &mut Self {
        self.host_mut().limits = limits;
        self
    }

    /// Makes evaluation stop with [`ErrorKind::Interrupted`] soon after `flag` becomes true.
    pub fn set_interrupt(&mut self, flag: Arc<AtomicBool>) -> &mut Self {
        self.host_mut().interrupt = Some(flag);
        self
    }
}
