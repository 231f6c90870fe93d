//! Generated resources, and the rules of inference stated as slowly and plainly as possible.

use std::collections::{BTreeMap, BTreeSet};

use hil_eval::{Path, PathStep, UNKNOWN_SENTINEL};
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use serde_json::{Value as Json, json};

const TYPES: &[&str] = &["net", "vm", "env", "self", "true", "a:b/c.d:E", "${t}", "0"];
const NAMES: &[&str] = &["a", "b", "c", "id", "1", "x y.z", "$<n>", "q\"]>", "%{ if"];
const KEYS: &[&str] = &["id", "arn", "self_link", "name", "z", "a.b", "0", "", "${k}", "$${k}"];
const STRINGS: &[&str] = &["${HOME}", "$<x> $$<y>", "$$${z}", "%{ if y }", "", UNKNOWN_SENTINEL];

#[derive(Clone, Debug)]
pub struct Resource {
    pub kind: &'static str,
    pub name: &'static str,
    pub id: String,
    pub inputs: Vec<(&'static str, Data)>,
    pub outputs: Vec<(&'static str, Data)>,
}

/// Unlike serde_json's values, this keeps the order of keys and the spelling of numbers.
#[derive(Clone, Debug)]
pub enum Data {
    Text(String),
    Spelled(&'static str),
    List(Vec<Data>),
    Map(Vec<(&'static str, Data)>),
}

#[derive(Clone, Debug)]
pub struct World {
    pub resources: Vec<Resource>,
    pub ancestors: BTreeMap<&'static str, Vec<&'static str>>,
}

fn text(choices: u32) -> impl Strategy<Value = String> {
    prop_oneof![
        5 => (0..choices).prop_map(|number| format!("v{number}")),
        1 => select(STRINGS).prop_map(String::from),
    ]
}

fn entries(data: impl Strategy<Value = Data>) -> impl Strategy<Value = Vec<(&'static str, Data)>> {
    let keys = subsequence(KEYS, 0..5).prop_shuffle();
    (keys, prop::collection::vec(data, 4))
        .prop_map(|(keys, data)| keys.into_iter().zip(data).collect())
}

fn data(choices: u32) -> BoxedStrategy<Data> {
    let others = ["1.10", "1", "1e3", "123456789012345678901234567890.5", "true", "null"];
    let leaf = prop_oneof![
        3 => text(choices).prop_map(Data::Text),
        // No id takes these, so the weaker claims get their turn.
        3 => (0..choices).prop_map(|number| Data::Text(format!("w{number}"))),
        1 => select(others.to_vec()).prop_map(Data::Spelled),
    ];
    let nested = leaf.prop_recursive(2, 6, 2, |inner| {
        prop_oneof![
            inner.clone(),
            prop::collection::vec(inner.clone(), 0..3).prop_map(Data::List),
            entries(inner).prop_map(Data::Map),
        ]
    });
    nested.boxed()
}

/// With few strings most are ambiguous, and with many most are unique.
pub fn world() -> impl Strategy<Value = World> {
    select(vec![2, 12, 40]).prop_flat_map(|choices| {
        let parts = (text(choices), entries(data(choices)), entries(data(choices)));
        let resources = prop::collection::btree_map((select(TYPES), select(NAMES)), parts, 1..24);
        let ancestors = prop::collection::btree_map(select(TYPES), subsequence(TYPES, 0..6), 0..3);
        (resources, ancestors).prop_map(|(resources, ancestors)| World {
            resources: (resources.into_iter())
                .map(|((kind, name), (id, inputs, outputs))| Resource {
                    kind,
                    name,
                    id,
                    inputs,
                    outputs,
                })
                .collect(),
            ancestors,
        })
    })
}

impl Data {
    pub fn json(&self) -> String {
        match self {
            Self::Text(text) => json!(text).to_string(),
            Self::Spelled(text) => (*text).into(),
            Self::List(items) => format!("[{}]", joined(items.iter().map(Self::json))),
            Self::Map(entries) => map_json(entries),
        }
    }

    fn add_strings<'a>(&'a self, path: Path, found: &mut Vec<(Path, &'a str)>) {
        match self {
            Self::Text(text) => found.push((path, text)),
            Self::Spelled(_) => {}
            Self::List(items) => {
                items.iter().enumerate().for_each(|(at, it)| it.add_strings(path.join(at), found))
            }
            Self::Map(entries) => {
                entries.iter().for_each(|(key, it)| it.add_strings(path.join(*key), found))
            }
        }
    }
}

fn joined(parts: impl Iterator<Item = String>) -> String {
    parts.collect::<Vec<_>>().join(",")
}

fn map_json(entries: &[(&str, Data)]) -> String {
    format!(
        "{{{}}}",
        joined(entries.iter().map(|(key, it)| format!("{}:{}", json!(key), it.json())))
    )
}

impl Resource {
    pub fn address(&self) -> Path {
        Path::from_iter([self.kind, self.name])
    }

    fn strings_in<'a>(&self, entries: &'a [(&str, Data)]) -> Vec<(Path, &'a str)> {
        let mut found = Vec::new();
        entries.iter().for_each(|(key, it)| it.add_strings(self.address().join(*key), &mut found));
        found
    }

    /// Where it has `text` under one of `names`, or anywhere for no names.
    fn output_with(&self, text: &str, names: &[&str]) -> Option<Path> {
        let id = self.address().join("id");
        let mut outputs = self.strings_in(&self.outputs);
        outputs.retain(|(path, _)| !path.starts_with(&id));
        outputs.push((id, &self.id));
        let is_named = |path: &Path| names.iter().any(|name| *path == self.address().join(*name));
        (outputs.into_iter())
            .filter(|(path, output)| *output == text && (names.is_empty() || is_named(path)))
            .map(|(path, _)| path)
            .min_by_key(|path| (path.len(), path.clone()))
    }
}

impl World {
    pub fn json(&self) -> String {
        let resources = self.resources.iter().map(|it| {
            let (kind, name, id) = (json!(it.kind), json!(it.name), json!(it.id));
            let (inputs, outputs) = (map_json(&it.inputs), map_json(&it.outputs));
            format!(
                r#"{{"type":{kind},"name":{name},"id":{id},"inputs":{inputs},"outputs":{outputs}}}"#
            )
        });
        format!(
            r#"{{"resources":[{}],"ancestor_types":{}}}"#,
            joined(resources),
            json!(self.ancestors)
        )
    }

    /// `{type: {name: inputs}}`, for resources that are sorted.
    pub fn inputs_json(&self) -> String {
        let types = self.resources.chunk_by(|a, b| a.kind == b.kind).map(|same| {
            let named = same.iter().map(|it| (it.name, Data::Map(it.inputs.clone())));
            (same[0].kind, Data::Map(named.collect()))
        });
        map_json(&types.collect::<Vec<_>>())
    }

    fn may_refer(&self, from: &str, to: &str) -> bool {
        match self.ancestors.get(from) {
            Some(listed) => listed.contains(&to),
            None => !self.ancestors.get(to).is_some_and(|listed| listed.contains(&from)),
        }
    }

    fn candidates(&self, asker: &Resource, at: &Path, text: &str) -> Vec<Path> {
        let allowed = || self.resources.iter().filter(|it| self.may_refer(asker.kind, it.kind));
        for names in [&["id"][..], &["arn", "self_link"], &["name"], &[]] {
            let holders = allowed().filter_map(|it| Some((it, it.output_with(text, names)?)));
            let holders: Vec<_> = holders.collect();
            let is_only_shared = |other: &Resource| match names {
                ["name"] => *at == asker.address().join("name"),
                [] => other.strings_in(&other.inputs).iter().any(|(_, input)| *input == text),
                _ => false,
            };
            match holders.as_slice() {
                _ if text.is_empty() || text == UNKNOWN_SENTINEL => break,
                [] => {}
                [(only, _)] if is_only_shared(only) => break,
                _ => return holders.into_iter().map(|(_, path)| path).collect(),
            }
        }
        Vec::new()
    }

    /// The `references` and `skipped` of the report, for resources that are sorted.
    pub fn expected(&self) -> (Vec<Json>, Vec<Json>) {
        let mut asked = Vec::new();
        for asker in &self.resources {
            for (at, text) in asker.strings_in(&asker.inputs) {
                let candidates = self.candidates(asker, &at, text);
                if candidates.iter().any(|path| !path.starts_with(&asker.address())) {
                    asked.push((at, candidates));
                }
            }
        }
        let guesses = asked.iter().filter(|(_, candidates)| candidates.len() == 1);
        let guesses: Vec<_> = guesses.map(|(at, only)| (at, &only[0])).collect();
        let (mut references, mut skipped) = (Vec::new(), Vec::new());
        for (at, candidates) in &asked {
            let reason = match candidates.as_slice() {
                [to] if leads_back(&guesses, at, to) => "cycle",
                [to] => {
                    references.push(json!({"at": at, "to": to}));
                    continue;
                }
                _ => "ambiguous",
            };
            let first = &candidates[..candidates.len().min(10)];
            skipped.push(json!({"at": at, "reason": reason, "candidates": first}));
        }
        (references, skipped)
    }
}

/// Whether the `edges` lead from the resource of `to` back to that of `at`.
pub fn leads_back(edges: &[(&Path, &Path)], at: &Path, to: &Path) -> bool {
    let mut reached: BTreeSet<&[PathStep]> = BTreeSet::from([&to[..2]]);
    loop {
        let onward = edges.iter().filter(|(from, _)| reached.contains(&from[..2]));
        match onward.map(|(_, next)| &next[..2]).find(|next| !reached.contains(next)) {
            Some(next) => _ = reached.insert(next),
            None => return reached.contains(&at[..2]),
        }
    }
}
