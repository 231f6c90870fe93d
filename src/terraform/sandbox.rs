//! What a module's expressions may reach, and placing their errors in its files.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::content::ModuleExpr;
use super::declarations::Calls;
use super::functions;
use super::load::Folders;
use crate::error::{Error, Result};
use crate::eval::Scope;
use crate::expression::Expression;
use crate::source::{Location, Span};
use crate::syntax::{CodeText, Delimiters, Entry};
use crate::value::Value;

/// The host's functions, permissions and limits, without its values: those mean something only
/// at their own addresses, while `var.x` is another thing in each module.
pub(super) struct Sandbox {
    pub scope: Scope,
    /// For each module outside the root's folder, a scope that may read its folder too.
    wider_scopes: HashMap<PathBuf, Scope>,
    /// Whether anything is marked, so that a whole line could show a secret.
    pub holds_secrets: bool,
}

impl Sandbox {
    pub fn new(
        folders: &Folders,
        host: &Scope,
        query: Option<&Expression>,
        holds_secrets: bool,
    ) -> Result<Self> {
        let mut scope = Scope::new();
        scope.take_host_of(host);

        scope.defer_impure_functions().allow_read(&folders.root.path)?;
        let mut of_query = Calls::default();
        query.into_iter().for_each(|query| of_query.find_in(query.ast()));
        let calls = folders.all().map(|folder| &folder.declarations.calls).chain([&of_query]);
        for name in calls
            .flat_map(|calls| &calls.of_providers)
            .filter(|name| host.functions.get(name).is_none())
        {
            scope.register(functions::of_provider(name));
        }
        if folders.all().any(|folder| folder.declarations.calls.has_special) {
            scope.register(functions::converter());
        }
        let mut wider_scopes = HashMap::new();
        let called: HashSet<&Path> = folders.all().map(|folder| folder.path.as_path()).collect();
        for folder in folders.all().filter(|folder| !folder.path.starts_with(&folders.root.path)) {
            let mut wider = scope.clone();
            // A module inside the folder of another is part of its package.
            let outermost = folder.path.ancestors().filter(|outer| called.contains(outer)).last();
            wider.allow_read(outermost.unwrap_or(&folder.path))?;
            wider_scopes.insert(folder.path.clone(), wider);
        }
        Ok(Self { scope, wider_scopes, holds_secrets: holds_secrets || host.has_sensitive() })
    }

    /// The scope for the code of the module in `folder`.
    pub fn scope_in(&self, folder: &Path) -> &Scope {
        self.wider_scopes.get(folder).unwrap_or(&self.scope)
    }

    /// An environment variable, with its mark, if it is set and the host lets it be read.
    pub fn environment_variable(&self, name: &str) -> Option<Value> {
        self.scope.host().variable(name).ok().flatten()
    }

    /// Turns the spans of an error in `code` into locations.
    #[cold]
    pub fn place(&self, error: Error, code: &ModuleExpr) -> Error {
        let Location { source, span: whole, .. } = &code.location;
        let inside = |at: u32| at.saturating_sub(whole.start);
        let error = error.edit(|it| {
            it.span = it.span.map(|span| Span { start: inside(span.start), end: inside(span.end) })
        });
        let locate = |span: Span| {
            Some(Location::new(
                source,
                Span { start: whole.start + span.start, end: whole.start + span.end },
            ))
        };
        let text = CodeText {
            text: whole.of(&source.text),
            entry: Entry::Expression,
            delimiters: Delimiters::Brace,
        };
        text.place(error, self.holds_secrets, locate)
    }

    /// Gives a place to the errors that have none.
    #[cold]
    pub fn place_at(&self, error: Error, location: &Location) -> Error {
        error.located(Some(location.clone().near_secret_if(self.holds_secrets)))
    }
}
