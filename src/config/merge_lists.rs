//! Lists that add to the one below, or change some of its items, instead of replacing it.

use std::collections::HashMap;

use super::merger::{Merger, last_tag};
use crate::document::{Directive, Kind, Loose, Node, NodeId, Template};
use crate::error::{Error, Result};
use crate::value::{Text, Value};

const COMPUTE_IT: &str =
    "compute the whole list, as with `concat`; a key that reads itself sees the layer below";

/// The layers of each item, lowest first.
type Items = Vec<Vec<NodeId>>;

impl Merger<'_> {
    /// What the node `upper` comes to over `below`. `None` if it changes nothing, or does not fit.
    pub(super) fn list(
        &mut self,
        upper: NodeId,
        directive: &Directive,
        below: Option<NodeId>,
        inherits: bool,
    ) -> Option<NodeId> {
        let merged = match (directive, below) {
            (Directive::Item(index), Some(map)) if self.is_map(map) => {
                Ok(Some(self.as_entry(upper, *index)))
            }
            _ => self
                .items(upper, directive, below, inherits)
                .map(|items| items.map(|items| self.sequence(items, upper, below))),
        };
        let merged = merged.unwrap_or_else(|error| {
            error.at(self.tree[upper].span).under_key(&self.path).add_to(&mut self.mistakes);
            None
        });
        merged.map(|merged| self.tree.push(merged))
    }

    fn items(
        &mut self,
        upper: NodeId,
        directive: &Directive,
        below: Option<NodeId>,
        inherits: bool,
    ) -> Result<Option<Items>> {
        let Kind::Sequence(own) = self.tree[upper].kind else {
            return Err(Error::invalid("`!append` takes a written list").with_help(COMPUTE_IT));
        };
        let lower = below.filter(|below| self.is_list(*below)).map(|list| self.members_of(list));
        let is_computed = below.map_or(inherits, |below| self.may_give_map(below));
        let is_absent = below.is_none_or(|below| {
            self.is_null(below)
                || self
                    .tree
                    .code_at(below)
                    .is_some_and(|it| it.text() == Template::omitting().text())
        });
        let mut items: Items = lower.unwrap_or_default().ids().map(|item| vec![item]).collect();
        let only_removes = own.ids().all(|item| self.only_removes(item));
        match directive {
            Directive::Append | Directive::Item(_) | Directive::MergeBy(_) if is_computed => {
                return Err(Error::invalid(
                    "what lies below is computed, so it has no items to merge with yet",
                )
                .with_help(COMPUTE_IT));
            }
            Directive::Item(index) if only_removes && *index >= items.len() => return Ok(None),
            Directive::Append | Directive::Item(_) if lower.is_none() && !is_absent => {
                return Err(Error::invalid("what lies below is not a list"));
            }
            Directive::Item(index) => {
                items.extend((*index == items.len()).then(Vec::new));
                let length = items.len();
                let past_the_end = || {
                    Error::invalid("this index is past the end of the list")
                        .with_help(format!("the next free one is {length}"))
                };
                items.get_mut(*index).ok_or_else(past_the_end)?.extend(own.ids());
            }
            Directive::MergeBy(fields) => self.match_items(&mut items, own.ids(), fields),
            _ if own
                .ids()
                .any(|item| self.tree.notes(item).directive == Some(Directive::Reset)) =>
            {
                return Err(Error::invalid(
                    "`!reset` removes an item only where a merge key tells which",
                ));
            }
            _ => {
                items.truncate(if *directive == Directive::Append { items.len() } else { 0 });
                items.extend(own.ids().map(|item| vec![item]));
            }
        }
        Ok(Some(items))
    }

    fn is_list(&self, id: NodeId) -> bool {
        match &self.tree[id].kind {
            Kind::Value(value) => value.exposed().as_sequence().is_some(),
            kind => matches!(kind, Kind::Sequence(_)),
        }
    }

    fn only_removes(&self, id: NodeId) -> bool {
        match self.tree.notes(id).directive {
            Some(Directive::Item(_)) => {
                self.tree[id].members().ids().all(|item| self.only_removes(item))
            }
            Some(Directive::Reset | Directive::Within) => true,
            _ => false,
        }
    }

    /// Lays each of the `upper` items over the first of `items` that agrees with it, or adds it.
    fn match_items(
        &mut self,
        items: &mut Items,
        upper: impl Iterator<Item = NodeId>,
        fields: &[Text],
    ) {
        let mut positions = HashMap::new();
        for (position, item) in items.iter().flatten().enumerate() {
            self.identity(*item, fields)
                .into_iter()
                .for_each(|it| _ = positions.entry(it).or_insert(position));
        }
        for item in upper {
            let position = self.identity(item, fields).and_then(|it| positions.get(&it).copied());
            match position.and_then(|position| items.get_mut(position)) {
                Some(layers) => layers.push(item),
                None => items.push(vec![item]),
            }
        }
    }

    /// The `fields` of an item as they are written, unless it has none of them.
    fn identity(&mut self, item: NodeId, fields: &[Text]) -> Option<Vec<Option<Value>>> {
        let members = self.is_map(item).then(|| self.members_of(item))?;
        let tree = &*self.tree;
        let field = |name: &Text| {
            let (_, value) =
                members.entries().find(|(key, _)| tree.key_text(&tree[*key]) == name.as_str())?;
            Some(tree.as_written(value))
        };
        Some(Vec::from_iter(fields.iter().map(field)))
            .filter(|found| found.iter().any(Option::is_some))
    }

    fn sequence(&mut self, items: Items, upper: NodeId, below: Option<NodeId>) -> Loose {
        let replaces = matches!(
            self.tree.notes(upper).directive,
            Some(Directive::Nested | Directive::Override)
        );
        let lower = below.filter(|below| !replaces && self.is_list(*below));
        let mut merged = Vec::with_capacity(items.len());
        for layers in items {
            self.path.push(merged.len());
            merged.extend(self.stack(&layers, false));
            self.path.pop();
        }
        let mut members = self.tree.members_with_notes(merged);
        members.is_set = lower.is_some_and(|list| self.tree[list].members().is_set);
        let lists = Vec::from_iter(lower.into_iter().chain([upper]));
        let (tag, is_secret) =
            (last_tag(self.tree, &lists), lists.iter().any(|it| self.tree[*it].is_secret()));
        let list = Node::new(Kind::Sequence(members), self.tree[upper].span);
        self.tree.tagged(list, tag.as_ref()).secret_if(is_secret).into()
    }

    /// Over a map, an index is a key.
    fn as_entry(&mut self, upper: NodeId, index: usize) -> Loose {
        let span = self.tree[upper].span;
        let key = Loose::from(Node::scalar(index.to_string(), span));
        let entry = Vec::from_iter(
            [key].into_iter().chain(self.tree[upper].members().ids().map(|it| self.tree.loose(it))),
        );
        let mut map =
            Loose::from(Node::new(Kind::Mapping(self.tree.members_with_notes(entry)), span));
        map.notes.directive = Some(Directive::Nested);
        map
    }
}
