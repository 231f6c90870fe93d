//! The values of a module that a config outside it refers to.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::slice;

use super::declarations::{Item, ItemKind};
use super::demand::{Demand, Request};
use super::session::{Declared, Instance, Job, Session};
use super::withheld::Withheld;
use crate::code::{Variable, for_each_reference};
use crate::config::RawConfig;
use crate::error::{Error, Propagation, Result};
use crate::expression::Expression;
use crate::staged::path_index::PathIndex;
use crate::syntax::ast::Expr;
use crate::value::{MappingKind, Path, Text, Value};

impl<'a> Session<'a> {
    /// Each item that `code` refers to, with its address. What fails goes to `withheld`, since the
    /// code may catch that, or never get there.
    pub fn items_for(&self, code: &[&Expr], withheld: &mut Withheld) -> Result<Vec<(Path, Value)>> {
        let declarations = &self.folders.root.declarations;
        let mut requests = BTreeSet::new();
        for ast in code {
            for_each_reference(ast, &mut |it| _ = requests.insert(Request::of(it, declarations)));
        }
        let requests: Vec<Request> = requests.into_iter().collect();
        self.items(&requests).or_else(|error| match error.propagation() {
            Propagation::Fatal => Err(error),
            // The errors themselves say more than a limit that was met in sorting them out.
            _ => self.sound_items(requests, withheld).map_err(|later| match later.propagation() {
                Propagation::Fatal => error,
                _ => later,
            }),
        })
    }

    fn sound_items(
        &self,
        requests: Vec<Request>,
        withheld: &mut Withheld,
    ) -> Result<Vec<(Path, Value)>> {
        let (mut sound, mut entries) = (Vec::new(), Vec::new());
        for alike in requests.chunk_by(|a, b| a.start == b.start) {
            if self.failure_of(alike)?.is_none() {
                sound.extend(alike);
                continue;
            }
            for request in alike {
                match self.failure_of(slice::from_ref(request))? {
                    // There is no telling whether a computed index leads to the part that fails.
                    Some(error) if !request.rest.contains(&None) => {
                        // The scope may have a variable's value as it was before it failed to convert.
                        if matches!(request.start.split_first(), Some((root, [_])) if *root == "var".into())
                        {
                            entries.push((
                                request.start.clone(),
                                Value::mapping(MappingKind::Object, Vec::new()),
                            ));
                        }
                        withheld.add(request.clone(), &error);
                    }
                    _ => sound.push(request),
                }
            }
        }
        entries.extend(self.items(sound)?);
        Ok(entries)
    }

    fn failure_of(&self, requests: &[Request]) -> Result<Option<Error>> {
        let Err(error) = self.items(requests) else { return Ok(None) };
        self.budget.spend_members(error.upstream().len() + error.diagnostics().len())?;
        if error.propagation() == Propagation::Fatal { Err(error) } else { Ok(Some(error)) }
    }

    fn items<'r>(
        &self,
        requests: impl IntoIterator<Item = &'r Request>,
    ) -> Result<Vec<(Path, Value)>> {
        let mut demands: BTreeMap<&Path, (&Item, Demand)> = BTreeMap::new();
        for Request { start, rest } in requests {
            for item in self.folders.root.declarations.items_under(start) {
                self.budget.spend_steps(1)?;
                let (_, demand) = demands.entry(&item.address).or_insert((item, Demand::default()));
                demand.add(item, if item.address == *start { rest } else { &[] });
            }
        }
        let addresses: Vec<Path> = demands.keys().copied().cloned().collect();
        let jobs = demands.into_values().map(|(item, demand)| {
            let of = Declared { frame: self.root.clone(), item };
            match item.kind {
                ItemKind::Resource | ItemKind::Call(_) => Job::Demanded(of, Rc::new(demand)),
                _ => Job::Whole(of),
            }
        });
        Ok(addresses.into_iter().zip(self.values(jobs)?).collect())
    }

    /// `path` and `terraform`, where `variables` read them and a document does not answer.
    pub fn built_ins_for(&self, variables: &[Variable]) -> Result<Vec<(Path, Value)>> {
        let overrides = variables.iter().filter(|variable| !variable.is_in_document());
        let mut roots: Vec<Text> =
            overrides.filter_map(|variable| variable.path().first()?.key()).collect();
        roots.dedup();
        let mut entries = Vec::new();
        for root in roots {
            let value = self.built_in(&self.root, &root)?;
            entries.extend(value.map(|value| (Path::from_iter([root]), value)));
        }
        Ok(entries)
    }

    /// An instance without the attributes, or the outputs, that `demand` does not read.
    pub fn demanded(&self, instance: Instance<'a>, demand: &Demand) -> Result<Value> {
        let Some(names) = demand.of(instance.key()) else {
            return self.read(Job::Instance(instance));
        };
        self.budget.spend_steps(names.len() as u64)?;
        let Some(frame) = self.called_frame(&instance)? else {
            let written = names.iter().filter_map(|name| instance.written_entry(name));
            return self.with_arguments(&instance, &instance.address(), written);
        };
        let output = |name: &&Text| {
            frame.folder.declarations.item(&["output".into(), (*name).clone().into()])
        };
        // The error for a misspelt output suggests one of the others.
        let Some(outputs) = names.iter().map(output).collect::<Option<Vec<_>>>() else {
            return self.read(Job::Instance(instance));
        };
        let read = |item| self.read(Job::Whole(Declared { frame: frame.clone(), item }));
        let values = self.gather(outputs.into_iter().map(read))?;
        self.budget.spend_members(values.len())?;
        Ok(Value::object(names.into_iter().cloned().zip(values)))
    }
}

/// `expression`, and the templates of `config` that evaluating it may lead to.
pub(super) fn code_behind<'a>(expression: &'a Expression, config: &'a RawConfig) -> Vec<&'a Expr> {
    let templates: Vec<_> = config.interpolations().collect();
    let paths_in = |ast| {
        let mut paths = Vec::new();
        for_each_reference(ast, &mut |reference| paths.push(reference.dotted_path()));
        paths
    };
    // A computed key may turn out to be any that is looked for.
    let reached = if config.program.summary.has_computed_keys {
        (0..templates.len()).collect()
    } else {
        let reads: Vec<_> = templates.iter().map(|template| paths_in(template.ast)).collect();
        PathIndex::new(templates.iter().map(|template| template.key).zip(0..))
            .search(&paths_in(expression.ast()), |number| reads.get(number).into_iter().flatten())
    };
    let asts = reached.into_iter().filter_map(|number| Some(templates.get(number)?.ast));
    asts.chain([expression.ast()]).collect()
}
