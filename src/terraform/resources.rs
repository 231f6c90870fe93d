//! The resource instances of a whole project, as hosts see them.

use std::fmt;
use std::sync::Arc;

use crate::error::{Diagnostic, Severity};
use crate::source::Location;
use crate::state::{InstanceKey, KeyedNames};
use crate::value::{Path, PathStep, Quoted, Text, Value};

/// Every resource instance of a module and of those that it calls, with what a plan would do to it.
///
/// [`Module::resources`](super::Module::resources) gives it. `Display` gives a table, which shows no values.
#[derive(Clone)]
pub struct Resources {
    pub(super) instances: Vec<Resource>,
    pub(super) outputs: Vec<Output>,
    pub(super) unresolved: Vec<UnresolvedModule>,
    pub(super) diagnostics: Vec<Diagnostic>,
    pub(super) variables: Vec<(Text, Value)>,
    /// In the form of the plan's JSON.
    pub(super) configuration: Value,
    /// The root module's, which its files are named from.
    pub(super) folder: std::path::PathBuf,
}

/// One instance of a resource or a data source.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Resource {
    /// As Terraform spells it: `module.net["eu"].aws_subnet.a[0]`.
    pub address: String,
    /// The start of the address that names its module. `None` in the root module.
    pub module_address: Option<String>,
    /// Whether it is a data source.
    pub is_data: bool,
    /// Its type, such as `aws_subnet`.
    pub type_name: String,
    /// The name of its block.
    pub name: String,
    /// Its `count.index` or `each.key`.
    pub index: Option<PathStep>,
    /// What a plan would do to it.
    pub action: Action,
    /// The attributes in the state, or null.
    pub before: Value,
    /// A map of the attributes that can be told, some perhaps unknown. Null if it is no longer written.
    pub after: Value,
    /// Its block. `None` if it is no longer written.
    pub location: Option<Location>,
    /// Each written attribute and nested block, by its path: `ingress[0].cidr_blocks`.
    pub ranges: Vec<(Path, Location)>,
    /// The addresses of the resources and data sources that it reads, through locals and modules too.
    pub references: Arc<[String]>,
    /// False if its `count` or `for_each`, or a module's, is unknown. It then stands for all its instances.
    pub instances_known: bool,
    pub(super) names: KeyedNames,
    pub(super) previous_address: Option<String>,
    pub(super) provider: String,
}

/// What a plan would do. It prints as in the plan's JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Action {
    /// It has no state, or a tainted one.
    Create,
    /// It is a data source.
    Read,
    /// A written attribute differs from the state, or is unknown. That may mean a replacement.
    Update,
    /// It is only in the state.
    Delete,
    /// It is only in the state, and a `removed` block keeps the real object.
    Forget,
    /// It agrees with the state.
    NoOp,
}

/// An output of the root module.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Output {
    /// The name of its block.
    pub name: String,
    /// What a plan would do to it.
    pub action: Action,
    /// The value in the state, or null.
    pub before: Value,
    /// Its value, which may be unknown or sensitive.
    pub after: Value,
}

/// A call of a module that is not installed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct UnresolvedModule {
    /// As Terraform spells it: `module.net[0]`.
    pub address: String,
    /// Its `source`, unless that is unknown.
    pub source: Option<String>,
    /// A map of its arguments.
    pub arguments: Value,
}

impl Resources {
    /// The instances, sorted by address.
    pub fn instances(&self) -> &[Resource] {
        &self.instances
    }

    /// The outputs of the root module, sorted by name.
    pub fn outputs(&self) -> &[Output] {
        &self.outputs
    }

    /// The calls whose resources are missing from the list.
    pub fn unresolved_modules(&self) -> &[UnresolvedModule] {
        &self.unresolved
    }

    /// The errors and warnings. What an error spoils is unknown.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// Whether any diagnostic is an error.
    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(|it| it.severity() == Severity::Error)
    }

    /// Whether [`Resources::to_json`] shows a sensitive value.
    pub fn contains_sensitive(&self) -> bool {
        let changes = self
            .instances
            .iter()
            .map(|it| [&it.before, &it.after])
            .chain(self.outputs.iter().map(|it| [&it.before, &it.after]));
        let others = self.variables.iter().map(|(_, it)| it).chain([&self.configuration]);
        changes.flatten().chain(others).any(Value::contains_sensitive)
    }
}

/// An address as Terraform spells it.
pub(super) fn spelt(names: &[(Text, Option<InstanceKey>)]) -> String {
    let part = |(name, key): &(Text, Option<InstanceKey>)| match key {
        None => name.to_string(),
        Some(InstanceKey::Index(index)) => format!("{name}[{index}]"),
        Some(InstanceKey::Key(key)) => {
            format!("{name}[{}]", Quoted(&key.replace("${", "$${").replace("%{", "%%{")))
        }
    };
    Vec::from_iter(names.iter().map(part)).join(".")
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Create => "create",
            Self::Read => "read",
            Self::Update => "update",
            Self::Delete => "delete",
            Self::Forget => "forget",
            Self::NoOp => "no-op",
        })
    }
}

impl fmt::Display for Resources {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        /// A longer address pushes only its own line out.
        const WIDTH_MAX: usize = 100;
        let width = self
            .instances
            .iter()
            .map(|it| it.address.chars().count())
            .max()
            .unwrap_or(0)
            .min(WIDTH_MAX);
        for Resource { address, action, location, instances_known, .. } in &self.instances {
            let place = location
                .as_ref()
                .map(|it| format!("{}:{}", it.file_from(&self.folder), it.line()))
                .unwrap_or_default();
            let note = if *instances_known { "" } else { "  (number of instances unknown)" };
            writeln!(f, "{}", format!("{address:width$}  {action:6}  {place}{note}").trim_end())?;
        }
        Ok(())
    }
}

impl fmt::Debug for Resources {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Resources")
            .field("instances", &self.instances)
            .field("diagnostics", &self.diagnostics)
            .finish_non_exhaustive()
    }
}
