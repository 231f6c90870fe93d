//! The layout of a dotenv file.

use super::editor::Editor;
use super::pairing::{self, is_same_scalar};
use crate::document::{Kind, NodeId, Tree, View};
use crate::error::{Error, Result};
use crate::formats::dotenv;
use crate::value::Path;

pub(super) fn edit(
    editor: &mut Editor<'_>,
    tree: &Tree,
    root: NodeId,
    new: View<'_>,
) -> Result<()> {
    dotenv::check_map(new)?;
    let written = tree[root].members().entries();
    let pairs = pairing::entries(
        written.clone().map(|(key, _)| (tree.key_text(&tree[key]), tree[key].span)),
        new,
    );
    for ((key, value), new) in written.zip(pairs.kept) {
        // An earlier entry of the same name has no say in the data, unless it is read or comes to light.
        let gone =
            tree.layers(value).filter(|id| new.is_none() || *id != value && tree[*id].is_code());
        gone.for_each(|id| editor.remove_lines(tree[id].span.range()));
        let Some((name, new)) = new else { continue };
        if matches!(&tree[value].kind, Kind::Value(written) if is_same_scalar(written, new)) {
            continue;
        }
        let under_key = |error: Error| error.under_key(&Path::from_iter([name.step()]));
        let (text, span) = (dotenv::value(new).map_err(under_key)?, tree[value].span.range());
        let rest = editor.slice(span.end..editor.line_end(span.end));
        // Bare text would run into a comment.
        let text = if text.is_empty() && !rest.is_empty() { "''" } else { &text };
        let gap =
            if rest.trim_start().starts_with('#') && !rest.starts_with(' ') { " " } else { "" };
        match tree[key].span.range() == span {
            true => editor.insert(span.end, &format!("={text}")),
            false => editor.replace(span, &[text, gap].concat()),
        }
    }
    let added = Error::gather(pairs.added.into_iter().map(dotenv::line))?;
    editor.insert_lines(editor.text.len(), &added.concat());
    Ok(())
}
