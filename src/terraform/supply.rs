//! The values of a module that a config outside it refers to.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::declarations::{Item, ItemKind};
use super::demand::{Demand, WrittenStep};
use super::session::{Declared, Instance, Job, Session};
use crate::config::RawConfig;
use crate::error::Result;
use crate::expression::Expression;
use crate::references::{Variable, for_each_reference, literal_step};
use crate::staged::places::Places;
use crate::syntax::ast::{Expr, names_in};
use crate::value::{Path, PathStep, Text, Value};

/// An address of three names, an instance and an attribute.
const STEPS_MAX: usize = 5;

impl<'a> Session<'a> {
    /// Each item that `code` refers to, with its address.
    pub fn items_for(&self, code: &[&Expr]) -> Result<Vec<(Path, Value)>> {
        let declarations = &self.folders.root.declarations;
        let mut references: BTreeMap<Path, Vec<Vec<WrittenStep>>> = BTreeMap::new();
        for steps in code.iter().flat_map(|ast| references_in(ast)) {
            let written: Path = steps.iter().map_while(Clone::clone).collect();
            // The address of an item, or of a group such as `var` that is read as a whole.
            let mut starts = (1..=written.len()).filter_map(|length| written.get(..length));
            let start =
                starts.find(|start| declarations.item(start).is_some()).unwrap_or_else(|| {
                    written.split(|step| *step == PathStep::Wildcard).next().unwrap_or_default()
                });
            let rest = steps.get(start.len()..).filter(|_| declarations.item(start).is_some());
            references.entry(start.into()).or_default().push(rest.unwrap_or_default().into());
        }
        let mut demands: BTreeMap<&Path, (&Item, Demand)> = BTreeMap::new();
        for (start, mut rests) in references {
            rests.dedup();
            for item in declarations.items_under(&start) {
                let (_, demand) = demands.entry(&item.address).or_insert((item, Demand::default()));
                rests.iter().for_each(|rest| demand.add(item, rest));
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
        let outside = variables.iter().filter(|variable| !variable.is_in_document());
        let mut roots: Vec<Text> =
            outside.filter_map(|variable| variable.path().first()?.key()).collect();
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

fn references_in(ast: &Expr) -> Vec<Vec<WrittenStep>> {
    let mut references = Vec::new();
    for_each_reference(ast, &mut |reference| {
        let names = names_in(reference.run, 0).map(|(name, _)| Some(name.into()));
        let steps = reference.steps.iter().map(|step| literal_step(&step.kind));
        references.push(names.chain(steps).take(STEPS_MAX).collect());
    });
    references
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
    let reached = if config.program.census.has_computed_keys {
        (0..templates.len()).collect()
    } else {
        let reads: Vec<_> = templates.iter().map(|template| paths_in(template.ast)).collect();
        Places::new(templates.iter().map(|template| template.key).zip(0..))
            .search(&paths_in(expression.ast()), |number| reads.get(number).into_iter().flatten())
    };
    let asts = reached.into_iter().filter_map(|number| Some(templates.get(number)?.ast));
    asts.chain([expression.ast()]).collect()
}
