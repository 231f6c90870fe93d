//! Where each name in a module, and in those that it calls, is declared.

use std::rc::Rc;

use foldhash::HashSet;

use super::content::ModuleExpr;
use super::declarations::{Item, ItemKind};
use super::editor::head_of;
use super::overrides::Input;
use super::session::{Declared, Frame, Instance, Session};
use crate::code::Reference;
use crate::editor::{Answer, Cursor, Link};
use crate::source::{Location, Span};
use crate::value::{Text, Value};

impl<'a> Session<'a> {
    pub fn links(&self) -> Vec<Link> {
        let (mut links, mut pending, mut seen) =
            (Vec::new(), vec![self.root.clone()], HashSet::default());
        links.extend(self.assignments().map(|(item, at)| link(at, item)));
        while let Some(frame) = pending.pop() {
            if seen.insert(&frame.folder.path) {
                self.add_links(&frame, &mut links, &mut pending);
            }
        }
        links
    }

    /// The variables that files give, each with the start of its line up to the end of the value.
    fn assignments(&self) -> impl Iterator<Item = (&'a Item, Location)> {
        self.overrides.inputs.variables.iter().filter_map(|(name, input)| {
            let Input::Value(_, Some(value)) = input else { return None };
            let start = value.span.start - value.line_so_far().trim_start().len() as u32;
            let line = Location::new(&value.source, Span { start, ..value.span });
            Some((self.folders.root.declarations.item(&["var".into(), name.clone().into()])?, line))
        })
    }

    /// The value of the variable that a variable file gives at `cursor`.
    pub fn assignment_at(&self, cursor: Cursor<'_>) -> Option<Answer> {
        self.assignments()
            .find(|(_, at)| cursor.is_in(at))
            .map(|(item, at)| self.value_at(item, at))
    }

    fn add_links(
        &self,
        frame: &Rc<Frame<'a>>,
        links: &mut Vec<Link>,
        called: &mut Vec<Rc<Frame<'a>>>,
    ) {
        let declarations = &*frame.folder.declarations;
        let mut add = |code: &ModuleExpr| {
            code.code().for_each_reference(|it| {
                links.extend(self.link_in(
                    frame,
                    it,
                    Location::new(&code.location.source, it.dotted_span()),
                ))
            })
        };
        declarations.others.iter().for_each(|block| block.content.for_each_code(&mut add));
        for item in declarations.items.iter().chain(&declarations.scoped) {
            item.for_each_code(&mut add);
            item.meta.for_each_code(&mut add);
        }
        for item in &declarations.items {
            links.push(Link { is_declaration: true, ..link(head_of(item), item) });
            let stand_in = Instance {
                of: Declared { frame: frame.clone(), item },
                expansion: Value::unknown(),
                position: usize::MAX,
            };
            let (ItemKind::Call(_), Ok(Some(inner))) = (item.kind, self.called_frame(&stand_in))
            else {
                continue;
            };
            let inside = &inner.folder.declarations;
            let variable = |name: &Text| inside.item(&["var".into(), name.clone().into()]);
            links.extend(
                item.content
                    .iter()
                    .filter_map(|(name, it)| Some(link(it.location.clone(), variable(name)?))),
            );
            let main = inside
                .files
                .iter()
                .find(|it| it.name.ends_with("main.tf"))
                .or(inside.files.first());
            links.extend(item.settings.code("source").zip(main).map(|(source, file)| Link {
                at: source.location.clone(),
                to: vec![Location::new(file, Default::default())],
                through: Vec::new(),
                is_declaration: false,
            }));
            called.push(inner);
        }
    }

    /// The link of a `reference` in the module `frame`, which stands `at` this place.
    pub fn link_in(
        &self,
        frame: &Rc<Frame<'a>>,
        reference: Reference<'_>,
        at: Location,
    ) -> Option<Link> {
        let (declarations, path) = (&*frame.folder.declarations, reference.literal_path());
        let item = declarations.position_on(&path).map(|position| &declarations.items[position]);
        let item =
            item.or_else(|| declarations.scoped.iter().find(|it| path.starts_with(&it.address)))?;
        let output = || {
            let (folder, _) =
                self.called_folder(&Declared { frame: frame.clone(), item }).ok()??;
            let is_keyed =
                ["count", "for_each"].iter().any(|name| item.settings.code(name).is_some());
            let step = reference.steps.get(item.address.len() + usize::from(is_keyed))?;
            let output =
                folder.declarations.item(&["output".into(), reference.code.literal_step(step)?])?;
            Some(Link { through: vec![head_of(item)], ..link(at.clone(), output) })
        };
        let whole =
            reference.steps.last().map_or(0, |last| last.span.end - reference.dotted_span().end);
        let found = output().unwrap_or_else(|| link(at.clone(), item));
        Some(Link {
            at: Location::new(&at.source, Span { end: at.span.end + whole, ..at.span }),
            ..found
        })
    }
}

fn link(at: Location, to: &Item) -> Link {
    Link { at, to: vec![head_of(to)], through: Vec::new(), is_declaration: false }
}
