//! Which parts of an instance's attributes are sensitive.

use std::collections::{HashMap, HashSet};
use std::convert::Infallible;

use crate::document::{Node, Shape, Tree, View};
use crate::value::PathStep;

/// A tree of the marked paths. It is stored flat, as a path from a file may be of any length.
#[derive(Default)]
pub(super) struct Mask {
    children: HashMap<(MaskId, PathStep), MaskId>,
    child_counts: HashMap<MaskId, usize>,
    marked: HashSet<MaskId>,
}

/// A node of a [`Mask`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct MaskId(usize);

impl Mask {
    pub const ROOT: MaskId = MaskId(0);

    /// The place one step below `parent`, on the way to a mark.
    pub fn descend(&mut self, parent: MaskId, step: PathStep) -> MaskId {
        let unused = MaskId(self.children.len() + 1);
        *self.children.entry((parent, step)).or_insert_with(|| {
            *self.child_counts.entry(parent).or_default() += 1;
            unused
        })
    }

    pub fn mark(&mut self, place: MaskId) {
        self.marked.insert(place);
    }

    /// A copy of `attributes` with the marks on it. `decode` finds the value in each attribute.
    pub fn applied_to_members<'a>(
        &self,
        tree: &mut Tree,
        attributes: View<'a>,
        decode: impl Fn(View<'a>) -> View<'a>,
    ) -> Node {
        let is_all_marked = self.marked.contains(&Self::ROOT);
        let Ok(node) = tree.rebuilt(attributes, |tree, name, attribute| {
            let node = self.applied(tree, decode(attribute), self.child(Self::ROOT, name));
            Ok::<_, Infallible>(Some(node.secret_if(is_all_marked)))
        });
        node
    }

    fn child(&self, parent: MaskId, step: PathStep) -> Option<MaskId> {
        self.children.get(&(parent, step)).copied()
    }

    /// Where a marked path cannot be followed, the value that it stops at is marked whole.
    fn applied(&self, tree: &mut Tree, view: View<'_>, place: Option<MaskId>) -> Node {
        let Some(place) = place else { return tree.copied(view) };
        if self.marked.contains(&place) {
            return tree.copied(view).secret_if(true);
        }
        let mut followed = 0;
        let Ok(node) = tree.rebuilt(view, |tree, step, member| {
            let child = self.child(place, step);
            followed += usize::from(child.is_some());
            Ok::<_, Infallible>(Some(self.applied(tree, member, child)))
        });
        let is_null = matches!(view.shape(), Shape::Scalar(value) if value.is_null());
        let has_lost_mark = self.child_counts.get(&place).is_some_and(|count| followed < *count);
        node.secret_if(has_lost_mark && !is_null)
    }
}
