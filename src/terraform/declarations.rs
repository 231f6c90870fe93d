//! What the files of one folder declare, by the names that references use.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashMap;

use super::content::{Content, File, ModuleExpr, duplicate};
use crate::code::ast::{Expr, ExprKind};
use crate::error::{Error, Result, suggest};
use crate::source::{Location, Source};
use crate::syntax::body::{Member, MemberKind, Name};
use crate::syntax::may_mark_secrets;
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

/// The blocks that hold no values.
const IGNORED_BLOCKS: [&str; 7] =
    ["terraform", "provider", "moved", "import", "removed", "check", "action"];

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
    positions: HashMap<Vec<PathStep>, usize>,
    /// The names that can follow each start of an address, in the order of the files.
    names: HashMap<Vec<PathStep>, Arc<[Text]>>,
    pub files: Vec<Arc<Source>>,
    pub calls: Calls,
}

/// A variable, local, output, resource or module call.
pub(super) struct Item {
    pub address: Path,
    pub location: Location,
    pub kind: ItemKind,
    /// The arguments that Terraform itself reads, such as `default`, `value` and `count`.
    pub settings: Content,
    /// The arguments that go to a provider or to another module.
    pub content: Content,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum ItemKind {
    Variable,
    Local,
    Output,
    Resource,
    /// With the number of the folder that it calls, if that is a local one.
    Call(Option<usize>),
}

enum Role {
    Setting,
    /// A block of which only `enabled` is a setting.
    Lifecycle,
    Content,
    Ignored,
}

impl ItemKind {
    /// A misspelt `sensitive` or `default` must not pass unnoticed.
    fn check_setting(self, file: File<'_>, member: &Member) -> Result<()> {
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

    fn role(self, member: &Member) -> Role {
        let is_block = matches!(member.kind, MemberKind::Block { .. });
        match (self, member.name.text.as_str()) {
            (Self::Variable | Self::Output, _) if is_block => Role::Ignored,
            (Self::Resource | Self::Call(_), "lifecycle") if is_block => Role::Lifecycle,
            (_, "depends_on")
            | (Self::Resource, "provider" | "lifecycle" | "provisioner" | "connection")
            | (Self::Call(_), "providers" | "version") => Role::Ignored,
            (Self::Variable | Self::Output, _) => Role::Setting,
            (_, "count" | "for_each") | (Self::Call(_), "source") if !is_block => Role::Setting,
            _ => Role::Content,
        }
    }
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
        let source = self.settings.code("source")?.literal()?.as_str()?;
        matches!(source.split(['/', '\\']).next(), Some("." | "..")).then_some(source)
    }

    /// Whether it is a variable or output that says, or may say, `sensitive = true`.
    pub fn may_be_sensitive(&self) -> bool {
        let flag = self.settings.code("sensitive");
        flag.is_some_and(|flag| flag.literal() != Some(&Value::from(false)))
    }

    fn check(&self) -> Result<()> {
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

/// Gathers a folder's files, and all their errors.
#[derive(Default)]
pub(super) struct Gatherer {
    declarations: Declarations,
    names: HashMap<Vec<PathStep>, Vec<Text>>,
    failures: Option<Error>,
}

impl Gatherer {
    pub fn fail(&mut self, error: Error) {
        error.add_to(&mut self.failures);
    }

    /// Override files must come after the others.
    pub fn add_file(
        &mut self,
        source: Arc<Source>,
        members: Vec<Member>,
        is_override: bool,
    ) -> Result<()> {
        let mut failures = None;
        for member in members {
            let added = items_of(File(&source), member).and_then(|items| {
                items.into_iter().try_for_each(|item| self.add(item, is_override))
            });
            added.unwrap_or_else(|error| guarded(error, &source).add_to(&mut failures));
        }
        self.declarations.files.push(source);
        failures.map_or(Ok(()), Err)
    }

    fn add(&mut self, item: Item, is_override: bool) -> Result<()> {
        item.for_each_code(|code| self.declarations.calls.find_in(&code.ast));
        let Declarations { items, positions, .. } = &mut self.declarations;
        match (positions.get(&*item.address).and_then(|at| items.get_mut(*at)), is_override) {
            (Some(base), true) => {
                let pairs =
                    [(&mut base.settings, item.settings), (&mut base.content, item.content)];
                for (old, new) in pairs {
                    new.into_entries().into_iter().for_each(|(name, new)| old.insert(name, new));
                }
                Ok(())
            }
            (Some(first), false) => Err(duplicate(&item.address, &first.location, item.location)),
            (None, true) => Err(Error::format("no other file declares what this overrides")
                .located(Some(item.location))
                .under_key(&item.address)),
            (None, false) => {
                let mut start = item.address.to_vec();
                while let Some(name) = start.last().and_then(PathStep::key) {
                    start.pop();
                    let siblings = self.names.entry(start.clone()).or_default();
                    siblings.push(name);
                    if siblings.len() > 1 {
                        break;
                    }
                }
                positions.insert(item.address.to_vec(), items.len());
                items.push(item);
                Ok(())
            }
        }
    }

    pub fn finish(self) -> Result<Declarations> {
        let Self { mut declarations, names, mut failures } = self;
        declarations.names =
            names.into_iter().map(|(start, names)| (start, names.into())).collect();
        for item in &declarations.items {
            let guard = |error| guarded(error, &item.location.source);
            item.check().unwrap_or_else(|error| guard(error).add_to(&mut failures));
        }
        failures.map_or(Ok(declarations), Err)
    }
}

/// Until a file is understood there is no telling which of its lines hold secrets.
pub(super) fn guarded(error: Error, source: &Source) -> Error {
    if may_mark_secrets(&source.text) { error.without_excerpts() } else { error }
}

fn items_of(file: File<'_>, Member { name: word, kind, .. }: Member) -> Result<Vec<Item>> {
    let MemberKind::Block { labels, body } = kind else {
        return Err(
            file.error("a module's files hold only blocks; values go in `locals`", word.span)
        );
    };
    let (kind, names) = match word.text.as_str() {
        "locals" => return file.labels::<0>(&word, labels).and_then(|_| locals(file, body)),
        "variable" => (ItemKind::Variable, under("var", file.labels::<1>(&word, labels)?)),
        "output" => (ItemKind::Output, under("output", file.labels::<1>(&word, labels)?)),
        "module" => (ItemKind::Call(None), under("module", file.labels::<1>(&word, labels)?)),
        "data" | "ephemeral" => {
            (ItemKind::Resource, under(&word.text, file.labels::<2>(&word, labels)?))
        }
        "resource" => {
            let [ty, name] = file.labels(&word, labels)?;
            if RESERVED_ROOTS.contains(&ty.text.as_str()) {
                return Err(file.error("this name is reserved, so it cannot be a type", ty.span));
            }
            (ItemKind::Resource, under(&ty.text, [name]))
        }
        ignored if IGNORED_BLOCKS.contains(&ignored) => return Ok(Vec::new()),
        _ => {
            let error = file.error(format!("Terraform has no `{}` block", word.text), word.span);
            let words = || DECLARING_BLOCKS.iter().map(|(word, _)| *word).chain(IGNORED_BLOCKS);
            return Err(error.with_deferred_help(move || suggest(&word.text, words())));
        }
    };
    let (mut settings, mut content) = (Vec::new(), Vec::new());
    for member in body {
        kind.check_setting(file, &member).map_err(|error| error.under_key(&names))?;
        match kind.role(&member) {
            Role::Setting => settings.push(member),
            Role::Lifecycle => {
                if let MemberKind::Block { body, .. } = member.kind {
                    settings.extend(body.into_iter().filter(|inner| inner.name.text == "enabled"));
                }
            }
            Role::Content => content.push(member),
            Role::Ignored => {}
        }
    }
    let (settings, content) = (file.content(settings)?, file.content(content)?);
    Ok(vec![Item { address: names, location: file.locate(word.span), kind, settings, content }])
}

const RESERVED_ROOTS: [&str; 6] = ["var", "local", "output", "module", "data", "ephemeral"];

fn under(root: &str, labels: impl IntoIterator<Item = Name>) -> Path {
    [Text::from(root)].into_iter().chain(labels.into_iter().map(|label| label.text)).collect()
}

fn locals(file: File<'_>, body: Vec<Member>) -> Result<Vec<Item>> {
    let local = |member: Member| {
        let Member { name, kind: MemberKind::Attribute(_), .. } = &member else {
            return Err(
                file.error("`locals` holds no blocks; write `=` after the name", member.name.span)
            );
        };
        let (address, location) = (under("local", [name.clone()]), file.locate(name.span));
        let value = Member { name: Name { text: "value".into(), span: name.span }, ..member };
        let (settings, content) = (file.content([value])?, Content::default());
        Ok(Item { address, location, kind: ItemKind::Local, settings, content })
    };
    body.into_iter().map(local).collect()
}

/// The calls that change how a module is evaluated.
#[derive(Default)]
pub(super) struct Calls {
    pub of_providers: BTreeSet<Text>,
    pub has_sensitive: bool,
}

impl Calls {
    pub fn find_in(&mut self, expr: &Expr) {
        if let ExprKind::Call(call) = &expr.kind {
            self.has_sensitive |= matches!(call.name.as_str(), "sensitive" | "core::sensitive");
            self.of_providers
                .extend(call.name.starts_with("provider::").then(|| call.name.clone()));
        }
        expr.for_each_child(|child| self.find_in(child));
    }
}
