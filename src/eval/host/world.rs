//! The limits, the environment, the folders and the clock of a scope.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use crate::error::Hint;

use crate::error::{Error, ErrorKind, Result};
use crate::limits::Limits;
use crate::value::{Origin, Path, Text, Type, Unknown, Value};

#[derive(Clone, Default)]
pub(crate) struct Host {
    pub limits: Limits,

    pub environment: Environment,
    /// The sensitive patterns that reach into the environment, such as `env.TOKEN`.
    pub secret_variables: Vec<Path>,
    #[cfg(feature = "files")]
    pub readable: super::folders::Folders,
    #[cfg(feature = "time")]
    pub clock: super::clock::Clock,

    pub defers_impure: bool,
    /// Whether code is checked for all inputs, and not run for some.
    pub is_checking: bool,
    pub interrupt: Option<Arc<AtomicBool>>,
}

#[derive(Clone, Default)]
pub(crate) enum Environment {
    #[default]
    Closed,
    Process,
    Given(Arc<HashMap<String, String>>),
    /// The variables of files, under those that are open already.
    OverFiles(Arc<Environment>, Arc<HashMap<Text, Value>>),
    /// Every variable is unknown, to be read at a later stage.
    Deferred {
        is_allowed: bool,
    },
    /// For a check, where any variable may be set, even over a file if the process's own `win`.
    Unknown {
        win: bool,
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

    /// This one if it is open, and else one with no variables.
    pub fn or_empty(&self) -> Self {
        if self.is_allowed() { self.clone() } else { Self::Given(Arc::default()) }
    }

    /// The names of its variables that start with `prefix`.
    pub fn names_with(&self, prefix: &str) -> Vec<String> {
        let mut names: Vec<String> = match self {
            Self::Given(variables) => variables.keys().cloned().collect(),
            Self::OverFiles(open, files) => open
                .names_with(prefix)
                .into_iter()
                .chain(files.keys().map(Text::to_string))
                .collect(),
            Self::Process => {
                std::env::vars_os().map(|(name, _)| name.to_string_lossy().into()).collect()
            }
            Self::Closed | Self::Deferred { .. } | Self::Unknown { .. } => Vec::new(),
        };
        names.retain(|name| name.starts_with(prefix));
        names
    }

    /// The variable `name`, if it is set.
    pub fn read(&self, name: &str) -> Result<Option<Value>> {
        match self {
            Self::Closed => Err(Error::new(ErrorKind::NotAllowed(
                "reading the environment is not allowed".into(),
            ))
            .with_hint(Hint::AllowEnv)),
            Self::Deferred { .. } | Self::Unknown { .. } => {
                let origin = Origin::input(["env", name].into_iter().collect());
                Ok(Some(Unknown::new(Type::String).with_origin(origin).into()))
            }
            Self::OverFiles(open, files)
                if matches!(**open, Self::Unknown { win: false })
                    && let Some(given) = files.get(name) =>
            {
                Ok(Some(given.clone()))
            }
            Self::OverFiles(open, files) => {
                Ok(open.read(name)?.or_else(|| files.get(name).cloned()))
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
