//! A value in the form that `-o` asks for, for `-e` and the REPL.

use clap::ValueEnum;
use hil_eval::{Document, Error, ErrorKind, Expression, Format, Project, Result, Type, Value};

use crate::flags::ScopeFlags;
use crate::messages;
use crate::output::Secrecy;

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum Form {
    /// As Terraform's console does, with sensitive values redacted
    #[default]
    Console,
    /// As JSON
    Json,
    /// As YAML
    Yaml,
    /// A string, number or bool as it is, with no line break after it
    Raw,
}

impl Form {
    /// What it takes to end the line after a value.
    pub fn ending(self) -> &'static str {
        if matches!(self, Self::Raw) { "\n" } else { "" }
    }
}

/// What to print for the input `text`.
pub fn answer(
    project: &Project,
    flags: &ScopeFlags,
    text: &str,
    form: Form,
) -> Result<(String, Secrecy)> {
    let expression = Expression::parse_either(text, project.options())?;
    if let (Some(argument), Form::Console) = (expression.type_query(), form) {
        return Ok((project.evaluate(&argument)?.type_to_string() + "\n", Secrecy::Plain));
    }
    let (value, warnings) = project.evaluate_with_warnings(&expression)?;
    messages::warn(flags, warnings)?;
    let secrecy = Secrecy::of(value.contains_sensitive());
    Ok(match form {
        Form::Console => (format!("{value}\n"), Secrecy::Plain),
        Form::Json | Form::Yaml => {
            let format = if matches!(form, Form::Json) { Format::Json } else { Format::Yaml };
            let document = Document::from(value);
            messages::warn(flags, document.warnings_for(format))?;
            (document.to_text(format)?, secrecy)
        }
        Form::Raw => (raw(&value)?, secrecy),
    })
}

fn raw(value: &Value) -> Result<String> {
    if !value.is_wholly_known() {
        return Err(ErrorKind::Unknown.into());
    }
    let text = value
        .exposed()
        .convert(&Type::String)
        .ok()
        .and_then(|text| text.as_str().map(String::from));
    text.ok_or_else(|| {
        Error::from(ErrorKind::Format(
            "`-o raw` prints only a string, number or bool; try `-o json`".into(),
        ))
    })
}
