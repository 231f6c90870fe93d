//! A language server for Terraform modules and layered config. Start at [`serve`].

// Each file uses only those above it.
mod protocol;
mod shown;

mod workspace;

mod completion;
mod features;

mod server;

pub use server::serve;
