//! Overrides as layers: each is a path of maps that leads to one value.

use std::sync::Arc;

use super::index::Indexes;
use crate::document::{Directive, Document, Kind, Loose, Node, NodeId, Tree};
use crate::error::{Advice, Diagnostic, Error, ErrorKind, Help, Result, SUGGESTIONS_MAX, suggest};
use crate::format::Format;
use crate::formats::{Reader, json};
use crate::limits::Limits;
use crate::options::Options;
use crate::source::{Location, Source, SourceKind, SourceMap, Span};
use crate::value::{Path, PathStep, Role, Spelling, Text, Value};

/// A change to one key, by a flag or by a variable.
#[derive(Clone)]
pub(crate) struct Override {
    pub source: Arc<Source>,
    pub path: Path,
    pub change: Change,
}

#[derive(Clone)]
pub(crate) enum Change {
    /// Text, perhaps sensitive, whose type depends on what it replaces.
    Text(Value),
    Data(Value),
    Unset,
}

/// Turns overrides into layers for the merged files.
pub(super) struct Overrider<'a> {
    files: &'a Document,
    limits: &'a Limits,
    indexes: Indexes,
    /// The keys of each map that a variable has led into, by how a variable spells them.
    folded: foldhash::HashMap<NodeId, foldhash::HashMap<String, Vec<Text>>>,
    pub warnings: Vec<Diagnostic>,
}

/// What the files have where an override leads.
enum Found {
    Node(NodeId),
    /// A template on the way may give anything.
    Computed,
    /// With the map that lacks the key, if it is one, and that key.
    Missing(Option<NodeId>, Text),
}

impl<'a> Overrider<'a> {
    pub fn new(files: &'a Document, limits: &'a Limits) -> Self {
        let (indexes, folded, warnings) = Default::default();
        Self { files, limits, indexes, folded, warnings }
    }

    pub fn layer(&mut self, given: &Override) -> Result<Document> {
        let location = Location::new(&given.source, Span::new(0, given.source.text.len()));
        let layer = self.unplaced_layer(given, &location);
        // An error in a value has a place in that value's text, which no message may show.
        layer.map_err(|error| {
            error
                .edit(|it| (it.span, it.location) = (None, Some(location.clone())))
                .without_excerpts()
        })
    }

    fn unplaced_layer(&mut self, given: &Override, location: &Location) -> Result<Document> {
        let is_variable = given.source.kind == SourceKind::Variable;
        self.limits.check_nesting(given.path.len())?;
        let (path, found) = self.find(&given.path, is_variable)?;
        if let (Found::Missing(map, key), false) = (&found, is_variable) {
            self.warn(*map, key, location);
        }
        let replaced =
            if let Found::Node(node) = found { Some(&self.files.tree()[node]) } else { None };
        let value = match &given.change {
            Change::Text(text) => {
                self.typed(text.exposed(), replaced, is_variable)?.sensitive_if(text.is_sensitive())
            }
            Change::Data(value) => value.clone(),
            Change::Unset => Value::NULL,
        };
        self.limits.check_nesting(path.len() + usize::from(value.extent().depth))?;
        let (mut tree, span, is_unset) =
            (Tree::default(), location.span(), matches!(given.change, Change::Unset));
        let mut layer = Loose::from(opened(&mut tree, &value, span, Some(Format::Yaml)));
        layer.notes.directive = Some(if is_unset { Directive::Reset } else { Directive::Override });
        for step in path.iter().rev() {
            let (kind, directive) = match step {
                PathStep::Index(index) => {
                    (Kind::Sequence(tree.members_with_notes([layer])), Directive::Item(*index))
                }
                step => {
                    let key = Node::scalar(step.key().unwrap_or_default(), span);
                    let directive = if is_unset { Directive::Within } else { Directive::Nested };
                    (Kind::Mapping(tree.members_with_notes([key.into(), layer])), directive)
                }
            };
            layer = Node::new(kind, span).into();
            layer.notes.directive = Some(directive);
        }
        Ok(Document::new(tree, layer, SourceMap::one(given.source.clone(), Format::Text, None)))
    }

    /// `path` as the files spell it, and what they have there.
    fn find(&mut self, mut path: &[PathStep], is_variable: bool) -> Result<(Path, Found)> {
        if path.is_empty() || path.iter().any(|step| step.key().is_none()) {
            return Err(ErrorKind::Usage(
                "an override takes the path of one key, with no `*`".into(),
            )
            .into());
        }
        let (tree, mut node, mut spelt) = (self.files.tree(), self.files.root, Path::default());
        while let Some((step, rest)) = path.split_first() {
            let member = match tree[node].kind {
                Kind::Mapping(_) => self.entry(node, path, is_variable)?,
                Kind::Sequence(items) => {
                    step.index().and_then(|index| Some((index.into(), items.get(index)?, rest)))
                }
                _ => None,
            };
            let Some((step, member, rest)) = member else {
                let is_open = tree
                    .layers(node)
                    .take(2)
                    .any(|it| tree.code_at(it).is_some_and(|it| it.may_give_map(self.limits)));
                let is_list = matches!(tree[node].kind, Kind::Sequence(_));
                let map = matches!(tree[node].kind, Kind::Mapping(_)).then_some(node);
                if is_list && step.index().is_none() {
                    return Err(
                        Error::invalid("this is a list, so an index must follow").under_key(&spelt)
                    );
                }
                let found = match is_open
                    || map.is_some_and(|map| tree.has_computed_key(tree[map].members()))
                {
                    true => Found::Computed,
                    false => Found::Missing(map, step.key().unwrap_or_default()),
                };
                return Ok((spelt.iter().chain(path).cloned().collect(), found));
            };
            spelt.push(step);
            (node, path) = (member, rest);
        }
        Ok((spelt, Found::Node(node)))
    }

    /// The entry of `map` that `path` starts with, and the rest of it. A key spelt with dots counts
    /// where the nested one leads no further.
    fn entry<'p>(
        &mut self,
        map: NodeId,
        path: &'p [PathStep],
        is_variable: bool,
    ) -> Result<Option<(PathStep, NodeId, &'p [PathStep])>> {
        let (mut name, mut found) = (String::new(), None);
        for (position, step) in path.iter().enumerate() {
            name.extend([if position > 0 { "." } else { "" }, &step.key().unwrap_or_default()]);
            let Some((key, value)) = self.named(map, &name, is_variable)? else { continue };
            let rest = path.get(position + 1..).unwrap_or_default();
            let leads_on =
                match (rest.first().and_then(PathStep::key), &self.files.tree()[value].kind) {
                    (Some(next), Kind::Mapping(_)) => {
                        self.named(value, &next, is_variable)?.is_some()
                    }
                    (next, kind) => next.is_none() || matches!(kind, Kind::Sequence(_)),
                };
            if leads_on {
                return Ok(Some((key.into(), value, rest)));
            }
            found = found.or(Some((key.into(), value, rest)));
        }
        Ok(found)
    }

    fn named(
        &mut self,
        map: NodeId,
        name: &str,
        is_variable: bool,
    ) -> Result<Option<(Text, NodeId)>> {
        let tree = self.files.tree();
        let index = self.indexes.of(tree, map, tree[map].members());
        let fold = || {
            let mut folded = foldhash::HashMap::<_, Vec<Text>>::default();
            index.written.keys().for_each(|key| {
                folded.entry(key.to_lowercase().replace('-', "_")).or_default().push(key.clone())
            });
            folded
        };
        let key = match is_variable
            .then(|| self.folded.entry(map).or_insert_with(fold).get(&name.replace('-', "_")))
        {
            None => name.into(),
            Some(None) => return Ok(None),
            Some(Some(keys)) if let [only] = keys.as_slice() => only.clone(),
            Some(Some(_)) => {
                return Err(Error::invalid(
                    "this variable matches several keys, which differ only in case or in `-` and `_`",
                ));
            }
        };
        Ok(index.written.get(&key).map(|value| (key, *value)))
    }

    fn warn(&mut self, map: Option<NodeId>, key: &Text, location: &Location) {
        let tree = self.files.tree();
        let map = map.filter(|_| self.warnings.len() < SUGGESTIONS_MAX);
        let keys = map.map(|map| tree[map].members()).unwrap_or_default().entries();
        let nearest = suggest(key, keys.map(|(key, _)| tree.key_text(&tree[key])));
        let help = nearest
            .filter(|_| !self.files.sources().holds_secrets)
            .map(|it| Help::Fixed(Advice::text(it)));
        let warning = Error::new(ErrorKind::NoSuchKey)
            .located(Some(location.clone()))
            .edit(|it| it.help.clone_from(&help));
        self.warnings.extend(warning.without_excerpts().into_warnings());
    }

    /// What `text` means in place of the node `replaced`.
    fn typed(&self, text: &Value, replaced: Option<&Node>, is_variable: bool) -> Result<Value> {
        let (written, kind) = (text.as_str().unwrap_or_default(), replaced.map(|node| &node.kind));
        let is_data = written == "null" || written.starts_with(['[', '{']);
        match kind {
            Some(Kind::Value(old)) if old.exposed().under_tag().as_str().is_some() => {
                Ok(text.clone())
            }
            _ if is_data
                && (!is_variable || matches!(kind, Some(Kind::Sequence(_) | Kind::Mapping(_)))) =>
            {
                let format = if cfg!(feature = "yaml") { Format::Yaml } else { Format::Json };
                let reader =
                    Reader::new().format(format).options(&Options::new().limits(*self.limits));
                Ok(reader.text("", written).and_then(Document::only)?.view().to_value())
            }
            _ if written.trim() == written
                && written.starts_with(|it| matches!(it, '0'..='9' | '-' | 't' | 'f')) =>
            {
                Ok(json::read_value(written, self.limits)
                    .map_or_else(|_| text.clone(), |it| as_typed(it, written)))
            }
            _ => Ok(text.clone()),
        }
    }
}

/// What looks like a number may be a password or a version, so `1e5` and `1.10` keep their text.
fn as_typed(value: Value, written: &str) -> Value {
    match value.to_string() == written {
        true => value,
        false => value
            .spelled(Spelling { role: Role::Pinned, ..Spelling::of_value(written, Format::Json) }),
    }
}

/// `value` as nodes all the way down, so that marks and later overrides reach into it.
fn opened(tree: &mut Tree, value: &Value, span: Span, order: Option<Format>) -> Node {
    let is_set = value.exposed().as_sequence().is_some_and(|items| items.is_set());
    let Some(node) = tree.open(value, span, order).filter(|_| !is_set) else {
        return Node::scalar(value.clone(), span);
    };
    for id in node.members().ids() {
        if let Kind::Value(member) = tree[id].kind.clone() {
            tree[id] = opened(tree, &member, span, order);
        }
    }
    node
}
