//! Following data into serde's buffers.
//!
//! For `flatten`, and for enums that are untagged or tagged by a field, serde first copies the data
//! into a buffer, and reads the fields from that. We see neither which entries are read nor which
//! types they are read as. What we do see is each error as it is made, since the error type is
//! ours, with the scalar that was refused. That is enough:
//!
//! - An unknown goes in as a [`StandIn`] that no type accepts. A refusal of it is noted on the
//!   spot, because the error itself may be dropped in favour of another variant or of `None`.
//! - Any other refused scalar is recognised by its [`Clue`], and converted in the next pass.

use std::cell::RefCell;
use std::collections::HashSet;

use serde::de::{self, Unexpected, Visitor};

use super::part::PartId;

/// Not UTF-8, so that a `String` refuses it.
const LABEL_PREFIX: &[u8] = b"\xff\0hil-eval";

/// Whether `V` fills a buffer. Were serde to rename the type, a buffered unknown would count as
/// read, which errs on the safe side.
pub(super) fn is_buffer<'de, V: Visitor<'de>>() -> bool {
    let name = std::any::type_name::<V::Value>();
    name.starts_with("serde") && name.contains("::content::Content")
}

/// What an error tells of the scalar that it is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Clue {
    Null,
    Bool(bool),
    Integer(i128),
    FloatBits(u64),
    /// A buffer borrows our strings, so the address tells equal ones apart.
    TextAddress(usize),
    Label(PartId),
    Wrapper,
}

impl Clue {
    pub fn of(found: Unexpected<'_>) -> Option<Self> {
        Some(match found {
            Unexpected::Unit => Self::Null,
            Unexpected::Bool(flag) => Self::Bool(flag),
            Unexpected::Unsigned(integer) => Self::Integer(integer.into()),
            Unexpected::Signed(integer) => Self::Integer(integer.into()),
            Unexpected::Float(float) => Self::FloatBits(float.to_bits()),
            Unexpected::Str(text) => Self::TextAddress(text.as_ptr().addr()),
            Unexpected::Bytes(bytes) => {
                let place = bytes.strip_prefix(LABEL_PREFIX)?.try_into().ok()?;
                Self::Label(PartId(u64::from_le_bytes(place)))
            }
            Unexpected::NewtypeStruct => Self::Wrapper,
            _ => return None,
        })
    }
}

/// A type's refusal of a scalar.
pub(super) struct Refusal {
    pub clue: Clue,
    /// What the type asked for, in its own words.
    pub expected: String,
    pub is_wrong_type: bool,
}

/// Bytes that name a place, inside some newtypes. Bare, its refusal tells the place, but the few
/// types that take any bytes would accept it. Wrapped, it is refused by those too.
#[derive(Clone, Copy)]
pub(super) struct StandIn<E> {
    place: PartId,
    wrappers: u8,
    error: std::marker::PhantomData<E>,
}

impl<E> StandIn<E> {
    pub fn bare(place: PartId) -> Self {
        Self { place, wrappers: 0, error: std::marker::PhantomData }
    }

    /// Each newtype of the host's takes off one wrapper.
    pub fn wrapped(place: PartId) -> Self {
        Self { wrappers: 4, ..Self::bare(place) }
    }
}

impl<'de, E: de::Error> de::Deserializer<'de> for StandIn<E> {
    type Error = E;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, E> {
        match self.wrappers.checked_sub(1) {
            Some(wrappers) => visitor.visit_newtype_struct(Self { wrappers, ..self }),
            None => visitor.visit_byte_buf([LABEL_PREFIX, &self.place.0.to_le_bytes()].concat()),
        }
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf option
        unit unit_struct newtype_struct seq tuple tuple_struct map struct enum identifier ignored_any
    }
}

/// What a pass shares with the code that serde calls without any context.
#[derive(Default)]
pub(super) struct Notes {
    /// The first stand-in that was refused.
    pub refused: Option<Clue>,
    /// In their order, whether or not they were passed on.
    pub refusals: Vec<Refusal>,
    secrets: HashSet<Clue>,
    has_given_secret: bool,
}

thread_local! {
    static NOTES: RefCell<Notes> = RefCell::default();
}

/// Runs `pass` with notes of its own, since a custom `Deserialize` may start another.
pub(super) fn with_notes<T>(pass: impl FnOnce() -> T) -> (T, Notes) {
    let outer = NOTES.take();
    (pass(), NOTES.replace(outer))
}

pub(super) fn note_refusal(refusal: Refusal) {
    NOTES.with_borrow_mut(|notes| {
        if matches!(refusal.clue, Clue::Label(_) | Clue::Wrapper) {
            notes.refused.get_or_insert(refusal.clue);
        }
        notes.refusals.push(refusal);
    });
}

/// A [`Value`](crate::Value) takes a stand-in, as it would whatever that stands for. This sets
/// the pass apart from one in which nothing reads it.
pub(super) fn note_stand_in_taken(clue: Clue) {
    let entry = Refusal { clue, expected: String::new(), is_wrong_type: false };
    NOTES.with_borrow_mut(|notes| notes.refusals.push(entry));
}

pub(super) fn note_secret(clue: Clue) {
    NOTES.with_borrow_mut(|notes| notes.secrets.insert(clue));
}

/// Notes that the host's code now holds a secret, which any later message could quote.
pub(super) fn note_secret_given() {
    NOTES.with_borrow_mut(|notes| notes.has_given_secret = true);
}

pub(super) fn has_given_secret() -> bool {
    NOTES.with_borrow(|notes| notes.has_given_secret)
}

/// Whether a scalar that comes out of a buffer may have gone in as a secret.
pub(super) fn is_secret(found: Unexpected<'_>) -> bool {
    Clue::of(found).is_some_and(|clue| NOTES.with_borrow(|notes| notes.secrets.contains(&clue)))
}
