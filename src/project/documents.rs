//! Which documents of a project's files make one config.

use std::collections::HashMap;

use super::input::Input;
use super::layout::Layout;
use crate::config::Layer;
use crate::document::Document;
use crate::error::{Error, Hint, Result};
use crate::formats::layout::Original;
use crate::formats::written::Written;
use crate::options::Options;
use crate::value::{Path, Value};

/// The documents of each file that is there. It notes the `layout` of the first, if given.
pub(super) fn read_layers(
    inputs: &[Input],
    options: &Options,
    mut layout: Option<&mut Option<Layout>>,
) -> Result<Vec<Vec<Layer>>> {
    let present = inputs.iter().enumerate().filter(|(_, input)| !input.is_absent());
    Error::gather(present.map(|(file, input)| {
        let (layout, mut written) = (layout.take().filter(|_| file == 0), Written::default());
        let documents = input.read_noting(options, layout.is_some().then_some(&mut written))?;
        if let Some(layout) = layout {
            *layout = Some(Layout {
                original: Original::new(&documents, written)?,
                documents: documents.len(),
            });
        }
        let layer =
            |(position, document)| Layer { document, position: (file == 0).then_some(position) };
        Ok(documents.into_iter().enumerate().map(layer).collect())
    }))
}

/// The layers of one config, from files that hold one document each.
pub(super) fn one_of_each(files: Vec<Vec<Layer>>) -> Result<Vec<Layer>> {
    Error::gather(files.into_iter().map(|layers| {
        let position = layers.first().and_then(|first| first.position);
        Ok(Layer {
            document: Document::only(layers.into_iter().map(|it| it.document).collect())?,
            position,
        })
    }))
}

/// The layers of each config: those that agree at all of `keys`, as written, in order of first
/// appearance. One that has none of the keys stays alone. Several files with no keys make one config.
pub(super) fn grouped(files: Vec<Vec<Layer>>, keys: &[Path]) -> Result<Vec<Vec<Layer>>> {
    if files.is_empty() || files.len() > 1 && keys.is_empty() {
        return Ok(vec![
            one_of_each(files).map_err(|error| error.with_hint(Hint::GiveDocumentKey))?,
        ]);
    }
    let (mut groups, mut positions): (Vec<Vec<Layer>>, _) = (Vec::new(), HashMap::new());
    let has_data = files.iter().flatten().any(|layer| !layer.document.is_blank());
    for layer in files.into_iter().flatten().filter(|layer| !has_data || !layer.document.is_blank())
    {
        let position =
            identity(&layer.document, keys).map(|it| *positions.entry(it).or_insert(groups.len()));
        match position.and_then(|position| groups.get_mut(position)) {
            Some(group) => group.push(layer),
            None => groups.push(vec![layer]),
        }
    }
    Ok(groups)
}

fn identity(document: &Document, keys: &[Path]) -> Option<Vec<Option<Value>>> {
    let at = |key| Some(document.view_at(key)?.unmarked().to_value().without_spellings());
    Some(Vec::from_iter(keys.iter().map(at))).filter(|found| found.iter().any(Option::is_some))
}
