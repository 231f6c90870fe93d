//! The tokens, and the logos automata that find them in each of the lexer's modes.

use logos::Logos;

use crate::code::ast::Operator;

/// What the parser sees. The patterns are those of code; the rest come from the other modes.
#[derive(Logos, Clone, Copy, Debug, PartialEq)]
#[logos(skip r"[ \t\r]+")]
#[logos(skip(r"(#|//)[^\n]*", allow_greedy = true))]
#[logos(subpattern name = r"[\p{XID_Start}_][\p{XID_Continue}\-]*")]
pub(crate) enum Token {
    #[regex("(?&name)")]
    Name,
    /// References are most of any config, and one token for each saves the parser most of its work.
    #[regex(r"(?&name)(\.(?&name))+")]
    DottedNames,
    #[regex(r"[0-9]+(\.[0-9]+|(\.[0-9]*)?[eE][+-]?[0-9]+)?")]
    Number,
    #[regex(r"\.[0-9]+")]
    DottedIndex,
    /// A quoted string with no escape or marker, which needs no change of mode.
    #[regex(r#""[^"\\$%\n]*""#)]
    PlainString,
    #[token("\"")]
    OpenQuote,
    #[regex(r"<<-?[A-Za-z_][A-Za-z0-9_\-]*\r?\n")]
    OpenHeredoc,
    #[token("for")]
    For,
    #[token("in")]
    In,
    #[token("if")]
    If,
    #[token("||", |_| Operator::Or)]
    #[token("&&", |_| Operator::And)]
    #[token("==", |_| Operator::Equal)]
    #[token("!=", |_| Operator::NotEqual)]
    #[token("<", |_| Operator::Less)]
    #[token("<=", |_| Operator::LessOrEqual)]
    #[token(">", |_| Operator::Greater)]
    #[token(">=", |_| Operator::GreaterOrEqual)]
    #[token("+", |_| Operator::Add)]
    #[token("/", |_| Operator::Divide)]
    #[token("%", |_| Operator::Remainder)]
    Operator(Operator),
    #[token("-")]
    Minus,
    #[token("*")]
    Star,
    #[token("!")]
    Bang,
    #[token("?")]
    Question,
    #[token(":")]
    Colon,
    #[token("::")]
    DoubleColon,
    #[token(",")]
    Comma,
    #[token(".")]
    Dot,
    #[token("...")]
    Ellipsis,
    #[token("=")]
    Assign,
    #[token("=>")]
    Arrow,
    #[token("(")]
    OpenParen,
    #[token(")")]
    CloseParen,
    #[token("[")]
    OpenBracket,
    #[token("]")]
    CloseBracket,
    #[token("{")]
    OpenBrace,
    #[token("}")]
    CloseBrace,
    #[token("\n")]
    Newline,
    #[token("/*")]
    OpenComment,
    /// `}` or `>` where it ends a marker, perhaps after `~`.
    #[token("~}")]
    #[token("~>")]
    CloseMarker,

    Text,
    /// `${a.b}`, the most common marker by far, which needs no change of mode.
    MarkedNames,
    Escape,
    /// The closing quote, or a heredoc's last line.
    CloseText,
    OpenMarker,
    /// `%{`, with its keyword.
    OpenIf,
    OpenElse,
    OpenEndIf,
    OpenFor,
    OpenEndFor,
    /// `$V` or `${V}`, in the shell's syntax.
    ShellVariable,
    /// `${V:-` and the like, which a word follows.
    OpenShellWord,
}

impl Token {
    /// Whether a `{` after this opens a block. That of an object follows `=` or an operator.
    pub(super) fn may_end_block_head(self) -> bool {
        matches!(self, Self::Name | Self::If | Self::In | Self::PlainString | Self::CloseText)
    }
}

/// The pieces of template text. Which of them matter depends on the mode and the delimiters.
#[derive(Logos, Clone, Copy, Debug, PartialEq)]
pub(super) enum TextPiece {
    #[regex(r#"[^$%"\\\n]+"#)]
    #[regex("[$%]")]
    Plain,
    #[token("\n")]
    Newline,
    #[token("\"")]
    Quote,
    #[token("\\")]
    Backslash,
    #[regex(r"\$\{~?")]
    OpenBrace,
    #[regex(r"\$\{[A-Za-z_][A-Za-z0-9_]*(\.[A-Za-z_][A-Za-z0-9_]*)*\}")]
    MarkedNames,
    #[regex(r"\$<~?")]
    OpenAngle,
    #[regex(r"%\{~?")]
    OpenDirective,
    #[token("$${")]
    #[token("%%{")]
    EscapedBrace,
    #[token("$$<")]
    EscapedAngle,
}

/// The pieces of text in the shell's syntax.
#[derive(Logos, Clone, Copy, Debug, PartialEq)]
#[logos(subpattern name = "[A-Za-z_][A-Za-z0-9_]*")]
pub(super) enum ShellPiece {
    #[regex("[^${}]+")]
    #[token("$")]
    Plain,
    #[token("{")]
    OpenBrace,
    #[token("}")]
    CloseBrace,
    #[token("$$")]
    EscapedDollar,
    #[regex(r"\$(?&name)")]
    #[regex(r"\$\{(?&name)\}")]
    Variable,
    #[regex(r"\$\{(?&name):?[-+?]")]
    OpenWord,
    #[token("${")]
    OpenOther,
    #[regex(r"\$<~?")]
    OpenAngle,
}

/// What may follow a backslash in a quoted string.
#[derive(Logos, Clone, Copy, Debug, PartialEq)]
pub(super) enum Escape {
    #[token("n", |_| '\n')]
    #[token("r", |_| '\r')]
    #[token("t", |_| '\t')]
    #[token("\"", |_| '"')]
    #[token("\\", |_| '\\')]
    #[regex("u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}", |lexer| code_point(lexer.slice()))]
    Character(char),
}

impl Escape {
    /// The character that `text` starts with the escape of, and the length of that.
    pub fn at_start_of(text: &str) -> Option<(char, usize)> {
        let mut escapes = Self::lexer(text);
        let Self::Character(character) = escapes.next()?.ok()?;
        Some((character, escapes.span().end))
    }
}

fn code_point(escape: &str) -> Option<char> {
    char::from_u32(u32::from_str_radix(escape.get(1..)?, 16).ok()?)
}
