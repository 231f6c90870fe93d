//! A span with its text: lines and columns.

use std::fmt;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use serde::ser::SerializeStruct;

use super::span::Span;
use super::text::{Source, SourceKind};

/// A place in a file. It prints as `file:line:column`.
///
/// Serde writes its `file`, `line`, `column`, `end_line` and `end_column`.
#[derive(Clone)]
pub struct Location {
    pub(crate) source: Arc<Source>,
    pub(crate) span: Span,
    /// Whether its text holds a secret, or one that was read with it does.
    pub(crate) is_near_secret: bool,
}

impl Location {
    pub(crate) fn new(source: &Arc<Source>, span: Span) -> Self {
        let clamp = |offset: u32| source.text.floor_char_boundary(offset as usize);
        Self {
            source: source.clone(),
            span: Span::new(clamp(span.start), clamp(span.end.max(span.start))),
            // Only a file has lines to show.
            is_near_secret: source.kind != SourceKind::File,
        }
    }

    pub(crate) fn near_secret_if(self, is_near: bool) -> Self {
        Self { is_near_secret: self.is_near_secret || is_near, ..self }
    }

    /// The name that the text was read under.
    pub fn file(&self) -> &str {
        &self.source.name
    }

    /// The name of its file from `folder`, with `/` between the parts.
    pub(crate) fn file_from(&self, folder: &Path) -> String {
        let file = Path::new(self.file());
        let inside = file
            .strip_prefix(folder)
            .ok()
            .or((folder == "." && file.is_relative()).then_some(file));
        let relative = inside.map(Into::into).or_else(|| {
            let file =
                Path::new(".").join(file.parent()?).canonicalize().ok()?.join(file.file_name()?);
            let folder = folder.canonicalize().ok()?;
            let shared =
                folder.components().zip(file.components()).take_while(|(a, b)| a == b).count();
            let up = folder.components().skip(shared).map(|_| Component::ParentDir);
            Some(up.chain(file.components().skip(shared)).collect::<PathBuf>())
        });
        relative
            .as_deref()
            .unwrap_or(file)
            .to_string_lossy()
            .replace(std::path::MAIN_SEPARATOR, "/")
    }

    /// The same place, with its file named from `folder`.
    #[must_use]
    pub fn relative_to(&self, folder: impl AsRef<Path>) -> Self {
        match self.source.kind {
            SourceKind::File => Self {
                source: self.source.renamed(self.file_from(folder.as_ref())),
                ..self.clone()
            },
            _ => self.clone(),
        }
    }

    /// The line, from 1.
    pub fn line(&self) -> usize {
        self.source.line_of(self.span.start).0
    }

    /// The column, in characters from 1.
    pub fn column(&self) -> usize {
        let (_, line_start) = self.source.line_of(self.span.start);
        self.source.characters_in(line_start, self.span.start as usize) + 1
    }

    /// The column, in UTF-16 units from 1, as editors count it.
    #[cfg(feature = "lsp")]
    pub(crate) fn utf16_column(&self) -> usize {
        self.line_so_far().encode_utf16().count() + 1
    }

    /// The place right after this one.
    #[must_use]
    pub fn end(&self) -> Self {
        Self { span: Span { start: self.span.end, end: self.span.end }, ..self.clone() }
    }

    /// The bytes of the decoded file that are meant.
    pub fn span(&self) -> Span {
        self.span
    }

    pub(crate) fn contains(&self, inner: &Location) -> bool {
        Arc::ptr_eq(&self.source, &inner.source)
            && self.span.start <= inner.span.start
            && inner.span.end <= self.span.end
    }

    /// The text of the line up to this place.
    #[cfg(feature = "lsp")]
    pub(crate) fn line_so_far(&self) -> &str {
        Span::new(self.source.line_of(self.span.start).1, self.span.start as usize)
            .of(&self.source.text)
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.source.kind {
            SourceKind::File => write!(f, "{}:{}:{}", self.file(), self.line(), self.column()),
            _ => f.write_str(self.file()),
        }
    }
}

impl fmt::Debug for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl serde::Serialize for Location {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut range = serializer.serialize_struct("Location", 5)?;
        range.serialize_field("file", self.file())?;
        range.serialize_field("line", &self.line())?;
        range.serialize_field("column", &self.column())?;
        range.serialize_field("end_line", &self.end().line())?;
        range.serialize_field("end_column", &self.end().column())?;
        range.end()
    }
}

#[cfg(feature = "lsp")]
impl Location {
    pub(crate) fn text(&self) -> &str {
        self.span.of(&self.source.text)
    }

    /// The name or key around `offset` in the same file.
    pub(crate) fn word_at(&self, offset: u32) -> Self {
        let (text, is_part) =
            (&self.source.text, |it: char| it.is_alphanumeric() || "_-".contains(it));
        let (before, after) = text.split_at(text.floor_char_boundary(offset as usize));
        Self {
            span: Span::new(
                before.trim_end_matches(is_part).len(),
                text.len() - after.trim_start_matches(is_part).len(),
            ),
            ..self.clone()
        }
    }

    /// The end of the line that holds its last character other than white space.
    pub(crate) fn end_of_line(&self) -> Self {
        let end = self.span.start as usize + self.text().trim_end().len();
        let rest = Span::new(end, self.source.text.len()).of(&self.source.text);
        let end = end + rest.find(['\n', '\r']).unwrap_or(rest.len());
        Self { span: Span::new(end, end), ..self.clone() }
    }
}
