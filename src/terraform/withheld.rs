//! What a scope that a module has supplied knows of the values that it lacks.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::demand::Request;
use super::load::Folders;
use crate::code::Reference;
use crate::error::{Error, suggest};
use crate::eval::Supplier;
use crate::value::{Path, Text};

pub(super) struct Withheld {
    folders: Arc<Folders>,
    failures: BTreeMap<Request, Error>,
}

impl Withheld {
    pub fn new(folders: Arc<Folders>) -> Self {
        Self { folders, failures: BTreeMap::new() }
    }

    /// Keeps just the first error, as each key that reads the value gets a copy under its own name.
    pub fn add(&mut self, request: Request, error: &Error) {
        let Some(mut first) = error.diagnostics().first().cloned() else { return };
        let address = first.key.take().unwrap_or_else(|| request.start.clone());
        let alone = Error::new(error.kind().clone()).edit(|diagnostic| *diagnostic = first.clone());
        self.failures.insert(request, alone.with_note(format!("in the module's {address}"), None));
    }
}

impl Supplier for Withheld {
    fn failure(&self, reference: Reference<'_>) -> Option<Error> {
        if self.failures.is_empty() {
            return None;
        }
        self.failures.get(&Request::of(reference, &self.folders.root.declarations)).cloned()
    }

    fn suggest(&self, path: &Path) -> Option<String> {
        let names_at = |length| self.folders.root.declarations.names_under(path.get(..length)?);
        let (names, step) = (0..).map_while(names_at).zip(path.iter()).last()?;
        let name = step.key().filter(|name| !names.contains(name))?;
        suggest(&name, names.iter().map(Text::as_str))
    }
}
