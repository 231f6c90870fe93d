//! From the blocks of a folder's files to its declarations.

use std::sync::Arc;

use foldhash::HashMap;

use super::content::{Content, File, duplicate};
use super::declarations::{
    DECLARING_BLOCKS, Declarations, Item, ItemKind, OTHER_BLOCKS, OtherBlock, Role,
};
use super::rewrite;
use crate::code::Code;
use crate::error::{Error, Result, suggest};
use crate::source::Source;
use crate::syntax::body::{Body, Member, MemberKind, Name};
use crate::syntax::may_mark_secrets;
use crate::value::{Path, PathStep, Text};

/// Gathers a folder's files, and all their errors.
#[derive(Default)]
pub(super) struct Gatherer {
    declarations: Declarations,
    names: HashMap<Vec<PathStep>, Vec<Text>>,
    failures: Option<Error>,
}

impl Gatherer {
    /// For a file that cannot be read at all.
    pub fn lose_file(&mut self, error: Error) {
        self.declarations.lost.push(Path::default());
        self.fail(error);
    }

    pub fn fail(&mut self, error: Error) {
        error.add_to(&mut self.failures);
    }

    /// Override files must come after the others.
    pub fn add_file(
        &mut self,
        source: Arc<Source>,
        Body { members, broken, errors }: Body,
        is_override: bool,
    ) -> Result<()> {
        let mut failures = errors.map(|error| guarded(error.in_source(&source), &source));
        broken
            .iter()
            .for_each(|part| self.declarations.lost.extend(declared_in(part.of(&source.text))));
        for member in members {
            note_unread(&member, false, &mut self.declarations.also_named);
            let whole = member.name.span.to(member.span);
            if OTHER_BLOCKS.iter().any(|(word, _)| member.name.text == *word)
                && matches!(member.kind, MemberKind::Block { .. })
            {
                let added = self.add_other(File(&source), member);
                added.unwrap_or_else(|error| {
                    guarded(error, &source).add_to(&mut self.declarations.late_failures)
                });
                continue;
            }
            let added = items_of(File(&source), member, &mut self.declarations.late_failures)
                .and_then(|items| {
                    items.into_iter().try_for_each(|item| self.add(item, is_override))
                });
            added.unwrap_or_else(|error| {
                let text = if source.name.ends_with(".json") { "" } else { whole.of(&source.text) };
                self.declarations.lost.extend(declared_in(text));
                guarded(error, &source).add_to(&mut failures)
            });
        }
        self.declarations.files.push(source);
        failures.map_or(Ok(()), Err)
    }

    fn add_other(&mut self, file: File<'_>, Member { name, kind, .. }: Member) -> Result<()> {
        let MemberKind::Block { labels, mut body } = kind else { return Ok(()) };
        let Declarations { others, scoped, calls, late_failures, .. } = &mut self.declarations;
        for data in body.extract_if(.., |member| name.text == "check" && member.name.text == "data")
        {
            scoped.extend(items_of(file, data, late_failures)?);
        }
        let (label, content) =
            (labels.into_iter().next().map(|it| it.text).unwrap_or_default(), file.content(body)?);
        content.for_each_code(&mut |code| calls.find_in(&code.ast));
        others.push(OtherBlock { word: name.text, label, content });
        Ok(())
    }

    fn add(&mut self, item: Item, is_override: bool) -> Result<()> {
        item.for_each_code(|code| self.declarations.calls.find_in(&code.ast));
        item.meta.for_each_code(&mut |code| self.declarations.calls.find_in(&code.ast));
        let Declarations { items, positions, .. } = &mut self.declarations;
        match (positions.get(&*item.address).and_then(|at| items.get_mut(*at)), is_override) {
            (Some(base), true) => {
                let pairs = [
                    (&mut base.settings, item.settings),
                    (&mut base.content, item.content),
                    (&mut base.meta, item.meta),
                ];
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

    pub fn finish(self) -> Declarations {
        let Self { mut declarations, names, mut failures } = self;
        declarations.names =
            names.into_iter().map(|(start, names)| (start, names.into())).collect();
        for item in &declarations.items {
            let guard = |error| guarded(error, &item.location.source);
            item.check().unwrap_or_else(|error| guard(error).add_to(&mut failures));
        }
        rewrite::special_calls(&mut declarations);
        Declarations { failures, ..declarations }
    }
}

/// The starts of the addresses that a block which cannot be read may declare, with any that it has swallowed.
fn declared_in(text: &str) -> Vec<Path> {
    let start = |line: &str| -> Option<Path> {
        let head = line.split(['{', '=']).next()?;
        let mut words = head
            .split(|it: char| !it.is_alphanumeric() && !"_-".contains(it))
            .filter(|it| !it.is_empty());
        let (word, labels) = words.next().and_then(|word| {
            DECLARING_BLOCKS.iter().chain(&OTHER_BLOCKS).find(|it| it.0 == word)
        })?;
        let root = match *word {
            "resource" => None,
            "variable" => Some("var"),
            "locals" => Some("local"),
            other => Some(other),
        };
        Some(root.into_iter().chain(words.take(*labels)).collect())
    };
    let mut lines =
        text.lines().skip_while(|line| !line.trim_start().starts_with(char::is_alphabetic));
    [lines.next().and_then(start).unwrap_or_default()]
        .into_iter()
        .chain(lines.filter_map(start))
        .collect()
}

/// Notes the references in the parts of `member` that no item keeps.
fn note_unread(member: &Member, is_unread: bool, named: &mut Vec<Path>) {
    match &member.kind {
        MemberKind::Attribute(ast) if is_unread || member.name.text == "providers" => {
            Code::of(ast).for_each_reference(|it| named.push(it.literal_path()))
        }
        MemberKind::Attribute(_) => {}
        MemberKind::Block { body, .. } => {
            for inner in body {
                let has_labels = match &inner.kind {
                    MemberKind::Block { body, .. } if inner.name.text == "dynamic" => {
                        body.iter().any(|it| it.name.text == "labels")
                    }
                    MemberKind::Block { labels, .. } => !labels.is_empty(),
                    MemberKind::Attribute(_) => false,
                };
                note_unread(inner, is_unread || has_labels, named);
            }
        }
    }
}

/// Until a file is understood there is no telling which of its lines hold secrets.
pub(super) fn guarded(error: Error, source: &Source) -> Error {
    if may_mark_secrets(&source.text) { error.without_excerpts() } else { error }
}

fn items_of(
    file: File<'_>,
    Member { name: word, span, kind }: Member,
    late_failures: &mut Option<Error>,
) -> Result<Vec<Item>> {
    let MemberKind::Block { labels, body } = kind else {
        return Err(
            file.error("a module's files hold only blocks; values go in `locals`", word.span)
        );
    };
    // In JSON, one word stands before many blocks.
    let is_json = file.0.name.ends_with(".json");
    let range = file.locate(labels.last().filter(|_| is_json).unwrap_or(&word).span.to(span));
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

        _ => {
            let error = file.error(format!("Terraform has no `{}` block", word.text), word.span);
            let words = || DECLARING_BLOCKS.iter().chain(&OTHER_BLOCKS).map(|(word, _)| *word);
            return Err(error.with_deferred_help(move || suggest(&word.text, words())));
        }
    };
    let (mut settings, mut content, mut meta) = (Vec::new(), Vec::new(), Vec::new());
    for mut member in body {
        kind.check_setting(file, &member).map_err(|error| error.under_key(&names))?;
        match kind.role(&member) {
            Role::Setting => settings.push(member),
            Role::Lifecycle => {
                if let MemberKind::Block { body, .. } = member.kind {
                    body.into_iter().for_each(|inner| {
                        if inner.name.text == "enabled" {
                            settings.push(inner)
                        } else {
                            meta.push(inner)
                        }
                    });
                }
            }
            Role::Content => content.push(member),
            Role::Meta => {
                // The references of a provisioner count, whatever its kind.
                if let MemberKind::Block { labels, .. } = &mut member.kind {
                    labels.clear();
                }
                meta.push(member)
            }
            Role::Ignored => {}
        }
    }
    let (settings, content) = (file.content(settings)?, file.content(content)?);
    let meta = file
        .content(meta)
        .map_err(|error| guarded(error, file.0).add_to(late_failures))
        .unwrap_or_default();
    Ok(vec![Item {
        address: names,
        location: file.locate(word.span),
        range,
        kind,
        settings,
        content,
        meta,
    }])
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
        Ok(Item {
            address,
            range: location.clone(),
            location,
            kind: ItemKind::Local,
            settings,
            content,
            meta: Content::default(),
        })
    };
    body.into_iter().map(local).collect()
}
