//! The `staged` module.
