//! The parts of Go's pattern syntax that stand for one character: escapes and classes.

use std::fmt::Write;

/// The problem is fixed text, since a pattern may be secret.
pub(super) type Outcome<T> = Result<T, &'static str>;

/// What building one of Unicode's classes costs.
const UNICODE_CLASS_STEPS: u64 = 4000;
/// What adding the other case to a class costs, if it spans all of Unicode.
const FOLDING_STEPS: u64 = char::MAX as u64 / CHARACTERS_FOLDED_PER_STEP;
const CHARACTERS_FOLDED_PER_STEP: u64 = 4;

const ASCII_CLASSES: [&str; 14] = [
    "alnum", "alpha", "ascii", "blank", "cntrl", "digit", "graph", "lower", "print", "punct",
    "space", "upper", "word", "xdigit",
];

/// The unread rest of a pattern.
#[derive(Clone)]
pub(super) struct Scanner<'p> {
    rest: &'p str,
    /// Whether the flag `i` was set anywhere so far.
    pub may_ignore_case: bool,
    /// What building the classes read so far will cost.
    pub class_steps: u64,
}

pub(super) fn append_literal(out: &mut String, literal: char) {
    if regex_syntax::is_meta_character(literal) {
        out.push('\\');
    }
    out.push(literal);
}

impl<'p> Scanner<'p> {
    pub fn new(pattern: &'p str) -> Self {
        Self { rest: pattern, may_ignore_case: false, class_steps: 0 }
    }

    pub fn peek(&self) -> Option<char> {
        self.rest.chars().next()
    }

    pub fn next(&mut self) -> Option<char> {
        self.peek().inspect(|next| self.rest = &self.rest[next.len_utf8()..])
    }

    pub fn eat(&mut self, expected: &str) -> bool {
        self.rest.strip_prefix(expected).map(|rest| self.rest = rest).is_some()
    }

    pub fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'p str {
        let (taken, rest) =
            self.rest.split_at(self.rest.find(|c| !wanted(c)).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    /// The text before `end`, which is skipped, or else all the rest.
    pub fn take_until(&mut self, end: &str) -> &'p str {
        let (taken, rest) = self.rest.split_once(end).unwrap_or((self.rest, ""));
        self.rest = rest;
        taken
    }

    /// After a backslash: the character that the escape stands for.
    pub fn escaped(&mut self) -> Outcome<char> {
        let is_octal = |digit: char| digit.is_digit(8);
        Ok(match self.next().ok_or("it ends in a backslash")? {
            first @ '0'..='7' if first == '0' || self.peek().is_some_and(is_octal) => {
                let more = std::iter::from_fn(|| {
                    self.peek().filter(|c| is_octal(*c)).and_then(|_| self.next())
                });
                character(&[first].into_iter().chain(more.take(2)).collect::<String>(), 8)?
            }
            '1'..='9' => return Err("there are no backreferences"),
            'x' => self.hexadecimal()?,
            'a' => '\x07',
            'f' => '\x0c',
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            'v' => '\x0b',
            symbol if symbol.is_ascii() && !symbol.is_alphanumeric() => symbol,
            _ => return Err("it has an unknown escape"),
        })
    }

    /// After `\x`: two digits, or any number of them in braces.
    fn hexadecimal(&mut self) -> Outcome<char> {
        let digits = if self.eat("{") {
            Some(self.take_while(|c| c.is_ascii_hexdigit()).to_owned()).filter(|_| self.eat("}"))
        } else {
            [self.next(), self.next()]
                .map(|c| c.filter(char::is_ascii_hexdigit))
                .into_iter()
                .collect()
        };
        character(&digits.unwrap_or_default(), 16)
    }

    /// After a backslash: appends `\d`, `\pL` or their like, if that is what comes.
    pub fn named_class(&mut self, out: &mut String) -> Outcome<bool> {
        let Some(letter) = self.peek().filter(|letter| "dDsSwWpP".contains(*letter)) else {
            return Ok(false);
        };
        self.next();
        let is_negated = letter.is_ascii_uppercase();
        // Unlike the crate's, Go's are ASCII.
        let members = match letter.to_ascii_lowercase() {
            'd' => "0-9",
            's' => r"\t\n\f\r ",
            'w' => "0-9A-Za-z_",
            _ => return self.unicode_class(is_negated, out).map(|()| true),
        };
        self.pay_for_folding(if is_negated { FOLDING_STEPS } else { 0 });
        _ = write!(out, "[{}{members}]", if is_negated { "^" } else { "" });
        Ok(true)
    }

    /// After `\p` or `\P`: a general category or a script, and no other property.
    fn unicode_class(&mut self, mut is_negated: bool, out: &mut String) -> Outcome<()> {
        const UNKNOWN: &str =
            "`\\p` takes a Unicode category or script, such as `{Lu}` or `{Greek}`";
        let name = if self.eat("{") {
            is_negated ^= self.eat("^");
            let name = self.take_while(|c| c.is_ascii_alphabetic() || " _-".contains(c));
            Some(name.to_owned()).filter(|_| self.eat("}"))
        } else {
            self.next().filter(char::is_ascii_alphabetic).map(String::from)
        };
        let (name, is_negated) = match name.as_deref().ok_or(UNKNOWN)? {
            // The crate has no class for surrogates, which no text holds.
            "Cs" | "Surrogate" => ("Any", !is_negated),
            name => (name, is_negated),
        };
        let letter = if is_negated { 'P' } else { 'p' };
        let mut readings =
            ["gc", "sc"].into_iter().map(|kind| format!("\\{letter}{{{kind}={name}}}"));
        out.push_str(&readings.find(|class| regex_syntax::parse(class).is_ok()).ok_or(UNKNOWN)?);
        self.class_steps += UNICODE_CLASS_STEPS;
        self.pay_for_folding(FOLDING_STEPS);
        Ok(())
    }

    /// After a `[`: appends the class. Inside it, `[`, `&&` and `--` mean nothing special.
    pub fn bracketed_class(&mut self, out: &mut String) -> Outcome<()> {
        out.push_str(if self.eat("^") { "[^" } else { "[" });
        loop {
            self.class_member(out)?;
            if self.eat("]") {
                out.push(']');
                return Ok(());
            }
        }
    }

    fn class_member(&mut self, out: &mut String) -> Outcome<()> {
        if self.ascii_class(out)? {
            return Ok(());
        }
        let low = match self.eat("\\") {
            true if self.named_class(out)? => return Ok(()),
            true => self.escaped()?,
            false => self.class_literal()?,
        };
        append_literal(out, low);
        if self.rest.starts_with("-]") || !self.eat("-") {
            return Ok(());
        }
        let high = if self.eat("\\") { self.escaped()? } else { self.class_literal()? };
        let span = u64::from(high).checked_sub(low.into()).ok_or("a range runs backwards")?;
        self.pay_for_folding(span / CHARACTERS_FOLDED_PER_STEP);
        out.push('-');
        append_literal(out, high);
        Ok(())
    }

    fn class_literal(&mut self) -> Outcome<char> {
        self.next().ok_or("a `[` is never closed")
    }

    /// Appends `[:alpha:]` or its like, if that is what comes.
    fn ascii_class(&mut self, out: &mut String) -> Outcome<bool> {
        let mut ahead = self.clone();
        if !ahead.eat("[:") {
            return Ok(false);
        }
        let (is_negated, name) = (ahead.eat("^"), ahead.take_while(char::is_alphanumeric));
        if !ahead.eat(":]") {
            return Ok(false);
        }
        if !ASCII_CLASSES.contains(&name) {
            return Err("there is no such `[:class:]`");
        }
        *self = ahead;
        self.pay_for_folding(if is_negated { FOLDING_STEPS } else { 0 });
        _ = write!(out, "[:{}{name}:]", if is_negated { "^" } else { "" });
        Ok(true)
    }

    fn pay_for_folding(&mut self, steps: u64) {
        self.class_steps += if self.may_ignore_case { steps } else { 0 };
    }
}

fn character(digits: &str, radix: u32) -> Outcome<char> {
    let code = u32::from_str_radix(digits, radix).ok();
    code.and_then(char::from_u32).ok_or("an escape gives no character's code")
}
