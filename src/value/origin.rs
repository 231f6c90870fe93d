//! What an unknown waits for: a shared graph, flattened into paths only on demand.

use std::sync::Arc;

use super::{Path, PathStep, Text, Value};

/// A node of the graph. The default has no known cause.
#[derive(Clone, Default)]
pub(crate) struct Origin {
    node: Option<Arc<Node>>,
    /// Whether the value *is* the input at this path, so that reading into it extends the path.
    is_input: bool,
}

enum Node {
    Input(Path),
    /// A call that the host left for later, such as `uuid()`.
    Call(Text),
    Member(Origin, PathStep),
    All(Vec<Origin>),
}

impl Origin {
    /// The scope value at `path`.
    pub fn input(path: Path) -> Self {
        Self { node: Some(Arc::new(Node::Input(path))), is_input: true }
    }

    /// A call of the function `name`.
    pub fn call(name: &str) -> Self {
        Self { node: Some(Arc::new(Node::Call(name.into()))), is_input: false }
    }

    pub fn is_empty(&self) -> bool {
        self.node.is_none()
    }

    /// The origin of a value computed from this one.
    pub fn derived(&self) -> Self {
        Self { node: self.node.clone(), is_input: false }
    }

    /// The origin of what is read from this value at `step`.
    pub fn member(&self, step: PathStep) -> Self {
        if !self.is_input {
            return self.clone();
        }
        Self { node: Some(Arc::new(Node::Member(self.clone(), step))), is_input: true }
    }

    /// The origin of a value computed from every unknown in `values`, at any depth.
    pub fn of_all<'a>(values: impl IntoIterator<Item = &'a Value>) -> Self {
        let mut origins = Vec::new();
        values.into_iter().for_each(|value| collect(value, &mut origins));
        Self::all(origins)
    }

    /// The origin of a value computed from all of these.
    pub fn all(mut origins: Vec<Origin>) -> Self {
        origins.retain(|origin| !origin.is_empty());
        match origins.as_slice() {
            [] => Self::default(),
            [only] => only.derived(),
            _ => Self { node: Some(Arc::new(Node::All(origins))), is_input: false },
        }
    }
}

fn collect(value: &Value, origins: &mut Vec<Origin>) {
    match value.exposed() {
        Value::Unknown(unknown) => {
            origins.push(unknown.origin().clone());
            let known = unknown.known_attributes().map_or(&[][..], |known| known);
            known.iter().for_each(|(_, attribute)| collect(attribute, origins));
        }
        known if known.is_wholly_known() => {}
        container => container.members().for_each(|member| collect(member, origins)),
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
            Self::Input(_) | Self::Call(_) => &mut [],
            Self::Member(parent, _) => std::slice::from_mut(parent),
            Self::All(parents) => parents.as_mut_slice(),
        };
        orphans
            .extend(parents.iter_mut().filter_map(|parent| Arc::into_inner(parent.node.take()?)));
    }
}
