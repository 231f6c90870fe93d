//! HCL's native syntax: a body of attributes and blocks.

use super::builder::{Builder, Operand};
use super::delimiters::Delimiters;
use super::errors;
use super::lexer::{Lexer, Mode};
pub(crate) use super::member::{Member, MemberKind, Name};
use super::parser::{check_closers, language};
use super::sections::sections;
use crate::error::{Diagnostic, Error, ErrorKind, Result};
use crate::limits::Limits;
use crate::source::Span;

/// A file, as far as it could be parsed.
#[derive(Default)]
pub(crate) struct Body {
    pub members: Vec<Member>,
    /// The parts that could not be.
    pub broken: Vec<Span>,
    /// The first error of each.
    pub errors: Option<Error>,
}

/// Parses a file, which a reader has already held to the size limit. Spans count from its start.
pub(crate) fn parse(text: &str, delimiters: Delimiters, limits: &Limits) -> Result<Vec<Member>> {
    let Body { members, errors, .. } = recover(text, delimiters, limits);
    errors.map_or(Ok(members), Err)
}

/// Like [`parse`], but an error spoils only its own top-level block or attribute.
pub(crate) fn recover(text: &str, delimiters: Delimiters, limits: &Limits) -> Body {
    let whole = Span::new(0, text.len());
    let error = match parse_part(text, whole, delimiters, limits) {
        Ok(members) => return Body { members, ..Body::default() },
        Err(error) => error,
    };
    let mut body = Body::default();
    // Cutting up a file that is only too deep would make its braces look wrong.
    let is_past_limit = matches!(error.kind(), ErrorKind::Limit(_));
    for section in if is_past_limit { Vec::new() } else { sections(text, delimiters, limits) } {
        let is_wanted = body.broken.len() < Diagnostic::SYNTAX_ERRORS_MAX;
        match is_wanted.then(|| parse_part(text, section, delimiters, limits)) {
            Some(Ok(members)) => body.members.extend(members),
            failure => {
                failure
                    .and_then(Result::err)
                    .into_iter()
                    .for_each(|error| error.add_to(&mut body.errors));
                body.broken.push(section);
            }
        }
    }
    if body.errors.is_some() {
        body
    } else {
        Body { members: Vec::new(), broken: vec![whole], errors: Some(error) }
    }
}

fn parse_part(
    text: &str,
    part: Span,
    delimiters: Delimiters,
    limits: &Limits,
) -> Result<Vec<Member>> {
    // A comment runs to the next line feed, so it would swallow the rest of such a file.
    if !text.contains('\n')
        && let Some(at) = text.trim_end().find('\r')
    {
        let problem = "the lines of this file end in carriage returns alone";
        return Err(Error::syntax(problem, Span::new(at, at + 1))
            .with_help("save it with Unix or Windows line ends"));
    }
    let text = Span { start: 0, ..part }.of(text);
    let mut lexer = Lexer::in_mode(text, Mode::Body, delimiters, limits);
    lexer.position = part.start as usize;
    let mut builder = Builder::new(text, limits);
    builder.is_in_body = true;
    let outcome = language::BodyParser::new().parse(&mut builder, &mut lexer);
    check_closers(&lexer, text, delimiters, limits)?;
    outcome.map(|_| builder.members).map_err(|failure| errors::explain(failure, &lexer, text))
}

impl Builder<'_> {
    pub fn attribute(&mut self, name: Span) -> Result<()> {
        let value = self.pop()?;
        let ast = self.code.view(self.text).expand(&value.op);
        self.code.clear();
        self.member(name, value.outer, MemberKind::Attribute(ast));
        Ok(())
    }

    pub fn bare_label(&mut self, span: Span) {
        self.literal(span.of(self.text), span);
    }

    pub fn block(&mut self, name: Span, labels: usize, members: usize, span: Span) -> Result<()> {
        let code = self.code.view(self.text);
        let labels =
            self.operands.drain(self.operands.len() - labels..).map(|Operand { op, .. }| {
                let text = code.text_of(&op).ok_or_else(|| {
                    Error::syntax("a block's label cannot hold a marker", op.span)
                })?;
                Ok(Name { text: text.into(), span: op.span })
            });
        let labels = labels.collect::<Result<_>>()?;
        let body = self.members.split_off(self.members.len() - members);
        self.member(name, span, MemberKind::Block { labels, body });
        Ok(())
    }

    fn member(&mut self, name: Span, span: Span, kind: MemberKind) {
        let name = Name { text: name.of(self.text).into(), span: name };
        self.members.push(Member { name, span, kind });
    }
}
