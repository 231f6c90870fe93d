//! A value in the form that `-o` asks for, for `-e` and the REPL.

use clap::ValueEnum;
use hil_eval::{Document, Error, ErrorKind, Expression, Format, Result, Type, Value};

use crate::workspace::Workspace;

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum Form {
    /// As Terraform's console does, with sensitive values redacted
    #[default]
    Console,
    /// As JSON
    Json,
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
pub fn answer(workspace: &Workspace, text: &str, form: Form) -> Result<String> {
    let expression = Expression::parse_either(text, &workspace.options)?;
    if let (Some(argument), Form::Console) = (expression.type_query(), form) {
        return Ok(workspace.evaluate(&argument)?.type_to_string() + "\n");
    }
    let value = workspace.evaluate(&expression)?;
    match form {
        Form::Console => Ok(format!("{value}\n")),
        Form::Json => Document::from(value).to_text(Format::Json),
        Form::Raw => raw(&value),
    }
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
