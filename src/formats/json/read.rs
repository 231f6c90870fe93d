//! Reading JSON. hifijson finds the tokens; depth, positions and duplicates are ours.

use hifijson::escape::Lex as _;
use hifijson::num::Lex as _;
use hifijson::token::Lex as _;
use hifijson::{Read as _, SliceLexer};

use crate::document::{Document, Kind, Members, Node, Tree};
use crate::error::{Error, ErrorKind, Result};
use crate::format::Format;
use crate::formats::hint::with_likely_cause;
use crate::formats::scalar;
use crate::limits::Limits;
use crate::source::{SourceMap, Span};
use crate::value::{Number, Quoted, Text, Value, scan};

/// What may stand between the values of JSON text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dialect {
    /// RFC 8259, for files that another program must read too.
    Strict,
    /// Comments and trailing commas as well.
    WithComments,
}

impl Dialect {
    /// Terraform would refuse its own files with a comment in them.
    pub fn of_file(name: &str) -> Self {
        let name = name.to_ascii_lowercase();
        let is_strict =
            [".tf.json", ".tfvars.json", ".tfstate"].iter().any(|end| name.ends_with(end));
        if is_strict { Self::Strict } else { Self::WithComments }
    }
}

/// Reads a file. One with no value in it is a blank document.
pub(crate) fn read(
    text: &str,
    dialect: Dialect,
    tree: &mut Tree,
    sources: &SourceMap,
    limits: &Limits,
) -> Result<Node> {
    let mut parser = Parser::new(text, dialect, tree, Some(sources), limits);
    if text.trim_ascii().is_empty() || parser.peek().is_none() {
        return Ok(Node::blank());
    }
    parser.whole()
}

/// Reads as Terraform's `jsondecode` does: a repeated key is fine if its type stays the same, and
/// half a surrogate pair becomes U+FFFD.
pub(crate) fn read_value(text: &str, limits: &Limits) -> Result<Value> {
    let mut tree = Tree::default();
    let root = Parser::new(text, Dialect::Strict, &mut tree, None, limits).whole()?;
    Ok(Document::new(tree, root, SourceMap::default()).to_value())
}

/// What follows the comment at the start of `text`, if there is one and it ends.
fn past_comment(text: &[u8]) -> Option<&[u8]> {
    match text {
        [b'/', b'/', rest @ ..] => {
            rest.get(memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())..)
        }
        [b'/', b'*', rest @ ..] => rest.get(memchr::memmem::find(rest, b"*/")? + 2..),
        _ => None,
    }
}

struct Parser<'a> {
    text: &'a str,
    lexer: SliceLexer<'a>,
    dialect: Dialect,
    /// `None` for `jsondecode`.
    sources: Option<&'a SourceMap>,
    limits: &'a Limits,
    tree: &'a mut Tree,
    /// The finished members of the open containers, keys too.
    nodes: Vec<Node>,
}

impl<'a> Parser<'a> {
    fn new(
        text: &'a str,
        dialect: Dialect,
        tree: &'a mut Tree,
        sources: Option<&'a SourceMap>,
        limits: &'a Limits,
    ) -> Self {
        Self {
            text,
            lexer: SliceLexer::new(text.as_bytes()),
            dialect,
            sources,
            limits,
            tree,
            nodes: Vec::new(),
        }
    }

    fn position(&self) -> usize {
        self.text.len() - self.lexer.as_slice().len()
    }

    /// The next byte after any white space and comments.
    #[inline]
    fn peek(&mut self) -> Option<u8> {
        match self.lexer.as_slice() {
            [visible @ (b'!'..=b'.' | b'0'..=u8::MAX), ..] => Some(*visible),
            [b' ', visible @ (b'!'..=b'.' | b'0'..=u8::MAX), ..] => {
                self.skip(1);
                Some(*visible)
            }
            _ => self.peek_past_space(),
        }
    }

    #[inline(never)]
    fn peek_past_space(&mut self) -> Option<u8> {
        let mut rest = self.lexer.as_slice();
        loop {
            rest = match rest {
                [b'\n', indented @ ..] => {
                    indented.get(scan::first_non_space(indented).unwrap_or(0)..).unwrap_or_default()
                }
                [b' ' | b'\t' | b'\r', after @ ..] => after,
                [b'/', ..]
                    if self.dialect == Dialect::WithComments
                        && let Some(after) = past_comment(rest) =>
                {
                    after
                }
                _ => break,
            }
        }
        self.lexer = SliceLexer::new(rest);
        rest.first().copied()
    }

    #[inline]
    fn skip(&mut self, bytes: usize) {
        self.lexer = SliceLexer::new(self.lexer.as_slice().get(bytes..).unwrap_or_default());
    }

    fn since(&self, start: usize) -> Span {
        Span::new(start, self.position())
    }

    fn whole(mut self) -> Result<Node> {
        self.value(0)?;
        let root = self.nodes.pop().filter(|_| self.peek().is_none());
        root.ok_or_else(|| self.expected("the end of the text"))
    }

    #[inline(always)]
    fn value(&mut self, depth: usize) -> Result<()> {
        match self.peek() {
            Some(b'"') => self.string(),
            first => self.other_value(first, depth),
        }
    }

    fn other_value(&mut self, first: Option<u8>, depth: usize) -> Result<()> {
        let start = self.position();
        let kind = match first {
            Some(b'-' | b'0'..=b'9') => return self.number().map(|node| self.nodes.push(node)),
            Some(b'[') => Kind::Sequence(self.sequence(depth + 1)?),
            Some(b'{') => Kind::Mapping(self.mapping(depth + 1)?),
            _ => match self.lexer.null_or_bool() {
                Some(flag) => Kind::Value(flag.map_or(Value::NULL, Value::Bool)),
                None => return Err(self.expected_at(start, "a value")),
            },
        };
        self.nodes.push(Node::new(kind, self.since(start)));
        Ok(())
    }

    /// Takes the opening bracket, and tells whether a member follows.
    fn open(&mut self, depth: usize, closer: u8) -> Result<bool> {
        let start = self.position();
        self.limits
            .check_nesting(depth)
            .map_err(|limit| Error::new(limit).at(Span::new(start, start + 1)))?;
        self.lexer.take_next();
        Ok(!self.take(closer))
    }

    #[inline]
    fn take(&mut self, byte: u8) -> bool {
        self.peek() == Some(byte) && self.lexer.take_next().is_some()
    }

    /// Takes what follows a member, and tells whether another comes.
    #[inline(always)]
    fn has_more(&mut self, closer: u8) -> Result<bool> {
        if !self.take(b',') {
            return if self.take(closer) {
                Ok(false)
            } else {
                Err(self.expected(if closer == b']' { "`,` or `]`" } else { "`,` or `}`" }))
            };
        }
        let comma = self.since(self.position() - 1);
        match self.take(closer) {
            true if self.dialect == Dialect::Strict => {
                Err(Error::format("strict JSON allows no trailing comma").at(comma))
            }
            is_closed => Ok(!is_closed),
        }
    }

    fn sequence(&mut self, depth: usize) -> Result<Members> {
        let first = self.nodes.len();
        let mut has_more = self.open(depth, b']')?;
        while has_more {
            self.value(depth)?;
            has_more = self.has_more(b']')?;
        }
        Ok(self.tree.members(self.nodes.drain(first..)))
    }

    fn mapping(&mut self, depth: usize) -> Result<Members> {
        let first = self.nodes.len();
        let mut has_more = self.open(depth, b'}')?;
        while has_more {
            if self.peek() != Some(b'"') {
                return Err(self.expected("a key in double quotes"));
            }
            self.string()?;
            if !self.take(b':') {
                return Err(self.expected("`:`"));
            }
            self.value(depth)?;
            has_more = self.has_more(b'}')?;
        }
        let entries = self.tree.members(self.nodes.drain(first..));
        match self.sources {
            Some(sources) => self.tree.check_keys(entries, sources)?,
            None if self.tree.first_repeat(entries).is_some() => {
                check_repeats_agree(self.tree, entries)?
            }
            None => {}
        }
        Ok(entries)
    }

    #[inline(always)]
    fn string(&mut self) -> Result<()> {
        let start = self.position();
        self.lexer.take_next();
        if self.past_plain_text() != Some(b'"') {
            return self.escaped_string(start).map(|node| self.nodes.push(node));
        }
        let text = Span::new(start + 1, self.position() - 1).of(self.text);
        let span = self.since(start);
        self.nodes.extend(std::iter::once_with(|| Node::scalar(text, span)));
        Ok(())
    }

    #[inline(never)]
    fn escaped_string(&mut self, start: usize) -> Result<Node> {
        self.rewind_to(start + 1);
        let error = match Text::build(|text| self.unescape_into(text)) {
            Ok(text) => return Ok(Node::scalar(text, self.since(start))),
            Err(error) => error,
        };
        let here = Span::new(self.position().saturating_sub(1), self.position());
        Err(match error {
            _ if error.is_unicode_error() && self.sources.is_none() => {
                return self.lossy_string(start);
            }
            _ if error.is_unicode_error() => {
                Error::format("this escape is half of a surrogate pair").at(here)
            }
            hifijson::str::Error::Control => {
                Error::format("a line break or other control character in a string must be escaped")
                    .at(here)
            }
            hifijson::str::Error::Eof => {
                Error::format("this string is not closed").at(Span::new(start, start + 1))
            }
            _ => Error::format("this is not a valid escape")
                .with_help(r"write a backslash as `\\`")
                .at(here),
        })
    }

    /// Takes the rest of a string, with its closing quote.
    fn unescape_into(&mut self, text: &mut String) -> Result<(), hifijson::str::Error> {
        use hifijson::str::Error::{Control, Eof, Escape};
        loop {
            let start = self.position();
            match self.past_plain_text() {
                special @ Some(b'"' | b'\\') => {
                    text.push_str(Span::new(start, self.position() - 1).of(self.text));
                    if special == Some(b'"') {
                        return Ok(());
                    }
                }
                special => return Err(special.map_or(Eof, |_| Control)),
            }
            let kind = self.lexer.take_next().ok_or(Escape(hifijson::escape::Error::Eof))?;
            text.push(self.lexer.escape(kind).map_err(Escape)?);
        }
    }

    /// Takes a string's plain text, and then the byte that ends it. The text is known to be UTF-8.
    #[inline(always)]
    fn past_plain_text(&mut self) -> Option<u8> {
        let rest = self.lexer.as_slice();
        self.skip(scan::first_json_special(rest).unwrap_or(rest.len()));
        self.lexer.take_next()
    }

    fn lossy_string(&mut self, start: usize) -> Result<Node> {
        use hifijson::str::LexWrite as _;
        self.rewind_to(start + 1);
        let plain = |bytes: &mut &[u8], units: &mut Vec<u16>| {
            units.extend(String::from_utf8_lossy(bytes).encode_utf16());
            Ok(())
        };
        let units = self.lexer.str_fold(Vec::new(), plain, |lexer, units| {
            let unit = match lexer.take_next().unwrap_or_default() {
                b'u' => lexer.hex::<u16>(),
                other => lexer.escape(other).map(|character| character as u16),
            };
            units.push(unit.map_err(hifijson::str::Error::Escape)?);
            Ok::<_, hifijson::str::Error>(())
        });
        let units = units.map_err(|_| self.expected_at(start, "a valid string"))?;
        Ok(Node::scalar(String::from_utf16_lossy(&units), self.since(start)))
    }

    fn rewind_to(&mut self, position: usize) {
        self.lexer = SliceLexer::new(self.text.as_bytes().get(position..).unwrap_or_default());
    }

    #[inline(never)]
    fn number(&mut self) -> Result<Node> {
        let start = self.position();
        self.lexer.strip_prefix(b"-");
        let is_valid = self.lexer.peek_next().is_some_and(|byte| byte.is_ascii_digit())
            && self.lexer.num_ignore().validate().is_ok();
        let (span, text) = (self.since(start), self.since(start).of(self.text));
        let has_leading_zero =
            matches!(text.trim_start_matches('-').as_bytes(), [b'0', b'0'..=b'9', ..]);
        if !is_valid
            || has_leading_zero
            || self.lexer.peek_next().is_some_and(|byte| byte.is_ascii_alphanumeric())
        {
            return Err(Error::format("this is not a number as JSON writes one").at(span));
        }
        let parsed = Number::parse(text, self.limits.number_bits);
        let number = match self.sources {
            Some(_) => scalar::number(parsed, text, Format::Json),
            None => parsed.map(Value::from),
        };
        Ok(Node::scalar(number.map_err(|error| Error::new(error).at(span))?, span))
    }

    fn expected(&self, wanted: &str) -> Error {
        self.expected_at(self.position(), wanted)
    }

    #[cold]
    fn expected_at(&self, at: usize, wanted: &str) -> Error {
        let error = match self.text.as_bytes().get(at..).unwrap_or_default() {
            [] => Error::format(format!("expected {wanted}, but the text ends")),
            [b'/', b'/' | b'*', ..] | [b'#', ..] if self.dialect == Dialect::Strict => {
                Error::format("strict JSON allows no comments")
            }
            [b'/', b'*', ..] => {
                Error::format("this comment is not closed").with_help("end it with `*/`")
            }
            [b'#', ..] => Error::format("`#` starts no comment in JSON").with_help("write `//`"),
            [b'\'', ..] => Error::format("JSON strings take double quotes"),
            [b'N', b'a', b'N', ..] | [b'I', b'n', b'f', ..] => {
                Error::format("JSON has no NaN and no infinity")
            }
            _ => Error::format(format!("expected {wanted}")),
        };
        with_likely_cause(error, self.text, at)
            .at(Span::new(at, self.text.ceil_char_boundary(at + 1)))
    }
}

fn check_repeats_agree(tree: &Tree, entries: Members) -> Result<()> {
    let mut seen = std::collections::HashMap::new();
    let type_of = |id| {
        let mut alone = Tree::default();
        let root = alone.unshared(tree, &tree[id]);
        Document::new(alone, root, SourceMap::default()).to_value().ty()
    };
    for (key, value) in entries.entries() {
        let text = tree.key_text(&tree[key]);
        if seen.insert(text, value).is_some_and(|earlier| type_of(earlier) != type_of(value)) {
            return Err(Error::new(ErrorKind::DuplicateKey)
                .with_detail(Quoted(text))
                .at(tree[key].span));
        }
    }
    Ok(())
}
