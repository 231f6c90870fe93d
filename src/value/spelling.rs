//! How a value is written in its file, which it remembers for as long as it is only moved.
//!
//! Equality, order and hashing never see a spelling. Writers and conversions to text do.

use std::borrow::Cow;
use std::sync::Arc;

use super::model::{Mapping, SpelledBool, Value};
use super::number::Number;
use super::text::{Role, Spelling};
use crate::format::Format;
use crate::limits::Limit;

/// Git's short commit ids have this many digits.
const COMMIT_ID_DIGITS_MIN: usize = 7;

impl SpelledBool {
    pub(super) fn plain(&self) -> &'static Value {
        if self.0.0 { const { &Value::Bool(true) } } else { const { &Value::Bool(false) } }
    }
}

/// A spelling that another format has no way to write.
pub(crate) struct Unwritable;

impl Spelling {
    pub fn of_value(text: &str, format: Format) -> Self {
        Self { text: text.into(), format, role: Role::Value }
    }

    /// The text, if it is valid for a value in `format`.
    pub fn value_in(&self, format: Format) -> Option<&str> {
        (self.format == format && self.role != Role::Key).then_some(&self.text)
    }

    fn is_float(&self) -> bool {
        !self.text.contains('x') && self.text.contains(['.', 'e', 'E'])
    }
}

impl Number {
    /// What the number is as text, if that is its spelling: `3.10`, `00420`, a commit id.
    pub(crate) fn spelling_as_text(&self) -> Option<&str> {
        let spelling = self.spelling()?;
        let text = spelling.text.as_str();
        let unsigned = text.strip_prefix('-').unwrap_or(text);
        let is_kept = unsigned.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.')
            || text.len() >= COMMIT_ID_DIGITS_MIN && text.bytes().all(|it| it.is_ascii_hexdigit())
            || spelling.role == Role::Pinned
            || self.value().is_err();
        is_kept.then_some(text)
    }

    /// Appends the number as a conversion to a string gives it.
    #[inline]
    pub(crate) fn append_as_text(&self, out: &mut String) {
        match self.spelling_as_text() {
            Some(text) => out.push_str(text),
            None => self.append_to(out),
        }
    }

    /// Whether its file writes this whole number as a float, such as `1.0`.
    pub(crate) fn is_whole_float(&self) -> bool {
        self.spelling().is_some_and(Spelling::is_float) && self.to_integer().is_some()
    }

    /// Whether it is whole, and no file has written it as a float, such as `1.0`.
    pub fn is_integer(&self) -> bool {
        self.to_integer().is_some() && !self.is_whole_float()
    }

    /// Whether YAML 1.1, which takes `0644` for octal, reads another number than we do.
    pub(crate) fn is_octal_in_old_yaml(&self) -> bool {
        self.spelling().filter(|it| it.format == Format::Yaml).is_some_and(|spelling| {
            let digits = spelling.text.trim_start_matches(['-', '+']);
            digits.starts_with('0')
                && digits.trim_start_matches('0').len() > 1
                && digits.bytes().all(|digit| matches!(digit, b'0'..=b'7'))
        })
    }

    /// The text for a file in `format`, unless that is the number's usual form.
    pub(crate) fn spelling_for(&self, format: Format) -> Result<Option<Cow<'_, str>>, Unwritable> {
        let Some(spelling) = self.spelling() else { return Ok(None) };
        let portable = |text| Some(Cow::Borrowed(text)).filter(|text| is_json_number(text));
        match spelling.value_in(format) {
            Some(text) => Ok(Some(text.into())),
            None if spelling.role == Role::Pinned => {
                portable(&spelling.text).map(Some).ok_or(Unwritable)
            }
            None if self.value().is_err() => {
                portable(spelling.text.trim_start_matches(['+', '0'])).map(Some).ok_or(Unwritable)
            }
            None => Ok(self.is_whole_float().then(|| format!("{self}.0").into())),
        }
    }
}

/// JSON's numbers mean the same in YAML and TOML. `text` is a number in one of the three.
fn is_json_number(text: &str) -> bool {
    use hifijson::Read as _;
    use hifijson::num::Lex as _;
    let digits = text.strip_prefix('-').unwrap_or(text).as_bytes();
    let mut lexer = hifijson::SliceLexer::new(digits);
    matches!(digits, [b'1'..=b'9', ..] | [b'0'] | [b'0', b'.' | b'e' | b'E', ..])
        && lexer.num_ignore().validate().is_ok()
        && lexer.peek_next().is_none()
}

impl Value {
    /// The same scalar, written as `spelling`. Any other value stays as it is.
    #[must_use]
    pub(crate) fn spelled(self, spelling: Spelling) -> Self {
        match self {
            Self::Null(null) => Self::Null(null.spelled(spelling)),
            Self::Bool(flag) => Self::SpelledBool(SpelledBool(Arc::new((flag, spelling)))),
            Self::Number(number) => Number::spelled(number.value().cloned(), spelling).into(),
            Self::String(text) => text.spelled(spelling).into(),
            other => other,
        }
    }

    /// A number that every format writes as a float, even if it is whole.
    #[must_use]
    pub(crate) fn into_float(self) -> Self {
        match &self {
            Self::Number(number) if number.to_integer().is_some() && !number.is_whole_float() => {
                let spelling = Spelling::of_value(&format!("{number}.0"), Format::Yaml);
                self.spelled(spelling)
            }
            _ => self,
        }
    }

    /// How its file writes this scalar, if that is not its usual form.
    #[inline]
    pub(crate) fn spelling(&self) -> Option<&Spelling> {
        match self {
            Self::String(text) => text.spelling(),
            Self::Number(number) => number.spelling(),
            Self::Null(null) => null.spelling(),
            Self::SpelledBool(flag) => Some(&flag.0.1),
            _ => None,
        }
    }

    /// The value alone, with no spelling or order of keys at any depth. A number past the limit
    /// has nothing but its spelling, and keeps it.
    #[must_use]
    pub(crate) fn without_spellings(&self) -> Self {
        match self {
            plain if !plain.extent().has_spelling() => plain.clone(),
            Self::String(text) => text.plain().into(),
            Self::Number(number) => number.value().unwrap_or(number).clone().into(),
            Self::Null(_) => Self::NULL,
            Self::SpelledBool(flag) => flag.plain().clone(),
            Self::Mapping(entries) => {
                let plain = entries.iter().map(|(key, it)| (key.plain(), it.without_spellings()));
                Self::Mapping(Mapping::new(entries.kind().clone(), plain.collect()))
            }
            other => other.map_parts(Self::without_spellings),
        }
    }

    /// The value as a host may see it: one that matches on [`Value::Bool`] must find every bool.
    #[inline]
    #[must_use]
    pub(crate) fn for_host(self) -> Self {
        if self.has_spelled_bool() { self.with_plain_bools() } else { self }
    }

    #[inline(always)]
    pub(crate) fn has_spelled_bool(&self) -> bool {
        !matches!(self, Self::String(_) | Self::Number(_) | Self::Bool(_))
            && self.extent().has_spelled_bool()
    }

    #[cold]
    fn with_plain_bools(&self) -> Self {
        match self {
            Self::SpelledBool(flag) => flag.plain().clone(),
            other => other.map_parts(|part| part.clone().for_host()),
        }
    }

    /// Fails if a number at any depth is past the limit, so that nothing can be computed from it.
    #[inline]
    pub(crate) fn check_numbers(&self) -> Result<(), Limit> {
        if self.extent().has_oversized_number() { self.find_oversized() } else { Ok(()) }
    }

    #[cold]
    fn find_oversized(&self) -> Result<(), Limit> {
        match self.exposed() {
            Self::Number(number) => number.value().map(drop),
            Self::Unknown(open) => open
                .known_attributes()
                .map_or(Ok(()), |known| Self::Mapping(known.clone()).find_oversized()),
            container => container.members().try_for_each(Self::check_numbers),
        }
    }
}
