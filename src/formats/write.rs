//! Writing documents as the text of a file.

use super::{json, text};
use crate::document::{Document, View};
use crate::error::{Diagnostic, Error, ErrorKind, Result};
use crate::format::Format;
use crate::value::{Path, Value};

impl Document {
    /// The document as the text of a file. It fails on an unknown, and on what the format cannot hold.
    pub fn to_text(&self, format: Format) -> Result<String> {
        let view = self.view().ordered_for(Some(format));
        let written = match format {
            Format::Json => json::write(view),
            #[cfg(feature = "yaml")]
            Format::Yaml => super::yaml::write(view).map(|mut text| {
                let first = self.sources().first().filter(|first| first.format == Format::Yaml);
                let header = first
                    .map(|first| super::yaml::header(&first.source.text, view.span.range().start));
                text.insert_str(0, &header.unwrap_or_default());
                text
            }),
            #[cfg(feature = "toml")]
            Format::Toml => super::toml::write(view),
            Format::Text => text::write(view).map(String::from),
            Format::Env => super::dotenv::write(view),
            other => Err(unsupported(other)),
        };
        written.map_err(|error| self.placed(error))
    }

    /// Writes [`Document::to_text`] to a stream; for JSON, without holding all of it in memory.
    /// If the format cannot hold the document, nothing is written.
    pub fn write(&self, format: Format, mut out: impl std::io::Write) -> Result<()> {
        let mut outcome = Ok(());
        let mut sink = |text: &str| {
            if outcome.is_ok() {
                outcome = out.write_all(text.as_bytes());
            }
        };
        // A tree has fills only if JSON can hold all that is written in it.
        let fits_json = || match self.fills() {
            Some(fills) => fills.values.iter().flatten().all(json::can_hold),
            None => json::can_hold_all(self.view()),
        };
        if format == Format::Json && fits_json() {
            json::stream(self.view().ordered_for(Some(format)), &mut sink)?;
        } else if format == Format::Text {
            sink(&text::write(self.view()).map_err(|error| self.placed(error))?);
        } else {
            sink(&self.to_text(format)?);
        }
        outcome.and_then(|()| out.flush()).map_err(|error| {
            ErrorKind::Io(format!("cannot write the result: {error}").into()).into()
        })
    }

    /// Warnings about values that may mean something else once they are written in `format`, such
    /// as a YAML `0644`. It gives the first 100.
    pub fn warnings_for(&self, format: Format) -> Vec<Diagnostic> {
        let is_spelled = |value: &Value| value.extent().has_spelling();
        let may_hold_yaml = self.sources().has_format(Format::Yaml)
            || self.sources().first().is_none()
            || self.sources().holds_moved_spellings
            || self.fills().is_none_or(|fills| fills.values.iter().flatten().any(is_spelled));
        let mut warnings = Vec::new();
        if may_hold_yaml && !matches!(format, Format::Yaml | Format::Text) {
            find_leading_zeros(self.view(), &mut Path::default(), &mut warnings);
        }
        warnings.into_iter().flat_map(|warning| self.placed(warning).into_warnings()).collect()
    }

    /// A line of the source could show a secret beside the value that is meant.
    pub(super) fn placed(&self, error: Error) -> Error {
        let locate = |it: &mut Diagnostic| {
            it.location = it.span.take().and_then(|span| self.sources().locate(span))
        };
        error.edit(locate).without_excerpts()
    }
}

fn find_leading_zeros(view: View<'_>, path: &mut Path, found: &mut Vec<Error>) {
    match view.as_value() {
        _ if found.len() >= Diagnostic::WARNINGS_MAX => {}
        Some(value) if !value.extent().has_spelling() => {}
        Some(Value::Number(number)) if number.is_octal_in_old_yaml() => found.push(
            Error::new(ErrorKind::LeadingZero)
                .with_help(
                    "for octal, write `0o` in front of the digits; for text, put it in quotes",
                )
                .at(view.span)
                .under_key(path),
        ),
        _ => view.members().for_each(|(step, member)| {
            path.push(step);
            find_leading_zeros(member, path, found);
            path.pop();
        }),
    }
}

pub(super) fn unsupported(format: Format) -> Error {
    ErrorKind::Usage(format!("this build of hil-eval does not support {format} here").into()).into()
}
