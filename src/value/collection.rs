//! The two containers: sequences (tuple, list, set) and mappings (object, map).

use std::ops::Deref;
use std::sync::Arc;

use super::{Extent, LINEAR_SEARCH_MAX, Text, Type, Value, set};

/// Which kind of sequence, with the type of the elements where they share one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SequenceKind {
    /// Elements of any types.
    Tuple,
    /// Elements of one type, in order.
    List(Arc<Type>),
    /// Distinct elements of one type, in Terraform's canonical order.
    Set(Arc<Type>),
}

/// Which kind of mapping, with the type of the values where they share one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MappingKind {
    /// Values of any types.
    Object,
    /// Values of one type.
    Map(Arc<Type>),
}

pub(super) struct Container<Kind, Member> {
    kind: Kind,
    pub(super) extent: Extent,
    members: Box<[Member]>,
}

/// The elements of a tuple, list or set. It dereferences to a slice.
#[derive(Clone)]
pub struct Sequence(pub(super) Arc<Container<SequenceKind, Value>>);

/// The entries of an object or map. It dereferences to a slice, sorted by key.
#[derive(Clone)]
pub struct Mapping(pub(super) Arc<Container<MappingKind, (Text, Value)>>);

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
        self.is_set() && self.0.extent.has_unknown && self.len() > 1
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

    pub(crate) fn is_object(&self) -> bool {
        matches!(self.kind(), MappingKind::Object)
    }

    pub(crate) fn element_type(&self) -> Option<&Arc<Type>> {
        if let MappingKind::Map(element) = self.kind() { Some(element) } else { None }
    }

    /// The values of a map must already have its element type.
    pub(crate) fn new(kind: MappingKind, mut entries: Vec<(Text, Value)>) -> Self {
        sort_by_key_keeping_last(&mut entries);
        let mut extent = Extent::EMPTY_CONTAINER;
        for (key, value) in &entries {
            extent.add_member(key.len(), value.extent());
        }
        if let (MappingKind::Map(element), true) = (&kind, entries.is_empty()) {
            extent.add_member(0, Extent::of_type(element));
        }
        Self(Arc::new(Container { kind, extent, members: entries.into() }))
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
    /// repeats, and takes over their marks, since its order would give a marked one away.
    pub(crate) fn sequence(kind: SequenceKind, mut items: Vec<Value>) -> Self {
        let mut is_marked = false;
        if let SequenceKind::Set(_) = kind {
            for item in items.iter_mut().filter(|item| item.contains_sensitive()) {
                (*item, is_marked) = (item.without_marks(), true);
            }
            items = set::canonical(items);
        }
        let mut extent = Extent::EMPTY_CONTAINER;
        for item in &items {
            extent.add_member(0, item.extent());
        }
        if let (SequenceKind::List(element) | SequenceKind::Set(element), []) = (&kind, &*items) {
            extent.add_member(0, Extent::of_type(element));
        }
        let container = Container { kind, extent, members: items.into() };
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

#[inline]
pub(super) fn find<'a, T>(sorted: &'a [(Text, T)], key: &str) -> Option<&'a T> {
    let entry = if sorted.len() <= LINEAR_SEARCH_MAX {
        sorted.iter().find(|(candidate, _)| candidate == key)
    } else {
        sorted.get(sorted.binary_search_by(|(candidate, _)| candidate.as_str().cmp(key)).ok()?)
    };
    entry.map(|(_, value)| value)
}

pub(super) fn sort_by_key_keeping_last<T>(entries: &mut Vec<(Text, T)>) {
    if !entries.is_sorted_by(|a, b| a.0 < b.0) {
        entries.reverse();
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        entries.dedup_by(|a, b| a.0 == b.0);
    }
}
