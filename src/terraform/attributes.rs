//! The attributes of an instance: what is written, over the state, over the mocks.

use std::sync::Arc;

use super::content::{Argument, Form};
use super::declarations::Item;
use super::overrides::{awaited, open_object};
use super::recorded::{completed, is_same, with_marks_of, with_part_of};
use super::schema::{Schema, TERRAFORM_DATA};
use super::session::{Instance, Job, Session};
use crate::code::Code;
use crate::error::Result;
use crate::state::Mode;
use crate::value::{Origin, Path, Text, Unknown, Value};

pub(super) fn is_terraform_data(item: &Item) -> bool {
    item.resource_type().is_some_and(|(mode, ty)| mode == Mode::Managed && ty == TERRAFORM_DATA)
}

impl<'a> Session<'a> {
    pub fn schema(&self, item: &Item) -> Result<Option<Arc<Schema>>> {
        item.resource_type()
            .map_or(Ok(None), |(mode, ty)| self.overrides.inputs.schemas.of(mode, ty))
    }

    /// An instance with what is known of it from outside, and these of its arguments.
    pub fn with_arguments(
        &self,
        instance: &Instance<'a>,
        address: &Path,
        written: impl ExactSizeIterator<Item = &'a (Text, Argument)>,
    ) -> Result<Value> {
        let (schema, is_whole) =
            (self.schema(instance.of.item)?, written.len() == instance.written().len());
        let written = written.map(|entry| {
            self.read(Job::Argument(instance.clone(), entry)).map(|value| (entry.0.clone(), value))
        });
        let written = self.gather(written)?.into_iter().filter(|(_, value)| !value.is_null());
        let mut known = self.overrides.attributes(address, self.unwritten(instance, address)?);
        known.extend(written);
        self.budget.spend_members(known.len() + address.len())?;
        for (name, value) in &mut known {
            schema
                .iter()
                .filter_map(|it| it.fields.get(name))
                .for_each(|field| *value = field.as_read(value));
        }
        Ok(if is_whole && is_terraform_data(instance.of.item) {
            Value::object(known)
        } else {
            open_object(address.clone(), known)
        })
    }

    /// What the mocks and the state have for an instance, the weakest first.
    pub fn unwritten(&self, instance: &Instance<'a>, address: &Path) -> Result<Vec<(Text, Value)>> {
        let mut known = self.mocked(instance);
        if is_terraform_data(instance.of.item) {
            for name in ["id", "input", "output", "triggers_replace"].map(Text::from) {
                let value = self.of_terraform_data(instance, address, &name)?;
                let is_mocked =
                    value.is_unknown() && known.iter().any(|(mocked, _)| *mocked == name);
                known.extend((!is_mocked).then_some((name, value)));
            }
        } else if let Some(recorded) =
            self.overrides.recorded(address).and_then(Value::known_entries)
        {
            known.extend(recorded.iter().cloned());
        }
        Ok(known)
    }

    fn mocked(&self, instance: &Instance<'a>) -> Vec<(Text, Value)> {
        let mocks = &self.overrides.inputs.mocks;
        let ty = instance.of.item.resource_type().filter(|_| !mocks.is_empty());
        ty.map(|ty| mocks.of(ty, &instance.keyed_names()).cloned().collect()).unwrap_or_default()
    }

    /// The value of an argument, or null if it is not written.
    pub fn written(&self, instance: &Instance<'a>, name: &str) -> Result<Value> {
        instance
            .written_entry(name)
            .map_or(Ok(Value::NULL), |entry| self.read(Job::Argument(instance.clone(), entry)))
    }

    /// One attribute, without the others. Null leaves it to the provider, as leaving it out does.
    pub fn attribute(&self, instance: &Instance<'a>, name: &Text) -> Result<Value> {
        let schema = self.schema(instance.of.item)?;
        let field = schema.as_deref().map(|schema| schema.field(name)).transpose()?;
        let as_read = |value: Value| field.map_or(value.clone(), |field| field.as_read(&value));
        let written = self.written(instance, name)?;
        if !written.is_null() {
            return Ok(as_read(written));
        }
        let owner = instance.address();
        let address = owner.join(name.clone());
        self.budget.spend_members(address.len())?;
        let value = self.overrides.or_computed(&address, || {
            let own = match is_terraform_data(instance.of.item) {
                true => Some(self.of_terraform_data(instance, &owner, name)?),
                false => self
                    .overrides
                    .recorded(&owner)
                    .and_then(|it| it.get(name))
                    .cloned()
                    .inspect(|_| self.note_state_read(instance, name)),
            };
            let mocked = || {
                self.mocked(instance)
                    .into_iter()
                    .rfind(|(mocked, _)| mocked == name)
                    .map(|(_, it)| it)
            };
            let known =
                own.clone().filter(|it| !it.is_unknown()).or_else(mocked).or(own).map(as_read);
            Ok(known.unwrap_or_else(|| {
                field.map_or_else(
                    || awaited(address.clone()).into(),
                    |field| field.awaited(&address),
                )
            }))
        })?;
        self.overrides.marked(&instance.of.frame.address, &address, value, self.budget)
    }

    /// What `terraform_data` gives an attribute that is not written.
    fn of_terraform_data(
        &self,
        instance: &Instance<'a>,
        owner: &Path,
        name: &str,
    ) -> Result<Value> {
        let unknown = |ty| Unknown::new(ty).with_origin(Origin::input(owner.join(name)));
        let recorded = |name: &str| -> Result<Option<&Value>> {
            let Some(all) = self.overrides.recorded(owner) else { return Ok(None) };
            Ok(if self.is_replaced(instance, all)? {
                None
            } else {
                Some(all.get(name).unwrap_or(&Value::NULL))
            })
        };
        Ok(match name {
            "id" => recorded(name)?
                .cloned()
                .unwrap_or_else(|| unknown(crate::value::Type::String).not_null().into()),
            "output" => {
                let input = self.attribute(instance, &"input".into())?;
                match recorded("input")? {
                    Some(old) if is_same(&input, old) => {
                        recorded(name)?.cloned().unwrap_or(Value::NULL)
                    }
                    None if input.is_null() => Value::NULL,
                    _ => unknown(input.ty()).into(),
                }
            }
            _ if self.ignored(instance.of.item, name).any(|(inside, _)| inside.is_empty()) => self
                .overrides
                .recorded(owner)
                .and_then(|all| all.get(name))
                .cloned()
                .unwrap_or(Value::NULL),
            _ => Value::NULL,
        })
    }

    /// The parts of the argument `name` that `ignore_changes` lists, each as a path inside it, and
    /// whether that ends in brackets.
    pub fn ignored<'i>(
        &self,
        item: &'i Item,
        name: &'i str,
    ) -> impl Iterator<Item = (Path, bool)> + use<'i> {
        let listed = item.meta.code("ignore_changes").map_or(&[][..], |code| code.items());
        listed.iter().filter_map(move |expr| {
            let mut path: Option<Path> = None;
            Code::of(expr)
                .for_each_reference(|it| _ = path.get_or_insert_with(|| it.literal_path()));
            // Terraform 0.11 had them in quotes.
            let quoted = || {
                if let crate::code::ast::ExprKind::Literal(text) = &expr.kind {
                    text.as_str()?.parse().ok()
                } else {
                    None
                }
            };
            let path = path.or_else(quoted)?;
            let (first, inside) = path.split_first()?;
            (path == "all" || first.matches(&name.into())).then(|| {
                (
                    inside.into(),
                    expr.as_reference()
                        .and_then(|(_, steps)| steps.last())
                        .is_some_and(|it| !it.kind.is_dotted()),
                )
            })
        })
    }

    pub fn argument(
        &self,
        instance: &Instance<'a>,
        name: &Text,
        argument: &Argument,
    ) -> Result<Value> {
        let (owner, item) = (instance.address(), instance.of.item);
        let (mut address, schema) = (owner.join(name.clone()), self.schema(item)?);
        let field = schema.as_deref().map(|schema| schema.writable(name)).transpose()?;
        let mut value = instance.with_locals(|locals| {
            self.form(&instance.of.frame, &argument.form, &mut address, locals)
        })?;
        let all = self.overrides.recorded(&owner);
        let recorded = all.and_then(|all| all.get(name));
        if let (Form::Blocks(blocks), Some(recorded), None) = (&argument.form, recorded, field) {
            value = completed(&value, blocks, recorded, self.budget)?;
        }
        if let Some(field) = field {
            value = field.conformed(&value, &mut address, self.budget)?;
        }
        // A provider may turn a list into a set, or fill in a block.
        if self.is_checking && !is_terraform_data(item) {
            return Ok(field.map_or_else(Value::unknown, |field| field.awaited(&address)));
        }
        let (Some(all), Some(recorded)) = (all, recorded) else { return Ok(value) };
        for (mut inside, ends_in_brackets) in self.ignored(item, name) {
            // A key in brackets picks from a map only. Of an object that no provider converts, all is ignored.
            let around = inside.split_last().and_then(|(_, outer)| {
                outer.iter().try_fold(&value, |it, step| it.exposed().member(step))
            });
            if is_terraform_data(item)
                && ends_in_brackets
                && around.and_then(|it| it.exposed().as_mapping()).is_some_and(|it| it.is_object())
            {
                inside.pop();
            }
            // What is replaced starts from what is written.
            if !(is_terraform_data(item) && name == "input" && self.is_replaced(instance, all)?) {
                self.budget.spend_walk(&value)?;
                value = with_part_of(&value, recorded, &inside);
            }
        }
        if recorded.contains_sensitive() {
            self.budget.spend_walk(&value)?;
        }
        Ok(with_marks_of(&value, recorded))
    }
}
