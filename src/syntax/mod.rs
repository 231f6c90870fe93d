//! From text to code and back: the lexer, the parser and the printer.

#[cfg(feature = "hcl")]
pub(crate) mod body;
mod builder;
mod construct;
mod cuts;
mod delimiters;
mod errors;
mod lexer;
mod markers;
#[cfg(feature = "hcl")]
mod member;
mod parser;
mod piece;
pub(crate) mod print;
mod prompt;
mod quote;
#[cfg(feature = "terraform")]
mod respan;
#[cfg(feature = "hcl")]
mod sections;
mod shell;
mod shell_lexer;
mod template;
mod token;

pub use delimiters::Delimiters;
pub(crate) use lexer::Entry;
pub(crate) use markers::with_later_errors;
pub(crate) use parser::{compile, parse};
#[cfg(feature = "lsp")]
pub(crate) use prompt::open_call;
pub(crate) use prompt::{entry_for_prompt, openers};
pub(crate) use quote::{CodeText, may_mark_secrets};

pub(crate) use cuts::first_cut;
