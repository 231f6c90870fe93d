//! Finding what a reference names.

mod flat;
mod follow;
mod keys;
mod missing;
mod resolvers;
mod start;
