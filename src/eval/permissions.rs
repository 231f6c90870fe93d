//! The methods of a scope that say what expressions may call, read and spend.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::function::Function;
use super::host::Environment;
use super::scope::Scope;
use crate::limits::Limits;

impl Scope {
    /// Adds a function. It takes the place of a built-in of the same name, which stays available
    /// as `core::name`. [`Function`] has an example.
    pub fn register(&mut self, function: Function) -> &mut Self {
        Arc::make_mut(&mut self.functions).insert(Function { is_hosts: true, ..function });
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
    /// They are `timestamp`, `uuid`, `bcrypt`, and the host's [impure](Function::impure) ones.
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

    /// Makes all that is not given unknown: `var`, the environment, sources and impure calls.
    pub(crate) fn prepare_for_check(&mut self) {
        self.defer_impure_functions().source("var", |_| Ok(None));
        let host = self.host_mut();
        host.is_checking = true;
        let unknown =
            Environment::Unknown { win: matches!(host.environment, Environment::Process) };
        host.environment = match &host.environment {
            Environment::Given(given) => {
                let given =
                    given.iter().map(|(name, text)| (name.as_str().into(), text.as_str().into()));
                Environment::OverFiles(unknown.into(), Arc::new(given.collect()))
            }
            _ => unknown,
        };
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

    /// Makes evaluation stop with [`ErrorKind::Interrupted`](crate::ErrorKind::Interrupted) soon after `flag` becomes true.
    pub fn set_interrupt(&mut self, flag: Arc<AtomicBool>) -> &mut Self {
        self.host_mut().interrupt = Some(flag);
        self
    }

    /// Lets the file functions read inside `folder`, which must exist. Call it once for each folder.
    ///
    /// An expression's paths start from its document's folder, or else from the working directory.
    /// One that leads outside the allowed folders, by `..` or by a symbolic link, fails with
    /// [`ErrorKind::NotAllowed`](crate::ErrorKind::NotAllowed), which `try` does not catch.
    ///
    /// ```
    /// use hil_eval::{ErrorKind, Expression, Scope};
    ///
    /// let mut scope = Scope::new();
    /// scope.allow_read("examples/files")?;
    /// let inside = Expression::parse(r#"file("examples/files/hello.txt")"#)?;
    /// assert_eq!(inside.evaluate(&scope)?, "Hello\n".into());
    /// let outside = Expression::parse(r#"file("Cargo.toml")"#)?;
    /// assert!(matches!(outside.evaluate(&scope).unwrap_err().kind(), ErrorKind::NotAllowed(_)));
    /// # Ok::<(), hil_eval::Error>(())
    /// ```
    #[cfg(feature = "files")]
    pub fn allow_read(&mut self, folder: impl AsRef<std::path::Path>) -> crate::Result<&mut Self> {
        self.host_mut().readable.add(folder.as_ref())?;
        Ok(self)
    }

    /// Makes `timestamp()` and `plantimestamp()` give `time`, so that results can be reproduced.
    ///
    /// Otherwise `timestamp()` reads the system's clock on each call, and `plantimestamp()` reads
    /// it once for this scope and all its clones.
    ///
    /// ```
    /// use std::time::{Duration, UNIX_EPOCH};
    /// use hil_eval::{Expression, Scope};
    ///
    /// let mut scope = Scope::new();
    /// scope.fix_clock(UNIX_EPOCH + Duration::from_secs(86_400));
    /// let now = Expression::parse("timestamp()")?.evaluate(&scope)?;
    /// assert_eq!(now, "1970-01-02T00:00:00Z".into());
    /// # Ok::<(), hil_eval::Error>(())
    /// ```
    #[cfg(feature = "time")]
    pub fn fix_clock(&mut self, time: std::time::SystemTime) -> &mut Self {
        self.host_mut().clock = super::host::Clock::Fixed(time);
        self
    }
}
