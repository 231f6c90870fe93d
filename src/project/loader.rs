//! From layered files to the host's own types.

use std::fmt;
use std::path::PathBuf;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::builder::ProjectBuilder;
use super::input::Input;
use super::open::Project;
use crate::config::{Change, Interpolated};
use crate::document::Document;
use crate::error::{Error, Result};
use crate::eval::Scope;
use crate::options::Options;
use crate::syntax::Delimiters;

/// Merges layers of configuration, fills in their expressions, and reads the result into a type.
///
/// Later layers win. Maps merge at every depth before anything is evaluated, and a key that refers
/// to itself sees the layer below. Expressions read no environment variable or file unless that is
/// allowed. Files are read, and mistakes reported, by [`Loader::load`], so calling it again reloads.
///
/// ```
/// #[derive(serde::Deserialize)]
/// struct Settings {
///     url: String,
///     port: u16,
/// }
///
/// let settings: Settings = hil_eval::Loader::new()
///     .text("base.json", r#"{"url": "http://$<var.host>:$<port>", "port": 80}"#)
///     .optional_file("no-such-overrides.json")
///     .layer(serde_json::json!({"port": "$<port + 8000>"}))
///     .value("var.host", "localhost")
///     .load()?;
/// assert_eq!((settings.url.as_str(), settings.port), ("http://localhost:8080", 8080));
/// # Ok::<(), hil_eval::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Loader {
    project: ProjectBuilder,
    /// What went wrong in the builder's methods.
    mistakes: Option<Error>,
}

impl Default for Loader {
    fn default() -> Self {
        Self::with_scope(Scope::new())
    }
}

impl Loader {
    /// A loader with no layers and an empty scope.
    pub fn new() -> Self {
        Self::default()
    }

    /// A loader that starts from the values, functions, permissions and limits of `scope`.
    pub fn with_scope(scope: Scope) -> Self {
        let options = Options::new().limits(*scope.limits());
        let mut project = Project::builder(scope, options);
        project.wants_one_config = true;
        Self { project, mistakes: None }
    }

    /// Adds a file, in the format of its extension.
    pub fn file(self, path: impl Into<PathBuf>) -> Self {
        self.with_layer(Input::file(path))
    }

    /// Adds a file that may be absent. One that exists and cannot be read is still an error.
    pub fn optional_file(self, path: impl Into<PathBuf>) -> Self {
        self.with_layer(Input::file(path).optional())
    }

    /// Adds text as if it were the file `name`, whose extension gives the format.
    pub fn text(self, name: &str, text: &str) -> Self {
        self.with_layer(Input::text(name, text))
    }

    /// Adds any `Serialize` data, such as defaults. Its strings are templates, as a file's are.
    pub fn layer(self, data: impl Serialize) -> Self {
        let document = Document::capture(data, self.project.scope.limits());
        self.with_layer(Input::of_outcome(document))
    }

    /// Adds a document with its positions, such as one that a [`Reader`] took from a stream.
    ///
    /// [`Reader`]: crate::Reader
    pub fn document(self, document: Document) -> Self {
        self.with_layer(document.into())
    }

    /// Adds any `Serialize` data whose strings are plain text, such as parsed arguments. Messages call it `name`.
    pub fn literal(self, name: &str, data: impl Serialize) -> Self {
        let document = Document::capture(data, self.project.scope.limits());
        self.with_layer(Input::of_outcome(document.map(|document| document.into_literal(name))))
    }

    /// Gives `env.NAME`, and [`Loader::env_prefix`], the variables of a dotenv file. A later file wins.
    pub fn env_file(self, path: impl Into<PathBuf>) -> Self {
        Self { project: self.project.env_file(Input::file(path)), ..self }
    }

    /// Lays the variables that start with `prefix` over all the layers: with `APP_`, `APP_DB__HOST`
    /// overrides `db.host`. It needs no [`Loader::allow_env`], and a value is never a template.
    pub fn env_prefix(self, prefix: &str) -> Self {
        Self { project: self.project.env_prefix(prefix), ..self }
    }

    /// Overrides one key, such as `apps[1].port`, over the layers and the environment.
    ///
    /// A string is read as [`ProjectBuilder::set`] reads it, so `"8080"` over a number is a number.
    /// Any other value stays as it is. Neither is ever a template.
    pub fn set(self, path: &str, value: impl Serialize) -> Self {
        let value =
            Document::capture(value, self.project.scope.limits()).map(|it| it.view().to_value());
        let change = value.map(|it| {
            if it.exposed().as_str().is_some() { Change::Text(it) } else { Change::Data(it) }
        });
        self.with_override("set", path, change)
    }

    /// Removes one key, in order with [`Loader::set`].
    pub fn unset(self, path: &str) -> Self {
        self.with_override("unset", path, Ok(Change::Unset))
    }

    /// Merges the lists that `pattern` matches by `fields`, as [`ProjectBuilder::merge_key`] does.
    pub fn merge_key(
        self,
        pattern: &str,
        fields: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Self {
        match pattern.parse() {
            Ok(pattern) => Self { project: self.project.merge_key(pattern, fields), ..self },
            Err(error) => self.noting(Err(Error::from(error))),
        }
    }

    /// Gives expressions a value to refer to, as [`Scope::insert`] does. It is never a template.
    pub fn value(mut self, key: &str, value: impl Serialize) -> Self {
        let inserted = self.project.scope.insert(key, value);
        self.noting(inserted)
    }

    /// Lets `env.NAME` read the process's environment.
    pub fn allow_env(mut self) -> Self {
        self.project.scope.allow_env();
        self
    }

    /// Lets the file functions read inside `folder`.
    #[cfg(feature = "files")]
    pub fn allow_read(mut self, folder: impl AsRef<std::path::Path>) -> Self {
        let allowed = self.project.scope.allow_read(folder).map(drop);
        self.noting(allowed)
    }

    /// Keeps what `pattern` matches, in the layers or the values, out of messages, with all that is
    /// derived from it. A pattern that matches nothing is an error: it is likely a misspelling.
    pub fn sensitive(mut self, pattern: &str) -> Self {
        match pattern.parse() {
            Ok(pattern) => {
                self.project.options = self.project.options.sensitive(pattern);
                self
            }
            Err(error) => self.noting(Err(Error::from(error))),
        }
    }

    /// Like [`Loader::sensitive`], for a secret that may be absent.
    pub fn sensitive_if_present(self, pattern: &str) -> Self {
        let project = pattern.parse().into_iter().fold(self.project, ProjectBuilder::optional_mark);
        Self { project, ..self }.sensitive(pattern)
    }

    /// Picks the markers.
    pub fn delimiters(mut self, delimiters: Delimiters) -> Self {
        self.project.options = self.project.options.delimiters(delimiters);
        self
    }

    /// The files of the layers, lowest first, and the dotenv files, for watching them.
    /// Optional ones that are absent count too.
    pub fn files(&self) -> impl Iterator<Item = &std::path::Path> {
        self.project.layers.iter().chain(&self.project.env_files).filter_map(Input::path)
    }

    /// Reads, merges and interpolates the layers, and then does [`Interpolated::deserialize`].
    pub fn load<T: DeserializeOwned>(&self) -> Result<T> {
        self.interpolate()?.deserialize()
    }

    /// Reads, merges and interpolates the layers. The result has any [warnings](Interpolated::warnings).
    pub fn interpolate(&self) -> Result<Interpolated> {
        let project = self.project.open();
        if let Some(mistakes) = self.mistakes.clone() {
            // A mistake may be a pattern that was meant to mark something.
            return Err(project.err().into_iter().fold(mistakes, Error::and).without_excerpts());
        }
        let mut results = project?.interpolate()?;
        results.pop().ok_or_else(|| Error::invalid("`omit()` has removed the whole config"))
    }

    fn with_override(self, method: &str, path: &str, change: Result<Change>) -> Self {
        match Error::both(path.parse().map_err(Error::from), change) {
            Ok((parsed, change)) => Self {
                project: self.project.with_override(&format!("{method}({path:?})"), parsed, change),
                ..self
            },
            Err(error) => self.noting(Err(error)),
        }
    }

    fn with_layer(self, input: Input) -> Self {
        Self { project: self.project.layer(input), ..self }
    }

    fn noting(mut self, outcome: Result<()>) -> Self {
        outcome.unwrap_or_else(|error| error.add_to(&mut self.mistakes));
        self
    }
}

/// Shows no text, which may hold a secret.
impl fmt::Debug for Loader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Loader")
            .field("layers", &self.project.layers.len())
            .field("scope", &self.project.scope)
            .finish_non_exhaustive()
    }
}
