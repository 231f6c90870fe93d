//! Partial evaluation: from an expression to its value, or else to simpler code for a later stage.
//!
//! It works from the leaves up. Each node is handed to the evaluator with the outcomes of its
//! children standing in for them, so the language's rules live in one place and nothing is
//! evaluated once for each level above it.

// Each file uses only those above it.
mod late;

mod stage;

mod spelling;

mod quote;

mod evaluator;

mod document;

mod fold;
mod loops;
mod reference;

pub(super) use stage::{Stage, in_stage, is_settled};
