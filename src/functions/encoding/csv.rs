//! `csvdecode`. It is as strict as RFC 4180 about quotes, where the `csv` crate guesses.

use std::borrow::Cow;
use std::collections::HashSet;

use crate::error::{Error, Result};
use crate::eval::Arguments;
use crate::value::{Extent, Quoted, Text, Type, Value};

const STEPS_PER_FIELD: u64 = 4;

pub(super) fn decode(args: &Arguments<'_>) -> Result<Value> {
    let text = args.string(0).replace("\r\n", "\n");
    let text = text.strip_suffix('\r').unwrap_or(&text);
    let mut reader = Reader { args, text, rest: text, bytes: 0 };
    let names = reader.record()?.ok_or_else(|| args.invalid(0, "it has no header line"))?;
    let mut seen = HashSet::new();
    if let Some(name) = names.iter().find(|name| !seen.insert(name.as_str())) {
        return Err(args.invalid(0, "two columns have the same name").with_detail(Quoted(name)));
    }
    let name_bytes: u64 = names.iter().map(|name| name.len() as u64).sum();
    let mut rows = Vec::new();
    while let Some(fields) = reader.record()? {
        if fields.len() != names.len() {
            return Err(reader.error("a row does not have as many fields as the header"));
        }
        reader.bytes += name_bytes;
        rows.push(Value::object(names.iter().cloned().zip(fields)));
    }
    Ok(Value::list_of(Type::object(names.into_iter().map(|name| (name, Type::String))), rows))
}

struct Reader<'a> {
    args: &'a Arguments<'a>,
    text: &'a str,
    rest: &'a str,
    /// The size of the result so far.
    bytes: u64,
}

impl<'a> Reader<'a> {
    /// The fields of the next line that is not empty.
    fn record(&mut self) -> Result<Option<Vec<Text>>> {
        self.rest = self.rest.trim_start_matches('\n');
        if self.rest.is_empty() {
            return Ok(None);
        }
        let mut fields = Vec::new();
        loop {
            let field =
                if self.take('"') { self.quoted()? } else { self.until(&[',', '\n', '"']).into() };
            self.bytes += Extent::of_members(2) + field.len() as u64;
            self.args.check_bytes(self.bytes)?;
            self.args.spend_steps(STEPS_PER_FIELD)?;
            fields.push(field.as_ref().into());
            if self.rest.is_empty() || self.rest.starts_with('\n') {
                return Ok(Some(fields));
            }
            if !self.take(',') {
                return Err(self.error("quotes must go around a whole field, and be doubled in it"));
            }
        }
    }

    /// The rest of a field whose opening quote has been taken.
    fn quoted(&mut self) -> Result<Cow<'a, str>> {
        let start = self.rest;
        let mut field = Cow::Borrowed(self.until(&['"']));
        while self.take('"') {
            if !self.take('"') {
                return Ok(field);
            }
            field.to_mut().extend(["\"", self.until(&['"'])]);
        }
        self.rest = start;
        Err(self.error("a quote is not closed"))
    }

    fn until(&mut self, ends: &[char]) -> &'a str {
        let (taken, rest) = self.rest.split_at(self.rest.find(ends).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    fn take(&mut self, expected: char) -> bool {
        self.rest.strip_prefix(expected).map(|rest| self.rest = rest).is_some()
    }

    fn error(&self, problem: &'static str) -> Error {
        let read = self.text.strip_suffix(self.rest).unwrap_or_default();
        self.args.invalid(0, problem).with_detail(format!("line {}", read.split('\n').count()))
    }
}
