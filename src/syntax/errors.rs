//! Wording the parser's failures for people.

use lalrpop_util::ParseError;

use super::lexer::{Lexer, Mode};
use super::token::Token;
use crate::error::{Advice, Error, Hint};
use crate::source::Span;
use crate::value::{Quoted, is_identifier};

const GREATER_RULE: &str = "directly inside `$<…>`, a `>` with white space before it and a space and more text after it \
    is an operator; to close the marker, remove the space before the `>`";

pub(super) fn explain(
    failure: ParseError<u32, Token, Error>,
    lexer: &Lexer<'_>,
    text: &str,
) -> Error {
    let marker =
        lexer.unclosed().filter(|(mode, _)| matches!(mode, Mode::BraceMarker | Mode::AngleMarker));
    let error = match failure {
        ParseError::User { error } => error,
        ParseError::UnrecognizedEof { location, expected } => match lexer.unclosed() {
            Some((mode, opener)) => unclosed(mode, opener, text),
            None => Error::syntax(
                format!(
                    "expected {}, but the text ends",
                    wanted(&expected, None).unwrap_or_else(|| "more".into())
                ),
                at(location),
            ),
        },
        ParseError::UnrecognizedToken { token: (start, token, end), expected } => {
            let message = format!(
                "expected {}, found {}",
                wanted(&expected, marker).unwrap_or_else(|| wanted_before(token).into()),
                found(token, Span { start, end }.of(text))
            );
            let error = Error::syntax(message, Span { start, end });
            match marker.and_then(|(_, opener)| shell_default(text.get(opener.end as usize..)?)) {
                Some(help) => error.with_deferred_advice(move || {
                    Some(Advice::text(help.clone()).and(Hint::AngleDelimiters))
                }),
                None if text.get(start as usize..).is_some_and(|rest| rest.starts_with("<<")) => {
                    error.with_help("a heredoc's word must end its line, with no space after it")
                }
                None => error,
            }
        }
        ParseError::ExtraToken { token: (location, ..) }
        | ParseError::InvalidToken { location } => {
            Error::syntax("expected the text to end here", at(location))
        }
    };
    if lexer.saw_spaced_greater { error.with_help(GREATER_RULE) } else { error }
}

pub(super) fn doubtful_closer(closer: Span) -> Error {
    Error::syntax("this `>` could close the marker or be a comparison", closer).with_help(
        "for a comparison, put spaces around it or use parentheses; to close the marker here, write a space before it: `$<a >`",
    )
}

fn at(offset: u32) -> Span {
    Span { start: offset, end: offset }
}

fn unclosed(mode: Mode, opener: Span, text: &str) -> Error {
    let error = |what: &str| Error::syntax(format!("this {what} is not closed"), opener);
    match (mode, opener.of(text).trim_end_matches('~')) {
        (Mode::Quoted, _) => error("string"),
        (Mode::Heredoc(_), _) => {
            error("heredoc").with_help("end it with a line that holds only its word")
        }
        (Mode::BraceMarker | Mode::AngleMarker, marker) => {
            let escape = marker.get(..1).unwrap_or_default();
            error(&format!("`{marker}`"))
                .with_help(format!("if it is meant as text, write `{escape}{marker}`"))
        }
        (_, bracket) => error(&format!("`{bracket}`")),
    }
}

/// `${PORT:-80}` is a shell's way to give a default.
fn shell_default(from_marker: &str) -> Option<String> {
    let (name, default) = from_marker.split(['}', '\n']).next()?.split_once(':')?;
    let default = default.strip_prefix(['-', '=']).unwrap_or(default);
    let is_number = !default.starts_with('0') && default.parse::<u32>().is_ok();
    let default = if is_number { default.into() } else { Quoted(default).to_string() };
    is_identifier(name).then(|| {
        format!(
            "for an environment variable with a default, write `try(env.{name}, {default})`; \
             to leave it to a shell, write `$${{`"
        )
    })
}

/// The grammar's list of terminals, without those that could continue any expression.
fn wanted(expected: &[String], marker: Option<(Mode, Span)>) -> Option<String> {
    let terminals: Vec<&str> = expected.iter().map(|terminal| terminal.trim_matches('"')).collect();
    let has = |terminal: &str| terminals.contains(&terminal);
    if has("string") && !has("number") {
        return Some(if has("=") { "`=`, a label or `{`" } else { "a label or `{`" }.into());
    }
    if has("string") {
        return Some("an expression".into());
    }
    let mut words: Vec<String> =
        has("operator").then(|| "an operator".into()).into_iter().collect();
    for terminal in &terminals {
        words.push(match *terminal {
            "name" => "a name".into(),
            "line break" => "a line break".into(),
            "marker}" if matches!(marker, Some((Mode::AngleMarker, _))) => "`>`".into(),
            "marker}" => "`}`".into(),
            "%{ endif" | "%{ endfor" => format!("`{terminal} }}`"),
            "in" if !has("name") => "`in`".into(),
            ")" | "]" | "}" | "," | ":" | "=" | "=>" => format!("`{terminal}`"),
            "(" if !has("operator") => "`(`".into(),
            _ => continue,
        });
    }
    words.split_last().map(|split| match split {
        (only, []) => only.clone(),
        (last, others) => format!("{} or {last}", others.join(", ")),
    })
}

/// What could go on where the whole text is complete before `token`.
fn wanted_before(token: Token) -> &'static str {
    match token {
        Token::OpenElse | Token::OpenEndIf | Token::OpenEndFor => "text or a marker",
        _ => "an operator",
    }
}

/// Names and literals are described and not quoted, since they may be part of a secret.
fn found(token: Token, text: &str) -> String {
    match token {
        Token::Name | Token::DottedNames => "a name".into(),
        Token::Number | Token::DottedIndex => "a number".into(),
        Token::PlainString | Token::OpenQuote | Token::OpenHeredoc => "a string".into(),
        Token::Text | Token::Escape | Token::MarkedNames => "text".into(),
        Token::CloseText => "the end of the string".into(),
        Token::Newline => "a line break".into(),
        _ => format!("`{text}`"),
    }
}
