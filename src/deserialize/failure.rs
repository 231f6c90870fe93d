//! Serde's complaints, split into words that are safe to show and words that quote data.

use std::collections::HashMap;
use std::fmt::{self, Display};

use serde::de::{self, Expected, Unexpected};

use super::buffered::{Clue, Refusal, has_given_secret, note_refusal};
use super::part::{Part, PartId};
use crate::error::{Error, ErrorKind, suggest};
use crate::source::SourceMap;

use crate::value::{Path, Quoted};

pub(super) struct Failure(Box<Facts>);

struct Facts {
    error: Error,
    /// The part that was being read.
    place: Option<PartId>,
    /// The scalar inside it that is to blame, if it went through a buffer.
    culprit: Option<PartId>,
    clue: Option<Clue>,
    expected: String,
    is_wrong_type: bool,
    /// Whether the cause may be any member of `place`, and not `place` itself.
    may_be_inside: bool,
}

impl Failure {
    fn of(error: Error) -> Self {
        let (place, culprit, clue, expected) = (None, None, None, String::new());
        let (is_wrong_type, may_be_inside) = (false, false);
        Self(Box::new(Facts {
            error,
            place,
            culprit,
            clue,
            expected,
            is_wrong_type,
            may_be_inside,
        }))
    }

    pub fn unknown() -> Self {
        Self::of(ErrorKind::Unknown.into())
    }

    pub fn tagged() -> Self {
        let error = to_error("this value has a YAML tag, which would be lost".into());
        Self::of(
            error.with_help(
                "remove the tag; if the `!` is part of the text, put the value in quotes",
            ),
        )
    }

    /// For a scalar that is still to be converted.
    pub fn unconverted() -> Self {
        Self::of(to_error("this value has another type than is expected".into()))
    }

    pub fn colliding_key() -> Self {
        let help =
            "an earlier key of this map is spelled differently, but converts to the same value";
        Self::of(Error::new(ErrorKind::DuplicateKey).with_help(help))
    }

    /// For a number that would have to be rounded or wrapped.
    pub fn unfit(number: &dyn Display, expected: &dyn Expected) -> Self {
        let message = format!("expected {expected}, found a number that does not fit it exactly");
        Self::of(to_error(message).with_detail(number))
    }

    fn refusal(found: Unexpected<'_>, expected: &dyn Expected, is_wrong_type: bool) -> Self {
        let (noun, data) = describe(found);
        let remark = if is_wrong_type { "" } else { " that does not fit" };
        let error = to_error(format!("expected {expected}, found {noun}{remark}"));
        let mut failure = Self::of(data.into_iter().fold(error, Error::with_detail));
        (failure.0.expected, failure.0.is_wrong_type) = (expected.to_string(), is_wrong_type);
        failure.0.clue = Clue::of(found).inspect(|&clue| {
            note_refusal(Refusal { clue, expected: failure.0.expected.clone(), is_wrong_type });
        });
        failure
    }

    fn not_among(what: &str, name: &str, names: &'static [&'static str]) -> Self {
        let listed: Vec<String> = names.iter().map(|name| format!("`{name}`")).collect();
        let error = to_error(format!("unknown {what}")).with_detail(Quoted(name));
        let help = suggest(name, names.iter().copied());
        let error = match help {
            Some(near) => error.with_deferred_help(move || Some(near.clone())),
            None if names.is_empty() => error,
            None => error.with_help(format!("the {what}s are {}", listed.join(", "))),
        };
        let mut failure = Self::of(error);
        failure.0.clue = Clue::of(Unexpected::Str(name));
        failure
    }

    /// Blames `place`, unless a part inside it is already to blame.
    pub fn at(mut self, place: PartId) -> Self {
        self.0.place.get_or_insert(place);
        self
    }

    pub fn narrowed_to(mut self, culprit: PartId) -> Self {
        self.0.culprit = Some(culprit);
        self
    }

    pub fn maybe_inside_if(mut self, may_be_inside: bool) -> Self {
        self.0.may_be_inside |= may_be_inside;
        self
    }

    pub fn past_conversion_limit(mut self) -> Self {
        self.0.error = self.0.error.with_help(
            "this is past the limit on conversions under `flatten` and tagged enums; \
             convert it in the expression, with `tonumber`, `tobool` or `tostring`",
        );
        self
    }

    pub fn is_wrong_type(&self) -> bool {
        self.0.is_wrong_type
    }

    /// Whether this refuses the stand-in for `probed` just as `earlier` refused a scalar.
    pub fn repeats(&self, earlier: &Self, probed: PartId) -> bool {
        self.0.clue == Some(Clue::Label(probed)) && self.0.expected == earlier.0.expected
    }

    /// The buffered scalars that this may be about.
    pub fn suspects(&self, root: &Part<'_>, buffered: &HashMap<PartId, Clue>) -> Vec<PartId> {
        let mut suspects = Vec::new();
        if let (Some(clue), Some((part, _))) = (self.0.clue, self.part_in(root)) {
            part.find(|inner| {
                suspects.extend((buffered.get(&inner.place) == Some(&clue)).then_some(inner.place));
                false
            });
        }
        suspects
    }

    fn part_in<'de>(&self, root: &Part<'de>) -> Option<(Part<'de>, Path)> {
        root.find(|part| Some(part.place) == self.0.place)
    }

    /// Adds the key and the position, and takes out whatever could show a secret.
    pub fn into_error(self, root: &Part<'_>, sources: &SourceMap) -> Error {
        let read = self.part_in(root).unwrap_or_else(|| (*root, Default::default()));
        let may_quote_secret = read.0.view.holds_secret();
        let culprit = self.0.culprit.and_then(|place| root.find(|part| part.place == place));
        let (part, key) = culprit.unwrap_or(read);
        // A merged map has the position of its first layer, which need not have the cause.
        let is_elsewhere = |inner: &Part<'_>, file: &str| {
            sources.locate(inner.view.span).is_none_or(|other| other.file() != file)
        };
        let location = sources.locate(part.view.span).filter(|location| {
            !self.0.may_be_inside || part.find(|it| is_elsewhere(it, location.file())).is_none()
        });
        let location = location.map(|it| it.near_secret_if(root.view.holds_secret()));
        self.0.error.involving_secret(may_quote_secret).under_key(&key).located(location)
    }
}

fn to_error(message: String) -> Error {
    ErrorKind::Deserialize(message.into()).into()
}

/// The kind of a thing in the words of the language, and apart from that its data.
fn describe(found: Unexpected<'_>) -> (&'static str, Option<String>) {
    match found {
        Unexpected::Bool(flag) => ("a bool", Some(flag.to_string())),
        Unexpected::Unsigned(integer) => ("a number", Some(integer.to_string())),
        Unexpected::Signed(integer) => ("a number", Some(integer.to_string())),
        Unexpected::Float(float) => ("a number", Some(float.to_string())),
        Unexpected::Char(character) => ("a string", Some(format!("{character:?}"))),
        Unexpected::Str(text) => ("a string", Some(Quoted(text).to_string())),
        Unexpected::Unit => ("null", None),
        Unexpected::Seq => ("a list", None),
        Unexpected::Map => ("a map", None),
        Unexpected::UnitVariant => ("a name alone", None),
        other => ("a value", Some(other.to_string())),
    }
}

impl de::Error for Failure {
    fn custom<T: Display>(message: T) -> Self {
        Self::of(to_error("invalid value".into()).with_detail(message)).maybe_inside_if(true)
    }

    fn invalid_type(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        Self::refusal(found, expected, true)
    }

    fn invalid_value(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        Self::refusal(found, expected, false)
    }

    fn invalid_length(length: usize, expected: &dyn Expected) -> Self {
        let error = to_error(format!("expected {expected}, found another length"));
        Self::of(error.with_detail(length))
    }

    fn unknown_variant(name: &str, names: &'static [&'static str]) -> Self {
        Self::not_among("variant", name, names)
    }

    fn unknown_field(name: &str, names: &'static [&'static str]) -> Self {
        Self::not_among("field", name, names)
    }

    fn missing_field(name: &'static str) -> Self {
        Self::of(to_error(format!("missing field `{name}`")))
    }

    fn duplicate_field(name: &'static str) -> Self {
        Self::of(to_error(format!("the field `{name}` is given twice")))
    }
}

/// For a custom `Deserialize` that logs a failure, or wraps it in words of its own.
impl Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let error = self.0.error.clone().involving_secret(has_given_secret());
        error.diagnostics().iter().try_for_each(|diagnostic| f.write_str(&diagnostic.message()))
    }
}

impl fmt::Debug for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}

impl std::error::Error for Failure {}
