//! Folding loops. One is unrolled if its elements, filter and keys are decided, and else it stays.

use std::collections::BTreeMap;

use super::evaluator::{
    Binding, FOLD_STEPS, LoopVariable, Loops, Outcome, Partial, PartialEvaluator, in_turn,
};
use super::quote::object_in_turn;
use crate::code::Code;
use crate::code::ast::{Expr, ExprKind, For, ForOutput};
use crate::error::Result;
use crate::eval::Local;
use crate::value::{Path, PathStep, Text, Type, Value};

/// An element that passes the filter of an unrolled loop.
struct Element {
    key: Value,
    value: Value,
    path: Option<Path>,
    /// Its key in the object that the loop builds, if it builds one.
    name: Text,
}

impl PartialEvaluator<'_, '_> {
    #[inline(never)]
    pub(super) fn for_loop(&self, expr: &Expr, for_: &For, loops: Loops<'_>) -> Result<Partial> {
        let collection = self.fold(&for_.collection, loops)?;
        let Some(elements) = self.decided_elements(for_, &collection, loops)? else {
            return self.keep(expr, for_, collection, loops);
        };
        let mut values = Vec::new();
        for element in &elements {
            values.push(with_element(for_, element, loops, |loops| self.fold(&for_.value, loops))?);
        }
        self.assemble(for_, elements, values)
    }

    #[inline(never)]
    fn decided_elements(
        &self,
        for_: &For,
        collection: &Partial,
        loops: Loops<'_>,
    ) -> Result<Option<Vec<Element>>> {
        let is_readable = collection.settled().is_some() || collection.0.path.is_some();
        let members: Vec<(Value, PathStep, &Value)> =
            match collection.outcome().value().filter(|_| is_readable) {
                _ if for_
                    .key()
                    .into_iter()
                    .chain(&for_.condition)
                    .any(|part| varies(part, for_, loops)) =>
                {
                    return Ok(None);
                }
                Some(Value::Sequence(items))
                    if !items.is_set() || collection.settled().is_some() =>
                {
                    let key = |index: usize, item: &Value| {
                        if items.is_set() { item.clone() } else { index.into() }
                    };
                    items
                        .iter()
                        .enumerate()
                        .map(|(index, item)| (key(index, item), index.into(), item))
                        .collect()
                }
                Some(Value::Mapping(entries)) => entries
                    .iter()
                    .map(|(key, value)| (key.clone().into(), key.clone().into(), value))
                    .collect(),
                _ => return Ok(None),
            };
        // With no element, the filter is still checked, which only the whole loop does.
        if members.is_empty() {
            return Ok(None);
        }
        self.stage.session.budget.spend_steps(members.len() as u64)?;
        let mut elements = Vec::new();
        for (key, step, value) in members {
            let path = collection.0.path.as_ref().map(|path| path.join(step));
            let mut element = Element { key, value: value.clone(), path, name: Text::default() };
            let decide = |part: &Expr, ty: Type| -> Result<Option<Value>> {
                let outcome =
                    with_element(for_, &element, loops, |loops| self.evaluate(part, loops))?;
                Ok(outcome.settled().and_then(|value| value.convert(&ty).ok().map(Value::for_host)))
            };
            match for_
                .condition
                .as_ref()
                .map(|condition| decide(condition, Type::Bool))
                .transpose()?
            {
                None | Some(Some(Value::Bool(true))) => {}
                Some(Some(Value::Bool(false))) => continue,
                _ => return Ok(None),
            }
            match for_.key().map(|key| decide(key, Type::String)).transpose()? {
                None => {}
                Some(Some(Value::String(name))) => element.name = name,
                _ => return Ok(None),
            }
            elements.push(element);
        }
        let mut names = std::collections::HashSet::new();
        let has_repeat = matches!(for_.output, ForOutput::Object(_))
            && !elements.iter().all(|element| names.insert(element.name.clone()));
        Ok((!has_repeat).then_some(elements))
    }

    #[inline(never)]
    fn assemble(
        &self,
        for_: &For,
        elements: Vec<Element>,
        values: Vec<Partial>,
    ) -> Result<Partial> {
        let names = elements.into_iter().map(|element| element.name);
        let entries: Vec<(Text, Partial)> = match for_.output {
            ForOutput::Tuple => return self.tuple(values),
            ForOutput::Text => return self.template(values),
            ForOutput::Object(_) => names.zip(values).collect(),
            ForOutput::Groups(_) => {
                let mut groups: BTreeMap<Text, Vec<Partial>> = BTreeMap::new();
                names
                    .zip(values)
                    .for_each(|(name, value)| groups.entry(name).or_default().push(value));
                let groups = groups.into_iter().map(|(name, group)| Ok((name, self.tuple(group)?)));
                groups.collect::<Result<_>>()?
            }
        };
        let parts =
            entries.into_iter().flat_map(|(name, value)| [Partial::known(name.into()), value]);
        self.combine(parts.collect(), object_in_turn)
    }

    /// Leaves the loop a loop, with its body folded once for all elements.
    #[inline(never)]
    fn keep(
        &self,
        expr: &Expr,
        for_: &For,
        collection: Partial,
        loops: Loops<'_>,
    ) -> Result<Partial> {
        let outcome = self.outcome_of_loop(expr, for_, &collection, loops)?;
        if let Some(value) = outcome.settled() {
            return Ok(Partial::known(value.clone()));
        }
        let key =
            for_.key_name.as_deref().map(|name| self.kept_variable(name, loops)).transpose()?;
        let loops = Loops { variables: key.as_ref().or(loops.variables), ..loops };
        let value = self.kept_variable(&for_.value_name, loops)?;
        let was_in_kept_loop = self.is_in_kept_loop.replace(true);
        let body = self.fold_all(for_.body(), Loops { variables: Some(&value), ..loops })?;
        self.is_in_kept_loop.set(was_in_kept_loop);
        let code = self.loop_code(for_, [key.as_ref(), Some(&value)], collection, body)?;
        Ok(Partial::left(outcome, code))
    }

    #[inline(never)]
    fn outcome_of_loop(
        &self,
        expr: &Expr,
        for_: &For,
        collection: &Partial,
        loops: Loops<'_>,
    ) -> Result<Outcome> {
        match collection.outcome() {
            Outcome::Value(_) if for_.body().any(|part| varies(part, for_, loops)) => {
                Ok(Outcome::Varies)
            }
            Outcome::Value(value) if value.is_unknown() => Ok(Outcome::Value(Value::unknown())),
            Outcome::Value(_) => self.evaluate(expr, loops),
            other => Ok(other.clone()),
        }
    }

    /// Folding moves references into the body, so the variable takes a name that none starts with.
    #[inline(never)]
    fn kept_variable<'l>(&self, name: &'l str, loops: Loops<'l>) -> Result<LoopVariable<'l>> {
        let is_taken = |name: &str| {
            self.roots.contains(name)
                || self.stage.covered_roots.contains(name)
                || loops
                    .each()
                    .any(|outer| matches!(&outer.binding, Binding::Kept(kept) if kept == name))
        };
        let (mut free, mut number) = (String::from(name), 1_u64);
        while is_taken(&free) {
            self.stage.session.budget.spend_steps(FOLD_STEPS)?;
            self.stage.session.budget.spend_text(name)?;
            number += 1;
            free = format!("{name}_{number}");
        }
        Ok(LoopVariable { name, binding: Binding::Kept(free.into()), outer: loops.variables })
    }

    #[inline(never)]
    fn loop_code(
        &self,
        for_: &For,
        variables: [Option<&LoopVariable<'_>>; 2],
        collection: Partial,
        body: Vec<Partial>,
    ) -> Result<Expr> {
        let [key_name, value_name] = variables.map(|variable| match &variable?.binding {
            Binding::Kept(name) => Some(name.clone()),
            Binding::Element(_) => None,
        });
        let keeps_all = body.last().and_then(Partial::settled) == Some(&Value::Bool(true));
        let mut next = in_turn(self.codes(body)?);
        let output = match for_.output {
            ForOutput::Object(_) => ForOutput::Object(next()?),
            ForOutput::Groups(_) => ForOutput::Groups(next()?),
            ForOutput::Tuple => ForOutput::Tuple,
            ForOutput::Text => ForOutput::Text,
        };
        Ok(Expr::new(ExprKind::For(Box::new(For {
            key_name,
            value_name: value_name.unwrap_or_default(),
            collection: self.code(collection)?,
            output,
            value: next()?,
            condition: (for_.condition.is_some() && !keeps_all).then(next).transpose()?,
        }))))
    }
}

/// Whether `part` of the loop `for_` reads a variable of a loop around it that stays a loop.
fn varies(part: &Expr, for_: &For, loops: Loops<'_>) -> bool {
    let mut does = false;
    if loops.each().any(|variable| matches!(variable.binding, Binding::Kept(_))) {
        Code::of(part).for_each_reference(|reference| {
            let root = reference.root();
            let is_own = for_.value_name == root || for_.key_name.as_deref() == Some(root);
            does |= !is_own && matches!(loops.binding(root), Some(Binding::Kept(_)));
        });
    }
    does
}

fn with_element<T>(
    for_: &For,
    element: &Element,
    outer: Loops<'_>,
    body: impl FnOnce(Loops<'_>) -> T,
) -> T {
    let key_name = for_.key_name.as_deref();
    let key = key_name.map(|name| Local { name, value: &element.key, outer: outer.locals });
    let value = Local {
        name: &for_.value_name,
        value: &element.value,
        outer: key.as_ref().or(outer.locals),
    };
    let key = key_name.map(|name| LoopVariable {
        name,
        binding: Binding::Element(None),
        outer: outer.variables,
    });
    let variable = LoopVariable {
        name: &for_.value_name,
        binding: Binding::Element(element.path.clone()),
        outer: key.as_ref().or(outer.variables),
    };
    body(Loops { locals: Some(&value), variables: Some(&variable) })
}
