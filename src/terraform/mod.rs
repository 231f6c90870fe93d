//! Terraform modules, evaluated with no init, provider or network. Start at [`Module`].

// Reading a folder. Each file uses only those above it.
mod content;
mod file_kind;

mod declarations;
mod json;
mod rewrite;
mod version;

mod gather;

mod load;

mod installed;

// What is known from outside it.
mod mocks;
mod schema;
mod stored;

mod conform;

// Evaluating what was read.
mod constraint;

mod functions;

mod overrides;
mod sandbox;

mod recorded;

mod session;

// Each of these adds one job to the session.
mod attributes;
mod blocks;
mod changes;
mod code;
mod graph;
mod instances;
mod names;
mod outside;
mod sources;
mod tree;
mod variables;

mod references;

// Listing a whole project.
mod providers;
mod resources;

#[cfg(feature = "plan")]
mod comparison;
mod conditions;
mod plan_json;
mod reads;

mod configuration;

mod lint;

mod check;
mod listing;

#[cfg(feature = "lsp")]
mod editor;
#[cfg(feature = "lsp")]
mod links;

mod module;

#[cfg(feature = "lsp")]
mod queries;

#[cfg(feature = "infer")]
mod literals;

pub use module::Module;

pub(crate) use file_kind::FileKind;
pub use resources::{Action, Output, Resource, Resources, UnresolvedModule};

#[cfg(feature = "infer")]
pub(crate) use literals::Literal;
