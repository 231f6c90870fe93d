//! The form in which Terraform's console prints a value.

use std::collections::HashSet;
use std::fmt;

use super::display::{SENSITIVE_TEXT, UNKNOWN_TEXT, new_line};
use super::model::{Mapping, Sensitive, Sequence, SequenceKind, Value};
use super::quoted::Quoted;
use super::types::Type;

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_value(f, self, 0)
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_value(f, self, 0)
    }
}

macro_rules! debug_as_value {
    ($($variant:ident),*) => {$(
        impl fmt::Debug for $variant {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write_value(f, &Value::$variant(self.clone()), 0)
            }
        }
    )*};
}

debug_as_value!(Sequence, Mapping, Sensitive);

impl Value {
    /// What the console prints for `type(value)`. The attribute names of a sensitive object are
    /// part of the secret, so such a type is redacted.
    pub fn type_to_string(&self) -> String {
        // The type of a list does not tell which of its elements were marked after it was made.
        fn marks_names(value: &Value) -> bool {
            match value.is_sensitive() {
                true => value.ty().has_secret_names(),
                false => value.members().any(marks_names),
            }
        }
        let ty = self.ty();
        if ty.has_secret_names() || marks_names(self) {
            SENSITIVE_TEXT.into()
        } else {
            with_printable_names(&ty).to_string()
        }
    }
}

/// `ty`, with quotes around each attribute name that holds a control character.
fn with_printable_names(ty: &Type) -> Type {
    let members = ty.members().map(with_printable_names);
    let Some(attributes) = ty.attributes() else { return ty.with_members(members) };
    let names = attributes.iter().map(|(name, _)| match name.contains(char::is_control) {
        true => Quoted(name).to_string().into(),
        false => name.clone(),
    });
    Type::Object(names.zip(members).collect())
}

fn write_value(f: &mut fmt::Formatter<'_>, value: &Value, indent: usize) -> fmt::Result {
    let (open, close) = match value {
        Value::Sensitive(_) if !value.is_unknown() => return f.write_str(SENSITIVE_TEXT),
        Value::Sensitive(_) | Value::Unknown(_) => return f.write_str(UNKNOWN_TEXT),
        Value::Null(null) => return write_null(f, null.ty()),
        Value::Bool(flag) => return write!(f, "{flag}"),
        Value::SpelledBool(flag) => return write_value(f, flag.plain(), indent),
        Value::Tagged(tagged) => {
            write!(f, "{} ", tagged.tag())?;
            return write_value(f, tagged.content(), indent);
        }
        Value::Number(number) => return write!(f, "{number}"),
        Value::String(text) => return write_string(f, text, indent),
        Value::Sequence(items) => match items.kind() {
            SequenceKind::Tuple => ("[", "]"),
            SequenceKind::List(_) => ("tolist([", "])"),
            SequenceKind::Set(_) => ("toset([", "])"),
        },
        Value::Mapping(entries) if entries.is_object() => ("{", "}"),
        Value::Mapping(_) => ("tomap({", "})"),
    };
    f.write_str(open)?;
    let mut keys = value.as_mapping().map(|entries| entries.iter().map(|(key, _)| key));
    for member in value.members() {
        new_line(f, indent + 2)?;
        if let Some(key) = keys.as_mut().and_then(Iterator::next) {
            write_string(f, key, indent + 2)?;
            f.write_str(" = ")?;
        }
        write_value(f, member, indent + 2)?;
        f.write_str(if keys.is_some() { "" } else { "," })?;
    }
    if value.members().next().is_some() {
        new_line(f, indent)?;
    }
    f.write_str(close)
}

fn write_null(f: &mut fmt::Formatter<'_>, ty: &Type) -> fmt::Result {
    match ty {
        Type::Dynamic => f.write_str("null"),
        Type::Tuple(_) | Type::Object(_) => write!(f, "null /* {} */", ty.keyword()),
        _ => {
            write!(f, "to{}(null)", ty.keyword())?;
            if ty.element().is_some() {
                f.write_str(" /*")?;
                for element in std::iter::successors(ty.element(), |ty| ty.element()) {
                    write!(f, " of {}", element.keyword())?;
                }
                f.write_str(" */")?;
            }
            Ok(())
        }
    }
}

fn write_string(f: &mut fmt::Formatter<'_>, text: &str, indent: usize) -> fmt::Result {
    if !fits_heredoc(text) {
        return write!(f, "{}", Quoted(text));
    }
    let taken: HashSet<&str> =
        text.split('\n').map(str::trim).filter(|line| line.starts_with("EOT")).collect();
    let mut terminator = String::from("EOT");
    while taken.contains(terminator.as_str()) {
        terminator.push('_');
    }
    write!(f, "<<{}{terminator}", if indent > 0 { "-" } else { "" })?;
    for line in text.split('\n').chain([terminator.as_str()]) {
        new_line(f, indent)?;
        f.write_str(line)?;
    }
    Ok(())
}

/// A heredoc has no escapes, and a raw control character could drive the terminal.
fn fits_heredoc(text: &str) -> bool {
    let is_control = |character: char| character.is_control() && character != '\t';
    // `lines` takes off `\n` and `\r\n`, and leaves any other `\r`.
    text.contains('\n') && !text.lines().any(|line| line.contains(is_control))
}
