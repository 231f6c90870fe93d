//! The parser's errors, in the words of someone who edits the file.

use granit_parser::{ErrorKind as Problem, ScanError};

use crate::error::Error;
use crate::formats::hint::with_likely_cause;
use crate::limits::{Limit, Limits};
use crate::source::Span;

const QUOTE_IT: &str = "if it is meant as text, put the whole value in quotes";
const ALIGN_IT: &str = "the members of one map or list must start in the same column";

#[cold]
pub(super) fn to_error(error: &ScanError, text: &str, limits: &Limits) -> Error {
    let at = error.marker().byte_offset().unwrap_or_default();
    let at = if is_about_tab(error.kind()) { tab_before(text, at).unwrap_or(at) } else { at };
    let span = Span::new(at, text.ceil_char_boundary(at + 1));
    let error = match error.kind() {
        Problem::RecursionLimitExceeded => {
            return Error::new(Limit::Nesting(limits.nesting)).at(span);
        }
        problem => match reworded(problem) {
            Some((message, help)) => Error::format(message).with_help(help),
            None => Error::format(format!("this is not valid YAML: {problem}")),
        },
    };
    with_likely_cause(error, text, at).at(span)
}

fn is_about_tab(problem: &Problem) -> bool {
    matches!(
        problem,
        Problem::TabNotAllowed
            | Problem::TabInBlockIndentation
            | Problem::TabAtBlockScalarStart
            | Problem::TabInIndentation
            | Problem::TabInPlainScalar
    )
}

/// The first tab in the white space that ends at `at`: the parser may have gone past it.
fn tab_before(text: &str, at: usize) -> Option<usize> {
    let start = text.get(..at)?.trim_end_matches([' ', '\t']).len();
    Some(start + text.get(start..at)?.find('\t')?)
}

/// The message and the likely fix for the mistakes that people make most. None quotes the file.
fn reworded(problem: &Problem) -> Option<(&'static str, &'static str)> {
    Some(match problem {
        _ if is_about_tab(problem) => ("YAML allows no tab here", "indent with spaces"),
        Problem::UnknownAnchor => (
            "this alias names no anchor that comes before it in its document",
            "an anchor does not reach into another file: refer to its key there, as in `${defaults}`; \
 if the `*` is part of the text, put the value in quotes",
        ),
        Problem::MappingValueNotAllowed | Problem::InvalidColonPlacement => (
            "this `:` would start a map where YAML allows none",
            "check the indentation; if the `:` is part of the text, put the value in quotes",
        ),
        Problem::BlockSequenceEntryNotAllowed => (
            "this `-` would start a list where YAML allows none",
            "start the list on a line of its own, or put the value in quotes",
        ),
        Problem::SimpleKeyExpected | Problem::InvalidSimpleKey => (
            "expected `key: value`",
            "a key needs `:` and a space after it, and a value's further lines must be indented",
        ),
        Problem::ExpectedBlockMappingKey => ("expected the next key of the map", ALIGN_IT),
        Problem::ExpectedBlockSequenceEntry => ("expected the next `-` of the list", ALIGN_IT),
        Problem::InvalidIndentation | Problem::InvalidBlockScalarIndent => {
            ("this line is wrongly indented", ALIGN_IT)
        }
        Problem::UnknownQuotedScalarEscape | Problem::InvalidQuotedScalarHexEscape => (
            "this string has an escape that is not valid",
            r"write a backslash as `\\`, or use single quotes",
        ),
        Problem::InvalidTrailingSingleQuotedScalar => {
            ("text follows the closing quote", "inside single quotes, write a quote as `''`")
        }
        Problem::InvalidTrailingDoubleQuotedScalar => (
            "text follows the closing quote",
            r#"write an inner quote as `\"`, or put the whole value in single quotes"#,
        ),
        Problem::UnexpectedCharacter { character } if !character.is_ascii_graphic() => (
            "YAML allows no control character here",
            r"remove it, or write it as an escape such as `\x1B` inside double quotes",
        ),
        Problem::UnexpectedCharacter { .. } => {
            ("an unquoted value cannot start with this character", QUOTE_IT)
        }

        Problem::UnclosedQuotedScalar => ("this string is not closed", "add its closing quote"),
        Problem::MissingAnchorOrAliasName => ("`*` and `&` need an anchor's name", QUOTE_IT),
        _ => return None,
    })
}
