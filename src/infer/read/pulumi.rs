//! The output of `pulumi stack export`, and the checkpoint files of a local backend.

use std::collections::{HashMap, HashSet};

use super::build::built;
use crate::document::{Document, Key, Node, Shape, Tree, View};
use crate::error::{Error, Result};
use crate::formats::json;
use crate::infer::inventory::{ID, Inventory, Resource, Rule, Sharing};
use crate::limits::Limits;
use crate::source::SourceMap;
use crate::state::Part;
use crate::value::{Path, PathStep, Text, Value};

const DEPLOYMENT: &str = "deployment";
const CHECKPOINT: &str = "checkpoint";

/// The key that makes a map stand for something else: a secret, an asset, a resource.
const SIGNATURE: &str = "4dabf18193072939515e22adb298388d";
const SECRET_SIGNATURE: &str = "1b47061264138c4ac30d75fd1eb44270";

pub(super) fn is_meant(root: Part<'_>) -> bool {
    root.get(DEPLOYMENT).or(root.get(CHECKPOINT)).is_some()
}

pub(super) fn read(root: Part<'_>, limits: &Limits) -> Result<Inventory> {
    let mut inventory = Inventory::default();
    let mut long_addresses = Vec::new();
    let (mut parents, mut components) = (HashMap::new(), HashSet::new());
    let mut read = |deployment: Part<'_>| {
        deployment.for_each_in("resources", |entry| {
            let urn = entry.required("urn", Urn::read)?;
            parents.extend(
                entry
                    .optional("parent", Part::text)?
                    .map(|parent| (urn.whole.clone(), parent.clone())),
            );
            components.extend(
                (entry.get("custom").and_then(Part::scalar) != Some(&true.into())
                    && !is_live_resource(entry, &urn))
                .then(|| urn.whole.clone()),
            );
            if is_live_resource(entry, &urn) {
                let resource = resource(entry, &urn, &mut inventory, limits)?;
                inventory.resources.push(resource);
                long_addresses.push([urn.types, urn.name].map(Text::from));
            }
            Ok(())
        })
    };
    match root.get(DEPLOYMENT) {
        Some(_) => root.required(DEPLOYMENT, read)?,
        // A stack that was never deployed has no `latest`.
        None => {
            _ = root.required(CHECKPOINT, |checkpoint| checkpoint.optional("latest", &mut read))?
        }
    }
    let around = |urn: &Text| {
        let ancestors = std::iter::successors(parents.get(urn), |parent| parents.get(*parent));
        Some((
            urn.clone(),
            ancestors.take(limits.nesting.into()).find(|it| components.contains(*it))?.clone(),
        ))
    };
    inventory.components = parents.keys().filter_map(around).collect();
    // A name need only be unique among the resources whose parents have the same types.
    let mut counts: HashMap<Path, usize> = HashMap::new();
    for resource in &inventory.resources {
        *counts.entry(resource.address.clone()).or_default() += 1;
    }
    for (resource, long) in inventory.resources.iter_mut().zip(long_addresses) {
        if counts.get(&resource.address) != Some(&1) {
            resource.address = Path::from_iter(long);
        }
    }
    Ok(inventory)
}

/// `urn:pulumi:STACK::PROJECT::TYPES::NAME`.
struct Urn<'a> {
    whole: &'a Text,
    /// The types of the parents and its own, with `$` between them.
    types: &'a str,
    name: &'a str,
}

impl<'a> Urn<'a> {
    fn read(urn: Part<'a>) -> Result<Self> {
        let whole = urn.text()?;
        let mut parts = whole.splitn(4, "::").skip(2);
        match (parts.next(), parts.next()) {
            (Some(types), Some(name)) => Ok(Self { whole, types, name }),
            _ => Err(urn.error("expected a URN, like `urn:pulumi:STACK::PROJECT::TYPE::NAME`")),
        }
    }

    fn own_type(&self) -> &'a str {
        self.types.rsplit('$').next().unwrap_or_default()
    }
}

/// The stack, components and providers only repeat the values of the resources that really exist.
fn is_live_resource(entry: Part<'_>, urn: &Urn<'_>) -> bool {
    let flag = |name| entry.get(name).and_then(Part::scalar).and_then(Value::as_bool);
    flag("custom") != Some(false)
        && flag("delete") != Some(true)
        && urn.own_type() != "pulumi:pulumi:Stack"
        && !urn.own_type().starts_with("pulumi:providers:")
}

fn resource(
    entry: Part<'_>,
    urn: &Urn<'_>,
    inventory: &mut Inventory,
    limits: &Limits,
) -> Result<Resource> {
    let properties = |name, side| {
        let decoder = Decoder { side, limits };
        built(|tree| {
            let read =
                |map| decoder.node(tree, Part::map(map)?.view, 0).map_err(|error| map.blame(error));
            Ok(entry.optional(name, read)?.unwrap_or_else(Node::blank))
        })
    };
    let outputs = properties("outputs", Side::Outputs)?;
    let outputs = outputs.view().entries().map(|(key, output)| (key.text, output.to_value()));
    let id = entry.optional(ID, Part::text)?.map(|id| (ID, id.clone().into()));
    let dependencies = entry.optional("dependencies", urns)?.unwrap_or_default();
    let of_inputs = entry.optional("propertyDependencies", |all| {
        let listed = all
            .map()?
            .view
            .entries()
            .filter(|(_, list)| !list.as_value().is_some_and(Value::is_null));
        let rule = |(name, list): (Key<'_>, _)| {
            Ok((name.text.into(), inventory.add_rule(Rule::Only(urns(all.with_view(list))?))))
        };
        listed.map(rule).collect::<Result<HashMap<Text, usize>>>()
    })?;
    Ok(Resource {
        address: Path::from_iter([urn.own_type(), urn.name]),
        group: urn.whole.clone(),
        rule: inventory.add_dependencies(dependencies),
        sharing: Sharing { by_inputs: true, by_key: of_inputs.is_none() },
        rules_of_inputs: of_inputs,
        inputs: properties("inputs", Side::Inputs)?,
        outputs: Value::object(outputs.chain(id)),
        span: entry.view.span,
    })
}

fn urns(list: Part<'_>) -> Result<Vec<Text>> {
    let mut urns = Vec::new();
    list.for_each(|urn| urn.text().map(|urn| urns.push(urn.clone()))).map(|()| urns)
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Inputs,
    Outputs,
}

/// Opens the secrets among properties, and drops the engine's own entries.
struct Decoder<'a> {
    side: Side,
    limits: &'a Limits,
}

impl Decoder<'_> {
    fn node(&self, tree: &mut Tree, view: View<'_>, depth: usize) -> Result<Node> {
        self.limits.check_nesting(depth)?;
        match text_in(view, SIGNATURE) {
            Some(signature) if depth > 0 => self.special(tree, view, signature, depth),
            _ => tree.rebuilt(view, |tree, step, member| match step {
                PathStep::Key(key) if key == "__defaults" => Ok(None),
                PathStep::Key(key) if depth == 0 && key.starts_with("__") => Ok(None),
                _ => self.node(tree, member, depth + 1).map(Some),
            }),
        }
    }

    #[inline(never)]
    fn special(
        &self,
        tree: &mut Tree,
        view: View<'_>,
        signature: &str,
        depth: usize,
    ) -> Result<Node> {
        let is_secret = signature == SECRET_SIGNATURE;
        let node = match text_in(view, "plaintext") {
            Some(text) if is_secret => {
                self.node(tree, self.parsed(text, depth)?.view(), depth + 1)?
            }
            // The strings inside are an encoding, which no input should be taken to refer to.
            _ if self.side == Side::Outputs => Node::scalar(Value::NULL, view.span),
            _ => tree.copied(view),
        };
        Ok(node.secret_if(is_secret))
    }

    fn parsed(&self, plaintext: &str, depth: usize) -> Result<Document> {
        let mut limits = *self.limits;
        limits.nesting = limits.nesting.saturating_sub(depth.try_into().unwrap_or(u16::MAX));
        // The reader's own message could quote the secret.
        built(|tree| {
            json::read(plaintext, json::Dialect::Strict, tree, &SourceMap::default(), &limits)
        })
        .map_err(|_| {
            Error::format("the `plaintext` of a secret in here is not JSON within the limits")
        })
    }
}

fn text_in<'a>(map: View<'a>, name: &str) -> Option<&'a str> {
    let (_, field) = map.entries().find(|(key, _)| key.text == name)?;
    if let Shape::Scalar(value) = field.shape() { value.as_str() } else { None }
}
