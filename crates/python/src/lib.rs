//! The native part of the Python package. `python/hil_eval` gives it its keyword arguments and types.

#![forbid(unsafe_code)]

// Each file uses only those above it.
mod errors;

mod input;
mod output;

mod functions;

mod settings;

mod configs;
mod tools;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use super::configs::{Loaded, Raw, evaluate, load};
    #[pymodule_export]
    use super::tools::{Listing, check, explain, infer, plan, rewrite};
}
