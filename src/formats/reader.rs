//! Reading documents from files, streams and text.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::{decode, json};
use crate::document::{Document, Sources};
use crate::error::{Error, ErrorKind, Result, Source, Span};
use crate::format::Format;
use crate::limits::Limit;
use crate::options::Options;
#[cfg(feature = "hcl")]
use crate::syntax::Delimiters;
use crate::syntax::may_mark_secrets;

/// Reads [`Document`]s. A YAML file may hold several; any other gives exactly one.
///
/// ```
/// use hil_eval::Reader;
///
/// let error = Reader::new().text("app.json", "{\"a\": 1,}").unwrap_err();
/// assert!(error.to_string().starts_with("app.json:1:8:"));
/// ```
#[derive(Clone, Debug, Default)]
pub struct Reader {
    format: Option<Format>,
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

    /// Reads within the limits of `options`, and HCL's strings with its markers. If it marks
    /// anything as sensitive, errors quote nothing from the text.
    #[must_use]
    pub fn options(self, options: &Options) -> Self {
        Self { options: options.clone(), ..self }
    }

    /// Reads a file.
    pub fn file(&self, path: impl AsRef<Path>) -> Result<Vec<Document>> {
        let (path, name) = (path.as_ref(), path.as_ref().display().to_string());
        let file = File::open(path).map_err(|error| decode::unreadable(&name, &error))?;
        let size = file.metadata().map_or(0, |metadata| metadata.len());
        let format = self.format_of(&name)?;
        self.documents(
            &name,
            decode::read_text(file, &name, size, &self.options.limits)?,
            format,
            path.parent().map(PathBuf::from),
        )
    }

    /// Reads a stream to its end. Errors call it `name`.
    pub fn stream(&self, name: &str, input: impl Read) -> Result<Vec<Document>> {
        let format = self.format_of(name)?;
        self.documents(name, decode::read_text(input, name, 0, &self.options.limits)?, format, None)
    }

    /// Reads text. Errors call it `name`.
    pub fn text(&self, name: &str, text: &str) -> Result<Vec<Document>> {
        let max_bytes = self.options.limits.file_bytes.min(Span::MAX_TEXT_BYTES - 1);
        if text.len() as u64 > max_bytes {
            return Err(Error::new(Limit::FileBytes(max_bytes)).with_detail(name));
        }
        self.documents(
            name,
            text.trim_start_matches(decode::BOM).into(),
            self.format_of(name)?,
            None,
        )
    }

    fn format_of(&self, name: &str) -> Result<Format> {
        self.format.or_else(|| Format::of_path(name)).ok_or_else(|| {
            Error::new(ErrorKind::Usage(
                format!("cannot tell the format of {name} from its name").into(),
            ))
            .with_help("give it with `--format` (`Reader::format`)")
        })
    }

    fn documents(
        &self,
        name: &str,
        text: String,
        format: Format,
        folder: Option<PathBuf>,
    ) -> Result<Vec<Document>> {
        let source = Source::new(name, text);
        let sources = Sources::one(source.clone(), format, folder);
        let limits = &self.options.limits;
        let roots = match format {
            Format::Json => json::read(&source.text, &sources, limits).map(|root| vec![root]),
            #[cfg(feature = "yaml")]
            Format::Yaml => super::yaml::read(&source.text, &sources, limits),
            #[cfg(feature = "toml")]
            Format::Toml => {
                super::toml::read(&source.text, &sources, limits).map(|root| vec![root])
            }
            Format::Text => Ok(vec![super::text::read(&source.text)]),
            #[cfg(feature = "hcl")]
            Format::Hcl => {
                let delimiters =
                    self.options.delimiters.unwrap_or(Delimiters::of_file(name, format));
                super::hcl::read(&source.text, &sources, delimiters, limits).map(|root| vec![root])
            }
            #[cfg(not(all(feature = "yaml", feature = "toml", feature = "hcl")))]
            other => return Err(crate::document::unsupported(other)),
        };
        let roots = roots.map_err(|error| {
            let error = error.in_source(&source);
            let has_secrets = self.options.secrets().next().is_some();
            if has_secrets || may_mark_secrets(&source.text) {
                error.without_excerpts().redacted_if(has_secrets)
            } else {
                error
            }
        })?;
        Ok(roots
            .into_iter()
            .map(|root| Document { is_as_read: true, ..Document::new(root, sources.clone()) })
            .collect())
    }
}
