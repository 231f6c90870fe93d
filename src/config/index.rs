//! The keys of a map, indexed once for all the sessions of a program.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use foldhash::HashMap;

use crate::document::{Members, NodeId, Tree};
use crate::value::Text;

#[derive(Default)]
pub(super) struct Indexes(Mutex<HashMap<NodeId, Arc<Index>>>);

pub(super) struct Index {
    pub written: HashMap<Text, NodeId>,
    /// Each computed key, with the entry's value.
    pub computed: Vec<(NodeId, NodeId)>,
    /// The written keys in their order, which only errors need.
    pub names: OnceLock<Arc<[Text]>>,
}

impl Indexes {
    /// For the node `map` of `tree`, which has these `members`.
    pub fn of(&self, tree: &Tree, map: NodeId, members: Members) -> Arc<Index> {
        let build = || {
            let (computed, written): (_, Vec<_>) =
                members.entries().partition(|(key, _)| tree[*key].is_code());
            let written = written.into_iter().map(|(key, value)| (tree.key(key), value)).collect();
            Arc::new(Index { written, computed, names: OnceLock::new() })
        };
        self.0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(map)
            .or_insert_with(build)
            .clone()
    }
}
