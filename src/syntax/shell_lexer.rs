//! The lexer's modes for the shell's syntax.

use logos::Logos;

use super::lexer::{Lexer, Mode, Spanned};
use super::token::{ShellPiece, Token};
use crate::error::{Error, Result};
use crate::source::Span;

impl Lexer<'_> {
    #[inline(never)]
    pub(super) fn next_in_shell(&mut self) -> Option<Result<Spanned>> {
        let next = self.shell_piece();
        self.hand_out(next)
    }

    fn shell_piece(&mut self) -> Result<Option<(Token, Span)>> {
        let mut pieces = ShellPiece::lexer(self.rest());
        let Some(piece) = pieces.next() else { return Ok(None) };
        let mut span = Span::new(self.position, self.position + pieces.span().end);
        self.position = span.end as usize;
        let token = match (piece.unwrap_or(ShellPiece::Plain), &mut self.mode.0) {
            (ShellPiece::CloseBrace, Mode::ShellWord(0)) => {
                return Ok(Some(self.close_marker(span)));
            }
            (brace @ (ShellPiece::OpenBrace | ShellPiece::CloseBrace), Mode::ShellWord(open)) => {
                *open = if brace == ShellPiece::OpenBrace { *open + 1 } else { *open - 1 };
                Token::Text
            }
            (ShellPiece::Plain | ShellPiece::OpenBrace | ShellPiece::CloseBrace, _) => Token::Text,
            (ShellPiece::EscapedDollar, _) => {
                span.start += 1;
                Token::Text
            }
            (ShellPiece::Variable, _) => Token::ShellVariable,
            (ShellPiece::OpenWord, _) => {
                self.enter(Mode::ShellWord(0), span).map(|()| Token::OpenShellWord)?
            }
            (ShellPiece::OpenAngle, _) => {
                self.enter(Mode::AngleMarker, span).map(|()| Token::OpenMarker)?
            }
            (ShellPiece::OpenOther, _) => {
                return Err(Error::syntax(
                    "expected a variable's name and then `}`, `:-`, `-`, `:?`, `?`, `:+` or `+`",
                    span,
                )
                .with_help("write an expression as `$<…>`, and the text `${` as `$${`"));
            }
        };
        Ok(Some((token, span)))
    }
}
