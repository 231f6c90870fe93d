//! Values and their types: exact numbers, real sets, unknowns and sensitive marks.
//!
//! Values are immutable and cheap to clone. Every container remembers its size, its depth and
//! whether it holds an unknown or a mark, so those questions cost nothing however much is shared.

mod basics;
mod capture;
mod collection;
mod console;
mod convert;
mod derived;
mod display;
mod equality;
mod extent;
mod fraction;
mod marks;
mod measure;
mod model;

mod null;
mod number;
mod number_text;
mod origin;
mod origin_walk;
mod path;
mod quoted;
pub(crate) mod scan;
mod select;
mod serialize;
mod set;
mod sorted;
mod spelling;
mod tagged;
mod text;
mod text_ops;
mod types;
mod unify;
mod unknown;

pub(crate) use capture::{Builder, CaptureError, Values, capture};
pub use convert::ConversionError;
pub(crate) use convert::Converter;
pub(crate) use display::{SENSITIVE_TEXT, UNKNOWN_TEXT};
pub(crate) use extent::Extent;
pub(crate) use model::Refinement;
pub use model::{Mapping, MappingKind, Sensitive, Sequence, SequenceKind, Unknown, Value};

pub use null::Null;
pub use number::{Number, NumberError};
pub(crate) use origin::Origin;
pub(crate) use path::is_identifier;
pub use path::{Path, PathError, PathStep};
pub(crate) use quoted::{Quoted, append_json_string};
pub(crate) use select::Mark;
pub(crate) use sorted::LastPosition;
pub(crate) use spelling::Unwritable;
pub use text::Text;
pub(crate) use text::{Role, Spelling};
pub use types::Type;
pub(crate) use unify::unify;
pub use unknown::UNKNOWN_SENTINEL;
