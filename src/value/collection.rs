//! Building and reading sequences (tuple, list, set) and mappings (object, map).

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use super::extent::{Extent, SPELLING};
use super::model::{Container, KeyOrder, Mapping, MappingKind, Sequence, SequenceKind, Value};
use super::set;
use super::sorted::{LastPosition, find, search, sort_by_key_keeping_last};
use super::text::Text;
use super::types::Type;
use crate::format::Format;

impl Sequence {
    /// Tuple, list or set.
    pub fn kind(&self) -> &SequenceKind {
        &self.0.kind
    }

    pub(crate) fn is_tuple(&self) -> bool {
        matches!(self.kind(), SequenceKind::Tuple)
    }

    pub(crate) fn is_set(&self) -> bool {
        matches!(self.kind(), SequenceKind::Set(_))
    }

    pub(crate) fn element_type(&self) -> Option<&Arc<Type>> {
        match self.kind() {
            SequenceKind::Tuple => None,
            SequenceKind::List(element) | SequenceKind::Set(element) => Some(element),
        }
    }

    /// Whether this is a set whose elements may still merge or change places.
    pub(crate) fn is_unsettled(&self) -> bool {
        self.is_set() && self.0.extent.has_unknown() && self.len() > 1
    }
}

impl Mapping {
    /// Object or map.
    pub fn kind(&self) -> &MappingKind {
        &self.0.kind
    }

    /// The value at `key`.
    #[inline]
    pub fn get(&self, key: &str) -> Option<&Value> {
        find(self, key)
    }

    /// The value at `key`, looked for first where it was `last` found.
    #[inline(always)]
    pub(crate) fn get_near(&self, key: &[u8], last: &LastPosition) -> Option<&Value> {
        last.find(self, key, |guess| search(self, key, guess))
    }

    pub(crate) fn is_object(&self) -> bool {
        matches!(self.kind(), MappingKind::Object)
    }

    pub(crate) fn element_type(&self) -> Option<&Arc<Type>> {
        if let MappingKind::Map(element) = self.kind() { Some(element) } else { None }
    }

    /// The values of a map must already have its element type.
    pub(crate) fn new(kind: MappingKind, mut entries: Vec<(Text, Value)>) -> Self {
        sort_by_key_keeping_last(&mut entries);
        Self::of_sorted(kind, entries, None)
    }

    /// An object that remembers the order of `entries`, for when it is written in `format`.
    pub(crate) fn in_order(entries: Vec<(Text, Value)>, format: Option<Format>) -> Self {
        let Some(format) = format.filter(|_| !entries.is_sorted_by(|a, b| a.0 < b.0)) else {
            return Self::new(MappingKind::Object, entries);
        };
        let numbered =
            entries.into_iter().zip(0_u32..).map(|((key, value), at)| (key, (value, at)));
        let mut numbered: Vec<_> = numbered.collect();
        sort_by_key_keeping_last(&mut numbered);
        let mut positions: Box<[u32]> = (0..numbered.len() as u32).collect();
        positions.sort_unstable_by_key(|at| {
            numbered.get(*at as usize).map(|(_, (_, written))| *written)
        });
        let sorted = numbered.into_iter().map(|(key, (value, _))| (key, value)).collect();
        Self::of_sorted(MappingKind::Object, sorted, Some(Arc::new(KeyOrder { format, positions })))
    }

    /// The entries in the order of their document, or sorted if an expression has built them.
    pub fn in_written_order(&self) -> impl Iterator<Item = &(Text, Value)> {
        self.iter_in(self.0.order.as_ref().map(|order| order.format))
    }

    /// A mapping of `entries`, which have this one's keys, that keeps their order too.
    pub(super) fn with_same_keys(&self, kind: MappingKind, entries: Vec<(Text, Value)>) -> Self {
        Self::of_sorted(kind, entries, self.0.order.clone())
    }

    /// The positions of the entries as their file has them, if it is in `format` and not sorted.
    #[inline]
    pub(crate) fn order_in(&self, format: Option<Format>) -> Option<&[u32]> {
        self.0.order.as_deref().filter(|it| Some(it.format) == format).map(|it| &*it.positions)
    }

    /// The entries in the order that they take in a file of `format`.
    pub(crate) fn iter_in(&self, format: Option<Format>) -> impl Iterator<Item = &(Text, Value)> {
        let order = self.order_in(format);
        (0..self.len()).filter_map(move |at| {
            (**self).get(order.and_then(|order| order.get(at)).map_or(at, |at| *at as usize))
        })
    }

    pub(crate) fn of_distinct_sorted(kind: MappingKind, entries: Vec<(Text, Value)>) -> Self {
        Self::of_sorted(kind, entries, None)
    }

    fn of_sorted(
        kind: MappingKind,
        entries: Vec<(Text, Value)>,
        order: Option<Arc<KeyOrder>>,
    ) -> Self {
        let is_as_written =
            order.is_some() || entries.iter().any(|(key, _)| key.spelling().is_some());
        let mut extent = Extent::EMPTY_CONTAINER.holding(if is_as_written { SPELLING } else { 0 });
        extent.add_members(entries.iter().map(|(key, value)| (key.len(), value)));
        if let (MappingKind::Map(element), true) = (&kind, entries.is_empty()) {
            extent.add_member(0, Extent::of_type(element));
        }
        Self(Arc::new(Container {
            kind,
            extent,
            members: entries.into(),
            order,
            derived: OnceLock::new(),
        }))
    }
}

impl Deref for Sequence {
    type Target = [Value];

    #[inline]
    fn deref(&self) -> &[Value] {
        &self.0.members
    }
}

impl Deref for Mapping {
    type Target = [(Text, Value)];

    #[inline]
    fn deref(&self) -> &[(Text, Value)] {
        &self.0.members
    }
}

impl Value {
    /// The items of a list or set must already have its element type. A set sorts them, drops
    /// repeats and spellings, and takes over their marks, since its order would give a marked one away.
    pub(crate) fn sequence(kind: SequenceKind, mut items: Vec<Value>) -> Self {
        let mut is_marked = false;
        if let SequenceKind::Set(_) = kind {
            for item in items.iter_mut().filter(|item| item.contains_sensitive()) {
                (*item, is_marked) = (item.without_marks(), true);
            }
            for item in items.iter_mut().filter(|item| item.extent().has_spelling()) {
                *item = item.without_spellings();
            }
            items = set::canonical(items);
        }
        let mut extent = Extent::EMPTY_CONTAINER;
        extent.add_members(items.iter().map(|item| (0, item)));
        if let (SequenceKind::List(element) | SequenceKind::Set(element), []) = (&kind, &*items) {
            extent.add_member(0, Extent::of_type(element));
        }
        let container = Container {
            kind,
            extent,
            members: items.into(),
            order: None,
            derived: OnceLock::new(),
        };
        Self::Sequence(Sequence(Arc::new(container))).sensitive_if(is_marked)
    }

    pub(crate) fn mapping(kind: MappingKind, entries: Vec<(Text, Value)>) -> Self {
        Self::Mapping(Mapping::new(kind, entries))
    }

    /// A list of items that all have the type `element`.
    pub(crate) fn list_of(element: impl Into<Arc<Type>>, items: Vec<Value>) -> Self {
        Self::sequence(SequenceKind::List(element.into()), items)
    }

    /// `self` with `upper` laid over it: mappings merge key by key, and all else is replaced.
    pub(crate) fn overlaid_with(&self, upper: &Value) -> Value {
        let (Some(below), Some(above)) =
            (self.exposed().as_mapping(), upper.exposed().as_mapping())
        else {
            return upper.clone();
        };
        let merged = above.iter().map(|(key, value)| {
            (
                key.clone(),
                below.get(key).map_or_else(|| value.clone(), |old| old.overlaid_with(value)),
            )
        });
        Self::object(below.iter().cloned().chain(merged))
            .sensitive_if(self.is_sensitive() || upper.is_sensitive())
    }
}
