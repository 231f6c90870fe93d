//! The calls whose `source` reads variables or locals.

use std::rc::Rc;

use super::declarations::{Item, ItemKind};
use super::load::Folder;
use super::session::{Declared, Frame, Instance, Session};
use crate::error::{Error, Result};
use crate::value::Value;

pub(super) fn is_computed(call: &Item) -> bool {
    call.kind == ItemKind::Call(None)
        && call.settings.code("source").is_some_and(|code| code.literal().is_none())
}

/// A call whose `source` is known now.
pub(super) struct KnownSource<'a> {
    /// Its names from the root.
    pub key: String,
    pub caller: &'a Folder,
    pub call: &'a Item,
    pub source: String,
}

impl<'a> Session<'a> {
    /// The text of a call's `source`, unless it is unknown or sensitive.
    pub fn source(&self, of: &Declared<'a>) -> Result<Option<String>> {
        let Some(code) = of.item.settings.code("source") else { return Ok(None) };
        let source = self.drive(|| self.evaluate(&of.frame, code, None))?;
        match source.exposed() {
            Value::String(_) | Value::Unknown(_) => Ok(source.as_str().map(String::from)),
            _ => Err(self.sandbox.place(Error::invalid("a `source` must be a string"), code)),
        }
    }

    /// The error of a call that leads to a module around it.
    pub fn loop_of_calls(&self, of: &Declared<'a>) -> Error {
        let error = Error::invalid("this call is part of a loop of modules that call each other");
        self.sandbox.place_at(error, &of.item.location).under_key(&of.address())
    }

    /// Finds such calls that have no folder yet. One that fails stays unknown.
    pub fn find_sources(&self, frame: &Rc<Frame<'a>>, found: &mut Vec<KnownSource<'a>>) {
        for item in
            frame.folder.declarations.items.iter().filter(|it| matches!(it.kind, ItemKind::Call(_)))
        {
            let of = Declared { frame: frame.clone(), item };
            // A source is the same for all instances.
            match self.called_frame(&Instance {
                of: of.clone(),
                expansion: Value::unknown(),
                position: 0,
            }) {
                Ok(Some(inner)) if !inner.is_in_loop() => self.find_sources(&inner, found),
                Ok(None)
                    if is_computed(item)
                        && let Ok(Some(source)) = self.source(&of) =>
                {
                    found.push(KnownSource {
                        key: self.graph.key(frame.site, item),
                        caller: frame.folder,
                        call: item,
                        source,
                    })
                }
                _ => {}
            }
        }
    }
}

impl Frame<'_> {
    /// Whether a module around it has the same folder.
    pub fn is_in_loop(&self) -> bool {
        let mut callers =
            std::iter::successors(self.caller.as_ref(), |call| call.of.frame.caller.as_ref());
        callers.any(|call| call.of.frame.folder.path == self.folder.path)
    }
}
