//! Building a tree from the view of another.

use std::convert::Infallible;

use super::node::Node;
use super::tree::Tree;
use super::view::{Shape, View};
use crate::value::PathStep;

impl Tree {
    /// The data under `view`, with its key order, spellings and marks. A computed value stays whole.
    pub fn copied(&mut self, view: View<'_>) -> Node {
        if let Some(value) = view.as_value() {
            return Node::scalar(value.clone(), view.span).secret_if(view.is_sensitive);
        }
        let Ok(node) =
            self.rebuilt(view, |tree, _, member| Ok::<_, Infallible>(Some(tree.copied(member))));
        node
    }

    /// One level of `view` as a node, with what `member` makes of each member. `None` leaves one out.
    pub fn rebuilt<'a, E>(
        &mut self,
        view: View<'a>,
        mut member: impl FnMut(&mut Self, PathStep, View<'a>) -> Result<Option<Node>, E>,
    ) -> Result<Node, E> {
        let node = match view.shape() {
            Shape::Scalar(value) => Node::scalar(value.clone(), view.span),
            Shape::Tagged(tag) => {
                let content = self.rebuilt(view.under_tag(), member)?;
                self.tagged(content, Some(tag))
            }
            Shape::Sequence(length) => {
                let mut items = Vec::with_capacity(length);
                for (index, item) in view.unmarked().items().enumerate() {
                    items.extend(member(self, index.into(), item)?);
                }
                self.sequence(items, view.span)
            }
            Shape::Mapping(length) => {
                let mut entries = Vec::with_capacity(length);
                for (key, value) in view.unmarked().entries() {
                    entries.extend(member(self, key.step(), value)?.map(|it| [key.to_node(), it]));
                }
                self.mapping(entries, view.span)
            }
        };
        Ok(node.secret_if(view.is_sensitive))
    }
}
