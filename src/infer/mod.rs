//! The `infer` module.
