//! The protocol's parameters, positions and URIs. Only here do columns count in UTF-16.

use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde::{Deserialize, Serialize};

use crate::source::identity;

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
pub(super) struct Position {
    pub line: usize,
    pub character: usize,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
pub(super) struct Range {
    pub start: Position,
    pub end: Position,
}

/// Those of all the methods. Each requires its own.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Params {
    pub text_document: TextDocument,
    pub position: Option<Position>,
    pub range: Option<Range>,
    pub context: Option<Context>,
    #[serde(default)]
    pub content_changes: Vec<Change>,
}

#[derive(Deserialize)]
pub(super) struct TextDocument {
    pub uri: String,
    pub version: Option<i64>,
    pub text: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Context {
    #[serde(default)]
    pub include_declaration: bool,
}

#[derive(Deserialize)]
pub(super) struct Change {
    pub range: Option<Range>,
    pub text: String,
}

impl Position {
    /// The byte that it stands at. Past the end of a line is that end, and past the last line `None`.
    pub fn offset_in(self, text: &str) -> Option<usize> {
        let mut rest = text;
        for _ in 0..self.line {
            let (_, end) = rest.split_at(rest.find(['\n', '\r'])?);
            rest = end.strip_prefix("\r\n").unwrap_or(&end[1..]);
        }
        let line = rest.split(['\n', '\r']).next().unwrap_or_default();
        let mut units = 0;
        let column = line.find(|character: char| {
            units += character.len_utf16();
            units > self.character
        });
        Some(text.len() - rest.len() + column.unwrap_or(line.len()))
    }
}

impl Change {
    pub fn apply_to(self, text: &mut String) {
        let Some(Range { start, end }) = self.range else { return *text = self.text };
        let [start, end] = [start, end].map(|it| it.offset_in(text).unwrap_or(text.len()));
        text.replace_range(start..end.max(start), &self.text);
    }
}

/// The identity of the file that a URI names, if it is one on this machine.
pub(super) fn file_of(uri: &str) -> Option<PathBuf> {
    let rest = uri.strip_prefix("file:")?;
    let path = rest.strip_prefix("//localhost").or(rest.strip_prefix("//")).unwrap_or(rest);
    let path =
        percent_decode_str(Some(path).filter(|it| it.starts_with('/'))?).decode_utf8().ok()?;
    Some(identity(Path::new(if cfg!(windows) { path.trim_start_matches('/') } else { &path })))
}

pub(super) fn uri_of(file: &Path) -> String {
    const ESCAPED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');
    let path = file.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    format!(
        "file:///{}",
        utf8_percent_encode(path.trim_start_matches("//?").trim_start_matches('/'), ESCAPED)
    )
}
