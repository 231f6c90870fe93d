//! The names of tags.

use std::borrow::Cow;
use std::fmt::Write;

use granit_parser::Tag;

use crate::document::{Kind, Node, Tree};
use crate::error::Error;
use crate::value::Text;

const STANDARD_PREFIX: &str = "tag:yaml.org,2002:";

/// The name of a tag in YAML's own namespace. A bare `!` stands for `untagged`.
pub(super) fn standard_name(tag: &Tag, untagged: &str) -> Option<String> {
    match tag.parts() {
        ("", "!") | ("!", "") => Some(untagged.into()),
        _ => tag.suffix_in_namespace(STANDARD_PREFIX).map(Cow::into_owned),
    }
}

/// The tag as it is `written`, or in full if that depends on a `%TAG` directive of its file.
pub(super) fn self_contained(tag: &Tag, written: &str) -> Text {
    if let ("", _) | ("!", "!") | ("!!", STANDARD_PREFIX) = (tag.original_handle(), tag.handle()) {
        return written.into();
    }
    let mut full = String::from("!<");
    for byte in tag.handle().bytes().chain(tag.suffix().bytes()) {
        match byte.is_ascii_alphanumeric() || b"-#;/?:@&=+$,_.!~*'()[]".contains(&byte) {
            true => full.push(byte.into()),
            false => _ = write!(full, "%{byte:02X}"),
        }
    }
    (full + ">").into()
}

/// The tag is not named, as it may be a password that starts with `!`.
pub(super) fn custom_tag() -> Error {
    Error::format("a custom YAML tag is not supported")
        .with_help("remove the tag; if the `!` is part of the text, put the value in quotes")
}

pub(super) fn tagged_key() -> Error {
    Error::format("a key is text, and cannot keep this tag")
        .with_help("remove the tag; if the `!` is part of the key, put the key in quotes")
}

/// Whether what a `<<` merges is for the program that knows a tag to say.
pub(super) fn merges_tagged(tree: &Tree, value: &Node) -> bool {
    tree.tag(value).is_some()
        || matches!(value.kind, Kind::Sequence(maps) if maps.ids().any(|id| tree.tag(&tree[id]).is_some()))
}
