//! What one entry at the prompt asks for.

use hil_eval::{Path, Result};

use crate::messages::usage;

/// Each command with its argument, and what it does.
pub const COMMANDS: [(&str, &str, &str); 6] = [
    (":help", "[FUNCTION]", "Show this, or describe a function; `:help functions` lists them"),
    (":load", "FILE", "Lay a file over those loaded, and read them all again"),
    (":quit", "", "Leave, as Ctrl-D and `exit` do"),
    (":refs", "[EXPR]", "List what the loaded files, or an expression, refer to"),
    (":vars", "", "List the names that can be referred to"),
    (":why", "KEY", "Show where a key gets its value, or why it is not known yet"),
];

pub enum Entry<'a> {
    Nothing,
    Evaluate(&'a str),
    Bind(Path, &'a str),
    Help(&'a str),
    Load(&'a str),
    Quit,
    Refs(&'a str),
    Vars,
    Why(&'a str),
}

impl<'a> Entry<'a> {
    pub fn parse(text: &'a str) -> Result<Self> {
        let is_comment = |line: &str| line.starts_with('#') || line.starts_with("//");
        match text.trim() {
            trimmed if trimmed.lines().map(str::trim).all(is_comment) => Ok(Self::Nothing),
            "exit" | "quit" => Ok(Self::Quit),
            "help" => Ok(Self::Help("")),
            command if command.starts_with(':') => Self::command(command),
            trimmed => match binding(trimmed) {
                Some(("true" | "false" | "null", _)) => Err(usage("a keyword cannot be bound")),
                Some((name, expression)) => Ok(Self::Bind(name.parse()?, expression)),
                None => Ok(Self::Evaluate(text)),
            },
        }
    }

    fn command(text: &'a str) -> Result<Self> {
        let (name, argument) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
        Ok(match (name, argument.trim()) {
            (":help" | ":h" | ":?", topic) => Self::Help(topic),
            (":load", file) if !file.is_empty() => Self::Load(file.trim_matches('"')),
            (":quit" | ":q", "") => Self::Quit,
            (":refs", expression) => Self::Refs(expression),
            (":vars", "") => Self::Vars,
            (":why", key) if !key.is_empty() => Self::Why(key),
            _ => {
                return Err(usage(match COMMANDS.iter().find(|(known, ..)| *known == name) {
                    Some((_, "", _)) => format!("`{name}` takes no argument"),
                    Some((_, argument, _)) => format!("write `{name} {argument}`"),
                    None => "there is no such command; `:help` lists them".into(),
                }));
            }
        })
    }
}

pub fn is_name_character(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '-')
}

pub fn is_name(text: &str) -> bool {
    text.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && text.chars().all(is_name_character)
}

/// The two sides of `name = EXPR`, where the name may be dotted.
fn binding(text: &str) -> Option<(&str, &str)> {
    let (name, expression) = text.split_once('=')?;
    let is_binding = name.trim_end().split('.').all(is_name) && !expression.starts_with(['=', '>']);
    is_binding.then(|| (name.trim_end(), expression.trim_start()))
}
