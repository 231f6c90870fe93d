//! Folding references, so that what is left of one reads nothing that is known now.

use super::document::Lower;
use super::evaluator::{Binding, Loops, Outcome, Partial, PartialEvaluator, in_turn};
use super::quote::{object_of, tuple_of};
use super::spelling::spelling_matters;
use super::stage::is_settled;
use crate::code::Code;
use crate::code::ast::{Expr, ExprKind, Step, StepKind, names_in};
use crate::error::{Error, Result};
use crate::value::{Path, PathStep, Value};

/// The cost of moving in a lower layer's code. Layers that each read the one below twice double it.
const LAYER_STEPS: u64 = 200;
/// A known value of the document is written into the code that reads it only up to this size.
const COPIED_NODES_MAX: u32 = 32;

/// A reference with its indexes folded.
struct Read<'r> {
    root: &'r str,
    /// All after the root, the names of the dotted run too. Each index holds its stand-in.
    steps: Vec<StepKind>,
    /// The indexes, each with its position among the steps.
    indexes: Vec<(usize, Partial)>,
    loops: Loops<'r>,
}

impl Read<'_> {
    /// The reference up to `length` steps, for the evaluator.
    fn start(&self, length: usize) -> Expr {
        name(self.root).with_steps(self.steps.iter().take(length).cloned())
    }

    /// The number of steps before the first index that is not settled.
    fn settled_length(&self) -> usize {
        let open = self.indexes.iter().find(|(_, index)| index.settled().is_none());
        open.map_or(self.steps.len(), |(position, _)| *position)
    }

    /// The settled steps, as far as they are steps of a path.
    fn path_steps(&self) -> Vec<PathStep> {
        self.steps.iter().take(self.settled_length()).map_while(StepKind::literal).collect()
    }

    /// Where the later stage can read what `steps` lead to.
    fn path(&self, steps: &[PathStep]) -> Option<Path> {
        let start = match self.loops.binding(self.root) {
            None => Path::from_iter([self.root]),
            Some(Binding::Element(path)) => path.clone()?,
            Some(Binding::Kept(_)) => return None,
        };
        Some(start.iter().chain(steps).cloned().collect())
    }

    fn is_local(&self) -> bool {
        self.loops.binding(self.root).is_some()
    }
}

/// Code for the start of a reference.
struct Start {
    code: Expr,
    /// The steps that it stands for.
    length: usize,
    /// Where the later stage can read the members of its value.
    path: Option<Path>,
}

impl Start {
    fn new(code: Expr, length: usize) -> Self {
        Self { code, length, path: None }
    }
}

impl PartialEvaluator<'_, '_> {
    #[inline(never)]
    pub(super) fn access(&self, expr: &Expr, loops: Loops<'_>) -> Result<Partial> {
        let (reference, mut parts) = (expr.as_reference(), Vec::new());
        let ExprKind::Access(access) = &expr.kind else {
            return reference.map_or_else(
                || self.fold(expr, loops),
                |reference| self.reference(reference, parts, loops),
            );
        };
        let base = reference.is_none().then_some(&access.base);
        parts = self.fold_all(base.into_iter().chain(access.indexes()), loops)?;
        match reference {
            Some(reference) => self.reference(reference, parts, loops),
            None => self.combine(parts, |children| {
                let mut next = in_turn(children);
                Ok(next()?.with_steps(with_indexes(&access.steps, next)?))
            }),
        }
    }

    #[inline(never)]
    fn reference(
        &self,
        (run, written): (&str, &[Step]),
        indexes: Vec<Partial>,
        loops: Loops<'_>,
    ) -> Result<Partial> {
        let mut names = names_in(run, 0).map(|(name, _)| name);
        let root = names.next().unwrap_or_default();
        let names = names.map(|name| StepKind::Attribute(name.into()));
        let stand_ins = in_turn(indexes.iter().map(|index| index.outcome().stand_in()).collect());
        let steps: Vec<StepKind> = names.chain(with_indexes(written, stand_ins)?).collect();
        let positions =
            steps.iter().enumerate().filter(|(_, step)| matches!(step, StepKind::Index(_)));
        let indexes = positions.map(|(position, _)| position).zip(indexes).collect();
        let read = Read { root, steps, indexes, loops };

        if let Some(Binding::Kept(kept)) = loops.binding(read.root) {
            return self.go_on(Outcome::Varies, Start::new(name(kept), 0), read);
        }
        let outcome = match read.indexes.iter().any(|(_, index)| index.varies()) {
            true => Outcome::Varies,
            false => self.evaluate(&read.start(read.steps.len()), loops)?,
        };
        if let Some(value) = outcome.settled()
            && !(self.stage.refers_to_spelled.get() && spelling_matters(value))
        {
            let mut known = Partial::known(value.clone());
            if value.extent().nodes > COPIED_NODES_MAX {
                known.0.key = self.key_in_document(&read)?;
            }
            return Ok(known);
        }
        let (start, read) = self.start(read, &outcome)?;
        self.go_on(outcome, start, read)
    }

    /// The path of `read`, if the top layer of the document alone answers it.
    fn key_in_document(&self, read: &Read<'_>) -> Result<Option<Path>> {
        let steps = read.path_steps();
        let is_path = steps.len() == read.steps.len() && !steps.contains(&PathStep::Wildcard);
        let Some(path) = read.path(&steps).filter(|_| is_path && !read.is_local()) else {
            return Ok(None);
        };
        let is_elsewhere = self.in_scope(read, steps.len())?.is_some()
            || self.stage.in_lower_layer(&path, self.slot)?.is_some();
        Ok((!is_elsewhere).then_some(path))
    }

    /// Adds the steps that `start` does not stand for.
    fn go_on(&self, outcome: Outcome, start: Start, mut read: Read<'_>) -> Result<Partial> {
        for (position, index) in read.indexes {
            if let Some(step) = read.steps.get_mut(position).filter(|_| position >= start.length) {
                *step = StepKind::Index(self.code(index)?);
            }
        }
        let path = start.path.filter(|_| start.length == read.steps.len());
        let code = start.code.with_steps(read.steps.into_iter().skip(start.length));
        let mut partial = Partial::left(outcome, code);
        partial.0.path = path;
        Ok(partial)
    }

    fn start<'r>(&self, mut read: Read<'r>, whole: &Outcome) -> Result<(Start, Read<'r>)> {
        let steps = read.path_steps();
        let plain = steps.split(|step| *step == PathStep::Wildcard).next().unwrap_or_default();
        if let Some(start) = self.flat_key(&read, &steps, plain.len())? {
            return Ok((start, read));
        }
        let start = match self.evaluate(&read.start(plain.len()), read.loops)? {
            Outcome::Value(value) => match self.each_element(&read, &steps, Some(&value), whole)? {
                Some(start) => start,
                None => self.value_at(&read, plain, &value)?,
            },
            // The part that fails is none that the reference reads.
            Outcome::Fails
                if let Some(start) = self.each_element(&read, &steps, None, whole)? =>
            {
                start
            }
            Outcome::Fails if whole.value().is_some() => Start::new(name(read.root), 0),
            Outcome::Fails | Outcome::Varies => self.failure(&mut read, plain)?,
        };
        Ok((start, read))
    }

    /// A key such as `web.*.id` answers a reference whose start alone names nothing.
    fn flat_key(&self, read: &Read<'_>, steps: &[PathStep], plain: usize) -> Result<Option<Start>> {
        let scope = self.stage.session.scope;
        let lengths = (plain + 1..=steps.len()).take(scope.limits().nesting.into());
        let mut keys = lengths.filter_map(|length| read.path(steps.get(..length)?));
        if read.is_local() || !keys.any(|key| scope.inserted(&key).is_some()) {
            return Ok(None);
        }
        Ok(Some(match self.evaluate(&read.start(steps.len()), read.loops)?.settled() {
            Some(value) => Start::new(self.stage.quote(value)?, steps.len()),
            None => Start::new(name(read.root), 0),
        }))
    }

    /// `servers[*].id` becomes the ids, where writing out `servers` would drag all else along.
    fn each_element(
        &self,
        read: &Read<'_>,
        steps: &[PathStep],
        source: Option<&Value>,
        whole: &Outcome,
    ) -> Result<Option<Start>> {
        let pieces: Vec<&[PathStep]> = steps.split(|step| *step == PathStep::Wildcard).collect();
        let ([before, after], Some(Value::Sequence(results))) = (pieces.as_slice(), whole.value())
        else {
            return Ok(None);
        };
        let mut splat_and_after = read.steps.iter().skip(before.len());
        let reaches_all = steps.len() == read.steps.len()
            && (splat_and_after.next() == Some(&StepKind::Splat)
                || splat_and_after.all(StepKind::is_dotted));
        let is_tuple =
            source.is_none_or(|source| source.as_sequence().is_some_and(|items| items.is_tuple()));
        let path = read.path(before).filter(|_| reaches_all && is_tuple);
        let (Some(path), true) = (
            path,
            read.is_local() || source.is_none() || self.in_scope(read, before.len())?.is_some(),
        ) else {
            return Ok(None);
        };
        let elements = results.iter().enumerate().map(|(index, result)| {
            let path = path.iter().chain([&index.into()]).chain(*after).cloned().collect();
            self.stage.quote_at(result, Some(&path))
        });
        Ok(Some(Start::new(tuple_of(elements.collect::<Result<_>>()?), steps.len())))
    }

    fn in_scope(&self, read: &Read<'_>, length: usize) -> Result<Option<Value>> {
        Ok(self.scope_only.for_code(&Code::of(&read.start(length))).run_as_attempt()?.ok())
    }

    /// Code for `value`, which the first `steps` of the reference read.
    fn value_at(&self, read: &Read<'_>, steps: &[PathStep], value: &Value) -> Result<Start> {
        let (path, length) = (read.path(steps), steps.len());
        let quoted = |path: Option<Path>| {
            Ok(Start { code: self.stage.quote_at(value, path.as_ref())?, length, path })
        };
        let Some(path) = path.clone().filter(|_| !read.is_local()) else { return quoted(path) };
        let in_scope = self.in_scope(read, length)?;
        let lower = self.stage.in_lower_layer(&path, self.slot)?;
        self.stage.note_read(&path, self.slot)?;
        match (in_scope, lower) {
            (None, None) => Ok(Start { code: Expr::reference_to(&path), length, path: Some(path) }),
            _ if is_settled(value) => quoted(None),
            // The staged file has one layer, so the code of the one below moves in.
            (None, Some(lower)) => {
                self.stage.session.budget.spend_steps(LAYER_STEPS)?;
                let (code, used) = match lower {
                    Lower::Node(node, used) => (self.stage.node(node)?, used),
                    Lower::Under(node, used) => (self.stage.beneath(node)?, used),
                };
                Ok(Start::new(code.with_path(path.get(used..).unwrap_or_default()), length))
            }
            (Some(upper), Some(_)) if upper != *value => Err(Error::invalid(
                "a map that both the scope and a lower layer add to cannot be staged",
            )
            .with_help("refer to its keys one by one")),
            (Some(_), _) => quoted(Some(path)),
        }
    }

    /// Code that fails at the same one of `steps`, without reading what lies before it.
    fn failure(&self, read: &mut Read<'_>, steps: &[PathStep]) -> Result<Start> {
        for length in (0..steps.len()).rev() {
            self.stage.session.budget.spend_steps(length as u64)?;
            let Outcome::Value(value) = self.evaluate(&read.start(length), read.loops)? else {
                continue;
            };
            read.steps.truncate(length + 1);
            let code = match &value {
                Value::Mapping(_) => object_of(Vec::new()),
                Value::Sequence(_) => tuple_of(Vec::new()),
                _ => self.value_at(read, steps.get(..length).unwrap_or_default(), &value)?.code,
            };
            return Ok(Start::new(code, length));
        }
        read.steps.truncate(steps.len());
        Ok(Start::new(name(read.root), 0))
    }
}

fn name(name: &str) -> Expr {
    Expr::new(ExprKind::Reference(name.into()))
}

/// `steps`, with each index replaced by the next from `indexes`.
fn with_indexes(
    steps: &[Step],
    mut indexes: impl FnMut() -> Result<Expr>,
) -> Result<Vec<StepKind>> {
    let replaced = steps.iter().map(|step| match &step.kind {
        StepKind::Index(_) => indexes().map(StepKind::Index),
        other => Ok(other.clone()),
    });
    replaced.collect()
}
