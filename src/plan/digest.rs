//! Digests, which stand for values so that matching them never has to read one twice.
//!
//! A digest is 128 bits under keys drawn at random for each plan, so equal digests mean equal data,
//! and no input can be crafted to collide. No output depends on the keys.

use std::hash::{BuildHasher, Hash, Hasher, RandomState};

use super::rules::{Guide, members};
use crate::value::Value;

/// An encoding that is longer than this gives way to its digest.
const INLINE_BYTES_MAX: usize = 256;
/// The digest of a container with a larger extent is kept, as each list around it will ask again.
const FORGOTTEN_BYTES_MAX: u64 = 2048;

/// Of the data alone: types, marks, and the order and repeats in a set play no part. All unknowns
/// look alike, and unlike anything known.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Digest(u64, u64);

/// Digests are already spread by secret keys, so a fast hasher is safe with them.
pub(super) type DigestMap<V> = foldhash::HashMap<Digest, V>;

#[derive(Default)]
pub(super) struct Digester {
    keys: [RandomState; 2],
    /// A stack of encodings. Hashing one in a piece is much faster than feeding it by the field.
    pending: Bytes,
    /// By the address of a container's first member. The copy keeps that from being used again.
    kept: foldhash::HashMap<usize, (Digest, Value)>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ignored {
    Included,
    LeftOut,
}

#[derive(Hash)]
#[repr(u8)]
enum Tag {
    Sequence,
    Mapping,
    Member,
    Scalar,
    Null,
    Skipped,
    Digest,
    End,
}

impl Digester {
    pub fn of_value(&mut self, value: &Value, guide: &Guide<'_>, ignored: Ignored) -> Digest {
        let start = self.pending.0.len();
        self.encode(value, guide, ignored);
        self.finish(start)
    }

    pub fn of(&mut self, data: impl Hash) -> Digest {
        let start = self.pending.0.len();
        data.hash(&mut self.pending);
        self.finish(start)
    }

    fn finish(&mut self, start: usize) -> Digest {
        let encoding = self.pending.0.get(start..).unwrap_or_default();
        let digest = Digest(self.keys[0].hash_one(encoding), self.keys[1].hash_one(encoding));
        self.pending.0.truncate(start);
        digest
    }

    fn encode(&mut self, value: &Value, guide: &Guide<'_>, ignored: Ignored) {
        let (value, start) = (value.exposed(), self.pending.0.len());
        let address = (guide.is_empty() && value.extent().bytes > FORGOTTEN_BYTES_MAX)
            .then(|| value.members().next())
            .flatten()
            .map(|first| std::ptr::from_ref(first).addr());
        if let Some((digest, _)) = address.and_then(|address| self.kept.get(&address)) {
            return (Tag::Digest, digest).hash(&mut self.pending);
        }
        self.encode_in_full(value, guide, ignored);
        if self.pending.0.len() - start > INLINE_BYTES_MAX {
            self.shorten(start, address, value);
        }
    }

    #[inline(never)]
    fn shorten(&mut self, start: usize, address: Option<usize>, value: &Value) {
        let digest = self.finish(start);
        (Tag::Digest, digest).hash(&mut self.pending);
        self.kept.extend(address.map(|address| (address, (digest, value.clone()))));
    }

    fn encode_in_full(&mut self, value: &Value, guide: &Guide<'_>, ignored: Ignored) {
        let leaves_out = ignored == Ignored::LeftOut && guide.ignores_anything();
        match value {
            _ if leaves_out && guide.is_ignored() => Tag::Skipped.hash(&mut self.pending),
            Value::Sequence(_) if leaves_out && guide.ignoring_all_members().is_some() => {
                Tag::Skipped.hash(&mut self.pending)
            }
            Value::Sequence(items) if guide.identity().is_some() => {
                self.encode_set(items, &guide.element(), leaves_out)
            }
            Value::Sequence(_) => {
                Tag::Sequence.hash(&mut self.pending);
                for (step, item) in members(value) {
                    self.encode(item, &guide.member(&step), ignored);
                }
                Tag::End.hash(&mut self.pending);
            }
            Value::Mapping(entries) => {
                Tag::Mapping.hash(&mut self.pending);
                for (key, member) in entries.iter() {
                    let inner = (!guide.is_empty()).then(|| guide.member(&key.clone().into()));
                    let inner = inner.as_ref().unwrap_or(guide);
                    if !(leaves_out && inner.is_ignored()) {
                        (Tag::Member, key).hash(&mut self.pending);
                        self.encode(member, inner, ignored);
                    }
                }
                Tag::End.hash(&mut self.pending);
            }
            Value::Null(_) => Tag::Null.hash(&mut self.pending),
            scalar => (Tag::Scalar, scalar).hash(&mut self.pending),
        }
    }

    /// Elements that differ only in ignored parts are still two.
    fn encode_set(&mut self, items: &[Value], guide: &Guide<'_>, leaves_out: bool) {
        let mut distinct = Vec::with_capacity(items.len());
        for item in items {
            distinct.push((self.of_value(item, guide, Ignored::Included), item));
        }
        distinct.sort_unstable_by_key(|(digest, _)| *digest);
        distinct.dedup_by(|a, b| a.0 == b.0 && a.1.is_wholly_known());
        if leaves_out {
            for (digest, item) in &mut distinct {
                *digest = self.of_value(item, guide, Ignored::LeftOut);
            }
            distinct.sort_unstable_by_key(|(digest, _)| *digest);
        }
        Tag::Sequence.hash(&mut self.pending);
        distinct.iter().for_each(|(digest, _)| (Tag::Member, digest).hash(&mut self.pending));
        Tag::End.hash(&mut self.pending);
    }
}

/// Keeps what `Hash` feeds it, which is an encoding that no other one begins with.
#[derive(Default)]
struct Bytes(Vec<u8>);

impl Hasher for Bytes {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        foldhash::fast::FixedState::default().hash_one(&self.0)
    }
}
