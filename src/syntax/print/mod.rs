//! From a tree back to text.
