//! Imports run one way: no file under `src/` depends on itself through others.
//!
//! A file depends on whichever file defines an item that it imports or names by a path, however
//! many re-exports lie between. It also depends on the modules that it declares, so those may take
//! nothing that it defines. Method calls name no file, and do not count.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fs;
use std::path::Path;

use proc_macro2::{Spacing, TokenStream, TokenTree};
use syn::visit::{self, Visit};
use syn::{ItemMod, ItemUse, UseTree};

/// The segments of a path. A module's own path starts with the folder of its crate.
type Segments = Vec<String>;

/// For each file, the files that it depends on, with the items that it takes from them.
type Graph = BTreeMap<String, BTreeMap<String, BTreeSet<String>>>;

#[derive(Default)]
struct Module {
    file: String,
    imports: BTreeMap<String, Segments>,
    /// The modules that it declares, or imports with `*`.
    wholes: Vec<Segments>,
    mentions: Vec<Segments>,
}

/// Collects the modules of one file, and the paths in each.
struct Collector<'a> {
    modules: &'a mut BTreeMap<Segments, Module>,
    file: &'a str,
    current: Segments,
}

impl Collector<'_> {
    fn module(&mut self) -> &mut Module {
        let empty = || Module { file: self.file.to_owned(), ..Module::default() };
        self.modules.entry(self.current.clone()).or_insert_with(empty)
    }

    fn import(&mut self, prefix: &[String], tree: &UseTree) {
        let with = |name: &syn::Ident| [prefix, &[name.to_string()]].concat();
        let (name, path) = match tree {
            UseTree::Path(step) => return self.import(&with(&step.ident), &step.tree),
            UseTree::Group(group) => {
                return group.items.iter().for_each(|t| self.import(prefix, t));
            }
            UseTree::Glob(_) => return self.module().wholes.push(prefix.to_vec()),
            UseTree::Name(leaf) if leaf.ident == "self" => {
                (prefix[prefix.len() - 1].clone(), prefix.to_vec())
            }
            UseTree::Name(leaf) => (leaf.ident.to_string(), with(&leaf.ident)),
            UseTree::Rename(leaf) => (leaf.rename.to_string(), with(&leaf.ident)),
        };
        self.module().imports.insert(name, path.clone());
        self.mention(path);
    }

    /// A lone name is a local, or is counted where it is imported.
    fn mention(&mut self, path: Segments) {
        if path.len() > 1 {
            self.module().mentions.push(path);
        }
    }
}

impl Visit<'_> for Collector<'_> {
    fn visit_item_mod(&mut self, item: &ItemMod) {
        if item.content.is_none() {
            return self.module().wholes.push(vec![item.ident.to_string()]);
        }
        self.current.push(item.ident.to_string());
        self.module();
        visit::visit_item_mod(self, item);
        self.current.pop();
    }

    fn visit_item_use(&mut self, item: &ItemUse) {
        self.import(&[], &item.tree);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.mention(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        visit::visit_path(self, path);
    }

    // `pub(in crate::x)` takes nothing from `x`.
    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    // The body of a macro is not parsed, so its paths are picked out of the tokens.
    fn visit_token_stream(&mut self, tokens: &TokenStream) {
        let mut path = Segments::new();
        let mut continues = false;
        for token in tokens.clone() {
            match token {
                TokenTree::Punct(mark) if mark.as_char() == ':' => {
                    continues |= mark.spacing() == Spacing::Joint;
                    continue;
                }
                TokenTree::Ident(name) if continues => path.push(name.to_string()),
                TokenTree::Ident(name) => {
                    self.mention(std::mem::replace(&mut path, vec![name.to_string()]));
                }
                TokenTree::Group(group) => self.visit_token_stream(&group.stream()),
                _ => self.mention(std::mem::take(&mut path)),
            }
            continues = false;
        }
        self.mention(path);
    }
}

/// The module that a file holds, given its path below `src/`.
fn module_of(file: &str) -> Segments {
    let mut steps: Segments = file.trim_end_matches(".rs").split('/').map(String::from).collect();
    steps.pop_if(|last| ["mod", "lib", "main"].contains(&last.as_str()));
    let crate_folder: Segments =
        steps.drain(..if file.starts_with("bin/") { 2 } else { 0 }).collect();
    steps.insert(0, crate_folder.join("/"));
    steps
}

/// The module that `path` leads to from `from`, and the item there unless it names the module.
/// A name from another crate ends up as an item of the module that imports it.
fn resolve(
    modules: &BTreeMap<Segments, Module>,
    from: &[String],
    path: &[String],
) -> (Segments, Option<String>) {
    let mut at = from.to_vec();
    for name in path {
        let child = [&at[..], std::slice::from_ref(name)].concat();
        match name.as_str() {
            "self" => {}
            "crate" => at.truncate(1),
            "super" => at.truncate(at.len() - 1),
            _ if modules.contains_key(&child) => at = child,
            _ => match modules[&at].imports.get(name).filter(|target| target[0] != *name) {
                Some(target) => match resolve(modules, &at, target) {
                    (module, None) => at = module,
                    item => return item,
                },
                None => return (at, Some(name.clone())),
            },
        }
    }
    (at, None)
}

fn import_graph(files: &[(impl AsRef<str>, impl AsRef<str>)]) -> Graph {
    let mut modules = BTreeMap::new();
    for (file, text) in files {
        let file = file.as_ref();
        let syntax = syn::parse_file(text.as_ref()).unwrap_or_else(|e| panic!("{file}: {e}"));
        let mut collector = Collector { modules: &mut modules, file, current: module_of(file) };
        collector.module();
        collector.visit_file(&syntax);
    }

    let mut graph = Graph::new();
    for (at, module) in &modules {
        let edges = graph.entry(module.file.clone()).or_default();
        let named = module.mentions.iter().map(|path| resolve(&modules, at, path));
        let wholes = module.wholes.iter().map(|path| resolve(&modules, at, path));
        for (home, item) in
            named.chain(wholes.map(|(home, item)| (home, item.or(Some("*".into())))))
        {
            let file = &modules[&home].file;
            if let Some(item) = item.filter(|_| *file != module.file) {
                edges.entry(file.clone()).or_default().insert(item);
            }
        }
    }
    graph
}

/// The files that `start` depends on, directly or not.
fn reachable<'g>(graph: &'g Graph, start: &'g String) -> BTreeSet<&'g String> {
    let mut found = BTreeSet::new();
    let mut waiting = VecDeque::from([start]);
    while let Some(file) = waiting.pop_front() {
        waiting.extend(graph[file].keys().filter(|next| found.insert(*next)));
    }
    found
}

/// Each group of files that all depend on one another, as the imports between them, one a line.
fn cycles(graph: &Graph) -> Vec<String> {
    let reach: BTreeMap<_, _> = graph.keys().map(|file| (file, reachable(graph, file))).collect();
    let groups: BTreeSet<Vec<&String>> = (reach.iter())
        .filter(|(file, reached)| reached.contains(*file))
        .map(|(file, reached)| {
            reached.iter().copied().filter(|f| reach[f].contains(file)).collect()
        })
        .collect();

    let describe = |group: &Vec<&String>| {
        let mut lines = Vec::new();
        for from in group {
            for (to, items) in graph[*from].iter().filter(|(to, _)| group.contains(to)) {
                let items: Vec<_> = items.iter().map(String::as_str).collect();
                lines.push(format!("{from} -> {to} ({})", items.join(", ")));
            }
        }
        lines.join("\n")
    };
    groups.iter().map(describe).collect()
}

fn read_sources(folder: &Path, prefix: &str, files: &mut Vec<(String, String)>) {
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = format!("{prefix}{}", entry.file_name().display());
        if entry.path().is_dir() {
            read_sources(&entry.path(), &format!("{name}/"), files);
        } else if name.ends_with(".rs") {
            files.push((name, fs::read_to_string(entry.path()).unwrap()));
        }
    }
}

#[test]
fn the_sources_have_no_import_cycle() {
    let mut files = Vec::new();
    read_sources(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), "", &mut files);
    let graph = import_graph(&files);
    assert!(!graph["lib.rs"].is_empty(), "no imports were found");

    let cycles = cycles(&graph);
    assert!(cycles.is_empty(), "these files import in a cycle:\n\n{}\n", cycles.join("\n\n"));
}

#[test]
fn a_cycle_is_found_however_it_is_written() {
    let cycles_with = |egg| {
        cycles(&import_graph(&[
            ("lib.rs", "mod farm; pub use farm::Hen as Bird;"),
            ("farm/mod.rs", "mod egg; mod hen; pub use hen::Hen; struct Barn;"),
            ("farm/hen.rs", "use super::egg::Egg; pub struct Hen(Egg);"),
            ("farm/egg.rs", egg),
        ]))
    };
    assert!(cycles_with("use std::fmt; pub(in crate::farm) struct Egg;").is_empty());

    for egg in [
        "use super::hen::Hen;",
        "use super::{Hen, hen};",
        "use crate::Bird;",
        "use super::hen::{self}; fn hatch() -> hen::Hen {}",
        "fn hatch() { crate::farm::Hen::new(); }",
        "fn hatch() { vec![Nest { bird: super::Hen::new() }]; }",
        "mod inner { use super::super::Hen; }",
    ] {
        let cycle = "farm/egg.rs -> farm/hen.rs (Hen)\nfarm/hen.rs -> farm/egg.rs (Egg)";
        assert_eq!(cycles_with(egg), [cycle], "{egg}");
    }

    for egg in ["use super::Barn;", "use super::*;"] {
        assert!(cycles_with(egg)[0].starts_with("farm/egg.rs -> farm/mod.rs"), "{egg}");
    }
}
