//! Templates that an expression renders: `templatestring`, and the work behind `templatefile`.

use crate::error::{Error, Note, Result};
use crate::eval::{Arguments, Function, Param};
use crate::source::{Location, Source};

use crate::syntax::{self, CodeText, Delimiters, Entry};
use crate::value::{Mapping, MappingKind, Quoted, Value, is_identifier};

const STEPS_PER_PARSE: u64 = 50;
/// About what the operations take for each byte of dense code.
const CODE_BYTES_PER_BYTE: u64 = 16;
/// An error names the innermost templates around it, up to this many.
const NOTES_MAX: usize = 4;

pub(super) fn functions() -> Vec<Function> {
    vec![
        declare("templatestring", "template", |args| {
            render(args, args.value(0).exposed().as_str().unwrap_or_default(), "<template>")
        })
        .summary("Renders a string as a template that sees only the given variables.")
        .example(r#"templatestring("Hello, $${name}!", {name = "Ada"})"#, r#""Hello, Ada!""#),
    ]
}

/// A function whose `body` finds a template from its first argument, and calls [`render`].
pub(super) fn declare(
    name: &str,
    source: &str,
    body: fn(&Arguments<'_>) -> Result<Value>,
) -> Function {
    Function::new(name, body)
        .param(Param::string(source).allow_sensitive())
        .param(Param::any("variables").allow_unknown_members().allow_sensitive())
        .may_return_null()
}

/// Evaluates `text` within the caller's budget, and within what is left of its nesting.
pub(super) fn render(args: &Arguments<'_>, text: &str, name: &str) -> Result<Value> {
    let variables = variables(args)?;
    let rendered = if Delimiters::Brace.occur_in(text) {
        args.spend_steps(STEPS_PER_PARSE + text.len() as u64 / 2)?;
        args.check_bytes(CODE_BYTES_PER_BYTE * text.len() as u64)?;
        syntax::compile(&text.into(), Entry::Template, Delimiters::Brace, args.budget.limits)
            .and_then(|template| args.caller.render(&template, &variables))
            .map_err(|error| place(args, error, text, name))?
    } else {
        text.into()
    };
    Ok(rendered.sensitive_if(args.iter().any(Value::is_sensitive)))
}

/// A mark on the whole map moves to each variable, so that the template's errors respect it.
fn variables(args: &Arguments<'_>) -> Result<Mapping> {
    let given = args.value(1);
    let variables =
        given.exposed().as_mapping().ok_or_else(|| args.wrong_type(1, "a map or an object"))?;
    args.spend_steps(variables.iter().map(|(name, _)| name.len() as u64 / 16).sum())?;
    if let Some((name, _)) = variables.iter().find(|(name, _)| !is_identifier(name)) {
        return Err(args
            .invalid(1, "a key is not a valid variable name")
            .with_detail(Quoted(name)));
    }
    if !given.is_sensitive() {
        return Ok(variables.clone());
    }
    let marked = variables.iter().map(|(name, value)| (name.clone(), value.clone().sensitive()));
    Ok(Mapping::new(MappingKind::Object, marked.collect()))
}

/// Moves each error's position in the template to a note. The error itself then points at the
/// call, where the rules for secrets in the caller's text apply to it.
#[cold]
fn place(args: &Arguments<'_>, error: Error, text: &str, name: &str) -> Error {
    let source = Source::new(name, text);
    let code = CodeText { text, entry: Entry::Template, delimiters: Delimiters::Brace };
    let is_secret = args.value(0).is_sensitive() || args.budget.is_in_secret_loop.get();
    let holds_secrets = code.calls_sensitive();
    let is_near_secret = holds_secrets || args.caller.has_secrets();
    error.involving_secret(holds_secrets).in_secret(is_secret).edit(|diagnostic| {
        let location = diagnostic
            .span
            .take()
            .map(|span| Location::new(&source, span).near_secret_if(is_near_secret));
        if is_secret {
            diagnostic.notes.clear();
        } else if location.is_some() && diagnostic.notes.len() < NOTES_MAX {
            diagnostic.notes.push(Note { text: "in the template".into(), location });
        }
    })
}
