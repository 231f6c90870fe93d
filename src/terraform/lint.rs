//! The mistakes of one module that show without evaluating it, in every block and branch.

use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashSet;

use super::content::{Content, Form, ModuleExpr};
use super::declarations::{Declarations, Item, ItemKind, OtherBlock};
use super::schema::{FieldContent, Schema};
use super::session::{Declared, Frame, Session};
use crate::check::Found;
use crate::code::Reference;
use crate::error::{Error, ErrorKind, Result, suggest};
use crate::source::Location;
use crate::value::{Path, PathStep, Text};

/// What can follow a name that no block declares. With none listed, anything can.
type Members = &'static [&'static str];

const COUNT: (&str, Members) = ("count", &["index"]);
const EACH: (&str, Members) = ("each", &["key", "value"]);
const EVERYWHERE: [(&str, Members); 3] = [
    ("path", &["module", "root", "cwd"]),
    ("terraform", &["workspace", "applying"]),
    ("tofu", &["workspace", "applying"]),
];

/// The arguments of `provisioner` and `import` whose words are keywords or addresses.
pub(super) const KEYWORDS: [&str; 4] = ["when", "on_failure", "to", "provider"];

/// Adds the mistakes of the module `frame`. If it is the root, `used` has what code outside it names.
pub(super) fn lint<'a>(
    session: &Session<'a>,
    frame: &Rc<Frame<'a>>,
    used: Option<&[Path]>,
    found: &mut Found,
) -> Result<()> {
    let declarations = &*frame.folder.declarations;
    let mut linter = Linter {
        session,
        frame,
        declarations,
        found,
        item: None,
        key: Path::default(),
        bound: EVERYWHERE.into(),
        is_quiet: false,
        used: HashSet::default(),
        is_on_cycle: false,
    };
    declarations
        .failures
        .iter()
        .chain(&declarations.late_failures)
        .for_each(|error| linter.found.add_mistake(error));
    declarations.items.iter().chain(&declarations.scoped).try_for_each(|item| linter.item(item))?;
    declarations.others.iter().try_for_each(|block| linter.other(block))?;
    if let (Some(used), None, None) = (used, &declarations.failures, &declarations.late_failures) {
        linter.item = None;
        used.iter().chain(&declarations.also_named).for_each(|path| linter.note_use(path));
        linter.warn_of_unused();
    }
    Ok(())
}

struct Linter<'s, 'a> {
    session: &'s Session<'a>,
    frame: &'s Rc<Frame<'a>>,
    declarations: &'a Declarations,
    found: &'s mut Found,
    /// The one that is being read, and its address.
    item: Option<&'a Item>,
    key: Path,
    bound: Vec<(&'a str, Members)>,
    /// Whether the code holds keywords and addresses, so that it only counts as a use.
    is_quiet: bool,
    /// The starts of the addresses of variables and locals that are named.
    used: HashSet<Path>,
    is_on_cycle: bool,
}

impl<'a> Linter<'_, 'a> {
    fn item(&mut self, item: &'a Item) -> Result<()> {
        let of = Declared { frame: self.frame.clone(), item };
        (self.item, self.key, self.is_on_cycle) = (Some(item), of.address(), false);
        self.bound.truncate(EVERYWHERE.len());
        // A default is evaluated below, which finds its mistakes and knows whether it is a secret.
        let settings = item.settings.iter().filter(|(name, _)| name != "type" && name != "default");
        settings.into_iter().try_for_each(|(_, setting)| self.form(&setting.form, true))?;
        self.bind_repetition(&item.settings);
        item.content.iter().try_for_each(|(_, argument)| self.form(&argument.form, true))?;
        for (name, argument) in item.meta.iter() {
            let sees_self = matches!(name.as_str(), "provisioner" | "connection" | "postcondition");
            self.bound.extend(sees_self.then_some(("self", Members::default())));
            self.is_quiet =
                matches!(name.as_str(), "provider" | "ignore_changes" | "action_trigger");
            self.form(&argument.form, name == "depends_on")?;
            self.bound.pop_if(|_| sees_self);
        }
        self.is_quiet = false;
        let outcome = match item.kind {
            ItemKind::Variable => self.session.default_of(item).map(drop),
            ItemKind::Call(_) => self.arguments(&of),
            ItemKind::Resource => self.session.schema(item).and_then(|schema| {
                schema.map_or(Ok(()), |it| self.against(&it, &item.content, &item.location))
            }),
            _ => Ok(()),
        };
        outcome.or_else(|error| self.note(self.session.sandbox.place_at(error, &item.location)))
    }

    fn other(&mut self, block: &'a OtherBlock) -> Result<()> {
        let names = [&block.word, &block.label].into_iter().filter(|it| !it.is_empty());
        (self.item, self.key) = (
            None,
            self.frame.address.iter().cloned().chain(names.cloned().map(PathStep::from)).collect(),
        );
        self.bound.truncate(EVERYWHERE.len());
        self.bind_repetition(&block.content);
        for (name, argument) in block.content.iter() {
            self.is_quiet = match block.word.as_str() {
                "provider" | "check" => false,
                "import" | "action" => KEYWORDS.contains(&name.as_str()),
                _ => true,
            };
            self.form(&argument.form, false)?;
        }
        Ok(())
    }

    fn bind_repetition(&mut self, settings: &Content) {
        self.bound.extend(
            [("count", COUNT), ("for_each", EACH)]
                .into_iter()
                .filter_map(|(name, bound)| settings.code(name).map(|_| bound)),
        );
    }

    /// If it `orders` blocks, Terraform makes this one wait for what it names.
    fn form(&mut self, form: &'a Form, orders: bool) -> Result<()> {
        let blocks = match form {
            Form::Code(code) => return self.code(code, orders),
            Form::Blocks(blocks) => blocks,
        };
        for block in blocks {
            if let Some(dynamic) = &block.dynamic {
                self.code(&dynamic.for_each, orders)?;
                self.bound.push((&dynamic.iterator, &[]));
            }
            let has_keywords = !orders && self.item.is_some();
            let mut arguments = block
                .content
                .iter()
                .filter(|(name, _)| !has_keywords || !KEYWORDS.contains(&name.as_str()));
            arguments.try_for_each(|(_, argument)| self.form(&argument.form, orders))?;
            self.bound.pop_if(|_| block.dynamic.is_some());
        }
        Ok(())
    }

    #[inline(never)]
    fn code(&mut self, code: &ModuleExpr, orders: bool) -> Result<()> {
        if code.literal().is_some() {
            return Ok(());
        }
        let session = self.session;
        let mistakes = session
            .evaluator(code.code(), self.frame)
            .mistakes(&mut |reference, is_caught| self.reference(reference, is_caught, orders));
        let mistakes = mistakes.map_err(|error| session.sandbox.place(error, code))?;
        let is_quiet = self.is_quiet;
        // No keyword or address is a call, or starts with `var`.
        let mut mistakes = mistakes.into_iter().filter(|error| match error.kind() {
            ErrorKind::UnknownFunction(_) => true,
            ErrorKind::Undefined(name) if name.starts_with("var.") => true,
            _ => !is_quiet,
        });
        mistakes.try_for_each(|error| self.note(session.sandbox.place(error, code)))
    }

    fn note(&mut self, error: Error) -> Result<()> {
        let is_secret = self.item.is_some_and(Item::may_be_sensitive)
            || self.session.overrides.hides(&self.key);
        let error = if is_secret { error.without_excerpts() } else { error }.under_key(&self.key);
        if self.session.budget.is_spent() {
            return Err(error);
        }
        self.found.add_mistake(&error);
        Ok(())
    }

    fn reference(&mut self, reference: Reference<'_>, is_caught: bool, orders: bool) -> Result<()> {
        let (root, path) = (reference.root(), reference.literal_path());
        if let Some((_, members)) = self.bound.iter().rfind(|(name, _)| *name == root) {
            return match path.get(1).and_then(PathStep::key) {
                Some(name) if !members.is_empty() && !members.contains(&name.as_str()) => {
                    Err(undefined(
                        reference,
                        name,
                        None,
                        members.iter().map(|it| Text::from(*it)).collect(),
                    ))
                }
                _ => Ok(()),
            };
        }
        self.note_use(&path);
        let skipped = usize::from(root == "resource");
        let (path, declarations) = (&path[skipped..], self.declarations);
        let Some(item) =
            declarations.position_on(path).map(|position| &declarations.items[position])
        else {
            return self.undeclared(reference, path);
        };
        self.output(item, reference, skipped)
            .map_err(|error| if is_caught { error.softened() } else { error })?;
        let Some(own) = self.item.filter(|it| {
            orders && !self.is_on_cycle && matches!(it.kind, ItemKind::Local | ItemKind::Resource)
        }) else {
            return Ok(());
        };
        // Terraform lets `depends_on` name its own block.
        if std::ptr::eq(item, own)
            && own.meta.code("depends_on").is_some_and(|it| {
                it.location.span.range().contains(&(reference.dotted_span().start as usize))
            })
        {
            return Ok(());
        }
        let site = self.frame.site;
        self.is_on_cycle = (item.kind != ItemKind::Variable || self.frame.caller.is_some())
            && self.session.graph.leads_back(site, path, (site, own));
        match self.is_on_cycle {
            true => Err(Error::new(ErrorKind::Cycle)
                .with_help("Terraform refuses blocks that name each other, whatever they read")
                .at(reference.dotted_span())
                .softened()),
            false => Ok(()),
        }
    }

    /// Fails unless `path`, which leads to no item, names a group of them or one that may be there.
    fn undeclared(&self, reference: Reference<'_>, path: &[PathStep]) -> Result<()> {
        let declarations = self.declarations;
        let is_scoped = |it: &Item| path.starts_with(&it.address);
        let matched = (1..=path.len())
            .take_while(|length| declarations.names_under(&path[..*length]).is_some())
            .count();
        if matched == path.len()
            || declarations.scoped.iter().any(is_scoped)
            || declarations.lost.iter().any(|it| it.overlaps(path))
        {
            return Ok(());
        }
        let names = declarations.names_under(&path[..matched]).cloned();
        let bound = self.bound.iter().filter(|_| matched == 0).map(|(name, _)| Text::from(*name));
        let error =
            undefined(reference, path[matched].key().unwrap_or_default(), names, bound.collect());
        Err(match reference.root() {
            "count" => error.with_help("it exists only in the arguments of a block with `count`"),
            "each" => error.with_help("it exists only in the arguments of a block with `for_each`"),
            "self" => {
                error.with_help("it exists only in a provisioner, a connection or a postcondition")
            }
            _ => error,
        })
    }

    /// Fails if `reference` reads an output that the module which `item` calls lacks.
    fn output(&self, item: &'a Item, reference: Reference<'_>, skipped: usize) -> Result<()> {
        let ItemKind::Call(_) = item.kind else { return Ok(()) };
        let has = |name| item.settings.code(name).is_some();
        let step = match reference.steps.get(skipped + item.address.len()..).unwrap_or_default() {
            [first, ..]
                if has("for_each") && first.is_splat() || has("count") && first.is_in_run() =>
            {
                return Ok(());
            }
            [first, name, ..] if has("count") || has("for_each") || first.is_splat() => name,
            [name, ..] if !has("count") && !has("for_each") => name,
            _ => return Ok(()),
        };
        let called = self.session.called_folder(&Declared { frame: self.frame.clone(), item });
        let (Some(PathStep::Key(name)), Ok(Some((folder, _)))) =
            (reference.code.literal_step(step), called)
        else {
            return Ok(());
        };
        let (address, called) = (Path::from_iter(["output", &name]), &folder.declarations);
        if called.item(&address).is_some() || called.lost.iter().any(|it| it.overlaps(&address)) {
            return Ok(());
        }
        let names = called.names_under(&address[..1]).cloned();
        let error =
            Error::new(ErrorKind::Undefined(item.address.join(name.clone()).to_string().into()));
        Err(error
            .at(step.span)
            .with_deferred_help(move || suggest(&name, names.as_ref()?.iter().map(Text::as_str))))
    }

    /// Fails for the arguments of a call that are undeclared or missing.
    fn arguments(&self, of: &Declared<'a>) -> Result<()> {
        let Some((folder, _)) = self.session.called_folder(of)? else { return Ok(()) };
        let variables = folder.declarations.items.iter().filter(|it| it.kind == ItemKind::Variable);
        let missing = variables.filter(|it| {
            it.settings.code("default").is_none() && of.item.content.position(&it.name()).is_none()
        });
        let missing = missing.map(|it| {
            Error::invalid(format!(
                "this call lacks the variable `{}`, which has no default",
                it.name()
            ))
        });
        self.session
            .check_call(of)
            .err()
            .into_iter()
            .chain(missing)
            .reduce(Error::and)
            .map_or(Ok(()), Err)
    }

    /// Fails for the arguments of a block at `location` that `schema` lacks or requires.
    fn against(&self, schema: &Schema, content: &Content, location: &Location) -> Result<()> {
        let place = |error, location| self.session.sandbox.place_at(error, location);
        let arguments = content.iter().map(|(name, argument)| {
            match (
                &schema.writable(name).map_err(|error| place(error, &argument.location))?.content,
                &argument.form,
            ) {
                (FieldContent::Nested(_, inner), Form::Blocks(blocks)) => Error::gather(
                    blocks.iter().map(|it| self.against(inner, &it.content, &it.range)),
                )
                .map(drop),
                _ => Ok(()),
            }
        });
        let required = schema
            .check_required(|name| content.position(name).is_some())
            .map_err(|error| place(error, location));
        Error::gather(arguments.chain([required])).map(drop)
    }

    fn note_use(&mut self, path: &[PathStep]) {
        let start = &path[..path.len().min(2)];
        let is_wanted = self.frame.caller.is_none()
            && matches!(path.first(), Some(PathStep::Key(root)) if root == "var" || root == "local");
        if is_wanted && self.item.is_none_or(|own| *own.address != *start) {
            self.used.insert(start.into());
        }
    }

    fn warn_of_unused(&mut self) {
        let is_used = |item: &Item| {
            [1, 2]
                .into_iter()
                .any(|length| self.used.contains(&Path::from(&item.address[..length])))
        };
        let items = self
            .declarations
            .items
            .iter()
            .filter(|it| matches!(it.kind, ItemKind::Variable | ItemKind::Local));
        for item in items.filter(|it| !is_used(it)) {
            let warning =
                self.session.sandbox.place_at(Error::new(ErrorKind::Unused), &item.location);
            self.found.mistakes.extend(warning.under_key(&item.address).into_warnings());
        }
    }
}

/// For a `reference` whose part `name` is neither `declared` nor `bound`.
fn undefined(
    reference: Reference<'_>,
    name: Text,
    declared: Option<Arc<[Text]>>,
    bound: Vec<Text>,
) -> Error {
    let written = if reference.names().any(|it| name == it) {
        reference.names().collect()
    } else {
        reference.literal_path()
    };
    let error = Error::new(ErrorKind::Undefined(written.to_string().into()));
    error.at(reference.dotted_span()).with_deferred_help(move || {
        suggest(
            &name,
            declared.as_deref().unwrap_or_default().iter().chain(&bound).map(Text::as_str),
        )
    })
}
