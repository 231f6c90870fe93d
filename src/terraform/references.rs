//! The references that a module's own files make.

use super::content::{Content, Form, ModuleExpr};
use super::declarations::{Declarations, Item, ItemKind};
use crate::code::{Variable, Variables};
use crate::source::Location;
use crate::value::{Path, PathStep};

/// What Terraform gives every module, or every instance.
const BUILT_IN_ROOTS: [&str; 5] = ["count", "each", "path", "terraform", "tofu"];

pub(super) fn variables(declarations: &Declarations) -> Vec<Variable> {
    let mut finder =
        Finder { declarations, variables: Variables::default(), iterators: Vec::new() };
    declarations.items_under(&[]).into_iter().for_each(|item| finder.item(item));
    finder.variables.into_sorted()
}

struct Finder<'a> {
    declarations: &'a Declarations,
    variables: Variables,
    /// Those of the `dynamic` blocks around.
    iterators: Vec<&'a str>,
}

impl<'a> Finder<'a> {
    fn item(&mut self, item: &'a Item) {
        let mut key = item.address.clone();
        if let (ItemKind::Local | ItemKind::Output, Some(code)) =
            (item.kind, item.settings.code("value"))
        {
            self.code(code, &key);
        }
        if let Some(code) = item.settings.code("enabled") {
            self.code(code, &key);
        }
        if let Some(code) =
            ["count", "for_each"].into_iter().find_map(|name| item.settings.code(name))
        {
            self.code(code, &key);
            key.push(PathStep::Wildcard);
        }
        self.content(&item.content, &mut key);
    }

    fn content(&mut self, content: &'a Content, key: &mut Path) {
        for (name, argument) in content.iter() {
            key.push(name.clone());
            match &argument.form {
                Form::Code(code) => self.code(code, key),
                Form::Blocks(blocks) => {
                    let mut is_placed = true;
                    for (index, block) in blocks.iter().enumerate() {
                        let outer_iterators = self.iterators.len();
                        if let Some(dynamic) = &block.dynamic {
                            self.code(&dynamic.for_each, key);
                            self.iterators.push(&dynamic.iterator);
                            is_placed = false;
                        }
                        key.push(if is_placed { index.into() } else { PathStep::Wildcard });
                        self.content(&block.content, key);
                        key.pop();
                        self.iterators.truncate(outer_iterators);
                    }
                }
            }
            key.pop();
        }
    }

    #[inline(never)]
    fn code(&mut self, code: &ModuleExpr, key: &Path) {
        code.code().for_each_reference(|reference| {
            if self.iterators.contains(&reference.root()) {
                return;
            }
            let path = reference.dotted_path();
            let item =
                [2, 3].into_iter().find_map(|length| self.declarations.item(path.get(..length)?));
            let is_answered = item.map_or(BUILT_IN_ROOTS.contains(&reference.root()), |item| {
                item.kind != ItemKind::Variable || item.settings.code("default").is_some()
            });
            let location = Location::new(&code.location.source, reference.dotted_span());
            self.variables.add(reference, key, Some(location), is_answered);
        });
    }
}
