//! Handing the members of lists, maps and enum variants to a visitor.

use std::collections::HashSet;

use serde::de::{self, DeserializeSeed, Deserializer, Error as _, Visitor};

use super::failure::Failure;
use super::part::Part;
use super::pass::{Pass, Reading};
use crate::value::Value;

type Outcome<T> = Result<T, Failure>;

/// The members that are still to be read.
struct Members<'r, 'de, Member> {
    rest: Box<dyn Iterator<Item = Member> + 'de>,
    left: usize,
    /// Boxed to keep the frames of the recursion small.
    progress: Box<Progress<Member>>,
    pass: &'r Pass<'r>,
}

struct Progress<Member> {
    current: Option<Member>,
    /// The numbers and bools that the keys so far were converted to.
    converted_keys: HashSet<Value>,
}

impl<'r, 'de, Member> Members<'r, 'de, Member> {
    fn new(rest: Box<dyn Iterator<Item = Member> + 'de>, left: usize, pass: &'r Pass<'r>) -> Self {
        let progress = Box::new(Progress { current: None, converted_keys: HashSet::new() });
        Self { rest, left, progress, pass }
    }

    fn advance(&mut self) {
        self.progress.current = self.rest.next();
        self.left = self.left.saturating_sub(1);
    }
}

pub(super) fn visit_items<'de, V: Visitor<'de>>(
    reading: Reading<'_, 'de>,
    length: usize,
    visitor: V,
) -> Outcome<V::Value> {
    let mut items = Members::new(reading.part.items(), length, reading.pass);
    let data = visitor.visit_seq(&mut items)?;
    if items.left > 0 { Err(too_long(length, length - items.left)) } else { Ok(data) }
}

fn too_long(length: usize, wanted: usize) -> Failure {
    Failure::invalid_length(length, &format!("a list of length {wanted}").as_str())
}

pub(super) fn visit_entries<'de, V: Visitor<'de>>(
    reading: Reading<'_, 'de>,
    length: usize,
    visitor: V,
) -> Outcome<V::Value> {
    visitor.visit_map(&mut Members::new(reading.part.entries(), length, reading.pass))
}

impl<'de> de::SeqAccess<'de> for Members<'_, 'de, Part<'de>> {
    type Error = Failure;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Outcome<Option<S::Value>> {
        self.advance();
        let Some(item) = &self.progress.current else { return Ok(None) };
        self.pass.read(item, seed).map(Some)
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.left)
    }
}

impl<'de> de::MapAccess<'de> for Members<'_, 'de, (Part<'de>, Part<'de>)> {
    type Error = Failure;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Outcome<Option<S::Value>> {
        self.advance();
        let Progress { current: Some((key, _)), converted_keys } = &mut *self.progress else {
            return Ok(None);
        };
        self.pass.converted_key.take();
        let data = self.pass.read(key, seed)?;
        match self.pass.converted_key.take().is_none_or(|key| converted_keys.insert(key)) {
            true => Ok(Some(data)),
            false => Err(Failure::colliding_key().at(key.place)),
        }
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Outcome<S::Value> {
        match &self.progress.current {
            Some((_, value)) => self.pass.read(value, seed),
            None => Err(Failure::custom("a value was asked for without its key")),
        }
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.left)
    }
}

/// A variant of an enum: a bare name, or a map from the name to the content.
pub(super) struct Variant<'r, 'de> {
    pub name: &'r Part<'de>,
    pub content: Option<&'r Part<'de>>,
    pub pass: &'r Pass<'r>,
}

impl<'r, 'de> Variant<'r, 'de> {
    fn with_content<T>(self, read: impl FnOnce(Reading<'r, 'de>) -> Outcome<T>) -> Outcome<T> {
        let Some(part) = self.content else {
            return Err(Failure::invalid_type(
                de::Unexpected::UnitVariant,
                &"a map from the name of this variant to its content",
            ));
        };
        read(self.pass.reading(part)).map_err(|failure| failure.at(part.place))
    }
}

impl<'de> de::EnumAccess<'de> for Variant<'_, 'de> {
    type Error = Failure;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Outcome<(S::Value, Self)> {
        Ok((self.pass.read(self.name, seed)?, self))
    }
}

impl<'de> de::VariantAccess<'de> for Variant<'_, 'de> {
    type Error = Failure;

    fn unit_variant(self) -> Outcome<()> {
        self.content.map_or(Ok(()), |content| self.pass.read(content, std::marker::PhantomData))
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Outcome<S::Value> {
        self.with_content(|content| seed.deserialize(content))
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, visitor: V) -> Outcome<V::Value> {
        self.with_content(|content| content.deserialize_seq(visitor))
    }

    fn struct_variant<V: Visitor<'de>>(self, _: &[&str], visitor: V) -> Outcome<V::Value> {
        self.with_content(|content| content.deserialize_map(visitor))
    }
}
