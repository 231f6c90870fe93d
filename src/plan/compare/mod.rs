//! Comparing an earlier value with a new one.

mod comparer;
mod lists;
mod sets;

pub(super) use comparer::Comparer;
