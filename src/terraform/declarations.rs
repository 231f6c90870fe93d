//! What the files of one folder declare, by the names that references use.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashMap;

use super::content::{Content, File, ModuleExpr};
use crate::code::ast::{Expr, ExprKind};
use crate::error::{Error, Result, suggest};
use crate::source::{Location, Source};
use crate::state::Mode;
use crate::syntax::body::{Member, MemberKind, Name};

use crate::value::{Path, PathStep, Text, Value};

/// The blocks that declare something, each with the number of its labels.
pub(super) const DECLARING_BLOCKS: [(&str, usize); 7] = [
    ("locals", 0),
    ("variable", 1),
    ("output", 1),
    ("module", 1),
    ("resource", 2),
    ("data", 2),
    ("ephemeral", 2),
];

/// The blocks that no reference can name, each with the number of its labels.
pub(super) const OTHER_BLOCKS: [(&str, usize); 8] = [
    ("terraform", 0),
    ("language", 0),
    ("provider", 1),
    ("moved", 0),
    ("import", 0),
    ("removed", 0),
    ("check", 1),
    ("action", 2),
];

/// What a `variable` and an `output` can hold, in any release of Terraform or OpenTofu.
const VARIABLE_SETTINGS: [&str; 9] = [
    "type",
    "default",
    "nullable",
    "sensitive",
    "description",
    "validation",
    "ephemeral",
    "deprecated",
    "const",
];
const OUTPUT_SETTINGS: [&str; 8] = [
    "value",
    "sensitive",
    "description",
    "precondition",
    "depends_on",
    "ephemeral",
    "deprecated",
    "type",
];

/// One folder's module.
#[derive(Default)]
pub(super) struct Declarations {
    /// In the order of the files.
    pub items: Vec<Item>,
    pub positions: HashMap<Vec<PathStep>, usize>,
    /// The names that can follow each start of an address, in the order of the files.
    pub names: HashMap<Vec<PathStep>, Arc<[Text]>>,
    pub files: Vec<Arc<Source>>,
    pub calls: Calls,
    pub others: Vec<OtherBlock>,
    /// The data sources inside `check` blocks.
    pub scoped: Vec<Item>,
    /// What could not be read. All else is declared.
    pub failures: Option<Error>,
    /// The same for the parts that only a listing reads.
    pub late_failures: Option<Error>,
    /// The starts of the addresses that what could not be read may declare.
    pub lost: Vec<Path>,
    /// What the code refers to that is never evaluated, such as that of a backend.
    pub also_named: Vec<Path>,
}

/// A block such as `provider`, `moved` or `check`.
pub(super) struct OtherBlock {
    pub word: Text,
    pub label: Text,
    pub content: Content,
}

/// A variable, local, output, resource or module call.
pub(super) struct Item {
    pub address: Path,
    pub location: Location,
    /// The whole block.
    pub range: Location,
    pub kind: ItemKind,
    /// The arguments that Terraform itself reads, such as `default`, `value` and `count`.
    pub settings: Content,
    /// The arguments that go to a provider or to another module.
    pub content: Content,
    /// Those that give no value, such as `depends_on`, the conditions and the rest of `lifecycle`.
    pub meta: Content,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum ItemKind {
    Variable,
    Local,
    Output,
    Resource,
    /// With the number of the folder that it calls, if its `source` spells a local one.
    Call(Option<usize>),
}

pub(super) enum Role {
    Setting,
    /// A block of which only `enabled` is a setting.
    Lifecycle,
    Content,
    Meta,
    Ignored,
}

impl ItemKind {
    /// A misspelt `sensitive` or `default` must not pass unnoticed.
    pub fn check_setting(self, file: File<'_>, member: &Member) -> Result<()> {
        let (block, settings): (_, &[&str]) = match self {
            Self::Variable => ("a variable", &VARIABLE_SETTINGS),
            Self::Output => ("an output", &OUTPUT_SETTINGS),
            _ => return Ok(()),
        };
        let Name { text: name, span } = member.name.clone();
        if !settings.contains(&name.as_str()) {
            // The file may fail to say `sensitive` just here.
            return Err(file
                .error(format!("{block} has no setting `{name}`"), span)
                .without_excerpts()
                .with_deferred_help(move || suggest(&name, settings.iter().copied())));
        }
        let is_block = matches!(member.kind, MemberKind::Block { .. });
        if is_block && !matches!(name.as_str(), "validation" | "precondition") {
            return Err(file.error(format!("`{name}` is no block; write `=` after the name"), span));
        }
        Ok(())
    }

    pub fn role(self, member: &Member) -> Role {
        let is_block = matches!(member.kind, MemberKind::Block { .. });
        match (self, member.name.text.as_str()) {
            (Self::Variable | Self::Output, _) if is_block => Role::Meta,
            (Self::Resource | Self::Call(_), "lifecycle") if is_block => Role::Lifecycle,
            (_, "depends_on")
            | (Self::Resource, "provider" | "provisioner" | "connection")
            | (Self::Call(_), "version") => Role::Meta,
            (Self::Resource, "lifecycle")
            | (Self::Call(_), "providers" | "ignore_nested_deprecations") => Role::Ignored,
            (Self::Variable | Self::Output, _) => Role::Setting,
            (_, "count" | "for_each") | (Self::Call(_), "source") if !is_block => Role::Setting,
            _ => Role::Content,
        }
    }
}

pub(super) fn is_local(source: &str) -> bool {
    matches!(source.split(['/', '\\']).next(), Some("." | ".."))
}

impl Item {
    pub fn name(&self) -> Text {
        self.address.last().and_then(PathStep::key).unwrap_or_default()
    }

    pub fn for_each_code<'a>(&'a self, mut visit: impl FnMut(&'a ModuleExpr)) {
        [&self.settings, &self.content]
            .into_iter()
            .for_each(|content| content.for_each_code(&mut visit));
    }

    /// The folder of a call that needs no download.
    pub fn local_source(&self) -> Option<&str> {
        self.settings.text("source").filter(|source| is_local(source))
    }

    /// Whether it is a resource or a data source, and its type.
    pub fn resource_type(&self) -> Option<(Mode, Text)> {
        match (self.kind, &*self.address) {
            (ItemKind::Resource, [ty, _]) => Some((Mode::Managed, ty.key()?)),
            (ItemKind::Resource, [root, ty, _]) if *root == "data".into() => {
                Some((Mode::Data, ty.key()?))
            }
            _ => None,
        }
    }

    /// Whether it is a variable or output that says, or may say, `sensitive = true`.
    pub fn may_be_sensitive(&self) -> bool {
        let flag = self.settings.code("sensitive");
        flag.is_some_and(|flag| flag.literal() != Some(&Value::from(false)))
    }

    pub fn check(&self) -> Result<()> {
        let has = |name| self.settings.code(name).is_some();
        let problem = match self.kind {
            ItemKind::Output if !has("value") => "an output needs a `value`",
            ItemKind::Call(_) if !has("source") => "a module call needs a `source`",
            _ if has("count") && has("for_each") => "`count` and `for_each` cannot go together",
            _ if has("enabled") && (has("count") || has("for_each")) => {
                "`enabled` cannot go together with `count` or `for_each`"
            }
            _ => return Ok(()),
        };
        Err(Error::format(problem).located(Some(self.location.clone())).under_key(&self.address))
    }
}

impl Declarations {
    pub fn item(&self, address: &[PathStep]) -> Option<&Item> {
        self.items.get(*self.positions.get(address)?)
    }

    /// The blocks that start with `word`.
    pub fn blocks<'d>(&'d self, word: &'d str) -> impl Iterator<Item = &'d OtherBlock> {
        self.others.iter().filter(move |block| block.word == word)
    }

    /// The position of the item that `path` leads to, or into.
    pub fn position_on(&self, path: &[PathStep]) -> Option<usize> {
        let path = path.strip_prefix(&["resource".into()]).unwrap_or(path);
        [2, 3].into_iter().find_map(|length| self.positions.get(path.get(..length)?)).copied()
    }

    pub fn names_under(&self, start: &[PathStep]) -> Option<&Arc<[Text]>> {
        self.names.get(start)
    }

    /// The items whose addresses begin with `start`, grouped by each part of the address.
    pub fn items_under(&self, start: &[PathStep]) -> Vec<&Item> {
        let mut items = Vec::new();
        self.add_items_under(&mut start.into(), &mut items);
        items
    }

    fn add_items_under<'a>(&'a self, start: &mut Path, items: &mut Vec<&'a Item>) {
        let Some(names) = self.names_under(start) else { return items.extend(self.item(start)) };
        for name in names.iter() {
            start.push(name.clone());
            self.add_items_under(start, items);
            start.pop();
        }
    }
}

/// The calls that change how a module is evaluated.
#[derive(Default)]
pub(super) struct Calls {
    pub of_providers: BTreeSet<Text>,
    pub has_sensitive: bool,
    /// Whether there is one that must be [rewritten](super::rewrite).
    pub has_special: bool,
}

impl Calls {
    pub fn find_in(&mut self, expr: &Expr) {
        if let ExprKind::Call(call) = &expr.kind {
            self.has_sensitive |= matches!(call.name.as_str(), "sensitive" | "core::sensitive");
            self.has_special |=
                matches!(call.name.trim_start_matches("core::"), "convert" | "ephemeralasnull");
            self.of_providers
                .extend(call.name.starts_with("provider::").then(|| call.name.clone()));
        }
        expr.for_each_child(|child| self.find_in(child));
    }
}
