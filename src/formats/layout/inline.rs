//! JSON, and the values of TOML: scalars and brackets, whose nodes have exact spans.

use super::brackets::{Comments, Member};
use super::editor::Editor;
use super::pairing::{self, Entry, is_same_scalar};
use crate::document::{Kind, Members, NodeId, Shape, Tree, View};
use crate::error::Result;
use crate::formats::json;
use crate::value::append_json_string;

/// How a format writes what is new.
pub(super) trait Syntax {
    const COMMENTS: Comments;
    const BETWEEN: &str;
    const HAS_DOTTED_KEYS: bool;
    /// Whether the further lines of a value may be indented.
    const INDENTS: bool;

    fn key(&self, key: &str) -> String;

    /// It may take several lines if it `has_own_line`.
    fn value(&self, view: View<'_>, has_own_line: bool) -> Result<String>;
}

pub(super) struct Json<'a> {
    /// One level of indentation.
    step: &'a str,
}

impl<'a> Json<'a> {
    pub fn of(editor: &Editor<'a>, tree: &Tree, root: NodeId) -> Self {
        let first = tree[root]
            .members()
            .get(0)
            .and_then(|first| editor.indentation(tree[first].span.range().start));
        Self { step: first.filter(|step| !step.is_empty()).unwrap_or("  ") }
    }
}

impl Syntax for Json<'_> {
    const COMMENTS: Comments = Comments::Slashes;
    const BETWEEN: &'static str = ": ";
    const HAS_DOTTED_KEYS: bool = false;
    const INDENTS: bool = true;

    fn key(&self, key: &str) -> String {
        let mut quoted = String::new();
        append_json_string(&mut quoted, key);
        quoted
    }

    fn value(&self, view: View<'_>, has_own_line: bool) -> Result<String> {
        let is_scalar = matches!(view.shape(), Shape::Scalar(_));
        let text = json::write_part(view, has_own_line && !is_scalar)?;
        if is_scalar || self.step == "  " {
            return Ok(text);
        }
        let indented = |line: &str| {
            self.step.repeat((line.len() - line.trim_start().len()) / 2) + line.trim_start()
        };
        Ok(Vec::from_iter(text.split('\n').map(indented)).join("\n"))
    }
}

pub(super) struct Inline<'e, 'a, S> {
    pub editor: &'e mut Editor<'a>,
    pub tree: &'a Tree,
    pub syntax: S,
}

impl<S: Syntax> Inline<'_, '_, S> {
    /// Makes the node `id` hold `new`. Its member starts at `start`.
    pub fn value(&mut self, id: NodeId, start: usize, new: View<'_>) -> Result<()> {
        let tree = self.tree;
        let (node, before) = (&tree[id], self.editor.count());
        let is_done = match (&node.kind, new.shape()) {
            (Kind::Value(written), _) => is_same_scalar(written, new),
            // Most containers keep their members, which then need no pairing.
            (Kind::Sequence(items), Shape::Sequence(length)) if length == items.count() => {
                let start = |id: NodeId| tree[id].span.range().start;
                return items
                    .ids()
                    .zip(new.items())
                    .try_for_each(|(id, new)| self.value(id, start(id), new));
            }
            (Kind::Mapping(members), Shape::Mapping(length))
                if !S::HAS_DOTTED_KEYS
                    && length == members.count() / 2
                    && self.has_keys(*members, new) =>
            {
                let start = |key: NodeId| tree[key].span.range().start;
                return members
                    .entries()
                    .zip(new.entries())
                    .try_for_each(|((key, id), (_, new))| self.value(id, start(key), new));
            }
            (Kind::Sequence(items), Shape::Sequence(_)) => self.items(*items, new)?,
            (Kind::Mapping(members), Shape::Mapping(_)) => self.entries(*members, new)?,
            _ => false,
        };
        if !is_done {
            self.editor.undo(before);
            let indentation =
                self.editor.indentation(start).filter(|_| !matches!(new.shape(), Shape::Scalar(_)));
            let text = self.syntax.value(new, indentation.is_some())?;
            match indentation.filter(|_| text.contains('\n') && S::INDENTS) {
                Some(indentation) => self
                    .editor
                    .replace(node.span.range(), &text.replace('\n', &format!("\n{indentation}"))),
                None => self.editor.replace(node.span.range(), &text),
            }
        }
        Ok(())
    }

    fn has_keys(&self, members: Members, new: View<'_>) -> bool {
        members
            .entries()
            .zip(new.entries())
            .all(|((key, _), (new, _))| self.tree.key_text(&self.tree[key]) == new.text)
    }

    /// This and the next tell whether the container can stay.
    fn items(&mut self, items: Members, new: View<'_>) -> Result<bool> {
        let tree = self.tree;
        let pairs = pairing::items(items.ids().map(|id| tree[id].span), new);
        for (id, new) in items.ids().zip(&pairs.kept) {
            new.map_or(Ok(()), |new| self.value(id, tree[id].span.range().start, new))?;
        }
        let members =
            items.ids().zip(&pairs.kept).map(|(id, new)| (tree[id].span.range(), new.is_some()));
        self.change(members, &pairs.added, |syntax, new, has_own_line| {
            syntax.value(*new, has_own_line)
        })
    }

    fn entries(&mut self, members: Members, new: View<'_>) -> Result<bool> {
        let tree = self.tree;
        // The tables that TOML's dotted keys make between braces have no text of their own.
        let is_dotted = |id: NodeId| {
            matches!(tree[id].kind, Kind::Mapping(_))
                && !tree[id].span.of(self.editor.text).starts_with('{')
        };
        let has_dotted_key =
            S::HAS_DOTTED_KEYS && members.entries().any(|(_, value)| is_dotted(value));
        let pairs = pairing::entries(
            members.entries().map(|(key, _)| (tree.key_text(&tree[key]), tree[key].span)),
            new,
        );
        let before = self.editor.count();
        for ((key, value), new) in members.entries().zip(&pairs.kept) {
            let Some((new_key, new)) = new else { continue };
            if new_key.text != tree.key_text(&tree[key]) {
                self.editor.replace(tree[key].span.range(), &self.syntax.key(new_key.text));
            }
            self.value(value, tree[key].span.range().start, *new)?;
        }
        let whole =
            |(key, value): (NodeId, NodeId)| tree[key].span.around(tree[value].span).range();
        let written =
            members.entries().zip(&pairs.kept).map(|(entry, new)| (whole(entry), new.is_some()));
        let can_stay =
            self.change(written, &pairs.added, |syntax, (key, new): &Entry<'_>, has_own_line| {
                Ok(syntax.key(key.text) + S::BETWEEN + &syntax.value(*new, has_own_line)?)
            })?;
        Ok(can_stay && !(has_dotted_key && self.editor.count() > before))
    }

    fn change<T>(
        &mut self,
        members: impl Iterator<Item = Member> + Clone,
        added: &[T],
        write: impl Fn(&S, &T, bool) -> Result<String>,
    ) -> Result<bool> {
        if added.is_empty() && members.clone().all(|(_, is_kept)| is_kept) {
            return Ok(true);
        }
        let members = Vec::from_iter(members);
        let Some((last, _)) = members.iter().rfind(|(_, is_kept)| *is_kept) else {
            return Ok(false);
        };
        let has_own_line = self.editor.indentation(last.start).is_some();
        let added = added
            .iter()
            .map(|new| write(&self.syntax, new, has_own_line))
            .collect::<Result<Vec<_>>>()?;
        self.editor.change_members(&members, &added, S::COMMENTS);
        Ok(true)
    }
}
