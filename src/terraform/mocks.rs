//! Values for what only a provider could tell, in the blocks of a `.tfmock.hcl` file.

use foldhash::HashMap;

use super::content::File;
use super::gather::guarded;
use super::load::native_file;
use crate::error::{Error, Result};
use crate::eval::{Evaluator, Scope};
use crate::functions::BUILTINS;
use crate::limits::Limits;
use crate::options::Options;
use crate::state::{KeyedNames, Mode, names_of};
use crate::syntax::body::Body;
use crate::syntax::body::{Member, MemberKind};
use crate::value::{Text, Value};

#[derive(Clone, Default)]
pub(super) struct Mocks {
    of_types: HashMap<(Mode, Text), Value>,
    of_targets: HashMap<KeyedNames, Value>,
}

impl Mocks {
    pub fn is_empty(&self) -> bool {
        self.of_types.is_empty() && self.of_targets.is_empty()
    }

    /// The attributes for one instance: its type's, under those of its block, under its own.
    pub fn of(&self, ty: (Mode, Text), names: &KeyedNames) -> impl Iterator<Item = &(Text, Value)> {
        let block = Vec::from_iter(names.iter().map(|(name, _)| (name.clone(), None)));
        let mut in_instance = names.clone();
        in_instance.last_mut().into_iter().for_each(|last| last.1 = None);
        let all = [
            self.of_types.get(&ty),
            self.of_targets.get(&block),
            self.of_targets.get(&in_instance),
            self.of_targets.get(names),
        ];
        all.into_iter().flatten().filter_map(Value::as_mapping).flat_map(|entries| entries.iter())
    }

    pub fn add_file(&mut self, path: &std::path::Path, limits: &Limits) -> Result<()> {
        let (source, Body { members, errors, .. }) =
            native_file(path, &Options::new().limits(*limits))?;
        errors.map_or(Ok(()), |error| Err(guarded(error.in_source(&source), &source)))?;
        let mut scope = Scope::new();
        scope.set_limits(*limits);
        self.add_all(File(&source), members, &scope).map_err(|error| guarded(error, &source))
    }

    fn add_all(&mut self, file: File<'_>, members: Vec<Member>, scope: &Scope) -> Result<()> {
        Error::gather(members.into_iter().map(|member| self.add(file, member, scope))).map(drop)
    }

    fn add(
        &mut self,
        file: File<'_>,
        Member { name, kind, .. }: Member,
        scope: &Scope,
    ) -> Result<()> {
        let unknown = || {
            file.error("expected a `mock_data`, `mock_resource`, `override_data` or `override_resource` block", name.span)
        };
        let MemberKind::Block { labels, body } = kind else { return Err(unknown()) };
        let mode = if name.text.ends_with("_data") { Mode::Data } else { Mode::Managed };
        let (setting, content) = match name.text.as_str() {
            "mock_provider" => {
                return self.add_all(
                    file,
                    body.into_iter().filter(|it| it.name.text != "alias").collect(),
                    scope,
                );
            }
            "mock_data" | "mock_resource" => ("defaults", file.content(body)?),
            "override_data" | "override_resource" => ("values", file.content(body)?),
            _ => return Err(unknown()),
        };
        let is_setting = |other: &Text| {
            other == setting
                || other == "override_during"
                || other == "target" && setting == "values"
        };
        if let Some((other, argument)) = content.iter().find(|(other, _)| !is_setting(other)) {
            return Err(
                file.error(format!("this block has no setting `{other}`"), argument.location.span)
            );
        }
        let values = match content.code(setting) {
            Some(code) => {
                let budget = scope.budget(file.0.text.len() as u64);
                let value = Evaluator::new(code.code(), scope, &BUILTINS, &budget)
                    .run()
                    .map_err(|error| error.in_source(file.0))?;
                value.as_mapping().ok_or_else(|| {
                    file.error(
                        format!("`{setting}` must be a map of attributes"),
                        code.location.span,
                    )
                })?;
                value
            }
            None => Value::NULL,
        };
        if setting == "defaults" {
            let [ty] = file.labels(&name, labels)?;
            self.of_types.insert((mode, ty.text), values);
        } else {
            let target = content.code("target").and_then(|code| names_of(&code.ast));
            self.of_targets.insert(
                target.ok_or_else(|| {
                    file.error("this block needs an address as its `target`", name.span)
                })?,
                values,
            );
        }
        Ok(())
    }
}
