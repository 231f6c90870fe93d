//! The lexer: a stack of modes over the automata in `token`.
//!
//! Templates hold code, which holds quoted templates, and so on. The mode on top of the stack picks
//! the automaton, and decides what a newline, a `}` or a `>` means.

use logos::Logos;
use smallvec::{SmallVec, smallvec};

use super::delimiters::Delimiters;
use super::token::{Escape, TextPiece, Token};
use crate::code::ast::Operator;
use crate::error::{Error, Result};
use crate::limits::Limits;
use crate::source::Span;
use crate::value::scan;

/// What a text is read as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Entry {
    /// Text with markers in it.
    Template,
    /// Code.
    Expression,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mode {
    /// A document's own text.
    Document,
    /// The same, in the shell's syntax.
    ShellText,
    /// What follows `${V:-`, with the number of plain braces that are open in it.
    ShellWord(u32),
    Quoted,
    /// With the span of the word that ends it.
    Heredoc(Span),
    /// Code directly inside `${…}` or `%{…}`.
    BraceMarker,
    /// Code directly inside `$<…>`.
    AngleMarker,
    /// Code where newlines mean nothing.
    Brackets,
    /// Code where a newline ends an item.
    Object,
    /// Attributes and blocks. A newline ends each.
    Body,
}

pub(super) type Spanned = (u32, Token, u32);

pub(super) struct Lexer<'s> {
    text: &'s str,
    pub position: usize,
    pub delimiters: Delimiters,
    limits: &'s Limits,
    /// The innermost mode, and the token that opened it.
    pub mode: (Mode, Span),
    outer_modes: SmallVec<[(Mode, Span); 6]>,
    /// The open modes other than markers, which add no level of their own.
    depth: usize,
    previous: Token,
    /// What ended the text that was handed out last. The position is past it.
    after_text: Option<(TextPiece, Span)>,
    /// Whether the open `$<…>` has had a `>` that counted as an operator.
    pub saw_spaced_greater: bool,
    /// Each `>` that closed a marker but may have been meant as an operator, with the longer reading.
    pub doubtful_closers: Vec<(Span, Span)>,
}

impl<'s> Lexer<'s> {
    pub fn new(text: &'s str, entry: Entry, delimiters: Delimiters, limits: &'s Limits) -> Self {
        let mode = match entry {
            Entry::Template if delimiters == Delimiters::Shell => Mode::ShellText,
            Entry::Template => Mode::Document,
            Entry::Expression => Mode::Brackets,
        };
        Self::in_mode(text, mode, delimiters, limits)
    }

    pub fn in_mode(text: &'s str, mode: Mode, delimiters: Delimiters, limits: &'s Limits) -> Self {
        Self {
            text,
            position: 0,
            delimiters,
            limits,
            mode: (mode, Span::default()),
            outer_modes: smallvec![],
            depth: 0,
            previous: Token::Newline,
            after_text: None,
            saw_spaced_greater: false,
            doubtful_closers: Vec::new(),
        }
    }

    /// The innermost bracket, quote or marker that is still open.
    pub fn unclosed(&self) -> Option<(Mode, Span)> {
        (!self.outer_modes.is_empty()).then_some(self.mode)
    }

    pub fn is_in_marker(&self) -> bool {
        !self.outer_modes.is_empty()
    }

    pub fn is_done(&self) -> bool {
        self.position == self.text.len() && self.after_text.is_none()
    }

    #[inline]
    pub fn rest(&self) -> &'s str {
        self.text.get(self.position..).unwrap_or_default()
    }

    #[inline]
    pub fn enter(&mut self, mode: Mode, opener: Span) -> Result<()> {
        self.outer_modes.push(std::mem::replace(&mut self.mode, (mode, opener)));
        self.depth += usize::from(!matches!(mode, Mode::BraceMarker | Mode::AngleMarker));
        self.limits.check_nesting(self.depth).map_err(|limit| Error::new(limit).at(opener))
    }

    fn leave(&mut self) {
        if let Some(outer) = self.outer_modes.pop() {
            self.depth -=
                usize::from(!matches!(self.mode.0, Mode::BraceMarker | Mode::AngleMarker));
            self.mode = outer;
        }
    }

    #[inline(never)]
    fn next_in_code(&mut self) -> Option<Result<Spanned>> {
        let next = self.code();
        self.hand_out(next)
    }

    #[inline(never)]
    fn next_in_text(&mut self) -> Option<Result<Spanned>> {
        let next = self.template();
        self.hand_out(next)
    }

    #[inline(always)]
    pub fn hand_out(&mut self, next: Result<Option<(Token, Span)>>) -> Option<Result<Spanned>> {
        Some(next.transpose()?.map(|(token, span)| {
            self.previous = token;
            (span.start, token, span.end)
        }))
    }

    /// The next token of code as logos sees it, past comments.
    #[inline(always)]
    fn raw_code(&mut self) -> Result<Option<(Token, Span)>> {
        loop {
            let mut tokens = Token::lexer(self.rest());
            let Some(token) = tokens.next() else { return Ok(None) };
            let span =
                Span::new(self.position + tokens.span().start, self.position + tokens.span().end);
            self.position = span.end as usize;
            match token {
                Ok(Token::OpenComment) => {
                    let unclosed = || Error::syntax("this comment is not closed with `*/`", span);
                    self.position += self.rest().find("*/").ok_or_else(unclosed)? + 2;
                }
                Ok(token) => return Ok(Some((token, span))),
                Err(()) => return Err(stray_character(self.text, span)),
            }
        }
    }

    #[inline(always)]
    fn code(&mut self) -> Result<Option<(Token, Span)>> {
        while let Some((token, span)) = self.raw_code()? {
            match (token, self.mode.0) {
                (Token::Newline, Mode::Object | Mode::Body)
                    if !matches!(
                        self.previous,
                        Token::Newline | Token::OpenBrace | Token::Comma
                    ) => {}
                (Token::Newline, _) => continue,
                (Token::OpenParen | Token::OpenBracket, _) => self.enter(Mode::Brackets, span)?,
                (Token::OpenBrace, Mode::Body) if self.previous.may_end_block_head() => {
                    self.enter(Mode::Body, span)?
                }
                (Token::OpenBrace, _) => self.enter(Mode::Object, span)?,
                (Token::OpenQuote, _) => self.enter(Mode::Quoted, span)?,
                (Token::OpenHeredoc, _) => {
                    self.enter(Mode::Heredoc(heredoc_word(self.text, span)), span)?
                }
                (Token::For, mode)
                    if mode == Mode::Body
                        || !matches!(self.previous, Token::OpenBrace | Token::OpenBracket) =>
                {
                    return Ok(Some((Token::Name, span)));
                }
                (Token::For, _) => self.mode.0 = Mode::Brackets,
                (Token::CloseBrace, Mode::BraceMarker) => return Ok(Some(self.close_marker(span))),
                (Token::CloseMarker, mode) => {
                    if mode
                        != if span.of(self.text) == "~}" {
                            Mode::BraceMarker
                        } else {
                            Mode::AngleMarker
                        }
                    {
                        return Err(stray_character(self.text, span));
                    }
                    return Ok(Some(self.close_marker(span)));
                }
                (
                    Token::Operator(Operator::Greater | Operator::GreaterOrEqual),
                    Mode::AngleMarker,
                ) => {
                    return Ok(Some(self.greater_in_angle_marker(token, span)));
                }
                (
                    Token::CloseParen | Token::CloseBracket | Token::CloseBrace,
                    Mode::Brackets | Mode::Object | Mode::Body,
                ) => self.leave(),
                _ => {}
            }
            return Ok(Some((token, span)));
        }
        Ok(None)
    }

    pub fn close_marker(&mut self, span: Span) -> (Token, Span) {
        self.leave();
        self.saw_spaced_greater = false;
        (Token::CloseMarker, span)
    }

    /// `>` is an operator only with white space before it, and a space and more text after it.
    #[inline(never)]
    fn greater_in_angle_marker(&mut self, operator: Token, span: Span) -> (Token, Span) {
        let is_after_space =
            |at: usize| Span::new(0, at).of(self.text).ends_with(char::is_whitespace);
        let start = span.start as usize;
        let more = self.rest().trim_start_matches([' ', '\t']);
        if is_after_space(start)
            && more.len() < self.rest().len()
            && !more.is_empty()
            && !more.starts_with(['\n', '\r'])
        {
            self.saw_spaced_greater = true;
            return (operator, span);
        }
        self.position = start + 1;
        let closer = Span::new(start, self.position);
        if let Some((offset, ">")) = self.rest().match_indices(['<', '>']).next()
            && !is_after_space(start)
            && !is_after_space(self.position + offset)
        {
            self.doubtful_closers
                .push((closer, Span::new(self.mode.1.end as usize, self.position + offset)));
        }
        self.close_marker(closer)
    }

    /// A run of plain text, or else the marker, escape or end that comes next.
    #[inline(always)]
    fn template(&mut self) -> Result<Option<(Token, Span)>> {
        if let Some((piece, span)) = self.after_text.take() {
            return self.special_piece(piece, span).map(Some);
        }
        let start = self.position;
        let (brace, angle) = (self.delimiters.has_brace(), self.delimiters.has_angle());
        let is_quoted = self.mode.0 == Mode::Quoted;
        loop {
            if self.mode.0 == Mode::Document {
                let rest = self.rest().as_bytes();
                self.position += scan::first_marker_sign(rest).unwrap_or(rest.len());
            }
            let pending =
                (self.position > start).then_some((Token::Text, Span::new(start, self.position)));
            if let Some(last_line) = self.heredoc_end() {
                return Ok(pending.or_else(|| Some(self.close_text(last_line))));
            }
            let mut pieces = TextPiece::lexer(self.rest());
            let Some(piece) = pieces.next() else { return Ok(pending) };
            let piece = piece.unwrap_or(TextPiece::Plain);
            let span = Span::new(self.position, self.position + pieces.span().end);
            let is_special = match piece {
                TextPiece::Plain => false,
                TextPiece::Newline | TextPiece::Quote | TextPiece::Backslash => is_quoted,
                TextPiece::OpenBrace | TextPiece::MarkedNames | TextPiece::EscapedBrace => brace,
                TextPiece::OpenAngle | TextPiece::EscapedAngle => angle,
                TextPiece::OpenDirective => {
                    brace
                        && (self.mode.0 != Mode::Document
                            || starts_with_keyword(pieces.remainder()))
                }
            };
            self.position = span.end as usize;
            if is_special && pending.is_some() {
                self.after_text = Some((piece, span));
                return Ok(pending);
            }
            if is_special {
                return self.special_piece(piece, span).map(Some);
            }
        }
    }

    #[inline(always)]
    fn special_piece(&mut self, piece: TextPiece, span: Span) -> Result<(Token, Span)> {
        match piece {
            TextPiece::OpenBrace => {
                self.enter(Mode::BraceMarker, span).map(|()| (Token::OpenMarker, span))
            }
            TextPiece::OpenAngle => {
                self.enter(Mode::AngleMarker, span).map(|()| (Token::OpenMarker, span))
            }
            TextPiece::MarkedNames => Ok((Token::MarkedNames, span)),
            TextPiece::OpenDirective => self.directive(span),
            TextPiece::EscapedBrace | TextPiece::EscapedAngle => {
                Ok((Token::Text, Span { start: span.start + 1, ..span }))
            }
            TextPiece::Quote => Ok(self.close_text(span)),
            TextPiece::Backslash => self.escape(span),
            TextPiece::Newline | TextPiece::Plain => {
                Err(Error::syntax("this string is not closed on its line", self.mode.1)
                    .with_help("write a line break as `\\n`, or use a heredoc"))
            }
        }
    }

    fn close_text(&mut self, span: Span) -> (Token, Span) {
        self.position = span.end as usize;
        self.leave();
        (Token::CloseText, span)
    }

    fn heredoc_end(&self) -> Option<Span> {
        let Mode::Heredoc(word) = self.mode.0 else { return None };
        let is_line_start = Span::new(0, self.position).of(self.text).ends_with('\n');
        let line = is_line_start.then(|| self.rest().lines().next())??;
        (line.trim() == word.of(self.text))
            .then(|| Span::new(self.position, self.position + line.len()))
    }

    #[inline(never)]
    fn escape(&mut self, backslash: Span) -> Result<(Token, Span)> {
        let Some((_, length)) = Escape::at_start_of(self.rest()) else {
            return Err(Error::syntax("this is not a valid escape", backslash)
                .with_help(r#"the escapes are \n, \r, \t, \", \\, \uXXXX and \UXXXXXXXX"#));
        };
        self.position += length;
        Ok((Token::Escape, Span::new(backslash.start as usize, self.position)))
    }

    #[inline(never)]
    fn directive(&mut self, opener: Span) -> Result<(Token, Span)> {
        self.enter(Mode::BraceMarker, opener)?;
        let keyword = self.code()?.map_or(opener, |(_, span)| span);
        let token = directive_token(keyword.of(self.text)).ok_or_else(|| {
            Error::syntax("expected `if`, `else`, `endif`, `for` or `endfor` after `%{`", keyword)
                .with_help("write `%%{` for the text `%{`")
        })?;
        Ok((token, opener.to(keyword)))
    }
}

impl Iterator for Lexer<'_> {
    type Item = Result<Spanned>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        match self.mode.0 {
            _ if self.is_done() => None,
            Mode::Document | Mode::Quoted | Mode::Heredoc(_) => self.next_in_text(),
            Mode::ShellText | Mode::ShellWord(_) => self.next_in_shell(),
            _ => self.next_in_code(),
        }
    }
}

fn directive_token(keyword: &str) -> Option<Token> {
    Some(match keyword {
        "if" => Token::OpenIf,
        "else" => Token::OpenElse,
        "endif" => Token::OpenEndIf,
        "for" => Token::OpenFor,
        "endfor" => Token::OpenEndFor,
        _ => return None,
    })
}

fn starts_with_keyword(code: &str) -> bool {
    let word =
        code.trim_start().split(|c: char| !c.is_alphanumeric() && !matches!(c, '_' | '-')).next();
    word.and_then(directive_token).is_some()
}

#[inline(never)]
fn heredoc_word(text: &str, opener: Span) -> Span {
    let line = opener.of(text).trim_end();
    let end = opener.start as usize + line.len();
    Span::new(end - line.trim_start_matches(['<', '-']).len(), end)
}

#[cold]
fn stray_character(text: &str, span: Span) -> Error {
    let character =
        text.get(span.start as usize..).and_then(|rest| rest.chars().next()).unwrap_or(' ');
    let start = span.start as usize;
    let error = Error::syntax(
        "this character has no meaning in an expression",
        Span::new(start, start + character.len_utf8()),
    );
    match character {
        '\'' | '`' | '“' | '”' | '‘' | '’' => {
            error.with_help("strings take plain double quotes")
        }
        '\\' => error.with_help("quotes inside a marker need no backslash"),
        '&' | '|' => error.with_help("the logical operators are `&&` and `||`"),
        '$' => error.with_help("inside an expression, write a reference without a marker"),
        _ => error,
    }
}
