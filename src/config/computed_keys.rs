//! Layers whose computed keys or `<<` override each other's entries, which shows only once they are computed.

use std::collections::{HashMap, HashSet};

use super::marks::Marker;
use super::merger::Merger;
use super::program::Program;
use super::session::Session;
use super::slots::Beneath;
use crate::document::{Document, Loose, Node, NodeId, Tree};
use crate::error::{Error, Propagation, Result};
use crate::eval::Evaluation;
use crate::source::SourceMap;
use crate::value::{Text, Value};

/// The value of each known key of a map, by the text of its code.
type ComputedKeys = HashMap<Text, Value>;

impl Program {
    /// Calls `work` with a session, in which the layers are merged by the values of their keys.
    pub fn in_session<T>(
        &self,
        evaluation: Evaluation<'_>,
        work: impl FnOnce(Session<'_>) -> Result<T>,
    ) -> Result<T> {
        let mut merged_again = None;
        loop {
            let session = Session::new(merged_again.as_ref().unwrap_or(self), evaluation);
            let Some(next) = session.merged_again()? else { return work(session) };
            drop(session);
            merged_again = Some(next);
        }
    }
}

impl Session<'_> {
    /// The program with the keys written out of each merged map in which two of them are the same.
    fn merged_again(&self) -> Result<Option<Program>> {
        let tree = self.program.tree();
        let has_template =
            |map: &&NodeId| tree.notes(**map).unmerged.iter().any(|id| tree.is_merged_in(*id));
        // One at a time, since the template of one may read another.
        if let Some(map) = self.program.tables.contested.iter().find(has_template) {
            return self.with_merged_in(*map).map(Some);
        }
        let mut clashes = Vec::new();
        for map in &self.program.tables.contested {
            clashes.extend(self.keys_that_clash(*map)?.map(|keys| (*map, keys)));
        }
        if clashes.is_empty() {
            return Ok(None);
        }
        self.budget.spend_steps(self.program.input_bytes / 4)?;
        let (mut tree, root, sources) = self.program.document.clone().into_parts();
        for (map, keys) in clashes {
            let layers = tree.notes(map).unmerged.clone();
            for layer in &layers {
                write_out_keys(&mut tree, *layer, &keys, &sources).map_err(|error| {
                    let has_secrets =
                        self.program.holds_secrets() || keys.values().any(Value::is_sensitive);
                    error.involving_secret(has_secrets).near_secret(has_secrets)
                })?;
            }
            let Loose { node, notes } = self.merge(&mut tree, map, &layers)?;
            tree[map] =
                node.secret_if(tree[map].is_secret() || keys.values().any(Value::is_sensitive));
            tree.notes_mut(map).unmerged = notes.unmerged;
        }
        Ok(Some(Program::new(Document::at_root(tree, root, sources), self.program.limits)))
    }

    /// The program with the value of each `<<` among the layers of `map` in place of its template.
    fn with_merged_in(&self, map: NodeId) -> Result<Program> {
        self.budget.spend_steps(self.program.input_bytes / 4)?;
        let (mut tree, root, sources) = self.program.document.clone().into_parts();
        let mut layers = tree.notes(map).unmerged.clone();
        for (position, pair) in layers.clone().windows(2).enumerate() {
            let &[template, own] = pair else { continue };
            if !tree.is_merged_in(template) {
                continue;
            }
            let value = self.compute(template)?;
            let entries = value.exposed().as_mapping().ok_or_else(|| {
                let error =
                    Error::invalid("over a lower layer, `<<` needs a map whose keys are known");
                self.program.place_at_node(template, error, self.scope.has_sensitive())
            })?;
            let taken: HashSet<Text> =
                tree[own].members().entries().map(|(key, _)| tree.key(key)).collect();
            let span = tree[template].span;
            let added = entries
                .iter_in(self.program.document.format())
                .filter(|(key, _)| !taken.contains(key));
            let added = tree.mapping(
                added.map(|(key, it)| {
                    [Node::scalar(key.clone(), span), Node::scalar(it.clone(), span)]
                }),
                span,
            );
            layers[position] = tree.push(added.secret_if(value.is_sensitive()));
        }
        let below = tree.layers(map).skip(1).find(|id| !tree.is_merged_in(*id));
        tree.notes_mut(map).below = below;
        let Loose { node, notes } = self.merge(&mut tree, map, &layers)?;
        tree[map] = node.secret_if(tree[map].is_secret());
        tree.notes_mut(map).unmerged = notes.unmerged;
        Ok(Program::new(Document::at_root(tree, root, sources), self.program.limits))
    }

    /// The map that `layers` come to, for the place of `map`.
    fn merge(&self, tree: &mut Tree, map: NodeId, layers: &[NodeId]) -> Result<Loose> {
        let is_inherited = matches!(self.program.beneath(map), Some(Beneath::Inherited { .. }));
        let inherits = tree.notes(map).below.map_or(is_inherited, |below| tree[below].is_code());
        let mut merger = Merger::new(tree);
        let merged = merger.maps(layers, inherits);
        merger.finish(self.program.document.sources()).map(|_| merged)
    }

    fn keys_that_clash(&self, map: NodeId) -> Result<Option<ComputedKeys>> {
        let tree = self.program.tree();
        let (mut keys, mut names, mut has_clash) = (ComputedKeys::new(), HashSet::new(), false);
        for (id, _) in tree[map].members().entries() {
            let key = match self.worklist.drive(self, || self.read(id)) {
                Ok(key) => key,
                Err(error) if error.propagation() >= Propagation::Fatal => {
                    return Err(self.worklist.explained(error));
                }
                Err(_) => continue,
            };
            if let Value::String(name) = key.exposed() {
                has_clash |= !names.insert(name.clone());
                keys.extend(tree[id].is_code().then(|| (tree.key(id), key)));
            }
        }
        Ok(Some(keys).filter(|keys| has_clash && !keys.is_empty()))
    }
}

/// Puts `keys` in place of their code in the map of one layer.
fn write_out_keys(
    tree: &mut Tree,
    map: NodeId,
    keys: &ComputedKeys,
    sources: &SourceMap,
) -> Result<()> {
    let members = tree[map].members();
    for (id, value) in members.entries() {
        let Some(key) = tree.code_at(id).and_then(|code| keys.get(code.text())) else { continue };
        tree[id] = Node::scalar(key.exposed().clone(), tree[id].span);
        let layers = Vec::from_iter(tree.layers(value)).into_iter();
        let marks: Vec<_> =
            layers.flat_map(|layer| std::mem::take(&mut tree.notes_mut(layer).marks)).collect();
        for (mark, pattern) in marks {
            match pattern.split_first() {
                Some((step, _)) if !step.matches(&tree.key(id).into()) => {}
                split => {
                    Marker::new(tree).mark_at(value, split.map_or(&[], |(_, rest)| rest), mark)
                }
            }
        }
    }
    tree.check_keys(members, sources)
}
