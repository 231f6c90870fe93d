//! Reading dotenv by the rules of Docker Compose.

use logos::Logos;
use std::collections::HashMap;

use crate::document::{Document, Kind, Loose, Node, Template, Tree};
use crate::error::{Error, Result};
use crate::format::Format;
use crate::limits::Limits;
use crate::source::Span;
use crate::syntax::{Delimiters, Entry};
use crate::value::Quoted;

/// What an entry counts against the byte limit.
const ENTRY_BYTES: u64 = 128;
const BLANKS: [char; 6] = [' ', '\t', '\u{b}', '\u{c}', '\u{85}', '\u{a0}'];
const LINE_ENDS: [char; 2] = ['\n', '\r'];

/// Quotes decide what is a template, so this leaves nothing for the scan to do.
pub(crate) fn read(
    text: &str,
    tree: &mut Tree,
    delimiters: Delimiters,
    limits: &Limits,
) -> Result<Node> {
    tree.is_scanned = true;
    let mut parser = Parser { text, rest: text, tree, delimiters };
    let (mut values, mut positions): (Vec<(Span, Loose)>, _) = (Vec::new(), HashMap::new());
    let mut count = 0;
    while parser.has_entry() {
        let name = parser.name()?;
        count += 1;
        limits.check_parts(count, ENTRY_BYTES).map_err(|limit| Error::new(limit).at(name))?;
        let entry = (name, Loose::from(parser.value(name)?));
        let position = *positions.entry(name.of(text)).or_insert(values.len());
        match values.get_mut(position) {
            Some(known) => {
                let (_, earlier) = std::mem::replace(known, entry);
                known.1.notes.below = Some(parser.tree.push(earlier));
            }
            None => values.push(entry),
        }
    }
    if values.is_empty() {
        return Ok(Node::blank());
    }
    let entry = |(name, value): (Span, _)| [Node::scalar(name.of(text), name).into(), value];
    let members = tree.members_with_notes(values.into_iter().flat_map(entry));
    Ok(Node::new(Kind::Mapping(members), Span::new(0, text.len())))
}

struct Parser<'a> {
    text: &'a str,
    rest: &'a str,
    tree: &'a mut Tree,
    delimiters: Delimiters,
}

/// The pieces of a value. What each means depends on its quotes.
#[derive(Logos, Clone, Copy, PartialEq)]
enum Piece {
    #[regex(r#"[^"'\\$\r]+|[\\$\r]"#)]
    Plain,
    #[regex(r#"["']"#)]
    Quote,
    #[token("\r\n")]
    LineBreak,
    #[token("$$")]
    TwoDollars,
    #[regex(r#"\\([abfnrtv"'\\$]|0[0-7]{3})"#)]
    Escape,
}

impl Parser<'_> {
    fn position(&self) -> usize {
        self.text.len() - self.rest.len()
    }

    /// Takes the next `length` bytes.
    fn take(&mut self, length: usize) -> Span {
        let start = self.position();
        self.rest = self.rest.get(length..).unwrap_or_default();
        Span::new(start, self.position())
    }

    fn line_length(&self) -> usize {
        self.rest.find(LINE_ENDS).unwrap_or(self.rest.len())
    }

    /// Goes past white space and comments.
    fn has_entry(&mut self) -> bool {
        loop {
            self.rest = self.rest.trim_start();
            if !self.rest.starts_with('#') {
                return !self.rest.is_empty();
            }
            self.take(self.line_length());
        }
    }

    fn name(&mut self) -> Result<Span> {
        let is_name = |it: char| it.is_alphanumeric() || "_.-[]".contains(it);
        let exported = self.rest.strip_prefix("export").filter(|rest| rest.starts_with(BLANKS));
        let exported = exported.map(|rest| rest.trim_start_matches(BLANKS));
        self.rest = exported.filter(|rest| rest.starts_with(is_name)).unwrap_or(self.rest);
        let name = self.take(self.rest.find(|it| !is_name(it)).unwrap_or(self.rest.len()));
        self.rest = self.rest.trim_start_matches(BLANKS);
        let message = match self.rest.chars().next() {
            Some(_) if name.start == name.end => "expected a name, as in `NAME=value`",
            None | Some('=' | ':' | '\n' | '\r') => return Ok(name),
            Some(next) if is_name(next) => "a name cannot hold a space",
            Some(_) => "expected `=` after the name",
        };
        Err(Error::format(message)
            .at(self.take(self.rest.chars().next().map_or(0, char::len_utf8))))
    }

    fn value(&mut self, name: Span) -> Result<Node> {
        let Some(rest) = self.rest.strip_prefix(['=', ':']) else {
            return Ok(self.inherited(name));
        };
        self.rest = rest.trim_start_matches(BLANKS);
        if let Some(quote) = self.rest.chars().next().filter(|it| matches!(it, '"' | '\'')) {
            return self.quoted(quote);
        }
        let line = Span::new(0, self.line_length()).of(self.rest);
        let written = line.split(" #").next().unwrap_or(line).trim_end();
        let span = self.take(written.len());
        self.take(self.line_length());
        let mut value = Unquoted::new(self.delimiters);
        let mut pieces = Piece::lexer(written);
        while let Some(piece) = pieces.next() {
            match piece {
                Ok(Piece::TwoDollars) => value.two_dollars(),
                // With no quotes, a backslash escapes nothing.
                Ok(Piece::Escape) => {
                    value.written("\\");
                    pieces = Piece::lexer(
                        pieces.source().get(pieces.span().start + 1..).unwrap_or_default(),
                    );
                }
                _ => value.written(pieces.slice()),
            }
        }
        Ok(value.into_node(self.tree, span))
    }

    /// A name with no `=` has the value of the variable, and is left out if there is none.
    fn inherited(&mut self, name: Span) -> Node {
        let read = format!("core::shellvar({}, null)", Quoted(name.of(self.text)));
        let code = format!("{read} != null ? {read} : core::omit()");
        self.tree.code(Template::new(code, Entry::Expression, Some(self.delimiters)), name)
    }

    fn quoted(&mut self, quote: char) -> Result<Node> {
        let open = self.take(1);
        let (mut value, mut pieces) = (Unquoted::new(self.delimiters), Piece::lexer(self.rest));
        loop {
            let unclosed = || Error::format("this quote is not closed").at(open);
            let (piece, text) = (pieces.next().ok_or_else(unclosed)?, pieces.slice());
            match piece.unwrap_or(Piece::Plain) {
                Piece::Quote if text.starts_with(quote) => break,
                Piece::LineBreak => value.written("\n"),
                Piece::Escape if text.ends_with(quote) => value.literal(quote, ""),
                _ if quote == '\'' => value.plain.push_str(text),
                Piece::Escape if let Some(meant) = unescaped(text) => {
                    value.literal(meant, pieces.remainder())
                }
                Piece::TwoDollars => value.two_dollars(),
                _ => value.written(text),
            }
        }
        let span = open.to(self.take(pieces.span().end));
        let after = self.rest.trim_start_matches(BLANKS);
        if !after.is_empty() && !after.starts_with(['#', '\n', '\r']) {
            self.rest = after;
            return Err(Error::format("expected the line to end after the closing quote")
                .with_help("write a quote inside a value with a backslash before it")
                .at(self.take(after.chars().next().map_or(0, char::len_utf8))));
        }
        Ok(value.into_node(self.tree, span))
    }
}

/// What an escape between double quotes stands for.
fn unescaped(escape: &str) -> Option<char> {
    Some(match escape.get(1..)? {
        "a" => '\u{7}',
        "b" => '\u{8}',
        "f" => '\u{c}',
        "n" => '\n',
        "r" => '\r',
        "t" => '\t',
        "v" => '\u{b}',
        "\\" => '\\',
        "$" => '$',
        octal => u8::from_str_radix(octal, 8).ok()?.into(),
    })
}

/// A value without its quotes, both as plain text and as a template.
struct Unquoted {
    delimiters: Delimiters,
    plain: String,
    template: String,
}

impl Unquoted {
    fn new(delimiters: Delimiters) -> Self {
        Self { delimiters, plain: String::new(), template: String::new() }
    }

    fn written(&mut self, text: &str) {
        self.plain.push_str(text);
        self.template.push_str(text);
    }

    fn two_dollars(&mut self) {
        if self.delimiters == Delimiters::Shell {
            self.literal('$', "")
        } else {
            self.written("$$")
        }
    }

    /// A character that opens no marker, although `next` follows it.
    fn literal(&mut self, character: char, next: &str) {
        let pair = String::from_iter([character].into_iter().chain(next.chars().next()));
        if character == '$'
            && (self.delimiters == Delimiters::Shell || self.delimiters.occur_in(&pair))
        {
            self.template.push('$');
        }
        self.template.push(character);
        self.plain.push(character);
    }

    fn into_node(self, tree: &mut Tree, span: Span) -> Node {
        let has_marker = match self.delimiters {
            Delimiters::Shell => {
                self.template.split("$$").any(|part| self.delimiters.occur_in(part))
            }
            delimiters => delimiters.occur_in(&self.template),
        };
        match has_marker {
            true => tree
                .code(Template::new(self.template, Entry::Template, Some(self.delimiters)), span),
            false => Node::scalar(self.plain, span),
        }
    }
}

/// Fails if a dotenv file that is to be plain data reads a variable.
pub(crate) fn require_plain(document: &Document) -> Result<()> {
    let tree = document.tree();
    let is_dotenv = document.format() == Some(Format::Env) && document.fills().is_none();
    let variable = tree[document.root].members().ids().find(|id| is_dotenv && tree[*id].is_code());
    variable.map_or(Ok(()), |id| {
        let error = Error::format("a file of values cannot read a variable")
            .with_help("put text in single quotes");
        Err(error.located(document.sources().locate(tree[id].span)).without_excerpts())
    })
}
