//! Lines with a sign in their margin, up to the byte limit.

use std::fmt::{self, Write};

use crate::plan::edit::Action;

const DIM: &str = "\x1b[90m";
const RESET: &str = "\x1b[0m";

/// What a line says of its value: nothing, for one that is only context.
pub(super) type Sign = Option<Action>;

/// Writing fails once the text would outgrow `max_bytes`.
pub(super) struct Page {
    pub text: String,
    /// The containers around the current line.
    pub depth: usize,
    has_colour: bool,
    max_bytes: u64,
}

impl Write for Page {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if (self.text.len() + text.len()) as u64 > self.max_bytes {
            return Err(fmt::Error);
        }
        self.text.write_str(text)
    }
}

impl Page {
    pub fn new(has_colour: bool, max_bytes: u64) -> Self {
        Self { text: String::new(), depth: 0, has_colour, max_bytes }
    }

    pub fn start_line(&mut self, sign: Sign) -> fmt::Result {
        if !self.text.is_empty() {
            self.write_char('\n')?;
        }
        (0..self.depth).try_for_each(|_| self.write_str("    "))?;
        let (colour, symbol) = match sign {
            None => return self.write_str("    "),
            Some(Action::Add) => ("\x1b[32m", '+'),
            Some(Action::Remove) => ("\x1b[31m", '-'),
            Some(Action::Update) => ("\x1b[33m", '~'),
        };
        self.write_str("  ")?;
        self.coloured(colour, symbol)?;
        self.write_char(' ')
    }

    pub fn open(&mut self, bracket: &str) -> fmt::Result {
        self.depth += 1;
        self.write_str(bracket)
    }

    pub fn close(&mut self, bracket: &str) -> fmt::Result {
        self.depth -= 1;
        self.start_line(None)?;
        self.write_str(bracket)
    }

    /// A line that counts what is not shown, unless that is nothing.
    pub fn fold(&mut self, count: usize, noun: &str) -> fmt::Result {
        if count == 0 {
            return Ok(());
        }
        let plural = if count == 1 { "" } else { "s" };
        self.start_line(None)?;
        self.dimmed(format_args!("# ({count} unchanged {noun}{plural} hidden)"))
    }

    pub fn dimmed(&mut self, text: impl fmt::Display) -> fmt::Result {
        self.coloured(DIM, text)
    }

    fn coloured(&mut self, colour: &str, text: impl fmt::Display) -> fmt::Result {
        match self.has_colour {
            true => write!(self, "{colour}{text}{RESET}"),
            false => write!(self, "{text}"),
        }
    }
}

/// For each item, whether it is changed or within `context` items of one that is.
pub(super) fn near_changes<T>(
    items: &[T],
    context: usize,
    is_changed: impl Fn(&T) -> bool,
) -> impl Iterator<Item = (&T, bool)> {
    items.iter().enumerate().map(move |(at, item)| {
        let mut near = items.iter().take(at + context + 1).skip(at.saturating_sub(context));
        (item, near.any(&is_changed))
    })
}
