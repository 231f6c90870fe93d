//! A long list of which few entries may ever be set, as when one key of a large file is asked for.

const PAGE_LENGTH: usize = 64;

pub(super) struct Paged<T>(Vec<Option<Box<[T; PAGE_LENGTH]>>>);

impl<T: Default> Paged<T> {
    pub fn new() -> Self {
        Self(Vec::new())
    }

    /// `None` stands for the default too.
    #[inline]
    pub fn get(&self, at: usize) -> Option<&T> {
        Some(&self.0.get(at / PAGE_LENGTH)?.as_ref()?[at % PAGE_LENGTH])
    }

    #[inline]
    pub fn get_mut(&mut self, at: usize) -> &mut T {
        if self.0.len() <= at / PAGE_LENGTH {
            self.0.resize_with(at / PAGE_LENGTH + 1, || None);
        }
        let page = self.0[at / PAGE_LENGTH]
            .get_or_insert_with(|| Box::new(std::array::from_fn(|_| T::default())));
        &mut page[at % PAGE_LENGTH]
    }

    /// No entry from here on is set.
    pub fn end(&self) -> usize {
        self.0.len() * PAGE_LENGTH
    }

    /// The entries that may be set, each with its position.
    pub fn iter(&self) -> impl Iterator<Item = (usize, &T)> {
        let pages = self
            .0
            .iter()
            .enumerate()
            .filter_map(|(at, page)| Some((at * PAGE_LENGTH, page.as_deref()?)));
        pages.flat_map(|(start, page)| (start..).zip(page))
    }
}
