//! Reading a format: text, and verbs of the form `%` flags width `.`precision `[`n`]` letter.

use crate::value::Type;

pub(super) enum Piece<'f> {
    Text(&'f str),
    Verb(Verb<'f>),
}

pub(super) struct Verb<'f> {
    /// As written, for messages.
    pub text: &'f str,
    /// Of its value among the call's arguments, where the format is at zero.
    pub position: usize,
    pub flags: Flags,
    pub width: usize,
    pub precision: Option<usize>,
    pub style: Style,
    pub is_upper_case: bool,
}

#[derive(Default)]
pub(super) struct Flags {
    /// `-`
    pub left: bool,
    /// `0`
    pub zeros: bool,
    /// `+`
    pub plus: bool,
    /// A space.
    pub space: bool,
    /// `#`
    pub alternate: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Style {
    /// `%v`
    Natural,
    Bool,
    Text,
    Quoted,
    /// With its radix.
    Integer(u8),
    Float(Notation),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Notation {
    Fixed,
    Scientific,
    /// Scientific for large and small numbers only.
    General,
}

impl Style {
    fn of_letter(letter: char) -> Option<Self> {
        Some(match letter {
            'v' => Self::Natural,
            't' => Self::Bool,
            's' => Self::Text,
            'q' => Self::Quoted,
            'b' => Self::Integer(2),
            'o' => Self::Integer(8),
            'd' => Self::Integer(10),
            'x' | 'X' => Self::Integer(16),
            'f' => Self::Float(Notation::Fixed),
            'e' | 'E' => Self::Float(Notation::Scientific),
            'g' | 'G' => Self::Float(Notation::General),
            _ => return None,
        })
    }

    pub fn operand_type(self) -> Type {
        match self {
            Self::Natural => Type::Dynamic,
            Self::Bool => Type::Bool,
            Self::Text | Self::Quoted => Type::String,
            Self::Integer(_) | Self::Float(_) => Type::Number,
        }
    }
}

/// What is wrong with a verb, and the verb as far as it was read.
pub(super) struct BadVerb<'f> {
    pub problem: &'static str,
    pub verb: &'f str,
}

pub(super) fn pieces(format: &str) -> impl Iterator<Item = Result<Piece<'_>, BadVerb<'_>>> {
    let mut reader = Reader { rest: format, last_position: 0 };
    std::iter::from_fn(move || (!reader.rest.is_empty()).then(|| reader.piece()))
}

struct Reader<'f> {
    rest: &'f str,
    last_position: usize,
}

impl<'f> Reader<'f> {
    #[inline]
    fn piece(&mut self) -> Result<Piece<'f>, BadVerb<'f>> {
        let start = self.rest;
        if self.eat("%%") {
            Ok(Piece::Text("%"))
        } else if self.eat("%") {
            let verb = self.verb(start);
            verb.map(Piece::Verb).map_err(|problem| BadVerb { problem, verb: self.since(start) })
        } else {
            Ok(Piece::Text(self.take_while(|c| c != '%')))
        }
    }

    fn verb(&mut self, start: &'f str) -> Result<Verb<'f>, &'static str> {
        let (mut flags, mut width, mut precision, mut position) =
            (Flags::default(), 0, None, self.last_position + 1);
        if !self.rest.starts_with(|c: char| c.is_ascii_alphabetic()) {
            flags = self.flags();
            width = self.number();
            precision = self.eat(".").then(|| self.number());
            position = if self.eat("[") { self.index()? } else { position };
        }
        self.last_position = position;

        let mut rest = self.rest.chars();
        let letter = rest.next().ok_or("the last verb has no letter; `%%` gives a percent sign")?;
        self.rest = rest.as_str();
        let style = Style::of_letter(letter)
            .ok_or("a verb must end in one of `vtsqdboxXfeEgG`; `%%` gives a percent sign")?;
        let is_upper_case = letter.is_ascii_uppercase();
        Ok(Verb {
            text: self.since(start),
            position,
            flags,
            width,
            precision,
            style,
            is_upper_case,
        })
    }

    fn flags(&mut self) -> Flags {
        let flags = self.take_while(|c| matches!(c, '-' | '0' | '+' | ' ' | '#'));
        Flags {
            left: flags.contains('-'),
            zeros: flags.contains('0'),
            plus: flags.contains('+'),
            space: flags.contains(' '),
            alternate: flags.contains('#'),
        }
    }

    fn index(&mut self) -> Result<usize, &'static str> {
        let is_positive = self.rest.starts_with(|c| matches!(c, '1'..='9'));
        let index = self.number();
        if is_positive && self.eat("]") {
            Ok(index)
        } else {
            Err("a verb picks its value with `[1]`, `[2]` and so on")
        }
    }

    /// Zero if there are no digits.
    fn number(&mut self) -> usize {
        let digits = self.take_while(|c| c.is_ascii_digit()).bytes();
        digits.fold(0, |number, digit| {
            number.saturating_mul(10).saturating_add(usize::from(digit - b'0'))
        })
    }

    fn eat(&mut self, expected: &str) -> bool {
        self.rest.strip_prefix(expected).map(|rest| self.rest = rest).is_some()
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'f str {
        let start = self.rest;
        // No caller tells one character beyond ASCII from another, so bytes do.
        let length = start.bytes().position(|byte| !wanted(byte.into())).unwrap_or(start.len());
        self.rest = &start[length..];
        self.since(start)
    }

    fn since(&self, start: &'f str) -> &'f str {
        &start[..start.len() - self.rest.len()]
    }
}
