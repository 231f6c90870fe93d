//! Wording the parser's failures for people.

use lalrpop_util::ParseError;
use logos::Logos;

use super::lexer::{Lexer, Mode};
use super::token::{ShellPiece, Token};
use crate::error::{Advice, Error, Hint};
use crate::source::Span;

const GREATER_RULE: &str = "directly inside `$<…>`, a `>` with white space before it and a space and more text after it \
    is an operator; to close the marker, remove the space before the `>`";

const ESCAPE_RULE: &str = "to leave this marker to another program, write `$${`";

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
            match text.get(start as usize..).is_some_and(|rest| rest.starts_with("<<")) {
                true => {
                    error.with_help("a heredoc's word must end its line, with no space after it")
                }
                false => error,
            }
        }
        ParseError::ExtraToken { token: (location, ..) }
        | ParseError::InvalidToken { location } => {
            Error::syntax("expected the text to end here", at(location))
        }
    };
    let position = error.diagnostics().first().and_then(|it| it.span).unwrap_or_default();
    match foreign_marker(text, position).filter(|_| lexer.delimiters.has_brace()) {
        Some(hint) => error.with_deferred_advice(move || Some(Advice::text(ESCAPE_RULE).and(hint))),
        None if lexer.saw_spaced_greater => error.with_help(GREATER_RULE),
        None => error,
    }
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
        (Mode::ShellWord(_), _) => error("`${`").with_help("if it is meant as text, write `$${`"),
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

/// The delimiters that suit the marker around `position`, if it is in another program's syntax.
fn foreign_marker(text: &str, position: Span) -> Option<Hint> {
    let before = Span::new(0, position.start as usize).of(text);
    let start = before
        .rfind("${")
        .filter(|start| !Span::new(*start, before.len()).of(text).contains('}'))?;
    let marker = text.get(start..)?;
    let inside = marker.trim_start_matches('$').strip_prefix('{')?;
    let after_name =
        inside.trim_start_matches(|it: char| it.is_alphanumeric() || "_.-".contains(it));
    // Code can go on with `-`, `+` or `?` too, but then a conditional has its `:`.
    let is_shell = ShellPiece::lexer(marker).next() == Some(Ok(ShellPiece::OpenWord))
        && (after_name.starts_with(':')
            || after_name.starts_with('?') && !inside.split('}').next()?.contains(':'));
    match is_shell {
        true => Some(Hint::ShellDelimiters),
        false => (inside.starts_with('{') || after_name.starts_with(':'))
            .then_some(Hint::AngleDelimiters),
    }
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
