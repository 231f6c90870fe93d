//! What an editor shows of a module.

use super::content::{Argument, Content, Form, ModuleExpr};
use super::declarations::{Declarations, Item, ItemKind};
use super::names::Names;
use super::session::{Declared, Instance, Job, Session};
use crate::code::Code;
use crate::code::ast::{Expr, ExprKind};
use crate::editor::{Answer, Binder, Cursor, Focus};
use crate::error::Result;
use crate::eval::{Local, Locals};
use crate::source::{Location, Span};
use crate::syntax::may_mark_secrets;
use crate::value::{Path, PathStep, Text, Value};

/// Code of the root module, and what stands around it.
struct Site<'a> {
    item: Option<&'a Item>,
    /// The outermost argument that it is in.
    outermost: &'a (Text, Argument),
    name: &'a Location,
    code: &'a ModuleExpr,
    binders: Vec<Binder<'a>>,
}

/// The settings whose words are types, keywords or addresses.
const UNEVALUATED: [&str; 7] = [
    "type",
    "default",
    "depends_on",
    "provider",
    "ignore_changes",
    "replace_triggered_by",
    "action_trigger",
];

impl<'a> Site<'a> {
    fn all_in(declarations: &'a Declarations, file: &str) -> Vec<Self> {
        let mut sites = Vec::new();
        let mut add = |item, content: &'a Content, has_keywords: bool| {
            let entries = content.iter().filter(|(name, it)| {
                it.location.file() == file
                    && !(has_keywords && UNEVALUATED.contains(&name.as_str()))
            });
            entries.for_each(|entry| Self::add(item, entry, &entry.1, &[], &mut sites));
        };
        for item in declarations.items.iter().chain(&declarations.scoped) {
            [(&item.settings, true), (&item.content, false), (&item.meta, true)]
                .into_iter()
                .for_each(|(content, has)| add(Some(item), content, has));
        }
        declarations
            .others
            .iter()
            .filter(|it| matches!(it.word.as_str(), "provider" | "check"))
            .for_each(|it| add(None, &it.content, true));
        sites
    }

    fn add(
        item: Option<&'a Item>,
        outermost: &'a (Text, Argument),
        argument: &'a Argument,
        binders: &[Binder<'a>],
        sites: &mut Vec<Self>,
    ) {
        let site = |name, code| Self { item, outermost, name, code, binders: binders.into() };
        match &argument.form {
            Form::Code(code) => sites.push(site(&argument.location, code)),
            Form::Blocks(blocks) => {
                for block in blocks {
                    sites.extend(
                        block.dynamic.as_ref().map(|it| site(&it.for_each.location, &it.for_each)),
                    );
                    let inner = Vec::from_iter(
                        binders.iter().copied().chain(
                            block
                                .dynamic
                                .as_ref()
                                .map(|it| Binder::Block(&it.for_each.ast, &it.iterator)),
                        ),
                    );
                    block
                        .content
                        .iter()
                        .for_each(|(_, it)| Self::add(item, outermost, it, &inner, sites));
                }
            }
        }
    }

    /// Whether the code is an argument of each instance, and not what makes them.
    fn is_in_instance(&self) -> bool {
        let is_setting = |item: &Item| {
            item.settings
                .entry(&self.outermost.0)
                .is_some_and(|it| std::ptr::eq(it, self.outermost))
        };
        self.item.is_some_and(|item| {
            matches!(item.kind, ItemKind::Resource | ItemKind::Call(_)) && !is_setting(item)
        })
    }
}

/// From the word of a block to its brace, or the name of a local.
pub(super) fn head_of(item: &Item) -> Location {
    let head = item.range.text().split(['{', '\n']).next().unwrap_or_default().trim_end();
    Location::new(
        &item.range.source,
        Span { end: item.range.span.start + head.len() as u32, ..item.range.span },
    )
}

impl<'a> Session<'a> {
    /// What stands at `cursor`. With an expression to evaluate `instead`, its outcomes there.
    pub fn answer_at(&self, cursor: Cursor<'_>, instead: Option<&Expr>) -> Option<Answer> {
        let declarations = &*self.folders.root.declarations;
        let sites = Site::all_in(declarations, cursor.file);
        if let Some(site) =
            sites.iter().find(|it| cursor.is_in(&it.code.location) || cursor.is_in(it.name))
        {
            let focus = Focus::whole(&site.code.ast, site.binders.clone())
                .narrowed(|span| cursor.is_at(span));
            let place = if cursor.is_in(&site.code.location) {
                Location::new(&site.name.source, focus.expr.span)
            } else {
                site.name.clone()
            };
            return Some(self.answer_in(site, &focus, place, instead, true));
        }
        let is_declared = |it: &&Item| {
            cursor.is_in(&if it.kind == ItemKind::Variable {
                it.range.clone()
            } else {
                head_of(it)
            })
        };
        let item = declarations.items.iter().find(is_declared).filter(|_| instead.is_none())?;
        Some(self.value_at(item, head_of(item)))
    }

    /// The answer for a place that stands for all of `item`.
    pub fn value_at(&self, item: &'a Item, location: Location) -> Answer {
        let value =
            self.drive(|| self.read(Job::Whole(Declared { frame: self.root.clone(), item })));
        Answer { cases: vec![(Path::default(), value)], ..Answer::at(location) }
    }

    /// The values of the code in `file` that is more than a constant.
    pub fn computed_in(&self, file: &str) -> Vec<Answer> {
        let mut sites = Site::all_in(&self.folders.root.declarations, file);
        sites.retain(|site| !is_constant(&site.code.ast));
        let answer = |site: &Site<'a>| {
            self.answer_in(
                site,
                &Focus::whole(&site.code.ast, site.binders.clone()),
                site.code.location.clone(),
                None,
                false,
            )
        };
        sites.iter().map(answer).collect()
    }

    /// With `stands_in`, a block that has no instance is shown for one that is unknown.
    fn answer_in(
        &self,
        site: &Site<'a>,
        focus: &Focus<'_>,
        place: Location,
        instead: Option<&Expr>,
        stands_in: bool,
    ) -> Answer {
        let mut answer = focus.answer(place);
        let names = Names {
            session: self,
            frame: &self.root,
            sees_inside_calls: false,
            doubts_empty_blocks: false,
        };
        let evaluate = |code: &Code, locals: Locals<'_>| {
            let evaluator =
                self.evaluator(code, &self.root).in_document(&names).with_locals(locals);
            self.drive(|| {
                self.reader.set(None);
                evaluator.run().map_err(|error| self.sandbox.place(error, site.code))
            })
        };
        let of = site.item.map(|item| Declared { frame: self.root.clone(), item });
        let single = |of: &Declared<'a>, expansion| {
            vec![Some(Instance { of: of.clone(), expansion, position: 0 })]
        };
        let instances = match of
            .as_ref()
            .filter(|_| site.is_in_instance())
            .map(|of| (of, self.drive(|| self.instances(of))))
        {
            None => vec![None],
            Some((_, Ok(all))) if !all.is_empty() || !stands_in => {
                all.into_iter().map(Some).collect()
            }
            Some((of, _)) => single(of, Value::unknown()),
        };
        for instance in instances {
            if !answer.has_room() {
                break;
            }
            let (label, first) =
                (Path::from_iter(instance.as_ref().and_then(Instance::key)), answer.cases.len());
            let (whole, is_secret) = self.whole_of(site, of.as_ref(), instance.as_ref());
            let mut add = |outer: Locals<'_>| {
                let locals = Local { name: "self", value: &Value::unknown(), outer };
                focus.add_cases(
                    instead.unwrap_or(focus.expr),
                    &label,
                    Some(&locals),
                    &evaluate,
                    &mut answer,
                )
            };
            match (&instance, &whole) {
                (_, Some(Ok(whole)))
                    if focus.is_whole
                        && instead.is_none()
                        && matches!(site.outermost.1.form, Form::Code(_)) =>
                {
                    answer.cases.push((label.clone(), Ok(whole.clone().sensitive_if(is_secret))))
                }
                (Some(instance), _) => instance.with_locals(add),
                (None, _) => add(None),
            }
            let is_shown_whole = focus.is_whole
                && matches!((&whole, &site.outermost.1.form), (Some(Ok(_)), Form::Code(_)));
            let holds_secret = whole.is_some_and(|it| {
                it.map_or(self.overrides.inputs.state.is_some() || self.may_mark(site), |it| {
                    it.contains_sensitive()
                        || !it.is_wholly_known() && may_mark_secrets(site.code.location.text())
                })
            });
            if instead.is_none()
                && !is_shown_whole
                && (is_secret || holds_secret)
                && !focus.is_plain_reference()
            {
                answer.hide(first, label.len());
            }
        }
        let repetition =
            [("count", "count"), ("for_each", "each")].into_iter().filter(|(name, _)| {
                site.is_in_instance()
                    && site.item.is_some_and(|it| it.settings.code(name).is_some())
            });
        answer
            .bound
            .iter_mut()
            .for_each(|bound| bound.extend(repetition.clone().map(|(_, name)| Text::from(name))));
        answer
    }

    /// Whether a schema could put a mark on what is written at `site`.
    fn may_mark(&self, site: &Site<'a>) -> bool {
        may_mark_secrets(site.code.location.text())
            || site.item.is_some_and(|item| self.schema(item).is_ok_and(|it| it.is_some()))
    }

    /// The value that the module gives the outermost argument of `site`, with all its marks, and
    /// whether its place is a secret whatever that value is.
    fn whole_of(
        &self,
        site: &Site<'a>,
        of: Option<&Declared<'a>>,
        instance: Option<&Instance<'a>>,
    ) -> (Option<Result<Value>>, bool) {
        let (Some(of), (name, _)) = (of, site.outermost) else { return (None, false) };
        let is_named =
            matches!(of.item.kind, ItemKind::Local | ItemKind::Output) && name == "value";
        let is_argument =
            of.item.content.entry(name).is_some_and(|it| std::ptr::eq(it, site.outermost));
        let (job, address) = match instance {
            Some(instance) if is_argument => (
                Job::Argument(instance.clone(), site.outermost),
                instance.address().join(name.clone()),
            ),
            None if is_named => (Job::Whole(of.clone()), of.address()),
            _ => return (None, false),
        };
        let called = self.called_folder(of).ok().flatten();
        let variable = called
            .and_then(|(folder, _)| folder.declarations.item(&["var".into(), name.clone().into()]));
        let is_secret = of.item.may_be_sensitive()
            || variable.is_some_and(Item::may_be_sensitive)
            || self.overrides.hides(&address);
        (Some(self.drive(|| self.read(job.clone()))), is_secret)
    }

    /// The names that can follow `path`, as far as the declarations and the schemas tell.
    pub fn names_under(&self, path: &[PathStep]) -> Vec<Text> {
        let declarations = &*self.folders.root.declarations;
        if let Some(names) = declarations.names_under(path) {
            return names
                .iter()
                .filter(|name| !path.is_empty() || *name != "output")
                .cloned()
                .collect();
        }
        let item = declarations.position_on(path).map(|position| &declarations.items[position]);
        let is_instance = |item: &&Item| {
            path.len()
                == item.address.len()
                    + usize::from(
                        ["count", "for_each"].iter().any(|it| item.settings.code(it).is_some()),
                    )
        };
        let Some(item) = item.filter(is_instance) else { return Vec::new() };
        match (self.called_folder(&Declared { frame: self.root.clone(), item }), self.schema(item))
        {
            (Ok(Some((folder, _))), _) => folder
                .declarations
                .names_under(&["output".into()])
                .map_or_else(Vec::new, |it| it.to_vec()),
            (_, Ok(Some(schema))) => schema.fields.keys().cloned().collect(),
            _ => item
                .content
                .iter()
                .filter(|_| item.kind == ItemKind::Resource)
                .map(|(name, _)| name.clone())
                .collect(),
        }
    }
}

fn is_constant(expr: &Expr) -> bool {
    let mut is =
        matches!(expr.kind, ExprKind::Literal(_) | ExprKind::Tuple(_) | ExprKind::Object(_));
    expr.for_each_child(|child| is = is && is_constant(child));
    is
}
