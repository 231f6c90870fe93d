//! Which documents of a project's files make one config.

use std::collections::HashMap;

use crate::config::Layer;
use crate::document::Document;
use crate::value::{Path, Value};

/// The layers that agree at all of `keys`, as written, in order of first appearance. One that has
/// none of the keys stays alone.
pub(super) fn grouped(layers: Vec<Layer>, keys: &[Path]) -> Vec<Vec<Layer>> {
    let (mut groups, mut positions): (Vec<Vec<Layer>>, _) = (Vec::new(), HashMap::new());
    for layer in layers {
        let position =
            identity(&layer.document, keys).map(|it| *positions.entry(it).or_insert(groups.len()));
        match position.and_then(|position| groups.get_mut(position)) {
            Some(group) => group.push(layer),
            None => groups.push(vec![layer]),
        }
    }
    groups
}

fn identity(document: &Document, keys: &[Path]) -> Option<Vec<Option<Value>>> {
    let at = |key| Some(document.view_at(key)?.unmarked().to_value().without_spellings());
    Some(Vec::from_iter(keys.iter().map(at))).filter(|found| found.iter().any(Option::is_some))
}
