//! `yamlencode`, laid out byte for byte as Terraform does it.

use crate::error::Result;
use crate::eval::Arguments;
use crate::formats::yaml::{append_escape, is_printable};
use crate::value::{Text, Value};

/// A quoted string is folded at the first space past this column.
const FOLD_COLUMN: usize = 80;
/// A longer key is written after `? `.
const SIMPLE_KEY_BYTES_MAX: usize = 128;
const INDENT: usize = 2;

pub(super) fn encode(args: &Arguments<'_>) -> Result<Value> {
    let root = args.value(0);
    args.check_bytes(root.extent().bytes / 16)?;
    let mut encoder = Encoder { args, out: String::new(), column: 0 };
    encoder.value(root, 0)?;
    encoder.new_line(0)?;
    if matches!(root, Value::Null(_) | Value::Bool(_) | Value::Number(_)) {
        encoder.put("...\n");
    }
    Ok(encoder.out.into())
}

struct Encoder<'a> {
    args: &'a Arguments<'a>,
    out: String,
    /// In characters.
    column: usize,
}

impl Encoder<'_> {
    /// Goes on where the output stands. Further lines start at column `indent`.
    fn value(&mut self, value: &Value, indent: usize) -> Result<()> {
        match value {
            Value::String(text) => return self.string(text, indent.max(INDENT)),
            Value::Sequence(items) if items.is_empty() => self.put("[]"),
            Value::Mapping(entries) if entries.is_empty() => self.put("{}"),
            Value::Sequence(items) => return self.sequence(items, indent),
            Value::Mapping(entries) => return self.mapping(entries, indent),
            Value::Number(number) => self.put(&number.to_string()),
            Value::Bool(flag) => self.put(if *flag { "true" } else { "false" }),
            _ => self.put("null"),
        }
        Ok(())
    }

    fn sequence(&mut self, items: &[Value], indent: usize) -> Result<()> {
        for (index, item) in items.iter().enumerate() {
            if index > 0 {
                self.new_line(indent)?;
            }
            self.put("- ");
            self.value(item, indent + INDENT)?;
        }
        Ok(())
    }

    fn mapping(&mut self, entries: &[(Text, Value)], indent: usize) -> Result<()> {
        for (index, (key, value)) in entries.iter().enumerate() {
            if index > 0 {
                self.new_line(indent)?;
            }
            let value_indent = self.key(key, value, indent)?;
            self.value(value, value_indent)?;
        }
        Ok(())
    }

    /// Writes all that comes before `value`, and gives the indentation of that.
    fn key(&mut self, key: &str, value: &Value, indent: usize) -> Result<usize> {
        let inner = indent + INDENT;
        if key.len() > SIMPLE_KEY_BYTES_MAX
            || key.contains(['\n', '\r', '\u{85}', '\u{2028}', '\u{2029}'])
        {
            self.put("? ");
            self.string(key, inner)?;
            self.new_line(indent)?;
            self.put(": ");
            return Ok(inner);
        }
        self.quoted(key, None)?;
        self.put(":");
        match value {
            Value::Sequence(items) if !items.is_empty() => {
                return self.new_line(indent).map(|()| indent);
            }
            Value::Mapping(entries) if !entries.is_empty() => self.new_line(inner)?,
            _ => self.put(" "),
        }
        Ok(inner)
    }

    fn string(&mut self, text: &str, indent: usize) -> Result<()> {
        let suits_a_block = text.contains('\n')
            && text.split('\n').all(|line| !line.ends_with(' ') && line.chars().all(is_unescaped));
        if !suits_a_block {
            return self.quoted(text, Some(indent));
        }
        self.put(if text.starts_with([' ', '\n']) { "|2" } else { "|" });
        self.put(match text.strip_suffix('\n') {
            None => "-",
            Some(rest) if rest.is_empty() || rest.ends_with('\n') => "+",
            Some(_) => "",
        });
        for line in text.lines() {
            self.new_line(if line.is_empty() { 0 } else { indent })?;
            self.put(line);
        }
        Ok(())
    }

    /// Folds onto lines that start at `indent`, if there is one.
    fn quoted(&mut self, text: &str, indent: Option<usize>) -> Result<()> {
        self.put("\"");
        for (at, character) in text.char_indices() {
            let (before, from_here) = text.split_at(at);
            let may_fold = character == ' '
                && self.column > FOLD_COLUMN
                && !(before.is_empty() || before.ends_with(' ') || from_here == " ");
            if may_fold && let Some(indent) = indent {
                self.new_line(indent)?;
                // A second space would be lost in the indentation.
                self.put(if from_here.starts_with("  ") { "\\" } else { "" });
            } else if is_unescaped(character) && !matches!(character, '"' | '\\') {
                self.out.push(character);
                self.column += 1;
            } else {
                let start = self.out.len();
                append_escape(&mut self.out, character);
                self.column += self.out.len() - start;
            }
        }
        self.put("\"");
        Ok(())
    }

    fn put(&mut self, text: &str) {
        self.out.push_str(text);
        self.column += text.chars().count();
    }

    /// Indenting the lines of a string can multiply its size, so the budget is checked at each.
    fn new_line(&mut self, indent: usize) -> Result<()> {
        self.args.check_bytes((self.out.len() + indent) as u64)?;
        self.out.push('\n');
        self.out.extend(std::iter::repeat_n(' ', indent));
        self.column = indent;
        Ok(())
    }
}

fn is_unescaped(character: char) -> bool {
    is_printable(character) && character <= '\u{FFFF}'
}
