//! Raw configs: trees whose strings are parsed once and interpolated any number of times.

// From documents to a program. Each file imports only those above it.
mod scan;

mod marks;

mod merger;

mod merge_lists;

mod layers;

mod directives;

mod merge_in;

#[cfg(feature = "files")]
mod include;

mod roots;

mod index;

mod overrides;

mod layering;

mod omit;

mod one_shot;

mod slots;

mod program;

mod navigate;

// Running a program.
mod failures;
mod prune;

mod interpolated;
mod session;

// Each of these adds methods to the session, and they call each other.
mod check;
mod computed_keys;
mod containers;
#[cfg(feature = "lsp")]
mod editor;
mod matches;
mod references;
mod render;

mod raw;

mod stored;

pub(crate) use containers::Member;
#[cfg(feature = "terraform")]
pub(crate) use failures::Failures;
pub use interpolated::Interpolated;
pub(crate) use matches::view_matches;
pub(crate) use navigate::Reached;
pub(crate) use one_shot::OneShot;
pub(crate) use program::Program;
pub use raw::{Interpolation, RawConfig};
pub(crate) use roots::reads_key;
pub(crate) use session::Session;
pub(crate) use slots::{Beneath, SlotId};

pub(crate) use directives::MergeKey;
pub(crate) use layering::{Layer, Layering};
pub(crate) use omit::is_omitted;
pub(crate) use overrides::{Change, Override};
