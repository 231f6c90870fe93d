//! Resources as `terraform show -json` prints a plan.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::resources::{Action, Output, Resource, Resources, spelt};
use crate::document::{Document, View};
use crate::error::{Diagnostic, Result};
use crate::formats::json;
use crate::source::Location;
use crate::state::InstanceKey;
use crate::value::{PathStep, Text, Type, Value};

const FORMAT_VERSION: &str = "1.2";
/// That of the language that is read.
const TERRAFORM_VERSION: &str = "1.15.0";

/// An object of the fields that are there.
pub(super) fn fields<const N: usize>(all: [(&str, Option<Value>); N]) -> Value {
    Value::object(all.into_iter().filter_map(|(name, value)| Some((name, value?))))
}

pub(super) fn some(value: impl Into<Value>) -> Option<Value> {
    Some(value.into())
}

impl Resources {
    /// Terraform's plan representation, with our additions. As there, sensitive values are in the
    /// clear, with masks beside them.
    pub fn to_json(&self) -> Result<String> {
        let mut writer = Writer { resources: self, ranges: HashMap::default() };
        let variables = self.variables.iter().filter(|(_, it)| it.is_wholly_known());
        let outputs = self.outputs.iter().filter(|it| it.action != Action::Delete);
        let planned = fields([
            (
                "outputs",
                some(Value::object(outputs.map(|it| (it.name.as_str(), planned_output(it))))),
            ),
            (
                "root_module",
                some(planned_module(
                    &Vec::from_iter(self.instances.iter().filter(|it| it.action != Action::Delete)),
                    0,
                )),
            ),
        ]);
        let unresolved = self.unresolved.iter().map(|call| {
            // With no mask to go by, a reader would take a secret for any other value.
            let arguments = call.arguments.map_parts(|it| {
                if it.contains_sensitive() { Value::unknown() } else { it.clone() }
            });
            fields([
                ("address", some(&*call.address)),
                ("source", Some(call.source.as_deref().map_or(Value::NULL, Value::from))),
                ("arguments", some(known(&arguments))),
            ])
        });
        let plan = fields([
            ("format_version", some(FORMAT_VERSION)),
            ("terraform_version", some(TERRAFORM_VERSION)),
            (
                "variables",
                some(Value::object(
                    variables
                        .map(|(name, it)| (name.clone(), fields([("value", some(known(it)))]))),
                )),
            ),
            ("planned_values", some(planned)),
            (
                "resource_changes",
                some(Value::tuple(self.instances.iter().map(|it| writer.resource(it)))),
            ),
            (
                "output_changes",
                some(Value::object(
                    self.outputs.iter().map(|it| (it.name.as_str(), output_change(it))),
                )),
            ),
            ("configuration", some(self.configuration.clone())),
            ("unresolved_modules", some(Value::tuple(unresolved))),
            (
                "diagnostics",
                some(Value::tuple(
                    self.diagnostics
                        .iter()
                        .map(|it| writer.diagnostic(it))
                        .collect::<Result<Vec<_>>>()?,
                )),
            ),
            ("errored", some(self.has_errors())),
        ]);
        json::write_part(View::of_value(&plan), false).map(|text| text + "\n")
    }
}

struct Writer<'a> {
    resources: &'a Resources,
    /// All instances of a block have the same. They go by the file's address in memory, and the span.
    ranges: HashMap<(usize, std::ops::Range<usize>), Value>,
}

impl Writer<'_> {
    fn range(&mut self, location: &Location) -> Value {
        let new = || {
            let (file, end) = (location.file_from(&self.resources.folder), location.end());
            let numbers = [
                ("line", location.line()),
                ("column", location.column()),
                ("end_line", end.line()),
                ("end_column", end.column()),
            ];
            Value::object(
                numbers
                    .map(|(name, it)| (name, Value::from(it)))
                    .into_iter()
                    .chain([("file", file.into())]),
            )
        };
        self.ranges
            .entry((std::sync::Arc::as_ptr(&location.source).addr(), location.span.range()))
            .or_insert_with(new)
            .clone()
    }

    fn diagnostic(&mut self, diagnostic: &Diagnostic) -> Result<Value> {
        let own = Document::from_serialize(diagnostic)?.to_value();
        Ok(joined(&own, fields([("range", diagnostic.location().map(|it| self.range(it)))])))
    }

    fn resource(&mut self, resource: &Resource) -> Value {
        let Resource { before, after, .. } = resource;
        let change = fields([
            ("actions", some(Value::tuple([resource.action.to_string()]))),
            ("before", some(known(before))),
            ("after", some(known(after))),
            (
                "after_unknown",
                some(if after.is_wholly_known() { fields([]) } else { unknown_mask(after) }),
            ),
            ("before_sensitive", some(sensitive_mask(before))),
            ("after_sensitive", some(sensitive_mask(after))),
        ]);
        let ranges = Value::object(
            resource.ranges.iter().map(|(path, it)| (path.to_string(), self.range(it))),
        );
        let rest = fields([
            ("module_address", resource.module_address.as_deref().map(Value::from)),
            ("previous_address", resource.previous_address.as_deref().map(Value::from)),
            ("change", some(change)),
            ("range", resource.location.as_ref().map(|it| self.range(it))),
            ("ranges", some(ranges)),
            ("references", some(Value::tuple(resource.references.iter().map(String::as_str)))),
            ("instances_known", some(resource.instances_known)),
        ]);
        joined(&identity(resource), rest)
    }
}

fn joined(first: &Value, second: Value) -> Value {
    Value::object(
        [first, &second]
            .into_iter()
            .filter_map(Value::as_mapping)
            .flat_map(|it| it.iter().cloned()),
    )
}

fn identity(resource: &Resource) -> Value {
    let index = resource.index.as_ref().map(|step| match step {
        PathStep::Index(index) => Value::from(*index),
        other => other.key().unwrap_or_default().into(),
    });
    fields([
        ("address", some(&*resource.address)),
        ("mode", some(if resource.is_data { "data" } else { "managed" })),
        ("type", some(&*resource.type_name)),
        ("name", some(&*resource.name)),
        ("index", index),
        ("provider_name", some(&*resource.provider)),
    ])
}

/// The module whose address is the first `depth` names of each of `resources`.
fn planned_module(resources: &[&Resource], depth: usize) -> Value {
    let (mut own, mut children) =
        (Vec::new(), BTreeMap::<&[(Text, Option<InstanceKey>)], Vec<&Resource>>::new());
    for resource in resources {
        match resource.names.get(depth..) {
            Some([(word, _), _, _, _, ..]) if word == "module" => {
                children.entry(&resource.names[..depth + 2]).or_default().push(resource)
            }
            _ => {
                let values = [
                    ("schema_version", some(0)),
                    ("values", (!resource.after.is_null()).then(|| known(&resource.after))),
                    ("sensitive_values", some(sensitive_mask(&resource.after))),
                ];
                own.push(joined(&identity(resource), fields(values)));
            }
        }
    }
    let children =
        Vec::from_iter(children.values().map(|inside| planned_module(inside, depth + 2)));
    let list = |items: Vec<Value>| (!items.is_empty()).then(|| Value::tuple(items));
    let address =
        resources.first().filter(|_| depth > 0).map(|first| spelt(&first.names[..depth]).into());
    fields([("address", address), ("resources", list(own)), ("child_modules", list(children))])
}

fn planned_output(Output { after, .. }: &Output) -> Value {
    let value = Some(after).filter(|it| it.is_wholly_known());
    fields([
        ("sensitive", some(after.contains_sensitive())),
        ("type", value.map(|it| type_of(&it.ty()))),
        ("value", value.map(known)),
    ])
}

fn output_change(Output { action, before, after, .. }: &Output) -> Value {
    let is_sensitive = before.contains_sensitive() || after.contains_sensitive();
    fields([
        ("actions", some(Value::tuple([action.to_string()]))),
        ("before", some(known(before))),
        ("after", (!is_absent(after)).then(|| known(after))),
        (
            "after_unknown",
            some(if after.is_wholly_known() { false.into() } else { unknown_mask(after) }),
        ),
        ("before_sensitive", some(is_sensitive)),
        ("after_sensitive", some(is_sensitive)),
    ])
}

fn type_of(ty: &Type) -> Value {
    let inner = match ty {
        Type::Dynamic => return "dynamic".into(),
        Type::Tuple(types) => Value::tuple(types.iter().map(type_of)),
        _ if let Some(attributes) = ty.attributes() => {
            Value::object(attributes.iter().map(|(name, it)| (name.clone(), type_of(it))))
        }
        _ if let Some(element) = ty.element() => type_of(element),
        _ => return ty.keyword().into(),
    };
    Value::tuple([ty.keyword().into(), inner])
}

/// Whether JSON can show nothing of it.
fn is_absent(value: &Value) -> bool {
    value.is_unknown() && value.known_entries().is_none()
        || value.exposed().as_number().is_some_and(|it| !it.is_finite())
}

/// `value` without its unknowns. One in a list is null, so that the others keep their places.
pub(super) fn known(value: &Value) -> Value {
    match value.exposed() {
        plain if plain.is_wholly_known() && json::can_hold(plain) => plain.clone(),
        Value::Sequence(items) => Value::tuple(items.iter().map(known)),
        other => other.known_entries().map_or(Value::NULL, |entries| {
            Value::object(
                entries
                    .iter()
                    .filter(|(_, it)| !is_absent(it))
                    .map(|(name, it)| (name.clone(), known(it))),
            )
        }),
    }
}

/// The shape of `value`, with `true` for each part that `is_marked`. A map leaves out what is `false`.
fn mask(value: &Value, is_marked: fn(&Value) -> bool) -> Value {
    match value.exposed() {
        _ if is_marked(value) => true.into(),
        Value::Sequence(items) => Value::tuple(items.iter().map(|it| mask(it, is_marked))),
        other if let Some(entries) = other.known_entries() => Value::object(
            entries
                .iter()
                .map(|(name, it)| (name.clone(), mask(it, is_marked)))
                .filter(|(_, it)| it.as_bool() != Some(false)),
        ),
        Value::Unknown(unknown) if unknown.ty().is_sequence() => Value::tuple(Vec::<Value>::new()),
        Value::Unknown(unknown) if unknown.ty().is_mapping() => fields([]),
        _ => false.into(),
    }
}

fn unknown_mask(value: &Value) -> Value {
    mask(value, is_absent)
}

fn sensitive_mask(value: &Value) -> Value {
    mask(value, Value::is_sensitive)
}
