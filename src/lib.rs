//! Fills in `$<…>` and `${…}` expressions inside configuration trees, even when some inputs are not
//! known yet. The language is Terraform's.
//!
//! ```
//! use hil_eval::{RawConfig, Scope, Value};
//! use serde_json::json;
//!
//! let raw = RawConfig::new(json!({
//!     "name": "web-$<var.env>",
//!     "url": "https://$<lb.address>/",
//!     "big": "$<[for d in toset(var.disks) : d.name if d.gb > 50]>",
//! }))?;
//!
//! let mut scope = Scope::new();
//! scope.insert("var.env", "prod")?;
//! scope.insert("var.disks", json!([{"name": "root", "gb": 8}, {"name": "data", "gb": 100}]))?;
//! scope.insert("lb.address", Value::unknown())?;
//!
//! let done = raw.interpolate(&scope)?;
//! assert_eq!(json!(done.config()), json!({"name": "web-prod", "big": ["data"]}));
//! assert_eq!(done.unknown_keys(), ["url"]);
//! # Ok::<(), hil_eval::Error>(())
//! ```
//!
//! | To | Start at |
//! |---|---|
//! | Load layered files into a struct | [`Loader`] |
//! | Get a value or an error for each key, beside a module too | [`Project`] |
//! | Interpolate a tree | [`RawConfig`], [`Interpolated`] |
//! | Evaluate one expression | [`Expression`] |
//! | Give values, functions, permissions and limits | [`Scope`], [`Function`], [`Limits`] |
//! | Read and write files | [`Document`], [`Reader`] |
//! | Report mistakes | [`Error`] |
//! | Explain an unknown, or render in stages | [`staged`] |
//!
//! The modules `plan`, `infer`, `terraform` and `lsp` each come with the feature of that name.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

// Each module uses only those above it.
mod format;
mod limits;

mod source;
mod value;

mod error;

mod check;
mod syntax;

mod code;
mod options;

mod eval;

#[cfg(feature = "lsp")]
mod editor;

mod document;

mod deserialize;
mod formats;
#[cfg(any(feature = "infer", feature = "terraform"))]
mod state;

mod functions;

mod expression;

mod config;

#[cfg(feature = "infer")]
pub mod infer;
#[cfg(feature = "plan")]
pub mod plan;
pub mod staged;
#[cfg(feature = "terraform")]
pub mod terraform;

mod project;

pub mod adapters;
#[cfg(feature = "lsp")]
pub mod lsp;

pub use code::ast;
pub use code::{Use, Variable, VariableKind};
pub use config::{Interpolated, Interpolation, RawConfig};
pub use document::Document;
pub use error::{Diagnostic, Error, ErrorKind, Hint, Result, Severity};
pub use eval::{Arguments, Function, Param, Scope, TypedBody, TypedValue};
pub use expression::Expression;
pub use format::Format;
pub use formats::Reader;
pub use limits::{Limit, Limits};
pub use options::Options;
pub use project::{Input, Layout, Loader, Project, ProjectBuilder};
pub use source::{Location, Span};
pub use syntax::Delimiters;
pub use value::{
    ConversionError, Mapping, MappingKind, Null, Number, NumberError, Path, PathError, PathStep,
    Sensitive, Sequence, SequenceKind, Text, Type, UNKNOWN_SENTINEL, Unknown, Value,
};

/// The Rust examples in the README and the manual run as doctests.
#[cfg(all(
    doctest,
    feature = "cli",
    feature = "functions",
    feature = "figment",
    feature = "config-rs"
))]
mod manual {
    macro_rules! pages {
        ($($name:ident: $path:literal),*) => {$(
            #[doc = include_str!($path)]
            mod $name {}
        )*};
    }

    pages!(readme: "../README.md", embedding: "../docs/embedding.md", formats: "../docs/formats.md");
    pages!(plans: "../docs/plans.md", infer: "../docs/infer.md", staged: "../docs/staged.md");
    pages!(terraform: "../docs/terraform.md", resources: "../docs/resources.md", check: "../docs/check.md");
}
