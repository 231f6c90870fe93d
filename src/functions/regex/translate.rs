//! Turns a pattern in Go's syntax, which is Terraform's, into one for the `regex` crate.
//!
//! The two differ in many corners, so every piece is read by Go's rules and written in a form that
//! has only one reading.

use std::fmt::Write;

use super::class::{Outcome, Scanner, append_literal};
use crate::value::Text;

/// Go's cap on a counted repetition, with nested counts multiplied.
const COUNT_MAX: usize = 1000;

pub(super) struct Translation {
    /// Its groups have no names, since Go allows more names than the crate does.
    pub pattern: String,
    pub group_names: Vec<Option<Text>>,
    /// About how many states its automaton has.
    pub states: usize,
    /// What building its character classes costs.
    pub class_steps: u64,
}

/// The measure of a part of the pattern.
#[derive(Clone, Copy, Default)]
struct Size {
    states: usize,
    /// The largest product of nested counts.
    count: usize,
}

impl Size {
    const ATOM: Self = Self { states: 1, count: 1 };

    fn then(self, next: Self) -> Self {
        Self { states: self.states.saturating_add(next.states), count: self.count.max(next.count) }
    }
}

#[derive(Default)]
struct Translator {
    out: String,
    group_names: Vec<Option<Text>>,
    /// What each open group had before it, innermost last.
    enclosing: Vec<Size>,
    /// The innermost group so far, apart from `operand`.
    finished: Size,
    /// The last piece, if a repetition may follow it.
    operand: Option<Size>,
}

pub(super) fn translate(source: &str) -> Outcome<Translation> {
    let mut scanner = Scanner::new(source);
    let mut translator = Translator::default();
    while let Some(next) = scanner.next() {
        translator.piece(next, &mut scanner)?;
    }
    if !translator.enclosing.is_empty() {
        return Err("a `(` is never closed");
    }
    translator.set_operand(None);
    let states = translator.finished.states.saturating_add(1);
    Ok(Translation {
        pattern: translator.out,
        group_names: translator.group_names,
        states,
        class_steps: scanner.class_steps,
    })
}

impl Translator {
    fn piece(&mut self, first: char, scanner: &mut Scanner<'_>) -> Outcome<()> {
        match first {
            '(' => return self.open_group(scanner),
            ')' => return self.close_group(),
            '*' => return self.repeat(0, None, scanner),
            '+' => return self.repeat(1, None, scanner),
            '?' => return self.repeat(0, Some(1), scanner),
            '{' if let Some((min, max)) = counts(scanner) => return self.repeat(min, max, scanner),
            '|' => {
                self.out.push('|');
                self.set_operand(None);
                return Ok(());
            }
            '\\' if scanner.eat("Q") => {
                for literal in scanner.take_until("\\E").chars() {
                    append_literal(&mut self.out, literal);
                    self.add_atom();
                }
                return Ok(());
            }
            '\\' if let Some(assertion) = assertion(scanner) => self.out.push_str(assertion),
            '\\' if scanner.named_class(&mut self.out)? => {}
            '\\' => append_literal(&mut self.out, scanner.escaped()?),
            '[' => scanner.bracketed_class(&mut self.out)?,
            '.' | '^' | '$' => self.out.push(first),
            literal => append_literal(&mut self.out, literal),
        }
        self.add_atom();
        Ok(())
    }

    fn add_atom(&mut self) {
        self.set_operand(Some(Size::ATOM));
    }

    fn set_operand(&mut self, operand: Option<Size>) {
        let previous = std::mem::replace(&mut self.operand, operand);
        self.finished = self.finished.then(previous.unwrap_or_default());
    }

    fn open_group(&mut self, scanner: &mut Scanner<'_>) -> Outcome<()> {
        self.set_operand(None);
        if ["?=", "?!", "?<=", "?<!"].into_iter().any(|start| scanner.eat(start)) {
            return Err("there is no lookahead or lookbehind");
        }
        if scanner.eat("?P<") || scanner.eat("?<") {
            let name = scanner.take_while(|c| c.is_ascii_alphanumeric() || c == '_');
            if name.is_empty() || !scanner.eat(">") {
                return Err("a group's name is letters, digits and `_`, between `<` and `>`");
            }
            self.group_names.push(Some(name.into()));
            self.out.push('(');
        } else if scanner.eat("?") {
            let flags = flags(scanner)?;
            if scanner.eat(")") {
                if !flags.is_empty() {
                    _ = write!(self.out, "(?{flags})");
                }
                return Ok(());
            }
            if !scanner.eat(":") {
                return Err("`(?` takes the flags `imsU`, and then `)` or `:`");
            }
            _ = write!(self.out, "(?{flags}:");
        } else {
            self.group_names.push(None);
            self.out.push('(');
        }
        self.enclosing.push(std::mem::take(&mut self.finished));
        Ok(())
    }

    fn close_group(&mut self) -> Outcome<()> {
        let before = self.enclosing.pop().ok_or("a `)` closes nothing")?;
        self.set_operand(None);
        self.operand = Some(std::mem::replace(&mut self.finished, before).then(Size::ATOM));
        self.out.push(')');
        Ok(())
    }

    fn repeat(&mut self, min: usize, max: Option<usize>, scanner: &mut Scanner<'_>) -> Outcome<()> {
        let operand = self.operand.take().ok_or("a repetition has nothing to repeat")?;
        let times = max.unwrap_or(min.max(1));
        let count = operand.count.saturating_mul(times);
        if times < min {
            return Err("a repetition's first count is above its second");
        }
        if count > COUNT_MAX {
            return Err("a repetition counts to at most 1000, nested ones multiplied");
        }
        let states = operand.states.saturating_mul(times);
        self.finished = self.finished.then(Size { states, count });
        _ = match max {
            Some(max) => write!(self.out, "{{{min},{max}}}"),
            None => write!(self.out, "{{{min},}}"),
        };
        self.out.extend(scanner.eat("?").then_some('?'));
        Ok(())
    }
}

/// After a `{`: `n}`, `n,}` or `n,m}`. Anything else leaves the brace as text.
fn counts(scanner: &mut Scanner<'_>) -> Option<(usize, Option<usize>)> {
    let mut ahead = scanner.clone();
    let count = |ahead: &mut Scanner<'_>| match ahead.take_while(|c| c.is_ascii_digit()) {
        digits if digits.is_empty() || digits.len() > 1 && digits.starts_with('0') => None,
        digits => Some(digits.parse().unwrap_or(usize::MAX)),
    };
    let min = count(&mut ahead)?;
    let max = match ahead.eat(",") {
        true if ahead.peek() == Some('}') => None,
        true => Some(count(&mut ahead)?),
        false => Some(min),
    };
    ahead.eat("}").then(|| *scanner = ahead)?;
    Some((min, max))
}

/// After a backslash. Go's word boundaries know only ASCII.
fn assertion(scanner: &mut Scanner<'_>) -> Option<&'static str> {
    let assertions = [("A", r"\A"), ("z", r"\z"), ("b", r"(?-u:\b)"), ("B", r"(?-u:\B)")];
    assertions.into_iter().find(|(letter, _)| scanner.eat(letter)).map(|(_, written)| written)
}

/// After `(?`: the flags to set and to clear, each once.
fn flags(scanner: &mut Scanner<'_>) -> Outcome<String> {
    const FLAGS: &str = "imsU";
    let set = scanner.take_while(|c| FLAGS.contains(c));
    let cleared = scanner.eat("-").then(|| scanner.take_while(|c| FLAGS.contains(c)));
    if cleared == Some("") {
        return Err("a flag must follow the `-` in `(?`");
    }
    scanner.may_ignore_case |= set.contains('i');
    let is_cleared = |flag: &char| cleared.is_some_and(|cleared| cleared.contains(*flag));
    let set = FLAGS.chars().filter(|flag| set.contains(*flag) && !is_cleared(flag));
    Ok(set.chain(cleared.map(|_| '-')).chain(FLAGS.chars().filter(is_cleared)).collect())
}
