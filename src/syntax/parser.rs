//! Running the grammar over a template or an expression.

use super::builder::Builder;
use super::delimiters::Delimiters;
use super::errors;
use super::lexer::{Entry, Lexer};
use crate::code::Code;
use crate::code::ast::Expr;
use crate::error::{Error, Result};
use crate::limits::{Limit, Limits};
use crate::source::Span;
use crate::value::Text;

lalrpop_util::lalrpop_mod!(
    /// The grammar as tables, for input of any depth.
    #[allow(clippy::all, clippy::restriction, unreachable_pub)]
    pub(super) language
);
lalrpop_util::lalrpop_mod!(
    /// The same grammar as recursive functions, which are faster but take native stack.
    #[allow(clippy::all, clippy::restriction, dead_code, unreachable_pub)]
    ascent
);

/// The recursive parser takes up to a frame for each token, and gets no more than these.
const SHORT_TEMPLATE_TOKENS: usize = 64;
/// A longer text is too likely to have more.
const SHORT_TEMPLATE_BYTES: usize = 1024;

/// The syntax tree of `text`.
pub(crate) fn parse(
    text: &str,
    entry: Entry,
    delimiters: Delimiters,
    limits: &Limits,
) -> Result<Expr> {
    compile(&text.into(), entry, delimiters, limits).map(|code| code.ops().expand(code.root()))
}

/// The code of `text`. The spans in it, and in an error, count from its start.
pub(crate) fn compile(
    text: &Text,
    entry: Entry,
    delimiters: Delimiters,
    limits: &Limits,
) -> Result<Code> {
    if text.len() as u64 >= Span::MAX_TEXT_BYTES {
        return Err(Error::new(Limit::FileBytes(Span::MAX_TEXT_BYTES)));
    }
    if entry == Entry::Template
        && text.len() <= SHORT_TEMPLATE_BYTES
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
fn short_template(text: &Text, delimiters: Delimiters, limits: &Limits) -> Option<Code> {
    let mut lexer = Lexer::new(text, Entry::Template, delimiters, limits);
    let mut builder = Builder::new(text, limits);
    let tokens = lexer.by_ref().take(SHORT_TEMPLATE_TOKENS);
    ascent::TemplateParser::new().parse(&mut builder, tokens).ok()?;
    (lexer.is_done() && lexer.doubtful_closers.is_empty()).then(|| builder.finish(text).ok())?
}

/// Fails if a `>` that closed a marker makes sense as an operator too.
pub(super) fn check_closers(
    lexer: &Lexer<'_>,
    text: &str,
    delimiters: Delimiters,
    limits: &Limits,
) -> Result<()> {
    let is_expression = |code: &str| {
        run(
            &mut Lexer::new(code, Entry::Expression, delimiters, limits),
            &code.into(),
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

fn run(lexer: &mut Lexer<'_>, text: &Text, entry: Entry, limits: &Limits) -> Result<Code> {
    let mut builder = Builder::new(text, limits);
    let outcome = match entry {
        Entry::Template => language::TemplateParser::new().parse(&mut builder, &mut *lexer),
        Entry::Expression => language::ExpressionParser::new().parse(&mut builder, &mut *lexer),
    };
    outcome.map_err(|failure| errors::explain(failure, lexer, text))?;
    builder.finish(text)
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
            let (text, limits) = (Text::from([a, b, c].concat()), Limits::DEFAULT);
            let lexer = || Lexer::new(&text, Entry::Template, Delimiters::Both, &limits);
            let mut read = lexer();
            let by_tables =
                run(&mut read, &text, Entry::Template, &limits).ok().map(|it| it.ast().clone());
            let by_ascent =
                short_template(&text, Delimiters::Both, &limits).map(|it| it.ast().clone());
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
