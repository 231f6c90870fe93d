//! What a reference means in a module. It reads no more than the reference asks for.

use std::rc::Rc;

use super::content::{Content, Form};
use super::declarations::ItemKind;
use super::instances::type_of_all;
use super::overrides::awaited;
use super::session::{Declared, Frame, Instance, Job, Session};

use crate::error::{Error, Result};
use crate::eval::{Lookup, Need, Resolver};
use crate::value::{Path, PathStep, Type, Unknown, Value};

#[derive(Clone, Copy)]
pub(super) struct Names<'s, 'a> {
    pub session: &'s Session<'a>,
    pub frame: &'s Rc<Frame<'a>>,
    /// Whether `module.a.local.x` works too, beside the outputs.
    pub sees_inside_calls: bool,
    /// Whether a list that `dynamic` blocks left empty is unknown, as a provider may fill it.
    pub doubts_empty_blocks: bool,
}

impl Resolver for Names<'_, '_> {
    fn has_root(&self, _: &str) -> bool {
        true
    }

    fn resolve(&self, path: &[PathStep], needs: &[Need]) -> Result<Lookup> {
        let declarations = &self.frame.folder.declarations;
        let root = path.first().and_then(PathStep::key).unwrap_or_default();
        if let Some(value) = self.session.built_in(self.frame, &root)? {
            return Ok(Lookup::Found { value, used: 1 });
        }
        if let ("resource", Some(rest @ [PathStep::Key(ty), ..])) = (root.as_str(), path.get(1..))
            && ty != "resource"
        {
            return self.resolve(rest, needs).map(|lookup| after(1, lookup));
        }
        if let Some(item) = declarations
            .scoped
            .iter()
            .find(|it| self.session.keeps_going && path.starts_with(&it.address))
        {
            let (declared, used) =
                (Declared { frame: self.frame.clone(), item }, item.address.len());
            return self.inside(declared, &path[used..], needs).map(|lookup| after(used, lookup));
        }
        let mut names = None;
        for used in 0..=path.len() {
            let (start, rest) = path.split_at(used);
            if let Some(item) = declarations.item(start) {
                let declared = Declared { frame: self.frame.clone(), item };
                self.check_cycle(path)?;
                return self.inside(declared, rest, needs).map(|lookup| after(used, lookup));
            }
            match declarations.names_under(start) {
                Some(found) => names = Some(found),
                None if used == 0 => {}
                // It may be declared in a file that is broken.
                None if declarations.failures.is_some() => {
                    return Ok(Lookup::Found { value: Value::unknown(), used });
                }
                None => {
                    let given = (self.frame.caller.is_none() && !self.sees_inside_calls)
                        .then(|| self.session.overrides.given(start));
                    return Ok(match given.flatten() {
                        Some(value) => Lookup::Found { value, used },
                        None => Lookup::Missing { matched: used - 1, names: names.cloned() },
                    });
                }
            }
        }
        let value = match (needs, names) {
            ([Need::Shape], Some(names)) => {
                Value::object(names.iter().map(|name| (name.clone(), true)))
            }
            _ => self.session.group(self.frame, &path.into())?,
        };
        Ok(Lookup::Found { value, used: path.len() })
    }
}

/// The same answer for a path that is `steps` longer at its start.
fn after(steps: usize, lookup: Lookup) -> Lookup {
    match lookup {
        Lookup::Found { value, used } => Lookup::Found { value, used: used + steps },
        Lookup::Missing { matched, names } => Lookup::Missing { matched: matched + steps, names },
        itself @ Lookup::Itself(_) => itself,
    }
}

impl<'a> Names<'_, 'a> {
    /// Blocks a branch that is not taken from reading an item that leads back to it. Whether that
    /// has a value yet would depend on which of the two was read first.
    fn check_cycle(&self, path: &[PathStep]) -> Result<()> {
        let Session { budget, graph, reader, .. } = self.session;
        let reader =
            reader.get().filter(|_| budget.effects.is_untaken() && !self.sees_inside_calls);
        match reader.is_some_and(|reader| graph.leads_back(self.frame.site, path, reader)) {
            true => Err(Error::blocked()),
            false => Ok(()),
        }
    }

    fn inside(&self, of: Declared<'a>, path: &[PathStep], needs: &[Need]) -> Result<Lookup> {
        let found = |job| self.session.read(job).map(|value| Lookup::Found { value, used: 0 });
        let whole = |of| found(Job::Whole(of));
        let (ItemKind::Resource | ItemKind::Call(_), false) =
            (of.item.kind, path.is_empty() && needs.is_empty())
        else {
            return whole(of);
        };
        if let Some(typed) = self.attribute_of_any(&of, path, needs)? {
            return Ok(Lookup::Found { value: typed, used: 0 });
        }
        let Some((step, rest)) = path.split_first() else {
            let has = |setting| of.item.settings.code(setting).is_some();
            // A splat takes the map that `for_each` gives for one element.
            return match (needs, has("count"), has("for_each")) {
                ([Need::Shape], true, _) | ([Need::Shape], _, true) => found(Job::Column(of, None)),
                ([Need::Shape], ..) if let Some(names) = self.output_names(&of)? => {
                    Ok(Lookup::Found { value: names, used: 0 })
                }
                ([Need::Splat, Need::Member(name), ..], _, false)
                | ([Need::AnyMember, Need::Member(name), ..], true, _)
                | ([Need::AnyMember, Need::Member(name), ..], _, true)
                    if name.key().is_some() =>
                {
                    found(Job::Column(of, name.key()))
                }
                _ => whole(of),
            };
        };
        let expansion = self.session.read(Job::Expansion(of.clone()))?;
        let position = match &expansion {
            Value::Null(_) => {
                return self.in_instance(Instance { of, expansion, position: 0 }, path, needs);
            }
            Value::Number(count) => {
                let index = step.index().ok_or_else(|| needs_index(&of.item.address))?;
                Some(index).filter(|index| {
                    count.to_i64().is_some_and(|count| (*index as u64) < count as u64)
                })
            }
            Value::Mapping(entries) => step
                .key()
                .and_then(|wanted| entries.binary_search_by(|(key, _)| key.cmp(&wanted)).ok()),
            _ => return whole(of),
        };
        match position {
            Some(position) => {
                Ok(after(1, self.in_instance(Instance { of, expansion, position }, rest, needs)?))
            }
            None => Ok(Lookup::NOTHING),
        }
    }

    /// For a check, what a schema tells of an attribute of instances whose number is unknown.
    fn attribute_of_any(
        &self,
        of: &Declared<'a>,
        path: &[PathStep],
        needs: &[Need],
    ) -> Result<Option<Value>> {
        let name = match (path, needs) {
            _ if !self.session.is_checking
                || type_of_all(of.item, Type::Dynamic) == Type::Dynamic =>
            {
                return Ok(None);
            }
            ([_, name, ..], _) | ([], [Need::Splat | Need::AnyMember, Need::Member(name), ..]) => {
                name.key()
            }
            _ => None,
        };
        let Some((name, schema)) = name.zip(self.session.schema(of.item)?) else { return Ok(None) };
        let is_unindexed = of.item.settings.code("count").is_some()
            && path.first().is_some_and(|it| it.index().is_none());
        if is_unindexed || !self.session.read(Job::Expansion(of.clone()))?.is_unknown() {
            return Ok(None);
        }
        if path.is_empty() && needs.first() == Some(&Need::Splat) {
            // With no instance, a splat reads nothing.
            return schema.field(&name).map(|_| None).map_err(Error::softened);
        }
        let instance = Type::object([(name.clone(), schema.field(&name)?.content.ty())]);
        Ok(Some(Unknown::new(type_of_all(of.item, instance)).into()))
    }

    /// For a lone call of a local module, an object with the names of its outputs.
    fn output_names(&self, of: &Declared<'a>) -> Result<Option<Value>> {
        let expansion = self.session.read(Job::Expansion(of.clone()))?;
        match expansion.is_null() {
            true => self.shape_of_call(&Instance { of: of.clone(), expansion, position: 0 }),
            false => Ok(None),
        }
    }

    fn shape_of_call(&self, instance: &Instance<'a>) -> Result<Option<Value>> {
        Ok(self.session.called_frame(instance)?.map(|frame| {
            let names = frame.folder.declarations.names_under(&["output".into()]);
            Value::object(
                names.into_iter().flat_map(|it| it.iter()).map(|name| (name.clone(), true)),
            )
            .sensitive_if(self.session.overrides.hides_all(&frame.address))
        }))
    }

    fn in_instance(
        &self,
        instance: Instance<'a>,
        path: &[PathStep],
        needs: &[Need],
    ) -> Result<Lookup> {
        let session = self.session;
        let Some(PathStep::Key(name)) = path.first() else {
            let shape = if path.is_empty() && needs == [Need::Shape] {
                self.shape_of_call(&instance)?
            } else {
                None
            };
            let value = shape.map_or_else(|| session.read(Job::Instance(instance)), Ok)?;
            return Ok(Lookup::Found { value, used: 0 });
        };
        let Some(frame) = session.called_frame(&instance)? else {
            let value = session.attribute(&instance, name)?;
            if let Some((value, used)) = past_json_blocks(&instance, &value, path) {
                return Ok(Lookup::Found { value, used });
            }
            let absent = path_to_empty_blocks(&instance.of.item.content, &value, path);
            session.has_met_empty_blocks.update(|has| has || absent.is_some());
            return Ok(
                match absent.filter(|used| self.doubts_empty_blocks || *used < path.len()) {
                    Some(used) => {
                        let address = instance.address();
                        let address =
                            address.iter().chain(path.iter().take(used)).cloned().collect();
                        Lookup::Found { value: awaited(address).into(), used }
                    }
                    None => Lookup::Found { value, used: 1 },
                },
            );
        };
        let declarations = &frame.folder.declarations;
        if let Some(item) = declarations.item(&["output".into(), name.clone().into()]) {
            return Ok(Lookup::Found {
                value: session.read(Job::Whole(Declared { frame, item }))?,
                used: 1,
            });
        }
        if self.sees_inside_calls && declarations.names_under(&[name.clone().into()]).is_some() {
            // Each call on the way takes a few frames of the stack.
            session.budget.limits.check_nesting(path.len())?;
            let is_secret = session.overrides.hides_all(&frame.address.join(name.clone()));
            return Ok(match (Names { frame: &frame, ..*self }).resolve(path, needs)? {
                Lookup::Found { value, used } => {
                    Lookup::Found { value: value.sensitive_if(is_secret), used }
                }
                missing => missing,
            });
        }
        if declarations.failures.is_some() {
            return Ok(Lookup::Found { value: Value::unknown(), used: 1 });
        }
        Ok(Lookup::Missing {
            matched: 0,
            names: declarations.names_under(&["output".into()]).cloned(),
        })
    }
}

/// Follows `path` past each `[0]` on an object of a JSON file, which may stand for a list of one
/// block. `value` is that of the first step.
fn past_json_blocks(
    instance: &Instance<'_>,
    value: &Value,
    path: &[PathStep],
) -> Option<(Value, usize)> {
    let code = instance.of.item.content.code(&path.first()?.key()?)?;
    let (mut value, mut found) =
        (Some(value).filter(|_| code.location.file().ends_with(".json"))?, None);
    for (step, used) in path.iter().skip(1).zip(2..) {
        match value.member(step) {
            Some(member) => value = member,
            None if *step == PathStep::Index(0) && value.as_mapping().is_some() => {
                found = Some((value.clone(), used))
            }
            None => break,
        }
    }
    found
}

/// How many steps of `path` lead to a list that `dynamic` blocks left empty. `value` is that of
/// the first step.
fn path_to_empty_blocks(
    mut content: &Content,
    mut value: &Value,
    path: &[PathStep],
) -> Option<usize> {
    for (level, steps) in path.chunks(2).enumerate() {
        let name = steps.first()?.key()?;
        let Form::Blocks(blocks) = &content.entry(&name)?.1.form else { return None };
        if level > 0 {
            value = value.known_entries()?.get(&name)?;
        }
        if value.exposed().as_sequence()?.is_empty() {
            return Some(2 * level + 1);
        }
        let index = steps.get(1)?;
        content = &blocks.get(index.index()?).or(blocks.last())?.content;
        value = value.exposed().member(index)?;
    }
    None
}

#[cold]
fn needs_index(address: &Path) -> Error {
    Error::invalid(format!("`{address}` has `count`, so it is a list of instances"))
        .with_help(format!("pick one with `{address}[0]`, or take all with `{address}[*]`"))
}

impl<'a> Session<'a> {
    /// `path` and `terraform`.
    pub fn built_in(&self, frame: &Frame<'a>, root: &str) -> Result<Option<Value>> {
        let text = |path: &std::path::Path| {
            Value::from(path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"))
        };
        let value = match root {
            "path" => Value::object([
                ("module", text(&frame.relative_path)),
                ("root", ".".into()),
                ("cwd", text(&self.folders.root.path)),
            ]),
            "terraform" | "tofu" => {
                let selected = self.sandbox.environment_variable("TF_WORKSPACE");
                let workspace = selected.unwrap_or_else(|| {
                    self.overrides.inputs.workspace.as_deref().unwrap_or("default").into()
                });
                let applying = if self.is_checking {
                    Unknown::new(Type::Bool).into()
                } else {
                    Value::from(false)
                };
                Value::object([("workspace", workspace), ("applying", applying)])
            }
            _ => return Ok(None),
        };
        self.overrides.or_computed(&Path::from_iter([root]), || Ok(value)).map(Some)
    }

    /// An object of all whose address begins with `start`, such as `var` or `data.aws_ami`.
    pub fn group(&self, frame: &Rc<Frame<'a>>, start: &Path) -> Result<Value> {
        let declarations = &frame.folder.declarations;
        if let Some(item) = declarations.item(start) {
            return self.read(Job::Whole(Declared { frame: frame.clone(), item }));
        }
        let names = declarations.names_under(start).map_or(&[][..], |names| names);
        self.budget.spend_members(names.len())?;
        let values =
            self.gather(names.iter().map(|name| self.group(frame, &start.join(name.clone()))))?;
        self.budget.admit(Value::object(names.iter().cloned().zip(values)))
    }
}
