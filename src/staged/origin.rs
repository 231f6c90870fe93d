//! Where the value of a key was written, and what it overrode.

use std::fmt;

use serde::ser::SerializeMap;

use crate::config::Session;
use crate::document::NodeId;
use crate::source::{Location, SourceKind};

/// What gave a key a value. Serde writes a range, `{"flag": …}` or `{"env": NAME}`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Source {
    /// A place in a file, or in other named data.
    File(Location),
    /// An override, by the name that it was given, such as `--set db.port`.
    Flag(String),
    /// The environment variable with this name.
    Env(String),
}

/// The source of the node `id`, and then those of what it overrode, nearest first.
pub(super) fn sources_of(session: &Session<'_>, id: NodeId) -> Vec<Source> {
    let (tree, sources) = (session.program.tree(), session.program.document.sources());

    let source = |location: Location| match location.source.kind {
        SourceKind::File | SourceKind::Data => Source::File(location),
        SourceKind::Flag => Source::Flag(location.file().into()),
        SourceKind::Variable => Source::Env(location.file().into()),
    };
    tree.layers(id).filter_map(|id| sources.locate(tree[id].span)).map(source).collect()
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(location) => location.fmt(f),
            Self::Flag(flag) => f.write_str(flag),
            Self::Env(name) => write!(f, "the variable {name}"),
        }
    }
}

impl serde::Serialize for Source {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (kind, name) = match self {
            Self::File(location) => return location.serialize(serializer),
            Self::Flag(flag) => ("flag", flag),
            Self::Env(name) => ("env", name),
        };
        let mut map = serializer.serialize_map(Some(1))?;
        map.serialize_entry(kind, name)?;
        map.end()
    }
}
