//! The layout of a TOML file, whose tables are spread over sections and dotted keys.

use super::brackets::Comments;
use super::editor::Editor;
use super::inline::{Inline, Syntax};
use super::pairing::{self, Entry};
use crate::document::{Kind, NodeId, Shape, Tree, View};
use crate::error::Result;
use crate::formats::toml::{Writer, check_table, is_list_of_maps, joined_text};

struct Toml;

impl Syntax for Toml {
    const COMMENTS: Comments = Comments::Hash;
    const BETWEEN: &'static str = " = ";
    const HAS_DOTTED_KEYS: bool = true;
    const INDENTS: bool = false;

    fn key(&self, key: &str) -> String {
        joined_text("", key)
    }

    fn value(&self, view: View<'_>, _: bool) -> Result<String> {
        Writer::text(|writer| writer.inline(view))
    }
}

pub(super) fn edit<'a>(
    editor: &mut Editor<'a>,
    tree: &'a Tree,
    root: NodeId,
    new: View<'_>,
) -> Result<()> {
    check_table(new)?;
    let mut tables = Tables { inline: Inline { editor, tree, syntax: Toml } };
    // A file's first comment may be for a tool, so a first key goes below it.
    let head = tables
        .inline
        .editor
        .text
        .split_inclusive('\n')
        .take_while(|line| line.starts_with('#'))
        .map(str::len)
        .sum();
    tables.table(root, Some(new), Some(head), "", "").map(drop)
}

struct Tables<'e, 'a> {
    inline: Inline<'e, 'a, Toml>,
}

/// Where the text of a table ends, as the starts of the next lines.
#[derive(Clone, Copy, Default)]
struct Ends {
    /// Of its `key = value` lines, in the section that it or its parent has.
    lines: Option<usize>,
    /// With the sections inside it.
    all: usize,
}

/// How a value is written.
#[derive(PartialEq)]
enum Form {
    /// After `=`.
    Value,
    /// Under `[a]`.
    Section,
    /// Only by the dotted keys and sections inside it.
    Implied,
    /// As `[[a]]` sections.
    Sections,
}

impl Tables<'_, '_> {
    fn form(&self, id: NodeId) -> Form {
        let node = &self.inline.tree[id];
        match (&node.kind, node.span.of(self.inline.editor.text).bytes().next()) {
            (Kind::Mapping(_), Some(b'[')) => Form::Section,
            (Kind::Mapping(_), first) if first != Some(b'{') => Form::Implied,
            (Kind::Sequence(items), _)
                if items.get(0).is_some_and(|first| self.form(first) == Form::Section) =>
            {
                Form::Sections
            }
            _ => Form::Value,
        }
    }

    /// Makes the table `id` hold `new`, or removes it. One with a section has its `body` there.
    /// `path` is for its header, and `dotted` leads to it from the section that it is in.
    fn table(
        &mut self,
        id: NodeId,
        new: Option<View<'_>>,
        body: Option<usize>,
        path: &str,
        dotted: &str,
    ) -> Result<Ends> {
        let tree = self.inline.tree;
        let written = tree[id].members().entries();
        let keys = written.clone().map(|(key, _)| (tree.key_text(&tree[key]), tree[key].span));
        let (kept, mut added) = new
            .map(|new| pairing::entries(keys, new))
            .map(|it| (it.kept, it.added))
            .unwrap_or_default();
        let (mut ends, mut has_kept) = (Ends { lines: None, all: body.unwrap_or(0) }, false);
        for (position, (key, value)) in written.enumerate() {
            let (name, form, mut new) = (
                tree.key_text(&tree[key]),
                self.form(value),
                kept.get(position).copied().flatten(),
            );
            let fits = |(key, new): &mut Entry<'_>| match form {
                Form::Value => true,
                Form::Sections => key.text == name && is_list_of_maps(*new),
                _ => key.text == name && matches!(new.shape(), Shape::Mapping(_)),
            };
            added.extend(new.take_if(|new| !fits(new)));
            has_kept |= new.is_some();
            let inner = match form {
                Form::Value => self.line(key, value, new)?,
                Form::Implied => self.table(
                    value,
                    new.map(|it| it.1),
                    None,
                    &joined_text(path, name),
                    &joined_text(dotted, name),
                )?,
                Form::Section => {
                    self.section(value, new.map(|it| it.1), &joined_text(path, name))?
                }
                Form::Sections => {
                    self.sections(value, new.map(|it| it.1), &joined_text(path, name))?
                }
            };
            ends = Ends { lines: ends.lines.max(inner.lines), all: ends.all.max(inner.all) };
        }
        if let Some(new) = new
            && (!added.is_empty() || !has_kept && body.is_none())
        {
            self.add(
                new,
                &added,
                Ends { lines: ends.lines.or(body), ..ends },
                path,
                body.map_or(dotted, |_| ""),
            )?;
        }
        Ok(ends)
    }

    #[inline(never)]
    fn add(
        &mut self,
        table: View<'_>,
        added: &[Entry<'_>],
        ends: Ends,
        path: &str,
        dotted: &str,
    ) -> Result<()> {
        let is_dotted = ends.lines.is_some() && !dotted.is_empty();
        let is_table = |(_, new): &&Entry<'_>| {
            !is_dotted && (matches!(new.shape(), Shape::Mapping(_)) || is_list_of_maps(*new))
        };
        let (tables, values): (Vec<_>, Vec<_>) = added.iter().partition(is_table);
        let lines = Writer::text(|writer| match added {
            [] if is_dotted => writer.lines(table, dotted),
            _ => values.iter().try_for_each(|(key, new)| {
                writer.lines(*new, &joined_text(if is_dotted { dotted } else { "" }, key.text))
            }),
        })?;
        let sections = Writer::text(|writer| {
            tables
                .iter()
                .try_for_each(|(key, new)| writer.sections(*new, &joined_text(path, key.text)))
        })?;
        match ends.lines {
            Some(end) => self.inline.editor.insert_lines(end, &lines),
            None if tables.is_empty() || !values.is_empty() => {
                self.insert_sections(ends.all, &format!("[{path}]\n{lines}"))
            }
            None => {}
        }
        self.insert_sections(ends.all, &sections);
        Ok(())
    }

    fn insert_sections(&mut self, at: usize, sections: &str) {
        if !sections.is_empty() {
            self.inline.editor.insert_lines(at, &format!("\n{sections}"));
        }
    }

    fn line(&mut self, key: NodeId, value: NodeId, new: Option<Entry<'_>>) -> Result<Ends> {
        let tree = self.inline.tree;
        let whole = tree[key].span.to(tree[value].span).range();
        match new {
            Some((new_key, new)) => {
                if new_key.text != tree.key_text(&tree[key]) {
                    self.inline.editor.replace(tree[key].span.range(), &Toml.key(new_key.text));
                }
                self.inline.value(value, whole.start, new)?
            }
            None => self.inline.editor.remove_lines(whole.clone()),
        }
        let end = self.inline.editor.next_line(whole.end);
        Ok(Ends { lines: Some(end), all: end })
    }

    fn section(&mut self, id: NodeId, new: Option<View<'_>>, path: &str) -> Result<Ends> {
        let header = self.inline.tree[id].span.range().start;
        if new.is_none() {
            self.inline.editor.remove_lines(header..header);
        }
        let body = self.inline.editor.next_line(header);
        Ok(Ends { lines: None, ..self.table(id, new, Some(body), path, "")? })
    }

    fn sections(&mut self, id: NodeId, new: Option<View<'_>>, path: &str) -> Result<Ends> {
        let (tree, mut all) = (self.inline.tree, 0);
        let written = tree[id].members().ids();
        let pairs = new.map(|new| pairing::items(written.clone().map(|id| tree[id].span), new));
        let (kept, added) = pairs.map(|it| (it.kept, it.added)).unwrap_or_default();
        for (position, item) in written.enumerate() {
            all = all.max(self.section(item, kept.get(position).copied().flatten(), path)?.all);
        }
        let added = Writer::text(|writer| {
            added.iter().try_for_each(|item| writer.item_section(*item, path))
        })?;
        self.insert_sections(all, &added);
        Ok(Ends { lines: None, all })
    }
}
