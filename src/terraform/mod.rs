//! Terraform modules, evaluated with no init, provider or network. Start at [`Module`].

// Reading a folder. Each file uses only those above it.
mod content;

mod declarations;
mod json;

mod load;

// Evaluating what was read.
mod constraint;

mod overrides;
mod sandbox;

mod recorded;

mod session;

// Each of these adds one job to the session.
mod blocks;
mod code;
mod graph;
mod instances;
mod names;
mod outside;
mod tree;
mod variables;

mod references;

mod module;

pub use module::Module;
