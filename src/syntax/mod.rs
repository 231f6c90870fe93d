//! From text to a tree: the lexer, the parser's entry points, and the AST.

pub mod ast;
#[cfg(feature = "hcl")]
pub(crate) mod body;
mod builder;
mod errors;
mod lexer;
pub(crate) mod print;
mod quote;
#[cfg(feature = "terraform")]
mod respan;
mod template;
mod token;
mod unclosed;

lalrpop_util::lalrpop_mod!(
    /// The grammar as tables, for input of any depth.
    #[allow(clippy::all, clippy::restriction, unreachable_pub)]
    language
);
lalrpop_util::lalrpop_mod!(
    /// The same grammar as recursive functions, which are faster but take native stack.
    #[allow(clippy::all, clippy::restriction, dead_code, unreachable_pub)]
    ascent
);

use ast::Expr;
use builder::Builder;
use lexer::{Lexer, Mode};
pub(crate) use quote::{CodeText, may_mark_secrets};
pub(crate) use unclosed::openers;

use crate::error::{Error, Result};
use crate::format::Format;
use crate::limits::{Limit, Limits};
use crate::source::Span;
use crate::value::scan;

/// The recursive parser takes up to a frame for each token, and gets no more than these.
const SHORT_TEMPLATE_TOKENS: usize = 64;

/// Which markers interpolate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Delimiters {
    /// `$<…>` and `${…}`, and the directives `%{…}`.
    #[default]
    Both,
    /// `$<…>` only, which suits files that hold shell scripts.
    Angle,
    /// `${…}` and `%{…}` only, as in Terraform.
    Brace,
}

impl Delimiters {
    /// The default for a file. Terraform's own files know only `${…}`.
    pub(crate) fn of_file(name: &str, format: Format) -> Self {
        let name = name.to_ascii_lowercase();
        let is_terraform =
            [".tf.json", ".tfvars.json", ".tftpl"].iter().any(|ending| name.ends_with(ending));
        if format == Format::Hcl || is_terraform { Self::Brace } else { Self::Both }
    }

    pub(crate) fn has_brace(self) -> bool {
        self != Self::Angle
    }

    pub(crate) fn has_angle(self) -> bool {
        self != Self::Brace
    }

    /// Whether `text` may hold a marker or the escape of one. If not, it needs no parsing.
    #[inline]
    pub(crate) fn occur_in(self, text: &str) -> bool {
        let mut rest = text.as_bytes();
        while let Some(at) = scan::first_marker_sign(rest) {
            rest = match rest.get(at..).unwrap_or_default() {
                [_, b'{', ..] if self.has_brace() => return true,
                [b'$', b'<', ..] if self.has_angle() => return true,
                from_sign => from_sign.get(1..).unwrap_or_default(),
            };
        }
        false
    }
}

/// What a text is read as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Entry {
    /// Text with markers in it.
    Template,
    /// Code.
    Expression,
}

/// Parses `text`. The spans in the tree, and in an error, count from its start.
pub(crate) fn parse(
    text: &str,
    entry: Entry,
    delimiters: Delimiters,
    limits: &Limits,
) -> Result<Expr> {
    if text.len() as u64 >= Span::MAX_TEXT_BYTES {
        return Err(Error::new(Limit::FileBytes(Span::MAX_TEXT_BYTES)));
    }
    if entry == Entry::Template
        && let Some(parsed) = short_template(text, delimiters, limits)
    {
        return Ok(parsed);
    }
    let mut lexer = Lexer::new(text, entry, delimiters, limits);
    let parsed = run(&mut lexer, text, entry, limits);
    if lexer.doubtful_closers.is_empty() {
        return parsed;
    }
    check_closers(&lexer, text, delimiters, limits).and(parsed)
}

/// Most templates are short and valid. For any other, the tables start over.
#[inline(never)]
fn short_template(text: &str, delimiters: Delimiters, limits: &Limits) -> Option<Expr> {
    let mut lexer = Lexer::new(text, Entry::Template, delimiters, limits);
    let mut builder = Builder::new(text, limits);
    let tokens = lexer.by_ref().take(SHORT_TEMPLATE_TOKENS);
    ascent::TemplateParser::new().parse(&mut builder, tokens).ok()?;
    (lexer.is_done() && lexer.doubtful_closers.is_empty()).then(|| builder.pop().expr)
}

/// Fails if a `>` that closed a marker makes sense as an operator too.
fn check_closers(
    lexer: &Lexer<'_>,
    text: &str,
    delimiters: Delimiters,
    limits: &Limits,
) -> Result<()> {
    let is_expression = |code: &str| {
        run(
            &mut Lexer::new(code, Entry::Expression, delimiters, limits),
            code,
            Entry::Expression,
            limits,
        )
        .is_ok()
    };
    match lexer.doubtful_closers.iter().find(|(_, longer)| is_expression(longer.of(text))) {
        Some((closer, _)) => Err(errors::doubtful_closer(*closer)),
        None => Ok(()),
    }
}

fn run(lexer: &mut Lexer<'_>, text: &str, entry: Entry, limits: &Limits) -> Result<Expr> {
    let mut builder = Builder::new(text, limits);
    let outcome = match entry {
        Entry::Template => language::TemplateParser::new().parse(&mut builder, &mut *lexer),
        Entry::Expression => language::ExpressionParser::new().parse(&mut builder, &mut *lexer),
    };
    outcome.map(|()| builder.pop().expr).map_err(|failure| errors::explain(failure, lexer, text))
}

/// How a line typed at a prompt is meant: as a template if it has a marker outside quotes.
pub(crate) fn entry_for_prompt(text: &str, delimiters: Delimiters) -> Entry {
    let first_marker = (0..text.len())
        .find(|at| text.get(*at..at + 2).is_some_and(|pair| delimiters.occur_in(pair)));
    let before_marker = first_marker.map(|at| Span::new(0, at).of(text));
    match before_marker {
        Some(before) if !is_inside_text(before, delimiters) => Entry::Template,
        _ => Entry::Expression,
    }
}

/// Whether the code `before` ends inside a quoted string or a heredoc.
fn is_inside_text(before: &str, delimiters: Delimiters) -> bool {
    let mut lexer = Lexer::new(before, Entry::Expression, delimiters, &Limits::DEFAULT);
    lexer.by_ref().for_each(drop);
    matches!(lexer.unclosed(), Some((Mode::Quoted | Mode::Heredoc(_), _)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_parsers_give_the_same_tree_with_the_same_spans() {
        let parts = [
            "a",
            "$${",
            "${x}",
            "$<x.y[0].*.z>",
            "${~ -1 * (2 + f(3, [4]...)) ~}",
            "%{ if !a }",
            "%{ else }",
            "%{ endif }",
            "%{ for k, v in m }",
            "%{ endfor }",
            "${",
            "}",
            "\n",
            r#"${{for v in l : "\t${v}" => v... if v ? true : null.a}}"#,
        ];
        let (mut agreed, mut too_long) = (0, 0);
        for [a, b, c] in parts.map(|a| parts.map(|b| parts.map(|c| [a, b, c]))).concat().concat() {
            let (text, limits) = ([a, b, c].concat(), Limits::DEFAULT);
            let lexer = || Lexer::new(&text, Entry::Template, Delimiters::Both, &limits);
            let mut read = lexer();
            let by_tables = run(&mut read, &text, Entry::Template, &limits).ok();
            let by_ascent = short_template(&text, Delimiters::Both, &limits);
            if lexer().take_while(Result::is_ok).count() > SHORT_TEMPLATE_TOKENS {
                assert!(by_ascent.is_none(), "{text}");
                too_long += 1;
            } else if read.doubtful_closers.is_empty() {
                assert_eq!(format!("{by_ascent:?}"), format!("{by_tables:?}"), "{text}");
                agreed += usize::from(by_tables.is_some());
            }
        }
        assert!(agreed > 300 && too_long > 0, "{agreed} {too_long}");
    }
}
