//! A map of names that keeps the order of the file.

use foldhash::HashMap;

use crate::value::Text;

/// Most blocks have no more names than this, and need no table.
const UNINDEXED_MAX: usize = 16;

pub(crate) struct Ordered<T> {
    entries: Vec<(Text, T)>,
    /// Empty until there are too many entries to try one by one.
    positions: HashMap<Text, usize>,
}

impl<T> Default for Ordered<T> {
    fn default() -> Self {
        Self { entries: Vec::new(), positions: HashMap::default() }
    }
}

impl<T> Ordered<T> {
    pub fn position(&self, name: &str) -> Option<usize> {
        match self.positions.is_empty() {
            true => self.entries.iter().position(|(key, _)| key == name),
            false => self.positions.get(name).copied(),
        }
    }

    pub fn get_mut(&mut self, name: &str) -> Option<&mut T> {
        let position = self.position(name)?;
        self.entries.get_mut(position).map(|(_, value)| value)
    }

    /// A name that is there already keeps its place.
    pub fn insert(&mut self, name: Text, value: T) {
        match self.get_mut(&name) {
            Some(old) => *old = value,
            None => _ = self.push(name, value),
        }
    }

    pub fn get_or_push(&mut self, name: &Text, new: impl FnOnce() -> T) -> &mut T {
        let position = self.position(name).unwrap_or_else(|| self.push(name.clone(), new()));
        &mut self.entries[position].1
    }

    fn push(&mut self, name: Text, value: T) -> usize {
        let position = self.entries.len();
        self.entries.push((name, value));
        if self.entries.len() > UNINDEXED_MAX {
            let unindexed = self.entries.iter().enumerate().skip(self.positions.len());
            self.positions.extend(unindexed.map(|(position, (name, _))| (name.clone(), position)));
        }
        position
    }

    #[cfg(feature = "terraform")]
    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.entries.iter_mut().map(|(_, value)| value)
    }

    pub fn into_entries(self) -> Vec<(Text, T)> {
        self.entries
    }
}

impl<T> std::ops::Deref for Ordered<T> {
    type Target = [(Text, T)];

    fn deref(&self) -> &Self::Target {
        &self.entries
    }
}
