//! A map of names that keeps the order of the file.

use std::collections::HashMap;

use crate::value::Text;

pub(crate) struct Ordered<T> {
    entries: Vec<(Text, T)>,
    positions: HashMap<Text, usize>,
}

impl<T> Default for Ordered<T> {
    fn default() -> Self {
        Self { entries: Vec::new(), positions: HashMap::new() }
    }
}

impl<T> Ordered<T> {
    pub fn position(&self, name: &str) -> Option<usize> {
        self.positions.get(name).copied()
    }

    pub fn get_mut(&mut self, name: &str) -> Option<&mut T> {
        let position = self.position(name)?;
        self.entries.get_mut(position).map(|(_, value)| value)
    }

    /// A name that is there already keeps its place.
    pub fn insert(&mut self, name: Text, value: T) {
        match self.get_mut(&name) {
            Some(old) => *old = value,
            None => _ = self.get_or_push(&name, || value),
        }
    }

    pub fn get_or_push(&mut self, name: &Text, new: impl FnOnce() -> T) -> &mut T {
        let position = *self.positions.entry(name.clone()).or_insert_with(|| {
            self.entries.push((name.clone(), new()));
            self.entries.len() - 1
        });
        &mut self.entries[position].1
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
