//! One file of a project, or what stands for one.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::document::Document;
use crate::error::{Error, Result};
use crate::format::Format;
use crate::formats::Reader;
use crate::formats::written::Written;
use crate::options::Options;

const STDIN_NAME: &str = "<stdin>";

/// Where a [`Project`](crate::Project) gets a document from. Nothing is read until it is opened.
#[derive(Clone)]
#[must_use]
pub struct Input {
    origin: Origin,
    reader: Reader,
    is_optional: bool,
}

#[derive(Clone)]
enum Origin {
    File(PathBuf),
    Stdin,
    Text { name: String, text: std::sync::Arc<str> },
    Read(Result<Document>),
}

impl Input {
    fn new(origin: Origin) -> Self {
        Self { origin, reader: Reader::new(), is_optional: false }
    }

    /// A file, in the format of its extension.
    pub fn file(path: impl Into<PathBuf>) -> Self {
        Self::new(Origin::File(path.into()))
    }

    /// The process's standard input, which needs a [format](Input::format).
    pub fn stdin() -> Self {
        Self::new(Origin::Stdin)
    }

    /// Text as if it were the file `name`, whose extension gives the format.
    pub fn text(name: &str, text: &str) -> Self {
        Self::new(Origin::Text { name: name.into(), text: text.into() })
    }

    pub(super) fn of_outcome(document: Result<Document>) -> Self {
        Self::new(Origin::Read(document))
    }

    /// Reads this format, whatever the name.
    pub fn format(self, format: Format) -> Self {
        Self { reader: self.reader.format(format), ..self }
    }

    #[cfg(feature = "terraform")]
    pub(super) fn strict_json(self) -> Self {
        Self { reader: self.reader.strict_json(), ..self }
    }

    /// Reads this format, unless one is given or the name tells another.
    #[cfg(feature = "terraform")]
    pub(super) fn or_format(self, format: Format) -> Self {
        if self.reader.format_of(&self.name()).is_ok() { self } else { self.format(format) }
    }

    /// Lets a layer's file be absent. One that exists and cannot be read is still an error.
    pub(super) fn optional(self) -> Self {
        Self { is_optional: true, ..self }
    }

    pub(super) fn path(&self) -> Option<&Path> {
        if let Origin::File(path) = &self.origin { Some(path) } else { None }
    }

    /// The path of a file whose name alone says what it is.
    #[cfg(feature = "terraform")]
    pub(super) fn path_without_format(&self) -> Option<&Path> {
        self.path().filter(|_| !self.reader.has_format())
    }

    pub(super) fn can_be_read_again(&self) -> bool {
        self.path().map_or(!matches!(self.origin, Origin::Stdin), Path::is_file)
    }

    pub(super) fn is_absent(&self) -> bool {
        self.is_optional && self.path().is_some_and(|path| matches!(path.try_exists(), Ok(false)))
    }

    /// Reads the documents, within the limits of `options`. Only a YAML file can hold several.
    pub fn read(&self, options: &Options) -> Result<Vec<Document>> {
        self.read_noting(options, None)
    }

    pub(super) fn read_noting(
        &self,
        options: &Options,
        written: Option<&mut Written>,
    ) -> Result<Vec<Document>> {
        let reader = self.reader.clone().options(options);
        match &self.origin {
            Origin::File(path) => reader.file_noting(path, written),
            Origin::Stdin => reader.bytes(STDIN_NAME, std::io::stdin(), 0, None, written),
            Origin::Text { name, text } => reader.text_noting(name, text, written),
            Origin::Read(document) => document.clone().map(|document| vec![document]),
        }
    }

    /// Reads one document of plain data, such as a scope. It may hold secrets, so no error shows its text.
    pub fn read_data(&self, options: &Options) -> Result<Document> {
        let document =
            self.read(options).and_then(Document::only).map_err(Error::without_excerpts)?;
        crate::formats::dotenv::require_plain(&document)?;
        #[cfg(feature = "hcl")]
        document.require_constant()?;
        Ok(document)
    }

    pub(super) fn name(&self) -> String {
        match &self.origin {
            Origin::File(path) => path.display().to_string(),
            Origin::Stdin => STDIN_NAME.into(),
            Origin::Text { name, .. } => name.clone(),
            Origin::Read(_) => "a document".into(),
        }
    }
}

impl From<Document> for Input {
    fn from(document: Document) -> Self {
        Self::of_outcome(Ok(document))
    }
}

/// Shows no text, which may hold a secret.
impl fmt::Debug for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Input").field(&self.name()).finish()
    }
}
