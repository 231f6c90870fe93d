//! The addresses of modules and resource instances.

use std::sync::Arc;

use super::part::Part;
use crate::code::ast::{Expr, StepKind, names_in};
use crate::code::step_for_key;
use crate::error::Result;
use crate::limits::Limits;
use crate::syntax::{self, Delimiters, Entry};
use crate::value::{Path, PathStep, Text};

const MODULE: &str = "module";
const DATA: &str = "data";

/// Which instance of which resource: `module.net["eu"].data.aws_subnet.a[0]`.
#[derive(Clone)]
pub(crate) struct Address {
    /// The calls that lead to its module, outermost first. None in the root module.
    pub module: Arc<[ModuleInstance]>,
    pub mode: Mode,
    pub type_name: Text,
    pub name: Text,
    pub key: Option<InstanceKey>,
}

/// The names of an address, each with the key in brackets after it.
pub(crate) type KeyedNames = Vec<(Text, Option<InstanceKey>)>;

/// One `module.name` or `module.name[key]` of an address.
#[derive(Clone)]
pub(crate) struct ModuleInstance {
    pub name: Text,
    pub key: Option<InstanceKey>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Mode {
    Managed,
    Data,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum InstanceKey {
    /// From `count`.
    Index(usize),
    /// From `for_each`.
    Key(Text),
}

impl From<InstanceKey> for PathStep {
    fn from(key: InstanceKey) -> Self {
        match key {
            InstanceKey::Index(index) => Self::Index(index),
            InstanceKey::Key(key) => Self::Key(key),
        }
    }
}

impl InstanceKey {
    pub fn of_step(step: PathStep) -> Option<Self> {
        match step {
            PathStep::Index(index) => Some(Self::Index(index)),
            PathStep::Key(key) => Some(Self::Key(key)),
            _ => None,
        }
    }

    pub(super) fn read(key: Part<'_>) -> Result<Self> {
        key.scalar()
            .and_then(step_for_key)
            .and_then(Self::of_step)
            .ok_or_else(|| key.expected("a string or a whole number from 0 up"))
    }
}

impl Address {
    /// The address, without an instance key, of the resource that a map describes.
    pub(super) fn read(resource: Part<'_>, module: Arc<[ModuleInstance]>) -> Result<Self> {
        let mode = resource.optional("mode", |mode| match mode.text()?.as_str() {
            "managed" => Ok(Mode::Managed),
            DATA => Ok(Mode::Data),
            _ => Err(mode.error("expected `managed` or `data`")),
        })?;
        Ok(Self {
            module,
            mode: mode.unwrap_or(Mode::Managed),
            type_name: resource.required("type", Part::text)?.clone(),
            name: resource.required("name", Part::text)?.clone(),
            key: None,
        })
    }

    #[cfg(feature = "terraform")]
    pub fn keyed_names(&self) -> KeyedNames {
        self.names().map(|(name, key)| (name.into(), key.cloned())).collect()
    }

    /// The address as a path from the root module.
    #[cfg(feature = "infer")]
    pub fn path(&self) -> Path {
        path_of(&Vec::from_iter(self.names().map(|(name, key)| (name.into(), key.cloned()))))
    }

    /// The address without any instance key, which is how dependencies are recorded.
    #[cfg(feature = "infer")]
    pub fn block(&self) -> Text {
        self.names().map(|(name, _)| name).collect::<Vec<_>>().join(".").into()
    }

    fn names(&self) -> impl Iterator<Item = (&str, Option<&InstanceKey>)> {
        let calls = self.module.iter();
        calls
            .flat_map(|call| [(MODULE, None), (call.name.as_str(), call.key.as_ref())])
            .chain((self.mode == Mode::Data).then_some((DATA, None)))
            .chain([(self.type_name.as_str(), None), (self.name.as_str(), self.key.as_ref())])
    }
}

/// The calls in an address such as `module.a["x"].module.b`.
pub(super) fn module_in(address: Part<'_>) -> Result<Arc<[ModuleInstance]>> {
    let call = |pair: &[(Text, Option<InstanceKey>)]| match pair {
        [(word, None), (name, key)] if word == MODULE => {
            Some(ModuleInstance { name: name.clone(), key: key.clone() })
        }
        _ => None,
    };
    let text = address.text()?;
    if text.is_empty() {
        return Ok(Arc::default());
    }
    let names = keyed_names(text).unwrap_or_default();
    // Each instance's path repeats it, so a longer one could cost far more than its file.
    Limits::DEFAULT.check_nesting(names.len()).map_err(|limit| address.blame(limit))?;
    names
        .chunks(2)
        .map(call)
        .collect::<Option<Arc<[_]>>>()
        .filter(|calls| !calls.is_empty())
        .ok_or_else(|| address.error("expected a module's address, like `module.a[0].module.b`"))
}

/// The blocks that the instance which `object` describes depends on.
#[cfg(feature = "infer")]
pub(super) fn dependencies_of(object: Part<'_>) -> Result<Vec<Text>> {
    // `terraform show` has names of its own for both fields.
    let field = if object.get("values").is_some() { "depends_on" } else { "dependencies" };
    let mut blocks = Vec::new();
    object.for_each_in(field, |dependency| block_in(dependency).map(|block| blocks.push(block)))?;
    Ok(blocks)
}

/// The block that a dependency names. Old versions of Terraform wrote instance keys there.
#[cfg(feature = "infer")]
fn block_in(dependency: Part<'_>) -> Result<Text> {
    let text = dependency.text()?;
    if !text.contains('[') {
        return Ok(text.clone());
    }
    let names = keyed_names(text)
        .ok_or_else(|| dependency.error("expected a resource's address, like `aws_vpc.main`"))?;
    Ok(names.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(".").into())
}

/// An address is written as a reference is, escapes included.
fn keyed_names(address: &str) -> Option<KeyedNames> {
    names_of(&syntax::parse(address, Entry::Expression, Delimiters::Brace, &Limits::DEFAULT).ok()?)
}

pub(crate) fn path_of(names: &[(Text, Option<InstanceKey>)]) -> Path {
    names
        .iter()
        .flat_map(|(name, key)| [Some(name.clone().into()), key.clone().map(PathStep::from)])
        .flatten()
        .collect()
}

pub(crate) fn names_of(ast: &Expr) -> Option<KeyedNames> {
    let (run, steps) = ast.as_reference()?;
    let mut names: Vec<_> = names_in(run, 0).map(|(name, _)| (name.into(), None)).collect();
    for step in steps {
        match (&step.kind, names.last_mut()) {
            (StepKind::Attribute(name), _) => names.push((name.clone(), None)),
            (index, Some((_, key @ None))) => *key = Some(InstanceKey::of_step(index.literal()?)?),
            _ => return None,
        }
    }
    Some(names)
}
