//! The values and keys of a tree, each with a name that is the same in every pass.

use std::hash::BuildHasher;

use crate::document::{Key, Shape, View};
use crate::value::{Number, Path, PathStep, Value};

/// A hash of the positions that lead to a part. An address would not do: parts may be shared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct PartId(pub u64);

/// A value or a key.
#[derive(Clone, Copy)]
pub(super) struct Part<'de> {
    pub data: Data<'de>,
    /// For a key, only the span and the mark are its own.
    pub view: View<'de>,
    pub place: PartId,
    pub is_key: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Data<'de> {
    Null,
    Bool(bool),
    Number(&'de Number),
    Text(&'de str),
    Sequence(usize),
    Mapping(usize),
    Unknown,
    /// Anything with a YAML tag, which no type reads.
    Tagged,
}

impl PartId {
    fn child(self, position: usize, is_key: bool) -> Self {
        Self(foldhash::quality::FixedState::default().hash_one((self.0, position, is_key)))
    }
}

impl<'de> Part<'de> {
    pub fn root(view: View<'de>) -> Self {
        Self::of_view(view, PartId(0))
    }

    fn of_view(view: View<'de>, place: PartId) -> Self {
        let data = match view.shape() {
            Shape::Sequence(length) => Data::Sequence(length),
            Shape::Mapping(length) => Data::Mapping(length),
            Shape::Scalar(value) if let Some(flag) = value.as_bool() => Data::Bool(flag),
            Shape::Scalar(Value::Number(number)) => Data::Number(number),
            Shape::Scalar(Value::String(text)) => Data::Text(text),
            Shape::Scalar(Value::Null(_)) => Data::Null,
            Shape::Scalar(_) => Data::Unknown,
            Shape::Tagged(_) => Data::Tagged,
        };
        Self { data, view, place, is_key: false }
    }

    fn of_key(key: Key<'de>, place: PartId) -> Self {
        let mut view = View::of_value(const { &Value::NULL });
        (view.span, view.is_sensitive) = (key.span, key.is_sensitive);
        Self {
            data: if key.is_unknown() { Data::Unknown } else { Data::Text(key.text) },
            view,
            place,
            is_key: true,
        }
    }

    /// Boxed, as it lives in a frame of every level of the recursion.
    pub fn items(&self) -> Box<dyn Iterator<Item = Self> + 'de> {
        let (items, place) = (self.view.items().enumerate(), self.place);
        Box::new(items.map(move |(index, item)| Self::of_view(item, place.child(index, false))))
    }

    /// Each key with its value.
    pub fn entries(&self) -> Box<dyn Iterator<Item = (Self, Self)> + 'de> {
        let place = self.place;
        Box::new(self.view.entries().enumerate().map(move |(index, (key, value))| {
            let key = Self::of_key(key, place.child(index, true));
            (key, Self::of_view(value, place.child(index, false)))
        }))
    }

    /// The place of what keeps this part from being read: itself, or one of its keys.
    pub fn unknown(&self) -> Option<PartId> {
        match self.data {
            Data::Unknown => Some(self.place),
            Data::Mapping(_) => {
                let position = self.view.entries().position(|(key, _)| key.is_unknown())?;
                Some(self.place.child(position, true))
            }
            _ => None,
        }
    }

    /// A number or bool as it is written in its file, or else as it prints.
    pub fn spelling(&self) -> Option<String> {
        match (self.data, self.view.as_value().and_then(Value::spelling)) {
            (Data::Bool(_) | Data::Number(_), Some(spelled)) => Some(spelled.text.to_string()),
            (Data::Bool(flag), None) => Some(flag.to_string()),
            (Data::Number(number), None) => Some(number.to_string()),
            _ => None,
        }
    }

    /// The first part, from this one down, that `is_wanted`, with the path from here to it.
    pub fn find(&self, mut is_wanted: impl FnMut(&Self) -> bool) -> Option<(Self, Path)> {
        if is_wanted(self) {
            return Some((*self, Path::default()));
        }
        let (mut open, mut path) = (vec![self.children()], Path::default());
        while let Some(children) = open.last_mut() {
            match children.next() {
                Some((step, child)) if is_wanted(&child) => return Some((child, path.join(step))),
                Some((step, child @ Self { data: Data::Sequence(_) | Data::Mapping(_), .. })) => {
                    path.push(step);
                    open.push(child.children());
                }
                Some(_) => {}
                None => {
                    path.pop();
                    open.pop();
                }
            }
        }
        None
    }

    fn children(&self) -> impl Iterator<Item = (PathStep, Self)> + use<'de> {
        let steps = self.view.entries().map(|(key, _)| key.step());
        let entries = steps.zip(self.entries());
        let items = self.items().enumerate().map(|(index, item)| (index.into(), item));
        items.chain(entries.flat_map(|(step, (key, value))| [(step.clone(), key), (step, value)]))
    }
}
