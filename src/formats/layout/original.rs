//! A file as it was read, for writing results in its layout.

use super::editor::Editor;
use super::inline::{Inline, Json};
use crate::document::{Document, View};
use crate::error::{Error, ErrorKind, Result};
use crate::format::Format;
use crate::formats::decode::BOM;
use crate::formats::json;
use crate::formats::written::Written;

pub(crate) struct Original {
    /// The first document. For YAML, the outline takes the place of its tree.
    document: Document,
    written: Written,
    pub format: Format,
}

impl Original {
    pub fn new(documents: &[Document], written: Written) -> Result<Self> {
        let known = documents.first().and_then(|first| Some((first, first.format()?)));
        match known {
            Some((first, format @ Format::Yaml)) => {
                let document = Document::new(
                    Default::default(),
                    crate::document::Node::blank(),
                    first.sources().clone(),
                );
                Ok(Self { document, written, format })
            }
            Some((first, format @ (Format::Json | Format::Toml | Format::Env))) => {
                Ok(Self { document: first.clone(), written, format })
            }
            _ => Err(ErrorKind::Usage(
                "a layout can be kept only for a first file of YAML, JSON, TOML or dotenv".into(),
            )
            .into()),
        }
    }

    /// The text with `kept` in place of its own documents, and then the `added` ones.
    pub fn write(&self, kept: &[Option<&Document>], added: &[&Document]) -> Result<String> {
        let text = self.document.sources().first().map_or("", |first| first.source.text.as_str());
        let mut editor = Editor::new(text);
        let Err(error) = self.edit(&mut editor, kept, added) else {
            return Ok(editor.finish(&String::from_iter(self.written.has_bom.then_some(BOM))));
        };
        // A plain render meets the same value, and knows its key.
        let mut all = kept.iter().flatten().chain(added);
        Err(match all.clone().next() {
            Some(only) if self.format == Format::Env => only.placed(error),
            _ => all.find_map(|it| it.to_text(self.format).err()).unwrap_or(error),
        })
    }

    fn edit<'a>(
        &'a self,
        editor: &mut Editor<'a>,
        kept: &[Option<&'a Document>],
        added: &[&'a Document],
    ) -> Result<()> {
        let view =
            |document: &'a Document| -> View<'a> { document.view().ordered_for(Some(self.format)) };
        #[cfg(feature = "yaml")]
        if self.format == Format::Yaml {
            let outline = &self.written.outline;
            // A blank file has a document, which is not written.
            let unwritten =
                kept.iter().skip(outline.documents.len()).flatten().filter(|it| !it.is_blank());
            let added = Vec::from_iter(unwritten.chain(added).copied().map(view));
            return super::yaml::edit(
                editor,
                outline,
                &Vec::from_iter(kept.iter().map(|it| it.map(view))),
                &added,
            );
        }
        let (tree, root) = (self.document.tree(), self.document.root);
        let ([Some(new)], []) = (kept, added) else {
            return Err(Error::format(format!(
                "the layout of a {} file holds exactly one document",
                self.format
            )));
        };
        match self.format {
            Format::Env => super::dotenv::edit(editor, tree, root, view(new)),
            #[cfg(feature = "toml")]
            Format::Toml => super::toml::edit(editor, tree, root, view(new)),
            _ if new.is_blank() && self.document.is_blank() => Ok(()),
            _ if self.document.is_blank() => {
                json::write(view(new)).map(|text| editor.insert_lines(editor.text.len(), &text))
            }
            _ => {
                let syntax = Json::of(editor, tree, root);
                Inline { editor, tree, syntax }.value(
                    root,
                    tree[root].span.range().start,
                    view(new),
                )
            }
        }
    }
}
