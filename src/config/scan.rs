//! Finding the strings of a document that are templates.

use crate::document::{Document, Kind, Template};
use crate::format::Format;
use crate::options::Options;
use crate::syntax::Entry;
use crate::value::{Text, Value};

/// `document`, with code in place of each string that holds a marker.
pub(super) fn scanned(document: Document, options: &Options) -> Document {
    let delimiters = options.delimiters_for(document.sources()).unwrap_or_default();
    let (mut tree, root, sources) = document.into_parts();
    tree.codes_mut().iter_mut().for_each(|code| _ = code.delimiters.get_or_insert(delimiters));
    // HCL's own parser has read the markers of its strings.
    let is_read = |text: &Text| text.spelling().is_some_and(|it| it.format == Format::Hcl);
    let is_scanned = std::mem::replace(&mut tree.is_scanned, true);
    for id in tree.ids().take_while(|_| !is_scanned) {
        let node = &tree[id];
        if let Kind::Value(value) = &node.kind
            && let Value::String(text) = value.exposed().under_tag()
            && delimiters.occur_in(text)
            && !is_read(text)
        {
            let (code, span) =
                (Template::new(text.plain(), Entry::Template, Some(delimiters)), node.span);
            let (is_secret, tag) = (value.is_sensitive(), value.tag().cloned());
            let code = tree.code(code, span);
            tree[id] = tree.tagged(code, tag.as_ref()).secret_if(is_secret);
        }
    }
    Document::at_root(tree, root, sources)
}
