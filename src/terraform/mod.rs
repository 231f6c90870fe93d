//! The `terraform` module.
