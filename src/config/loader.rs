//! From layered files to the host's own types.

use std::fmt;
use std::path::PathBuf;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Interpolated, RawConfig};
use crate::document::Document;
use crate::error::{Error, ErrorKind, Result};
use crate::eval::Scope;
use crate::formats::Reader;
use crate::options::Options;
use crate::syntax::Delimiters;
use crate::value::Path;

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
#[derive(Clone, Default)]
#[must_use]
pub struct Loader {
    layers: Vec<Layer>,
    scope: Scope,
    options: Options,
    /// What went wrong in the builder's methods.
    mistakes: Option<Error>,
}

#[derive(Clone)]
enum Layer {
    File { path: PathBuf, is_optional: bool },
    Read(Result<Document>),
}

impl Loader {
    /// A loader with no layers and an empty scope.
    pub fn new() -> Self {
        Self::default()
    }

    /// A loader that starts from the values, functions, permissions and limits of `scope`.
    pub fn with_scope(scope: Scope) -> Self {
        Self { options: Options::new().limits(*scope.limits()), scope, ..Self::default() }
    }

    /// Adds a file, in the format of its extension.
    pub fn file(self, path: impl Into<PathBuf>) -> Self {
        self.with_layer(Layer::File { path: path.into(), is_optional: false })
    }

    /// Adds a file that may be absent. One that exists and cannot be read is still an error.
    pub fn optional_file(self, path: impl Into<PathBuf>) -> Self {
        self.with_layer(Layer::File { path: path.into(), is_optional: true })
    }

    /// Adds text as if it were the file `name`, whose extension gives the format.
    pub fn text(self, name: &str, text: &str) -> Self {
        let document = self.reader().text(name, text).and_then(Document::only);
        self.with_layer(Layer::Read(document))
    }

    /// Adds any `Serialize` data, such as defaults. Its strings are templates, as a file's are.
    pub fn layer(self, data: impl Serialize) -> Self {
        let document = Document::capture(data, self.scope.limits());
        self.with_layer(Layer::Read(document))
    }

    /// Adds a document with its positions, such as one that a [`Reader`] took from a stream.
    pub fn document(self, document: Document) -> Self {
        self.with_layer(Layer::Read(Ok(document)))
    }

    /// Gives expressions a value to refer to, as [`Scope::insert`] does. It is never a template.
    pub fn value(mut self, key: &str, value: impl Serialize) -> Self {
        let inserted = self.scope.insert(key, value);
        self.noting(inserted)
    }

    /// Lets `env.NAME` read the process's environment.
    pub fn allow_env(mut self) -> Self {
        self.scope.allow_env();
        self
    }

    /// Lets the file functions read inside `folder`.
    #[cfg(feature = "files")]
    pub fn allow_read(mut self, folder: impl AsRef<std::path::Path>) -> Self {
        let allowed = self.scope.allow_read(folder).map(drop);
        self.noting(allowed)
    }

    /// Keeps what `pattern` matches, in the layers or the values, out of messages, with all that is
    /// derived from it. A pattern that matches nothing is an error: it is likely a misspelling.
    pub fn sensitive(mut self, pattern: &str) -> Self {
        match pattern.parse() {
            Ok(pattern) => {
                self.options = self.options.sensitive(pattern);
                self
            }
            Err(error) => self.noting(Err(Error::from(error))),
        }
    }

    /// Picks the markers.
    pub fn delimiters(self, delimiters: Delimiters) -> Self {
        Self { options: self.options.delimiters(delimiters), ..self }
    }

    /// Reads, merges and interpolates the layers, and then does [`Interpolated::deserialize`].
    pub fn load<T: DeserializeOwned>(&self) -> Result<T> {
        self.interpolate()?.deserialize()
    }

    /// Reads, merges and interpolates the layers.
    pub fn interpolate(&self) -> Result<Interpolated> {
        let raw = RawConfig::from_documents(self.documents()?, &self.options)?;
        let mut scope = self.scope.clone();
        for pattern in self.options.secrets() {
            if !scope.mark_sensitive(pattern)? && !raw.matches(pattern, &scope) {
                return Err(matches_nothing(pattern));
            }
        }
        raw.interpolate(&scope)
    }

    /// All the layers, or all the mistakes so far.
    fn documents(&self) -> Result<Vec<Document>> {
        let (mut documents, mut failures) = (Vec::new(), self.mistakes.clone());
        for layer in &self.layers {
            let document = match layer {
                Layer::File { path, is_optional: true }
                    if matches!(path.try_exists(), Ok(false)) =>
                {
                    continue;
                }
                Layer::File { path, .. } => self.reader().file(path).and_then(Document::only),
                Layer::Read(document) => document.clone(),
            };
            match document {
                Ok(document) => documents.push(document),
                Err(error) => error.add_to(&mut failures),
            }
        }
        // A mistake may be a pattern that was meant to mark something.
        let may_show_secret = self.options.secrets().next().is_some() || self.mistakes.is_some();
        match failures {
            Some(error) if may_show_secret => Err(error.without_excerpts()),
            Some(error) => Err(error),
            None => Ok(documents),
        }
    }

    fn reader(&self) -> Reader {
        Reader::new().options(&self.options)
    }

    fn with_layer(mut self, layer: Layer) -> Self {
        self.layers.push(layer);
        self
    }

    fn noting(mut self, outcome: Result<()>) -> Self {
        outcome.unwrap_or_else(|error| error.add_to(&mut self.mistakes));
        self
    }
}

fn matches_nothing(pattern: &Path) -> Error {
    let message = format!("the sensitive path `{pattern}` matches nothing in the layers or values");
    ErrorKind::Usage(message.into()).into()
}

/// Shows no text, which may hold a secret.
impl fmt::Debug for Loader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Loader")
            .field("layers", &self.layers.len())
            .field("scope", &self.scope)
            .finish_non_exhaustive()
    }
}

impl Interpolated {
    /// Reads the whole tree into `T`, by the rules of [`Document::deserialize`].
    ///
    /// It fails on an unknown that `T` reads, even as an `Option`. To read the known part alone,
    /// deserialize [`Interpolated::config`].
    ///
    /// ```
    /// use hil_eval::{ErrorKind, Loader, Value};
    ///
    /// #[derive(Debug, serde::Deserialize)]
    /// struct Draft {
    ///     url: Option<String>,
    /// }
    ///
    /// let loader = Loader::new().layer(serde_json::json!({"url": "https://$<lb.address>/"}));
    /// let done = loader.value("lb.address", Value::unknown()).interpolate()?;
    /// assert_eq!(done.deserialize::<Draft>().unwrap_err().kind(), &ErrorKind::Unknown);
    /// assert_eq!(done.config().deserialize::<Draft>()?.url, None);
    /// # Ok::<(), hil_eval::Error>(())
    /// ```
    pub fn deserialize<'de, T: Deserialize<'de>>(&'de self) -> Result<T> {
        self.tree().deserialize()
    }
}
