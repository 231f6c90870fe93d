//! What an unknown waits for: a shared graph, flattened into paths only on demand.

use std::sync::Arc;

use super::extent::Extent;
use super::path::{Path, PathStep};
use super::text::Text;

/// A node of the graph. The default has no known cause.
#[derive(Clone, Default)]
pub(crate) struct Origin {
    node: Option<Arc<Node>>,
    /// Whether the value *is* the input at this path, so that reading into it extends the path.
    is_input: bool,
    /// Whether the value is a nested block of a resource, or a part of one that its provider fills in.
    pub is_block: bool,
}

enum Node {
    Input(Path),
    /// A call that the host left for later, such as `uuid()`.
    Call(Text),
    /// No unknown, but the place of a value that failed, with its number.
    Failure(usize),
    Member(Origin, PathStep),
    All(Box<[Origin]>),
    /// A secret chose among what lies behind this, so only the first names of its paths may show.
    ChosenBySecret(Origin),
}

impl Origin {
    /// The scope value at `path`.
    pub fn input(path: Path) -> Self {
        Self { node: Some(Arc::new(Node::Input(path))), is_input: true, is_block: false }
    }

    #[cfg(feature = "terraform")]
    pub fn of_block(mut self) -> Self {
        self.is_block = true;
        self
    }

    /// A call of the function `name`.
    pub fn call(name: &str) -> Self {
        Self { node: Some(Arc::new(Node::Call(name.into()))), is_input: false, is_block: false }
    }

    pub fn failure(part: usize) -> Self {
        Self { node: Some(Arc::new(Node::Failure(part))), is_input: false, is_block: false }
    }

    /// The number of the part whose failure this stands for.
    pub fn failed_part(&self) -> Option<usize> {
        if let Node::Failure(part) = self.node.as_deref()? { Some(*part) } else { None }
    }

    pub fn is_empty(&self) -> bool {
        self.node.is_none()
    }

    /// The origin of a value computed from this one.
    pub fn derived(&self) -> Self {
        Self { node: self.node.clone(), is_input: false, is_block: false }
    }

    /// The origin of what is read from this value at `step`.
    pub fn member(&self, step: PathStep) -> Self {
        if !self.is_input {
            return self.clone();
        }
        Self {
            node: Some(Arc::new(Node::Member(self.clone(), step))),
            is_input: true,
            is_block: false,
        }
    }

    /// The origin of a value that a secret may have picked.
    pub fn chosen_by_secret(&self) -> Self {
        Self {
            node: Some(Arc::new(Node::ChosenBySecret(self.clone()))),
            is_input: false,
            is_block: false,
        }
    }

    /// The origin of a value computed from all of these.
    pub fn all(mut origins: Vec<Origin>) -> Self {
        origins.retain(|origin| !origin.is_empty());
        match origins.as_slice() {
            [] => Self::default(),
            [only] => only.derived(),
            _ => Self {
                node: Some(Arc::new(Node::All(origins.into()))),
                is_input: false,
                is_block: false,
            },
        }
    }

    /// What the list of parents takes up, if nothing else shares it.
    pub fn unshared_bytes(&self) -> u64 {
        let is_unshared = self.node.as_ref().is_some_and(|node| Arc::strong_count(node) == 1);
        if is_unshared && self.is_union() { Extent::of_members(self.parents().len()) } else { 0 }
    }

    /// Tells nodes apart for as long as they live. All empty origins share one.
    pub fn id(&self) -> usize {
        self.node.as_ref().map_or(0, |node| Arc::as_ptr(node).addr())
    }

    /// The origins that this one was made from.
    pub fn parents(&self) -> &[Origin] {
        match self.node.as_deref() {
            None | Some(Node::Input(_) | Node::Call(_) | Node::Failure(_)) => &[],
            Some(Node::Member(parent, _) | Node::ChosenBySecret(parent)) => {
                std::slice::from_ref(parent)
            }
            Some(Node::All(parents)) => parents,
        }
    }

    /// Whether this stands for all of its parents and nothing else.
    pub fn is_union(&self) -> bool {
        matches!(self.node.as_deref(), Some(Node::All(_)))
    }

    pub fn is_chosen_by_secret(&self) -> bool {
        matches!(self.node.as_deref(), Some(Node::ChosenBySecret(_)))
    }

    /// The function that this is a call of.
    pub fn function(&self) -> Option<&Text> {
        if let Node::Call(name) = self.node.as_deref()? { Some(name) } else { None }
    }

    /// The one path in the scope that this stands for.
    pub fn path(&self) -> Option<Path> {
        let (mut origin, mut steps) = (self, Vec::new());
        loop {
            match origin.node.as_deref()? {
                Node::Input(path) => {
                    return Some(path.iter().chain(steps.into_iter().rev()).cloned().collect());
                }
                Node::Member(parent, step) => {
                    steps.push(step);
                    origin = parent;
                }
                _ => return None,
            }
        }
    }
}

/// A chain of references makes a chain of nodes as long, so dropping must not recurse.
impl Drop for Node {
    fn drop(&mut self) {
        let mut orphans = Vec::new();
        self.release_parents(&mut orphans);
        while let Some(mut orphan) = orphans.pop() {
            orphan.release_parents(&mut orphans);
        }
    }
}

impl Node {
    fn release_parents(&mut self, orphans: &mut Vec<Node>) {
        let parents = match self {
            Self::Input(_) | Self::Call(_) | Self::Failure(_) => &mut [],
            Self::Member(parent, _) | Self::ChosenBySecret(parent) => std::slice::from_mut(parent),
            Self::All(parents) => &mut **parents,
        };
        orphans
            .extend(parents.iter_mut().filter_map(|parent| Arc::into_inner(parent.node.take()?)));
    }
}
