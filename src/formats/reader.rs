//! Reading documents from files, streams and text.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::written::Written;
use super::{decode, json};
use crate::document::{Document, Kind, NodeId, Tree};
use crate::error::{Error, ErrorKind, Hint, Result};
use crate::format::Format;
use crate::limits::Limit;
use crate::options::Options;
use crate::source::{Source, SourceMap, Span};
use crate::syntax::{CodeText, Delimiters, Entry, may_mark_secrets};
use crate::value::Value;

/// Reads [`Document`]s. A YAML file may hold several; any other gives exactly one.
///
/// ```
/// use hil_eval::Reader;
///
/// let error = Reader::new().text("app.json", "{\"a\": 1 2}").unwrap_err();
/// assert!(error.to_string().starts_with("app.json:1:9:"));
/// ```
#[derive(Clone, Debug, Default)]
pub struct Reader {
    format: Option<Format>,
    /// `None` goes by the name.
    dialect: Option<json::Dialect>,
    options: Options,
}

impl Reader {
    /// A reader that goes by each name's extension, within the default limits.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads this format, whatever the name.
    #[must_use]
    pub fn format(self, format: Format) -> Self {
        Self { format: Some(format), ..self }
    }

    /// Reads JSON without comments, whatever the name.
    #[cfg(feature = "terraform")]
    pub(crate) fn strict_json(self) -> Self {
        Self { dialect: Some(json::Dialect::Strict), ..self.format(Format::Json) }
    }

    /// Reads within the limits of `options`, and HCL's strings with its markers. If it marks
    /// anything as sensitive, errors quote nothing from the text.
    #[must_use]
    pub fn options(self, options: &Options) -> Self {
        Self { options: options.clone(), ..self }
    }

    /// Reads a file.
    pub fn file(&self, path: impl AsRef<Path>) -> Result<Vec<Document>> {
        self.file_noting(path.as_ref(), None)
    }

    /// This and the two like it note in `written` what it takes to keep the layout.
    pub(crate) fn file_noting(
        &self,
        path: &Path,
        written: Option<&mut Written>,
    ) -> Result<Vec<Document>> {
        let name = path.display().to_string();
        if let Some(text) = self.options.disk.unsaved(path) {
            return self.bytes(
                &name,
                text.as_bytes(),
                0,
                path.parent().map(PathBuf::from),
                written,
            );
        }
        let file = File::open(path).map_err(|error| decode::unreadable(&name, &error))?;
        let size = file.metadata().map_or(0, |metadata| metadata.len());
        self.bytes(&name, file, size, path.parent().map(PathBuf::from), written)
    }

    /// Reads a stream to its end. Errors call it `name`.
    pub fn stream(&self, name: &str, input: impl Read) -> Result<Vec<Document>> {
        self.bytes(name, input, 0, None, None)
    }

    pub(crate) fn bytes(
        &self,
        name: &str,
        input: impl Read,
        size_hint: u64,
        folder: Option<PathBuf>,
        mut written: Option<&mut Written>,
    ) -> Result<Vec<Document>> {
        let format = self.format_of(name)?;
        let (text, has_bom) = decode::read_text(input, name, size_hint, &self.options.limits)?;
        written.iter_mut().for_each(|written| written.has_bom = has_bom);
        if matches!(format, Format::Text | Format::Env) {
            super::text::check_file(name, &text)?;
        }
        self.documents(name, text, format, folder, written)
    }

    /// Reads text. Errors call it `name`.
    pub fn text(&self, name: &str, text: &str) -> Result<Vec<Document>> {
        self.text_noting(name, text, None)
    }

    pub(crate) fn text_noting(
        &self,
        name: &str,
        text: &str,
        mut written: Option<&mut Written>,
    ) -> Result<Vec<Document>> {
        written.iter_mut().for_each(|written| written.has_bom = text.starts_with(decode::BOM));
        let max_bytes = self.options.limits.file_bytes.min(Span::MAX_TEXT_BYTES - 1);
        if text.len() as u64 > max_bytes {
            return Err(Error::new(Limit::FileBytes(max_bytes)).with_detail(name));
        }
        self.documents(
            name,
            text.trim_start_matches(decode::BOM).into(),
            self.format_of(name)?,
            None,
            written,
        )
    }

    #[cfg(feature = "terraform")]
    pub(crate) fn has_format(&self) -> bool {
        self.format.is_some()
    }

    pub(crate) fn format_of(&self, name: &str) -> Result<Format> {
        self.format.or_else(|| Format::of_path(name)).ok_or_else(|| {
            Error::new(ErrorKind::Usage(
                format!("cannot tell the format of {name} from its name").into(),
            ))
            .with_hint(Hint::GiveFormat)
        })
    }

    fn documents(
        &self,
        name: &str,
        text: String,
        format: Format,
        folder: Option<PathBuf>,
        #[cfg_attr(not(feature = "yaml"), expect(unused_variables))] written: Option<&mut Written>,
    ) -> Result<Vec<Document>> {
        let source = Source::new(name, text);
        let mut sources = SourceMap::one(source.clone(), format, folder);
        let limits = &self.options.limits;
        let mut tree = Tree::default();
        let (text, into) = (source.text.as_str(), &mut tree);
        let delimiters = self.options.delimiters.unwrap_or(Delimiters::of_file(name, format));
        let roots = match format {
            Format::Json => {
                let dialect = self.dialect.unwrap_or_else(|| json::Dialect::of_file(name));
                json::read(text, dialect, into, &sources, limits).map(|root| vec![root])
            }
            #[cfg(feature = "yaml")]
            Format::Yaml => {
                super::yaml::read(text, into, &sources, limits, written.map(|it| &mut it.outline))
            }
            #[cfg(feature = "toml")]
            Format::Toml => super::toml::read(text, into, &sources, limits).map(|root| vec![root]),
            Format::Text => Ok(vec![super::text::read(&source.text)]),
            Format::Env => {
                super::dotenv::read(text, into, delimiters, limits).map(|root| vec![root])
            }
            #[cfg(feature = "hcl")]
            Format::Hcl => {
                super::hcl::read(text, into, &sources, delimiters, limits).map(|root| vec![root])
            }
            #[cfg(not(all(feature = "yaml", feature = "toml", feature = "hcl")))]
            other => return Err(super::write::unsupported(other)),
        };
        let has_marks = self.options.secrets().next().is_some();
        let mut roots = roots.map_err(|error| {
            let error = error.in_source(&source).involving_secret(has_marks);
            if has_marks || may_mark_secrets(text) { error.without_excerpts() } else { error }
        })?;
        sources.holds_secrets = has_marks || calls_sensitive(&tree, text);
        if roots.len() == 1 {
            return Ok(Vec::from_iter(roots.pop().map(|root| Document::new(tree, root, sources))));
        }
        let roots: Vec<_> = roots.into_iter().map(|root| tree.push(root)).collect();
        tree.has_shared_nodes = true;
        let tree = Arc::new(tree);
        Ok(roots
            .into_iter()
            .map(|root| Document::at_root(tree.clone(), root, sources.clone()))
            .collect())
    }
}

impl Document {
    /// Reads text that holds one document. For a name in errors, or other limits, use a [`Reader`].
    pub fn parse(text: &str, format: Format) -> Result<Self> {
        Reader::new().format(format).text("<input>", text).and_then(Self::only)
    }

    /// Reads a file that holds one document, in the format of its extension.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self> {
        Reader::new().file(path).and_then(Self::only)
    }
}

/// Whether code in `tree`, which was read from `text`, calls `sensitive`.
fn calls_sensitive(tree: &Tree, text: &str) -> bool {
    let calls = |text: &str, entry| {
        CodeText { text, entry, delimiters: Delimiters::Both }.calls_sensitive()
    };
    let in_string = |id: NodeId| match &tree[id].kind {
        Kind::Value(value) if let Value::String(text) = value.under_tag() => {
            calls(text, Entry::Template)
        }
        _ => false,
    };
    may_mark_secrets(text)
        && (tree.codes().iter().any(|code| calls(code.text(), code.entry))
            || tree.ids().any(in_string))
}
