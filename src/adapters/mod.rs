//! The `adapters` module.
