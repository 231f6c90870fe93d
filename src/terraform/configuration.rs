//! The `configuration` of a plan: the modules as they are written, and the settings of the providers.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::blocks::iterator;
use super::content::{Content, Form, ModuleExpr};
use super::declarations::{Item, ItemKind};
use super::plan_json::{fields, known, some};
use super::providers::{full_name, key_of};
use super::resources::spelt;
use super::session::{Declared, Frame, Instance, Session};
use crate::code::Reference;
use crate::error::Result;
use crate::eval::Local;
use crate::state::Mode;
use crate::value::{PathStep, Quoted, Text, Value};

pub(super) fn configuration(session: &Session<'_>) -> Result<Value> {
    let mut writer = Writer { session, providers: BTreeMap::new() };
    let root = writer.module(&session.root)?;
    Ok(fields([
        ("provider_config", some(Value::object(writer.providers))),
        ("root_module", some(root)),
    ]))
}

struct Writer<'s, 'a> {
    session: &'s Session<'a>,
    providers: BTreeMap<String, Value>,
}

/// Gives a setting's value, where its references are to be followed.
type Evaluate<'e> = Option<&'e dyn Fn(&ModuleExpr) -> Option<Value>>;

impl<'a> Writer<'_, 'a> {
    fn module(&mut self, frame: &Rc<Frame<'a>>) -> Result<Value> {
        let declarations = &frame.folder.declarations;
        self.session.budget.spend_members(declarations.items.len())?;
        self.add_providers(frame);
        let (mut resources, mut variables, mut outputs, mut calls) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for item in &declarations.items {
            let setting = |name| {
                item.settings.code(name).and_then(|code| self.session.constant(code.code()).ok())
            };
            let [description, sensitive] =
                ["description", "sensitive"].map(|name| (name, setting(name)));
            match (item.kind, item.resource_type()) {
                (ItemKind::Variable, _) => {
                    let default = setting("default")
                        .map(|it| known(&it).sensitive_if(item.may_be_sensitive()));
                    variables
                        .push((item.name(), fields([("default", default), description, sensitive])))
                }
                (ItemKind::Output, _) => outputs.push((
                    item.name(),
                    fields([("expression", self.setting(item, "value")), description, sensitive]),
                )),
                (ItemKind::Call(_), _) => {
                    calls.push((item.name(), self.call(Declared { frame: frame.clone(), item })?))
                }
                (_, Some((mode, ty))) => {
                    resources.push((item.address.to_string(), self.resource(frame, item, mode, ty)))
                }
                _ => {}
            }
        }
        resources.sort_by(|(a, _), (b, _)| a.cmp(b));
        let map =
            |entries: Vec<(Text, Value)>| (!entries.is_empty()).then(|| Value::object(entries));
        let resources =
            (!resources.is_empty()).then(|| Value::tuple(resources.into_iter().map(|(_, it)| it)));
        Ok(fields([
            ("resources", resources),
            ("variables", map(variables)),
            ("outputs", map(outputs)),
            ("module_calls", map(calls)),
        ]))
    }

    fn resource(&mut self, frame: &Frame<'a>, item: &Item, mode: Mode, ty: Text) -> Value {
        let name = key_of(item);
        let own = std::iter::successors(Some(frame), |it| Some(&*it.caller.as_ref()?.of.frame))
            .map(|it| provider_key(it, &name));
        let key = own
            .into_iter()
            .find(|key| self.providers.contains_key(key))
            .unwrap_or_else(|| name.clone());
        let implied = || {
            fields([
                ("name", some(name.split('.').next().unwrap_or_default())),
                ("full_name", some(full_name(&frame.folder.declarations, &name))),
            ])
        };
        self.providers.entry(key.clone()).or_insert_with(implied);
        let names =
            Vec::from_iter(item.address.iter().filter_map(PathStep::key).map(|name| (name, None)));
        fields([
            ("address", some(spelt(&names))),
            ("mode", some(if mode == Mode::Data { "data" } else { "managed" })),
            ("type", some(ty)),
            ("name", some(item.name())),
            ("provider_config_key", some(key)),
            ("expressions", self.expressions(&item.content, None)),
            ("schema_version", some(0)),
            ("count_expression", self.setting(item, "count")),
            ("for_each_expression", self.setting(item, "for_each")),
            ("depends_on", depends_on(item)),
        ])
    }

    fn call(&mut self, of: Declared<'a>) -> Result<Value> {
        let (session, item) = (self.session, of.item);
        let first = session
            .worklist
            .drive(session, || session.instances(&of))
            .unwrap_or_default()
            .into_iter()
            .next();
        let source = session.source(&of).ok().flatten();
        // With no instance, there is still a module.
        let instance = first.unwrap_or(Instance { of, expansion: Value::unknown(), position: 0 });
        let frame = session.called_frame(&instance).ok().flatten().filter(|it| !it.is_in_loop());
        Ok(fields([
            ("source", source.map(Value::from)),
            ("expressions", self.expressions(&item.content, None)),
            ("count_expression", self.setting(item, "count")),
            ("for_each_expression", self.setting(item, "for_each")),
            ("module", Some(frame.map_or(Ok(fields([])), |frame| self.module(&frame))?)),
            ("version_constraint", item.meta.text("version").map(Value::from)),
            ("depends_on", depends_on(item)),
        ]))
    }

    fn add_providers(&mut self, frame: &Rc<Frame<'a>>) {
        let (session, declarations) = (self.session, &frame.folder.declarations);
        let each = iterator(Value::unknown(), &Value::unknown());
        let evaluate = |code: &ModuleExpr| {
            let value = session.drive(|| {
                session.evaluate(
                    frame,
                    code,
                    Some(&Local { name: "each", value: &each, outer: None }),
                )
            });
            value.map_err(|error| session.report(error, frame.is_uncertain)).ok()
        };
        for block in declarations.blocks("provider") {
            let alias = block.content.text("alias");
            let name = alias.map_or_else(
                || block.label.to_string(),
                |alias| format!("{}.{alias}", block.label),
            );
            let settings = self.expressions(&block.content, Some(&evaluate)).and_then(|all| {
                let own = all
                    .as_mapping()?
                    .iter()
                    .filter(|(name, _)| !matches!(name.as_str(), "alias" | "version" | "for_each"));
                Some(Value::object(own.cloned()))
            });
            let provider = fields([
                ("name", some(block.label.clone())),
                ("full_name", some(full_name(declarations, &name))),
                ("alias", alias.map(Value::from)),
                ("module_address", module_address(frame).map(Value::from)),
                ("expressions", settings),
            ]);
            self.providers.insert(provider_key(frame, &name), provider);
        }
    }

    fn setting(&self, item: &Item, name: &str) -> Option<Value> {
        item.settings.code(name).map(|code| self.expression(code, None))
    }

    /// As in Terraform, `dynamic` blocks are left out.
    fn expressions(&self, content: &Content, evaluate: Evaluate<'_>) -> Option<Value> {
        let entries = content.iter().filter_map(|(name, argument)| match &argument.form {
            Form::Code(code) => Some((name.clone(), self.expression(code, evaluate))),
            Form::Blocks(blocks) => {
                let written = blocks.iter().filter(|it| it.dynamic.is_none());
                let written = Vec::from_iter(written.map(|it| {
                    self.expressions(&it.content, evaluate).unwrap_or_else(|| fields([]))
                }));
                (!written.is_empty()).then(|| (name.clone(), Value::tuple(written)))
            }
        });
        (!content.is_empty()).then(|| Value::object(entries))
    }

    fn expression(&self, code: &ModuleExpr, evaluate: Evaluate<'_>) -> Value {
        let mut references = Vec::new();
        code.code().for_each_reference(|it| add_references(it, &mut references));
        let value = match evaluate {
            Some(evaluate) => evaluate(code),
            None => {
                references.is_empty().then(|| self.session.constant(code.code()).ok()).flatten()
            }
        };
        // No mask says here what is sensitive.
        let constant = value
            .filter(|it| it.is_wholly_known() && !it.contains_sensitive())
            .map(|it| known(&it));
        fields([
            ("constant_value", constant),
            ("references", (!references.is_empty()).then(|| Value::tuple(references))),
        ])
    }
}

fn module_address(frame: &Frame<'_>) -> Option<String> {
    let names = frame.caller.as_ref()?.keyed_names().into_iter().map(|(name, _)| (name, None));
    Some(spelt(&Vec::from_iter(names)))
}

fn provider_key(frame: &Frame<'_>, name: &str) -> String {
    module_address(frame).map_or_else(|| name.into(), |module| format!("{module}:{name}"))
}

fn depends_on(item: &Item) -> Option<Value> {
    Some(Value::tuple(item.meta.code("depends_on")?.items().iter().map(ToString::to_string)))
}

/// Adds a reference, and each start of it down to what it names, longest first.
fn add_references(Reference { code, steps }: Reference<'_>, references: &mut Vec<Value>) {
    let (mut text, mut starts) = (String::new(), Vec::new());
    for (step, op) in steps
        .iter()
        .take_while(|it| !it.is_splat())
        .map_while(|it| Some((code.literal_step(it)?, it)))
    {
        match step {
            PathStep::Key(name) if op.is_dotted() => {
                text.extend([if text.is_empty() { "" } else { "." }, &name])
            }
            PathStep::Key(key) => text += &format!("[{}]", Quoted(&key)),
            other => text += &format!("[{}]", other.key().unwrap_or_default()),
        }
        starts.push(Value::from(text.as_str()));
    }
    let named = if text.starts_with("data.") || text.starts_with("ephemeral.") { 3 } else { 2 };
    references
        .extend(starts.split_off(named.min(starts.len()).saturating_sub(1)).into_iter().rev());
}
