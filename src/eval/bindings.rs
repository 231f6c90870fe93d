//! The tree of a scope's values, which stays cheap to insert into however wide it grows.

use std::borrow::Borrow;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;

use crate::code::{Op, Ops, WrittenKey};
use crate::value::{
    ConversionError, Mapping, MappingKind, Mark, PathStep, Text, Type, Unknown, Value,
};

#[derive(Clone)]
pub(super) enum Binding {
    Value(Value),
    /// A map that flat keys have added to, or a list that they have changed.
    Branch(Arc<Branch>),
}

#[derive(Clone, Default)]
pub(super) struct Branch {
    /// In the order of insertion.
    children: Vec<(Text, Binding)>,
    /// Of each child.
    positions: HashMap<Name, usize>,
    /// The unknown that the children were inserted under. It answers for every other key.
    rest: Option<Unknown>,
    is_sensitive: bool,
    /// Whether the children are the elements of a tuple, each named by its index.
    is_tuple: bool,
    whole: OnceLock<Value>,
}

/// A key that is looked up by its bytes, as code holds names.
#[derive(Clone, PartialEq, Eq)]
struct Name(Text);

impl Borrow<[u8]> for Name {
    fn borrow(&self) -> &[u8] {
        self.0.as_bytes()
    }
}

impl Hash for Name {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.as_bytes().hash(state);
    }
}

impl Binding {
    #[inline]
    pub fn value(&self) -> &Value {
        match self {
            Self::Value(value) => value,
            Self::Branch(branch) => branch.value(),
        }
    }

    /// The child `name`, if it can be had without building the whole map.
    #[inline]
    pub fn child(&self, name: &str) -> Option<&Binding> {
        match self {
            Self::Branch(branch) if !branch.is_sensitive && !branch.is_tuple => branch.child(name),
            _ => None,
        }
    }

    /// Marks what `pattern` matches in it, and tells whether it matched anything.
    pub fn mark_at(&mut self, pattern: &[PathStep], mark: Mark) -> Result<bool, ConversionError> {
        match self {
            Self::Value(value) => value.mark_at(pattern, mark),
            Self::Branch(branch) => {
                let marked = branch.value().marked_at(pattern, mark)?;
                Ok(marked.map(|marked| *self = Self::Value(marked)).is_some())
            }
        }
    }

    /// This binding as a branch. Anything but a map, an unknown or a list that `is_indexed` gives
    /// way to an empty one.
    fn open(&mut self, is_indexed: bool) -> Option<&mut Branch> {
        if let Self::Branch(branch) = self
            && branch.is_tuple
            && !is_indexed
        {
            *branch = Arc::new(Branch { is_sensitive: branch.is_sensitive, ..Branch::default() });
        }
        if let Self::Value(value) = self {
            let items = value.exposed().as_sequence().filter(|_| is_indexed);
            let rest = value.exposed().as_unknown();
            let entries = rest.map_or(value.exposed().as_mapping(), Unknown::known_attributes);
            let mut branch = Branch {
                rest: rest.cloned(),
                is_sensitive: value.is_sensitive(),
                is_tuple: items.is_some(),
                ..Branch::default()
            };
            for (index, item) in items.map_or(&[][..], |items| items).iter().enumerate() {
                branch.push(itoa::Buffer::new().format(index).into(), item.clone());
            }
            for (key, member) in entries.map_or(&[][..], |entries| entries) {
                branch.push(key.clone(), member.clone());
            }
            *self = Self::Branch(Arc::new(branch));
        }
        if let Self::Branch(branch) = self { Some(Arc::make_mut(branch)) } else { None }
    }

    fn member(&self, path: &[PathStep]) -> Option<&Value> {
        path.iter().try_fold(self.value(), |value, step| value.exposed().member(step))
    }

    fn is_mapping(&self) -> bool {
        match self {
            Self::Value(value) => value.exposed().as_mapping().is_some() || value.is_unknown(),
            Self::Branch(branch) => !branch.is_tuple,
        }
    }

    /// Puts `value` at `path` below this binding, merging maps. Indexes must be ones that exist.
    fn insert(&mut self, path: &[PathStep], value: Value) {
        let Some(step) = path.first() else { return self.merge(value) };
        if let Some(branch) = self.open(matches!(step, PathStep::Index(_))) {
            branch.insert(path, value);
        }
    }

    fn merge(&mut self, value: Value) {
        let Some(entries) = value.exposed().as_mapping().filter(|_| self.is_mapping()) else {
            return *self = Self::Value(value);
        };
        if let Some(branch) = self.open(false) {
            branch.is_sensitive |= value.is_sensitive();
            branch.whole.take();
            entries
                .iter()
                .for_each(|(key, member)| branch.insert(&[key.clone().into()], member.clone()));
        }
    }
}

impl Branch {
    pub fn child(&self, name: &str) -> Option<&Binding> {
        self.children.get(self.position(name)?).map(|(_, child)| child)
    }

    pub fn names(&self) -> impl Iterator<Item = &Text> {
        self.children.iter().map(|(name, _)| name)
    }

    pub fn children_mut(&mut self) -> impl Iterator<Item = (&Text, &mut Binding)> {
        self.whole.take();
        self.children.iter_mut().map(|(name, child)| (&*name, child))
    }

    /// The children that `step` names.
    pub fn matching_mut(&mut self, step: &PathStep) -> impl Iterator<Item = &mut Binding> {
        self.whole.take();
        let range = match step.key().and_then(|key| self.position(&key)) {
            _ if *step == PathStep::Wildcard => 0..self.children.len(),
            Some(at) => at..at + 1,
            None => 0..0,
        };
        self.children[range].iter_mut().map(|(_, child)| child)
    }

    /// The first value that `steps` lead to, and the steps that are left. `None` if there is no
    /// child for the first. Unless it `SEARCHES`, that is also the answer to all but right guesses.
    #[inline(always)]
    pub fn descend<'v, const SEARCHES: bool>(
        &'v self,
        code: &Ops<'v>,
        mut steps: &'v [Op],
    ) -> Option<(&'v Value, &'v [Op])> {
        let (mut branch, mut is_root) = (self, true);
        loop {
            let child = match steps.first() {
                Some(step) if let Some(WrittenKey::Name(name, last)) = code.written_key(step) => {
                    match SEARCHES {
                        true => last.find(&branch.children, name, |guess| {
                            branch.position_of_bytes(name).ok_or(guess)
                        }),
                        false => last.guess(&branch.children, name),
                    }
                }
                _ => None,
            };
            match child {
                Some(Binding::Value(value)) => return Some((value, &steps[1..])),
                Some(Binding::Branch(inner)) if inner.is_sensitive || inner.is_tuple => {
                    return SEARCHES.then(|| (inner.value(), &steps[1..]));
                }
                Some(Binding::Branch(inner)) => {
                    (branch, steps, is_root) = (inner, &steps[1..], false)
                }
                None => return (SEARCHES && !is_root).then(|| (branch.value(), steps)),
            }
        }
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.position_of_bytes(name.as_bytes())
    }

    #[inline(never)]
    fn position_of_bytes(&self, name: &[u8]) -> Option<usize> {
        self.positions.get(name).copied()
    }

    fn push(&mut self, name: Text, value: Value) -> usize {
        self.positions.insert(Name(name.clone()), self.children.len());
        self.children.push((name, Binding::Value(value)));
        self.children.len() - 1
    }

    pub fn insert(&mut self, path: &[PathStep], value: Value) {
        let Some((key, rest)) =
            path.split_first().and_then(|(step, rest)| Some((step.key()?, rest)))
        else {
            return;
        };
        self.whole.take();
        let unknown = self.rest.as_ref().map(|unknown| unknown.origin().member(key.clone().into()));
        let absent = || match (unknown, rest) {
            (Some(origin), [_, ..]) => Unknown::new(Type::Dynamic).with_origin(origin).into(),
            _ => Value::NULL,
        };
        let position = self.position(&key).unwrap_or_else(|| self.push(key, absent()));
        if let Some((_, child)) = self.children.get_mut(position) {
            child.insert(rest, value);
        }
    }

    /// Takes the key at `path` out of its map, and tells whether it was there.
    pub fn remove(&mut self, path: &[PathStep]) -> bool {
        let Some((step, rest)) = path.split_first() else { return false };
        let Some(position) = step.key().and_then(|key| self.position(&key)) else { return false };
        self.whole.take();
        if let Some((_, child)) = self.children.get_mut(position).filter(|_| !rest.is_empty()) {
            let is_indexed = !child.is_mapping();
            return child.member(rest).is_some()
                && child.open(is_indexed).is_some_and(|it| it.remove(rest));
        }
        if self.is_tuple {
            return false;
        }
        let (name, _) = self.children.remove(position);
        self.positions.remove(name.as_bytes());
        self.positions
            .values_mut()
            .filter(|later| **later > position)
            .for_each(|later| *later -= 1);
        true
    }

    pub fn value(&self) -> &Value {
        self.whole.get_or_init(|| {
            if self.is_tuple {
                let items = self.children.iter().map(|(_, item)| item.value().clone());
                return Value::tuple(items).sensitive_if(self.is_sensitive);
            }
            let entries =
                self.children.iter().map(|(key, child)| (key.clone(), child.value().clone()));
            let known = Mapping::new(MappingKind::Object, entries.collect());
            let whole = match &self.rest {
                Some(rest) => Unknown::new(Type::Dynamic)
                    .not_null()
                    .with_origin(rest.origin().clone())
                    .with_attributes(known)
                    .into(),
                None => Value::Mapping(known),
            };
            whole.sensitive_if(self.is_sensitive)
        })
    }

    /// Whether each index in `path` names an element or key that is there already.
    pub fn has_indexes_of(&self, path: &[PathStep]) -> bool {
        let Some(last) = path.iter().rposition(|step| !matches!(step, PathStep::Key(_))) else {
            return true;
        };
        self.find(path.get(..=last).unwrap_or_default())
            .is_some_and(|(binding, rest)| rest.is_empty() || binding.member(rest).is_some())
    }

    pub fn get(&self, path: &[PathStep]) -> Option<&Value> {
        let (binding, rest) = self.find(path)?;
        binding.member(rest)
    }

    /// The last binding on `path`, and the steps that are left. It builds no branch's value.
    fn find<'p>(&self, path: &'p [PathStep]) -> Option<(&Binding, &'p [PathStep])> {
        let (step, rest) = path.split_first()?;
        match self.child(&step.key()?)? {
            Binding::Branch(branch) if !rest.is_empty() => branch.find(rest),
            binding => Some((binding, rest)),
        }
    }
}
