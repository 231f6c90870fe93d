//! A value as a file would hold it.

use crate::value::{Number, Value};

/// What a file spends on a member apart from its text: quotes, a colon, a comma.
const PUNCTUATION_BYTES: u64 = 4;

/// What one walk over a value tells of the file that would hold it.
#[derive(Default)]
pub(super) struct Written {
    /// About its size without indentation, which would make a deep value pass for a large input.
    pub bytes: u64,
    /// Whether a number in it has no finite decimal.
    pub is_rounded: bool,
}

impl Written {
    pub fn of(value: &Value) -> Self {
        let mut written = Self::default();
        written.add("", value);
        written
    }

    fn add(&mut self, key: &str, value: &Value) {
        self.bytes += PUNCTUATION_BYTES + key.len() as u64;
        match value.exposed() {
            Value::String(text) => self.bytes += text.len() as u64,
            Value::Number(number) => {
                self.bytes += number.heap_bits() as u64 / 4;
                self.is_rounded |= is_endless(number);
            }
            Value::Sequence(items) => {
                for item in items.iter() {
                    self.add("", item);
                }
            }
            Value::Mapping(entries) => {
                for (key, member) in entries.iter() {
                    self.add(key, member);
                }
            }
            _ => {}
        }
    }
}

fn is_endless(number: &Number) -> bool {
    number.to_i64().is_none() && number.ratio().is_some() && !number.has_finite_decimal()
}

/// `value` with each endless fraction as it prints. Earlier data that was rendered from `1 / 3`
/// holds only those digits, and must not count as a change.
pub(super) fn rounded(value: &Value) -> Value {
    let plain = match value.exposed() {
        Value::Number(number) if is_endless(number) => as_printed(number).into(),
        other => other.map_members(|_, member| rounded(member)),
    };
    plain.sensitive_if(value.is_sensitive())
}

fn as_printed(number: &Number) -> Number {
    Number::parse(&number.to_string(), u32::MAX).unwrap_or_else(|_| number.clone())
}
